"""Situations in which other tools lose or invent callers, each recorded here."""
import re
import subprocess
import sys

from tests.support import harness
from tools.common.script_text import parse_samples

PROGRAM = """
#include <string.h>
#include <time.h>
#include <unistd.h>
#define KEEP __attribute__((noipa))
static volatile unsigned long sink;
char text[TEXT_SIZE];
KEEP void spin(void) { for (int i = 0; i < 1000; i++) sink += i; }
KEEP void inner(int n) { BODY; sink++; }
KEEP void middle(int n) { for (int i = 0; i < 1000; i++) inner(n); }
KEEP void outer(int n) { middle(n); sink++; }
int main(int argc, char **argv)
{
    memset(text, 'x', sizeof text - 1);
    write(1, "\\n", 1);
    while (clock() < CLOCKS_PER_SEC * (argc > 1 ? 20 : 0.2))
        outer(argc);
}
"""
CALLERS = ("main", "outer", "middle", "inner")
START = ("_start", "__libc_start_main")


class Pitfalls(harness.TestCase):
    def source(self, body, text_size=2):
        return PROGRAM.replace("BODY", body).replace("TEXT_SIZE", str(text_size))

    def build(self, *flags, body="spin()", text_size=2):
        return self.compile(self.source(body, text_size), *flags)

    def stacks(self, recording, *options):
        return self.fold(recording, "--no-inline", "--only-user", *options)

    def assert_complete(self, stacks, leaf):
        """Return the stacks that end in `leaf`. Each must hold every caller."""
        found = [stack for stack in stacks if stack[-1] == leaf]
        self.assertTrue(found, f"no sample in {leaf}: {stacks}")
        for stack in found:
            self.assertEqual((stack[1:3], stack[4:8]), (START, CALLERS), stack)
            self.assertNotIn("[skipped]", stack)
        return found

    def test_every_linker_gives_the_same_stacks(self):
        harness.need("ld.lld", "mold")
        found = set()
        for linker in ("bfd", "gold", "lld", "mold"):
            for flags in (["-pie"], ["-fno-pie", "-no-pie"]):
                with self.subTest(linker=linker, flags=flags):
                    program = self.build(f"-fuse-ld={linker}", *flags)
                    found.update(self.assert_complete(self.stacks(self.record([program])), "spin"))
        self.assertEqual(len(found), 1, found)

    def test_static_program_without_eh_frame_hdr(self):
        program = self.build("-static", "-Wl,--no-eh-frame-hdr")
        self.assertNotIn("GNU_EH_FRAME", self.execute("readelf", "-l", program).stdout)
        self.assert_complete(self.stacks(self.record([program])), "spin")

    def test_debug_frame_in_a_debug_only_file(self):
        program = self.build("-fno-asynchronous-unwind-tables")
        (self.scratch / "symbols").mkdir()
        self.execute("objcopy", "--only-keep-debug", program, "symbols/program.debug")
        self.execute("strip", program)
        self.assert_complete(self.stacks(self.record([program]), "--symbol-dir", "symbols"), "spin")

    def test_plt_stubs(self):
        """Stepped, since on some processors the timer never lands on a stub."""
        source = self.write("plt.c", self.source("sink += strlen(text)").replace("1000", "3"))
        for flags in ("", "-fcf-protection -Wl,-z,ibtplt"):
            with self.subTest(flags=flags):
                self.execute(sys.executable, "-B", "-m", "tools.stepper", "record", "x86-64",
                             source, f"--cflags=-w -fno-builtin {flags}", "--limit", 6000,
                             "--signal-interval", 0, "-o", self.scratch, cwd=harness.ROOT)
                stacks = self.stacks("perf.data", "--sysroot", "sysroot", "--symbol-dir", "sysroot")
                for stack in self.assert_complete(stacks, "strlen@plt"):
                    self.assertEqual(stack[-2], "inner")

    def test_vdso(self):
        program = self.build(body="struct timespec now; clock_gettime(CLOCK_MONOTONIC, &now)")
        script = self.reflame("script", "--no-inline", self.record([program])).stdout
        stacks = [[frame.name for frame in reversed(sample.frames)]
                  for sample in parse_samples(script.split("\n"))
                  if sample.frames[0].path == "[vdso]"]
        self.assertGreater(len(stacks), 100)
        self.assertEqual({tuple(stack[:2]) for stack in stacks}, {START})
        through = [stack for stack in stacks if tuple(stack[3:8]) == (*CALLERS, "clock_gettime")]
        self.assertGreater(len(through), 0.95 * len(stacks))

    def test_cfa_expression_that_reads_memory(self):
        program = self.build(body="_Alignas(64) volatile char fixed[64]; volatile char varied[n];"
                                  "fixed[n] = varied[0] = 1; spin(); sink += fixed[n] + varied[0]")
        self.assertIn("DW_OP_deref", self.execute("readelf", "-wf", program).stdout)
        self.assert_complete(self.stacks(self.record([program])), "spin")

    def test_process_that_ran_before_the_recording(self):
        with subprocess.Popen([self.build(), "long"], stdout=subprocess.PIPE,
                              env=harness.environment(self.scratch)) as process:
            try:
                process.stdout.readline()
                recording = self.record(["sleep", "0.3"], "-p", process.pid)
            finally:
                process.kill()
        self.assert_complete(self.stacks(recording), "spin")

    def record_chains_in_libc(self):
        program = self.build("-fno-omit-frame-pointer", "-fno-builtin",
                             body="sink += strlen(text)", text_size=20000)
        return program, self.record([program], "-N", call_graph="fp")

    def test_chain_through_a_libc_leaf_keeps_every_caller(self):
        stacks = self.stacks(self.record_chains_in_libc()[1])
        # The chain cannot hold the leaf's own caller.
        in_leaf = [stack for stack in stacks if re.fullmatch(r"(__)?strlen\w*", stack[-1])
                   and "main" in stack]
        self.assertGreater(sum(map(stacks.get, in_leaf)), 0.5 * stacks.total(), stacks)
        for stack in in_leaf:
            self.assertIn(stack[-5:-1], (CALLERS, (*CALLERS[:3], "[skipped]")))

    def test_chain_through_missing_binaries_keeps_what_lies_in_mapped_code(self):
        program, recording = self.record_chains_in_libc()
        program.unlink()
        (self.scratch / "empty").mkdir()

        def callers_in_program(script):
            return [[frame.address for frame in sample.frames if frame.path == str(program)]
                    for sample in parse_samples(script.split("\n"))]

        ours = callers_in_program(self.reflame("script", recording, "--sysroot", "empty").stdout)
        perfs = callers_in_program(self.execute("perf", "script", "-i", recording).stdout)
        self.assertGreater(sum(len(callers) >= 3 for callers in perfs), 0.9 * len(perfs))
        self.assertEqual([*map(len, ours)], [*map(len, perfs)])
