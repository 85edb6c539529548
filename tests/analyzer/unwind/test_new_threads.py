"""A thread that has just been born has its creator's registers, but none of its callers."""
from tests.support import stacks
from tests.support.stacks import KERNEL, KERNEL_TEXT, STACK, USER, X86_BP, X86_IP, X86_SP

X86_AX = 0
ENOSYS = 2**64 - 38
FORK_RETURN, SYSTEM_CALL = KERNEL_TEXT + 0x108, KERNEL_TEXT + 0x208


class NewThreads(stacks.TestCase):
    def assert_named_stack(self, expected, recording):
        self.write("kallsyms", "".join(f"{KERNEL_TEXT + offset:x} T {name}\n" for offset, name in (
            (0, "_text"), (0x100, "ret_from_fork"), (0x200, "entry"), (0x300, "_etext"))))
        self.save(recording)
        self.assert_frames([expected], "--kallsyms", "kallsyms")

    def test_with_registers_a_result_of_zero_tells_the_child(self):
        at = self.at
        for result, callers in ((0, ""), (ENOSYS, "_start;outer;middle;")):
            recording = self.recording(dump=True)
            recording.registers = X86_AX, X86_BP, X86_SP, X86_IP
            stack = at.middle_pointer, STACK + 24, at.outer_middle, 0, at.start_outer
            recording.take(KERNEL, SYSTEM_CALL, registers=[result, STACK + 8, STACK, at.in_spawner],
                           stack=stack)
            self.assert_named_stack(callers + "spawner;entry", recording)
            self.assertEqual(self.reflame_json("doctor")["complete"], 1)

    def test_in_a_chain_the_kernels_outermost_frame_does(self):
        at = self.at
        for root, expected in ((FORK_RETURN, "spawner;ret_from_fork"),
                               (SYSTEM_CALL, "_start;outer;[skipped];spawner;entry")):
            recording = self.recording()
            recording.take(KERNEL, root, USER, at.in_spawner, at.outer_middle, at.start_outer)
            self.assert_named_stack(expected, recording)

    def test_the_child_of_fork_keeps_its_callers(self):
        at, recording = self.at, self.recording()
        recording.take(KERNEL, FORK_RETURN, USER, at.in_outer, at.start_outer)
        self.assert_named_stack("_start;outer;ret_from_fork", recording)
