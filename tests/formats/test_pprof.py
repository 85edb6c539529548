"""pprof profiles as input. tests/conformance/check_pprof_input.py has those of real producers."""
import gzip
import random

from tests.formats.text import test_folded as text


def varint(number):
    number &= (1 << 64) - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(*values):
    return b"".join(field(number, value) for number, value in enumerate(values, 1))


STRINGS = ["", "samples", "count", "cpu", "nanoseconds", "main", "_ZN2ns4pushEi", "inner", "a.cc",
           "/lib/libz.so.1", "thread_name", "worker", "alloc_space", "bytes"]


def sample(locations, values, labels=b"", packed=True):
    if packed:
        return field(2, message(*(b"".join(map(varint, part)) for part in (locations, values)))
                     + labels)
    return field(2, b"".join([field(1, each) for each in locations]
                             + [field(2, each) for each in values]))


def profile(*samples, types=((1, 2), (3, 4))):
    """Its fields. Location 1 is main, 70 has an inlined function, and 3 has no symbol."""
    return [
        *(field(1, message(*kind)) for kind in types), *samples,
        field(3, message(1, 0x7000, 0x8000, 0x1000, 9)),
        field(4, message(1, 0, 0, message(1, 3))),
        field(4, message(70, 0, 0, message(3, 20)) + field(4, message(2, 10))),
        field(4, message(3, 1, 0x7010)),
        field(5, message(1, 5, 0, 8)), field(5, message(2, 0, 6, 8)), field(5, message(3, 7, 7, 8)),
        b"".join(field(6, string.encode()) for string in STRINGS),
    ]


FIELDS = profile(sample([70, 1], [2, 20]), sample([3, 1], [1, 10], packed=False),
                 sample([], [1, 5], field(3, message(10, 11))))
PROFILE = b"".join(FIELDS)
FOLDED = "main;[libz.so.1] 10\nmain;ns::push;inner 20\nworker 5\n"


class Pprof(text.TextCase):
    def test_stacks_compressed_or_not(self):
        for form in PROFILE, gzip.compress(PROFILE):
            self.assert_folds(form, FOLDED)

    def test_fields_may_come_in_any_order(self):
        generator = random.Random(1)
        for _ in range(20):
            parts = [b"".join(FIELDS[:2]), *FIELDS[2:]]
            self.assert_folds(b"".join(generator.sample(parts, len(parts))), FOLDED)

    def test_options(self):
        counted = "main;[libz.so.1] 1\nmain;ns::push;inner 2\nworker 1\n"
        self.assert_folds(PROFILE, counted, "--event", "samples")
        self.assert_folds(PROFILE, counted, "--weight", "samples")
        self.assert_folds(PROFILE, FOLDED.replace(";inner", ""), "--no-inline")
        self.assertIn("main:a.cc:3;ns::push:a.cc:10;inner:a.cc:20_[i] 20\n",
                      self.refold(PROFILE, "--lines", "--all").stdout)
        self.assertIn("[libz.so.1 <1010>]", self.refold(PROFILE, "--addrs").stdout)

    def test_the_default_type_is_the_named_one_or_the_last(self):
        two = b"".join(profile(sample([1], [7, 9]), types=[(12, 13), (3, 4)]))
        done = self.refold(two)
        self.assertEqual(done.stdout, "main 9\n")
        self.assertIn("reading cpu; for alloc_space, use --event", done.stderr)
        self.assertEqual(self.refold(two + field(14, 12)).stdout, "main 7\n")
        self.assert_folds(two, "alloc_space;main 7\ncpu;main 9\n", "--event", "all")
        self.assertIn("no count of samples", self.refold(two, "--weight=samples", status=1).stderr)
        self.assertIn("it has alloc_space, cpu", self.refold(two, "--event", "x", status=1).stderr)

    def test_our_own_export_gives_our_own_stacks(self):
        demo = self.fixture("demo/demo.tar.xz")
        options = [demo / "perf.data", "--symbol-dir", demo / "app"]
        self.reflame("export", "--format", "pprof", *options)
        for more in [], ["--all", "--tid"], ["--weight", "samples"], ["--no-inline"]:
            self.assertEqual(self.reflame("fold", "profile.pb.gz", *more).stdout,
                             self.reflame("fold", *options, *more).stdout)

    def test_what_cannot_be_read_is_refused_with_its_cause(self):
        deep_inlining = field(4, message(9, 0, 0) + field(4, message(1, 1)) * 1025)
        for data, cause in [
            (PROFILE[:-3], "cut short"),
            (b"".join(FIELDS[:-1]), "no strings"),
            (PROFILE * 2, "joined with `cat`"),
            (PROFILE + sample([4], [1, 1]), "location or a function that it lacks"),
            (PROFILE + sample([1], [1]), "a value for each type"),
            (PROFILE + sample([1], [1, -1]), "negative values"),
            (PROFILE + sample([1], [1, 2**63 - 1]) * 2, "more than 64 bits"),
            (PROFILE + sample([70] * 140000, [1, 1]), "limit of 262,144 frames"),
            (PROFILE + deep_inlining + sample([9], [1, 1]), "limit of 1024"),
            (PROFILE + field(1, message(1, 2)) * 1023, "limit of 1024 sample types"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.refold(data, status=1).stderr)
