"""Merging 1,000 and 10,000 partial profiles."""
import pathlib
import subprocess

from tools.bench.bench import Bench

SLICES = 100
FEW, MANY = 1000, 10000


def run(bench: Bench) -> None:
    """Each partial profile is a hundredth of the fio recording, as a rank's is of a job."""
    recording = bench.recorder.record("fio")
    whole = bench.measure({"": [bench.reflame, "export", "--format", "partial", "-j", "1",
                                recording, "-o", "whole.part"]})[""]
    print(f"     one partial profile of {recording.stat().st_size / 1e6:.0f} MB, on one core: "
          f"{whole}, {(bench.scratch / 'whole.part').stat().st_size / 1e3:.0f} KB")
    merged = bench.measure({"": [bench.reflame, "svg", "--merge-inputs", "-j", "1", "-o",
                                 "fleet.svg", *["whole.part"] * SLICES]})[""]
    print(f"     merging {SLICES} of those, on one core: {merged}")
    bench.run_once([bench.reflame, "svg", "--flamechart", recording, "-o", "timed.svg"])
    for index in range(SLICES):
        subprocess.run([bench.reflame, "export", "-q", "--format", "partial", "timed.svg", "--time",
                        f"{index}%,{index + 1}%", "-o", f"{index}.part"], cwd=bench.scratch,
                       check=True)
    parts = [pathlib.Path(f"{index % SLICES}.part") for index in range(MANY)]
    size = sum((bench.scratch / part).stat().st_size for part in parts) / MANY
    few, many = bench.measure({
        str(count): [bench.reflame, "svg", "--merge-inputs", "-o", "fleet.svg", *parts[:count]]
        for count in (FEW, MANY)}).values()
    print(f"     {FEW:,} of {size / 1e3:.1f} KB each: {few}; {MANY:,}: {many}")
    bench.expect("time of 10,000 over that of 1,000", many.seconds / few.seconds, "at most", 11)
    bench.expect("memory of 10,000 over that of 1,000", many.megabytes / few.megabytes,
                 "at most", 1.5)
