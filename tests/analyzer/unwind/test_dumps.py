"""Stack dumps with something else in the place of a return address."""
from tests.support import stacks
from tests.support.stacks import STACK

JIT = 0x5000_0000


class Dumps(stacks.TestCase):
    def take(self, recording, ip, *stack, record=1):
        """`record` is the index of the word that the frame pointer points at."""
        recording.take(ip=ip, registers=[STACK + 8 * record, STACK, ip], stack=stack)
        return recording

    def check_dump(self, expected, ip, *stack, **how):
        self.assert_stack(expected, self.take(self.recording(dump=True), ip, *stack, **how))

    def test_the_handler_of_an_exception_is_no_caller(self):
        at = self.at
        outer_frames = STACK + 32, at.outer_middle, 0, at.start_outer
        self.check_dump("_start outer middle thrower", at.in_thrower, 0, at.middle_pointer,
                        *outer_frames, record=2)
        for handler in (at.middle_inner + 1, at.middle_inner):
            self.check_dump("[truncated] thrower", at.in_thrower, 0, handler, *outer_frames,
                            record=2)

    def test_nor_is_the_function_that_a_new_child_is_to_run(self):
        self.check_dump("_start outer middle cloner", self.at.cloner + 2, self.at.middle_pointer,
                        STACK + 24, self.at.outer_middle, 0, self.at.start_outer)
        self.check_dump("[truncated] cloner", self.at.cloner + 2, self.at.inner)

    def test_nor_is_what_was_left_on_a_stack_that_was_switched_to(self):
        self.check_dump("[truncated] frameless", self.at.frameless, self.at.outer_other, 0, 0x1234)

    def test_code_analysis_gives_a_second_opinion_on_a_wrong_row(self):
        at = self.at
        self.check_dump("_start outer middle misdescribed", at.after_pop, at.middle_pointer,
                        STACK + 24, at.outer_middle, 0, at.start_outer)

    def test_frame_records_lead_through_generated_code_and_an_interpreter(self):
        at, recording = self.at, self.recording(dump=True)
        recording.map("//anon", JIT, 4096)
        self.take(recording, JIT, 0, STACK + 24, at.interpreter_pointer, STACK + 40,
                  at.middle_pointer, STACK + 56, at.outer_middle, 0)
        self.save(recording)
        (frames,) = self.frames()
        self.assertRegex(frames, r"^\[truncated\];outer;middle;interpreter;[^;]*$")
