"""Shorten the stack dumps of real recordings, and compare what is stitched with the full dumps.

A stack counts as stitched when --no-stitch changes it. It differs when the full dump, read with
--no-stitch, contradicts it: in its functions, in what a flame graph shows (inlined functions too),
or in the addresses of its calls. The mark is set on the functions.
"""
import collections
import pathlib
from collections.abc import Callable

from tools.accuracy.scripts import Scripts, has_gap
from tools.common.rewrite import shorten_dumps
from tools.common.script_text import Frame, fits
from tools.common.table import percent, print_table

FULL_DUMP, SHORT_DUMPS = 65528, (8192, 2048)
FREQUENCY = 999  # Dumps this large fill a gigabyte in 15 seconds even so.
MAX_WRONG = 0.005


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


def outlined(frames: list[Frame]) -> list[Frame]:
    return [frame for frame in frames if frame.path != "inlined"]


def describe(frames: list[Frame]) -> str:
    return ", ".join(f"{frame.address:x} {frame.name[:40]}" for frame in frames)


def compare(scripts: Scripts, full: pathlib.Path, short: pathlib.Path,
            show: int) -> collections.Counter[str]:
    counts: collections.Counter[str] = collections.Counter()
    for truth, plain, stitched in zip(scripts.reflame(full, "--no-stitch"),
                                      scripts.reflame(short, "--no-stitch"),
                                      scripts.reflame(short), strict=True):
        counts["samples"] += 1
        counts["cut"] += has_gap(plain.frames)
        if stitched.frames == plain.frames:
            continue
        counts["recovered"] += not has_gap(stitched.frames)
        # What lies wholly beyond the full dump too has nothing to be compared with.
        if truth.frames == plain.frames:
            continue
        counts["stitched"] += 1
        ours, true = outlined(stitched.frames), outlined(truth.frames)
        counts["inlines"] += not agrees(stitched.frames, truth.frames, same_function)
        counts["addresses"] += not agrees(ours, true, same_place)
        if not agrees(ours, true, same_function):
            counts["functions"] += 1
            if counts["functions"] <= show:
                last = max(len(outlined(plain.frames)) - 2, 0)
                print(f"{short.name}, from the dump's last frame on: {stitched.header}\n"
                      f"    stitched: {describe(ours[last:])}\n"
                      f"    truth:    {describe(true[last:])}\n")
    return counts


def run(scripts: Scripts, workloads: list[str], show: int) -> bool:
    rows, passed = [], True
    for workload in workloads:
        full = scripts.recorder.record(workload, variant="full", dump_size=FULL_DUMP,
                                       frequency=FREQUENCY)
        for size in SHORT_DUMPS:
            short = scripts.recorder.path(f"{workload}-{size}")
            if not short.exists() or short.stat().st_mtime < full.stat().st_mtime:
                shorten_dumps(full, short, size)
            counts = compare(scripts, full, short, show)
            judged = counts["stitched"]
            passed &= counts["functions"] <= MAX_WRONG * judged
            rows.append([
                workload, f"{size // 1024} KiB", str(counts["samples"]), str(counts["cut"]),
                percent(counts["recovered"], counts["cut"]), str(judged),
                *(percent(counts[kind], judged) for kind in ("functions", "inlines", "addresses"))])
    print_table(["Workload", "Dump", "Samples", "Cut", "Recovered", "Stitched",
                 "Differ: functions", "with inlines", "addresses"], rows)
    return passed
