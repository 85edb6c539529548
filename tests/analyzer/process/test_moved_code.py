"""Code that a program copies to huge pages is still the file's."""
import struct

from tests.support import objects
from tests.support.objects import PID, USER_MODE, Recording
from tools.common import perf_data as perf
from tools.common.elf import PAGE

HUGE_PAGE = 2 << 20
GENERATED = f"[perf-{PID}.map]"
PROGRAM, LIBRARY = 0x40_0000, 0x7f00_0000_1000
SIZE = 3 * HUGE_PAGE


class MovedCode(objects.TestCase):
    def owner(self, address, start, length, path="//anon"):
        """What an address belongs to after a range was mapped writable and then executable."""
        recording = Recording()
        recording.map("/program", PROGRAM, SIZE)
        recording.map("/library.so", LIBRARY, SIZE)
        recording.add_timed(perf.RECORD_MMAP2, USER_MODE, struct.pack(
            "<II3Q24xII", PID, PID, start, length, 0, 3, 2) + perf.padded(path))
        recording.map(path, start, length)
        recording.sample(address)
        self.save(recording)
        (frame,) = self.frames()
        return frame

    def test_any_part_of_the_program(self):
        self.assertEqual(self.owner(PROGRAM + PAGE, PROGRAM + PAGE, PAGE), "[program]")

    def test_huge_pages_of_a_library_rounded_either_way(self):
        low, address = LIBRARY & -HUGE_PAGE, LIBRARY + HUGE_PAGE
        for path in "//anon", "/anon_hugepage (deleted)", "/huge/libhugetlbfs.tmp.aB3 (deleted)":
            self.assertEqual(self.owner(address, low + HUGE_PAGE, HUGE_PAGE, path), "[library.so]")
            self.assertEqual(self.owner(address, low, SIZE + HUGE_PAGE, path), "[library.so]")

    def test_generated_code_where_a_library_was_unloaded(self):
        self.assertEqual(self.owner(LIBRARY, LIBRARY, PAGE), GENERATED)
        self.assertEqual(self.owner(LIBRARY, LIBRARY & -HUGE_PAGE, 8 * HUGE_PAGE), GENERATED)

    def test_a_program_that_unpacks_a_larger_one_over_itself(self):
        self.assertEqual(self.owner(PROGRAM, PROGRAM, SIZE + PAGE), GENERATED)

    def test_another_file_replaces_the_code(self):
        self.assertEqual(self.owner(PROGRAM, PROGRAM, HUGE_PAGE, "/other"), "[other]")
