"""Frame-pointer chains, as the kernel writes them for `perf record -g`."""
from tests.support import harness, stacks
from tests.support.stacks import ARM64_LINK, DEFERRED, KERNEL, KERNEL_TEXT, USER


class X86(stacks.TestCase):
    def test_a_sound_chain_is_kept_and_ends_at_the_entry_point(self):
        at = self.at
        self.check("_start outer middle inner", USER, at.in_inner, at.middle_inner,
                   at.outer_middle, at.start_outer, at.outer_other)

    def test_the_chain_is_dropped_from_the_first_entry_that_is_no_return_address(self):
        at = self.at
        for garbage in (0, 0x1234, stacks.STACK, at.outer_middle + 1, KERNEL_TEXT):
            with self.subTest(hex(garbage)):
                self.check("[truncated] middle inner", USER, at.in_inner, at.middle_inner, garbage,
                           at.start_outer)

    def test_a_leaf_without_a_record_hides_its_caller(self):
        at = self.at
        for address, name in ((at.frameless, "frameless"), (at.inner, "inner")):
            self.check(f"_start outer [skipped] {name}", USER, address, at.outer_middle,
                       at.start_outer)

    def test_a_call_that_cannot_reach_the_callee_leaves_a_gap(self):
        at = self.at
        self.check("_start outer [skipped] inner", USER, at.in_inner, at.outer_other,
                   at.start_outer)

    def test_a_call_by_pointer_reaches_anything(self):
        at = self.at
        self.check("_start outer middle other", USER, at.in_other, at.middle_pointer,
                   at.outer_middle, at.start_outer)

    def test_a_signal_hides_the_function_that_it_interrupted(self):
        at = self.at
        self.check("_start outer [skipped] trampoline inner", USER, at.in_inner, at.trampoline,
                   at.outer_middle, at.start_outer)

    def test_a_full_chain_names_the_depth_limit(self):
        at = self.at
        for limit, depth in ((0, 127), (5, 5)):
            self.check("[truncated]" + " middle" * depth, USER, at.in_middle,
                       *[at.middle_middle] * (depth - 1), how={"depth_limit": limit})
            causes = [finding["cause"] for finding in self.reflame_json("doctor")["findings"]]
            self.assertIn("chain-depth-limit", causes)

    def test_kernel_frames_count_towards_the_limit(self):
        self.check("[truncated] [kernel] [kernel]", KERNEL, KERNEL_TEXT, KERNEL_TEXT + 9,
                   how={"depth_limit": 2})

    def test_without_the_binary_every_entry_in_mapped_code_stays(self):
        at, recording = self.at, stacks.Recording()
        recording.map_program(self.binary, "/no/such")
        recording.take(USER, at.frameless, at.in_outer, at.outer_other, 0x1234, at.start_outer)
        self.assert_stack("[truncated] [such] [such] [such]", recording)

    def test_nor_does_a_short_skid_then_leave_a_gap(self):
        at, recording = self.at, stacks.Recording()
        recording.map_program(self.binary, "/no/such")
        recording.take(USER, at.in_inner, at.middle_inner, ip=at.inner)
        self.assert_stack("[such] [such]", recording)

    def test_a_chain_that_ends_in_the_vdso_is_cut_even_without_a_copy(self):
        recording = self.recording()
        recording.map("[vdso]", stacks.STACK, 4096)
        recording.take(USER, stacks.STACK + 9)
        self.assert_stack("[truncated] [vdso]", recording)

    def test_the_loaders_entry_point_needs_no_table_to_end_a_chain(self):
        source = (harness.TESTDATA / "walks/x86_64.s").read_text()
        self.binary = self.compile(source.replace(".cfi_undefined %rip", ""), "-nostdlib",
                                   "-static", compiler=stacks.COMPILERS[self.arch], suffix=".s")
        self.check("_start outer", USER, self.at.in_outer, self.at.start_outer)

    def test_a_user_part_that_never_came_is_marked(self):
        self.check("[truncated] [kernel]", KERNEL, KERNEL_TEXT, DEFERRED, 77)
        self.check("[truncated] [kernel]", KERNEL, KERNEL_TEXT, DEFERRED, 77, pid=5)
        self.check("[truncated] inner", DEFERRED, 77, ip=self.at.in_inner)

    def test_a_precise_address_goes_on_top_of_the_later_chain(self):
        at = self.at
        self.check("_start outer middle inner", USER, at.middle_inner, at.outer_middle,
                   at.start_outer, ip=at.in_inner)


class Arm64(stacks.TestCase):
    arch = "aarch64"

    def check_link(self, expected, link, *chain):
        self.check(expected, USER, *chain, registers=[link], how={"registers": [ARM64_LINK]})

    def test_a_leaf_has_its_caller_in_the_link_register(self):
        at = self.at
        self.check_link("_start outer middle frameless", at.middle_frameless, at.frameless,
                        at.outer_middle, at.start_outer)

    def test_signatures_are_wider_where_addresses_are_narrower(self):
        at = self.at
        for width in 36, 39, 42, 47:
            recording = self.recording()
            recording.map("[vdso]", 2**width - 2**20, 4096)
            recording.take(USER, at.in_middle, at.outer_middle | 0x5b << width,
                           at.start_outer | 1 << width)
            self.assert_stack("_start outer middle", recording)

    def test_the_bits_of_a_wide_address_are_no_signature(self):
        recording = self.recording()
        recording.map("[vdso]", 2**48 - 2**20, 4096)
        recording.take(USER, self.at.in_middle, self.at.outer_middle | 1 << 40)
        self.assert_stack("[truncated] middle", recording)

    def test_signatures_are_removed(self):
        at, signature = self.at, 0x5a << 48
        self.check_link("_start outer middle frameless", at.middle_frameless | signature,
                        at.frameless, at.outer_middle | signature, at.start_outer | signature)

    def test_a_link_that_the_chain_has_or_that_is_stale_adds_nothing(self):
        at = self.at
        for link in (at.outer_middle, at.middle_frameless, 0x1234):
            self.check_link("_start outer middle", link, at.in_middle, at.outer_middle,
                            at.start_outer)

    def test_without_the_register_the_caller_is_marked_as_missing(self):
        at = self.at
        self.check("_start outer [skipped] frameless", USER, at.frameless, at.outer_middle,
                   at.start_outer)


class Ppc64(stacks.TestCase):
    """The second entry is the link register."""

    arch = "ppc64le"

    def test_a_leaf_has_its_caller_in_the_link_register(self):
        at = self.at
        self.check("_start outer middle frameless", USER, at.frameless, at.middle_frameless,
                   at.outer_middle, at.start_outer)

    def test_a_function_with_a_frame_does_not_use_it(self):
        at = self.at
        for link in (at.outer_middle, at.middle_frameless):
            self.check("_start outer middle", USER, at.in_middle, link, at.outer_middle,
                       at.start_outer)

    def test_in_an_epilogue_the_caller_is_the_one_function_between(self):
        at = self.at
        self.check("_start outer middle", USER, at.leaving_middle, at.middle_frameless,
                   at.start_outer)

    def test_but_not_if_that_function_can_jump_to_another(self):
        at = self.at
        self.check("_start [skipped] middle", USER, at.leaving_middle, at.middle_frameless,
                   at.start_jumper)

    def test_a_marker_gives_the_address_that_a_signal_interrupted(self):
        at = self.at
        self.check("_start outer middle frameless outer", USER, at.in_outer, at.start_outer, USER,
                   at.frameless, at.middle_frameless, at.outer_middle, at.start_outer)
