"""The tools that judge reflame must themselves notice a wrong stack."""
import unittest

from tests.support import harness
from tools.accuracy import agreement, stitching
from tools.common import rewrite
from tools.common.perf_data import PerfData
from tools.common.script_text import Frame, parse_frame
from tools.stepper import recording, score


def frames(text):
    """A frame for each letter, from the leaf outwards; ? is [skipped], and ! is [truncated]."""
    gaps = {"?": "[skipped]", "!": "[truncated]"}
    return [Frame(16 * ord(letter), gaps.get(letter, letter), "/a") for letter in text]


class Comparing(unittest.TestCase):
    def test_only_a_gap_excuses_missing_frames(self):
        for shown, full, agrees in (
                ("abcd", "abcd", True), ("ab!", "abcd", True), ("a?d", "abcd", True),
                ("abd", "abcd", False), ("abc", "abcd", False), ("abcde", "abcd", False),
                ("ax!", "abcd", False), ("a?x", "abcd", False), ("a?cb!", "abcd", False),
                ("abcxy", "abc!", True), ("abxy", "abc!", False), ("ab", "abc!", False)):
            with self.subTest(shown=shown, full=full):
                self.assertEqual(
                    stitching.agrees(frames(shown), frames(full), stitching.same_place), agrees)

    def test_finds_where_perf_differs(self):
        for ours, theirs, depth in (("abc", "abc", None), ("axc", "abc", 1), ("ab", "abc", 2)):
            self.assertEqual(agreement.first_difference(frames(ours), frames(theirs)), depth)

    def test_reads_names_with_parentheses(self):
        self.assertEqual(parse_frame("\t 1f f<void (int)>+0x2 (/a (deleted))\n"),
                         Frame(0x1f, "f<void (int)>", "/a (deleted)"))


class Stepping(harness.TestCase):
    def setUp(self):
        self.folder = self.fixture("steps/x86-64.tar.xz") / "cfi"
        self.trace = recording.read(self.folder)

    def percent(self, verdict, edit):
        """Score the truth itself, with each sample's lines edited."""
        judge = score.Judge(self.trace, self.folder / "sysroot")
        script = ""
        for step in self.trace.steps:
            lines = [f"\t{at.offset:x} f ({at.path})\n" for at in map(judge.place, step.truth)]
            script += "program 1 0.1:\n" + "".join(edit(lines)) + "\n"
        return score.score(self.folder, script).percent(verdict)

    def test_verdicts(self):
        self.assertEqual(self.percent("complete", lambda lines: lines), 100)
        self.assertEqual(self.percent("cut", lambda lines: [lines[0], "\t0 [truncated] ()\n"]), 100)
        self.assertEqual(self.percent("wrong", lambda lines: lines[:-1]), 100)
        self.assertEqual(self.percent("wrong", lambda lines: lines + lines[-1:]), 100)

    def test_signals_interrupt_many_places(self):
        steps = self.trace.steps
        interrupted = {before.truth[0] for before, step in zip(steps, steps[1:])
                       if step.handling_signal and not before.handling_signal}
        self.assertGreater(len(interrupted), 3)

    def test_skid_crosses_calls_and_returns(self):
        changes = {len(dumped.truth) - len(reported.truth)
                   for reported, dumped in recording.skidded_steps(self.trace.steps, 10)}
        self.assertLessEqual({-1, 0, 1}, changes)

    def test_shortening_keeps_the_start_of_each_dump(self):
        rewrite.shorten_dumps(self.folder / "perf.data", self.scratch / "short.data", 256)
        short = PerfData(self.scratch / "short.data")
        self.assertEqual([short.dump(short.user_state(sample)[1]) for sample in short.samples()],
                         [step.stack[:256] for step in self.trace.steps])
