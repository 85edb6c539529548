"""Many threads give the bytes that one gives. Under ThreadSanitizer this also finds races."""
from tests.support import floors, harness

COMMANDS = (("fold", "--lines"), ("script", "-v"), ("doctor",), ("svg", "-o", "-"))


class Threads(harness.TestCase):
    def check(self, *arguments):
        one, many = (self.reflame(*arguments, "-j", jobs).stdout for jobs in (1, 16))
        self.assertGreater(len(one), 50)
        self.assertEqual(one, many)

    def test_real_kernels(self):
        for machine in floors.MACHINES:
            folder = self.fixture(f"recordings/{machine}.tar.xz")
            for command in COMMANDS:
                with self.subTest(machine, command=command):
                    self.check(*command, folder / "tree.data", "--sysroot", folder / "sysroot")

    def test_code_analysis_shared_by_several_inputs(self):
        folder = self.fixture("steps/x86-64.tar.xz") / "none"
        self.check("fold", *[folder / "perf.data"] * 8, "--sysroot", folder / "sysroot")

    def test_a_compiler_with_cut_stacks(self):
        source = self.write("a.cpp", "#include <map>\n#include <string>\n"
                            "std::map<std::string, int> m{{\"a\", 1}};")
        recording = self.record([harness.need("g++"), "-O2", "-c", source], call_graph="dwarf,2048",
                                frequency=8000)
        for command in COMMANDS:
            with self.subTest(command=command):
                self.check(*command, recording)
