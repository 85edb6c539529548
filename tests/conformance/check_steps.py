"""The floors on programs stepped here, an instruction at a time.

Each architecture gets one optimization level for each program and kind of table, in rotation.
With REFLAME_THOROUGH=1 it gets all of them.
"""
import collections
import concurrent.futures
import os
import sys

from tests.support import floors, harness
from tools.stepper.targets import TARGETS

THOROUGH = bool(os.environ.get("REFLAME_THOROUGH"))
# -O2 is kept in testdata/steps for `make test`.
SHAPES_FLAGS = ("-Os", "-O3", "-O0", "-O1")
TREE_FLAGS = ("-Os", "-O3", "-O2 -static")
BINDING_STEPS = 1500
HOSTED = [target for target in TARGETS if target != "mips64"]

Case = collections.namedtuple("Case", "target tables flags seed")


def cases(all_flags, targets):
    for i, target in enumerate(targets):
        for j, tables in enumerate(["cfi", "none"] + ["exidx"] * (target == "arm")):
            for k, flags in enumerate(all_flags):
                if THOROUGH or k == (i + j) % len(all_flags):
                    yield Case(target, tables, flags, 10 + len(all_flags) * i + k)


class Steps(floors.TestCase):
    def step(self, case, program, *arguments):
        target = TARGETS[case.target]
        harness.need(f"{target.triple}-gcc", target.emulator or "true")
        folder = self.scratch / f"{case.target} {program} {case.tables} {case.flags}"
        self.execute(sys.executable, "-B", "-m", "tools.stepper", "record", case.target,
                     *arguments, "--tables", case.tables, f"--cflags={case.flags}", "-o", folder,
                     cwd=harness.ROOT)
        return folder

    def step_shapes(self, case):
        return self.step(case, "shapes", harness.TESTDATA / "steps" / "shapes.c", "--freestanding")

    def step_tree(self, case):
        generator = harness.shared("recordings", "src", "gen_tree.py")
        source = self.write(f"{case}.c", self.execute(sys.executable, generator, case.seed).stdout)
        return self.step(case, f"tree{case.seed}", source, "1", "--bind-now")

    def step_binding(self, case):
        source = self.write(f"{case}.c", "int main(void) { return 0; }")
        return self.step(case, "binding", source, "--limit", BINDING_STEPS)

    def stepped(self, step, all_cases):
        """Yield each case with its folder, which lasts until the next."""
        self.assertTrue(self.scratch.is_dir())
        with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            for case, folder in zip(all_cases, pool.map(step, all_cases)):
                yield case, folder
                for path in self.scratch.glob(f"{folder.name}*/perf.data"):
                    path.unlink()

    def check_addresses(self, folder, floor):
        return [self.check_steps(folder, floor, *options) for options in floors.STITCHING]

    def check_skids(self, case, folder):
        return [self.check_variant(folder, *skid)
                for skid in floors.skid_floors(case.target) if case.tables == "cfi"]

    def test_shapes(self):
        floors.print_row("% complete / % wrong", "stitched", "--no-stitch", "skid", "skid in regs")
        for case, folder in self.stepped(self.step_shapes, list(cases(SHAPES_FLAGS, TARGETS))):
            floor = floors.shapes_floor(case.target, case.tables)
            floors.print_row(folder.name, *self.check_addresses(folder, floor),
                             *self.check_skids(case, folder))

    def test_trees(self):
        floors.print_row("% complete / % wrong", "stitched", "--no-stitch", "score-stacks", "skid",
                         "skid in regs")
        for case, folder in self.stepped(self.step_tree, list(cases(TREE_FLAGS, HOSTED))):
            sysroot = folder / "sysroot"
            # Much of so short a run is the C library's start, which score-stacks cannot judge.
            by_names = self.check_names(
                folder / "perf.data", floors.tree_floor(case.target), "--no-stitch",
                "--sysroot", sysroot, "--symbol-dir", sysroot, scored=25)
            floor = floors.libc_floor(case.target)
            floors.print_row(folder.name, *self.check_addresses(folder, floor), by_names,
                             *self.check_skids(case, folder))

    def test_lazy_binding(self):
        """Most of these steps are in the loader, below a stub that follows no convention."""
        all_cases = [Case(target, "cfi", "-O2", None) for target in HOSTED]
        for case, folder in self.stepped(self.step_binding, all_cases):
            floor = floors.libc_floor(case.target)
            floors.print_row(folder.name, self.check_steps(folder, floor, "--no-stitch"))
