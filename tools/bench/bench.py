"""What the parts of the benchmark share. A part is a file part_NAME.py here, with `run(bench)`."""
import dataclasses
import operator
import os
import pathlib
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence

from tools.workloads.recorder import Recorder

Command = Sequence[str | pathlib.Path]
RELATIONS = {"at least": operator.ge, "at most": operator.le,
             "above": operator.gt, "below": operator.lt}


@dataclasses.dataclass(frozen=True)
class Cost:
    seconds: float  # Of wall time.
    megabytes: float  # At the peak of the resident set, mapped files included.

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.megabytes:.0f} MB"


@dataclasses.dataclass
class Bench:
    reflame: pathlib.Path
    recorder: Recorder
    scratch: pathlib.Path  # Where commands run. It is removed afterwards.
    runs: int
    missed: list[str] = dataclasses.field(default_factory=list)

    def run_once(self, command: Command) -> Cost:
        # A child of this process would start with its peak memory, so GNU time stands between.
        peak = self.scratch / "peak"
        start = time.perf_counter()
        done = subprocess.run(["time", "-f", "%M", "-o", peak, *command], cwd=self.scratch,
                              env=self.recorder.environment, stdin=subprocess.DEVNULL,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n"
                     + done.stderr.decode(errors="replace"))
        return Cost(seconds, int(peak.read_text()) * 1024 / 1e6)

    def measure(self, commands: Mapping[str, Command]) -> dict[str, Cost]:
        """Run the commands in turns, after a round that warms the cache. Return their medians."""
        rounds = [[self.run_once(command) for command in commands.values()]
                  for _ in range(1 + self.runs)]
        return {name: Cost(statistics.median(cost.seconds for cost in costs),
                           statistics.median(cost.megabytes for cost in costs))
                for name, costs in zip(commands, zip(*rounds[1:]))}

    def fold(self, recording: pathlib.Path, *options: str) -> Command:
        return [self.reflame, "fold", "--no-inline", *options, recording]

    def expect(self, what: str, ratio: float, relation: str, target: float) -> None:
        """Print a ratio beside its target. A miss makes the benchmark end with status 1."""
        met = RELATIONS[relation](ratio, target)
        print(f"{'ok  ' if met else 'MISS'} {what}: {ratio:.2f} ({relation} {target})", flush=True)
        if not met:
            self.missed.append(what)

    def expect_no_slower_than_samply(self, name: str, recording: pathlib.Path) -> None:
        ours, theirs = self.measure({"reflame": self.fold(recording),
                                     "samply": samply_import(recording)}).values()
        print(f"     reflame fold --no-inline: {ours}; samply import --save-only: {theirs}")
        self.expect(f"time over samply's, {name}", ours.seconds / theirs.seconds, "at most", 1)


def samply_import(recording: pathlib.Path) -> Command:
    installed = pathlib.Path(os.environ.get("REFLAME_CONDA", "build/conda"), "samply/bin/samply")
    samply = shutil.which(os.environ.get("SAMPLY", "samply")) or shutil.which(str(installed))
    if not samply:
        sys.exit("samply is not installed: run `make setup bench`, or name it in SAMPLY.")
    return [os.path.abspath(samply), "import", "--save-only", "-o", "profile.json.gz", recording]


def perf_script(recording: pathlib.Path) -> Command:
    return ["perf", "script", "--no-inline", "-i", recording]
