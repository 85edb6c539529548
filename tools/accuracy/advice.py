"""Check the doctor's findings on fio, and that its advice on the size of dumps is true."""
import json
import pathlib
import re
import subprocess
from typing import Any

from tools.accuracy.scripts import Scripts
from tools.common.table import percent, print_table


def examine(scripts: Scripts, recording: pathlib.Path, *options: str) -> Any:
    return json.loads(subprocess.check_output(
        [str(scripts.program), "doctor", "-q", "--json", *options, str(recording)],
        env=scripts.recorder.environment))


def causes(report: Any, count: int) -> list[str]:
    return [finding["cause"] for finding in report["findings"][:count]]


def run(scripts: Scripts) -> bool:
    chains = examine(scripts, scripts.recorder.record("fio-fp"))
    dumps = examine(scripts, scripts.recorder.record("fio"), "--no-stitch")
    advised = re.search(r"--call-graph dwarf,(\d+)", json.dumps(dumps["findings"][:2]))
    reports = {"fio-fp": chains, "fio, --no-stitch": dumps}
    if advised:
        size = int(advised[1])
        recording = scripts.recorder.record("fio", variant=f"advised-{size}", dump_size=size)
        reports[f"fio with dwarf,{size}, --no-stitch"] = examine(scripts, recording, "--no-stitch")
    print_table(["doctor", "Complete", "Top findings"],
                [[name, percent(report["complete"], report["samples"]),
                  ", ".join(causes(report, 2))]
                 for name, report in reports.items()])
    *_, last = reports.values()
    return (causes(chains, 1) == ["no-frame-pointer"]
            and sorted(causes(dumps, 2)) == ["stack-dump-too-small", "stripped"]
            and bool(last["complete"] >= 0.99 * last["samples"]))
