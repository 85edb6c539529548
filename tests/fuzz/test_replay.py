"""Every fuzz target runs on its seeds, which include what fuzzing found earlier."""
from tests.fuzz import run
from tests.support import harness


class Replay(harness.TestCase):
    def replay(self, name):
        run.write_seeds(name, harness.BUILD, self.scratch / "seeds")
        seeds = sorted((self.scratch / "seeds").iterdir())
        self.assertTrue(seeds, f"fuzz_{name}.c has no seeds: see tests/fuzz/fuzz.h")
        self.execute(harness.BUILD / f"tests/fuzz/fuzz_{name}", *seeds)


for target in run.targets():
    setattr(Replay, f"test_{target}", lambda self, name=target: self.replay(name))
