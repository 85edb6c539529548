"""What the tests that record the programs of testdata/walks share."""
import re

from tests.support import harness

SOURCES = harness.TESTDATA / "walks"


class TestCase(harness.TestCase):
    def stacks(self, command, **how):
        """Each sample's user frames, as text."""
        stacks = self.fold(self.record(command, "-N", frequency=4000, **how), "--only-user",
                           "--no-inline")
        return [";".join(stack[1:]) for stack in stacks.elements()]

    def assert_callers(self, stacks, leaf, pattern):
        found = [stack.removesuffix(";" + leaf) for stack in stacks if stack.endswith(";" + leaf)]
        self.assertTrue(found)
        self.assertEqual({stack for stack in found if not re.fullmatch(pattern, stack)}, set())
