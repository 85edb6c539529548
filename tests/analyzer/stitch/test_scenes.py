"""Recorded stacks that no dump holds whole. See testdata/walks/stitching.c for the scenes."""
import collections

from tests.support import doctor, harness

SHALLOW, RECURSE, HUGE, FORK = 1, 2, 4, 8
DEPTH = 60


class Scenes(harness.TestCase):
    def play(self, *threads, flags=()):
        """Each thread is the ways of its two callers. Return the share of each caller's deep
        samples that are complete, after checking that none is wrong."""
        program = self.compile(harness.TESTDATA / "walks/stitching.c", "-pthread", *flags)
        self.record([program, *(f"{left:x}{right:x}" for left, right in threads)], "-N",
                    *doctor.BUFFER, frequency=5000)
        deep, complete = collections.Counter(), collections.Counter()
        for stack, weight in self.fold("perf.data").items():
            side = stack[-1].removeprefix("under_")
            if side == stack[-1] or not ("huge" in stack or stack.count("recurse") > 15):
                continue
            deep[side] += weight
            if "[truncated]" not in stack:
                complete[side] += weight
                self.assertEqual(stack[stack.index("alternate") + 1], side, stack[:8])
                self.assertLessEqual(stack.count("recurse"), DEPTH + 1)
        return {side: complete[side] / deep[side] for side in deep}

    def test_recursion_that_is_sampled_at_every_depth_is_continued(self):
        self.assertGreater(self.play((SHALLOW | RECURSE, 0))["left"], 0.9)

    def test_a_caller_that_is_never_seen_does_not_get_the_others_name(self):
        for way in (RECURSE, HUGE):
            self.assertEqual(self.play((SHALLOW | way, way))["right"], 0, way)

    def test_two_callers_that_are_both_seen_are_not_confused(self):
        for way in (RECURSE, HUGE):
            self.assertEqual(self.play((SHALLOW | way, SHALLOW | way)).keys(), {"left", "right"})

    def test_a_huge_frame_with_one_caller_is_bridged(self):
        self.assertGreater(self.play((SHALLOW | HUGE, 0), flags=["-DONE_CALLER"])["left"], 0.9)

    def test_a_child_is_continued_from_its_parent(self):
        shares = self.play((SHALLOW | HUGE | FORK, 0), flags=["-DONE_CALLER"])
        self.assertGreater(shares["left"], 0.9)
        self.play((SHALLOW | HUGE | FORK, HUGE | FORK))

    def test_threads_are_kept_apart_and_the_output_is_the_same_for_any_number_of_jobs(self):
        shares = self.play((SHALLOW | RECURSE, 0), (0, SHALLOW | RECURSE))
        self.assertGreater(min(shares.values()), 0.9)
        outputs = {self.reflame("script", "-v", "-j", jobs).stdout for jobs in (1, 2, 5)}
        self.assertEqual(len(outputs), 1)
