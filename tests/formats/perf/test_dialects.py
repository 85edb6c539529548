"""Recordings that perf's own reader would not expect: of other tools, old kernels, and `cat`."""
import gzip
import struct

from tests.support import harness
from tools.common import perf_data as perf

IDENTIFIER, BRANCH_STACK = 1 << 16, 1 << 11
SIMPLEPERF_EVENT_ID, SIMPLEPERF_META_INFO = 32774, 129


def record(kind, body, misc=0):
    return perf.record("<", kind, misc, body)


def attribute(fields=perf.SAMPLE_IP | perf.SAMPLE_TID, kind=1, config=0, branches=0):
    return struct.pack("<II5Q24xQ", kind, 128, config, 1, fields, 0, 0, branches).ljust(128, b"\0")


def sample(*words):
    return record(perf.RECORD_SAMPLE, struct.pack(f"<QII{len(words)}Q", 0x1010, 7, 7, *words), 2)


START = [record(perf.RECORD_COMM, struct.pack("<II", 7, 7) + perf.padded("srv")),
         record(1, struct.pack("<II3Q", 7, 7, 0x1000, 0x1000, 0) + perf.padded("/a/srv"), 2)]


def as_file(records, event=attribute(), features={}):
    return b"".join(perf.file_pieces("<", event + bytes(16), records, features, 32))


def as_pipe(records, *events):
    return b"PERFILE2" + struct.pack("<Q", 16) + b"".join(
        [record(64, event + struct.pack("<Q", number))
         for number, event in enumerate(events or [attribute()], 1)] + records)


def tracing_data(name, number):
    text = f"name: {name}\nID: {number}\n".encode()
    return (b"\x17\x08Dtracing0.5\0\0\x08" + struct.pack("<I", 4096) + b"header_page\0" + bytes(8)
            + b"header_event\0" + bytes(8) + struct.pack("<II", 0, 1) + b"sched\0"
            + struct.pack("<IQ", 1, len(text)) + text)


class Dialects(harness.TestCase):
    def assert_whole(self, data, samples):
        done = self.reflame("fold", "--weight", "samples", self.write("in", data))
        self.assertEqual(done.stdout, f"srv;[srv] {samples}\n")
        self.assertNotIn("warning", done.stderr)

    def event_names(self, data):
        return [(event["name"], event["samples"])
                for event in self.reflame_json("info", input=data)["events"]]

    def test_simpleperfs_records_of_any_size(self):
        large = struct.pack("<IHH", 32769, 1, 8 + 4) + bytes(65536 + 4)
        for own in record(32775, b"\1" * 40), record(32769, bytes(4)), large:
            self.assert_whole(as_file(START + [sample(), own, sample(), own]), 2)

    def test_simpleperfs_tracing_data_lies_inside_its_record(self):
        data = tracing_data("sched_switch", 91)
        for kind in 66, 32777:
            inside = record(kind, struct.pack("<I", len(data)) + data.ljust(128, b"\0"))
            recording = as_file([inside] + START + [sample()] * 20, attribute(kind=2, config=91))
            self.assert_whole(recording, 20)
            self.assertEqual(self.event_names(recording), [("sched:sched_switch", 20)])

    def test_simpleperf_names_tracepoints_in_its_meta_info(self):
        info = b"simpleperf_version\x001\0event_type_info\0cpu-clock,1,0\nsched:x,2,91\0"
        recording = as_file([sample()], attribute(kind=2, config=91), {SIMPLEPERF_META_INFO: info})
        self.assertEqual(self.event_names(recording), [("sched:x", 1)])

    def test_simpleperf_adds_ids_in_a_record(self):
        fields = IDENTIFIER | perf.SAMPLE_IP
        late = record(perf.RECORD_SAMPLE, struct.pack("<QQ", 55, 0x1010), 2)
        recording = as_pipe([record(SIMPLEPERF_EVENT_ID, struct.pack("<3Q", 1, 1, 55)), late],
                            attribute(fields), attribute(fields, config=1))
        self.assertEqual(self.event_names(recording), [("cpu-clock", 0), ("task-clock", 1)])

    def test_mmap2_without_prot_and_flags(self):
        for path in "/a/srv", "/a/long/way/to/srv":
            old = record(perf.RECORD_MMAP2, struct.pack("<II3Q24x", 7, 7, 0x1000, 0x1000, 0)
                         + perf.padded(path), 2)
            recording = as_file([START[0], old, sample()])
            self.assert_whole(recording, 1)
            self.assertEqual(self.reflame_json("info", "in")["objects"][0]["path"], path)

    def test_mmap2_with_a_files_mode_as_prot(self):
        injected = record(perf.RECORD_MMAP2, struct.pack(
            "<II3Q24xII", 7, 7, 0x1000, 0x1000, 0, 0o100600, 1) + perf.padded("/a/srv"), 2)
        self.assert_whole(as_file([START[0], injected, sample()]), 1)

    def test_an_empty_branch_stack_with_or_without_its_index(self):
        event = attribute(perf.SAMPLE_IP | perf.SAMPLE_TID | BRANCH_STACK, branches=1 << 17)
        self.assert_whole(as_file(START + [sample(0, 0), sample(0), sample(0, 0)], event), 3)

    def test_a_recording_that_follows_another_is_warned_of(self):
        records = START + [sample()] * 3
        whole = as_file(records, features={perf.FEATURE_ARCH: perf.string("<", "x86_64")})
        for first in whole, as_file(records), as_pipe(records):
            for second in whole, as_pipe(records):
                for data in first + second, gzip.compress(first) + gzip.compress(second):
                    done = self.reflame("fold", "--weight", "samples", input=data)
                    self.assertEqual(done.stdout, "srv;[srv] 3\n")
                    self.assertIn(f"follows the recording at byte {len(first)}", done.stderr)
                    self.assertNotIn("damaged", done.stderr)
        self.assertIn("follows the recording", self.reflame("fold", input=whole + b"a 1\n").stderr)
        self.assert_whole(whole + bytes(512), 3)
