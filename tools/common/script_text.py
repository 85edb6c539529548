"""Read what `perf script` and `reflame script` print for recordings with call graphs."""
import functools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

TRUNCATED, SKIPPED = "[truncated]", "[skipped]"
FRAME = re.compile(r"\s*([0-9a-f]+) (.*?)(\+0x[0-9a-f]+)? \(([^()]*(?:\(deleted\))?)\)$")
KERNEL_ADDRESSES = range(0xffff << 48, 2**64 - 4096)  # On x86-64.
THREAD_AND_TIME = re.compile(r"(\d+) +(?:\[\d+\] +)?(\d+\.\d+):")


class Frame(NamedTuple):
    address: int  # In a file, the offset. For a caller, that of the return address minus one.
    name: str
    path: str
    # No call returns there: so reflame shows a caller of which it knows only the function.
    is_at_start: bool = False

    @property
    def is_gap(self) -> bool:
        return self.name in (TRUNCATED, SKIPPED)

    @property
    def in_kernel(self) -> bool:
        return self.address in KERNEL_ADDRESSES


class Sample(NamedTuple):
    header: str
    frames: list[Frame]  # From the leaf outwards.

    @property
    def thread_and_time(self) -> tuple[str, ...]:
        found = THREAD_AND_TIME.search(self.header)
        if not found:
            raise ValueError(f"not a sample: {self.header!r}")
        return found.groups()


@functools.cache
def parse_frame(line: str) -> Frame:
    found = FRAME.match(line)
    if not found:
        raise ValueError(f"not a frame: {line!r}")
    address, name = int(found[1], 16), found[2]
    is_at_start = found[3] == "+0x0" or name.endswith(f"{address & 0xfff:03x}]")
    return Frame(address, name, found[4], is_at_start)


def parse_samples(lines: Iterable[str]) -> Iterator[Sample]:
    sample = None
    for line in lines:
        if line.startswith("\t") and sample:
            sample.frames.append(parse_frame(line))
        elif line.strip() and not line.startswith("#"):
            if sample:
                yield sample
            sample = Sample(line.rstrip(), [])
    if sample:
        yield sample


def fits(frames: list[Frame], length: int, matches: Callable[[Frame, int], bool],
         open_ended: bool = False) -> bool:
    """Whether the frames are those of a true stack, but for those that a gap says are missing.

    matches(frame, depth) compares with the true stack, which has `length` frames from the leaf
    outwards, and unknown ones beyond if it is `open_ended`.
    """
    depths = {0}  # How many true frames those seen so far can stand for.
    for frame in frames:
        if not depths or open_ended and length in depths:
            break
        if frame.is_gap:
            depths = set(range(min(depths), length + 1))
        else:
            depths = {depth + 1 for depth in depths if depth < length and matches(frame, depth)}
    return length in depths
