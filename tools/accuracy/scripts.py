"""The samples of a recording, as reflame and perf each see them."""
import pathlib
import re
import subprocess
from collections.abc import Iterator

from tools.common.script_text import Frame, Sample, parse_samples
from tools.workloads.recorder import Recorder

OUTERMOST = re.compile(r"(_start|_dl_start_user|(__GI_)?_*clone3?)$|__libc_start_(call_)?main")


class Scripts:
    def __init__(self, reflame: pathlib.Path, recorder: Recorder):
        self.program = reflame
        self.recorder = recorder

    def read(self, *command: str | pathlib.Path) -> Iterator[Sample]:
        with subprocess.Popen(command, env=self.recorder.environment, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, text=True, errors="replace") as process:
            yield from parse_samples(process.stdout or ())
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)

    def reflame(self, recording: pathlib.Path, *options: str) -> Iterator[Sample]:
        return self.read(self.program, "script", "-q", *options, recording)

    def perf(self, recording: pathlib.Path) -> Iterator[Sample]:
        return self.read("perf", "script", "--no-inline", "--max-stack", "4096", "-i", recording)


def has_gap(frames: list[Frame]) -> bool:
    return any(frame.is_gap for frame in frames)


def perf_completed(frames: list[Frame]) -> bool:
    """perf does not say, so go by names. Reaching the C library's code above main is enough."""
    return any(OUTERMOST.match(frame.name) for frame in frames[-2:])
