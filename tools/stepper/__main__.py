"""Step a program into a recording with a sample at each instruction, and score reflame on it.

See docs/testing.md.
"""
import argparse
import pathlib
import shlex
import subprocess

from tools.stepper import build, recording, score, tracer
from tools.stepper.targets import TARGETS
from tools.stepper.trace import PROGRAM_PATH


def record(args: argparse.Namespace) -> None:
    sysroot = args.folder / "sysroot"
    build.compile_program(args.target, args.source, sysroot / PROGRAM_PATH[1:], args.tables,
                          args.freestanding, shlex.split(args.cflags))
    trace = tracer.trace_program(args.target, sysroot, args.arguments, args.limit,
                                 args.signal_interval, args.bind_now)
    recording.write(trace, args.folder, recording.Options(dump_size=args.dump_size))


def vary(args: argparse.Namespace) -> None:
    recording.vary(args.original, args.folder, recording.Options(
        args.dump_size, args.skid, args.skid_registers, args.wide_kernel))


def judge(args: argparse.Namespace) -> None:
    command = [args.reflame, *score.script_arguments(args.folder)]
    if args.no_stitch:
        command.append("--no-stitch")
    script = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    result = score.score(args.folder, script)
    print(f"{result}\n{result.explain(args.show)}".strip())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m tools.stepper", description=__doc__)
    commands = parser.add_subparsers(required=True)

    recorder = commands.add_parser("record", help="compile a C file and step through it")
    recorder.set_defaults(run=record)
    recorder.add_argument("target", choices=TARGETS)
    recorder.add_argument("source", type=pathlib.Path)
    recorder.add_argument("arguments", nargs="*", help="for the program")
    recorder.add_argument("--tables", choices=build.TABLE_FLAGS, default="cfi")
    recorder.add_argument("--freestanding", action="store_true",
                          help="link with testdata/steps/start.c in place of the C library")
    recorder.add_argument("--cflags", default="", help="as in --cflags='-Os -static'")
    recorder.add_argument("--bind-now", action="store_true",
                          help="have the loader bind all symbols before the first step")
    recorder.add_argument("--limit", type=int, default=100000, help="the most steps to take")
    recorder.add_argument("--signal-interval", type=int, default=200, metavar="STEPS",
                          help="how often to repeat the program's signals; 0 for never")

    varier = commands.add_parser("vary", help="rewrite a recording as another machine would")
    varier.set_defaults(run=vary)
    varier.add_argument("original", type=pathlib.Path)
    varier.add_argument("--skid", type=int, default=0, metavar="MOST",
                        help="take each sample's address from 1 to MOST instructions earlier")
    varier.add_argument("--skid-registers", action="store_true",
                        help="put that address among the registers too, as mainline kernels do")
    varier.add_argument("--wide-kernel", action="store_true",
                        help="record a 32-bit program as a 64-bit kernel does")

    for writer in (recorder, varier):
        writer.add_argument("--dump-size", type=int, default=recording.Options.dump_size,
                            metavar="BYTES")
        writer.add_argument("-o", dest="folder", type=pathlib.Path, required=True)

    scorer = commands.add_parser("score", help="compare reflame's stacks with the truth")
    scorer.set_defaults(run=judge)
    scorer.add_argument("folder", type=pathlib.Path)
    scorer.add_argument("--reflame", default="build/reflame")
    scorer.add_argument("--no-stitch", action="store_true")
    scorer.add_argument("--show", type=int, default=10, metavar="KINDS",
                        help="how many kinds of miss to show")

    args = parser.parse_args()
    args.run(args)


main()
