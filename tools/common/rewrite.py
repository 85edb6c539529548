"""Make one recording from another."""
import pathlib
import struct
from collections.abc import Callable

from tools.common import perf_data as perf

DATA_SIZE_OFFSET = 48


def rewrite(data: perf.PerfData, target: pathlib.Path, sample_at: Callable[[int, int], bytes],
            attribute: bytes) -> None:
    """Replace the event's attribute, and each sample by sample_at(its offset, its size)."""
    partial = target.with_suffix(".partial")
    with partial.open("wb") as file:
        file.write(data.data[:data.start].replace(data.attribute_bytes, attribute))
        for kind, offset, size in data.records():
            file.write(sample_at(offset, size) if kind == perf.RECORD_SAMPLE
                       else data.data[offset:offset + size])
        growth = file.tell() - data.end
        table = data.words(data.end, 2 * data.feature_count)
        table[::2] = [offset + growth for offset in table[::2]]
        file.write(struct.pack(f"{data.order}{len(table)}Q", *table))
        file.write(data.data[data.end + 8 * len(table):].replace(data.attribute_bytes, attribute))
        file.seek(DATA_SIZE_OFFSET)
        file.write(struct.pack(data.order + "Q", data.end - data.start + growth))
    partial.rename(target)


def shorten_dumps(source: pathlib.Path, target: pathlib.Path, limit: int,
                  keep_every: int = 0) -> None:
    """As if it had been recorded with --call-graph dwarf,LIMIT, but for one sample in so many."""
    data = perf.PerfData(source)
    kept = set(data.samples()[keep_every // 2::keep_every]) if keep_every else set()

    def shortened(offset: int, size: int) -> bytes:
        _, dump = data.user_state(offset)
        old = data.word(dump)
        if old <= limit or offset in kept:
            return data.data[offset:offset + size]
        valid = min(data.word(dump + 8 + old), limit)
        return b"".join((
            data.data[offset:offset + 6], struct.pack(data.order + "H", size - old + limit),
            data.data[offset + 8:dump],
            struct.pack(f"{data.order}Q{limit}sQ", limit, data.data[dump + 8:dump + 8 + limit],
                        valid),
            data.data[dump + 16 + old:offset + size]))

    attribute = bytearray(data.attribute_bytes)
    struct.pack_into(data.order + "I", attribute, perf.DUMP_SIZE_OFFSET, limit)
    rewrite(data, target, shortened, bytes(attribute))


def keep_middle_sample(source: pathlib.Path, target: pathlib.Path) -> None:
    data = perf.PerfData(source)
    samples = data.samples()
    kept = samples[len(samples) // 2]
    rewrite(data, target, lambda offset, size: data.data[offset:offset + size * (offset == kept)],
            data.attribute_bytes)
