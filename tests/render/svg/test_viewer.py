"""The SVG with scripts on, in Chromium. The numbers on screen are held against folded stacks."""
import base64
import collections
import random
import zlib

from tests.support import browser, graphs, harness, viewing
from tests.support.viewing import READ_BOXES

STACKS = graphs.random_stacks(3, count=14, names=4, depth=5)
WHOLE = sum(STACKS.values())


def percent(part, whole=WHOLE):
    return f"{100 * part / whole:.2f}%"


def cost(weight):
    return [percent(weight), f"{weight:,} sample{'s' * (weight != 1)}"]


class Viewer(viewing.TestCase):
    def show_stacks(self, *options):
        self.show(*options, text=graphs.folded_text(STACKS))

    def test_tooltips_give_the_folded_totals(self):
        self.show_stacks()
        self.assert_shows(STACKS)
        totals = graphs.totals(STACKS)
        for path, box in list(self.boxes().items())[1:9]:
            tooltip = self.tooltip(box)
            self.assertEqual([tooltip["name"], tooltip["Total"], tooltip["Self"]],
                             [[path[-1]], cost(totals[path]), cost(STACKS[path])])
            everywhere = sum(weight for stack, weight in STACKS.items() if path[-1] in stack)
            self.assertEqual(tooltip.get("Total, all calls", tooltip["Total"]), cost(everywhere))

    def test_it_fills_the_window(self):
        self.show_stacks("--width", 300)
        self.assertGreater(self.boxes()[()].width, 1250)
        self.addCleanup(self.page.resize, 1300, 700)
        self.page.resize(700, 700)
        self.page.wait_for("document.querySelector('#boxes rect').width.baseVal.value < 700")
        self.assert_shows(STACKS)

    def test_the_root_stays_in_sight_in_a_low_window(self):
        self.show("--colors", "hot", text="f;" * 60 + "g 1\n")
        self.addCleanup(self.page.resize, 1300, 700)
        for height in (700, 400, 130):
            self.page.resize(1300, height)
            self.page.wait_for(f"innerHeight === {height}")
            self.page.evaluate("new Promise(requestAnimationFrame)")
            self.assertEqual(self.tooltip(self.boxes()[()])["name"], ["all"])
            self.assertTrue(self.page.evaluate("!document.querySelector('#tooltip').hidden"))

    def test_zoom_and_each_way_back(self):
        self.show_stacks()
        focus = max((path for path in self.boxes() if len(path) == 2),
                    key=graphs.totals(STACKS).get)
        for back in (lambda: self.click(()), lambda: self.click_on("#reset"),
                     lambda: self.page.press("Escape"),
                     lambda: self.page.evaluate("history.back()")):
            self.click(focus)
            self.assert_shows(STACKS, focus)
            back()
            self.page.wait_for("document.querySelector('#reset').disabled")
            self.assert_shows(STACKS)

    def test_zoom_reveals_frames_too_thin_to_draw(self):
        self.show("--minwidth", 20, text="big 100000\nsmall 4000\nsmall;tiny;speck 300\n")
        self.assertNotIn("speck", (self.scratch / "graph.svg").read_text())
        self.assertEqual(len(self.boxes()), 3)
        self.click(("small",))
        self.assertEqual(self.tooltip(self.boxes()["small", "tiny", "speck"])["Total"],
                         [percent(300, 104300), "300 samples"])

    def test_search_counts_each_stack_once_and_steps_through_the_matches(self):
        self.show_stacks()
        self.page.press("/")
        self.page.type("^f[23]$")
        wanted = {"f2", "f3"}
        self.assertEqual(self.text("#matched"), percent(
            sum(weight for stack, weight in STACKS.items() if wanted & set(stack))))
        for path, box in self.boxes().items():
            if box.width > 30:
                self.assertEqual("match" in box.classes, bool(wanted & set(path[-1:])), path)
        outermost = sorted((total for path, total in graphs.totals(STACKS).items()
                            if wanted & set(path[-1:]) and not wanted & set(path[:-1])),
                           reverse=True)
        for step, place in [(lambda: self.page.press("Enter"), 1),
                            (lambda: self.click_on("#next"), 2),
                            (lambda: self.page.press("N"), 1),
                            (lambda: self.click_on("#previous"), len(outermost))]:
            step()
            self.assertEqual(self.text("#position"), f"{place} of {len(outermost)}")
            self.assertEqual(self.tooltip()["Total"], cost(outermost[place - 1]))

    def test_search_for_case_for_plain_text_and_for_hidden_frames(self):
        self.show(text="Big 99990\nrare;operator() 10\n")
        url = self.page.evaluate("location.href")
        for fragment, share in [("search=big", "0.00%"), ("search=big&case=ignore", "99.99%"),
                                ("search=operator(", "0.01%")]:
            self.open(f"{url}#{fragment}")
            self.assertEqual(self.text("#matched"), share)
        self.page.press("n")
        self.assertGreater(self.boxes()["rare", "operator()"].width, 1000)

    def test_icicle_and_leaf_first(self):
        self.show_stacks()
        for selector, stacks, is_icicle in [("#shape-icicle", STACKS, True),
                                            ("#order-leaf", graphs.leaf_first(STACKS), True),
                                            ("#shape-flame", graphs.leaf_first(STACKS), False),
                                            ("#order-root", STACKS, False)]:
            self.click_on(selector)
            self.assert_shows(stacks)
            boxes = self.boxes()
            self.assertEqual(boxes[()].y == min(box.y for box in boxes.values()), is_icicle)

    def test_callers_of_a_function(self):
        self.show_stacks()
        self.click(("f1",), browser.SHIFT)
        callers = collections.Counter()
        for stack, weight in graphs.leaf_first(STACKS).items():
            if "f1" in stack:
                callers[stack[stack.index("f1"):]] += weight
        self.assert_shows(callers)
        self.assertEqual(self.tooltip(self.boxes()["f1",])["Total"], cost(sum(callers.values())))
        self.click_on("#callers")
        self.assert_shows(STACKS)

    def test_it_starts_as_the_picture_is(self):
        for options in [("--flamechart",), ("--flamechart", "--reverse"),
                        ("--reverse", "--inverted")]:
            self.show_stacks(*options)
            picture = graphs.Picture((self.scratch / "graph.svg").read_text())
            live = [graphs.Box(*fields) for fields in self.page.evaluate(READ_BOXES)]
            places = [sorted((abs(box.y - root.y), (box.x - root.x) / (root.width + 1), box.name)
                             for box in boxes if box.width + 1 > (root.width + 1) / 30)
                      for root, *boxes in (picture.boxes, live)]
            self.assertEqual(*[[(y, name) for y, _, name in side] for side in places])
            for drawn, shown in zip(*places):
                self.assertAlmostEqual(drawn[1], shown[1], places=4)

    def test_a_flame_chart_can_be_merged(self):
        self.show_stacks("--flamechart")
        self.click_on("#samples-merged")
        self.assert_shows(STACKS)

    def test_the_url_keeps_the_view(self):
        self.show_stacks()
        for key in "ilt":
            self.page.press(key)
        self.click(max((path for path in self.boxes() if len(path) == 2),
                       key=graphs.totals(graphs.leaf_first(STACKS)).get))
        self.page.press("f", browser.CONTROL)
        self.page.type("f1|&#% +")
        before = self.boxes(), self.text("#matched")
        url = self.page.evaluate("location.href")
        self.open(url)
        self.assertEqual((self.boxes(), self.text("#matched")), before)
        self.open(url.split("#")[0] + "#zoom=9_x&order=sideways&callers=nobody&__proto__=1")
        self.assertIn((), self.boxes())

    def test_keyboard(self):
        self.show(text="main;a;deep 60\nmain;b 30\nmain 10\n")
        for key, name in [("ArrowUp", "main"), ("ArrowUp", "a"), ("ArrowRight", "b"),
                          ("ArrowDown", "main"), ("ArrowUp", "a")]:
            self.page.press(key)
            self.assertEqual(self.tooltip()["name"], [name])
        self.page.press("Enter")
        self.assertNotIn(("main", "b"), self.boxes())
        self.assertEqual(self.text("#details"), "Function: a (60 samples, 60.00%)")
        self.page.press("Backspace")
        self.assertIn(("main", "b"), self.boxes())

    def test_themes_follow_the_system_until_one_is_chosen(self):
        ground = "getComputedStyle(document.querySelector('.ground')).fill"
        self.addCleanup(self.page.prefer_theme, "light")
        self.page.prefer_theme("dark")
        self.show_stacks()
        self.assertEqual(self.page.evaluate(ground), "rgb(20, 23, 27)")
        self.click_on("#theme")
        self.assertEqual(self.page.evaluate(ground), "rgb(255, 255, 255)")

    def test_a_recordings_tooltips(self):
        demo = self.fixture("demo/demo.tar.xz")
        options = [demo / "perf.data", "--symbol-dir", demo]
        samples = graphs.totals(self.fold(*options))
        self.show(*options)
        boxes = self.boxes()
        path = next(path for path in boxes if path[-1:] == ("main",))
        tooltip = self.tooltip(boxes[path])
        self.assertRegex(tooltip["Total"][1], r"^[\d.]+ m?s$")
        self.assertEqual(tooltip["Total"][::2], [percent(samples[path], samples[()]),
                                                 f"{samples[path]:,} samples"])
        self.assertRegex(tooltip["Object"][0], "/app/demo$")
        self.assertRegex(tooltip["Found by"][0], r"^unwind tables \(CFI\)")
        self.show(demo / "perf.data")
        tooltip = self.tooltip(self.boxes()["demo", "[truncated]"])
        self.assertIn("the binary was not found", tooltip["Cause"][0])

    def test_a_comparison(self):
        before = self.write("before", "m;gone 400\nm;grown 200\nm;same 1400\n")
        after = self.write("after", "m;grown 310\nm;same 690\n")
        self.show("diff", before, after)
        picture, boxes = graphs.Picture((self.scratch / "graph.svg").read_text()), self.boxes()
        self.assertEqual(*[{box.name: box.classes for box in side}
                           for side in (picture.boxes, boxes.values())])
        tooltip = self.tooltip(boxes["m", "grown"])
        self.assertEqual([tooltip[key] for key in ("Before", "After", "Change")],
                         [["10.00%", "200 samples"], ["31.00%", "310 samples"],
                          ["+21.00 points", "\u00d73.10"]])
        self.assertEqual(self.tooltip(boxes["m", "gone"])["Change"], ["-20.00 points", "gone"])
        self.assertIn("within noise", self.tooltip(boxes["m", "same"])["Change"])
        self.click_on("#widths-after")
        self.assert_shows(harness.parse_folded(after.read_text()))

    def test_names_run_nothing(self):
        names = [name.replace(b";", b":") for name in graphs.HOSTILE_NAMES]
        self.show("--title", "<script>alert(1)</script>", "--fonttype", "x;}*{display:none}",
                  text=b"".join(name + b" 1\n" for name in names))
        expected = [stack[0] for stack in self.fold("graph.svg")]
        boxes = [graphs.Box(*fields) for fields in self.page.evaluate(READ_BOXES)][1:]
        self.assertCountEqual([self.tooltip(box)["name"][0][:2000] for box in boxes],
                              [name[:2000] for name in expected])
        self.assertEqual(self.page.evaluate("document.querySelectorAll('script, img').length"), 1)
        self.page.click(boxes[-1].x + 5, boxes[-1].y + 5, browser.SHIFT)
        self.assertEqual(len(self.page.evaluate(READ_BOXES)), 2)

    def test_every_kind_of_deflate_block_is_read(self):
        self.show_stacks()
        rng = random.Random(1)
        noise = rng.randbytes(33000)
        data = bytes(2000) + noise + b"".join(
            noise[at:at + rng.randrange(300)] + bytes([rng.randrange(9)]) * rng.randrange(4)
            for at in rng.sample(range(33000), 500))
        for level, strategy in [(0, 0), (1, 0), (9, 0), (6, zlib.Z_FIXED)]:
            packer = zlib.compressobj(level, strategy=strategy)
            packed = (packer.compress(data[:999]) + packer.flush(zlib.Z_SYNC_FLUSH)
                      + packer.compress(data[999:]) + packer.flush())
            unpacked = self.page.evaluate(
                f"new Inflater(atob('{base64.b64encode(packed).decode()}')).run().join(' ')")
            self.assertTrue(bytes(map(int, unpacked.split())) == data)

    def test_with_a_damaged_profile_it_is_the_picture(self):
        svg = self.reflame(input="main 1\n").stdout
        end = svg.index("</reflame:part>")
        self.page.open(self.write("cut.svg", svg[:end - 200] + svg[end:]).as_uri())
        self.assertEqual(self.page.evaluate(
            "getComputedStyle(document.querySelector('.picture')).display"), "inline")
        self.assertIn("damaged", self.page.problems.pop())
