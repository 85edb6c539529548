"""Names from symbol tables: aliases, versions, what a symbol covers, and stripped files."""
import lzma
import re
import struct

from tests.support import harness, symbols

VERSIONED = """
volatile int counter;
__attribute__((noinline)) static void secret(void) { counter *= 3; }
void work_old(void) { counter += 1; }
void work_new(void) { secret(); counter += 2; }
void steady_both(void) { counter += 3; }
__asm__(".symver work_old, work@V1; .symver work_new, work@@V2");
__asm__(".symver steady_both, steady@V1; .symver steady_both, steady@@V2");
void __libc_grab(void) { counter += 4; }
void grab(void) __attribute__((weak, alias("__libc_grab")));
static void g(void) __attribute__((used, alias("__libc_grab")));
"""
VERSION_SCRIPT = "V1 { global: work; steady; local: *; }; V2 { work; steady; *grab; } V1;"

ASSEMBLY = """
    .text
    .globl sized, unsized, last
    .type sized, @function
sized:
    .skip 4
inner_label:
    .skip 4
    .size sized, 8
    .skip 8
    .type unsized, @function
unsized:
    .skip 16
    .type last, @function
last:
    .skip 4
    .size last, 4
    .section .note.GNU-stack, "", @progbits
"""

CALLER = """
extern unsigned long strlen(const char *);
extern int puts(const char *), atoi(const char *);
int main(int count, char **words) { return strlen(*words) + puts(*words) + atoi(*words); }
"""


class SymbolTables(symbols.TestCase):
    def library(self):
        self.write("versions", VERSION_SCRIPT)
        return self.compile(VERSIONED, "-g0", "-shared", "-fPIC", "-Wl,--version-script=versions",
                            name="libver.so")

    def check_exported(self, library, table):
        names = ["work_old", "work_new", "steady_both", "__libc_grab"]
        for flags, expected in [([], ["work@V1", "work", "steady", "grab"]),
                                (["--symbol-versions"], ["work@V1", "work@@V2", "steady@@V2"])]:
            found = self.look_up(library, [table[name] + 1 for name in names], *flags)
            self.assertEqual([frames[0]["name"] for frames in found][:len(expected)], expected)

    def test_symtab_and_dynsym_give_the_same_names(self):
        library = self.library()
        table = self.symbol_table(library)
        self.check_exported(library, table)
        self.tool("objcopy", "--only-keep-debug", library, "symtab-only")
        self.check_exported("symtab-only", table)
        self.tool("strip", library, "-o", "dynsym-only")
        self.check_exported("dynsym-only", table)

    def test_a_file_without_section_headers(self):
        library = self.library()
        table = self.symbol_table(library)
        image = bytearray(library.read_bytes())
        if image[4] != 2:
            self.skipTest("the host is not 64-bit")
        struct.pack_into("Q", image, 0x28, 0)
        struct.pack_into("HH", image, 0x3c, 0, 0)
        self.check_exported(self.write("bare.so", image), table)

    def test_a_stripped_function_is_delimited_by_its_unwind_entry(self):
        library = self.library()
        secret = self.symbol_table(library)["secret"]
        self.tool("strip", library)
        self.assertEqual(self.names_at(library, secret + 2), [f"[libver.so+{secret:#x}]"])

    def test_debugdata_is_merged_with_dynsym(self):
        library = self.library()
        table = self.symbol_table(library)
        self.tool("objcopy", "--only-keep-debug", library, "mini")
        self.tool("objcopy", "--strip-all", "--keep-symbol=secret", "mini")
        packed = lzma.compress((self.scratch / "mini").read_bytes())
        self.write("mini", packed)
        self.tool("objcopy", "--strip-all", "--add-section=.gnu_debugdata=mini", library)
        self.assertEqual(self.functions(library)["secret"]["source"], "debugdata")
        self.check_exported(library, table)

        self.write("mini", packed[:len(packed) // 2])
        self.tool("objcopy", "--update-section=.gnu_debugdata=mini", library)
        self.assertIn(".gnu_debugdata", self.reflame("symbols", library).stderr)
        self.check_exported(library, table)

    def test_a_symbol_names_only_what_it_covers(self):
        library = self.compile(ASSEMBLY, "-g0", "-shared", "-nostdlib", name="a.so", suffix=".s")
        start = self.symbol_table(library)["sized"]

        def names():
            found = self.look_up(library, [start + offset for offset in [7, 8, 16, 31, 35, 36]])
            return [frames[0]["name"] for frames in found]
        self.assertEqual(names(), ["sized", "[a.so]", "unsized", "unsized", "last", "[a.so]"])
        self.tool("strip", library)  # Now another function might start after the unsized one.
        self.assertEqual(names(), ["sized", "[a.so]", "unsized", "[a.so]", "last", "[a.so]"])

    def test_a_damaged_symtab_leaves_dynsym(self):
        library = self.library()
        table = self.symbol_table(library)
        sections = self.tool("readelf", "-SW", library)
        offset, size = re.search(r"\.strtab +STRTAB +\w+ (\w+) (\w+)", sections).groups()
        image = bytearray(library.read_bytes())
        image[int(offset, 16) + int(size, 16) - 1] = 1
        library.write_bytes(image)
        self.assertIn(".symtab is damaged", self.reflame("symbols", library).stderr)
        self.check_exported(library, table)


class Stubs(symbols.TestCase):
    def check_calls(self, *flags, prefix=""):
        """main's calls go, in order, to the stubs of the functions that it names."""
        program = self.compile(CALLER, "-O0", "-g0", "-fno-builtin", *flags,
                               compiler=prefix + "gcc")
        code = self.tool(prefix + "objdump", "--disassemble=main", "--no-show-raw-insn", program)
        targets = re.findall(r"\t(?:call|bl|blx|jal|brasl)\s+(?:%r14,|ra,)?([0-9a-f]+) <", code)
        self.tool(prefix + "strip", program)
        found = self.look_up(program, [int(target, 16) + 4 for target in targets])
        self.assertEqual([frames[0]["name"] for frames in found][-3:],
                         ["strlen@plt", "puts@plt", "atoi@plt"])

    def test_linkers_and_their_kinds_of_stub(self):
        for linker in ["bfd", "gold", "lld", "mold"]:
            for flags in ["-pie", "-no-pie", "-Wl,-z,now"]:
                with self.subTest(f"{linker} {flags}"):
                    harness.need(f"ld.{linker}")
                    self.check_calls(f"-fuse-ld={linker}", flags)

    def test_indirect_branch_tracking(self):
        for target in ["x86_64-linux-gnu-", "i686-linux-gnu-"]:
            with self.subTest(target):
                self.check_calls("-fcf-protection", "-Wl,-z,ibtplt", prefix=target)

    def test_branch_target_identification(self):
        self.check_calls("-no-pie", "-Wl,-z,force-bti,-z,pac-plt", prefix="aarch64-linux-gnu-")

    def test_other_architectures(self):
        for target in symbols.CROSS_TARGETS:
            with self.subTest(target):
                if target.startswith("mips"):
                    self.check_calls("-fno-pie", "-no-pie", "-mplt", "-msym32",
                                     "-Wl,-Ttext-segment=0x400000", prefix=target + "-")
                else:
                    self.check_calls(prefix=target + "-")

    def test_the_way_to_the_dynamic_linker_is_named_after_its_section(self):
        program = self.compile(CALLER, "-fno-builtin", "-Wl,-z,lazy")
        sections = self.tool("readelf", "-SW", program)
        address = int(re.search(r" \.plt +PROGBITS +(\w+)", sections)[1], 16)
        self.assertEqual(self.names_at(program, address), [".plt"])

    def test_lazy_stubs_of_mips(self):
        program = self.compile(CALLER, "-fno-builtin", compiler="mips-linux-gnu-gcc")
        table = self.tool("readelf", "--dyn-syms", "-W", program)
        address = int(re.search(r": (\w+) .* UND puts", table)[1], 16)
        self.assertEqual(self.names_at(program, address + 4), ["puts@plt"])

    def test_a_static_program_s_stubs_have_their_resolvers_names(self):
        program = self.compile(CALLER, "-fno-builtin", "-static", compiler="x86_64-linux-gnu-gcc")
        self.assertIn("strlen@plt", self.functions(program))
