"""Names of generated code."""
import os
import re
import struct

from tests.support import harness, objects
from tests.support.objects import PID, Recording

CODE = 0x7f00_0000_0000
MAP = f"perf-{PID}.map"
SCRIPT = """
function spin(n) { let sum = 0; for (let i = 0; i < n; i++) sum = (sum * 31 + i) | 0; return sum; }
for (let i = 0; i < 100; i++) spin(1000000);
"""


def jitdump(*loads):
    """Each load is a time, an address and a name."""
    dump = struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, PID, 0, 0)
    for number, (time, address, name) in enumerate(loads):
        body = struct.pack("<II4Q", PID, PID, address, address, 16, number) + name + bytes(17)
        dump += struct.pack("<IIQ", 0, 16 + len(body), time) + body
    return dump


class Jit(objects.TestCase):
    def generated(self, *offsets, path="//anon"):
        recording = Recording()
        recording.map(path, CODE, 0x1000)
        recording.sample(*[CODE + offset for offset in offsets])
        self.save(recording, "run/perf.data")

    def test_the_later_line_wins(self):
        self.generated(0, 0x10, 0x20, 0x30)
        self.write(f"run/{MAP}", f"{CODE:x} 30 old\n{CODE + 0x10:x} 10 new one\n")
        self.assert_frames(["old", "new one", "old", f"[{MAP}]"], "run/perf.data")

    def test_the_places_of_a_map_and_the_kinds_of_memory(self):
        for place, path, flags in [("root/tmp", "[heap]", ["--sysroot", "root"]),
                                   ("dir/a", "/memfd:jit (deleted)", ["--symbol-dir", "dir"]),
                                   ("run", "[anon:v8]", [])]:
            self.generated(0, path=path)
            self.assert_frames([f"[{MAP}]"], "run/perf.data")
            self.write(f"{place}/{MAP}", f"{CODE:x} 8 found")
            self.assert_frames(["found"], "run/perf.data", *flags)

    def test_a_bad_line_is_reported_by_number(self):
        self.generated(0)
        self.write(f"run/{MAP}", f"{CODE:x} 8 good\nnonsense\n")
        self.assert_frames(["good"], "run/perf.data")
        self.assertRegex(self.stderr, "warning: .*line 2 cannot be read")

    def test_a_map_that_is_a_pipe_is_not_read(self):
        self.generated(0)
        os.mkfifo(self.scratch / "run" / MAP)
        self.assert_frames([f"[{MAP}]"], "run/perf.data", timeout=20)

    def test_a_jitdump_tells_apart_code_at_one_address_by_time(self):
        self.write(f"jit-{PID}.dump", jitdump((100, CODE, b"old"), (200, CODE, b"_Z3newi")))
        for monotonic, expected in (True, ["old", "new"]), (False, ["new", "new"]):
            recording = Recording(monotonic=monotonic)
            recording.map("//anon", CODE, 0x1000)
            recording.map(f"/somewhere/jit-{PID}.dump", 0x10000, 0x1000)
            recording.sample(CODE + 4, time=150)
            recording.sample(CODE + 4, time=250)
            self.save(recording)
            self.assert_frames(expected)
            self.reflame("pack")
            self.assert_frames(expected, "perf.data.tar.zst")

    def test_an_archive_holds_every_jitdump_whole(self):
        recording = Recording()
        recording.map("//anon", CODE, 0x1000)
        dumps = {}
        for number, member in enumerate(["jit.dump", "jit.2.dump", "jit.3.dump"]):
            dumps[member] = jitdump((1, CODE + 16 * number, b"f%d" % number), (2, 64, b"unsampled"))
            file = self.write(f"runtime{number}/jit-{PID}.dump", dumps[member])
            recording.map(str(file), 0x10000 << number, 0x1000)
        recording.sample(CODE, CODE + 16)
        self.save(recording)
        self.reflame("pack")
        self.assert_frames(["f0", "f1"], "perf.data.tar.zst")
        for member, content in dumps.items():
            self.assertEqual(content, self.execute(
                "tar", "-I", "zstd", "-xOf", "perf.data.tar.zst", f"jit/{PID}/{member}",
                binary=True).stdout)


class Node(objects.TestCase):
    def check(self, flag, *perf_flags):
        node = harness.need("node")
        self.record([node, flag, self.write("spin.js", SCRIPT)], "-N", *perf_flags,
                    call_graph="fp", frequency=1000)
        done = self.reflame("fold", "-v", "--jit", "--no-inline", "--weight", "samples")
        for path in re.findall(r"JIT map at (/tmp/perf-\d+\.map): found", done.stderr):
            os.unlink(path)
        leaves = harness.leaves(harness.parse_folded(done.stdout))
        generated = {name: count for name, count in leaves.items() if name.endswith("_[j]")}
        in_spin = sum(count for name, count in generated.items() if re.search(r"[*^~]spin ", name))
        self.assertGreater(in_spin, 0.9 * sum(generated.values()), generated)
        self.assertGreater(in_spin, 20)

    def test_perf_basic_prof(self):
        self.check("--perf-basic-prof")

    def test_perf_prof(self):
        self.check("--perf-prof", "-k", "mono")
