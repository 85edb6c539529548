"""Names on their whole way, from a recording to folded stacks."""
import os
import random
import re

from tests.support import harness, symbols

SOURCE = """
volatile int counter;
static inline __attribute__((always_inline)) void inner(void)
{
    for (int i = 0; i < 100000000; i++)
        counter++;
}
__attribute__((noinline)) void outer(void) { inner(); }
int main(void) { outer(); return 0; }
"""


class Recorded(symbols.TestCase):
    def record_program(self, *flags):
        self.program = self.compile(SOURCE, *flags)
        return self.record([self.program], "-N")

    def test_split_dwarf_gives_inlines_or_a_finding(self):
        recording = self.record_program("-gsplit-dwarf")
        self.assertGreater(harness.share(self.fold(recording), "main", "outer", "inner"), 0)
        (dwo,) = self.scratch.glob("*.dwo")
        os.remove(dwo)
        stacks = self.fold(recording)
        self.assertGreater(harness.share(stacks, "main", "outer"), 0)
        self.assertEqual(harness.share(stacks, "inner"), 0)
        findings = self.reflame_json("doctor", recording)["findings"]
        self.assertIn(("debug-info-missing", str(self.program)),
                      [(finding["cause"], finding["object"]) for finding in findings])

    def test_damaged_dwarf_costs_only_inlines(self):
        recording = self.record_program()
        expected = self.fold(recording, "--hide", "^inner$")
        sections = self.tool("readelf", "-SW", self.program)
        offset, size = re.search(r"\.debug_info +\w+ +\w+ (\w+) (\w+)", sections).groups()
        with self.program.open("r+b") as file:
            file.seek(int(offset, 16))
            file.write(random.Random(1).randbytes(int(size, 16)))
        done = self.reflame("fold", "--weight", "samples", recording)
        self.assertEqual(harness.parse_folded(done.stdout), expected)
        self.assertEqual(len(re.findall(r"warning: .*/program: .*damaged", done.stderr)), 1)
