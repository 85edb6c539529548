"""Each reason for a cut stack: made for real, found first, and cured by the printed fix."""
import os
import platform
import re
import struct
import subprocess
import unittest

from tests.support import doctor, harness
from tools.common import perf_data, rewrite

FRAME_POINTERS = ["-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"]
on_x86_64 = unittest.skipUnless(platform.machine() == "x86_64", "it is written for x86-64")

DEEP = """
KEEP void descend(int n) { if (n) descend(n - 1); else spin(); sink++; }
int main(void) { start(60); descend(300); return 0; }
"""
# A few samples show where the stack begins, and RARE_MS are under a frame that no dump holds.
LARGE_FRAME = """
void *(*volatile fill)(void *, int, size_t) = memset;
KEEP void hog(void) { char room[SIZE]; fill(room, 0, SIZE); spin(); sink++; }
KEEP void rare(void) { char room[300000]; fill(room, 0, sizeof room); spin(); sink++; }
int main(void) {
    start(4), spin();
    if (RARE_MS) start(RARE_MS), rare();
    start(100), hog();
    return 0;
}
"""
UNTOUCHED_FRAME = """
KEEP void sparse(void) { volatile char room[40000]; room[0] = 0; spin(); sink = room[0]; }
KEEP void fresh(void) { volatile char room[300000]; room[0] = 0; sparse(); sink = room[0]; }
int main(void) { start(60); fresh(); return 0; }
"""
# The handler's stack lies under the interrupted one, or above it.
OWN_SIGNAL_STACK = """
#include <pthread.h>
KEEP void handle(int signal) { start(60); spin(); sink++; }
KEEP void *interrupted(void *room) {
    sigaltstack(&(stack_t){.ss_sp = memset(room, 0, 1 << 20), .ss_size = 1 << 16}, 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, 0);
    raise(SIGUSR1);
    return 0;
}
int main(void) {
    static char low[1 << 20];
    char high[1 << 20];
    pthread_t thread;
    pthread_create(&thread, 0, interrupted, ROOM);
    return pthread_join(thread, 0);
}
"""
# The return address is in no place that a table, the code or a frame pointer shows.
HIDDEN_RETURN = r"""
void *hidden;
void obscure(void);
asm(".text; .globl obscure; .type obscure, @function; obscure:"
    "popq hidden(%rip); push %rbp; xor %ebp, %ebp; 1: cmpl $0, done(%rip); je 1b;"
    "pop %rbp; jmp *hidden(%rip); .size obscure, . - obscure");
int main(void) { start(60); obscure(); return sink; }
"""
# As GHC's code: a long stretch with no symbols, calls or returns, and no frame pointer.
NO_FUNCTIONS = r"""
asm(".text; .Lfiller: .rept 100000; jmp *8(%rbp); .endr;"
    ".Lspin: cmpl $0, done(%rip); je .Lspin; jmp *%rbx; .rept 100000; jmp *8(%rbp); .endr");
int main(void) {
    start(60);
    asm volatile("push %%rbp; xor %%ebp, %%ebp; lea 1f(%%rip), %%rbx; jmp .Lspin; 1: pop %%rbp"
                 ::: "rbx", "memory");
    return 0;
}
"""
WAITS_FOR_PERF = """
int main(void) { start(20000); write(1, "\\n", 1); spin(); return 0; }
"""


class StackCauses(doctor.TestCase):
    def test_no_call_graph(self):
        self.build()
        self.run_perf(call_graph=None)
        self.assert_cured_by_recording(self.assert_top("no-call-graph"))

    @on_x86_64
    def test_no_frame_pointer(self):
        program = self.build(doctor.PLAIN, "-fomit-frame-pointer")
        self.run_perf(call_graph="fp")
        finding = self.assert_top("no-frame-pointer", about=program)
        self.assertRegex(finding["evidence"], r"show none in spin \(")
        flags = re.search(r"build the code with (.*)", finding["fix"])[1].split()
        self.assertIn("-fno-omit-frame-pointer", flags)
        self.assert_cured_by_recording(finding)

        # An optimizing GCC sets up no frame in a leaf that needs none, whatever the flags.
        self.build(doctor.PLAIN, "-O0", *flags)
        self.run_perf(call_graph="fp")
        self.assert_healthy()

    def test_chain_depth_limit(self):
        with open("/proc/sys/kernel/perf_event_max_stack") as limit:
            if int(limit.read()) > 300:
                self.skipTest("the limit was raised")
        self.build(DEEP, "-O0", *FRAME_POINTERS)
        self.run_perf(call_graph="fp", frequency=2500)
        finding = self.assert_top("chain-depth-limit")
        self.assertIn("descend", finding["evidence"])
        self.assertIn("kernel.perf_event_max_stack", finding["fix"])
        self.assert_cured_by_recording(finding, "--no-stitch")

    def test_stack_dump_too_small_and_the_advised_size_is_close(self):
        self.build(LARGE_FRAME, "-DSIZE=20000", "-DRARE_MS=0")
        self.run_perf()
        finding = self.assert_top("stack-dump-too-small", "--no-stitch")
        self.assertRegex(finding["evidence"], r"most stack goes to hog \(20,0\d\d bytes\)\.")
        size = int(re.search(r"dwarf,(\d+)", finding["fix"])[1])
        self.assertTrue(20000 < size < 23000, size)
        self.assertIn(f"{size:,} bytes would have been enough for 99%", finding["evidence"])
        self.assert_cured_by_recording(finding, "--no-stitch")

    def test_no_dump_is_large_enough(self):
        self.build(LARGE_FRAME, "-DSIZE=100000", "-DRARE_MS=0", "-O0", *FRAME_POINTERS)
        self.run_perf()
        finding = self.assert_top("stack-dump-too-small", "--no-stitch")
        self.assertIn("Even 65528, the most that perf allows, will not do", finding["evidence"])
        self.assertRegex(finding["evidence"], r"most stack goes to hog \(100,0\d\d bytes\)\.")
        self.assert_cured_by_recording(finding)

    def test_largest_dump_comes_first_where_it_helps_most_samples(self):
        self.build(LARGE_FRAME, "-DSIZE=20000", "-DRARE_MS=4")
        self.run_perf()
        finding = self.assert_top("stack-dump-too-small", "--no-stitch")
        self.assertRegex(finding["evidence"], r"will not do: .*\nIt would hold the stacks of [6-9]")
        self.assertIn("--call-graph dwarf,65528", doctor.commands(finding)[0])

    def test_recursion_is_named_as_what_takes_the_stack(self):
        self.build(DEEP, "-O0")
        self.run_perf(call_graph="dwarf,2048")
        finding = self.assert_top("stack-dump-too-small", "--no-stitch")
        self.assertRegex(finding["evidence"], r"goes to descend \(\d+ bytes, \d+ calls deep\)\.")

    def test_stack_unreadable(self):
        self.build(UNTOUCHED_FRAME, "-fno-stack-clash-protection")
        self.run_perf(call_graph="dwarf,16384")
        finding = self.assert_top("stack-unreadable", "--no-stitch")
        self.assertIn("A larger dump would not help", finding["evidence"])
        self.assertIn("sparse", finding["evidence"])
        self.build(UNTOUCHED_FRAME, "-O0", *FRAME_POINTERS)
        self.assert_cured_by_recording(finding)

    def test_a_handler_s_own_stack_is_not_taken_for_a_deep_one(self):
        for room in ("low", "high"):
            with self.subTest(room):
                self.build(OWN_SIGNAL_STACK, "-pthread", f"-DROOM={room}")
                self.run_perf()
                finding = self.assert_top("stack-unreadable", "--no-stitch")
                self.assertIn("a stack of its own", finding["evidence"])

    @on_x86_64
    def test_no_unwind_info(self):
        program = self.build(HIDDEN_RETURN)
        self.run_perf()
        finding = self.assert_top("no-unwind-info", about=program)
        self.assertIn("The stacks end in obscure (", finding["evidence"])
        self.assertIn("-fasynchronous-unwind-tables", finding["fix"])

    @on_x86_64
    def test_analysis_limit(self):
        program = self.build(NO_FUNCTIONS, "-s")
        self.run_perf()
        findings = {finding["cause"]: finding for finding in self.doctor()["findings"]}
        finding = findings["analysis-limit"]
        self.assertEqual(finding["object"], str(program))
        self.assertGreater(finding["samples"], 0.9 * findings["stripped"]["samples"])
        self.assertIn("keeps its own stack", finding["evidence"])

    def test_precise_skid(self):
        """A timer has no skid, so each sample gets the address of a function that has returned."""
        program = self.build(doctor.PLAIN + "KEEP void earlier(void) { sink--; }", "-no-pie")
        harness.need_recording()
        self.execute("perf", "record", "-q", "--no-bpf-event", *doctor.BUFFER, "-e",
                     "cpu-clock:upp", "--call-graph", "dwarf", "-o", "perf.data", "./program")
        symbols = self.execute(harness.need("nm"), program).stdout
        earlier = struct.pack("=Q", int(re.search(r"(\w+) T earlier", symbols)[1], 16))
        data = perf_data.PerfData(self.scratch / "perf.data")
        rewrite.rewrite(data, self.scratch / "skid.data",
                        lambda at, size: data.data[at:at + 8] + earlier
                        + data.data[at + 16:at + size], data.attribute_bytes)
        finding = self.assert_top("precise-skid", "skid.data")
        self.assertIn("earlier", finding["evidence"])
        self.assertIn("perf record -e cpu-clock:u -q", finding["fix"])
        self.assert_cured_by_recording(finding)

    def test_mappings_that_were_overwritten(self):
        self.build()
        harness.need_recording()
        self.execute("perf", "record", "-q", "--no-bpf-event", "--overwrite", "-m", "64", "-e",
                     "cpu-clock:u", "--call-graph", "dwarf,2048", "-o", "perf.data", "taskset",
                     "-c", min(os.sched_getaffinity(0)), "./program")
        finding = self.assert_top("unmapped-address")
        self.assertIn("With --overwrite", finding["evidence"])
        self.assertNotIn("overwrite", doctor.commands(finding)[0])

    def test_unmapped_address(self):
        program = self.build(WAITS_FOR_PERF)
        harness.need_recording()
        with subprocess.Popen([program], stdout=subprocess.PIPE, env={}) as running:
            try:
                running.stdout.readline()
                self.run_perf("--synth=no", "-p", running.pid, command=["sleep", "0.5"],
                              frequency=10000, call_graph="dwarf,2048")
                finding = self.assert_top("unmapped-address")
                self.assertRegex(finding["evidence"], r"0x[0-9a-f]+ \(")
                self.assert_cured_by_recording(finding)
            finally:
                running.kill()
