"""The instructions of every machine and every kind of object, with each library."""
import lzma
import re

from tests.support import annotating, conda, harness, symbols
from tests.support.objects import KERNEL_MODE, PID, Recording

TEXT, SLIDE, MODULE = 0xffffffff81000000, 0x1e00000, 0xffffffffc0100000
KERNEL = symbols.MARK + """
asm(".text; .globl _text; _text: .fill 64");
__attribute__((noinline)) void idle(void) { MARK(idle); }
void schedule(void) { idle(); MARK(own); }
"""
# The first is of APX, with a valid length under the older encodings, and no library here knows it.
ODD_BYTES = r"""
asm(".text; .globl odd; .type odd, @function; odd:"
    ".byte 0x62, 0xf4, 0x7c, 0x18, 0x01, 0xc3;"
    "mark_after_0: mov %rdi, %rax; vpxorq -0x40(%rdi,%rdx), %ymm17, %ymm17;"
    "lock cmpxchg %rsi, (%rdi); fstcw (%rdi); ret; .size odd, . - odd");
int main(void) { return 0; }
"""
LIBRARIES = "REFLAME_DISASSEMBLERS"


def texts(function):
    return [instruction["text"] for instruction in function["instructions"]]


class Machines(annotating.TestCase):
    def check(self, machine, **options):
        folder = self.fixture(f"steps/{machine}.tar.xz") / "cfi"
        arguments = folder / "perf.data", "--sysroot", folder / "sysroot"
        functions = self.annotate(*arguments, **options)
        self.assert_sums(functions, *arguments)
        own = [function for function in functions if function["object"] == "/app/program"]
        count = self.assert_boundaries(own, folder / "sysroot/app/program")
        self.assertGreater(count["all"], 500)
        self.assertLess(count["bytes"], 0.002 * count["all"])

        # A call whose callee was sampled shows that cost, and most such calls name a function.
        names = {function["name"] for function in own}
        calls = [each["text"] for function in own for each in function["instructions"]
                 if each["total_samples"] > each["self_samples"] + each["inlined_samples"]]
        named = [text for text in calls
                 if (match := re.search(r" <([^+]+).*>$", text)) and match[1] in names]
        self.assertGreater(len(named), 0.7 * len(calls), calls)
        self.assertTrue(any("loops_to" in each for function in own
                            for each in function["instructions"]))

    def test_every_machine(self):
        for archive in sorted(harness.TESTDATA.glob("steps/*.tar.xz")):
            with self.subTest(archive.name):
                self.check(archive.name.removesuffix(".tar.xz"))

    def test_llvm_alone(self):
        harness.need("llvm-objdump-14")
        for machine in "x86-64", "arm", "mips", "s390x":
            with self.subTest(machine):
                self.check(machine, env={LIBRARIES: "libLLVM-14.so.1"})

    def test_capstone_5_alone(self):
        library = conda.need("capstone-new", "lib/libcapstone.so.5")
        for machine in "x86-64", "riscv64":
            with self.subTest(machine):
                self.check(machine, env={LIBRARIES: str(library)})


class Objects(annotating.TestCase):
    def setUp(self):
        annotating.need_x86_64(self)

    def test_what_no_library_knows_does_not_shift_the_rest(self):
        program = self.compile(ODD_BYTES, "-Wl,--build-id")
        self.sample_at(program, [self.marks(program)["after"]])
        for libraries in "libcapstone.so.4", "libLLVM-14.so.1", "libc.so.6:nowhere.so", "":
            with self.subTest(libraries):
                (function,) = self.annotate("perf.data", env={LIBRARIES: libraries})
                instructions = function["instructions"]
                self.assertEqual([each["size"] for each in instructions], [6, 3, 8, 5, 3, 1])
                self.assertEqual([each["self_samples"] for each in instructions],
                                 [0, 1, 0, 0, 0, 0])
                self.assertEqual(texts(function)[0], ".byte 0x62, 0xf4, 0x7c, 0x18, 0x01, 0xc3")
        (function,) = self.annotate("perf.data")
        self.assertRegex("\n".join(texts(function)[1:]),
                         r"\Amovq? %rdi, %rax\nvpxorq .*%rdi, ?%rdx.*\n"
                         r"lock cmpxchg.*\n.*f.*stcw.*\nretq?\Z")

    def test_source_needs_no_library(self):
        self.recorded(self.program())
        done = self.reflame("annotate", "perf.data", env={LIBRARIES: ""})
        self.assertRegex(done.stdout, r"100.00% +100.00% +program.c:\d+ .*MARK\(inlined\)")
        self.assertRegex(done.stdout, r"100.00% +100.00% +\w+  .byte 0x90\n")
        self.assertIn("install Capstone or LLVM", done.stderr)

    def test_a_stripped_function(self):
        program = self.program()
        start, mark = self.symbol_table(program)["hot"], self.marks(program)["inlined"]
        self.recorded(program)
        self.tool("strip", program)
        (function,) = self.annotate("perf.data")
        self.assertEqual(function["name"], f"[program+{start:#x}]")
        self.assertEqual(function["instructions"][0]["address"], hex(start))
        self.assertEqual([(each["address"], each["text"]) for each in function["instructions"]
                          if each["self_samples"]], [(hex(mark), "nop")])

    def test_a_missing_binary_gives_its_sampled_addresses(self):
        self.recorded(self.program())
        (self.scratch / "program").unlink()
        (function,) = self.annotate("perf.data")
        self.assertIn("the binary was not found", function["problem"])
        self.assertEqual([(each["text"], each["self_samples"])
                          for each in function["instructions"]], [("", 1)])
        self.assertIn("the binary was not found", self.reflame("annotate", "perf.data").stdout)

    def test_code_without_function_bounds_gives_its_sampled_instructions(self):
        program = self.compile(symbols.MARK + """
        asm(".text; .rept 100000; jmp *8(%rbp); .endr; mark_lost_0: inc %rax;"
            ".rept 100000; jmp *8(%rbp); .endr"); int main(void) { return 0; }""", "-Wl,--build-id")
        self.sample_at(program, [self.marks(program)["lost"]])
        self.tool("strip", program)
        (function,) = self.annotate("perf.data")
        self.assertIn("where the function starts", function["problem"])
        self.assertEqual(texts(function), ["incq %rax"])

    def test_a_jump_to_the_entry_is_a_loop_unless_it_follows_a_call(self):
        for body, is_loop in ("inc %eax", True), ("call main; inc %eax", False):
            program = self.compile(f"""int main(void) {{ return 0; }}
            asm(".text; .type again, @function; again: mark_in_0: dec %edi; je 1f; {body};"
                "jmp again; 1: ret; .size again, . - again");""", "-Wl,--build-id")
            self.sample_at(program, [self.marks(program)["in"]])
            (function,) = self.annotate("perf.data")
            self.assertEqual(any("loops_to" in each for each in function["instructions"]), is_loop)

    def test_a_cold_part(self):
        source = symbols.MARK + """
        __attribute__((cold, noinline)) void complain() { MARK(other); }
        __attribute__((noinline)) void parse(int n)
        { MARK(hot); if (n) { complain(); MARK(cold); } }
        int main(int n, char **) { parse(n); }"""
        program = self.compile(source, "-Wl,--build-id", compiler="g++", suffix=".cpp")
        self.assertIn("_Z5parsei.cold", self.symbol_table(program))
        marks = self.marks(program)
        self.sample_at(program, [marks["hot"], marks["cold"], marks["cold"]])
        (function,) = self.annotate("perf.data", function="^parse")
        self.assertEqual({annotating.address(each): each["self_samples"]
                          for each in function["instructions"] if each["self_samples"]},
                         {marks["hot"]: 1, marks["cold"]: 2})
        self.assertIn("In another part", self.reflame("annotate", "perf.data").stdout)

    def test_the_kernel_in_boots_with_other_slides(self):
        vmlinux = self.compile(KERNEL, "-nostdlib", "-static", "-fPIE", "-Wl,--build-id",
                               f"-Wl,-Ttext-segment={TEXT:#x},-e,_text", name="built")
        text, mark = self.symbol_table(vmlinux)["_text"], self.marks(vmlinux)["own"]
        for name, slide in ("one.data", SLIDE), ("two.data", 2 * SLIDE):
            recording = Recording()
            recording.map_kernel(text + slide, self.build_id(vmlinux))
            recording.sample(mark + slide)
            self.save(recording, name)
        (function,) = self.annotate("one.data", "two.data", "--vmlinux", vmlinux)
        self.assertEqual([(each["address"], each["text"], each["self_samples"])
                          for each in function["instructions"] if each["self_samples"]],
                         [(hex(mark), "nop", 2)])
        self.assertRegex("\n".join(texts(function)), r"call.* 0xffffffff81\w+ <idle>")
        self.assertIn("MARK(own)", function["lines"][0]["text"])
        (function,) = self.annotate("one.data")
        self.assertIn("--vmlinux", function["problem"])

    def test_a_kernel_module_names_no_unrelocated_target(self):
        module = self.compile(KERNEL, "-r", "-nostdlib", "-Wl,--build-id", name="my.ko")
        self.write("root/lib/modules/1.2.3/my.ko.xz", lzma.compress(module.read_bytes()))
        recording = Recording()
        recording.map_kernel(TEXT)
        recording.map("/lib/modules/1.2.3/my.ko.xz", MODULE, 0x4000,
                      build_id=self.build_id(module), mode=KERNEL_MODE)
        recording.sample(MODULE + self.marks(module)["own"])
        self.save(recording)
        (function,) = self.annotate("perf.data", "--sysroot", "root")
        self.assertEqual([each["text"] for each in function["instructions"]
                          if each["self_samples"]], ["nop"])
        self.assertRegex("\n".join(texts(function)), r"call\w? \w+\n")

    def test_generated_code(self):
        start = 0x7f00_0000_0000
        # xor %eax,%eax; 1: inc %eax; jne 1b; call elsewhere; ret
        code = bytes.fromhex("31c0 ffc0 75fc e800100000 c3")
        recording = Recording(monotonic=True)
        recording.map("//anon", start, 0x1000)
        recording.map(f"/somewhere/jit-{PID}.dump", 0x10000, 0x1000)
        recording.sample(start + 2, time=100)
        self.save(recording)
        self.write(f"perf-{PID}.map", f"{start:x} {len(code):x} count\n")
        self.assertIn("jitdump", self.annotate("perf.data")[0]["problem"])

        self.write(f"jit-{PID}.dump", annotating.jitdump(62, start, b"count", code))
        self.reflame("pack")
        for name in "perf.data", "perf.data.tar.zst":
            (function,) = self.annotate(name)
            self.assertRegex(" | ".join(texts(function)),
                             r"^xor.* \| inc.* \| jne 0x7f0000000002 <count\+0x2> \| "
                             r"call\w? 0x7f000000100b \| ret")
            self.assertEqual(function["instructions"][1]["self_samples"], 1)
            self.assertEqual(function["instructions"][2]["loops_to"], hex(start + 2))

    def test_the_vdso(self):
        source = """#include <time.h>
        int main(void) { struct timespec t; for (int i = 3000000; i--;) clock_gettime(1, &t); }"""
        self.record([self.compile(source)])
        functions = [each for each in self.annotate("perf.data") if each["object"] == "[vdso]"]
        self.assertTrue(functions)
        for function in functions:
            self.assertIsNone(function["problem"])
            self.assertNotRegex("\n".join(texts(function)), r"(?m)^(\.byte|$)")
