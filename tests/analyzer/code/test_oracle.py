"""Code analysis agrees with the compiler's CFI on functions with hard frames."""
from tests.support import harness, oracle
from tools.stepper.targets import TARGETS

HARDENED = "-O2 -fstack-clash-protection -fstack-protector-strong"
DIFFERENT_FOR_SIZE = ("x86-64", "i386", "arm", "ppc64le")


class Oracle(oracle.TestCase):
    def test_gcc(self):
        for name, target in TARGETS.items():
            # On i386, the stack protector needs the C library.
            fast = "-O2" if name == "i386" else HARDENED
            for flags in (fast, "-Os") if name in DIFFERENT_FOR_SIZE else (fast,):
                with self.subTest(target=name, flags=flags):
                    # On Arm, GCC notes only the last step in releasing a large frame.
                    self.check_hard_frames(f"{target.triple}-gcc",
                                           " ".join((flags, *target.compiler_flags)),
                                           name != "arm")

    def test_clang(self):
        for name in ("x86-64", "aarch64", "mipsel"):
            with self.subTest(target=name):
                harness.need(f"{TARGETS[name].triple}-gcc")
                # Clang 14 describes epilogues only on x86.
                self.check_hard_frames("clang", f"-O2 --target={TARGETS[name].triple}",
                                       name == "x86-64")
