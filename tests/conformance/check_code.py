"""Code analysis against the unwind tables of real C libraries and programs, at each instruction."""
import pathlib

from tests.support import harness, oracle
from tools.stepper.targets import TARGETS

RECORDED = ("amd64", "arm64", "armhf", "i386", "mipsel", "ppc64el", "s390x")
CROSS = ("mips", "mips64el", "riscv64")
# In percent. The tables of glibc's i386 string routines are themselves wrong in many places.
MAX_WRONG, MOST_WRONG_ON_I386 = 0.2, 2.5
MAX_DECLINED = {(): 1.5, ("--stripped",): 5}


class Code(oracle.TestCase):
    def check_library(self, name, library):
        cells = []
        for flags, most_declined in MAX_DECLINED.items():
            instructions, calls, result = self.compare(library, *flags)
            counts = instructions + calls
            cells += [f"{oracle.percent(counts, verdict):.2f}"
                      for verdict in ("agree", "other_base", "decline", "wrong")]
            self.assertGreater(counts.total(), 4000)
            self.assertLess(oracle.percent(counts, "wrong"),
                            MOST_WRONG_ON_I386 if name == "i386" else MAX_WRONG)
            self.assertLess(oracle.percent(counts, "decline"), most_declined)
            if result["untabled"] > 10000:
                known = 100 * result["untabled_known"] / result["untabled"]
                self.assertGreater(known, 98)
                harness.figure(f"{' '.join((name, *flags))}: a rule at {known:.2f}% of "
                               f"{result['untabled']:,} instructions with no table")
        harness.figure(f"| {name} | {counts.total():,} | {' | '.join(cells)} |")

    def test_recorded_libraries(self):
        for name in RECORDED:
            with self.subTest(name):
                [library] = harness.shared("recordings", name).glob("sysroot/lib/*/libc.so.6")
                self.check_library(name, library)

    def test_other_libraries(self):
        for name in CROSS:
            with self.subTest(name):
                library = pathlib.Path("/usr", TARGETS[name].triple, "lib/libc.so.6")
                if not library.exists():
                    self.skipTest(f"{library} is not installed")
                self.check_library(name, library)

    def test_recorded_programs(self):
        for name in RECORDED:
            for flags in ((), ("--stripped",)):
                with self.subTest(name, flags=flags):
                    program = harness.shared("recordings", name, "sysroot/app/tree")
                    instructions, calls, _ = self.compare(program, *flags)
                    self.assertGreater(calls.total(), 100)
                    self.assertEqual(instructions["wrong"] + calls["wrong"], 0)
                    self.assertEqual(calls["decline"], 0)

    def test_other_optimization_levels(self):
        for name in ("x86-64", "aarch64", "mipsel"):
            for level in ("-O0", "-O3"):
                with self.subTest(name, level=level):
                    self.check_hard_frames(f"{TARGETS[name].triple}-gcc", level, True)
