"""What the tests of finding files share: recordings that say exactly what a test wants."""
import contextlib
import http.server
import itertools
import os
import re
import struct
import threading
import time

from tests.support import harness, symbols
from tools.common import perf_data as perf
from tools.common.elf import PAGE, round_up
from tools.common.perf_data import padded

PID = 4_194_000  # No process has it.
KERNEL_MODE, USER_MODE = 1, 2
RECORD_KSYMBOL = 17
CLOCK_MONOTONIC = 1
THIS_HOST = os.uname().nodename

PROGRAM = """
volatile int sink;
static inline __attribute__((always_inline)) void inlined(void) { MARK(inlined); }
static __attribute__((noinline)) void NAME(void) { MARK(own); inlined(); sink++; }
int main(void) { NAME(); return 0; }
"""


class Recording:
    """One thread's mappings and samples, without call graphs, each later than the last."""

    def __init__(self, host="elsewhere", release="1.2.3", arch=os.uname().machine,
                 monotonic=False):
        self.facts = {perf.FEATURE_HOSTNAME: host, perf.FEATURE_RELEASE: release,
                      perf.FEATURE_ARCH: arch}
        self.monotonic = monotonic
        self.records, self.build_ids = [], {}
        self.time = 0
        self.starts = itertools.count(0x7000_0000_0000, 1 << 28)

    def add(self, kind, mode, body):
        self.records.append(perf.record("<", kind, mode, body))

    def add_timed(self, kind, mode, body, pid=PID):
        self.time += 1
        self.add(kind, mode, body + struct.pack("<IIQ", pid, pid, self.time))

    def map(self, path, start, length, offset=0, build_id=None, like=None, mode=USER_MODE, pid=PID,
            generation=0):
        """`like` is a file whose device and inode are recorded."""
        status = like and os.stat(like)
        device, number = (status.st_dev, status.st_ino) if like else (0, 0)
        inode = os.major(device), os.minor(device), number
        self.add_timed(perf.RECORD_MMAP2, mode, struct.pack(
            "<II3QIIQQII", pid, pid, start, length, offset, *inode, generation, 5, 2)
            + padded(path), pid)
        if build_id:
            self.build_ids[re.sub(r"\]_s?text$", "]", str(path))] = mode, bytes.fromhex(build_id)

    def map_kernel(self, text, build_id=None, symbol="_text", length=1 << 24):
        self.map("[kernel.kallsyms]" + symbol, text, length, text, build_id, mode=KERNEL_MODE)

    def map_kernel_by_id(self, text, build_id):
        """As `perf record --buildid-mmap` does: the id is in the record, and not in the header."""
        has_build_id = 1 << 14
        body = struct.pack("<II3QB3x20sII", PID, PID, text, 1 << 24, text, len(build_id) // 2,
                           bytes.fromhex(build_id), 5, 2)
        self.add_timed(perf.RECORD_MMAP2, KERNEL_MODE | has_build_id,
                       body + padded("[kernel.kallsyms]_text"))

    def kernel_symbol(self, name, start, length, removed=False):
        body = struct.pack("<QIHH", start, length, 1, removed) + padded(name)
        self.add_timed(RECORD_KSYMBOL, KERNEL_MODE, body)

    def sample(self, *addresses, time=None, pid=PID):
        for address in addresses:
            self.time = time or self.time + 1
            self.add(perf.RECORD_SAMPLE, KERNEL_MODE if address >> 63 else USER_MODE,
                     struct.pack("<QIIQ", address, pid, pid, self.time))

    def features(self):
        table = b"".join(perf.build_id_entry("<", mode, path, value)
                         for path, (mode, value) in self.build_ids.items())
        return {perf.FEATURE_BUILD_ID: table,
                **{bit: perf.string("<", text) for bit, text in self.facts.items() if text}}

    def __bytes__(self):
        sample_id_all, use_clockid = 1 << 18, 1 << 25
        attribute = struct.pack(
            "<II5Q44xi48x", 1, 128, 0, 1, perf.SAMPLE_IP | perf.SAMPLE_TID | perf.SAMPLE_TIME, 0,
            sample_id_all | use_clockid * self.monotonic, CLOCK_MONOTONIC)
        return b"".join(perf.file_pieces("<", attribute, self.records, self.features()))


def debuginfod_client(*ports, **more):
    """The environment that names these servers on loopback."""
    return {"DEBUGINFOD_URLS": " ".join(f"http://127.0.0.1:{port}/" for port in ports), **more}


class TestCase(symbols.TestCase):
    def serve(self, answer, pause=0):
        """Start a server on loopback, and return its port.

        answer(path) gives an HTTP status, or bytes, which are sent with a pause half way.
        """
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                content = answer(self.path)
                if isinstance(content, int):
                    return self.send_error(content)
                self.send_response(200)
                self.send_header("Content-Length", len(content))
                self.end_headers()
                with contextlib.suppress(ConnectionError):
                    self.wfile.write(content[:len(content) // 2])
                    time.sleep(pause)
                    self.wfile.write(content[len(content) // 2:])

            def log_message(self, *_):
                pass

        server = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.shutdown)
        return server.server_port

    def program(self, *flags, function="hot", name="program", more=""):
        """A program in which main calls the local `function`, into which `inlined` is inlined."""
        (self.scratch / name).parent.mkdir(parents=True, exist_ok=True)
        source = symbols.MARK + PROGRAM.replace("NAME", function) + more
        return self.compile(source, "-Wl,--build-id", *flags, name=name)

    def build_id(self, file):
        return re.search(r"Build ID: (\w+)", self.tool("readelf", "-n", file))[1]

    def load(self, recording, file, path=None, with_id=True, like=None, mark="inlined", pid=PID,
             **how):
        """Map a file's code as the loader does, and take one sample at a mark in it."""
        offset, address, size = [int(number, 16) for number in re.search(
            r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", self.tool("readelf", "-lW", file)).groups()]
        start = next(recording.starts)
        recording.map(path or file, start, round_up(offset % PAGE + size, PAGE), offset & -PAGE,
                      with_id and self.build_id(file), like, pid=pid, **how)
        recording.sample(start + self.marks(file)[mark] - (address & -PAGE), pid=pid)
        return recording

    def save(self, recording, name="perf.data"):
        return self.write(name, bytes(recording))

    def recorded(self, file, path=None, host="elsewhere", name="perf.data", **how):
        """Write a recording of one sample in a file."""
        return self.save(self.load(Recording(host), file, path, **how), name)

    def move(self, file, name):
        target = self.write(name, file.read_bytes())
        file.unlink()
        return target

    def split_off(self, file, name):
        """Move a program's symbols and DWARF to a debug file."""
        debug = self.write(name, b"")
        self.tool("objcopy", "--only-keep-debug", file, debug)
        self.tool("strip", file)
        return debug

    def frames(self, *arguments, **options):
        """Each sample's frames below the root, joined by ';', sorted. Sets self.stderr."""
        has_input = any(str(word).endswith((".data", ".zst")) for word in arguments)
        inputs = [] if has_input else ["perf.data"]
        done = self.reflame("fold", "-v", "--weight", "samples", *inputs, *arguments, **options)
        self.stderr = done.stderr
        return sorted(";".join(stack[1:]) for stack in harness.parse_folded(done.stdout).elements())

    def assert_frames(self, expected, *arguments, **options):
        self.assertEqual(self.frames(*arguments, **options), sorted(expected), self.stderr)
