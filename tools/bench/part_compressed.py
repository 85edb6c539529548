"""gxx recorded with -z, beside decompressing its data alone."""
import pathlib

from tools.bench.bench import Bench
from tools.common import perf_data as perf

FRAME_HEADER_SIZE, BLOCK_HEADER_SIZE, RUN_BLOCK = 6, 3, 1
EMPTY_LAST_BLOCK = b"\1\0\0"


def whole_blocks(stream: bytes) -> bytes:
    """perf at times fails to write the end of its last block."""
    end = FRAME_HEADER_SIZE
    while True:
        header = int.from_bytes(stream[end:end + BLOCK_HEADER_SIZE], "little")
        size = BLOCK_HEADER_SIZE + (1 if header >> 1 & 3 == RUN_BLOCK else header >> 3)
        if end + size > len(stream):
            return stream[:end]
        end += size


def extract_stream(recording: pathlib.Path, target: pathlib.Path) -> None:
    """perf writes one zstd frame in slices, and never ends it."""
    data, slices = perf.PerfData(recording), []
    for kind, offset, size in data.records():
        body = offset + perf.RECORD_HEADER_SIZE
        if kind == perf.RECORD_COMPRESSED:
            slices.append(data.data[body:offset + size])
        elif kind == perf.RECORD_COMPRESSED2:
            slices.append(data.data[body + 8:body + 8 + data.word(body)])
    target.write_bytes(whole_blocks(b"".join(slices)) + EMPTY_LAST_BLOCK)


def run(bench: Bench) -> None:
    recording = bench.recorder.record("gxx", "-z", variant="z")
    stream = bench.scratch / "data.zst"
    extract_stream(recording, stream)
    ours, alone = bench.measure({"reflame": bench.fold(recording),
                                 "zstd": ["zstd", "--test", "--quiet", stream]}).values()
    print(f"     reflame fold --no-inline: {ours}; zstd --test: {alone}")
    bench.expect("time over that of decompressing", ours.seconds / alone.seconds, "at most", 1.3)
