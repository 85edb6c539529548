"""The little that the developer tools need of ELF files."""
import dataclasses
import hashlib
import pathlib
import struct

PAGE = 4096
PT_LOAD, PT_NOTE = 1, 4
PF_X, PF_W, PF_R = 1, 2, 4
ET_DYN, STT_FUNC, NT_GNU_BUILD_ID = 3, 2, 3
SYMBOL_TABLES = (2, 11)
IDENTITY_SIZE = 16


@dataclasses.dataclass(frozen=True)
class Segment:
    kind: int
    flags: int
    offset: int
    address: int
    size: int  # In the file.


class Elf:
    def __init__(self, path: pathlib.Path):
        self.data = path.read_bytes()
        self.wide = self.data[4] == 2
        self.order = "<" if self.data[5] == 1 else ">"
        self.header = self.unpack("HHIWWWIHHHHHH", IDENTITY_SIZE)
        offset, size, count = self.header[4], self.header[8], self.header[9]
        self.segments = [self.segment(offset + i * size) for i in range(count)]
        self.loads = [segment for segment in self.segments if segment.kind == PT_LOAD]

    def layout(self, fields: str) -> struct.Struct:
        """As for the struct module, with W for a word."""
        return struct.Struct(self.order + fields.replace("W", "Q" if self.wide else "I"))

    def unpack(self, fields: str, offset: int) -> tuple[int, ...]:
        return self.layout(fields).unpack_from(self.data, offset)

    def segment(self, place: int) -> Segment:
        if self.wide:
            kind, flags, offset, address, _, size = self.unpack("IIWWWW", place)
        else:
            kind, offset, address, _, size, _, flags = self.unpack("IWWWWWI", place)
        return Segment(kind, flags, offset, address, size)

    def code_address(self, offset: int) -> int:
        """The virtual address of the instruction at a file offset."""
        return next(load.address + offset - load.offset for load in self.loads
                    if load.flags & PF_X and 0 <= offset - load.offset < load.size)

    def build_id(self) -> bytes:
        for notes in (segment for segment in self.segments if segment.kind == PT_NOTE):
            place = notes.offset
            while place < notes.offset + notes.size:
                name_size, size, kind = self.unpack("III", place)
                place += 12 + round_up(name_size, 4)
                if kind == NT_GNU_BUILD_ID:
                    return self.data[place:place + size]
                place += round_up(size, 4)
        return b""

    def functions(self) -> list[tuple[int, int]]:
        """The address and size of each function in the symbol tables."""
        offset, size, count = self.header[5], self.header[10], self.header[11]
        found = []
        for i in range(count):
            _, kind, _, _, start, length, *_, step = self.unpack("IIWWWWIIWW", offset + i * size)
            for place in range(start, start + length, step) if kind in SYMBOL_TABLES else ():
                if self.wide:
                    _, info, _, _, address, extent = self.unpack("IBBHWW", place)
                else:
                    _, address, extent, info = self.unpack("IWWB", place)
                if info & 15 == STT_FUNC:
                    found.append((address, extent))
        return found

    def with_only_code(self, code: bytes) -> bytes:
        """A library for this file's machine that has `code` at PAGE, and no symbols or tables."""
        def segment(kind: int, flags: int, offset: int, size: int) -> bytes:
            if self.wide:
                return self.layout("II6W").pack(kind, flags, offset, offset, offset, size, size, 4)
            return self.layout("8I").pack(kind, offset, offset, offset, size, size, flags, 4)

        note = self.layout("III4s20s").pack(4, 20, NT_GNU_BUILD_ID, b"GNU",
                                            hashlib.sha1(code).digest())
        machine, flags, header_size, segment_size = (self.header[i] for i in (1, 6, 7, 8))
        head = self.data[:IDENTITY_SIZE] + self.layout("HHIWWWIHHHHHH").pack(
            ET_DYN, machine, 1, 0, header_size, 0, flags, header_size, segment_size, 2, 0, 0, 0)
        head += segment(PT_LOAD, PF_R | PF_X, PAGE, len(code))
        head += segment(PT_NOTE, PF_R, header_size + 2 * segment_size, len(note))
        return (head + note).ljust(PAGE, b"\0") + code


def round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit
