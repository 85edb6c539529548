"""Ten times the samples, the processes and the mappings."""
import pathlib
import subprocess

from tools.bench.bench import Bench, Command, Cost
from tools.common.perf_data import PerfData
from tools.workloads.recorder import SOURCES

SECONDS = (2, 20)
CROWDS = {"processes": (1000, 10000), "mappings": (6000, 60000)}
MAX_TIME, MAX_MEMORY = 11, 1.5


def compare(bench: Bench, what: str, commands: list[Command], sizes: list[int]) -> list[Cost]:
    """Two recordings are never exactly ten to one, so the time is scaled to that."""
    costs = list(bench.measure(dict(zip(("small", "large"), commands))).values())
    print("     " + "; ".join(f"{size} {what}: {cost}" for size, cost in zip(sizes, costs)))
    ratio = costs[1].seconds / costs[0].seconds * 10 * sizes[0] / sizes[1]
    bench.expect(f"time for ten times the {what}", ratio, "at most", MAX_TIME)
    return costs


def through_pipe(bench: Bench, recording: pathlib.Path) -> Command:
    stream = bench.scratch / f"{recording.stem}.pipe"
    with stream.open("wb") as file:
        subprocess.run(["perf", "inject", "-i", recording, "-o", "-"], stdout=file, check=True,
                       env=bench.recorder.environment)
    return ["sh", "-c", 'cat "$0" | "$@"', stream, *bench.fold(pathlib.Path("-"))]


def scale_samples(bench: Bench) -> None:
    recordings = [bench.recorder.record("python", variant=f"{seconds}s", seconds=seconds)
                  for seconds in SECONDS]
    sizes = [len(PerfData(path).samples()) for path in recordings]
    for source, commands in (("file", [bench.fold(path) for path in recordings]),
                             ("pipe", [through_pipe(bench, path) for path in recordings])):
        small, large = compare(bench, f"samples from a {source}", commands, sizes)
        bench.expect(f"memory for ten times the samples from a {source}",
                     large.megabytes / small.megabytes, "at most", MAX_MEMORY)
    for stream in bench.scratch.glob("*.pipe"):
        stream.unlink()


def scale_crowds(bench: Bench) -> None:
    program = bench.recorder.folder / "crowd"
    if not program.exists():
        subprocess.run(["cc", "-O2", SOURCES / "crowd.c", "-o", program], check=True)
    for kind, sizes in CROWDS.items():
        recordings = [bench.recorder.record_command(f"{kind}-{size}",
                                                    [str(program), kind, str(size)],
                                                    "-F", "4999", "--call-graph", "dwarf,2048")
                      for size in sizes]
        compare(bench, kind, [bench.fold(path) for path in recordings], list(sizes))


def run(bench: Bench) -> None:
    scale_samples(bench)
    scale_crowds(bench)
