"""Run code-oracle, which compares code analysis with a binary's own unwind tables."""
import collections
import json

from tests.support import harness

FLAGS = ("-w", "-fPIC", "-shared", "-nostdlib", "-fexceptions", "-fasynchronous-unwind-tables")


class TestCase(harness.TestCase):
    def compare(self, binary, *flags):
        """Counters of the verdicts at instructions and in calls, and the whole result."""
        result = json.loads(self.execute(harness.BUILD / "code-oracle", *flags, binary).stdout)
        self.assertEqual(result["unseen_calls"], 0, binary)
        return (collections.Counter(result["instructions"]), collections.Counter(result["calls"]),
                result)

    def check_hard_frames(self, compiler, flags, epilogues_are_described):
        library = self.compile(harness.TESTDATA / "code/frames.c", *FLAGS, *flags.split(),
                               compiler=compiler)
        for mode, most_declined in (((), 3), (("--stripped",), 6)):
            instructions, calls, _ = self.compare(library, *mode)
            self.assertGreater(calls.total(), 256)
            self.assertEqual(calls["wrong"], 0, mode)
            self.assertLess(percent(instructions, "decline"), most_declined, mode)
            if epilogues_are_described:
                self.assertEqual(instructions["wrong"], 0, mode)


def percent(counts, verdict):
    return 100 * counts[verdict] / max(counts.total(), 1)
