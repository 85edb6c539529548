"""Real recordings in each of perf's modes, whole and broken."""
import collections
import gzip
import lzma
import os
import random
import signal
import struct
import subprocess
import time

from tests.support import harness

# Its two threads keep both of perf's buffers busy.
SOURCE = r"""
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#define KEEP __attribute__((noipa))
static long milliseconds;
KEEP void spin(void) { for (volatile int i = 0; i < 300000; i++) {} }
KEEP void *work(void *unused) {
    while (clock() < milliseconds * 1000) spin();
    return unused;
}
int main(int count, char **words) {
    pthread_t thread;
    milliseconds = atol(words[1]);
    pthread_create(&thread, 0, work, 0);
    work(0);
    return pthread_join(thread, 0);
}
"""


def warnings(done):
    return [line for line in done.stderr.splitlines()
            if "warning" in line and "the kernel " not in line]


class Modes(harness.TestCase):
    def setUp(self):
        harness.need_recording()
        self.program = self.compile(SOURCE, "-pthread")
        self.perf = [harness.need("perf"), "record", "-q", "-N", "--no-bpf-event",
                     "-e", "cpu-clock:u", "-F", "1000", "--call-graph", "dwarf"]

    def assert_complete(self, *arguments, **options):
        info = self.reflame_json("info", *arguments, **options)
        stacks = self.fold("--no-inline", "--no-stitch", *arguments, **options)
        self.assertEqual(sum(stacks.values()), info["samples"])
        spinning = [stack for stack in stacks if stack[-1] == "spin"]
        self.assertGreater(harness.share(stacks, "work", "spin"), 0.8)
        self.assertIn("_start", {stack[1] for stack in spinning})
        for stack in spinning:
            self.assertEqual(stack[-2], "work")
            self.assertFalse({"[truncated]", "[skipped]", "[unknown]"} & set(stack), stack)
        return info

    def test_each_mode_gives_complete_stacks(self):
        for flags, mode in ((), "file"), (("-z",), "file"), (("--threads",), "directory"), \
                (("--threads=package", "-z"), "directory"):
            with self.subTest(flags):
                name = "data" + "".join(flags)
                self.execute(*self.perf, *flags, "-o", name, self.program, 100)
                info = self.assert_complete(name)
                self.assertEqual((info["mode"], info["compressed_records"], info["damage"]),
                                 (mode, "-z" in flags, None))

    def test_a_pipe_gives_complete_stacks_live_and_saved(self):
        for flags in (), ("-z",):
            with self.subTest(flags):
                data = self.execute(*self.perf, *flags, "-o", "-", self.program, 100,
                                    binary=True).stdout
                self.assertEqual(self.assert_complete("-", input=data)["mode"], "pipe")
                self.assertEqual(self.fold(self.write("saved", data)), self.fold(input=data))

    def test_a_directory_may_be_named_by_its_header_and_lack_a_file(self):
        self.execute(*self.perf, "--threads", "-o", "folder", self.program, 50)
        self.assertEqual(self.fold("folder/data"), self.fold("folder"))
        (self.scratch / "folder/data.0").rename(self.scratch / "folder/data.999")
        (warning,) = warnings(self.reflame("info", "folder"))
        self.assertIn("data.0", warning)
        alone = self.write("alone/data", (self.scratch / "folder/data").read_bytes())
        self.assertIn("name the directory", self.reflame("fold", alone, status=1).stderr)

    def test_a_group_weighs_what_perf_says_it_counted(self):
        self.execute(self.perf[0], "record", "-N", "--no-bpf-event", "-d", "--sample-cpu", "-I",
                     "-e", "{cpu-clock:u,page-faults:u}:S", "-o", "perf.data", self.program, 20)
        expected = collections.Counter()
        script = self.execute(self.perf[0], "script", "-i", "perf.data", "-F", "event,period")
        for period, event in map(str.split, script.stdout.splitlines()):
            expected[event.rstrip(":")] += int(period)
        found = collections.Counter()
        folded = self.reflame("fold", "--event", "all", "perf.data").stdout
        for stack, weight in harness.parse_folded(folded).items():
            found[stack[0]] += weight
        self.assertEqual((found, len(found)), (expected, 2))

    def test_counts_are_no_samples(self):
        self.execute(self.perf[0], "stat", "record", "-e", "task-clock", "-o", "perf.data", "true")
        self.assertIn("keeps only counts", self.reflame("fold", "perf.data").stderr)
        self.assertFalse(self.reflame_json("info", "perf.data")["compressed_records"])

    def test_a_killed_perf(self):
        path = self.scratch / "killed"
        perf = subprocess.Popen([*self.perf, "-m", "16", "-o", path, self.program, "60000"],
                                env=harness.environment(self.scratch), start_new_session=True)
        deadline = time.monotonic() + harness.TIME_LIMIT
        while time.monotonic() < deadline and not (path.exists() and path.stat().st_size > 1e6):
            time.sleep(0.01)
        os.killpg(perf.pid, signal.SIGKILL)
        perf.wait()
        self.assertTrue(self.assert_complete(path)["damage"]["unfinished"])
        (warning,) = warnings(self.reflame("fold", path))
        self.assertIn("perf was killed", warning)


class Broken(harness.TestCase):
    def setUp(self):
        folder = self.fixture("demo/demo.tar.xz")
        self.data = (folder / "perf.data").read_bytes()
        self.start, self.size = struct.unpack_from("<2Q", self.data, 40)
        self.options = ["--weight", "samples", "--no-stitch", "--symbol-dir", folder]
        self.whole, _ = self.read(self.data)
        self.assertGreater(len(self.whole), 3)

    def read(self, data, **options):
        done = self.reflame("fold", *self.options, self.write("input", data), **options)
        return harness.parse_folded(done.stdout), warnings(done)

    def assert_part(self, data, least, *words):
        stacks, (warning,) = self.read(data)
        self.assertEqual(stacks - self.whole, {})
        self.assertGreaterEqual(sum(stacks.values()), least * sum(self.whole.values()))
        for word in words:
            self.assertIn(word, warning)

    def test_whole_file_compression_and_standard_input(self):
        for pack in bytes, gzip.compress, lambda data: lzma.compress(data, preset=0):
            self.assertEqual(self.read(pack(self.data)), (self.whole, []))
            self.assertEqual(self.fold(*self.options, input=pack(self.data)), self.whole)

    def test_no_room_for_a_temporary_copy(self):
        data = gzip.compress(self.data + bytes(4 << 20), 1)
        done = self.reflame("info", input=data, env={"TMPDIR": "absent"}, status=1)
        self.assertRegex(done.stderr, r"^[^\n]*temporary copy in absent[^\n]*TMPDIR[^\n]*\n$")

    def test_an_unfinished_header(self):
        data = self.data[:48] + bytes(8) + self.data[56:self.start + self.size]
        self.assert_part(data, 1, "unfinished")

    def test_a_cut(self):
        self.assert_part(self.data[:len(self.data) // 2], 0.48, "cut short at byte", "lost")
        self.assert_part(self.data[:-100], 1, "after its records")
        self.assertIn("cut short", self.reflame("fold", input=self.data[:60], status=1).stderr)

    def test_a_hole(self):
        middle = len(self.data) // 2
        for filler in b"\xff" * 30000, random.Random(1).randbytes(30001):
            self.assert_part(self.data[:middle] + filler + self.data[middle + len(filler):], 0.96,
                             "damaged at byte")

    def test_flipped_bytes_never_stop_a_command(self):
        generator = random.Random(2)
        for command in ["fold", "script", "info"] * 8:
            data = bytearray(self.data)
            for _ in range(10):
                # Most of the file is stack dumps, so aim at both ends too.
                for place in (generator.randrange(len(data)), generator.randrange(8, 20000),
                              -generator.randrange(1, 5000)):
                    data[place] ^= 1 << generator.randrange(8)
            done = self.reflame(command, *self.options[-2:], self.write("input", data), status=None)
            self.assertIn(done.returncode, (0, 1))


class Info(harness.TestCase):
    def setUp(self):
        self.folder = self.fixture("recordings/s390x.tar.xz")
        self.path = self.folder / "tree.data"

    def test_json(self):
        info = self.reflame_json("info", self.path)
        samples = sum(self.fold(self.path).values())
        self.assertEqual((info["samples"], info["arch"], info["byte_order"], info["damage"]),
                         (samples, "s390x", "big", None))
        (event,) = info["events"]
        self.assertEqual((event["name"], event["samples"], event["call_graph"]),
                         ("cpu-clock", samples, "dwarf"))
        self.assertAlmostEqual(info["duration_seconds"], samples * event["period"] / 1e9, places=1)
        self.assertEqual([(process["name"], process["threads"], process["samples"])
                          for process in info["processes"]], [("tree", 1, samples)])
        ids = {entry["path"]: entry["build_id"] for entry in info["objects"]}
        self.assertEqual(len(ids["/app/tree"]), 40)
        program = (self.folder / "sysroot/app/tree").read_bytes()
        self.assertIn(bytes.fromhex(ids["/app/tree"]), program)

    def test_text(self):
        text = self.reflame("info", self.path).stdout
        for line in (r"Machine .*s390x, big-endian, Linux 6\.1", r"Command .*record .*/app/tree",
                     r"Losses +none", r" +\d+ +every [\d,]+ +dwarf,8192 +cpu-clock",
                     r"[0-9a-f]{40}  /app/tree"):
            self.assertRegex(text, f"(?m)^{line}")

    def test_recorded_names_are_only_text(self):
        data = self.path.read_bytes().replace(b"/app/tree\0", b"\33[2J\xff'\n x\0")
        text = self.reflame("info", input=data).stdout
        self.assertNotIn("\33", text)
        self.assertIn(r" '\x1b[2J\xff'\''\x0a x'", text)
        self.assertIn("\33[2J\\xff'\n x", self.reflame_json("info", input=data)["command"])
