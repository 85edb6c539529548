"""Flame graphs as input."""
import base64
import collections
import gzip
import pathlib
import re
import unittest
import zlib

from tests.support import graphs, harness

FLAMEGRAPH_PL = pathlib.Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
PART = re.compile("(?<=<reflame:part>).*(?=</reflame:part>)")
SCRIPT = """\
my app 7/8 1.0: 3000 cycles:
\tffffffff81234560 [unknown] ([kernel.kallsyms])
\t10 a;b+0x1 (/app/app)

other 9/9 2.0: 7 faults:
\t10 secret_function+0x1 (/app/secret_file)
"""


def unpack(svg):
    return zlib.decompress(base64.b64decode(PART.search(svg)[0]))


def repack(svg, change):
    return PART.sub(base64.b64encode(zlib.compress(change(unpack(svg)))).decode(), svg)


def column(name, *small_numbers):
    return bytes([len(name), *name.encode(), len(small_numbers), len(small_numbers),
                  *small_numbers])


def inferno_layout(stacks, exact, unit="samples", change=""):
    """The elements that inferno writes: since 0.10 `exact`, before that in percent alone."""
    totals = graphs.totals(stacks)
    whole, frames, next_start = totals[()], [], {}
    for path in sorted(totals):
        start = next_start[path[:-1]] if path else 0
        next_start[path[:-1]] = start + totals[path]
        next_start[path] = start + stacks[path]
        share = f"{100 * totals[path] / whole:.2f}%{change}" if path else "100%"
        frames.append(
            f'<g><title>{path[-1] if path else "all"} ({totals[path]:,} {unit}, {share})</title>'
            f'<rect x="{100 * start / whole:.4f}%" y="{500 - 16 * len(path)}" height="15" '
            f'width="{100 * totals[path] / whole:.4f}%"'
            + f' fg:x="{start}" fg:w="{totals[path]}"' * exact + "/><text/></g>")
    return ('<?xml version="1.0" standalone="no"?><svg xmlns="http://www.w3.org/2000/svg" '
            'xmlns:fg="http://github.com/jonhoo/inferno"><rect width="100%"/>'
            f'<svg id="frames">{"".join(reversed(frames))}</svg></svg>')


class Reading(harness.TestCase):
    def svg(self, text, *options):
        return self.reflame("svg", *options, input=text).stdout

    def folded(self, text, *options):
        return self.reflame("fold", *options, input=text).stdout

    def refusal(self, text, *options):
        done = self.reflame("fold", self.write("in.svg", text).name, *options, status=1)
        self.assertRegex(done.stderr, r"\Areflame: .*in\.svg: .*\n\Z")
        return done.stderr


class OwnGraphs(Reading):
    def test_a_recording_comes_back_exactly(self):
        folder = self.fixture("recordings/arm64.tar.xz")
        source = [folder / "tree.data", "--sysroot", folder / "sysroot"]
        self.reflame(*source, "--minwidth", "50", "--reverse", "-o", "graph.svg")
        for command in ["fold", "fold --weight samples", "fold --tid --all --label-inputs",
                        "fold --no-inline --only-user --addrs", "report --by object --json"]:
            with self.subTest(command):
                self.assertEqual(self.reflame(*command.split(), "graph.svg").stdout,
                                 self.reflame(*command.split(), *source).stdout)

    def test_an_error_names_the_graph_and_not_what_it_was_drawn_from(self):
        self.assertIn("no sample times", self.refusal(self.svg(SCRIPT), "--time", "1,"))

    def test_a_flame_chart_also_has_its_samples(self):
        demo = self.fixture("demo/demo.tar.xz")
        source = [demo / "perf.data", "--symbol-dir", demo]
        self.reflame(*source, "--flamechart", "-o", "chart.svg")
        self.assertEqual(self.reflame("script", "-v", "chart.svg").stdout,
                         self.reflame("script", "-v", *source).stdout)
        self.reflame("chart.svg", "-o", "merged.svg")
        self.assertIn("order of the samples",
                      self.reflame("--flamechart", "merged.svg", status=1).stderr)

    def test_drawing_a_graph_again_gives_the_same_picture(self):
        for text in (SCRIPT, "a;b 0.125\nc 18000000000.5\n", "a 1 5\nb 7 0\n"):
            once = self.svg(text, "--event", "all")
            self.assertEqual(graphs.Picture(self.svg(once)).boxes, graphs.Picture(once).boxes)

    def test_names_stay_as_they_were_drawn(self):
        options = ["--event", "all", "--tid", "--all", "--addrs"]
        svg, expected = self.svg(SCRIPT, *options), self.folded(SCRIPT, *options)
        self.assertEqual(self.folded(svg), expected)
        self.assertEqual(self.folded(svg, *options), expected)
        self.assertEqual(self.folded(svg, "--event", "faults"), "other-9/9;secret_function 7\n")
        self.assertIn("no event cache", self.refusal(svg, "--event", "cache"))

    def test_it_holds_no_kernel_address_and_nothing_that_was_filtered_out(self):
        svg = self.svg(SCRIPT, "--event", "all", "--only-pid", 7)
        self.assertNotRegex(unpack(svg), b"secret|other")
        self.assertEqual(self.folded(svg, "--addrs"), "cycles;my_app;a:b;[kernel] 3000\n")

    def test_graphs_sum_with_other_inputs(self):
        self.write("one.svg", self.svg("a;b 2\n"))
        self.write("two", "a;b 0.5\nc 1\n")
        self.assertEqual(self.reflame("fold", "two", "one.svg", "one.svg").stdout,
                         "a;b 4.5\nc 1\n")

    def test_a_comparison_gives_its_second_profile(self):
        done = self.reflame("fold", input=self.svg("a 1 5\nb 7 0\n"))
        self.assertEqual(done.stdout, "a 5\n")
        self.assertIn("reading the second", done.stderr)

    def test_version_1_opens(self):
        sample = self.fixture("svg/version1.svg.xz")
        self.assertEqual(self.reflame("fold", "--tid", "--all", sample).stdout,
                         self.fixture("svg/version1.folded.xz").read_text())
        self.assertRegex(self.reflame("script", "-v", sample).stdout, r"cpu-clock:u:[^$]* main")

    def test_version_2_opens(self):
        for sample in ("svg/version2.svg.xz", "svg/version2.html.xz"):
            self.assertEqual(self.reflame("fold", "--tid", "--all", self.fixture(sample)).stdout,
                             self.fixture("svg/version2.folded.xz").read_text())
        [longest, *_] = self.reflame_json("report", "--by", "gap",
                                          "version2.html")["events"][0]["rows"]
        self.assertEqual(longest["seconds"], 0.085215562)
        self.assertIs(longest["preempted"], False)

    def test_as_editors_and_servers_save_it(self):
        svg = self.svg("a;b 2\n")
        wrapped = PART.sub(lambda part: re.sub("(.{60})", "\\1\n  ", part[0]), svg)
        for saved in (wrapped.replace("\n", "\r\n"), "\ufeff" + svg, svg.encode("utf-16"),
                      "\n " + svg, gzip.compress(svg.encode()), svg[:svg.index("<script")]):
            self.assertEqual(self.folded(saved), "a;b 2\n")

    def test_an_unknown_column_is_passed_over(self):
        svg = repack(self.svg("a;b 2\n"), lambda data: column("entry.later", 9) + data)
        self.assertEqual(self.folded(svg), "a;b 2\n")

    def test_damage_is_named(self):
        svg = self.svg("a;b 2\n")
        cases = [(svg.replace('profile version="2"', 'profile version="3"'), "version '3'"),
                 (PART.sub(lambda part: part[0][:-12], svg), "damaged or cut short"),
                 (PART.sub("?", svg), "not base64"),
                 (svg[:svg.index("</reflame:part>")], "ends too early"),
                 (re.sub("<metadata>.*</metadata>", "", svg, flags=re.S), "has been removed"),
                 (repack(svg, lambda data: data[:-1]), "cut short"),
                 (repack(svg, lambda data: b""), "input.name")]
        for name, numbers in [("node.caller", (1, 3)), ("node.caller", (0, 1)),
                              ("node.location", (0, 9)), ("stack.node", (6,)),
                              ("run.thread", (1,)), ("run.event", (1,)), ("run.records", (2,)),
                              ("run.records", (0,)), ("record.stack", (2,)), ("entry.node", (6,)),
                              ("location.name", (127, 127)), ("location.object", (1, 1)),
                              ("thread.input", (1,)), ("profile.decimals", (99,)),
                              ("location.line", (1,))]:
            cases.append((repack(svg, lambda data: data + column(name, *numbers)), name))
        for text, cause in cases:
            with self.subTest(cause):
                self.assertIn(cause, self.refusal(text))


class OtherGraphs(Reading):
    def test_flamegraph_pl(self):
        self.assertEqual(self.fold(harness.TESTDATA / "svg/flamegraph.pl.svg"),
                         self.fold(harness.TESTDATA / "svg/drawn.folded"))

    def test_flamegraph_pl_with_its_options(self):
        if not FLAMEGRAPH_PL.exists():
            raise unittest.SkipTest("libdevel-nytprof-perl is not installed")
        stacks = graphs.random_stacks(5, count=300)
        totals, thinned = graphs.totals(stacks), collections.Counter()
        for stack, weight in stacks.items():
            while totals[stack] * 1180 / totals[()] < 20:
                stack = stack[:-1]
            thinned[stack] += weight
        for options, expected in [([], stacks), (["--minwidth", "20"], thinned),
                                  (["--inverted", "--countname", "bytes (net, 1%)"], stacks),
                                  (["--reverse", "--width", "900"], graphs.leaf_first(stacks))]:
            svg = self.execute(harness.need("perl"), FLAMEGRAPH_PL, *options,
                               input=graphs.folded_text(stacks)).stdout
            self.assertEqual(self.fold(input=svg), expected)

    def test_inferno(self):
        stacks = graphs.random_stacks(6, count=300)
        for options in [(True,), (False,), (True, "ns", "; -0.25%")]:
            self.assertEqual(self.fold(input=inferno_layout(stacks, *options)), stacks)

    def test_a_caller_that_the_picture_does_not_show_is_not_guessed(self):
        stacks = collections.Counter({("a", "x"): 1, ("b", "y"): 1, ("wide",): 10**9})
        self.assertEqual(self.fold(input=inferno_layout(stacks, True)), stacks)
        done = self.reflame("fold", input=inferno_layout(stacks, False))
        self.assertEqual(done.stdout, "a 1\nb 1\nwide 1000000000\n")
        self.assertIn("who calls 2 of its frames", done.stderr)

    def test_the_total_is_kept(self):
        done = self.reflame("fold", input=inferno_layout(collections.Counter({(): 1, ("a",): 3}),
                                                         True))
        self.assertEqual(done.stdout, "[unknown] 1\na 3\n")
        self.assertIn("25.00%", done.stderr)

    def test_no_entity_is_expanded_and_no_file_is_read(self):
        secret = self.write("secret", "leaked")
        dtd = self.write("names.dtd", '<!ENTITY e "leaked">')
        body = inferno_layout(collections.Counter({("&e;",): 1}), True).partition("?>")[2]
        for doctype in ['[<!ENTITY e "leaked">]', f'[<!ENTITY e SYSTEM "{secret.as_uri()}">]',
                        f'SYSTEM "{dtd.as_uri()}"', f'[<!ENTITY % p SYSTEM "{dtd.as_uri()}">%p;]']:
            message = self.refusal(f"<!DOCTYPE svg {doctype}>{body}")
            self.assertRegex(message, "[Ee]ntity '[ep]'")
            self.assertNotIn("leaked", message)

    def test_what_is_no_flame_graph(self):
        svg = inferno_layout(collections.Counter({("a",): 1}), True)
        for text, cause in [("<svg><g><title>A logo</title><rect/></g></svg>", "no flame graph"),
                            ("<!DOCTYPE html><html><br></html>", "<html>"),
                            ("<svg>\n\n<g></svg>", "line 3"), (svg[:-30], "not well-formed"),
                            (svg.encode().replace(b">a (", b">\xff ("), "not well-formed"),
                            (svg.replace("a (1 samples, 100.00%)", "own words"), "own words"),
                            (svg.replace('y="484"', 'y="nan"'), "not a number"),
                            (svg.replace('y="484"', 'y="500"'), "do not all stand")]:
            with self.subTest(cause):
                self.assertIn(cause, self.refusal(text))


class OddFiles(harness.TestCase):
    def test_rounded_counts_keep_the_total(self):
        def box(title, x, y, width):
            return f'<g><title>{title}</title><rect x="{x}" y="{y}" width="{width}"/></g>'
        leaves = "".join(box(f"job{i} (2 samples, 2.50%)", 30 * i, 37, 30) for i in range(40))
        done = self.reflame("fold", input="<svg>" + box("all (60 samples, 100%)", 0, 69, 1200)
                            + box("main (60 samples, 100.00%)", 0, 53, 1200) + leaves + "</svg>")
        weights = [float(line.split()[-1]) for line in done.stdout.splitlines()]
        self.assertEqual((len(weights), round(sum(weights), 6)), (40, 60))
        self.assertLess(max(weights) - min(weights), 0.03)
        self.assertIn("counts were rounded", done.stderr)

    def test_a_graph_that_follows_another_is_warned_of(self):
        for command in "svg", "html":
            first = self.reflame(command, "-o", "-", input="a;b 1\n").stdout
            self.assertEqual(self.reflame("fold", input=first).stderr, "")
            for second in first, "a;c 2\n":
                self.assertIn("another input follows",
                              self.reflame("fold", input=first + second).stderr)
