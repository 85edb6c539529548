"""Time and peak memory beside perf and samply."""
import statistics

from tools.bench.bench import Bench, Cost, perf_script, samply_import
from tools.common.table import print_table
from tools.workloads.recorder import WORKLOADS

FOLD, PLAIN = "reflame fold --no-inline", "reflame"
SAMPLY, PERF = "samply import --save-only", "perf script --no-inline"


def expect_speed(bench: Bench, costs: dict[str, dict[str, Cost]], ours: str, mean: float,
                 each: float) -> None:
    ratios = {name: cost[SAMPLY].seconds / cost[ours].seconds for name, cost in costs.items()}
    for name, ratio in ratios.items():
        bench.expect(f"speed of `{ours}` over samply's, {name}", ratio, "at least", each)
    bench.expect(f"speed of `{ours}` over samply's, geometric mean",
                 statistics.geometric_mean(ratios.values()), "at least", mean)


def run(bench: Bench) -> None:
    recordings = {workload: bench.recorder.record(workload) for workload in WORKLOADS}
    costs, rows = {}, []
    for name, recording in recordings.items():
        commands = {FOLD: bench.fold(recording), PLAIN: [bench.reflame, recording],
                    PERF: perf_script(recording), SAMPLY: samply_import(recording)}
        costs[name] = bench.measure(commands)
        rows.append([f"{name}, {recording.stat().st_size / 1e6:.0f} MB",
                     *(str(costs[name][tool]) for tool in (FOLD, PLAIN, SAMPLY, PERF))])
    print_table(["Workload", *(f"`{tool}`" for tool in (FOLD, PLAIN, SAMPLY, PERF))], rows)
    over_perf = statistics.geometric_mean(cost[PERF].seconds / cost[FOLD].seconds
                                          for cost in costs.values())
    print(f"     speed of `{FOLD}` over perf's, geometric mean: {over_perf:.2f}")
    expect_speed(bench, costs, FOLD, mean=10, each=6)
    expect_speed(bench, costs, PLAIN, mean=6, each=4)
    for name, cost in costs.items():
        bench.expect(f"memory of `{FOLD}` over samply's, {name}",
                     cost[FOLD].megabytes / cost[SAMPLY].megabytes, "below", 1)
