"""A large compressed .debug_info, of which only some units are kept."""
import random
import re
import struct

from tests.support import objects, symbols

NAMED = ["hot;inlined"]
FILLER_SIZE = 34 << 20
# A unit with one large constant, which .debug_aranges lists for a function of its own.
FILLER = f"""
.section .note.GNU-stack, "", %progbits
.text
filler: nop
.section .debug_abbrev
abbreviations: .byte 1, 0x11, 0, 0x1c, 4, 0, 0, 0
.section .debug_info
unit: .long 2f - 1f
1: .short 4; .long abbreviations; .byte 8, 1; .long {FILLER_SIZE}
.incbin "noise"
2:
.section .debug_aranges
.long 44; .short 2; .long unit; .byte 8, 0; .long 0; .quad filler, 1, 0, 0
"""
CALLER = """
void inlined(void);
volatile int sink;
__attribute__((noinline)) void hot(void) { inlined(); sink++; }
int other(void);
int main(void) { hot(); return other(); }
"""
CALLEE = symbols.MARK + """
void inlined(void) { MARK(inlined); }
__attribute__((noinline)) int other(void) { MARK(other); return 0; }
"""


class LargeDebugInfo(objects.TestCase):
    def setUp(self):
        if struct.calcsize("P") != 8:
            self.skipTest("the filler unit is written for 64-bit addresses")
        # It compresses to about a fiftieth, which is within the limit.
        noise = random.Random(1)
        self.write("noise", b"".join(noise.randbytes(20 << 10).ljust(1 << 20, b"\0")
                                     for _ in range(FILLER_SIZE >> 20)))
        self.write("filler.s", FILLER)

    def compress(self, program, method="zlib"):
        self.tool("objcopy", f"--compress-debug-sections={method}", program)
        return program

    def test_units_before_and_after_one_that_is_left_out(self):
        second = self.write("second.c", CALLEE.replace("inlined", "unused"))
        program = self.program("filler.s", second)
        self.save(self.load(self.load(objects.Recording(), program), program, mark="other"))
        expected = self.frames("--lines")
        self.assertRegex(" ".join(expected), r"hot:\S+;inlined:\S+ other:second.c:4")
        original = program.read_bytes()
        for method in "zlib", "zlib-gnu", "zstd":
            self.compress(self.write("program", original), method)
            for threads in "-j1", "-j4":
                self.assert_frames(expected, "--lines", threads)
                self.assertNotRegex(self.stderr, "warning|all of .debug_info")

    def test_a_later_input_needs_a_unit_that_was_left_out(self):
        second = self.write("second.c", CALLEE.replace("inlined", "unused"))
        program = self.compress(self.program("filler.s", second))
        self.recorded(program, name="a.data", mark="other")
        self.recorded(program, name="b.data")
        self.assert_frames(["other", *NAMED], "a.data", "b.data")

    def test_a_reference_into_a_unit_that_was_left_out(self):
        self.tool("gcc", "-c", "filler.s")
        program = self.compile(CALLER, self.write("callee.c", CALLEE), "filler.o", "-flto",
                               "-fuse-ld=lld", "-Wl,--build-id,-mllvm,-generate-arange-section",
                               compiler="clang")
        self.recorded(self.compress(program))
        self.assert_frames(NAMED)
        self.assertIn("all of .debug_info is inflated", self.stderr)

    def test_damage_is_reported_even_in_a_unit_that_is_left_out(self):
        program = self.compress(self.program("filler.s"))
        self.recorded(program)
        offset, size = (int(number, 16) for number in re.search(
            r"\.debug_info +PROGBITS +\w+ (\w+) (\w+)",
            self.tool("readelf", "-SW", program)).groups())
        content = bytearray(program.read_bytes())
        content[offset + size - 2] ^= 1  # In the checksum.
        self.write("program", bytes(content))
        self.assert_frames(["hot"])
        self.assertIn("section .debug_info: its compressed data is damaged", self.stderr)
