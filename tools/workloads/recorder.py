"""Record the real programs that speed and accuracy are measured on.

fio      Debian's stripped fio: kernel frames, and a frame larger than the stack dump
fio-fp   the same with -g: frame-pointer chains through code that has no frame pointers
gxx      a C++ compile: a large stripped binary, deep and varied stacks
python   CPython: many libraries, and many inlined frames where it has debug info
"""
import argparse
import pathlib
import shutil
import subprocess
import sys

from tools.workloads import programs

SOURCES = pathlib.Path(__file__).resolve().parent
DWARF_WORKLOADS = ("fio", "gxx", "python")
WORKLOADS = (*DWARF_WORKLOADS, "fio-fp")


def workload_command(workload: str, seconds: int) -> list[str]:
    if workload == "gxx":
        return ["g++", "-O2", "-c", str(SOURCES / "templates.cpp"), "-o", "/dev/null"]
    if workload == "python":
        # The user's own, which is the more likely to have debug info; it may be behind a shim.
        python = subprocess.check_output(["python3", "-c", "import sys; print(sys.executable)"])
        return [python.decode().strip(), str(SOURCES / "mixed.py"), str(seconds)]
    return ["fio", "--name=a", "--filename=fio.bin", "--size=64m", "--rw=randrw", "--bs=4k",
            "--ioengine=psync", "--time_based", f"--runtime={seconds}", "--output=/dev/null"]


class Recorder:
    """Keeps recordings in a folder, and makes only those that are not there yet."""

    def __init__(self, folder: pathlib.Path):
        self.folder = folder.resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        # Stack dumps can hold the environment. HOME is where perf keeps its build-id cache.
        self.environment = {"PATH": "/usr/bin:/bin", "HOME": str(self.folder)}

    def path(self, name: str) -> pathlib.Path:
        return self.folder / f"{name}.data"

    def record(self, workload: str, *flags: str, variant: str = "", dump_size: int = 8192,
               frequency: int = 4999, seconds: int = 10) -> pathlib.Path:
        """Other than the usual options need a `variant`, which is added to the file's name."""
        graph = f"dwarf,{dump_size}" if workload in DWARF_WORKLOADS else "fp"
        return self.record_command(f"{workload}-{variant}" if variant else workload,
                                   workload_command(workload, seconds),
                                   "-F", str(frequency), "--call-graph", graph, *flags)

    def record_program(self, program: str, variant: str, *flags: str) -> pathlib.Path:
        """One of Debian's programs, whose output and exit status do not matter."""
        programs.write_inputs(self.folder)
        return self.record_command(f"{program}-{variant}", programs.command(program), *flags,
                                   is_quiet=True)

    def record_command(self, name: str, command: list[str], *flags: str,
                       is_quiet: bool = False) -> pathlib.Path:
        path = self.path(name)
        if path.exists():
            return path
        for tool in ("perf", command[0]):
            if not shutil.which(tool, path=self.environment["PATH"]):
                sys.exit(f"{tool} is not installed: run `make setup bench`.")
        print(f"Recording {path}", file=sys.stderr)
        partial = path.with_suffix(".partial")
        partial.unlink(missing_ok=True)
        done = subprocess.run(
            ["perf", "record", "-q", "-m", "4096", "-e", "cpu-clock", *flags, "-o", partial,
             *command],
            cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL,
            capture_output=is_quiet)
        (self.folder / "fio.bin").unlink(missing_ok=True)
        if done.returncode and not (is_quiet and partial.exists() and partial.stat().st_size):
            sys.exit(f"perf could not record {name}. It needs root, or kernel."
                     "perf_event_paranoid at most 1 and 16 MiB of locked memory for each core.")
        return partial.rename(path)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reflame", type=lambda text: pathlib.Path(text).resolve(),
                        default="build/reflame")
    parser.add_argument("--workloads", type=pathlib.Path, default="build/workloads",
                        metavar="FOLDER", help="where recordings are made, or found")
