"""`reflame annotate` on real recordings: its costs, and what its text shows."""
import collections
import contextlib
import os
import pty
import re
import subprocess

from tests.support import annotating, harness, symbols
from tools.common.elf import Elf

SOURCE = """\
#define KEEP __attribute__((noinline, noclone))
volatile unsigned sink;
static inline __attribute__((always_inline)) unsigned mix(unsigned x) {
\treturn x * 2654435761u / (sink | 1); /* \x1b[31m */
}
KEEP unsigned leaf(unsigned x) {
    for (int i = 0; i < 40; i++)
        x += mix(x);
    return x;
}
KEEP unsigned other(unsigned x) {
    for (int i = 0; i < 20; i++)
        x ^= mix(x + 1);
    return x;
}
unsigned (*volatile pointer)(unsigned) = other;
KEEP unsigned recurse(unsigned depth) {
    unsigned x = depth ? recurse(depth - 1) : leaf(depth);
    sink = x;
    return x;
}
int main(void) {
    for (int i = 0; i < 300000; i++) {
        sink = recurse(3);
        sink = pointer(i);
    }
    return 0;
}
"""
LONG = symbols.MARK + """
volatile int sink;
#define TEN(x) x x x x x x x x x x
int main(int count, char **words) {
    MARK(first);
    TEN(TEN(sink++;))
    for (int i = 0; i < count; i++)
        for (int j = 0; j < sink; j++)
            MARK(inner);
    return 0;
}
"""


class Recorded(annotating.TestCase):
    def setUp(self):
        self.binary = self.compile(SOURCE)
        self.record([self.binary], "--all-user", frequency=4000)

    def test_costs_are_those_of_perf_script_and_of_report(self):
        elf, theirs = Elf(self.binary), collections.Counter()
        script = self.tool("perf", "script", "-F", "ip,dso", "--max-stack", "1", "--no-inline")
        for offset in re.findall(rf"([0-9a-f]+) \({re.escape(str(self.binary))}\)", script):
            theirs[hex(elf.code_address(int(offset, 16)))] += 1
        self.assertGreater(theirs.total(), 100)
        for flags in [], ["--no-inline"]:
            functions = self.annotate("perf.data", *flags)
            self.assert_sums(functions, "perf.data", *flags)
            ours = collections.Counter()
            for function in functions:
                if function["object"] == str(self.binary):
                    for each in function["instructions"]:
                        ours[each["address"]] += each["self_samples"]
            self.assertEqual(+ours, theirs)

        (leaf,) = self.annotate("perf.data", function="^leaf$")
        for each in leaf["instructions"]:
            self.assertEqual(each["self_samples"] + each["inlined_samples"],
                             theirs[each["address"]])
        for flags in (["--time", "25%,75%"], ["--focus", "other"], ["--hide", "mix"],
                      ["--collapse-recursion"], ["perf.data"]):
            with self.subTest(flags):
                self.assert_sums(self.annotate("perf.data", *flags), "perf.data", *flags)

    def test_what_is_shown(self):
        rows = self.reflame_json("report", "perf.data", "--sort", "self")["events"][0]["rows"]
        (hottest,) = self.reflame_json("annotate", "perf.data")["functions"]
        self.assertEqual(hottest["name"], rows[0]["name"])

        text = self.reflame("annotate", "perf.data", "--function", "^(main|leaf|recurse)$").stdout
        self.assertRegex(text, r"\d%[ |]+program.c:4  return x \* .*\\x1b\[31m \*/"
                               r"  \[mix, inlined at program.c:8\]\n")
        self.assertRegex(text, r"\d\d\.\d\d%  .* <recurse>\n")
        self.assertRegex(text, r"\d\d\.\d\d%  .*\(most often to other\)\n")
        self.assertRegex(text, r"<recurse>  \(\d\d\.\d\d% more beneath it, by recursion\)\n")
        self.assertIn("The event is not precise", text)
        self.assertNotIn("\x1b", text)

        copies = self.reflame("annotate", "perf.data", "--function", "^mix$").stdout
        self.assertCountEqual(re.findall("Inlined into (.*):", copies),
                              ["leaf at program.c:8", "other at program.c:13"])
        (mix,) = self.annotate("perf.data", function="^mix$")
        self.assertEqual({each["line"] for each in mix["instructions"]}, {4})
        self.assertEqual([line["text"] for line in mix["lines"]], [SOURCE.split("\n")[3]])

        leaf = "annotate", "perf.data", "--function", "^leaf$"
        self.assertNotIn("program.c", self.reflame(*leaf, "--asm").stdout)
        self.assertRegex(self.reflame(*leaf, "--source").stdout,
                         r"(?s) 7      for .*\d%.* 8          x \+= mix\(x\);\n.*"
                         r"mix, inlined from .*program.c:\n.* 4          return x")

    def test_source_that_has_moved(self):
        self.move(self.scratch / "program.c", "elsewhere/program.c")
        done = self.reflame("annotate", "perf.data", "--function", "^leaf$")
        self.assertRegex(done.stdout, r"program.c:4  \[mix")
        self.assertRegex(done.stderr, "program.c: .*--source-")
        for flags in (["--source-dir", "elsewhere"],
                      ["--source-map", f"{self.scratch}={self.scratch}/elsewhere"]):
            self.assertIn("return x *", self.reflame("annotate", "perf.data", *flags).stdout)


class Built(annotating.TestCase):
    def setUp(self):
        program = self.compile(LONG, "-Wl,--build-id")
        marks = self.marks(program)
        self.sample_at(program, [marks["first"], *[marks["inner"]] * 19])

    def on_terminal(self, **environment):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        with subprocess.Popen([harness.REFLAME, "annotate", "perf.data"], cwd=self.scratch,
                              env=harness.environment(self.scratch, **environment),
                              stdin=subprocess.DEVNULL, stdout=terminal):
            os.close(terminal)
            shown = b""
            with contextlib.suppress(OSError):  # The end of a terminal is an error.
                while part := os.read(screen, 65536):
                    shown += part
        return shown.decode()

    def test_cold_stretches_are_folded_unless_full(self):
        count = len(self.annotate("perf.data")[0]["instructions"])
        instruction = r"(?m)^.{17}[ ,|'>-]+[0-9a-f]+  [a-z]"
        folded = self.reflame("annotate", "perf.data").stdout
        hidden = sum(map(int, re.findall(r"\.\.\. (\d+) cold instructions", folded)))
        self.assertGreater(hidden, 90)
        self.assertEqual(len(re.findall(instruction, folded)) + hidden, count)
        full = self.reflame("annotate", "perf.data", "--full").stdout
        self.assertEqual(len(re.findall(instruction, full)), count)

    def test_nested_loops_are_bracketed(self):
        text = self.reflame("annotate", "perf.data", "--asm", "--full").stdout
        self.assertRegex(text, r"(?s) ,--> .*95.00% +95.00% +\|[,|].. \w+  nop\n.*"
                               r"\|'-- [^\n]*<\+0x.* '--- ")

    def test_hot_rows_are_coloured_on_a_terminal(self):
        shown = self.on_terminal()
        self.assertRegex(shown, r"\x1b\[1;31m 95.00%.*nop\x1b\[0m")
        self.assertRegex(shown, r"\x1b\[33m  5.00%.*nop\x1b\[0m")
        self.assertNotIn("\x1b", self.on_terminal(NO_COLOR="1"))

    def test_a_precise_event_gets_no_caveat(self):
        data = bytearray((self.scratch / "perf.data").read_bytes())
        data[104 + 40 + 2] |= 1  # The high bit of precise_ip, in the attribute after the header.
        self.write("precise.data", bytes(data))
        self.assertTrue(self.reflame_json("annotate", "precise.data")["precise"])
        self.assertNotIn("precise:", self.reflame("annotate", "precise.data").stdout)
        self.assertFalse(self.reflame_json("annotate", "precise.data", "perf.data")["precise"])

    def test_the_host_of_an_inlined_hottest_function_is_named(self):
        self.recorded(self.program(name="other"))
        self.assertIn("name hot with --function", self.reflame("annotate", "perf.data").stderr)

    def test_errors(self):
        self.write("stacks.folded", "a;b 1\n")
        for arguments, status, message in [
                (["perf.data", "--function", "nothing"], 1, "no sampled function matches"),
                (["perf.data", "--function", "("], 2, "--function"),
                (["perf.data", "--source", "--asm"], 2, "--source with --asm"),
                (["perf.data", "--focus", "nothing"], 1, "the filters keep 0"),
                (["stacks.folded"], 1, "recording that annotate needs")]:
            self.assertIn(message, self.reflame("annotate", *arguments, status=status).stderr)
