"""Short recordings of twelve of Debian's programs, beside samply."""
from tools.bench.bench import Bench
from tools.workloads.programs import COMMANDS, PLAIN


def run(bench: Bench) -> None:
    for name in COMMANDS:
        recording = bench.recorder.record_program(name, "plain", *PLAIN)
        bench.expect_no_slower_than_samply(name, recording)
