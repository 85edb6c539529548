"""How good stacks must be, and assertions that measure them."""
import collections
import re
import sys

from tests.support import harness
from tools.common.perf_data import PerfData
from tools.stepper import recording, score

# In percent of the samples: complete at least, and wrong at most.
Floor = collections.namedtuple("Floor", "complete wrong")
# The stepper's name for each machine of the reference recordings.
MACHINES = {"amd64": "x86-64", "i386": "i386", "arm64": "aarch64", "armhf": "arm",
            "mipsel": "mipsel", "s390x": "s390x", "ppc64el": "ppc64le"}
STITCHING = ((), ("--no-stitch",))
SKIDS = {"skid": recording.Options(skid=10),
         "skid in registers": recording.Options(skid=10, skid_registers=True)}
# The figures of docs/accuracy.md for stepped programs, as (complete, wrong). Without CFI and
# without the C library, every target has (100, 0).
Stepped = collections.namedtuple("Stepped", "cfi libc skid skid_in_registers")
STEPPED = {
    "x86-64": Stepped((99.88, 0.12), (100, 0), (95.41, 0.5), (88.24, 0.7)),
    "i386": Stepped((100, 0), (99.82, 0.13), (96.09, 0.33), (89.48, 0.67)),
    "aarch64": Stepped((100, 0), (99.93, 0.07), (96.5, 0.27), (94.93, 0.71)),
    "arm": Stepped((100, 0), (99.98, 0), (93.35, 0.43), (87.98, 0.32)),
    "mipsel": Stepped((100, 0), (100, 0), (95.96, 0.51), (90.23, 0.4)),
    "mips": Stepped((100, 0), (100, 0), (95.96, 0.51), (89.27, 0.4)),
    "mips64el": Stepped((100, 0), (100, 0), (95.59, 0.35), (92.13, 0.43)),
    "mips64": Stepped((100, 0), None, (95.59, 0.35), (92.07, 0.43)),
    "s390x": Stepped((99.91, 0), (100, 0), (94.49, 0.28), (95.74, 0.51)),
    "ppc64le": Stepped((100, 0), (99.47, 0.07), (90.91, 0.61), (80.19, 1.15)),
    "riscv64": Stepped((100, 0), (100, 0), (95.87, 0.36), (91.98, 0.27)),
}


def just_under(complete, wrong=0):
    """The floor for a published figure. The margin is about one sample of the smallest program."""
    return Floor(max(complete - 0.15, 0), wrong and wrong + 0.05)


def shapes_floor(target, tables):
    """For testdata/steps/shapes.c."""
    return just_under(*STEPPED[target].cfi) if tables == "cfi" else just_under(100)


def libc_floor(target):
    """For a stepped program that uses the C library, some of which has no tables."""
    return just_under(*STEPPED[target].libc)


def skid_floors(target):
    """Yield the name, the options and the floor of each kind of skid."""
    for (name, options), figure in zip(SKIDS.items(), STEPPED[target][2:]):
        yield name, options, just_under(*figure)


def tree_floor(target):
    """For a program of gen_tree.py's, judged by names, whatever tables it has."""
    return just_under(99.8 if target == "i386" else 100)


def cell(complete, wrong):
    return f"{complete:6.2f} /{wrong:5.2f}"


class TestCase(harness.TestCase):
    """Each check returns what it measured as a table's cell, and goes on after a miss."""

    def check_steps(self, folder, floor, *options):
        """Judge a stepped recording against its truth, address by address."""
        script = self.reflame(*score.script_arguments(folder), *options).stdout
        result = score.score(folder, script)
        complete, wrong = result.percent("complete"), result.percent("wrong")
        with self.subTest(folder.name, options=options):
            if complete < floor.complete or wrong > floor.wrong:
                self.fail(f"{result}, against {floor}\n{result.explain(4)}")
        return cell(complete, wrong)

    def check_variant(self, folder, name, options, floor):
        """Rewrite a stepped recording with recording.Options, and judge that."""
        variant = self.scratch / f"{folder.name}, {name}"
        recording.vary(folder, variant, options)
        return self.check_steps(variant, floor)

    def check_names(self, data, floor, *options, scored=85):
        """Judge a recording with score-stacks, by the callers that its functions' names spell."""
        folded = self.reflame("fold", "--weight", "samples", data, *options).stdout
        verdict = self.execute(
            sys.executable, harness.shared("tools", "score-stacks"), "--complete", floor.complete,
            "--wrong", floor.wrong, "--scored", scored, input=folded, status=None)
        with self.subTest(f"{data.parent.name}/{data.name}", stitch="--no-stitch" not in options):
            self.assertEqual(sum(harness.parse_folded(folded).values()),
                             len(PerfData(data).samples()))
            self.assertEqual(verdict.returncode, 0, f"{verdict.stdout.strip()}, against {floor}")
        complete, _, wrong = map(float, re.findall(r"([\d.]+)%", verdict.stdout))
        return cell(complete, wrong)


def print_row(name, *cells):
    harness.figure((f"{name:40}" + "".join(f"{text:>15}" for text in cells)).rstrip())
