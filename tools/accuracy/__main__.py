"""Measure reflame's stacks on real programs. See docs/accuracy.md."""
import argparse
import sys
from collections.abc import Callable

from tools.accuracy import advice, agreement, chains, programs, stitching
from tools.accuracy.scripts import Scripts
from tools.workloads import recorder
from tools.workloads.programs import COMMANDS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m tools.accuracy", description=__doc__)
    parser.add_argument("parts", nargs="*",
                        help="advice, agreement, chains, programs, small or stitching "
                        "(default: all)")
    parser.add_argument("--workload", action="append",
                        choices=[*recorder.DWARF_WORKLOADS, *COMMANDS])
    parser.add_argument("--show", type=int, default=0, metavar="N",
                        help="print N examples of each kind of difference")
    recorder.add_options(parser)
    args = parser.parse_args()
    scripts = Scripts(args.reflame, recorder.Recorder(args.workloads))
    chosen = args.workload or [*recorder.DWARF_WORKLOADS, *COMMANDS]
    workloads = [name for name in chosen if name not in COMMANDS]
    debians = [name for name in chosen if name in COMMANDS]
    parts: dict[str, Callable[[], bool]] = {
        "advice": lambda: advice.run(scripts),
        "agreement": lambda: agreement.run(scripts, workloads, args.show),
        "chains": lambda: chains.run(scripts),
        "programs": lambda: programs.run(scripts, debians),
        "small": lambda: programs.run_small(scripts, debians),
        "stitching": lambda: stitching.run(scripts, chosen, args.show)}
    if not set(args.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    missed = [name for name in args.parts or parts if not parts[name]()]
    sys.exit(f"Below the mark: {', '.join(missed)}" if missed else 0)


main()
