"""What a second thread gains, and what the critical path says of more."""
import os
import re
import statistics
import subprocess

from tools.bench.bench import Bench, Command

MANY_CORES = 16


def work_and_path(bench: Bench, command: Command) -> tuple[float, float]:
    """The CPU seconds of all tasks, and of the longest chain of them: see base/critical_path.h."""
    runs = []
    for _ in range(bench.runs):
        done = subprocess.run([*command, "-j", str(MANY_CORES)], cwd=bench.scratch, check=True,
                              env={**bench.recorder.environment, "REFLAME_CRITICAL_PATH": "1"},
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        runs.append(re.findall(r"work: ([\d.]+) s; critical path: ([\d.]+) s", done.stderr)[0])
    work, path = (statistics.median(map(float, column)) for column in zip(*runs))
    return work, path


def gain_range(work: float, path: float, cores: int) -> str:
    """Brent's bounds for a scheduler that leaves no core idle while a task is ready."""
    return f"{work / (path + (work - path) / cores):.2f} to {min(cores, work / path):.2f}"


def twice_at_once(command: Command) -> Command:
    """Two runs that share nothing but the machine: the most that its second core can give."""
    return ["sh", "-c", '"$@" & "$@" && wait $!', "sh", *command]


def run(bench: Bench) -> None:
    if len(os.sched_getaffinity(0)) < 2:
        print("Not measured: there is only one core.")
        return
    for workload in ("gxx", "python"):
        recording = bench.recorder.record(workload)
        for name, command in (("fold --no-inline", bench.fold(recording)),
                              ("svg", [bench.reflame, recording])):
            alone = [*command, "-j", "1"]
            one, two, both = bench.measure({"one": alone, "two": [*command, "-j", "2"],
                                            "both": twice_at_once(alone)}).values()
            work, path = work_and_path(bench, command)
            print(f"     {workload}, {name}: one thread {one}; two {two}; gain "
                  f"{one.seconds / two.seconds:.2f}, and of two separate runs "
                  f"{2 * one.seconds / both.seconds:.2f}\n"
                  f"       work {work:.3f} s over critical path {path:.3f} s is {work / path:.2f}, "
                  f"which projects {gain_range(work, path, 2)} for two cores and "
                  f"{gain_range(work, path, MANY_CORES)} for {MANY_CORES}")
            if name != "svg":
                bench.expect(f"speed of two threads over one, {workload}",
                             one.seconds / two.seconds, "at least", 1.8)
            elif workload == "gxx":
                bench.expect("work over the critical path, gxx", work / path, "at least", 10)
