"""Where input comes from and where output goes, whatever goes wrong."""
import os
import resource
import signal
import stat
import subprocess
import threading
import time

from tests.support import harness

STACKS = "main;idle 7\nmain;work 12\n"
MANY = "".join(f"main;function_{i} 1\n" for i in range(30000))
NOBODY = 65534


class StreamCase(harness.TestCase):
    def setUp(self):
        self.write("in", STACKS)

    def files(self):
        return sorted(path.name for path in self.scratch.iterdir())

    def read(self, name):
        return (self.scratch / name).read_text()

    def start(self, *arguments, **options):
        process = subprocess.Popen([harness.REFLAME, *arguments], cwd=self.scratch,
                                   env=harness.environment(self.scratch), **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def unprivileged(self):
        """Options for `reflame` under which permissions hold."""
        if os.getuid() != 0:
            return {}
        program = self.write("bin/reflame", harness.REFLAME.read_bytes())
        program.chmod(0o755)
        self.scratch.chmod(0o755)
        return {"user": NOBODY, "group": NOBODY, "extra_groups": [], "executable": program}


class Inputs(StreamCase):
    def test_the_default_is_a_pipe_or_else_perf_data(self):
        self.write("perf.data", STACKS)
        self.assertEqual(self.reflame("fold").stdout, STACKS)
        self.assertEqual(self.reflame("fold", input="piped 1\n").stdout, "piped 1\n")
        self.assertEqual(self.reflame("fold", "in", input="piped 1\n").stdout, STACKS)

    def test_a_file_on_standard_input_must_be_named(self):
        with open(self.scratch / "in") as file:
            self.assertIn("name it as -", self.reflame("fold", stdin=file, status=1).stderr)
            self.assertEqual(self.reflame("fold", "-", stdin=file).stdout, STACKS)

    def test_the_kind_is_told_from_the_bytes(self):
        demo = self.fixture("demo/demo.tar.xz")
        self.assertEqual(self.fold(self.write("stacks.txt", (demo / "perf.data").read_bytes())),
                         self.fold(demo / "perf.data"))
        self.assertEqual(self.reflame("fold", self.write("a.svg", STACKS)).stdout, STACKS)

    def test_a_bad_input_gets_one_line_and_the_output_stays(self):
        (self.scratch / "folder").mkdir()
        self.write("flamegraph.svg", "old")
        for name, content, cause in [
            ("missing", None, "No such file"),
            ("folder", None, "director"),
            ("empty", b"", "empty"),
            ("program", b"\x7fELF" + bytes(99), "an ELF file"),
            ("picture", b"\x89PNG\r\n" + bytes(99), "a PNG image"),
            ("noise", bytes(range(256)), "binary data"),
            ("zeros", bytes(4096), "zeros"),
            ("prose", b"Once upon a time\n", "neither folded stacks"),
            ("kallsyms", b"ffffffff81000000 T _stext\n", "--kallsyms"),
            ("jit-map", b"7f0000001000 20 main\n7f0000001020 8 work\n", "neither folded stacks"),
            ("json", b'{"nodes": []}', "JSON"),
            ("stub", b"PERFILE2", ""),
        ]:
            with self.subTest(name):
                if content is not None:
                    self.write(name, content)
                before = self.files()
                done = self.reflame("./" + name, status=1)
                self.assertRegex(done.stderr, rf"\Areflame: .*{name}: .*{cause}.*\n\Z")
                self.assertEqual((done.stdout, self.read("flamegraph.svg"), self.files()),
                                 ("", "old", before))

    def test_an_unreadable_input(self):
        (self.scratch / "in").chmod(0)
        done = self.reflame("fold", "in", status=1, **self.unprivileged())
        self.assertRegex(done.stderr, r"\Areflame: in: .*Permission denied.*\n\Z")

    def test_no_input_at_all_says_how_to_make_one(self):
        self.assertIn("perf record", self.reflame(status=1).stderr)
        self.assertEqual(self.files(), ["in"])

    def test_a_failing_second_input_gives_no_result(self):
        self.assertEqual(self.reflame("fold", "in", "./missing", status=1).stdout, "")


class Outputs(StreamCase):
    def test_a_default_file_is_named(self):
        done = self.reflame("in")
        self.assertEqual((done.stdout, done.stderr), ("", "reflame: wrote flamegraph.svg\n"))
        self.assertEqual(self.files(), ["flamegraph.svg", "in"])
        self.assertEqual(self.reflame("-q", "in").stderr, "")

    def test_mistaken_expectations_are_pointed_out(self):
        with open(self.scratch / "out.svg", "w") as file:
            self.assertIn("add -o -", self.reflame("in", stdout=file).stderr)
        self.assertIn("does not choose the format", self.reflame("in", "-o", "x.png").stderr)

    def test_a_filter_writes_to_standard_output(self):
        self.assertIn("<svg", self.reflame(input=STACKS).stdout)
        self.assertIn("<svg", self.reflame("in", "-o", "-").stdout)
        self.assertEqual(self.files(), ["in"])

    def test_a_named_file_is_replaced_and_keeps_its_mode(self):
        self.write("out", "old").chmod(0o640)
        done = self.reflame("fold", "in", "-o", "out")
        self.assertEqual((done.stdout, done.stderr, self.read("out")), ("", "", STACKS))
        self.assertEqual(stat.S_IMODE((self.scratch / "out").stat().st_mode), 0o640)

    def test_a_new_file_follows_the_umask(self):
        self.reflame("fold", "in", "-o", "out", umask=0o027)
        self.assertEqual(stat.S_IMODE((self.scratch / "out").stat().st_mode), 0o640)

    def test_a_link_is_followed(self):
        (self.scratch / "link").symlink_to("target")
        self.reflame("fold", "in", "-o", "link")
        self.assertTrue((self.scratch / "link").is_symlink())
        self.assertEqual(self.read("target"), STACKS)

    def test_an_input_is_never_the_output(self):
        (self.scratch / "soft").symlink_to("in")
        (self.scratch / "hard").hardlink_to(self.scratch / "in")
        for name in "in", "./in", "soft", "hard":
            self.assertIn("also an input", self.reflame("fold", "in", "-o", name, status=2).stderr)
        with open(self.scratch / "in", "r+") as file:
            self.reflame("fold", "-", "-o", "in", stdin=file, status=2)
            self.reflame("fold", "in", stdout=file, status=2)
        self.reflame(self.write("flamegraph.svg", STACKS), status=2)
        self.assertEqual(self.read("in") + self.read("flamegraph.svg"), STACKS * 2)

    def test_a_pipe_and_a_descriptor_are_written_directly(self):
        os.mkfifo(self.scratch / "fifo")
        received = []
        reader = threading.Thread(target=lambda: received.append(self.read("fifo")), daemon=True)
        reader.start()
        self.reflame("fold", "in", "-o", "fifo")
        reader.join(harness.TIME_LIMIT)
        self.assertEqual(received, [STACKS])
        self.assertTrue((self.scratch / "fifo").is_fifo())
        self.assertEqual(self.reflame("fold", "in", "-o", "/dev/fd/1").stdout, STACKS)

    def test_places_that_cannot_be_written(self):
        for name, cause in ("no/out", "No such file"), (".", "Is a directory"):
            done = self.reflame("fold", "in", "-o", name, status=1)
            self.assertRegex(done.stderr, rf"\Areflame: cannot write {name}: .*{cause}.*\n\Z")
        self.write("out", "old").chmod(0o444)
        done = self.reflame("fold", "in", "-o", "out", status=1, **self.unprivileged())
        self.assertIn("Permission denied", done.stderr)

    def test_a_full_device(self):
        with open("/dev/full", "w") as full:
            done = self.reflame("fold", "in", stdout=full, status=1)
            self.assertIn("standard output: No space left", done.stderr)
            self.reflame("--help", stdout=full, status=1)

    def test_a_failed_write_leaves_the_old_file(self):
        self.write("in", MANY)
        self.write("out", "old")
        done = self.reflame(
            "fold", "in", "-o", "out", status=1,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
        self.assertIn("cannot write out: File too large", done.stderr)
        self.assertEqual((self.read("out"), self.files()), ("old", ["in", "out"]))

    def test_a_reader_that_leaves_early_is_no_error(self):
        self.write("in", MANY)
        process = self.start("fold", "in", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        process.stdout.readline()
        process.stdout.close()
        self.assertEqual((process.stderr.read(), process.wait()), (b"", 0))

    def test_closed_streams(self):
        self.reflame("fold", "in", status=1, preexec_fn=lambda: os.close(1))
        self.write("in", STACKS + "a warning\n")
        self.reflame("fold", "in", "-o", "out", preexec_fn=lambda: os.closerange(0, 3))
        self.assertEqual(self.read("out"), STACKS)

    def test_a_signal_leaves_no_temporary_file(self):
        self.write("out", "old")
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            process = self.start("fold", "-o", "out", stdin=subprocess.PIPE,
                                 preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
            while len(self.files()) < 3 and process.poll() is None:
                time.sleep(0.002)
            process.send_signal(number)
            self.assertEqual(process.wait(), -number)
            self.assertEqual((self.read("out"), self.files()), ("old", ["in", "out"]))
