"""A recording of one sample."""
from tools.bench.bench import Bench, perf_script
from tools.common.rewrite import keep_middle_sample


def run(bench: Bench) -> None:
    for workload in ("fio", "python"):
        recording = bench.scratch / "one.data"
        keep_middle_sample(bench.recorder.record(workload), recording)
        ours, perfs = bench.measure({"reflame": bench.fold(recording),
                                     "perf": perf_script(recording)}).values()
        print(f"     reflame fold --no-inline: {ours}; perf script --no-inline: {perfs}")
        bench.expect(f"time over perf's, one sample of {workload}", ours.seconds / perfs.seconds,
                     "below", 1)
