"""Inlined frames and lines, from every way of storing DWARF."""
import os
import random
import re
import shutil

from tests.support import harness, symbols

SOURCE = symbols.MARK + """
#define INLINE static inline __attribute__((always_inline))
volatile int counter;
__attribute__((cold, noinline)) void complain(void) { counter--; }
INLINE void innermost_function(void)
{
    MARK(hot);
}
INLINE void middle_function(int count)
{
    for (int i = 0; i < count; i++) {
        counter += i;
        innermost_function(); /* inner call */
    }
}
INLINE void rare_function(void)
{
    complain();
    MARK(cold);
    complain();
}
__attribute__((noinline)) void first(void) { counter += 7; }
__attribute__((noinline)) void outer(int count)
{
    if (__builtin_expect(counter == 42, 0))
        rare_function(); /* rare call */
    middle_function(count); /* middle call */
    MARK(plain);
}
"""
MAIN = "void outer(int), first(void); int main(int count, char **words) { first(); outer(count); }"
CHAINS = {
    "hot": [("outer", "middle call"), ("middle_function", "inner call"),
            ("innermost_function", "MARK(hot)")],
    "cold": [("outer", "rare call"), ("rare_function", "MARK(cold)")],
    "plain": [("outer", "MARK(plain)")],
}


class Inlines(symbols.TestCase):
    def build(self, *flags, compiler="gcc", name="program"):
        """The unit under test comes second, so that none of its offsets is 0."""
        self.write("main.c", MAIN)
        self.write("unit.c", SOURCE)
        self.tool(compiler, "-O2", "-g", *flags, "-c", "main.c", "unit.c")
        self.tool(compiler, "-O2", "-g", *flags, "main.o", "unit.o", "-o", name)
        return self.scratch / name

    def check(self, program, marks=None):
        marks = marks or self.marks(program)
        found = self.look_up(program, [marks[mark] for mark in CHAINS])
        for frames, chain in zip(found, CHAINS.values()):
            self.assertEqual(
                [(frame["name"].removesuffix(".cold"), frame["file"], frame["line"],
                  frame["inlined"]) for frame in frames],
                [(name, f"{self.scratch}/unit.c", symbols.line_of(SOURCE, text), depth > 0)
                 for depth, (name, text) in enumerate(chain)])

    def check_plain_with_warning(self, program, warning):
        done = self.reflame("symbols", program, hex(self.marks(program)["hot"]))
        self.assertRegex(done.stdout, r"\A0x\w+ outer\+0x\w+( at \S+)?\n\Z")
        self.assertIn(warning, done.stderr)

    def test_gcc_in_every_version_of_dwarf(self):
        for flags in ["-gdwarf-2", "-gdwarf-3", "-gdwarf-4", "-gdwarf-5", "-gdwarf64", "-g1"]:
            with self.subTest(flags):
                self.check(self.build(*flags.split()))

    def test_a_cold_part_keeps_its_symbol_and_gets_its_inlines(self):
        program = self.build()
        self.assertEqual(self.names_at(program, self.marks(program)["cold"]),
                         ["outer.cold", "rare_function"])

    def test_a_function_that_is_described_inside_another(self):
        nested = SOURCE + """
        int main(int count, char **words)
        {
            __attribute__((noipa)) void nested(void) { innermost_function(); counter = count; }
            nested();
        }"""
        program = self.compile(nested.replace("middle_function(count);", ""))
        self.assertEqual(self.names_at(program, self.marks(program)["hot"])[1:],
                         ["innermost_function"])

    def test_clang_which_writes_no_aranges(self):
        for flags in ["-gdwarf-4", "-gdwarf-5", "-gline-tables-only", "-ffunction-sections"]:
            with self.subTest(flags):
                program = self.build(flags, compiler="clang")
                self.assertNotIn(".debug_aranges", self.tool("readelf", "-SW", program))
                self.check(program)

    def test_aranges_that_list_only_some_units(self):
        self.build()
        self.tool("clang", "-O2", "-g", "-c", "unit.c")
        self.tool("gcc", "main.o", "unit.o", "-o", "mixed")
        self.check(self.scratch / "mixed")

    def test_link_time_optimization(self):
        self.check(self.build("-flto", "-fno-ipa-cp", "-fno-ipa-sra"))

    def test_compressed_sections(self):
        program = self.build()
        for method in ["zlib", "zlib-gnu", "zstd"]:
            with self.subTest(method):
                self.tool("objcopy", f"--compress-debug-sections={method}", program, method)
                self.assertNotEqual((self.scratch / method).read_bytes(), program.read_bytes())
                self.check(self.scratch / method)

    def test_a_separate_debug_file(self):
        program = self.build()
        marks = self.marks(program)
        self.tool("objcopy", "--only-keep-debug", program, "program.debug")
        self.tool("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", program)
        self.check(program, marks)
        self.check(self.scratch / "program.debug")

    def test_a_relocatable_file(self):
        self.build("-fno-reorder-blocks-and-partition", "-fno-reorder-functions")
        self.tool("ld", "-r", "main.o", "unit.o", "-o", "module.ko")
        self.check(self.scratch / "module.ko")

    def test_other_architectures(self):
        for target in ["arm-linux-gnueabihf", "mips-linux-gnu", "s390x-linux-gnu",
                       "riscv64-linux-gnu"]:
            with self.subTest(target):
                self.check(self.build("-gz", compiler=f"{target}-gcc"))

    def test_dwz(self):
        for flags in [[], ["--dwarf-5"]]:
            with self.subTest(flags):
                program = self.build()
                shutil.copy(program, self.scratch / "twin")
                self.tool("dwz", *flags, "-m", "shared.debug", "program", "twin")
                self.assertNotIn(b"innermost_function", program.read_bytes())
                self.check(program)
                os.remove(self.scratch / "shared.debug")
                self.check_plain_with_warning(program, "shared.debug, which is missing")

    def test_split_dwarf_and_its_packages(self):
        one_range = "-fno-reorder-blocks-and-partition -fno-reorder-functions"
        for compiler, flags in [("gcc", "-gdwarf-4"), ("gcc", "-gdwarf-5"), ("clang", "-gdwarf-4"),
                                ("clang", "-gdwarf-5"), ("clang", "-ffunction-sections"),
                                ("gcc", one_range), ("gcc", f"-gdwarf-4 {one_range}")]:
            with self.subTest(f"{compiler} {flags}"):
                program = self.build("-gsplit-dwarf", *flags.split(), compiler=compiler)
                self.check(program)
                if flags == "-gdwarf-4":
                    self.tool("dwp", "main.dwo", "unit.dwo", "-o", "program.dwp")
                elif compiler == "clang":
                    self.tool("llvm-dwp", "main.dwo", "unit.dwo", "-o", "program.dwp")
                else:
                    continue
                os.remove(self.scratch / "unit.dwo")
                self.check(program)
                os.remove(self.scratch / "program.dwp")

    def test_a_split_unit_that_is_missing_or_stale(self):
        program = self.build("-gsplit-dwarf")
        self.write("unit.c", SOURCE.replace("middle_function", "renamed_function"))
        self.tool("gcc", "-O2", "-g", "-gsplit-dwarf", "-c", "unit.c")
        self.check_plain_with_warning(program, "unit.dwo, which is missing")
        os.remove(self.scratch / "unit.dwo")
        self.check_plain_with_warning(program, "unit.dwo, which is missing")
        os.mkfifo(self.scratch / "unit.dwo")
        self.check_plain_with_warning(program, "unit.dwo, which is missing")

    def test_damaged_dwarf_leaves_the_symbols(self):
        program = self.build()
        for section in [".debug_info", ".debug_abbrev", ".debug_str"]:
            with self.subTest(section):
                self.write("noise", b"\xff" * 300)
                self.tool("objcopy", f"--update-section={section}=noise", program, "damaged")
                self.check_plain_with_warning(self.scratch / "damaged", "DWARF is damaged")

    def test_changed_bytes_in_dwarf_never_cost_a_symbol(self):
        program = self.build()
        sections = re.findall(r" \.debug_\w+ +\w+ +\w+ (\w+) (\w+)",
                              self.tool("readelf", "-SW", program))
        address, rng = self.marks(program)["hot"], random.Random(1)
        for _ in range(40):
            image = bytearray(program.read_bytes())
            for offset, size in rng.choices(sections, k=4):
                image[int(offset, 16) + rng.randrange(int(size, 16))] = rng.randrange(256)
            self.assertEqual(self.names_at(self.write("changed", image), address)[0], "outer")

    def test_every_number_of_threads_gives_the_same(self):
        self.write("main.c", MAIN)
        sources = ["main.c", self.write("unit.c", SOURCE)]
        sources += [self.write(f"more{i}.c", f"int more{i}(int n) {{ return n * {i}; }}")
                    for i in range(12)]
        self.tool("gcc", "-O2", "-g", "-gsplit-dwarf", *sources, "-o", "program")
        addresses = self.symbol_table("program").values()
        alone = self.look_up("program", addresses, "-j", "1")
        self.assertIn("innermost_function", [frames[-1]["name"] for frames in alone])
        self.assertEqual(self.look_up("program", addresses, "-j", "3"), alone)

    def test_damaged_lines_leave_the_inlines(self):
        program = self.build()
        self.write("noise", b"\xff" * 3000)
        self.tool("objcopy", "--update-section=.debug_line=noise", program)
        done = self.reflame("symbols", program, hex(self.marks(program)["hot"]))
        self.assertIn("innermost_function (inlined)\n", done.stdout)
        self.assertIn("damaged lines", done.stderr)

    def test_without_inlines_the_line_is_the_function_s_own(self):
        program = self.build()
        (frames,) = self.look_up(program, [self.marks(program)["hot"]], "--no-inline")
        self.assertEqual([(frame["name"], frame["line"]) for frame in frames],
                         [("outer", symbols.line_of(SOURCE, "middle call"))])

    def test_dwarf_names_what_has_no_symbol(self):
        program = self.build()
        marks = self.marks(program)
        self.tool("objcopy", "--strip-all", "--keep-section=.debug_*", program)
        self.assertEqual(self.functions(program).keys() & {"outer"}, set())
        self.check(program, marks)

    def test_a_dropped_function_does_not_shadow_real_code(self):
        dropped = """static inline __attribute__((always_inline)) void ghost(void)
        {
            __asm__ volatile(".skip 65536");
        }
        void dropped(void) { ghost(); }
        """
        self.write("main.c", MAIN)
        for linker in ["bfd", "gold", "lld"]:
            with self.subTest(linker):
                harness.need(f"ld.{linker}")
                self.write("unit.c", SOURCE + dropped)
                self.tool("gcc", "-O2", "-g", "-ffunction-sections", "-Wl,--gc-sections",
                          f"-fuse-ld={linker}", "unit.c", "main.c", "-o", "program")
                self.check(self.scratch / "program")
