"""Compare reflame's stacks with `perf script`'s, address by address, where perf's are complete."""
import collections

from tools.accuracy.scripts import Scripts, has_gap, perf_completed
from tools.common.script_text import Frame
from tools.common.table import percent, print_table

PERF_STOPS, PERF_SKIPS = "perf stops early", "perf leaves out callers"
REFLAME_STOPS, OTHER = "reflame stops early", "frames differ"
KINDS = (PERF_STOPS, PERF_SKIPS, REFLAME_STOPS, OTHER)


def same_place(ours: Frame, theirs: Frame) -> bool:
    """Either may show a caller at its return address, or one byte before."""
    return abs(ours.address - theirs.address) <= 1 and (ours.path == theirs.path or ours.in_kernel)


def first_difference(ours: list[Frame], theirs: list[Frame]) -> int | None:
    for depth, (our, their) in enumerate(zip(ours, theirs)):
        if our.is_gap or not same_place(our, their):
            return depth
    return None if len(ours) == len(theirs) else min(len(ours), len(theirs))


def kind_of_difference(ours: list[Frame], theirs: list[Frame], depth: int) -> str:
    rest = theirs[depth:]
    if all(frame.path == "[unknown]" for frame in rest) and not has_gap(ours):
        return PERF_STOPS
    if has_gap(ours):
        return REFLAME_STOPS
    remaining = iter(ours[depth:])
    if all(any(same_place(our, their) for our in remaining) for their in rest):
        return PERF_SKIPS
    return OTHER


def describe(frames: list[Frame], depth: int) -> str:
    return ", ".join(f"{frame.address:x} {frame.name[:40]} ({frame.path.rpartition('/')[2]})"
                     for frame in frames[max(depth - 1, 0):depth + 3])


def run(scripts: Scripts, workloads: list[str], show: int) -> bool:
    rows, passed = [], True
    for workload in workloads:
        recording = scripts.recorder.record(workload)
        counts: collections.Counter[str] = collections.Counter()
        kinds = collections.defaultdict(list)
        # Samples of equal time may come in either order.
        perfs = {sample.thread_and_time: sample.frames for sample in scripts.perf(recording)}
        for sample in scripts.reflame(recording, "--no-inline"):
            ours, theirs = sample.frames, perfs[sample.thread_and_time]
            counts["samples"] += 1
            counts["ours"] += not has_gap(ours)
            if not perf_completed(theirs):
                continue
            counts["theirs"] += 1
            depth = first_difference(ours, theirs)
            if depth is None:
                counts["same"] += 1
            else:
                kinds[kind_of_difference(ours, theirs, depth)].append(
                    f"    {sample.header}\n      reflame: {describe(ours, depth)}\n"
                    f"      perf:    {describe(theirs, depth)}")
        for kind, examples in kinds.items() if show else ():
            print(f"{workload}: {len(examples)} where {kind}", *examples[:show], "", sep="\n")
        passed &= set(kinds) <= {PERF_STOPS, PERF_SKIPS}
        rows.append([workload, str(counts["samples"]), percent(counts["ours"], counts["samples"]),
                     percent(counts["theirs"], counts["samples"]),
                     str(counts["same"]), *(str(len(kinds.get(kind, ()))) for kind in KINDS)])
    print_table(["Workload", "Samples", "Complete: reflame", "Complete: perf", "Same",
                 *KINDS], rows)
    return passed
