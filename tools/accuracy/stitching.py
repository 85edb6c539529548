"""Shorten the stack dumps of real recordings, and compare what is stitched with the full dumps.

A stack counts as continued when --no-stitch changes it. It differs when the full dump, read with
--no-stitch, contradicts it: in its functions, or in the addresses of its calls. The part fails if
more than 0.2% of a program's continued stacks differ in their functions.
"""
import collections
import pathlib
from collections.abc import Callable

from tools.accuracy.scripts import Scripts
from tools.common.rewrite import shorten_dumps
from tools.common.script_text import Frame, Sample, fits
from tools.common.table import print_table
from tools.workloads.programs import COMMANDS

FULL_DUMP = 65528
# The size that dumps are shortened to, and one in how many stays whole.
VARIANTS = {"8 KiB": (8192, 0), "2 KiB": (2048, 0),
            "8 KiB, 1 in 26 whole": (8192, 26), "2 KiB, 1 in 26 whole": (2048, 26)}
FREQUENCY = 999  # Dumps this large fill a gigabyte in 15 seconds even so.
MAX_WRONG = 0.002


def same_place(shown: Frame, true: Frame) -> bool:
    return ((shown.path, shown.address) == (true.path, true.address)
            or shown.is_at_start and same_function(shown, true))


def same_function(shown: Frame, true: Frame) -> bool:
    return (shown.path, shown.name) == (true.path, true.name)


def agrees(shown: list[Frame], full: list[Frame], same: Callable[[Frame, Frame], bool]) -> bool:
    """Where the full dump is cut too, what lies beyond it cannot be judged."""
    known = next((depth for depth, frame in enumerate(full) if frame.is_gap), len(full))
    return fits(shown, known, lambda frame, depth: same(frame, full[depth]),
                open_ended=known < len(full))


def describe(frames: list[Frame]) -> str:
    return ", ".join(f"{frame.address:x} {frame.name[:40]}" for frame in frames)


def compare(scripts: Scripts, full: list[Sample], short: pathlib.Path,
            show: int) -> collections.Counter[str]:
    counts: collections.Counter[str] = collections.Counter()
    for truth, plain, stitched in zip(full, scripts.reflame(short, "--no-stitch", "--no-inline"),
                                      scripts.reflame(short, "--no-inline"), strict=True):
        if stitched.frames == plain.frames:
            continue
        # What lies wholly beyond the full dump too has nothing to be compared with.
        if truth.frames == plain.frames:
            continue
        counts["continued"] += 1
        ours, true = stitched.frames, truth.frames
        counts["addresses"] += not agrees(ours, true, same_place)
        if not agrees(ours, true, same_function):
            counts["functions"] += 1
            if counts["functions"] <= show:
                last = max(len(plain.frames) - 2, 0)
                print(f"{short.name}, from the dump's last frame on: {stitched.header}\n"
                      f"    stitched: {describe(ours[last:])}\n"
                      f"    truth:    {describe(true[last:])}\n")
    return counts


def record_full(scripts: Scripts, name: str) -> pathlib.Path:
    if name in COMMANDS:
        return scripts.recorder.record_program(name, "full", "-F", str(FREQUENCY),
                                               "--call-graph", f"dwarf,{FULL_DUMP}")
    return scripts.recorder.record(name, variant="full", dump_size=FULL_DUMP, frequency=FREQUENCY)


def run(scripts: Scripts, names: list[str], show: int) -> bool:
    rows, passed = [], True
    for name in names:
        full = record_full(scripts, name)
        truth = list(scripts.reflame(full, "--no-stitch", "--no-inline"))
        row = [name]
        for size, keep_every in VARIANTS.values():
            short = scripts.recorder.path(f"{name}-{size}-{keep_every}")
            shorten_dumps(full, short, size, keep_every)
            counts = compare(scripts, truth, short, show)
            short.unlink()
            passed &= counts["functions"] <= MAX_WRONG * counts["continued"]
            row.append(f"{counts['functions']}, {counts['addresses']} of {counts['continued']:,}")
        rows.append(row)
    print("Continued stacks with another function, and with another function or call site:")
    print_table(["Program", *VARIANTS], rows)
    return passed
