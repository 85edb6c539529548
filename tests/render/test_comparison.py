"""reflame diff."""
import collections
import json
import random

from tests.support import graphs, harness

BEFORE = "main;parse;old 400\nmain;parse 200\nmain;draw 200\nmain;idle 1200\n"
AFTER = "main;parse 100\nmain;draw 200\nmain;draw;new 90\nmain;idle 610\n"


def tint(box):
    red, _, blue = bytes.fromhex(box.fill[1:])
    return "grey" if red == blue else "red" if red > blue else "blue"


class Comparing(harness.TestCase):
    def diff(self, *options, before=BEFORE, after=AFTER, **more):
        return self.reflame("diff", self.write("a", before), self.write("b", after), *options,
                            **more)

    def draw(self, *options, **texts):
        return graphs.Picture(self.diff("-o", "-", *options, **texts).stdout)

    def functions(self, *options, **texts):
        table = json.loads(self.diff("--json", *options, **texts).stdout)
        return {function.pop("name"): function for function in table["functions"]}

    def test_colour_follows_total_cost_and_what_vanished_stays(self):
        self.assertIn("diff.svg", self.diff().stderr)
        picture = graphs.Picture((self.scratch / "diff.svg").read_text())
        self.assertEqual({box.name: tint(box) for box in picture.boxes},
                         {"all": "grey", "main": "grey", "idle": "grey", "parse": "blue",
                          "old": "blue", "draw": "red", "new": "red"})
        old = picture.box("old")
        self.assertEqual(old.details, "0 samples, 0.00%; -20.00%)\nBefore: 400 samples, 20.00%")
        self.assertIn("gone", old.classes)
        self.assertAlmostEqual(old.width + 1, 1176 * 0.1)
        self.assertIn("within noise", picture.box("idle").details)

    def test_negate_swaps_the_hues(self):
        picture = self.draw("--negate")
        self.assertEqual([tint(picture.box(name)) for name in ("old", "new")], ["red", "blue"])

    def test_without_normalizing_the_whole_changes(self):
        self.assertEqual(tint(self.draw("--no-normalize").box("main")), "blue")
        self.assertEqual(self.functions("--no-normalize")["main"]["total"]["change_percent"], -50)

    def test_the_same_shares_are_no_change(self):
        done = self.diff("--table", before="a 1\nb 2\n", after="a 7\nb 14\n")
        self.assertIn("No function's cost changed", done.stdout)

    def test_noise_depends_on_the_number_of_samples(self):
        for factor, is_real in [(1, False), (100, True)]:
            found = self.functions(before=f"a {50 * factor}\nb {50 * factor}\n",
                                   after=f"a {55 * factor}\nb {45 * factor}\n")
            self.assertEqual(found["a"]["total"]["beyond_noise"], is_real)

    def test_two_samplings_of_one_program_are_nearly_all_noise(self):
        rng = random.Random(1)
        before, after = (graphs.folded_text(collections.Counter(
            (f"f{rng.randrange(400)}",) for _ in range(count))) for count in (20000, 30000))
        found = self.functions(before=before, after=after)
        self.assertGreater(len(found), 350)
        self.assertLess(sum(row["total"]["beyond_noise"] for row in found.values()), 12)

    def test_the_table_counts_recursion_once(self):
        stacks = [graphs.random_stacks(seed) for seed in (1, 2)]
        found = self.functions(before=graphs.folded_text(stacks[0]),
                               after=graphs.folded_text(stacks[1]))
        self.assertEqual(set(found), {name for side in stacks for stack in side for name in stack})
        for name, row in found.items():
            for side, key in zip(stacks, ("before", "after")):
                self.assertEqual(row["total"][key], sum(w for s, w in side.items() if name in s))
                self.assertEqual(row["self"][key], harness.leaves(side)[name])

    def test_the_table_starts_with_the_largest_change(self):
        rows = [line.split() for line in self.diff("--table").stdout.splitlines()[6:]]
        self.assertEqual([row[-1] for row in rows], ["old", "parse", "draw", "new", "idle"])
        self.assertEqual(rows[1], "30.00% 10.00% -20.00 10.00% 10.00% 0.00 -66.7% ±8.7 +0.0% ±29.9 "
                                  "parse".split())
        self.assertEqual(rows[4][2], "+1.00~")
        self.assertIn("and 3 more", self.diff("--table", "--limit", 2).stdout)

    def test_folded_has_two_columns(self):
        self.assertEqual(self.diff("--folded").stdout,
                         "main;draw 100 200\nmain;draw;new 0 90\nmain;idle 600 610\n"
                         "main;parse 100 100\nmain;parse;old 200 0\n")
        done = self.diff("--folded", "--no-normalize", before="a 0.25\n", after="a 3\n")
        self.assertEqual(done.stdout, "a 0.25 3\n")

    def test_two_columns_are_drawn_as_a_comparison(self):
        columns = self.diff("--folded", "--no-normalize").stdout
        self.assertEqual(graphs.Picture(self.reflame(input=columns).stdout).boxes,
                         self.draw("--no-normalize").boxes)
        self.assertIn("time order", self.reflame("--flamechart", input=columns, status=2).stderr)

    def test_a_recording_against_its_own_folded_stacks_and_graph(self):
        demo = self.fixture("demo/demo.tar.xz")
        options = [demo / "perf.data", "--symbol-dir", demo]
        for command in ("fold", "svg"):
            self.reflame(command, *options, "-o", "old")
            self.assertIn("No function's", self.reflame("diff", "--table", "old", *options).stdout)

    def test_names_match_their_spelling_in_folded_stacks(self):
        script = "a;b 1 1.0: 5 cycles:\n\t10 <[u8; 4]>::sum (/app)\n"
        folded = self.reflame("fold", input=script).stdout
        for sides in ({"before": folded, "after": script}, {"before": script, "after": folded}):
            self.assertIn("No function's", self.diff("--table", **sides).stdout)
            self.assertEqual([box.name for box in self.draw(**sides).boxes],
                             ["all", "a:b", "<[u8: 4]>::sum"])
        self.assertIn("<[u8; 4]>::sum", self.functions("--no-normalize", before=script,
                                                       after=script.replace(" 5 ", " 9 ")))

    def test_filters_apply_to_both(self):
        self.assertEqual(self.diff("--folded", "--no-normalize", "--focus", "parse", "--hide",
                                   "old").stdout, "main;parse 600 100\n")

    def test_different_events(self):
        cycles, faults = (f"app 1 1.0: 5 {event}:\n\t10 f (/app)\n"
                          for event in ("cycles", "faults"))
        self.assertIn("different events", self.diff(before=cycles, after=faults).stderr)
        done = self.diff("--no-normalize", before=cycles, after=faults, status=1)
        self.assertIn("counts cycles", done.stderr)
        done = self.diff("--event", "all", before=cycles + faults, after=faults, status=2)
        self.assertIn("--event NAME", done.stderr)

    def test_names_are_safe_in_every_output(self):
        text = b"".join(name.replace(b";", b":") + b" 1\n" for name in graphs.HOSTILE_NAMES)
        for option in ("--table", "--folded", "--json", "-o-"):
            output = self.diff(option, before=text, binary=True).stdout.decode()
            self.assertNotRegex(output, "[\0-\x09\x0b-\x1f\x7f\u202e]")
        self.assertEqual(len(self.functions(before=text, after="x 1\n")),
                         len(graphs.HOSTILE_NAMES) + 1)

    def test_two_outputs_are_a_usage_error(self):
        self.diff("--table", "--folded", status=2)
