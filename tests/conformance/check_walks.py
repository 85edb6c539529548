"""Unwind tables and call stacks that others made."""
import re

from tests.formats.dwarf.test_cfi_fixtures import COMPARE
from tests.support import floors, harness


class Walks(harness.TestCase):
    def test_the_libraries_rows_are_what_libdw_gives(self):
        rows = 0
        for machine in floors.MACHINES.keys() - {"mipsel"}:
            folder = harness.shared("recordings", machine)
            files = [path for path in folder.rglob("*")
                     if path.is_file() and path.read_bytes().startswith(b"\x7fELF")]
            rows += int(re.search(r"(\d+) rows", self.execute(COMPARE, *files).stdout)[1])
        harness.figure(f"{rows:,} rows of call frame information agree with libdw")

    def test_a_real_processors_calls_are_those_that_perf_lists(self):
        recording = harness.shared("public/perfparser/vector_static_gcc/perf.lbr.data")
        raw = self.execute(harness.need("perf"), "script", "-D", "-i", recording).stdout
        # perf's list starts with where the last call led.
        listed = [re.findall(r"\d: (\w{16})", sample.partition("branch callstack")[2])[1:]
                  for sample in raw.split("PERF_RECORD_SAMPLE(")[1:]]
        shown = [re.findall(r"(\w+) .*\[lbr\]", sample) for sample in
                 self.reflame("script", "-v", recording).stdout.strip().split("\n\n")]
        self.assertGreater(sum(map(len, listed)), 60)
        # The program is not here, so its addresses are shown as offsets in the file.
        self.assertEqual([[int(address, 16) % 4096 for address in calls] for calls in shown],
                         [[int(address, 16) % 4096 for address in calls] for calls in listed])
