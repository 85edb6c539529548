"""10 GB of the python workload beside 1 GB."""
import shutil

from tools.bench.bench import Bench
from tools.common.perf_data import PerfData

# With dumps of 8 KiB, a gigabyte in six seconds.
FREQUENCY = 19999
SECONDS = {"1gb": 6, "10gb": 60}
ROOM_NEEDED = 15e9
# "The same rate", with room for the noise of timing.
MAX_TIME_PER_SAMPLE = 1.1


def run(bench: Bench) -> None:
    if (not bench.recorder.path("python-10gb").exists()
            and shutil.disk_usage(bench.recorder.folder).free < ROOM_NEEDED):
        print(f"Not measured: {bench.recorder.folder} needs {ROOM_NEEDED / 1e9:.0f} GB free.")
        return
    recordings = {name: bench.recorder.record("python", variant=name, frequency=FREQUENCY,
                                              seconds=seconds)
                  for name, seconds in SECONDS.items()}
    costs = bench.measure({name: bench.fold(path) for name, path in recordings.items()})
    pace = {}
    for name, path in recordings.items():
        samples = len(PerfData(path).samples())
        pace[name] = costs[name].seconds / samples
        print(f"     {path.stat().st_size / 1e9:.1f} GB, {samples} samples: {costs[name]}")
    bench.expect("memory for the larger over the smaller",
                 costs["10gb"].megabytes / costs["1gb"].megabytes, "at most", 1.5)
    bench.expect("time per sample for the larger over the smaller", pace["10gb"] / pace["1gb"],
                 "at most", MAX_TIME_PER_SAMPLE)
