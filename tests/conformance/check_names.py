"""The frames of the reference recordings that take more than a symbol table to name."""
import re

from tests.support import harness


class Cases(harness.TestCase):
    def fold_cases(self, machine, *flags):
        folder = harness.shared("recordings", machine)
        return self.fold(folder / "cases.data", "--sysroot", folder / "sysroot", "--symbol-dir",
                         folder, "--kallsyms", folder / "kallsyms", *flags)

    def callees(self, stacks, *callers):
        size = len(callers)
        return {stack[i + size] for stack in stacks for i in range(len(stack) - size)
                if stack[i:i + size] == callers}

    def test_inlines_and_versions_on_every_machine(self):
        for machine in ["amd64", "i386", "arm64", "armhf", "mipsel", "s390x", "ppc64el"]:
            with self.subTest(machine):
                stacks = self.fold_cases(machine, "--only-user")
                self.assertEqual(self.callees(stacks, "n_inline", "inlined_outer"),
                                 {"inlined_inner"})
                self.assertLessEqual({"work", "work@V1"}, self.callees(stacks, "n_versions"))
                (unnamed,) = self.callees(stacks, "n_versions", "work")
                self.assertRegex(unnamed, r"^\[libver\.so\+0x[0-9a-f]+\]$")

    def test_kernel_frames_and_a_stub(self):
        stacks = self.fold_cases("amd64")
        self.assertIn("getppid@plt", self.callees(stacks, "n_syscall"))
        inside = {frame for stack in stacks if "getppid" in stack
                  for frame in stack[stack.index("getppid"):]}
        self.assertIn("__x64_sys_getppid", inside)
        self.assertEqual([frame for frame in inside if frame.startswith("[")], [])

    def test_options(self):
        self.assertEqual(self.callees(self.fold_cases("amd64", "--no-inline", "--only-user"),
                                      "n_inline"), set())
        self.assertIn("work@@V2", self.callees(self.fold_cases("amd64", "--symbol-versions"),
                                               "n_versions"))
        source = harness.shared("recordings", "src", "cases.c").read_text().split("\n")
        places = {match.groups() for stack in self.fold_cases("amd64", "--lines") for frame in stack
                  if (match := re.fullmatch(r"(n_inline|inlined_outer):.*cases\.c:(\d+)", frame))}
        self.assertEqual(len(places), 2)
        for function, line in places:
            callee = "inlined_outer" if function == "n_inline" else "inlined_inner"
            self.assertIn(callee + "(", source[int(line) - 1])
