"""Annotating python's hottest function, beside perf annotate."""
import json
import subprocess

from tools.bench.bench import Bench


def run(bench: Bench) -> None:
    recording = bench.recorder.record("python")
    found = subprocess.check_output([bench.reflame, "annotate", "-q", "--json", "--no-inline",
                                     recording], env=bench.recorder.environment)
    name = json.loads(found)["functions"][0]["name"]
    ours, perfs = bench.measure({
        "reflame": [bench.reflame, "annotate", "--function", f"^{name}$", recording],
        "perf": ["perf", "annotate", "--stdio", "-i", recording, "--symbol", name]}).values()
    print(f"     {name}: reflame annotate: {ours}; perf annotate --stdio: {perfs}")
    bench.expect("speed of annotate over perf's", perfs.seconds / ours.seconds, "at least", 10)
