"""Count the garbage in frame-pointer chains: callers at which objdump shows no call ending."""
import functools
import pathlib
import re
import subprocess
from collections.abc import Iterable

from tools.accuracy.scripts import Scripts
from tools.common.script_text import Frame, Sample
from tools.common.table import percent, print_table

FUNCTION = re.compile(r"([0-9a-f]+) <.*> \(File Offset: 0x([0-9a-f]+)\):")
CALL = re.compile(r" *([0-9a-f]+):\t([0-9a-f ]+)\t(?:\w+ )?call")


@functools.cache
def return_offsets(path: str) -> set[int]:
    """The file offset after each call in an x86 program."""
    if not pathlib.Path(path).is_file():
        return set()
    listing = subprocess.check_output(
        ["objdump", "--disassemble", "--file-offsets", "--insn-width=15", path], text=True)
    offsets, shift = set(), 0
    for line in listing.splitlines():
        if found := FUNCTION.match(line):
            shift = int(found[2], 16) - int(found[1], 16)
        elif found := CALL.match(line):
            offsets.add(int(found[1], 16) + len(found[2].split()) + shift)
    return offsets


def is_garbage(frame: Frame) -> bool:
    return return_offsets(frame.path).isdisjoint((frame.address, frame.address + 1))


def count(samples: Iterable[Sample]) -> tuple[int, int]:
    """The user-space callers, and those of them that are garbage."""
    callers = garbage = 0
    for sample in samples:
        user = [frame for frame in sample.frames if not frame.in_kernel and not frame.is_gap]
        callers += len(user[1:])
        garbage += sum(map(is_garbage, user[1:]))
    return callers, garbage


def run(scripts: Scripts) -> bool:
    recording = scripts.recorder.record("fio-fp")
    counts = {"reflame": count(scripts.reflame(recording, "--no-inline")),
              "perf": count(scripts.perf(recording))}
    print_table(["fio-fp", "User-space callers", "Garbage", "Share"],
                [[tool, str(callers), str(garbage), percent(garbage, callers)]
                 for tool, (callers, garbage) in counts.items()])
    return counts["reflame"][1] == 0
