"""Text gives what the recording gives: with any fields, and with any names."""
import os
import pathlib
import random
import shutil
import struct

from tests.formats.text import test_folded as text
from tests.support import harness, objects
from tools.common import perf_data as perf

THOROUGH = bool(os.environ.get("REFLAME_THOROUGH"))
SOURCE = """
__attribute__((noipa)) void add(void) { for (volatile int i = 0; i < 15000000; i++) {} }
int main(void) { add(); return 0; }
"""
EVERYTHING = ["-N", "--all-user", "-d", "--phys-data", "--data-page-size", "-W", "-I",
              "--user-regs", "--sample-cpu", "-k", "mono", "-T", "-P"]
FIELDS = ("comm tid pid time cpu event dso addr symoff srcline period iregs uregs flags data_src "
          "weight callindent insn insnlen synth phys_addr metric misc srccode ipc tod "
          "data_page_size ins_lat").split()


class Fields(harness.TestCase):
    def test_any_fields_of_the_installed_perf(self):
        program = self.compile(SOURCE, "-O0", name="srv")
        generator = random.Random(14)
        choices = [[], FIELDS] + [[field] for field in FIELDS if THOROUGH] + [
            generator.sample(FIELDS, generator.randint(1, 12))
            for _ in range(100 if THOROUGH else 12)]
        for graph in "fp", None:
            self.record([program], *EVERYTHING, call_graph=graph, frequency=1000)
            recorded = self.fold("perf.data", "--no-inline")
            expected = sum(weight for stack, weight in recorded.items() if stack[-1] == "add")
            self.assertGreater(expected, 0)
            for fields in choices:
                with self.subTest(graph=graph, fields=",".join(fields)):
                    printed = self.execute("perf", "script", "--no-inline",
                                           "-F", ",".join(["ip", "sym", *fields])).stdout
                    done = self.reflame("fold", "--weight", "samples", input=printed)
                    stacks = harness.parse_folded(done.stdout)
                    self.assertEqual((done.stderr, stacks.total()), ("", recorded.total()))
                    found = [stack for stack in stacks.elements() if stack[-1] == "add"]
                    self.assertEqual(len(found), expected)
                    for stack in found:
                        self.assertEqual(stack[0] == "srv", "comm" in fields, stack)
                        depth = ("comm" in fields) + (3 if graph else 1)
                        self.assertEqual(stack[-2:] == ("main", "add"), bool(graph), stack)
                        self.assertEqual(len(stack), depth, stack)


class FieldsOfOtherMachines(text.TextCase):
    """What needs a PMU or a newer perf, in the layout of perf's builtin-script.c."""

    TRAILERS = [
        " 0x401130/0x401200/P/-/-/0  0x401210/0x401100/M/-/-/12 ",
        " 0x130(/a/srv)/0x200(/a/srv)/P/-/-/0/COND/- ",
        "main+0x1(/a/srv)/work+0x0(/a/srv)/PN/X/A/3/CALL/- ",
        " ilen: 3 insn: 48 01 c2", "\tinsn: addq %rax, %rdx", "       1a2b3c000 4K 2M",
        " \t IPC: 1.25 (10/8) ", " 1G \t IPC: 0.50 (1/2) ",
    ]
    HEADING = "srv  4100   659.485821:          1 cycles:u: "

    def test_fields_after_the_stack(self):
        for trailer in self.TRAILERS:
            with self.subTest(trailer):
                flat = f"{self.HEADING}     5605e7ef315a work+0x11 (/a/srv){trailer}\n"
                self.assert_folds(flat * 2, "srv;work 2\n")
                chain = (f"{self.HEADING}\n\t            115a work+0x11 (/a/srv)\n"
                         f"\t            1200 main+0x9 (/a/srv)\n{trailer}\n")
                self.assert_folds(chain * 2, "srv;main;work 2\n")

    def test_fields_with_lines_of_their_own(self):
        sample = f"{self.HEADING}\n\t            115a work+0x11 (/a/srv)\n"
        for lines in ["\n\tmain+12:\n\t0000000000401130\tinsn: 48 01 c2\t# PRED 4 cycles\n"
                      "\t... not reaching sample ...\n",
                      "      BPF output: 0000: 52 61 69 73 65 20 61 20  Raise a \n"
                      "                  0008: 42 50 46 00              BPF.\n"
                      '      BPF string: "Raise a BPF"\n',
                      "\n|12       \tfor (;;) {\n",
                      "\nsrv  4100   659.485821: \tmetric:    0.52  insn per cycle\n"]:
            with self.subTest(lines):
                self.assert_folds((sample + lines) * 2, "srv;work 2\n")

    def test_decimal_commas(self):
        self.assert_folds("".join(f"app 12 49,00000{i}: 1 cpu-clock:\n\t1234 f+0x1 (/a)\n\n"
                                  for i in range(5)), "app;f 5\n")

    def test_an_event_is_found_under_any_pmu(self):
        for name, wanted in [("cpum_cf/cycles/P", "cycles"), ("software/cpu-clock/P", "cpu-clock"),
                             ("cpu/cycles,period=5/u", "cycles"), ("cycles/no-inherit/", "cycles"),
                             ("cpu-clock/freq=99/", "cpu-clock")]:
            self.assert_folds(f"p 1 1.0: 5 {name}: \n\t1 f (/p)\n\n", "p;f 5\n", "--event", wanted)


PIECES = ["a", "add", "12", "1.5:", "x:", " ", " ", "(", ")", "[", "]", "->", "+", "#", ";", "/",
          "@", "<", "é", "K", "4K", "-", "insn:", "|", "'", '"', "\\", "(int)", "[001]", "::", ","]


def random_name(generator, limit):
    name = "".join(generator.choices(PIECES, k=generator.randint(1, 6)))
    return name.encode()[:limit].decode(errors="ignore").strip() or "x"


class Names(objects.TestCase):
    pids = range(5_000_000 + 40 * os.getpid(), 5_000_040 + 40 * os.getpid())  # No process has one.

    def recording(self, generator):
        """Threads that run generated code and unreadable files, all with random names."""
        recording = objects.Recording(objects.THIS_HOST)
        start = next(recording.starts)
        for pid in self.pids:
            recording.add_timed(perf.RECORD_COMM, 0, struct.pack("<II", pid, pid)
                                + perf.padded(random_name(generator, 15)), pid)
            recording.map("//anon", start, 0x1000, pid=pid)
            # perf ignores shorter names.
            self.write(f"perf-{pid}.map", f"{start:x} 100 {random_name(generator, 99):_<3}\n")
            file = random_name(generator, 99).replace("/", "_")
            recording.map(f"/absent/{file}", start + 0x1000, 0x1000, pid=pid)
            recording.sample(start + 1, start + 0x1001, pid=pid)
        return self.save(recording)

    def assert_as_recorded(self, printed):
        found, recorded = self.fold("--all", input=printed), self.fold("--all", "perf.data")
        self.assertEqual(found, recorded, f"DIFFERENT: {found - recorded}, not {recorded - found}")

    def test_our_own_text(self):
        for seed in range(60 if THOROUGH else 10):
            with self.subTest(seed):
                self.recording(random.Random(seed))
                printed = self.reflame("script", "perf.data").stdout.replace("\\x23", "#")
                self.assert_as_recorded(printed)

    def test_the_text_of_perf(self):
        harness.need("perf")
        for seed in range(30 if THOROUGH else 3):
            with self.subTest(seed):
                self.recording(random.Random(seed))
                for path in self.scratch.glob("perf-*.map"):
                    copy = pathlib.Path(shutil.copy(path, "/tmp"))  # perf looks nowhere else.
                    self.addCleanup(copy.unlink, missing_ok=True)
                printed = self.execute("perf", "script").stdout
                self.assert_as_recorded(printed)
