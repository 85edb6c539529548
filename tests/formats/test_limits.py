"""Input past a stated limit is refused, and in little memory."""
import base64
import resource
import subprocess
import zlib

from tests.formats.perf import test_dialects as dialects
from tests.support import harness

DEPTH = 1 << 18


def no_large_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100 << 20, 100 << 20))


class Limits(harness.TestCase):
    def refusal(self, data):
        return self.reflame("fold", self.write("in", data), status=1,
                            preexec_fn=no_large_files).stderr

    def with_zeros(self, start, mebibytes):
        zeros = subprocess.run([harness.need("zstd"), "-c"], input=bytes(16 << 20), check=True,
                               capture_output=True).stdout
        return self.execute("zstd", "-c", input=start, binary=True).stdout + zeros * (
            mebibytes // 16)

    def test_the_depth_of_a_stack(self):
        deepest = "a;" * (DEPTH - 1) + "b 1\n"
        self.assertEqual(self.reflame("fold", input=deepest).stdout, deepest)
        for data in ["a;" + deepest, "a 1 1.0: 1 cycles:\n" + "\t1 f (/a)\n" * (DEPTH + 1),
                     "@[\n" + "  f+1\n" * (DEPTH + 1) + "]: 1\n"]:
            self.assertRegex(self.refusal(data), r"line \d+: a stack is deeper than the limit")

    def test_a_bad_header_is_seen_before_the_rest_is_unpacked(self):
        self.assertIn("lists no events", self.refusal(self.with_zeros(b"PERFILE2", 320)))

    def test_the_expansion_of_compressed_data(self):
        for start in (dialects.as_file([dialects.sample()]), dialects.as_pipe([]),
                      b"a;b 1\n" * 2000):
            self.assertRegex(self.refusal(self.with_zeros(start, 320)),
                             r"^reflame: [^:]*: the zstd data unpacks to over 10000 times")

    def test_the_nesting_of_xml(self):
        self.assertIn("256", self.refusal("<svg>" + "<g>" * 100000))

    def test_the_size_of_a_stored_profile(self):
        packer = zlib.compressobj(1)
        start = packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH)
        piece = packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH)
        svg = self.reflame("-o", "-", input="a;b 1\n").stdout
        head, _, rest = svg.partition("<reflame:part>")
        bomb = base64.b64encode(start + piece * 1100).decode()
        self.assertIn("limit of 1024 MiB", self.refusal(
            f"{head}<reflame:part>{bomb}{rest[rest.index('</reflame:part>'):]}"))
