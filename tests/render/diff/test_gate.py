"""diff: relative changes, several runs a side, --fail-over and --markdown."""
import json
import math

from tests.support import graphs, harness, simulated_runs

TRIALS = 60


def folded(**costs):
    """Stacks under main, with __ between the frames of a key."""
    return "".join(f"main;{stack.replace('__', ';')} {cost}\n" for stack, cost in costs.items())


class TestCase(harness.TestCase):
    def diff(self, before, after, *options, **more):
        """Each side is the text of a run, or a list of them."""
        arguments = []
        for side, runs in ("before", before), ("after", after):
            for index, text in enumerate([runs] if isinstance(runs, (str, bytes)) else runs):
                arguments += [f"--{side}", self.write(f"{side}{index}", text).name]
        return self.reflame("diff", *arguments, *options, **more)

    def table(self, *arguments, **more):
        table = json.loads(self.diff(*arguments, "--json", **more).stdout)
        table["functions"] = {row["name"]: row for row in table["functions"]}
        return table

    def causes(self, before, after, *options, percent=10):
        done = self.diff(before, after, "--fail-over", percent, "--json", *options, status=None)
        gate = json.loads(done.stdout)["gate"]
        self.assertEqual(done.returncode, 3 if gate["regression"] else 0)
        return gate["causes"] if gate["regression"] else None


class RelativeChange(TestCase):
    def test_a_function_that_doubled(self):
        sides = folded(f=500, rest=9500), folded(f=1000, rest=9500)
        change = self.table(*sides, "--no-normalize")["functions"]["f"]["total"]
        self.assertEqual((change["change_percent"], change["relative_percent"]), (5, 100))
        self.assertAlmostEqual(change["relative_error_percent"],
                               2.576 * 200 * math.sqrt(1 / 500 + 1 / 1000), delta=0.05)
        change = self.table(*sides)["functions"]["f"]["total"]
        self.assertEqual((change["relative_percent"], change["cost_relative_percent"]),
                         (90.4762, 100))

    def test_several_runs_give_students_interval(self):
        table = self.table(["f 90000.5\n", "f 100000.5\n", "f 110000.5\n"],
                           ["f 90000.5\n", "f 110000.5\n", "f 100000.5\n"], "--no-normalize")
        # 4.604 is the 99.5th percentile with 4 degrees of freedom.
        self.assertAlmostEqual(table["total"]["relative_error_percent"],
                               4.604 * 10 * math.sqrt(2 / 3), delta=0.05)

    def test_unequal_numbers_of_runs_compare_their_means(self):
        run = folded(f=1000, g=3000)
        self.assertIsNone(self.causes([run], [run] * 3))
        done = self.diff([run] * 3, [run], "--table", "--no-normalize")
        self.assertIn("No function's", done.stdout)
        self.diff([run] * 3, [run], "--no-normalize", status=2)

    def test_function_selects_rows_even_if_unchanged(self):
        table = self.table(folded(f=5, g=5, h=5), folded(f=9, g=5, h=7), "--no-normalize",
                           "--function", "^f$", "--function", "g")
        self.assertEqual(list(table["functions"]), ["f", "g"])

    def test_a_function_matches_itself_across_builds(self):
        for old, new in [("f", "f.constprop.0"), ("f.isra.0", "f.part.3.constprop.1"),
                         ("f.llvm.123", "f.llvm.987"), ("f.lto_priv.0", "f.__uniq.42.llvm.7"),
                         ("f", "f;f.part.0"), ("f", "f;f.cold"), ("f.cold.1", "f"),
                         ("f.12", "f.31"), ("ns::f [clone .isra.0]", "ns::f"),
                         ("f.isra.0_[k]", "f_[k]"),
                         ("A$$Lambda/0x00007f01.run", "A$$Lambda/0x00007fe8.run")]:
            with self.subTest(new):
                done = self.diff(f"top;{old} 900\n", f"top;{new} 900\n", "--fail-over", 1)
                self.assertIn("No function's cost changed", done.stdout)
        self.assertEqual(self.reflame("fold", input="f.isra.0 1\n").stdout, "f.isra.0 1\n")

    def test_dots_of_other_languages_are_no_suffixes(self):
        names = {"main.cold", "main.f.func1.2", "[libz.so.1]", "os.part", "JS:f a.js:1", "zlib.1x"}
        text = "".join(f"{name} 1\n" for name in names)
        self.assertEqual(set(self.table(text, "x 1\n")["functions"]), names | {"x"})


class Gate(TestCase):
    def test_it_compares_costs_and_not_shares(self):
        self.assertEqual(self.causes(folded(f=5000, g=5000), folded(f=6000, g=6000)), ["f", "g"])
        self.assertIsNone(self.causes(folded(f=5000, g=5000), folded(f=5000, g=1000)))

    def test_growth_must_pass_both_the_threshold_and_the_noise(self):
        self.assertEqual(self.causes(folded(f=9000, g=90000), folded(f=10350, g=90000)), ["f"])
        self.assertIsNone(self.causes(folded(f=90000), folded(f=99000)))
        done = self.diff(folded(f=40), folded(f=50), "--fail-over", "10%")
        self.assertIn("There are too few samples to see a growth of 10% in the whole", done.stdout)
        self.assertIn("too few samples", done.stderr)

    def test_noise_is_measured_between_runs(self):
        steady, unsteady = [10000, 10100, 9900], [10000, 14000, 7000]
        for costs, expected in (steady, ["f"]), (unsteady, None):
            sides = [[folded(f=int(cost * factor)) for cost in costs] for factor in (1, 1.2)]
            self.assertEqual(self.causes(*sides), expected)
        self.assertIn("The runs vary too much", self.diff(*sides, "--fail-over", 10).stdout)

    def test_a_changing_machine_hides_no_function_and_blames_none(self):
        def runs(speeds, **factors):
            return [folded(**{f"f{i}": int(5000 * speed * factors.get(f"f{i}", 1))
                              for i in range(20)}) for speed in speeds]
        speeds = [1, 1.15, 0.87, 1.08, 0.93]
        self.assertEqual(self.causes(runs(speeds), runs(speeds, f3=1.3)), ["f3"])
        slower = [speed * 1.12 for speed in speeds]
        self.assertIsNone(self.causes(runs(speeds), runs(slower, f0=0.1, f1=0.1, f2=0.1)))

    def test_small_functions_count_only_if_asked_for(self):
        sides = folded(f=1000, g=1000000), folded(f=3000, g=1000000)
        self.assertIsNone(self.causes(*sides))
        self.assertEqual(self.causes(*sides, "--function", "^f$"), ["f"])
        self.assertIsNone(self.causes(folded(f=20000, g=900000), folded(f=40000, g=900000),
                                      "--function", "^g$"))
        self.assertIn("matches no function",
                      self.diff(*sides, "--fail-over", 10, "--function", "typo", status=1).stderr)

    def test_a_run_that_lacks_samples_does_not_pass(self):
        whole = self.fixture("demo/demo.tar.xz") / "perf.data"
        cut = self.write("cut.data", whole.read_bytes()[:1000000])
        self.assertIn("cannot judge", self.reflame("diff", "--fail-over", 10, whole, cut,
                                                   status=1).stderr)
        samples = "a 1 1.0: 1 cycles:\n\t1 f (/a)\n\n" * 80
        sides = self.write("a", samples), self.write(
            "b", samples + "a 1 1.0: PERF_RECORD_LOST lost 20\n")
        self.assertIn("lost 20.00%",
                      self.reflame("diff", "--fail-over", 10, *sides, status=1).stderr)
        self.reflame("diff", "--fail-over", 25, *sides)

    def test_the_deepest_function_that_explains_it_is_named(self):
        before = folded(run__parse__lex=5000, run__parse=1000, run__draw=5000)
        after = folded(run__parse__lex=9000, run__parse=1010, run__draw=5100)
        self.assertEqual(self.causes(before, after), ["lex"])
        self.assertEqual(self.causes(before, after, "--function", "^run$"), ["lex"])
        done = self.diff(before, after, "--fail-over", 10, status=3)
        self.assertRegex(done.stdout, r"\n  lex: \+80.0% ±\S+, from 5,000 to 9,000, under parse\n")
        self.assertIn("in lex", done.stderr)

    def test_a_caller_of_many_small_functions_is_the_cause(self):
        sides = [folded(rest=90000, **{f"batch__f{i}": cost for i in range(100)})
                 for cost in (100, 150)]
        self.assertEqual(self.causes(*sides), ["batch"])

    def test_a_new_function_fails_but_a_moved_address_does_not(self):
        before = "main;f 90000\nmain;[app+0x1100] 3000\n"
        self.assertIsNone(self.causes(before, before.replace("0x1100", "0x1140")))
        self.assertEqual(self.causes(before, before + "main;check 2000\n"), ["check"])

    def test_a_renamed_function_is_new_and_its_caller_settles_it(self):
        sides = folded(run__old=5000, rest=5000), folded(run__new=5000, rest=5000)
        self.assertIn("renamed", self.diff(*sides, "--fail-over", 10, status=3).stdout)
        self.assertIsNone(self.causes(*sides, "--function", "^run$"))

    def test_growth_in_the_kernel_is_shown_under_the_program(self):
        sample = ("app 1 1.0: 1 cycles:\n\tffffffff81000010 clear_page ([kernel.kallsyms])\n"
                  "\tffffffff81000020 page_fault ([kernel.kallsyms])\n\t10 fill (/app)\n\n")
        rest = "app 1 1.0: 1 cycles:\n\t20 other (/app)\n\n" * 500
        done = self.diff(sample * 100 + rest, sample * 300 + rest, "--fail-over", 10, status=3)
        self.assertRegex(done.stdout, r"\n  clear_page: .*, under fill\n")

    def test_folded_periods_are_not_taken_for_counts(self):
        sides = ["".join(f"main;f{i} {count * 1001001}\n" for i, count in enumerate(counts))
                 for counts in ([1, 1, 2, 3, 5, 8, 9, 20, 30, 40],
                                [1, 2, 1, 3, 7, 8, 9, 24, 30, 38])]
        self.assertIsNone(self.causes(*sides))

    def test_counts_are_not_compared_with_nanoseconds(self):
        text = "app 1 1.0: 1000000 cpu-clock:\n\t10 f (/app)\n\n"
        self.assertIn("--weight samples", self.diff(text, "app;f 9\n", "--fail-over", 10,
                                                    status=1).stderr)
        self.assertIn("runs must be alike", self.diff([text, "app;f 9\n"], text, status=1).stderr)

    def test_usage(self):
        self.write("a", "f 1\n")
        for words, message in [("--fail-over ten a a", "not a percentage"),
                               ("--fail-over -1 a a", "not a percentage"),
                               ("--before a", "--after is missing"),
                               ("--before a a --after a", "its own --before"),
                               ("--before - --after -", "only once"),
                               ("--before a --after a --table -o a", "also an input"),
                               ("--markdown --json a a", "different outputs"),
                               ("--fail-over 5 --folded a a", "different outputs"),
                               ("--function ( a a", "--function"), ("", "too few")]:
            self.assertIn(message, self.reflame("diff", *words.split(), status=2).stderr)


class Markdown(TestCase):
    def test_the_verdict_and_the_table(self):
        done = self.diff(folded(f=5000, g=90000), folded(f=7000, g=90100), "--fail-over", 10,
                         "--markdown", status=3)
        self.assertTrue(done.stdout.startswith("**Regression**"))
        self.assertIn("\n| `f` | 5,000 | 7,000 | +40.0% ±6.7 | +2.11 | +2.11 | **regression** |\n",
                      done.stdout)

    def test_names_stay_in_their_code_spans(self):
        names = [b"operator|", b"a\\|b", b"``@all`` <img>", *graphs.HOSTILE_NAMES]
        text = b"".join(name.replace(b";", b":") + b" 1\n" for name in names)
        rows = self.diff(text, "x 1\n", "--markdown").stdout.splitlines()[4:]
        self.assertEqual(len(rows), len(names) + 1)
        for row in rows:
            self.assertRegex(row, r"^\| (`+)(?!`)((?!\1)(\\\||[^|]))+\1( \| [^|`]*){6}\|$")
        self.assertIn("| `a\\x5c\\|b` |", "".join(rows))


class Simulation(TestCase):
    def test_false_alarms_and_catches(self):
        for shared, own in (0.04, 0), (0, 0.04), (0.04, 0.04):
            alarms = caught = 0
            for seed in range(TRIALS):
                program = simulated_runs.Program(seed, shared_drift=shared, own_drift=own)
                slowed = seed % simulated_runs.FUNCTIONS
                before, same, slower = ([program.run(which) for _ in range(5)]
                                        for which in (None, None, slowed))
                alarms += self.causes(before, same) is not None
                caught += f"f{slowed}" in (self.causes(before, slower) or [])
            harness.figure(f"drift {shared:.0%} shared, {own:.0%} by function: {alarms} false "
                           f"alarms and {caught} caught in {TRIALS}")
            self.assertLessEqual(alarms, 0.05 * TRIALS)
            self.assertGreaterEqual(caught, 0.95 * TRIALS)
