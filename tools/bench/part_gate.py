"""The regression gate's false alarms and catches on a real program."""
import pathlib
import random
import subprocess

from tools.bench.bench import Bench

RECORDINGS = 20
TRIALS = 200
# Each phase is another library of the system's Python. An argument scales the work of zlib's.
PROGRAM = """
import hashlib, json, random, re, sqlite3, sys, zlib
random.seed(1)
words = ["%x" % random.getrandbits(24) for _ in range(20000)]
text = " ".join(words)
for turn in range(10):
    zlib.compress((text.encode() * 4)[:int(360000 * float(sys.argv[1]))])
    json.loads(json.dumps([{"word": word} for word in words]))
    re.findall(r"(\\d+)[a-f]+", text)
    sorted(words)
    hashlib.sha512(text.encode() * 10)
    base = sqlite3.connect(":memory:")
    base.execute("create table words (word text)")
    base.executemany("insert into words values (?)", [(word,) for word in words[:5000]])
"""


def record(bench: Bench, name: str, factor: float) -> pathlib.Path:
    """Folded counts, which are quicker to read 2,000 times than the recording."""
    for command in (["perf", "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock", "-F",
                     "4999", "--call-graph", "dwarf,4096", "-o", "run.data", "/usr/bin/python3",
                     "-c", PROGRAM, str(factor)],
                    [str(bench.reflame), "fold", "-q", "--weight", "samples", "--no-inline",
                     "run.data", "-o", name]):
        subprocess.run(command, cwd=bench.scratch, env=bench.recorder.environment, check=True)
    return bench.scratch / name


def fails(bench: Bench, before: list[pathlib.Path], after: list[pathlib.Path]) -> bool:
    done = subprocess.run([bench.reflame, "diff", "--fail-over", "10",
                           *(f"--before={run}" for run in before),
                           *(f"--after={run}" for run in after)], capture_output=True)
    if done.returncode not in (0, 3):
        raise RuntimeError(done.stderr)
    return done.returncode == 3


def run(bench: Bench) -> None:
    same, slower = [], []
    for turn in range(RECORDINGS):
        same.append(record(bench, f"same{turn}", 1))
        if turn % 2:
            slower.append(record(bench, f"slower{turn}", 1.3))
    chooser = random.Random(1)
    alarms = caught = alarms_of_one = 0
    for _ in range(TRIALS):
        runs = chooser.sample(same, 10)
        alarms += fails(bench, runs[:5], runs[5:])
        alarms_of_one += fails(bench, runs[:1], runs[5:6])
        caught += fails(bench, runs[:5], chooser.sample(slower, 5))
    print(f"     with one run a side, {100 * alarms_of_one / TRIALS:.1f}% are false alarms")
    bench.expect("false alarms in percent, five runs a side", 100 * alarms / TRIALS, "at most", 5)
    print(f"     {100 * caught / TRIALS:.1f}% of the runs with 30% more work in zlib are caught")
