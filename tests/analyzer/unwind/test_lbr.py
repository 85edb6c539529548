"""The processor's call stack, alone and joined with a chain or a dump."""
from tests.support import stacks
from tests.support.stacks import KERNEL, KERNEL_TEXT, STACK, USER

CALL_SIZE = 5


class Lbr(stacks.TestCase):
    def calls(self, *functions):
        """The calls from the outermost of these functions to the innermost, as LBR lists them."""
        return [(getattr(self.at, f"{caller}_{callee}") - CALL_SIZE, getattr(self.at, callee))
                for caller, callee in zip(functions, functions[1:])][::-1]

    def check_calls(self, expected, calls, *chain, **sample):
        self.check(expected, *chain, calls=calls, **sample,
                   how={"lbr": True, "dump": "registers" in sample})

    def test_calls_alone_give_the_stack(self):
        self.check_calls("_start outer middle frameless",
                         self.calls("start", "outer", "middle", "frameless"),
                         USER, self.at.frameless)

    def test_calls_that_end_early_are_marked(self):
        self.check_calls("[truncated] middle frameless", self.calls("middle", "frameless"),
                         USER, self.at.frameless, 0x1234)

    def test_calls_fill_the_gap_in_a_chain_that_then_continues_them(self):
        at = self.at
        self.check_calls("_start outer middle frameless",
                         self.calls("outer", "middle", "frameless"),
                         USER, at.frameless, at.outer_middle, at.start_outer)

    def test_a_longer_chain_that_agrees_is_kept(self):
        at = self.at
        self.check_calls("_start outer middle inner", self.calls("middle", "inner"),
                         USER, at.in_inner, at.middle_inner, at.outer_middle, at.start_outer)

    def test_recursion_gives_no_place_to_join(self):
        at = self.at
        self.check_calls("[truncated] middle middle middle frameless",
                         self.calls("middle", "middle", "middle", "frameless"),
                         USER, at.frameless, *[at.middle_middle] * 3, at.outer_middle,
                         at.start_outer)

    def test_calls_continue_a_dump_that_ran_out(self):
        at = self.at
        self.check_calls("_start outer middle frameless",
                         self.calls("start", "outer", "middle", "frameless"), ip=at.frameless,
                         registers=[STACK + 4096, STACK, at.frameless], stack=[at.middle_frameless])

    def test_unwind_tables_win_over_calls(self):
        at = self.at
        self.check_calls("_start outer middle frameless",
                         self.calls("start", "outer", "middle", "middle", "frameless"),
                         ip=at.frameless, registers=[STACK + 8, STACK, at.frameless],
                         stack=[at.middle_frameless, STACK + 24, at.outer_middle, 0,
                                at.start_outer])

    def test_calls_that_a_longjmp_ended_are_left_out(self):
        self.check_calls("_start outer other", self.calls("outer", "other")
                         + self.calls("start", "outer", "middle", "inner"), USER, self.at.in_other)

    def test_a_lost_call_is_marked(self):
        self.check_calls("_start outer [skipped] inner", self.calls("start", "outer", "middle"),
                         USER, self.at.in_inner)

    def test_a_call_from_no_mapping_ends_the_stack(self):
        self.check_calls("[truncated] middle frameless",
                         self.calls("middle", "frameless") + [(0x1234, self.at.middle)],
                         USER, self.at.frameless)

    def test_kernel_frames_go_on_top(self):
        calls = self.calls("start", "outer", "middle", "frameless")
        for user in ([USER, self.at.frameless], []):
            self.check_calls("_start outer middle frameless [kernel]", calls,
                             KERNEL, KERNEL_TEXT, *user)
