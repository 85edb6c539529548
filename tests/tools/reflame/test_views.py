"""fold, script, report and export from the command line: they all tell of the same samples."""
import collections
import fcntl
import gzip
import json
import os
import pty
import re
import struct
import termios

from tests.support import harness, views


class Folding(views.TestCase):
    def test_outputs_made_apart_add_up_to_one_run(self):
        demo, _, demo_root = self.demo()
        tree = self.fixture("recordings/arm64.tar.xz")
        files = ["--symbol-dir", demo_root, "--symbol-dir", tree]
        inputs = [demo, tree / "tree.data", demo]
        for options in [], ["--label-inputs", "--tid", "--all"], ["--time", "10%,50%"]:
            with self.subTest(options=options):
                together = self.reflame("fold", *inputs, *files, *options).stdout
                parts = [self.reflame("fold", one, *files, *options).stdout for one in inputs]
                self.assertEqual(harness.parse_folded("".join(parts)),
                                 harness.parse_folded(together))
                self.assertEqual(self.reflame("fold", input="".join(parts)).stdout, together)
                lines = together.encode().splitlines()
                self.assertEqual(lines, sorted(lines))

    def test_repeated_filters_add_up(self):
        done = self.reflame("fold", "--focus", "a", "--focus", "b", input="a 1\nb 2\nc 4\n")
        self.assertEqual(done.stdout, "a 1\nb 2\n")
        self.assertIn("the filters keep 3 of 7", done.stderr)

    def test_a_mistake_is_found_before_the_input_is_opened(self):
        for arguments, words in [(["fold", "--pid", "1234"], "--only-pid"),
                                 (["script", "--time", "3"], "--time"),
                                 (["report", "--callers", "("], "--callers"),
                                 (["report", "--by", "thread", "--callees", "f"], "--focus"),
                                 (["export"], "pprof, speedscope, callgrind or partial")]:
            with self.subTest(arguments=arguments):
                self.assertIn(words, self.reflame(*arguments, "absent.data", status=2).stderr)


class EveryCommand(views.TestCase):
    def test_filters_have_the_same_effect(self):
        demo = self.demo()
        everything = self.stacks(*demo)
        for options in (["--focus", "sort", "--ignore", "insertion"], ["--hide", "^parse"],
                        ["--collapse-recursion"], ["--time", "20%,40%"], ["--all"], ["--lines"]):
            with self.subTest(options=options):
                stacks = self.stacks(*demo, *options)
                self.assertNotEqual(stacks, everything)
                script = self.reflame("script", *demo, *options).stdout
                self.assertEqual(self.stacks(input=script), stacks)

                stacks = views.without_roots(stacks)
                rows = self.reflame_json("report", *demo, *options)["events"][0]["rows"]
                self.assertEqual({row["name"]: row["total"] for row in rows}, views.totals(stacks))
                self.assertEqual({row["name"]: row["self"] for row in rows if row["self"]},
                                 harness.leaves(stacks))
                export = self.reflame("export", "--format=speedscope", "-o-", *demo, *options)
                self.assertEqual(views.speedscope_stacks(export.stdout), stacks)

    def test_all_events_are_kept_apart(self):
        arguments = [self.write("two.txt", views.TWO_EVENTS), "--event", "all"]
        self.assertEqual(self.reflame("fold", *arguments).stdout,
                         "cycles;app;main;f 300\ncycles;app;main;g 100\npage-faults;app;main;g 5\n")
        shares = {event["name"]: {row["name"]: row["self_percent"] for row in event["rows"]}
                  for event in self.reflame_json("report", *arguments)["events"]}
        self.assertEqual(shares, {"cycles": {"main": 0, "f": 75, "g": 25},
                                  "page-faults": {"main": 0, "g": 100}})
        export = self.reflame("export", "--format=speedscope", "-o-", *arguments).stdout
        self.assertEqual([profile["name"] for profile in json.loads(export)["profiles"]],
                         ["app 7/7, cycles", "app 7/8, cycles", "app 7/7, page-faults"])
        self.assertEqual(self.reflame("script", *arguments).stdout.count(" page-faults: \n"), 1)

    def test_any_bytes_in_names_are_text(self):
        odd = self.demo_with_odd_names()
        shown = "<a>&]]>\"':\\x0a\\x1b[2J\\xc2\\x9b\\xff"
        stacks = self.stacks(*odd)
        self.assertEqual({stack[0] for stack in stacks}, {"#:\\x0a\\x1b\\xff"})
        self.assertIn(shown, harness.leaves(stacks))
        for command in (["script", "-v"], ["report", "--tid"], ["report", "--json"],
                        ["export", "--format=speedscope"], ["export", "--format=callgrind"]):
            with self.subTest(command=command):
                text = self.reflame(*command, *odd, "-o-", binary=True).stdout.decode()
                self.assertIn("[2J", text)
                self.assertNotRegex(text, "[\0-\x08\x0b-\x1f\x7f-\x9f]")
        rows = self.reflame_json("report", *odd)["events"][0]["rows"]
        self.assertIn(views.ODD_NAME.decode(errors="backslashreplace"),
                      [row["name"] for row in rows])


class Script(views.TestCase):
    def test_verbose_tells_how_frames_were_found(self):
        text = self.reflame("script", "-v", "--no-inline", *self.demo()).stdout
        self.assertRegex(text, r"\n\t +\w+ merge\+0x\w+ \(\S*/demo\) \[sampled\]"
                               r"\n\t +\w+ merge_sort\+0x\w+ \(\S*/demo\) \[cfi\]\n")

    def test_sums_are_refused(self):
        self.assertIn("not single ones", self.reflame("script", input="a 1\n", status=1).stderr)

    def test_a_refused_graph_is_named_and_not_what_it_was_drawn_from(self):
        self.reflame(self.write("stacks.folded", "a 1\n"), "-o", "graph.svg")
        self.assertIn("graph.svg: holds sums", self.reflame("script", "graph.svg", status=1).stderr)


class BesidePerf(views.TestCase):
    def record_demo(self):
        """With no C library and with .eh_frame_hdr, perf's stacks are complete too."""
        steps = harness.TESTDATA / "steps"
        program = self.compile(harness.TESTDATA / "demo/demo.c", steps / "start.c", f"-I{steps}",
                               "-ffreestanding", "-nostdlib", "-static", "-Wl,--eh-frame-hdr",
                               "-fno-optimize-sibling-calls")
        self.record([program], "--all-user", "--sample-cpu", frequency=500)

    def test_script_prints_the_same_bytes(self):
        self.record_demo()
        for ours, perfs in ([], []), (["--pid"], ["-F", "+pid"]):
            expected = self.execute(harness.need("perf"), "script", "--no-inline", *perfs).stdout
            printed = self.reflame("script", "--no-inline", *ours).stdout
            # perf's versions differ in the width of the ids.
            for sample, perfs_sample in zip(printed.split("\n\n"), expected.split("\n\n"),
                                            strict=True):
                first, _, frames = sample.partition("\n")
                perfs_first, _, perfs_frames = perfs_sample.partition("\n")
                self.assertEqual((first.split(), frames), (perfs_first.split(), perfs_frames))

    def test_report_has_the_percentages_of_perf_report(self):
        self.record_demo()
        text = self.execute(harness.need("perf"), "report", "--children", "--no-inline", "--stdio",
                            "-g", "none", "--sort", "symbol").stdout
        expected = {name: (float(total), float(own)) for total, own, name in
                    re.findall(r"^ +([\d.]+)% +([\d.]+)% +\[\.\] (\w+)", text, re.M)}
        rows = self.reflame_json("report", "--no-inline")["events"][0]["rows"]
        self.assertEqual({row["name"] for row in rows}, set(expected))
        self.assertLessEqual({"_start", "merge_sort", "parse_sum"}, set(expected))
        for row in rows:
            total, own = expected[row["name"]]
            self.assertAlmostEqual(row["total_percent"], total, delta=0.0051, msg=row["name"])
            self.assertAlmostEqual(row["self_percent"], own, delta=0.0051, msg=row["name"])


class Report(views.TestCase):
    def test_callers_agree_with_folded_stacks(self):
        demo = self.demo()
        callers = collections.Counter()
        for stack, weight in self.stacks(*demo).items():
            for caller in {a for a, b in zip(stack, stack[1:]) if b == "parse_sum"}:
                callers[caller] += weight
        [row] = self.reflame_json("report", "--callers", "_sum$", *demo)["events"][0]["rows"]
        self.assertEqual({caller["name"]: caller["total"] for caller in row["callers"]}, callers)
        self.assertEqual(len(callers), 2)

    def test_lines_are_those_of_the_source(self):
        source = (harness.TESTDATA / "demo/demo.c").read_text().split("\n")
        rows = self.reflame_json("report", "--by", "line", *self.demo())["events"][0]["rows"]
        self.assertEqual({source[row["line"] - 1].strip() for row in rows
                          if row["name"].startswith("draw_fractal:demo.c:") and not row["self"]},
                         {"draw_row(row);"})

    def test_it_fits_a_terminal_and_a_pipe_gets_everything(self):
        stacks = self.write("a.folded", "".join(f"{'long' * 50}{i} 1\n" for i in range(40)))
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
        self.reflame("report", stacks, stdout=terminal)
        shown = b""
        while b"more" not in shown:
            shown += os.read(screen, 4096)
        self.assertEqual(max(map(len, shown.splitlines())), 60)
        self.assertIn(b"and 10 more", shown)
        self.assertEqual(self.reflame("report", stacks).stdout.count("long" * 50), 40)

    def test_it_says_why_a_table_is_poor(self):
        for options, words in [(["--callers", "x"], "no name matches"),
                               (["--by", "line"], "no source lines"),
                               (["--by", "object"], "names no objects")]:
            self.assertIn(words, self.reflame("report", *options, input="a;b 1\n").stderr)

    def test_the_first_frame_of_folded_stacks_is_the_thread(self):
        report = self.reflame_json("report", "--by", "thread", input="a;f 1\nb;f 2\na;g 0.5\n")
        self.assertEqual([(row["name"], row["total"]) for row in report["events"][0]["rows"]],
                         [("b", 2), ("a", 1.5)])


class Export(views.TestCase):
    def test_each_format_names_its_file(self):
        stacks = self.write("a.folded", "main;work 1\n")
        for kind, name in [("pprof", "profile.pb.gz"), ("speedscope", "profile.speedscope.json"),
                           ("callgrind", "callgrind.out.reflame")]:
            self.assertIn(name, self.reflame("export", "--format", kind, stacks).stderr)
            data = (self.scratch / name).read_bytes()
            self.assertIn(b"work", gzip.decompress(data) if kind == "pprof" else data)

    def test_scaling_of_fractions_is_told(self):
        done = self.reflame("export", "--format", "callgrind", input="a 0.25\nb 1\n")
        scale = int(re.search(r"multiplied by (\d+)", done.stderr)[1])
        self.assertIn(f"summary: {scale * 5 // 4}\n", done.stdout)

    def test_nothing_to_export_leaves_the_old_file(self):
        old = self.write("old", "kept")
        done = self.reflame("export", "--format", "pprof", "--focus", "x", "-o", old,
                            input="a 1\n", status=1)
        self.assertIn("keep 0 of 1", done.stderr)
        self.assertEqual(old.read_text(), "kept")
