"""The symbols command: lookups by name and address, and --audit."""
import gzip
import struct

from tests.support import symbols

LIBRARY = symbols.MARK + """
extern "C" {
int puts(const char *);
static inline __attribute__((always_inline)) void helper() { MARK(inside); }
void work_old() { puts("old"); }
void work_new() { helper(); }
void retired_old() { puts("retired"); }
}
__asm__(".symver work_old, work@V1; .symver work_new, work@@V2; .symver retired_old, retired@V1");
struct Table { int operator[](int), operator[](long), operators(); };
int Table::operator[](int) { return 1; }
int Table::operator[](long) { return 2; }
int Table::operators() { return 3; }
"""

KERNEL = """
void declared(void);
volatile int counter;
__attribute__((noinline)) static void quiet(void) { counter++; }
void typed(void) { quiet(); declared(); }
void untyped(void) { counter--; }
"""
WITHOUT_DWARF = "void declared(void) {} void stranger(void) { __asm__(\"nop\"); }"
KERNEL_SCRIPT = """SECTIONS {
    . = 0xffff800008000000;
    .text : { *(.text*) }
    .init.data : { QUAD(1) __start_mcount_loc = .; KEEP(*(__patchable_function_entries))
                   __stop_mcount_loc = .; QUAD(2) }
}"""


def btf(name_offsets, strings):
    """A prototype with one parameter, then a function for each name."""
    types = struct.pack("<5I", 0, 13 << 24 | 1, 0, 0, 0)
    types += b"".join(struct.pack("<3I", offset, 12 << 24, 1) for offset in name_offsets)
    sizes = 0, len(types), len(types), len(strings)
    return struct.pack("<HBB5I", 0xeb9f, 1, 0, 24, *sizes) + types + strings


class Lookups(symbols.TestCase):
    def setUp(self):
        self.write("versions", "V1 { global: work; retired; _Z*; local: *; }; V2 { work; } V1;")
        self.library = self.compile(LIBRARY, "-shared", "-fPIC", "-Wl,--version-script=versions",
                                    name="lib.so", compiler="g++", suffix=".cpp")

    def matches(self, query):
        (lookup,) = self.reflame_json("symbols", self.library, query, status=None)["lookups"]
        return sorted(function["name"] for function in lookup["functions"])

    def test_names_versions_and_globs(self):
        for query, expected in {
            "work": ["work@@V2"], "work@V1": ["work@V1"], "work@V2": ["work@@V2"],
            "work@@V2": ["work@@V2"], "work@@V1": [], "work@*": ["work@@V2", "work@V1"],
            "wor?": ["work@@V2", "work@V1"], "work@V[13]": ["work@V1"], "retired": [],
            "work_*": ["work_new", "work_old"], "puts@plt": ["puts@plt"], "puts": [],
            "Table::operator[]": ["Table::operator[]@@V1"] * 2,
            "_ZN5TableixEl": ["Table::operator[]@@V1"], "Table::*s": ["Table::operators@@V1"],
        }.items():
            with self.subTest(query):
                self.assertEqual(self.matches(query), expected)

    def test_text(self):
        inside, start = self.marks(self.library)["inside"], self.symbol_table("lib.so")["work_new"]
        inner, outer = [f"{self.scratch}/lib.so.cpp:{symbols.line_of(LIBRARY, text)}"
                        for text in ["MARK(inside)", "helper();"]]
        lines = self.reflame("symbols", "lib.so", hex(inside), "work").stdout.splitlines()
        self.assertEqual([line.split(" ", 1)[1] for line in lines[:2]],
                         [f"helper (inlined) at {inner}", f"work+{inside - start:#x} at {outer}"])
        self.assertRegex(lines[2], rf"^0x0*{start:x} +\d+ global work@@V2$")

    def test_the_list_has_each_function_once_in_order(self):
        listed = self.reflame_json("symbols", "lib.so", "--lines")["functions"]
        addresses = [int(function["address"], 16) for function in listed]
        self.assertEqual(addresses, sorted(set(addresses)))
        (old,) = [function for function in listed if function["name"] == "work@V1"]
        self.assertEqual((old["symbol"], old["version"], old["default_version"], old["line"]),
                         ("work", "V1", False, symbols.line_of(LIBRARY, '"old"')))

    def test_a_compressed_file(self):
        self.write("lib.so.gz", gzip.compress(self.library.read_bytes()))
        self.assertEqual(self.functions("lib.so.gz"), self.functions("lib.so"))

    def test_what_is_not_there(self):
        for query, message in [("absent", "no function named absent"), ("retired", "'retired@*'"),
                               ("0xffffff", "no function at 0xffffff")]:
            self.assertIn(message, self.reflame("symbols", "lib.so", query, status=1).stderr)
        self.reflame("symbols", "lib.so", "absent", "work", status=0)
        for words in [["0x"], ["0x12g"], ["0x1" + "0" * 16], ["--audit", "work"]]:
            self.reflame("symbols", "lib.so", *words, status=2)
        self.assertIn("not an ELF", self.reflame("symbols", "versions", status=1).stderr)
        self.assertIn("nothing.so", self.reflame("symbols", "nothing.so", status=1).stderr)


class Audit(symbols.TestCase):
    def build(self, *flags, link=("-shared",), prefix="", types=btf([1], b"\0typed\0")):
        self.compile(KERNEL, "-c", *flags, name="a.o", compiler=prefix + "gcc")
        self.compile(WITHOUT_DWARF, "-c", "-g0", name="b.o", compiler=prefix + "gcc")
        self.tool(prefix + "ld", *link, "a.o", "b.o", "-o", "vmlinux")
        self.write("btf", types)
        self.tool(prefix + "objcopy", "--add-section=.BTF=btf", "vmlinux")

    def audit(self, *flags, file="vmlinux"):
        found = self.reflame_json("symbols", "--audit", file, *flags)
        for key in ["declared_only", "missing_from_dwarf", "missing_from_btf"]:
            found[key] = found[key] and sorted(function["name"] for function in found[key])
        found["sites"] = sorted((at["function"], at["offset"]) for at in found["ftrace_sites"])
        return found

    def test_dwarf_and_btf(self):
        self.build("-fPIC")
        found = self.audit()
        self.assertEqual(found["declared_only"], ["declared"])
        self.assertEqual(found["missing_from_dwarf"], ["stranger"])
        self.assertEqual(found["missing_from_btf"], ["declared", "stranger", "untyped"])
        self.assertRegex(self.reflame("symbols", "--audit", "vmlinux").stdout,
                         r"Only declared in DWARF: 1\n0x\w+ +\d+ global declared\n")

    def test_the_elf_binding_decides_what_is_global(self):
        self.build("-fPIC")
        self.tool("objcopy", "--localize-symbol=untyped", "--globalize-symbol=quiet", "a.o")
        self.tool("ld", "-r", "a.o", "-o", "module.ko")
        self.tool("objcopy", "--add-section=.BTF=btf", "module.ko")
        self.assertEqual(self.audit(file="module.ko")["missing_from_btf"], ["quiet"])

    def test_a_module_s_btf_needs_the_kernel_s(self):
        self.build("-fPIC")
        (self.scratch / "vmlinux").rename(self.scratch / "kernel")
        self.build(link=["-r"], types=btf([1, 7], b"untyped\0"))
        self.assertIn("--vmlinux", self.audit()["btf_unchecked"])
        self.assertEqual(self.audit("--vmlinux", "kernel")["missing_from_btf"],
                         ["declared", "stranger"])

    def test_checks_that_cannot_be_made_say_so(self):
        self.build("-fPIC", "-g0", types=btf([1], b"\0typed\0")[:-9])
        found = self.audit()
        self.assertEqual((found["missing_from_dwarf"], found["dwarf_unchecked"]),
                         (None, "there is no DWARF"))
        self.assertEqual((found["missing_from_btf"], found["btf_unchecked"]),
                         (None, ".BTF is cut short"))

    def test_mcount_sites(self):
        for link in [["-r"], ["-e", "typed", "--defsym=__fentry__=stranger"]]:
            with self.subTest(link):
                self.build("-pg", "-mfentry", "-mrecord-mcount", "-fcf-protection", "-fno-pie",
                           link=link, prefix="x86_64-linux-gnu-")
                self.assertEqual(self.audit()["sites"],
                                 [("quiet", 0), ("typed", 4), ("untyped", 4)])

    def test_the_site_of_an_overridden_weak_function_belongs_to_none(self):
        source = "__attribute__((weak)) int stranger(int n) { return n * n + 1; } void next() {}"
        self.compile(source, "-c", "-fpatchable-function-entry=2", name="weak.o")
        self.compile(WITHOUT_DWARF, "-shared", "weak.o", name="vmlinux")
        sites = self.reflame_json("symbols", "--audit", "vmlinux")["ftrace_sites"]
        self.assertEqual([site["function"] for site in sites], [None, "next"])

    def test_sites_after_bti_and_before_the_function(self):
        self.write("script", KERNEL_SCRIPT)
        for padding, offsets in [("2", [0, 4, 4]), ("4,2", [-8, -8, -8])]:
            for link in [["-shared"], ["-T", "script", "-pie"]]:
                with self.subTest(f"{padding} {link}"):
                    self.build("-mbranch-protection=bti", f"-fpatchable-function-entry={padding}",
                               link=[*link, "--no-apply-dynamic-relocs"],
                               prefix="aarch64-linux-gnu-")
                    self.assertEqual(self.audit()["sites"],
                                     list(zip(["quiet", "typed", "untyped"], offsets)))
