"""Annotating python's hottest function, beside perf annotate.

Without a name, reflame shows the hottest function, and perf goes on through all the others. With a
name both show that one, but only reflame unwinds the stacks for the cost beneath each call.
"""
import json
import subprocess

from tools.bench.bench import Bench

PERF_SECONDS = 30  # perf is stopped after this long, which makes the ratio a lower bound.


def run(bench: Bench) -> None:
    recording = bench.recorder.record("python")
    perf = ["perf", "annotate", "--stdio", "-i", str(recording)]
    found = subprocess.check_output([bench.reflame, "annotate", "-q", "--json", "--no-inline",
                                     recording], env=bench.recorder.environment)
    name = json.loads(found)["functions"][0]["name"]
    hottest, named, perfs_named = bench.measure({
        "hottest": [bench.reflame, "annotate", recording],
        "named": [bench.reflame, "annotate", "--function", f"^{name}$", recording],
        "perf": [*perf, "--symbol", name]}).values()
    print(f"     {name} by name: reflame {named}; perf annotate --stdio --symbol: {perfs_named}; "
          f"speed over perf's: {perfs_named.seconds / named.seconds:.2f}")
    perfs = bench.run_once(["sh", "-c", f'timeout {PERF_SECONDS} "$@"; true', "sh", *perf])
    print(f"     reflame annotate: {hottest}; perf annotate --stdio: {perfs}")
    bench.expect("speed of `reflame annotate` over `perf annotate --stdio`",
                 perfs.seconds / hottest.seconds, "at least", 10)
