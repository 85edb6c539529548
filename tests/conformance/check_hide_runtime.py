"""--hide-runtime on recordings of real runtimes: a function's callers are the script's."""
import pathlib
import re

from tests.support import conda, harness

PYTHON = """
import os, zlib
data = os.urandom(100000)
def leaf(x): return sum(range(300)) - x
def by_sorting(): return sorted(range(500), key=leaf)
def squeeze(): return zlib.compress(data)
for _ in range(60): by_sorting(); squeeze()
"""
JAVASCRIPT = """
const zlib = require("zlib"), data = require("crypto").randomBytes(100000);
function leaf(a, b) { let s = 0; for (let i = 0; i < 200; i++) s += i % 7; return a - b + s % 1; }
function by_sorting() { return Array.from({length: 500}, (_, i) => i * 7919 % 500).sort(leaf); }
function squeeze() { return zlib.gzipSync(data); }
for (let i = 0; i < 60; i++) { by_sorting(); squeeze(); }
"""
JAVA = """
public class App {
    static long leaf(long x) { for (int i = 0; i < 3000; i++) x = x * 31 + i % 7; return x; }
    static long by_looping() { long x = 0; for (int i = 0; i < 20; i++) x = leaf(x); return x; }
    public static void main(String[] words) { for (int i = 0; i < 3000; i++) by_looping(); }
}
"""


class HideRuntime(harness.TestCase):
    def record_script(self, command, call_graph):
        self.record(command, "-k", "CLOCK_MONOTONIC", call_graph=call_graph, frequency=999)
        for pid in set(re.findall(r"-(\d+);", self.reflame("fold", "--pid").stdout)):
            for name in f"perf-{pid}.map", f"jit-{pid}.dump":
                self.addCleanup(pathlib.Path("/tmp", name).unlink, missing_ok=True)

    def assert_caller(self, leaf, caller):
        table = self.reflame_json("report", "--hide-runtime", "--callers", leaf)
        [row] = table["events"][0]["rows"]
        named = [call for call in row["callers"] if not call["name"].startswith("[")]
        self.assertEqual([call["name"] for call in named if caller not in call["name"]], [])
        self.assertGreater(sum(call["total"] for call in named), 0.7 * row["total"])

    def assert_native_work(self, caller, work):
        stacks = self.fold("--hide-runtime", "--focus", work)
        self.assertGreater(sum(count for stack, count in stacks.items()
                               if any(caller in frame for frame in stack)), 20)
        self.assertEqual(self.fold("--hide-runtime").total(), self.fold().total())

    def test_python(self):
        self.record_script([conda.need("python-3.13", "bin/python3"), "-X", "perf_jit",
                            self.write("app.py", PYTHON)], "dwarf,16384")
        self.assert_caller("^py::leaf:", "py::by_sorting:")
        self.assert_native_work("py::squeeze:", "^deflate")

    def test_javascript(self):
        self.record_script([harness.need("node"), "--perf-basic-prof", "--no-turbo-inlining",
                            "--interpreted-frames-native-stack", self.write("app.js", JAVASCRIPT)],
                           "dwarf,16384")
        self.assert_caller("^JS:leaf ", "JS:by_sorting ")
        self.assert_native_work("JS:squeeze ", "deflate|Zlib")

    def test_java(self):
        self.execute(harness.need("javac"), self.write("App.java", JAVA))
        self.record_script([harness.need("java"), "-XX:+PreserveFramePointer", "-XX:-Inline",
                            "-Xbatch", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit",
                            "App"], "fp")
        self.assert_caller(r"App\.leaf", "App.by_looping")
