"""Each export is opened by the viewer that it is for, which must find the stacks of `fold`."""
import base64
import collections
import json
import os
import re
import unittest

from tests.support import browser, conda, harness, views

SPEEDSCOPE = harness.BUILD / "npm/node_modules/speedscope/dist/release/index.html"
GO_PROGRAM = """package main
//go:noinline
func hot(n int) (sum int) { for i := 0; i < n; i++ { sum += i * i }; return }
func main() { println(hot(300000000)) }
"""


class ExportCase(views.TestCase):
    def cases(self):
        """A recording with inlines, kernel frames, deep recursion, a fork and a thread."""
        machine = harness.shared("recordings/amd64")
        return [machine / "cases.data", "--sysroot", machine / "sysroot", "--symbol-dir", machine,
                "--kallsyms", machine / "kallsyms"]

    def export(self, kind, *arguments):
        self.reflame("export", "--format", kind, "-o", kind, *arguments)
        return self.scratch / kind


class Pprof(ExportCase):
    def pprof(self, *arguments):
        done = self.execute(harness.need("go"), "tool", "pprof", *arguments, "pprof")
        self.assertEqual(re.sub("(Main binary filename not|tagfocus:Interp).*\n", "", done.stderr),
                         "")
        return done.stdout

    def traces(self, *options):
        """pprof's stacks, each under the name in its thread label."""
        stacks = collections.Counter()
        for trace in re.split(r"-+\+-+\n", self.pprof("-traces", *options))[1:-1]:
            thread = re.search(r"^ +thread: +(.*)", trace, re.M)[1]
            weight, frames = re.search(r"^ *(\d+)(?:ns)?   (.*)", trace, re.M | re.S).groups()
            frames = [line.strip().removesuffix(" (inline)") for line in frames.splitlines()]
            stacks[tuple(name.replace(";", ":") for name in [thread, *frames[::-1]])] += int(weight)
        return stacks

    def test_stacks_and_threads(self):
        for arguments in self.cases(), self.demo_with_odd_names():
            self.export("pprof", *arguments)
            self.assertEqual(self.traces("-unit=ns"), self.stacks(*arguments))
            self.assertEqual(self.traces("-sample_index=samples"), self.fold(*arguments))

    def test_mappings_build_ids_inlines_and_lines(self):
        self.export("pprof", *self.cases())
        raw = self.pprof("-raw")
        notes = self.execute(harness.need("readelf"), "-n",
                             harness.shared("recordings/amd64/sysroot/app/cases")).stdout
        build_id = re.search(r"Build ID: (\w+)", notes)[1]
        self.assertRegex(raw, rf"\nMappings\n1: \S+ /app/cases {build_id} \[FN\]\[FL\]\[LN\]\[IN\]")
        self.assertRegex(raw, r"M=1 inlined_inner \S*cases.c:[1-9].*\n +inlined_outer \S*cases.c:"
                              r"[1-9].*\n +n_inline \S*cases.c:[1-9]")

    @unittest.skipUnless(os.environ.get("REFLAME_THOROUGH"), "REFLAME_THOROUGH is not set")
    def test_new_go_disassembles_the_sampled_instructions(self):
        go = conda.need("go-new", "bin/go")
        self.write("main.go", GO_PROGRAM)
        for mode in "exe", "pie":
            self.execute(go, "build", f"-buildmode={mode}", "-o", mode, "main.go", timeout=600)
            self.record([f"./{mode}"], call_graph="fp", frequency=500)
            self.export("pprof", "--focus", "main.hot")
            listing = self.execute(go, "tool", "pprof", "-disasm", "main.hot", "pprof",
                                   timeout=600).stdout
            self.assertIn("ROUTINE ======================== main.hot", listing)
            self.assertRegex(listing, r"\dms +[\d.]+ms +[0-9a-f]+: [A-Z]+")

    def test_events_and_thread_ids(self):
        self.export("pprof", self.write("two.txt", views.TWO_EVENTS), "--event", "all")
        self.assertEqual(self.traces("-tagfocus=tid=8"), {("app", "main", "g"): 100})
        self.assertEqual(+self.traces("-sample_index=page-faults"), {("app", "main", "g"): 5})


class Callgrind(ExportCase):
    def annotate(self, *options):
        """The program's total, and the cost of each function that has any."""
        done = self.execute(harness.need("callgrind_annotate"), "--threshold=100", "--auto=no",
                            "--show-percs=no", *options, "callgrind")
        self.assertEqual(done.stderr, "")
        total = re.search(r"^ *([\d,]+) +PROGRAM TOTALS$", done.stdout, re.M)[1]
        costs = collections.Counter()
        for cost, name in re.findall(r"^ *([\d,]+) +\S*?:(.*?) \[\S*\]$", done.stdout, re.M):
            costs[name.replace(";", ":")] += int(cost.replace(",", ""))
        return int(total.replace(",", "")), +costs

    def test_self_and_inclusive_costs(self):
        for arguments in self.cases(), self.demo_with_odd_names():
            self.export("callgrind", *arguments)
            stacks = self.stacks(*arguments)
            self.assertEqual(self.annotate(), (stacks.total(), harness.leaves(stacks)))
            # Folded stacks cannot tell two functions of one name apart, as libc's and the vDSO's.
            rows = self.reflame_json("report", *arguments)["events"][0]["rows"]
            names = collections.Counter(row["name"] for row in rows)
            found, expected = self.annotate("--inclusive=yes")[1], views.totals(stacks)
            for name in (name for name in names if names[name] > 1):
                expected[name] = sum(row["total"] for row in rows if row["name"] == name)
            self.assertEqual(found, expected)

    def test_a_function_that_is_both_outermost_and_called(self):
        self.export("callgrind", self.write("a.folded", "a;b;a 1\nb 2\n"))
        self.assertEqual(self.annotate("--inclusive=yes"), (3, {"all": 3, "a": 1, "b": 3}))

    def test_events(self):
        self.export("callgrind", self.write("two.txt", views.TWO_EVENTS), "--event", "all")
        self.assertEqual(self.annotate("--show=page_faults"), (5, {"g": 5}))


class Speedscope(ExportCase):
    def load_and_save(self, path):
        """speedscope saves what it understood as calls and returns, a form that we do not write."""
        if not SPEEDSCOPE.exists():
            raise unittest.SkipTest("speedscope is not installed: run `make speedscope`")
        encoded = base64.b64encode(path.read_bytes()).decode()
        loader = self.write("load.js", f"speedscope.loadFileFromBase64('a.json', '{encoded}')")
        with browser.Browser() as page:
            page.open(f"{SPEEDSCOPE.as_uri()}#localProfilePath={loader}")
            page.wait_for("document.title.endsWith(' - speedscope')")
            page.evaluate("HTMLAnchorElement.prototype.click = () => {};"
                          "URL.createObjectURL = blob => { window.saved = blob; }; null")
            page.press("s", browser.CONTROL)
            page.wait_for("window.saved")
            saved = json.loads(page.evaluate("saved.text()"))
            self.assertEqual(page.problems, [])
        return saved

    def test_stacks_in_time_order(self):
        saved = self.load_and_save(self.export("speedscope", *self.cases()))
        names = [frame["name"] for frame in saved["shared"]["frames"]]
        stacks, timelines = collections.Counter(), {}
        for profile in saved["profiles"]:
            self.assertEqual((profile["type"], profile["unit"]), ("evented", "nanoseconds"))
            stack, time = [], 0
            timeline = timelines[profile["name"].rpartition("/")[2]] = []
            for event in profile["events"]:
                if event["at"] > time:
                    stacks[tuple(stack)] += event["at"] - time
                    timeline.append(tuple(stack))
                    time = event["at"]
                stack = [*stack, names[event["frame"]]] if event["type"] == "O" else stack[:-1]
            self.assertEqual(time, profile["endValue"])
        self.assertEqual(stacks, views.without_roots(self.stacks(*self.cases())))

        expected = collections.defaultdict(list)
        for sample in self.reflame("script", *self.cases()).stdout.strip().split("\n\n"):
            timeline = expected[re.search(r" (\d+) +[\d.]+:", sample)[1]]
            stack = tuple(re.findall(r"^\t *\w+ (.*?)(?:\+0x\w+)? \(", sample, re.M)[::-1])
            if stack not in timeline[-1:]:
                timeline.append(stack)
        self.assertEqual(timelines, expected)
        self.assertGreaterEqual(len(timelines), 3)
