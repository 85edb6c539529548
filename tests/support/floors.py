"""How good stacks must be, and assertions that measure them."""
import collections
import re
import sys

from tests.support import harness
from tools.common.perf_data import PerfData
from tools.stepper import recording, score
from tools.stepper.targets import TARGETS

# In percent of the samples: complete at least, and wrong at most.
Floor = collections.namedtuple("Floor", "complete wrong")
EVERY_INSTRUCTION = Floor(99, 0.2)
SKID = Floor(0, 1)
# The stepper's name for each machine of the reference recordings.
MACHINES = {"amd64": "x86-64", "i386": "i386", "arm64": "aarch64", "armhf": "arm",
            "mipsel": "mipsel", "s390x": "s390x", "ppc64el": "ppc64le"}
STITCHING = ((), ("--no-stitch",))
SKIDS = {"skid": recording.Options(skid=10),
         "skid in registers": recording.Options(skid=10, skid_registers=True)}


def tree_floor(target, tables):
    """For a program of gen_tree.py's on one of the stepper's targets."""
    machine = TARGETS[target].machine
    if tables == "exidx":
        return Floor(90, 1)
    if tables == "none":
        analyzed = machine in ("x86_64", "aarch64", "mips", "mips64")
        return Floor(97, 0.5) if analyzed else Floor(0, 2)
    if machine in ("mips", "mips64", "s390x"):
        return Floor(97, 0.5)
    return {"x86_64": Floor(99.5, 0), "ppc64le": Floor(99, 0.5)}.get(machine, Floor(99.5, 0.2))


def step_floor(target, tables):
    """For any stepped program, judged address by address."""
    return EVERY_INSTRUCTION if tables == "cfi" else tree_floor(target, tables)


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
