"""What end-to-end tests share. Derive from TestCase:

    from tests.support import harness

    class Folding(harness.TestCase):
        def test_names_the_leaf(self):
            recording = self.record([self.compile(SOURCE)])
            self.assertIn("spin", harness.leaves(self.fold(recording)))
"""
import collections
import functools
import gzip
import json
import lzma
import os
import pathlib
import re
import shutil
import subprocess
import tarfile
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
TESTDATA = ROOT / "testdata"
BUILD = (ROOT / os.environ.get("REFLAME_BUILD", "build")).resolve()
REFLAME = BUILD / "reflame"
SHARED = (ROOT / os.environ.get("REFLAME_SHARED", "../shared")).resolve()
TIME_LIMIT = 120
SANITIZER_REPORT = re.compile(rb"^(==\d+==ERROR|WARNING|SUMMARY): \w+Sanitizer|: runtime error: ",
                              re.M)


def environment(home, **more):
    """No debuginfod server, build-id cache or locale of the user's reaches a test."""
    return {"PATH": "/usr/bin:/bin", "HOME": str(home), "LC_ALL": "C.UTF-8",
            "UBSAN_OPTIONS": "print_stacktrace=1", **more}


def need(*tools):
    """Skip the test unless every tool is on PATH. Return the last one's path."""
    for tool in tools:
        path = shutil.which(tool)
        if not path:
            raise unittest.SkipTest(f"{tool} is not installed")
    return path


@functools.cache
def can_record():
    with tempfile.TemporaryDirectory() as folder:
        # Some kernels let an ordinary user sample, but not with call graphs.
        command = [need("perf"), "record", "-q", "-N", "-e", "cpu-clock", "--call-graph", "dwarf",
                   "true"]
        return subprocess.run(command, cwd=folder, env=environment(folder), timeout=TIME_LIMIT,
                              stdin=subprocess.DEVNULL, capture_output=True).returncode == 0


def need_recording():
    """Skip the test unless `perf record` works here."""
    if not can_record():
        raise unittest.SkipTest("no permission to run perf record")


def shared(*parts):
    """A path in the folder of reference recordings. For tests/conformance/ only."""
    if not SHARED.is_dir():
        raise unittest.SkipTest(f"{SHARED} is missing")
    return SHARED.joinpath(*parts)


def figure(text):
    """Report a measurement, which the runner prints whether or not the test passes."""
    print(f"[  FIGURE  ] {text}", flush=True)


def parse_folded(text):
    """Folded stacks as a Counter from (root, ..., leaf) to weight."""
    stacks = collections.Counter()
    for line in text.split("\n"):
        if line:
            stack, _, weight = line.rpartition(" ")
            stacks[tuple(stack.split(";"))] += int(weight)
    return stacks


def leaves(stacks):
    """The weight of each innermost frame of parsed stacks."""
    weights = collections.Counter()
    for stack, weight in stacks.items():
        weights[stack[-1]] += weight
    return weights


def share(stacks, *frames):
    """The fraction of the weight in stacks that hold these frames, each calling the next."""
    found = sum(weight for stack, weight in stacks.items()
                if any(stack[i:i + len(frames)] == frames for i in range(len(stack))))
    return found / sum(stacks.values())


class TestCase(unittest.TestCase):
    """Commands run in self.scratch, which is also their HOME, so bare file names will do."""

    maxDiff = None

    @functools.cached_property
    def scratch(self):
        """This test's own folder, removed when the test ends."""
        folder = tempfile.TemporaryDirectory(prefix="reflame-test-")
        self.addCleanup(folder.cleanup)
        return pathlib.Path(folder.name).resolve()

    def write(self, name, content):
        """Write text or bytes to a file under the scratch folder. Return its path."""
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def execute(self, *command, status=0, input=None, binary=False, env=None, **options):
        """Run a command and return its CompletedProcess, with stdout as text unless `binary`.

        Fails on a signal, a sanitizer report, a timeout, or another exit status than `status`
        (None accepts any). `input` is text or bytes for a pipe on stdin, and `env` adds to the
        clean environment. Other options go to subprocess.run.
        """
        command = [str(word) for word in command]
        defaults = {"cwd": self.scratch, "timeout": TIME_LIMIT,
                    "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        if input is None:
            defaults["stdin"] = subprocess.DEVNULL
        else:
            defaults["input"] = input.encode() if isinstance(input, str) else input
        done = subprocess.run(command, env=environment(self.scratch, **(env or {})),
                              **{**defaults, **options})
        reported = SANITIZER_REPORT.search(done.stderr or b"")
        done.stderr = (done.stderr or b"").decode(errors="replace")
        if reported or done.returncode < 0 or status not in (None, done.returncode):
            self.fail(f"{' '.join(command)}\nended with status {done.returncode}:\n{done.stderr}")
        if done.stdout is not None and not binary:
            done.stdout = done.stdout.decode(errors="surrogateescape")
        return done

    def reflame(self, *arguments, **options):
        """Run reflame, as `execute` does."""
        return self.execute(REFLAME, *arguments, **options)

    def reflame_json(self, *arguments, **options):
        return json.loads(self.reflame(*arguments, "--json", **options).stdout)

    def fold(self, *arguments, **options):
        """The parsed output of `reflame fold --weight samples`."""
        done = self.reflame("fold", "--weight", "samples", *arguments, **options)
        return parse_folded(done.stdout)

    def compile(self, source, *flags, name="program", compiler="gcc", suffix=".c"):
        """Build source text, or a pathlib.Path, with -O2 -g and then `flags`. Return the output."""
        if isinstance(source, str):
            source = self.write(name + suffix, source)
        self.execute(need(compiler), "-O2", "-g", source, *flags, "-o", self.scratch / name)
        return self.scratch / name

    def record(self, command, *flags, name="perf.data", call_graph="dwarf", frequency=2000):
        """Record a command (a list) with perf, or skip the test. Return the recording's path.

        call_graph=None records none. perf's build-id cache is self.scratch / ".debug"; the flag
        -N leaves it empty.
        """
        need_recording()
        graph = ["--call-graph", call_graph] if call_graph else []
        self.execute(need("perf"), "record", "-q", "--no-bpf-event", "-e", "cpu-clock",
                     "-F", frequency, *graph, *flags, "-o", name, "--", *command)
        return self.scratch / name

    def fixture(self, name):
        """Unpack testdata/NAME into the scratch folder, and return where it is.

        x.tar.xz becomes the folder x; x.xz and x.gz become the file x; others are copied.
        """
        source = TESTDATA / name
        if source.name.endswith(".tar.xz"):
            folder = self.scratch / source.name.removesuffix(".tar.xz")
            with tarfile.open(source) as archive:
                archive.extractall(folder)
            return folder
        codec = {".xz": lzma, ".gz": gzip}.get(source.suffix)
        if codec:
            return self.write(source.stem, codec.decompress(source.read_bytes()))
        return self.write(source.name, source.read_bytes())
