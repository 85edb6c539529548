"""Samples that the kernel took while it had no ordinary user stack to show."""
from tests.support import stacks
from tests.support.stacks import KERNEL, KERNEL_TEXT, STACK, USER

IN_KERNEL = KERNEL, KERNEL_TEXT, KERNEL_TEXT + 0x108
GUEST_KERNEL, GUEST_USER = 4, 5
DUMP = {"dump": True}
ELSEWHERE = 0x5000_0000
TRAMPOLINE_SIZE = 9


class KernelSamples(stacks.TestCase):
    def complete(self):
        return self.reflame_json("doctor")["complete"]

    def test_a_kernel_thread_is_complete(self):
        for how in ({}, DUMP):
            self.check("[kernel] [kernel]", *IN_KERNEL, pid=2, how=how)
            self.assertEqual(self.complete(), 1)

    def test_so_is_a_worker_that_the_kernel_started_in_a_process(self):
        self.check("[kernel] [kernel]", *IN_KERNEL, USER, 0)
        self.check("[kernel] [kernel]", *IN_KERNEL, registers=[0, 0, 0], how=DUMP)
        self.assertEqual(self.complete(), 1)

    def test_a_process_that_exits_has_lost_its_stack(self):
        self.check("[truncated] [kernel] [kernel]", *IN_KERNEL)
        self.check("[truncated] frameless [kernel] [kernel]", *IN_KERNEL,
                   registers=[0, STACK, self.at.frameless], how=DUMP)

    def test_the_kernels_chain_is_dropped_from_an_entry_that_is_not_the_kernels(self):
        garbage = 0x222e0, KERNEL_TEXT + 8
        self.check("_start outer [skipped] [kernel] [kernel]", *IN_KERNEL, *garbage,
                   USER, self.at.in_outer, self.at.start_outer)
        self.check("[truncated] [kernel] [kernel]", *IN_KERNEL, *garbage, pid=2)

    def test_a_guests_address_is_not_looked_up_in_the_host(self):
        self.check("[unknown]", ip=self.at.inner, mode=GUEST_USER)
        self.check("[unknown]", ip=KERNEL_TEXT, mode=GUEST_KERNEL)

    def test_returning_from_a_signal_is_within_the_trampoline(self):
        self.check("[truncated] trampoline [kernel] [kernel]", *IN_KERNEL,
                   USER, self.at.trampoline + TRAMPOLINE_SIZE)

    def test_a_precise_address_takes_the_place_of_a_later_one(self):
        self.write("kallsyms", "".join(f"{KERNEL_TEXT + offset:x} T {name}\n" for offset, name in (
            (0, "_text"), (0x100, "entry"), (0x200, "work"), (0x300, "_etext"))))
        at, recording = self.at, self.recording()
        recording.take(KERNEL, KERNEL_TEXT + 0x210, KERNEL_TEXT + 0x108, USER, at.in_outer,
                       at.start_outer, ip=KERNEL_TEXT + 0x204)
        self.save(recording)
        self.assert_frames(["_start;outer;entry;work"], "--kallsyms", "kallsyms")

    def test_a_recording_that_does_not_name_its_machine_goes_by_the_program(self):
        at = self.at
        self.check("_start outer", ip=at.in_outer, registers=[STACK, STACK, at.in_outer],
                   stack=[0, at.start_outer], how={"arch": None, **DUMP})


class Exec(stacks.TestCase):
    def test_the_old_program_is_shown_until_the_new_one_runs(self):
        recording = self.recording()
        recording.start_exec()
        recording.take(*IN_KERNEL, USER, self.at.in_outer, self.at.start_outer)
        self.assert_stack("[truncated] outer [kernel] [kernel]", recording)

    def test_also_where_the_new_one_is_loaded_at_the_same_address(self):
        recording = self.recording(dump=True)
        recording.start_exec()
        recording.map_program(self.binary, "/new")
        recording.take(*IN_KERNEL, registers=[0, STACK, self.at.frameless])
        recording.map("[vdso]", ELSEWHERE, 4096)
        recording.take(*IN_KERNEL, registers=[0, STACK, self.at.frameless])
        self.save(recording)
        self.assert_frames([f"[truncated];{name};[kernel];[kernel]"
                            for name in ("frameless", "[new]")])

    def test_an_old_program_that_was_not_recorded_is_no_unknown_address(self):
        for how, sample in (({}, {}), (DUMP, {"registers": [0, STACK, ELSEWHERE]})):
            recording = stacks.Recording(**how)
            recording.start_exec()
            recording.take(*IN_KERNEL, *(() if how else (USER, ELSEWHERE)), **sample)
            self.assert_stack("[truncated] [kernel] [kernel]", recording)

    def test_afterwards_the_old_mappings_are_gone(self):
        recording = self.recording()
        recording.start_exec()
        recording.map("[vdso]", ELSEWHERE, 4096)
        recording.map("/library", 2 * ELSEWHERE, 4096)
        recording.take(*IN_KERNEL, USER, self.at.in_outer)
        self.assert_stack("[unknown] [kernel] [kernel]", recording)
