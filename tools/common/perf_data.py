"""perf.data files with one event: find the parts of one, or put one together."""
import mmap
import os
import pathlib
import struct
from collections.abc import Iterator

MAGIC = 0x32454c4946524550
HEADER = "9Q32s"  # Magic, its size, an attribute's size, three sections, the feature bits.
HEADER_SIZE = 104
FEATURE_BUILD_ID, FEATURE_HOSTNAME, FEATURE_RELEASE, FEATURE_ARCH = 2, 3, 4, 6
MISC_BUILD_ID_SIZE = 1 << 15
RECORD_HEADER, RECORD_HEADER_SIZE = "IHH", 8
RECORD_COMM, RECORD_SAMPLE, RECORD_MMAP2 = 3, 9, 10
RECORD_COMPRESSED, RECORD_COMPRESSED2 = 81, 83
SAMPLE_IP, SAMPLE_TID, SAMPLE_TIME, SAMPLE_ADDR, SAMPLE_CALLCHAIN = 1, 2, 4, 8, 32
SAMPLE_ID, SAMPLE_CPU, SAMPLE_PERIOD = 1 << 6, 1 << 7, 1 << 8
SAMPLE_REGS_USER, SAMPLE_STACK_USER, SAMPLE_DATA_SRC = 1 << 12, 1 << 13, 1 << 15
WORDS_BEFORE_CHAIN = (SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR | SAMPLE_ID | SAMPLE_CPU
                      | SAMPLE_PERIOD)
DWARF_FIELDS = SAMPLE_CALLCHAIN | SAMPLE_REGS_USER | SAMPLE_STACK_USER
# Offsets in struct perf_event_attr.
SAMPLE_TYPE_OFFSET, REGISTER_MASK_OFFSET, DUMP_SIZE_OFFSET = 24, 80, 88


class PerfData:
    """A file as `perf record --call-graph dwarf` writes it."""

    def __init__(self, path: pathlib.Path):
        with path.open("rb") as file:
            self.data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.order = "<" if self.data[:8] == b"PERFILE2" else ">"
        header = struct.unpack_from(self.order + HEADER, self.data)
        self.attribute: int = header[3]
        # Without the place of its ids, which follows.
        self.attribute_bytes = self.data[self.attribute:self.attribute + header[2] - 16]
        self.start: int = header[5]
        self.end: int = header[5] + header[6]
        self.feature_count = int.from_bytes(header[9], "little").bit_count()
        self.sample_type = self.word(self.attribute + SAMPLE_TYPE_OFFSET)
        self.register_mask = self.word(self.attribute + REGISTER_MASK_OFFSET)

    def words(self, offset: int, count: int) -> list[int]:
        return list(struct.unpack_from(f"{self.order}{count}Q", self.data, offset))

    def word(self, offset: int) -> int:
        return self.words(offset, 1)[0]

    def records(self) -> Iterator[tuple[int, int, int]]:
        """The type, offset and size of each."""
        offset = self.start
        while offset < self.end:
            kind, _, size = struct.unpack_from(self.order + RECORD_HEADER, self.data, offset)
            yield kind, offset, size
            offset += size

    def samples(self) -> list[int]:
        """The offset of each."""
        return [offset for kind, offset, _ in self.records() if kind == RECORD_SAMPLE]

    def user_state(self, sample: int) -> tuple[int, int]:
        """The offsets of the register values and of the dump's size in the sample at an offset."""
        if self.sample_type & ~(WORDS_BEFORE_CHAIN | SAMPLE_DATA_SRC) != DWARF_FIELDS:
            raise ValueError(f"unsupported sample type {self.sample_type:#x}")
        fields = self.sample_type & WORDS_BEFORE_CHAIN
        chain = sample + RECORD_HEADER_SIZE + 8 * fields.bit_count()
        abi = chain + 8 + 8 * self.word(chain)
        registers = abi + 8
        return registers, registers + (8 * self.register_mask.bit_count() if self.word(abi) else 0)

    def dump(self, offset: int) -> bytes:
        """The valid bytes of the stack dump whose size is at an offset."""
        size = self.word(offset)
        return self.data[offset + 8:offset + 8 + self.word(offset + 8 + size)] if size else b""


def padded(text: str | pathlib.Path) -> bytes:
    """Terminated, and a multiple of 8 bytes long."""
    encoded = os.fsencode(text)
    return encoded + bytes(8 - len(encoded) % 8)


def string(order: str, text: str) -> bytes:
    """As a feature holds one. `order` is the struct module's "<" or ">"."""
    return struct.pack(order + "I", len(padded(text))) + padded(text)


def record(order: str, kind: int, misc: int, body: bytes) -> bytes:
    return struct.pack(order + RECORD_HEADER, kind, misc, RECORD_HEADER_SIZE + len(body)) + body


def build_id_entry(order: str, mode: int, path: str, build_id: bytes) -> bytes:
    body = struct.pack(order + "i20sB3x", -1, build_id, len(build_id)) + padded(path)
    return record(order, 0, mode | MISC_BUILD_ID_SIZE, body)


def file_pieces(order: str, attribute: bytes, records: list[bytes], features: dict[int, bytes],
                word_size: int = 8) -> Iterator[bytes]:
    """The attribute ends with the place of its ids. The features are in ascending order."""
    bits = sum(1 << feature for feature in features)
    start, size = HEADER_SIZE + len(attribute), sum(map(len, records))
    yield struct.pack(order + HEADER, MAGIC, HEADER_SIZE, len(attribute), HEADER_SIZE,
                      len(attribute), start, size, 0, 0,
                      bits.to_bytes(word_size, "little" if order == "<" else "big"))
    yield attribute
    yield from records
    place = start + size + 16 * len(features)
    for content in features.values():
        yield struct.pack(order + "QQ", place, len(content))
        place += len(content)
    yield from features.values()
