"""What a second thread gains on gxx."""
import os

from tools.bench.bench import Bench

MANY_CORES = 16


def run(bench: Bench) -> None:
    if len(os.sched_getaffinity(0)) < 2:
        print("Not measured: there is only one core.")
        return
    recording = bench.recorder.record("gxx")
    one, two = bench.measure({jobs: bench.fold(recording, "-j", jobs) for jobs in "12"}).values()
    gain = one.seconds / two.seconds
    serial = min(max(2 / gain - 1, 0), 1)
    print(f"     one thread: {one}; two: {two}")
    print(f"     by Amdahl's law {serial:.0%} is serial, and {MANY_CORES} cores would gain at most "
          f"{1 / (serial + (1 - serial) / MANY_CORES):.1f} times")
    bench.expect("speed of two threads over one", gain, "at least", 1.6)
