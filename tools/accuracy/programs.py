"""Complete stacks on Debian's programs: beside perf, after advice, and in less space."""
import pathlib
import re
import statistics
import subprocess
from typing import Any

from tools.accuracy.advice import examine
from tools.accuracy.scripts import Scripts, perf_completed
from tools.common.table import print_table
from tools.workloads.programs import FREQUENCY, PLAIN

LARGE_DUMPS = ("-e", "task-clock/freq=49,call-graph=dwarf,stack-size=65528/")
PAIRED = (*PLAIN, *LARGE_DUMPS)
# At perf's default rate, a few large dumps weigh little, so the others can be small.
DEFAULT = ("--call-graph", "dwarf")
SMALL = ("--call-graph", "dwarf,1024", *LARGE_DUMPS)
COMPRESSED = ("-F", str(FREQUENCY), "--call-graph", "dwarf,65528", "-z", "--buildid-mmap")
STACK_CAUSES = {"stack-dump-too-small", "stack-unreadable", "no-unwind-info", "analysis-limit",
                "goroutine-stack-missing"}
MIN_ADVISED, MAX_GROWTH = 90, 2


def complete(report: Any) -> float:
    return float(100 * report["complete"] / report["samples"])


def bytes_per_sample(recording: pathlib.Path, report: Any) -> float:
    return float(recording.stat().st_size / report["samples"])


def advised_line(report: Any) -> str | None:
    """The first command of the largest finding on stacks, if that is a notable one and records."""
    for finding in report["findings"]:
        if finding["cause"] in STACK_CAUSES and finding["samples"] > report["samples"] / 100:
            commands = [line for line in finding["fix"].split("\n") if not line.startswith("#")]
            return commands[0] if commands and commands[0].startswith("perf record") else None
    return None


def follow(scripts: Scripts, name: str, line: str) -> pathlib.Path:
    target = scripts.recorder.path(f"{name}-advised")
    subprocess.run(["bash", "-c", re.sub(r" -o \S+\.partial", f" -o {target.name}", line, 1)],
                   cwd=scripts.recorder.folder, env=scripts.recorder.environment,
                   stdin=subprocess.DEVNULL, capture_output=True, check=False)
    target.with_suffix(".data.old").unlink(missing_ok=True)
    return target


def print_with_mean(heading: list[str], rows: dict[str, list[float]],
                    notes: dict[str, str]) -> None:
    rows = {**rows, "Mean": [statistics.mean(column) for column in zip(*rows.values())]}
    print_table(heading, [[name, *(f"{share:.1f}%" for share in row), notes.get(name, "")]
                          for name, row in rows.items()])


def run(scripts: Scripts, names: list[str]) -> bool:
    rows, notes, passed = {}, {}, True
    for name in names:
        plain = scripts.recorder.record_program(name, "plain", *PLAIN)
        paired = scripts.recorder.record_program(name, "paired", *PAIRED)
        report = examine(scripts, plain)
        perfs = [perf_completed(sample.frames) for sample in scripts.perf(plain)]
        rows[name] = [100 * statistics.mean(perfs),
                      complete(examine(scripts, plain, "--no-stitch")), complete(report),
                      complete(examine(scripts, paired))]
        if line := advised_line(report):
            again = follow(scripts, name, line)
            after = examine(scripts, again)
            growth = bytes_per_sample(again, after) / bytes_per_sample(plain, report)
            notes[name] = f"{complete(after):.1f}% in {growth:.2f} times the bytes"
            if "dwarf" in line:
                passed &= complete(after) >= MIN_ADVISED and growth <= MAX_GROWTH
    print_with_mean(["Program", "perf", "--no-stitch", "reflame", "With large dumps",
                     "After the doctor's line"], rows, notes)
    return passed


def run_small(scripts: Scripts, names: list[str]) -> bool:
    rows, notes = {}, {}
    for name in names:
        recordings = [scripts.recorder.record_program(name, variant, *flags)
                      for variant, flags in (("default", DEFAULT), ("small", SMALL),
                                             ("compressed", COMPRESSED))]
        reports = [examine(scripts, recording) for recording in recordings]
        rows[name] = [complete(report) for report in reports]
        usual, *others = map(bytes_per_sample, recordings, reports)
        notes[name] = ", ".join(f"{100 * size / usual:.0f}%" for size in others)
    print_with_mean(["Program", "8 KiB", "1 KiB and large dumps", "64 KiB with -z",
                     "Sizes of those two"], rows, notes)
    return True
