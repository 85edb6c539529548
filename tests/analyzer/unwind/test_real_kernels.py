"""What real kernels recorded, with registers laid out by them and not by the stepper."""
import collections
import re

from tests.support import floors, harness
from tools.common.perf_data import PerfData

OWN_FUNCTION = re.compile(r"main|n(_\d+)*")


def spelled_stack(function):
    parts = function.split("_")
    return ["main"] + ["_".join(parts[:i + 1]) for i in range(len(parts)) if function != "main"]


class RealKernels(harness.TestCase):
    def test_each_stack_is_the_one_that_its_leaf_spells(self):
        for machine, target in floors.MACHINES.items():
            with self.subTest(machine):
                folder = self.fixture(f"recordings/{machine}.tar.xz")
                stacks = self.fold(folder / "tree.data", "--sysroot", folder / "sysroot")
                samples = len(PerfData(folder / "tree.data").samples())
                self.assertEqual(stacks.total(), samples)
                verdicts = collections.Counter()
                for stack, weight in stacks.items():
                    own = [name for name in stack if OWN_FUNCTION.fullmatch(name)]
                    if own:
                        verdicts[own == spelled_stack(own[-1])] += weight
                self.assertGreater(verdicts.total(), 0.85 * samples)
                self.assertGreaterEqual(100 * verdicts[True] / verdicts.total(),
                                        floors.tree_floor(target).complete)

    def test_the_demo_is_complete_and_named(self):
        folder = self.fixture("demo/demo.tar.xz")
        done = self.reflame("fold", folder / "perf.data", "--symbol-dir", folder / "app")
        self.assertEqual(done.stderr, "")
        stacks = harness.parse_folded(done.stdout)
        self.assertEqual({stack[:3] for stack in stacks}, {("demo", "_start", "run")})
        self.assertNotIn("[", done.stdout)
        self.assertGreater(harness.share(stacks, "draw_fractal", "draw_row", "escape_time"), 0.1)
