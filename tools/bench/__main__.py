"""Time reflame beside its peers, and check each ratio against its target."""
import argparse
import importlib
import os
import pathlib
import shutil
import sys
import tempfile

from tools.bench.bench import Bench
from tools.workloads import recorder


def main() -> None:
    names = sorted((path.stem.removeprefix("part_")
                    for path in pathlib.Path(__file__).parent.glob("part_*.py")),
                   key=lambda name: (name != "peers", name))
    parser = argparse.ArgumentParser(prog="python3 -m tools.bench", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(names)} (default: all)")
    parser.add_argument("--runs", type=int, default=5, help="how many to take the median of")
    recorder.add_options(parser)
    args = parser.parse_args()
    if not set(args.parts) <= set(names):
        parser.error(f"the parts are {', '.join(names)}")
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    if not shutil.which("time"):
        sys.exit("GNU time is not installed: run `make setup bench`.")

    print(f"{len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}, warm cache, "
          f"medians of {args.runs}")
    with tempfile.TemporaryDirectory(prefix="reflame-bench-") as scratch:
        bench = Bench(args.reflame, recorder.Recorder(args.workloads), pathlib.Path(scratch),
                      args.runs)
        for name in args.parts or names:
            part = importlib.import_module(f"tools.bench.part_{name}")
            print(f"\n## {name}: {(part.__doc__ or '').splitlines()[0]}\n", flush=True)
            part.run(bench)
    sys.exit(f"\nTargets missed: {len(bench.missed)}" if bench.missed else 0)


main()
