"""Compare what `reflame script` makes of a stepped recording with the truth.

A sample is complete when its frames are the true ones, address by address; cut when frames are
missing only where [truncated] or [skipped] says so; and wrong otherwise. With skid, callers are
compared by function: one that has been returned to no longer shows where it made the call. And
how deep the leaf is in calls to itself is not compared, since nothing recorded tells.
"""
import bisect
import collections
import dataclasses
import functools
import pathlib
from typing import NamedTuple

from tools.common.elf import Elf
from tools.common.script_text import Frame, Sample, fits, parse_samples
from tools.stepper import recording
from tools.stepper.targets import TARGETS
from tools.stepper.trace import Trace

VERDICTS = ("complete", "cut", "wrong")


class Place(NamedTuple):
    path: str
    offset: int


class Miss(NamedTuple):
    verdict: str
    sample: Sample
    truth: list[Place]

    @property
    def last_right_frame(self) -> str:
        """The function whose caller was not found."""
        name = "(the leaf)"
        for frame, place in zip(self.sample.frames, self.truth):
            if frame.is_gap or not is_at(frame, place):
                break
            name = frame.name
        return name


@dataclasses.dataclass
class Score:
    samples: int
    misses: list[Miss]

    def percent(self, verdict: str) -> float:
        counts = collections.Counter(miss.verdict for miss in self.misses)
        counts["complete"] = self.samples - len(self.misses)
        return 100 * counts[verdict] / self.samples

    def __str__(self) -> str:
        shares = ", ".join(f"{self.percent(verdict):.2f}% {verdict}" for verdict in VERDICTS)
        return f"{self.samples} samples: {shares}"

    def explain(self, most: int) -> str:
        """An example of each of the commonest kinds of miss, the wrong ones first."""
        kinds = collections.defaultdict(list)
        for miss in self.misses:
            kinds[miss.verdict, miss.last_right_frame].append(miss)
        ranked = sorted(kinds.items(), key=lambda kind: (kind[0][0] != "wrong", -len(kind[1])))
        lines = []
        for (verdict, function), (first, *others) in ranked[:most]:
            shown = (f"{frame.address:x} {frame.name}" for frame in first.sample.frames)
            lines += [f"{1 + len(others)} {verdict} after {function}, as {first.sample.header}",
                      "    shown: " + ", ".join(shown),
                      "    truth: " + ", ".join(f"{place.offset:x}" for place in first.truth)]
        return "\n".join(lines)


def is_at(frame: Frame, place: Place) -> bool:
    """A caller is shown one byte early, unless a signal interrupted it."""
    return frame.path == place.path and 0 <= place.offset - frame.address <= 1


class Judge:
    def __init__(self, trace: Trace, sysroot: pathlib.Path):
        self.trace = trace
        self.sysroot = sysroot
        self.place = functools.cache(self.find_place)
        self.boundaries = functools.cache(self.find_boundaries)

    def find_place(self, address: int) -> Place:
        mapping = next(mapping for mapping in self.trace.mappings if address in mapping)
        return Place(mapping.path, address - mapping.start + mapping.offset)

    def find_boundaries(self, path: str) -> list[int]:
        """The file offsets at which a symbol starts or ends, or a call was seen to arrive."""
        found = {at.offset for at in map(self.place, self.trace.entries) if at.path == path}
        file = self.sysroot / path[1:]
        if file.is_file():
            elf, mask = Elf(file), TARGETS[self.trace.target].code_mask
            found.update((address & mask) - load.address + load.offset + extent
                         for address, size in elf.functions() for extent in (0, size)
                         for load in elf.loads if 0 <= address - load.address < load.size)
        return sorted(found)

    def in_same_function(self, frame: Frame, place: Place, is_caller: bool = True) -> bool:
        """A caller's place is a return address, which may lie just past its function."""
        boundaries = self.boundaries(place.path)
        return frame.path == place.path and (bisect.bisect(boundaries, frame.address)
                                             == bisect.bisect(boundaries, place.offset - is_caller))

    def matches(self, frame: Frame, truth: list[Place], depth: int) -> bool:
        if depth == 0:
            return (frame.path, frame.address) == truth[0]
        return (is_at(frame, truth[depth])
                or self.trace.skidded and self.in_same_function(frame, truth[depth]))

    def verdict(self, frames: list[Frame], truth: list[Place]) -> str:
        if self.trace.skidded and frames:
            frames, truth = list(frames), list(truth)
            while len(frames) > 1 and self.in_same_function(frames[1], truth[0], is_caller=False):
                del frames[1]
            while len(truth) > 1 and self.in_same_function(frames[0], truth[1]):
                del truth[1]
        if not fits(frames, len(truth), lambda frame, depth: self.matches(frame, truth, depth)):
            return "wrong"
        return "cut" if any(frame.is_gap for frame in frames) else "complete"


def script_arguments(folder: pathlib.Path) -> list[str]:
    """For reflame, to print what `score` reads."""
    sysroot = str(folder / "sysroot")
    return ["script", "-q", "--no-inline", str(folder / "perf.data"), "--sysroot", sysroot,
            "--symbol-dir", sysroot]


def score(folder: pathlib.Path, script: str) -> Score:
    trace = recording.read(folder)
    judge = Judge(trace, folder / "sysroot")
    misses = []
    for step, sample in zip(trace.steps, parse_samples(script.split("\n")), strict=True):
        truth = [judge.place(address) for address in step.truth]
        verdict = judge.verdict(sample.frames, truth)
        if verdict != "complete":
            misses.append(Miss(verdict, sample, truth))
    return Score(len(trace.steps), misses)
