"""Store a trace as a folder: perf.data with a sample for each step, truth.json, and sysroot/."""
import dataclasses
import itertools
import json
import mmap
import pathlib
import random
import shutil
import struct
from collections.abc import Iterator

from tools.common import perf_data as perf
from tools.common.elf import PF_R, PF_W, PF_X, round_up
from tools.stepper.targets import TARGETS, WIDER
from tools.stepper.trace import Mapping, Step, Trace

PID = 100
PERIOD = 1000
ATTRIBUTE_SIZE = 128
TYPE_HARDWARE, TYPE_SOFTWARE = 0, 1  # Event 0 of these is cycles, and cpu-clock.
MISC_USER, MISC_DATA_OR_EXEC, MISC_EXACT_IP = 2, 1 << 13, 1 << 14
SAMPLE_TYPE = perf.SAMPLE_IP | perf.SAMPLE_TID | perf.SAMPLE_TIME | perf.DWARF_FIELDS
# The attribute's flags: mmap, comm, mmap_data, sample_id_all, exclude_callchain_user, mmap2.
ATTRIBUTE_FLAGS = (8, 9, 17, 18, 22, 23)
# precise_ip is 2 when the high one of its bits is set, and bit fields follow the byte order.
PRECISE_FLAG = {"little": 16, "big": 15}
ABI_32, ABI_64 = 1, 2
MAX_RECORD_SIZE = 65528


@dataclasses.dataclass(frozen=True)
class Options:
    dump_size: int = 16384  # Enough for a signal frame of 5 KiB on top of a frame as large.
    # A sample's address is that of up to this many instructions before its stack was dumped.
    skid: int = 0
    skid_registers: bool = False  # The program counter among the registers is as old.
    wide_kernel: bool = False  # A 32-bit process runs under a 64-bit kernel.


class Encoder:
    def __init__(self, target: str, options: Options):
        self.options = options
        self.target = TARGETS[target]
        self.kernel = TARGETS[WIDER[target]] if options.wide_kernel else self.target
        self.order = "<" if self.target.byte_order == "little" else ">"
        self.recorded = register_numbers(self.kernel.register_mask)

    def pack(self, fields: str, *values: int | bytes) -> bytes:
        return struct.pack(self.order + fields, *values)

    def task_record(self, kind: int, misc: int, body: bytes) -> bytes:
        task = self.pack("II", PID, PID)
        return perf.record(self.order, kind, misc, task + body + task + self.pack("Q", 1))

    def attribute(self) -> bytes:
        flags = [*ATTRIBUTE_FLAGS]
        if self.options.skid:
            flags.append(PRECISE_FLAG[self.target.byte_order])
        bits = sum(1 << (flag if self.order == "<" else 63 - flag) for flag in flags)
        fields = self.pack("II5Q32xQI", TYPE_HARDWARE if self.options.skid else TYPE_SOFTWARE,
                           ATTRIBUTE_SIZE, 0, PERIOD, SAMPLE_TYPE, 0, bits,
                           self.kernel.register_mask, self.options.dump_size)
        return fields.ljust(ATTRIBUTE_SIZE, b"\0") + self.pack("QQ", 0, 0)

    def mapping(self, mapping: Mapping) -> bytes:
        protection = sum(allowed for flag, allowed in (
            (PF_R, mmap.PROT_READ), (PF_W, mmap.PROT_WRITE), (PF_X, mmap.PROT_EXEC))
            if mapping.flags & flag)
        body = self.pack("3Q24xII", mapping.start, mapping.end - mapping.start, mapping.offset,
                         protection, mmap.MAP_PRIVATE) + perf.padded(mapping.path)
        misc = MISC_USER | (0 if mapping.flags & PF_X else MISC_DATA_OR_EXEC)
        return self.task_record(perf.RECORD_MMAP2, misc, body)

    def registers(self, step: Step, ip: int) -> list[int]:
        values = dict(enumerate(step.registers))
        if self.options.skid_registers:
            values[self.target.pc] = ip
        values[self.kernel.pc] = values[self.target.pc]
        if self.target.machine == "mips":
            values = {i: (value ^ 2**31) - 2**31 for i, value in values.items()}
        return [values.get(i, 0) % 2**64 for i in self.recorded]

    def sample(self, step: Step, ip: int, time: int) -> bytes:
        body = self.pack(f"QIIQQQ{len(self.recorded)}Q", ip, PID, PID, time, 0,
                         ABI_32 if self.target.word_size == 4 else ABI_64,
                         *self.registers(step, ip))
        # A dump that met the top of the stack is not padded to its full size, as the kernel's is.
        room = MAX_RECORD_SIZE - perf.RECORD_HEADER_SIZE - len(body) - 16
        size = min(self.options.dump_size, room, round_up(len(step.stack) + 1, 8))
        body += self.pack(f"Q{size}sQ", size, step.stack, min(size, len(step.stack)))
        misc = MISC_USER | (MISC_EXACT_IP if self.options.skid else 0)
        return perf.record(self.order, perf.RECORD_SAMPLE, misc, body)

    def features(self, mappings: list[Mapping]) -> dict[int, bytes]:
        build_ids = {each.path: bytes.fromhex(each.build_id) for each in mappings if each.build_id}
        table = b"".join(perf.build_id_entry(self.order, MISC_USER, path, value)
                         for path, value in build_ids.items())
        return {perf.FEATURE_BUILD_ID: table,
                perf.FEATURE_HOSTNAME: perf.string(self.order, "stepper"),
                perf.FEATURE_ARCH: perf.string(self.order, self.kernel.machine)}

    def file(self, mappings: list[Mapping], samples: list[bytes]) -> Iterator[bytes]:
        records = [self.task_record(perf.RECORD_COMM, MISC_DATA_OR_EXEC, perf.padded("program")),
                   *map(self.mapping, mappings), *samples]
        return perf.file_pieces(self.order, self.attribute(), records, self.features(mappings),
                                self.kernel.word_size)


def register_numbers(mask: int) -> list[int]:
    return [i for i in range(mask.bit_length()) if mask >> i & 1]


def skidded_steps(steps: list[Step], most: int) -> Iterator[tuple[Step, Step]]:
    """Each step, after the one that its sample reports. No skid outlasts a trip to the kernel."""
    chance = random.Random(1)
    for _, group in itertools.groupby(steps, lambda step: step.handling_signal):
        run = list(group)
        for i in range(1 if most else 0, len(run)):
            yield run[i - chance.randint(1, min(i, most)) if most else i], run[i]


def write(trace: Trace, folder: pathlib.Path, options: Options) -> None:
    encoder = Encoder(trace.target, options)
    pairs = list(skidded_steps(trace.steps, options.skid))
    samples = [encoder.sample(dumped, reported.truth[0], (i + 1) * PERIOD)
               for i, (reported, dumped) in enumerate(pairs)]
    stacks = [" ".join(f"{address:x}" for address in reported.truth) for reported, _ in pairs]
    entries = {step.truth[0] for before, step in itertools.pairwise(trace.steps)
               if options.skid and len(step.truth) > len(before.truth)}
    with (folder / "perf.data").open("wb") as file:
        file.writelines(encoder.file(trace.mappings, samples))
    (folder / "truth.json").write_text(json.dumps({
        "target": trace.target, "skidded": bool(options.skid), "entries": sorted(entries),
        "mappings": [dataclasses.asdict(mapping) for mapping in trace.mappings],
        "in_signal_handler": [i for i, (step, _) in enumerate(pairs) if step.handling_signal],
        "stacks": stacks}, indent=0))


def read(folder: pathlib.Path) -> Trace:
    """To write it again with other options, a recording must have been made with none."""
    truth = json.loads((folder / "truth.json").read_text())
    data = perf.PerfData(folder / "perf.data")
    numbers = register_numbers(data.register_mask)
    modulus = 256**TARGETS[truth["target"]].word_size
    in_handler = set(truth.get("in_signal_handler", ()))
    steps: list[Step] = []
    for sample, stack in zip(data.samples(), truth["stacks"], strict=True):
        place, dump = data.user_state(sample)
        registers = [0] * (numbers[-1] + 1)
        for number, value in zip(numbers, data.words(place, len(numbers))):
            registers[number] = value % modulus
        steps.append(Step(registers, data.dump(dump), [int(text, 16) for text in stack.split()],
                          len(steps) in in_handler))
    return Trace(truth["target"], [Mapping(**fields) for fields in truth["mappings"]], steps,
                 truth["skidded"], truth.get("entries", []))


def vary(original: pathlib.Path, folder: pathlib.Path, options: Options) -> None:
    trace = read(original)
    if options.wide_kernel and trace.target not in WIDER:
        raise SystemExit(f"A wide kernel needs a 32-bit program, and this one is {trace.target}.")
    shutil.copytree(original / "sysroot", folder / "sysroot", dirs_exist_ok=True)
    write(trace, folder, options)
