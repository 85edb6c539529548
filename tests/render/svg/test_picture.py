"""The SVG with scripts off."""
import colorsys
import itertools
import math
import os
import re

from tests.support import graphs, harness

KINDS = """\
python3 2/2 0.5: 1 cycles:
\t10 gc_collect_main+0x10 (/usr/bin/python3.12)
\t20 _PyEval_EvalFrameDefault+0x10 (/usr/bin/python3.12)

app 1/1 1.0: 1 cycles:
\tffffffff81000010 in_kernel+0x10 ([kernel.kallsyms])
\t7f0000002000 generated+0x10 (/tmp/perf-1.map)
\t1200 in_library+0x10 (/usr/lib/libc.so.6)
\t1300 [unknown] (/usr/lib/libc.so.6)
\t1100 in_line+0x10 (inlined)
\t1100 in_program+0x10 (/app/app)
\t9999 [unknown] ([unknown])
"""
TWO_EVENTS = """\
app 1/1 1.0: 3000 cycles:
\t10 work+0x1 (/app/app)
\t20 main+0x1 (/app/app)

app 1/1 2.0: 1000 cycles:
\t20 main+0x1 (/app/app)

app 1/1 3.0: 7 faults:
\t10 work+0x1 (/app/app)
\t20 main+0x1 (/app/app)
"""
# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
VISIONS = {
    "typical": [(1, 0, 0), (0, 1, 0), (0, 0, 1)],
    "protanopia": [(.152, 1.053, -.205), (.115, .786, .099), (-.004, -.048, 1.052)],
    "deuteranopia": [(.367, .861, -.228), (.280, .673, .047), (-.012, .043, .969)],
    "tritanopia": [(1.256, -.077, -.179), (-.078, .931, .148), (.005, .691, .304)],
}


def channels(colour):
    return [int(colour[at:at + 2], 16) / 255 for at in (1, 3, 5)]


def hue(colour):
    return 360 * colorsys.rgb_to_hls(*channels(colour))[0]


def transform(matrix, vector):
    return [sum(a * b for a, b in zip(row, vector)) for row in matrix]


def xyz(colour, vision="typical"):
    linear = [c / 12.92 if c < 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels(colour)]
    seen = [min(max(c, 0), 1) for c in transform(VISIONS[vision], linear)]
    return transform([(.4339, .3762, .1899), (.2126, .7152, .0722), (.0177, .1095, .8728)], seen)


def lab(colour, vision):
    x, y, z = (value ** (1 / 3) for value in xyz(colour, vision))
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


class Drawing(harness.TestCase):
    def draw(self, text, *options):
        return graphs.Picture(self.reflame("svg", *options, input=text).stdout)


class Layout(Drawing):
    def test_boxes_are_the_folded_totals_in_every_order(self):
        for seed, options in enumerate([(), ("--inverted",), ("--flamechart",), ("--reverse",),
                                        ("--reverse", "--flamechart")] * 2):
            with self.subTest(seed=seed, options=options):
                stacks = graphs.random_stacks(seed)
                picture = self.draw(graphs.folded_text(stacks), *options)
                expected = graphs.totals(graphs.leaf_first(stacks) if "--reverse" in options
                                         else stacks)
                self.assertEqual(picture.totals(), expected)
                if "--flamechart" not in options:
                    self.assertEqual(len(picture.boxes), len(expected))
                for box in picture.boxes:
                    self.assertAlmostEqual(box.width + 0.5, 1176 * box.weight / expected[()],
                                           delta=0.52)

    def test_callees_are_in_alphabetical_order(self):
        self.assertEqual(self.draw("c 1\na 5\nb 2\na 1\n").row(1), ["a", "b", "c"])

    def test_a_flame_chart_keeps_the_order_of_the_lines(self):
        picture = self.draw("m;c 1\nm;a 5\nm;a 1\nm;c 2\n", "--flamechart")
        self.assertEqual((picture.row(1), picture.row(2)), (["m"], ["c", "a", "c"]))
        self.assertEqual(picture.texts[0], "Flame Chart")

    def test_a_flame_chart_keeps_threads_apart(self):
        text = "".join(f"t{tid} 1/{tid} {time}.0: 1 cycles:\n\t10 {name} (/app)\n\n"
                       for time, (tid, name) in enumerate(zip([2, 1, 2, 1], "dcba"), 1))
        picture = self.draw(text, "--flamechart")
        self.assertEqual((picture.row(1), picture.row(2)), (["t2", "t1"], ["d", "b", "c", "a"]))

    def test_events_have_equal_shares_and_their_own_percentages(self):
        for options in [(), ("--reverse",)]:
            picture = self.draw(TWO_EVENTS, "--event", "all", *options)
            self.assertEqual(picture.row(1), ["cycles", "faults"])
            self.assertEqual(picture.box("cycles").width, picture.box("faults").width)
            self.assertEqual({box.path[0]: box.details for box in picture.boxes
                              if box.name == "work"},
                             {"cycles": "3,000 cycles, 1 sample, 75.00%)",
                              "faults": "7 faults, 1 sample, 100.00%)"})

    def test_a_thin_tower_is_cut_and_said_to_be(self):
        text = "wide 1000\n" + ";".join(["deep"] * 500) + " 1\n"
        picture = self.draw(text)
        self.assertLess(float(picture.root.get("height")), 1100)
        self.assertRegex(" ".join(picture.texts), "go on for 453 more levels")
        self.assertEqual(len(self.draw(text, "--minwidth", "0.1").boxes), 502)

    def test_very_deep_stacks_need_no_recursion(self):
        text = ";".join(["f"] * 200_000) + " 1\nwide 100000\n"
        self.assertEqual(self.reflame("fold", input=self.reflame(input=text).stdout).stdout, text)

    def test_many_thin_boxes_become_paths(self):
        picture = self.draw("".join(f"main;f{i};g 1\n" for i in range(4000)))
        self.assertEqual([box.name for box in picture.boxes], ["all", "main"])
        self.assertEqual(sum(path.get("d").count("M") for path in picture.paths), 8000)

    def test_labels_give_up_the_least_useful_part(self):
        names = {"std::vector<std::pair<long, long>>::push_back": "vector<\u2026>::push_back",
                 "github.com/someone/project/store.Open": "project/store.Open",
                 "a_very_long_name_with_no_scope_at_all": "a_very_long_name_wit\u2026",
                 "py::serve:/srv/some/where/app.py": "py::serve:app.py",
                 "short::name": "short::name"}
        picture = self.draw("".join(f"{name} 1\n" for name in names), "--width", 5 * 165 + 24)
        self.assertEqual({name: picture.box(name).label for name in names}, names)


class Options(Drawing):
    TEXT = "main;work 990\nmain;rare 10\n"

    def test_sizes_and_fonts(self):
        picture = self.draw(self.TEXT, "--width", 600, "--height", 30, "--fontsize", 9.5,
                            "--fonttype", 'Fira "Code"')
        self.assertEqual([picture.root.get(key) for key in ("width", "font-size", "font-family")],
                         ["600", "9.5", 'Fira "Code"'])
        self.assertEqual(picture.box("all").y - picture.box("main").y, 30)
        self.assertEqual(picture.box("all").width, 600 - 2 * graphs.MARGIN - 1)

    def test_inverted_puts_the_root_on_top(self):
        picture = self.draw(self.TEXT, "--inverted")
        self.assertLess(picture.box("all").y, picture.box("main").y)
        self.assertEqual(picture.texts[0], "Icicle Graph")

    def test_words(self):
        text = self.reflame("--title", "A <b> & c", "--subtitle", "Second", "--countname", "bytes",
                            "--notes", "a --> b-", input=self.TEXT).stdout
        picture = graphs.Picture(text)
        self.assertEqual(picture.texts[:3], ["A <b> & c", "Second", "1,000 bytes"])
        self.assertEqual(picture.box("work").details, "990 bytes, 99.00%)")
        self.assertIn("<!-- NOTES: a - -> b- -->", text)

    def test_minwidth_in_pixels_and_in_percent(self):
        for width, drawn in [("11", True), ("12", False), ("0.9%", True), ("1.1%", False)]:
            with self.subTest(width):
                self.assertEqual("rare" in self.draw(self.TEXT, "--minwidth", width).row(2), drawn)

    def test_backgrounds(self):
        for name, colour, theme in [("blue", "#e0e0ff", "not all"), ("#101010", "#101010", "all")]:
            picture = self.draw(self.TEXT, "--bgcolors", name)
            stops = [stop.get("stop-color") for stop in picture.root.iter(f"{graphs.SVG}stop")]
            self.assertEqual(stops[-1], colour)
            self.assertEqual(set(re.findall(r"@media (?!.max-)(.*?) ?{", picture.style)), {theme})

    def test_bad_values_are_usage_errors(self):
        for option, value in [("--minwidth", "-1"), ("--minwidth", "1px"), ("--minwidth", "nan"),
                              ("--bgcolors", "#12345"), ("--colors", "pink"), ("--width", "0")]:
            self.assertIn(option, self.reflame(option, value, input=self.TEXT, status=2).stderr)

    def test_nothing_to_draw_keeps_the_old_file(self):
        old = self.write("flamegraph.svg", "old")
        self.assertIn("no samples", self.reflame(self.write("in", "main 0\n"), status=1).stderr)
        self.assertEqual(old.read_text(), "old")

    def test_folded_periods_are_not_called_samples(self):
        self.assertEqual(self.draw("main 12\n").box("main").details, "12 samples, 100.00%)")
        self.assertEqual(self.draw("main 2002002\n").box("main").details, "2,002,002, 100.00%)")
        self.assertEqual(self.draw("main 0.25\n").box("main").details, "0.25, 100.00%)")


class Colours(Drawing):
    FRAMES = ["in_program", "in_library", "in_kernel", "generated", "in_line", "[libc.so.6]",
              "gc_collect_main"]

    def themes(self, picture):
        """The colour of each class, in the light theme and in the dark."""
        rules = picture.style[picture.style.index(".reflame .c0{"):]
        return [dict(re.findall(r"\.(c\d+){fill:(#\w+)}", part)) for part in rules.split("@media")]

    def test_the_legend_lists_the_kinds_that_there_are(self):
        self.assertEqual(self.draw(KINDS).texts[-8:],
                         ["program", "library", "kernel", "script or JIT", "runtime", "inlined",
                          "unnamed", "missing"])
        self.assertEqual(self.draw("a;b_[k] 1\n").texts[-3:], ["1 sample", "program", "kernel"])

    def test_kinds_differ_for_colour_blind_readers(self):
        picture = self.draw(KINDS)
        ramps = [int(picture.box(name).classes[0][1:]) // 8 for name in self.FRAMES]
        for theme, vision in itertools.product(self.themes(picture), VISIONS):
            for a, b in itertools.combinations(ramps, 2):
                least = min(math.dist(lab(theme[f"c{8 * a + i}"], vision),
                                      lab(theme[f"c{8 * b + j}"], vision))
                            for i in range(8) for j in range(8))
                with self.subTest(vision=vision, ramps=(a, b), colour=theme["c0"]):
                    self.assertGreater(least, 9)
        self.assertIn(f".{picture.box('[unknown]').classes[0]}{{fill:url(#reflame-hatch)}}",
                      picture.style)

    def test_labels_can_be_read_on_every_colour(self):
        for theme in self.themes(self.draw(KINDS)):
            for colour in theme.values():
                self.assertGreater((xyz(colour)[1] + 0.05) / (xyz("#1d1510")[1] + 0.05), 4.5)

    def test_a_name_keeps_its_colour(self):
        names = [f"f{i}" for i in range(20)]
        one = self.draw(";".join(names) + " 1\n", "--hash")
        other = self.draw("".join(f"x;{name} 3\n" for name in reversed(names)))
        colours = [one.box(name).fill for name in names]
        self.assertEqual(colours, [other.box(name).fill for name in names])
        self.assertGreater(len(set(colours)), 4)

    def test_flamegraph_palettes_have_their_hues(self):
        hues = {"red": 0, "orange": 30, "yellow": 55, "green": 120, "aqua": 180, "blue": 220,
                "purple": 295}
        cases = {name: {"f": name} for name in hues} | {
            "java": {"java/lang/A.b": "green", "f_[j]": "green", "f_[i]": "aqua", "a::b": "yellow",
                     "f_[k]": "orange", "f": "red"},
            "js": {"/a.js": "green", "Builtin:x": "aqua", "a::b": "yellow", "f": "red"},
            "perl": {"Perl_run": "green", "f_[k]": "orange"},
            "chain": {"f": "blue", "f_[w]": "aqua"}, "wakeup": {"f": "aqua"}}
        for palette, frames in cases.items():
            picture = self.draw(";".join(frames) + " 1\n", "--colors", palette)
            for name, colour in frames.items():
                with self.subTest(palette=palette, name=name):
                    self.assertLess(abs((hue(picture.box(name).fill) - hues[colour] + 180) % 360
                                        - 180), 15)


class Recordings(harness.TestCase):
    def test_the_heading_says_what_was_recorded(self):
        demo = self.fixture("demo/demo.tar.xz")
        options = [demo / "perf.data", "--symbol-dir", demo]
        samples = sum(self.fold(*options).values())
        self.assertIn("flamegraph.svg", self.reflame(*options).stderr)
        _, source, facts, *_ = graphs.Picture((self.scratch / "flamegraph.svg").read_text()).texts
        self.assertRegex(source, "^perf.data .* x86_64 .* perf record .* app/demo$")
        self.assertRegex(facts, rf"^cpu-clock:u: [\d.]+ m?s, {samples:,} samples .* complete")
        filtered = self.reflame(*options, "--time", ",50%", "-o", "-").stdout
        self.assertRegex(graphs.Picture(filtered).texts[2], rf"filters keep \d+ of {samples:,} ")

    def test_a_bracketed_frame_has_its_cause(self):
        text = self.reflame(self.fixture("demo/demo.tar.xz") / "perf.data", "-o", "-").stdout
        boxes = [box for box in graphs.Picture(text).boxes if box.name.startswith("[")]
        self.assertTrue(boxes)
        for box in boxes:
            self.assertIn("\nCause: the binary was not found. Give reflame the binary",
                          box.details)

    def test_the_bytes_are_the_same_for_any_number_of_threads(self):
        text = graphs.folded_text(graphs.random_stacks(1, count=9000, names=300, depth=30))
        one, four = (self.reflame("-j", jobs, input=text).stdout for jobs in (1, 4))
        self.assertTrue(one == four)


class Names(harness.TestCase):
    def test_any_bytes_stay_text(self):
        names = [name.replace(b";", b":") for name in graphs.HOSTILE_NAMES]
        words = os.fsdecode(b" ".join([b"a;\n\r\tb", *graphs.HOSTILE_NAMES[:-1]]))
        options = [word for option in ("title", "subtitle", "notes", "fonttype", "countname",
                                       "nametype") for word in (f"--{option}", words)]
        source = self.write(words.replace("/", "_")[:200],
                            b"".join(b"m;%s 1\n" % name for name in names))
        for more in ([], options):
            svg = self.reflame(source, *more, "-o", "-", binary=True).stdout
            self.assertNotRegex(svg.decode(), "[\0-\x09\x0b-\x1f\x7f\u202e]")
            root = graphs.ET.fromstring(svg)
            plain = graphs.ET.fromstring(self.reflame(input="m 1\n").stdout)
            self.assertEqual(*[{(node.tag, key) for node in tree.iter()
                                for key in ["", *node.keys()]} for tree in (root, plain)])
            self.assertEqual(*[[script.text for script in tree.iter(f"{graphs.SVG}script")]
                               for tree in (root, plain)])
            self.assertEqual(len(root.findall(f".//{graphs.SVG}title")), len(names) + 2)
            self.assertLess(len(svg), 150_000)
            self.assertTrue(self.reflame("fold", input=svg).stdout
                            == self.reflame("fold", source).stdout)
