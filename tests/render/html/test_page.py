"""The page in Chromium and in Firefox. Its numbers are held against `report` and `fold`."""
import base64
import collections
import re
import zlib

from tests.support import browser, firefox, graphs, harness, timelines, viewing

SCRIPT = timelines.random_script(1)
READ_ROWS = """[...document.querySelectorAll('%s tr')].filter(row => row.querySelector('td'))
    .map(row => [...row.children].map(cell => cell.textContent))"""


def count(text):
    return int(text.replace(",", "") or 0)


class Page:
    def make(self, *arguments, text=SCRIPT):
        """Write the page, of `text` unless the arguments name an input."""
        self.input = arguments or (self.write("script.txt", text),)
        self.reflame("html", *self.input)

    def visit(self, fragment=""):
        self.page.open(f"{(self.scratch / 'profile.html').as_uri()}#{fragment}")
        self.assertTrue(self.page.evaluate("document.querySelector('main') !== null"))

    def rows(self, selector):
        return self.page.evaluate(READ_ROWS % selector)

    def report(self, *options):
        return self.reflame_json("report", *self.input, *options)["events"][0]

    def assert_table_equals_report(self, *options):
        table = self.report(*options)
        self.assertCountEqual(
            [(name, place, count(total), count(own), share)
             for share, _, total, _, _, own, name, place in self.rows("#functions")],
            [(row["name"], (row["object"] or "").rpartition("/")[2], row["total_samples"],
              row["self_samples"], f"{100 * row['total'] / table['total']:.2f}%")
             for row in table["rows"]])

    def point_in_lane(self, tid, seconds):
        end = float(self.page.evaluate("document.querySelector('#to').placeholder"))
        x, _, width, _ = self.place(".overview")
        _, y, _, height = self.place(f'.lane[title*="tid {tid}"]')
        return x + width * seconds / end, y + height / 2

    def test_the_table_equals_report(self):
        self.make()
        for fragment, options in [
                ("", ""), ("time=0.5,1.234&threads=11,20", "--time 0.5,1.234 --only-tid 11,20"),
                ("time=2,&kernel=hide", "--time 2, --only-user"),
                ("recursion=hide&inlined=hide", "--collapse-recursion --no-inline")]:
            with self.subTest(fragment):
                self.visit(f"tab=functions&names=full&{fragment}")
                self.assert_table_equals_report(*options.split())

    def test_dragging_and_choosing_threads_updates_the_graph(self):
        self.make()
        self.visit()
        self.page.drag(self.point_in_lane(11, 1), self.point_in_lane(12, 2))
        self.click_on('.lane[title*="tid 11"]')
        self.click_on('.lane[title*="tid 20"]', browser.CONTROL)
        start, end = map(float, self.view()["time"].split(","))
        self.assertAlmostEqual(start, 1, delta=0.01)
        self.assertAlmostEqual(end, 2, delta=0.01)
        options = self.text("#hint code").split()
        self.assertEqual(options, ["--time", self.view()["time"], "--only-tid", "11,20"])
        totals = graphs.totals(harness.parse_folded(
            self.reflame("fold", *self.input, *options).stdout))
        for path, box in [item for item in self.boxes().items() if len(item[0]) == 2]:
            if box.width > 100:
                self.assertEqual(self.tooltip(box)["Total"][0],
                                 f"{100 * totals[path] / totals[()]:.2f}%")
        self.assertIn(f" {self.report(*options)['samples']:,} samples", self.text("#summary"))
        self.click_on(".process")
        self.assertEqual(self.view()["threads"], "10,11,12")

    def test_a_function_has_the_callers_and_callees_of_report_and_shows_everywhere(self):
        self.make()
        self.visit("time=1,2&tab=functions&names=full&search=eval")
        self.click_on("#functions .function")
        options = ["--time", "1,2", "--callers", "^eval$", "--callees", "^eval$"]
        table = self.report(*options)
        for side in ("callers", "callees"):
            self.assertCountEqual(self.rows(f"#{side}-list"), [
                [f"{100 * row['total'] / table['total']:.2f}%", row["name"]]
                for row in table["rows"][0][side]])
        self.click_on("#tab-graph")
        self.assertEqual({box.name for box in self.boxes().values()
                          if "chosen" in box.classes and box.width > 40}, {"eval"})
        self.click(("worker", "main"))
        self.click_on("#tab-functions")
        self.assertEqual(self.text("#inspector h2"), "main")

    def test_the_selection_is_compared_with_the_rest(self):
        self.make()
        self.visit("time=0,1")
        self.click_on("#compare")
        inside, outside = (graphs.totals(harness.parse_folded(
            self.reflame("fold", *self.input, "--time", span).stdout)) for span in ("0,1", "1,"))
        tooltip = self.tooltip(self.boxes()["worker", "main"])
        shares = [100 * side["worker", "main"] / side[()] for side in (outside, inside)]
        self.assertEqual([tooltip[row][0] for row in ("Rest", "Selection", "Change")],
                         [f"{shares[0]:.2f}%", f"{shares[1]:.2f}%",
                          f"{shares[1] - shares[0]:+.2f} points"])

    def test_planted_stalls_are_found_with_their_functions(self):
        folder = self.fixture("html/stalls.tar.xz")
        self.make(folder / "perf.data", "--symbol-dir", folder)
        script = self.reflame("script", "--event", "all", *self.input).stdout
        first = float(re.search(r" (\d+\.\d+):", script)[1])
        planted = {kind: float(time) - first for kind, time in
                   map(str.split, (folder / "planted").read_text().splitlines())}
        self.visit("tab=chart")
        [box] = [box for box in (graphs.Box(*fields) for fields in
                                 self.page.evaluate(viewing.READ_BOXES))
                 if box.name.startswith("rebuild_")]
        self.page.click(box.x + 10, box.y + 5)
        self.assertEqual(self.view()["function"], "rebuild_index")
        for found, wanted in zip(self.view()["time"].split(","), (0, 0.08)):
            self.assertAlmostEqual(float(found), planted["computing"] + wanted, delta=0.02)

        self.visit("tab=gaps")
        start, length, state, thread, before, _ = self.rows("#gaps")[0]
        self.assertAlmostEqual(float(start.split()[0]), planted["waiting"], delta=0.02)
        self.assertAlmostEqual(float(length.removesuffix(" ms")), 80, delta=20)
        self.assertEqual(state, "waiting")
        self.assertIn("append_to_journal", before)
        point = self.point_in_lane(thread.split()[1], planted["waiting"] + 0.04)
        self.page.hover(*point)
        self.assertIn("append_to_journal", self.tooltip()["Before"][0])
        self.page.click(*point)
        self.assertEqual(self.view()["time"].split(",")[0], start.split()[0])
        colours = self.page.evaluate("""[%s].map(([x, y]) => {
            const canvas = document.querySelector('.rows'), at = canvas.getBoundingClientRect();
            return canvas.getContext('2d').getImageData(x - at.x, y - at.y, 1, 1).data.join();
        })""" % ", ".join(str(list(self.point_in_lane(thread.split()[1], time)))
                          for time in (planted["waiting"] + 0.04, planted["waiting"] - 0.001)))
        self.assertNotEqual(*colours)

    def test_lost_samples_are_marked_where_they_were_lost(self):
        self.make()
        page = (self.scratch / "profile.html").read_text()
        packed = re.search('data-version="2">([^<]*)', page)[1]
        # A loss of 77 records on the first thread, at 2^31 ns. These columns replace the first.
        columns = zlib.decompress(base64.b64decode(packed)) + b"".join(
            bytes([len(name), *name, 1, len(data), *data]) for name, data in [
                (b"loss.thread", [0]), (b"loss.time", [128, 128, 128, 128, 16]),
                (b"loss.count", [77])])
        self.make(self.write("lossy.html", page.replace(
            packed, base64.b64encode(zlib.compress(columns)).decode())))
        self.visit()
        self.assertIn("lost samples", self.text("#timeline .legend"))
        _, y, _, height = self.place(".overview")
        for seconds, lost in [(2**31 / 1e9, ["77 records, shortly before"]), (1, None)]:
            self.page.hover(self.point_in_lane(10, seconds)[0], y + height - 5)
            self.assertEqual(self.tooltip().get("Lost"), lost)

    def test_the_code_has_the_costs_of_annotate(self):
        demo = self.fixture("demo/demo.tar.xz")
        self.make(demo / "perf.data", "--symbol-dir", demo, "--source-dir", harness.ROOT)
        table = self.reflame_json("report", "profile.html", "--time", "0.1,0.6")["events"][0]
        names = [row["name"] for row in table["rows"] if row["total_samples"] > 40]
        self.assertGreater(len(names), 5)

        def share(samples):
            return f"{100 * samples / table['samples']:.2f}%" if samples else ""

        for name in names[1::2]:
            [function] = self.reflame_json("annotate", *self.input, "--time", "0.1,0.6",
                                           "--function", f"^{name}$")["functions"]
            self.visit(f"tab=code&time=0.1,0.6&function={name}")
            self.assertEqual(
                [(total, own, f"0x{address}", text.split()[0])
                 for total, own, address, text in self.rows("#assembly")],
                [(share(row["total_samples"]), share(row["self_samples"]), row["address"],
                  row["text"].split()[0]) for row in function["instructions"]])
            lines = self.rows("#source")
            self.assertAlmostEqual(
                sum(float(total[:-1] or 0) for total, *_ in lines),
                next(row["total_percent"] for row in table["rows"] if row["name"] == name),
                delta=0.1)
        source = (harness.TESTDATA / "demo/demo.c").read_text().splitlines()
        self.assertEqual([text for *_, text in lines],
                         [source[int(number) - 1] for _, _, number, _ in lines])
        self.click_on("#source td.number button")
        self.assertTrue(self.page.evaluate("document.querySelector('#assembly .chosen') !== null"))

    def test_another_event_can_be_chosen(self):
        folder = self.fixture("html/stalls.tar.xz")
        self.make(folder / "perf.data", "--symbol-dir", folder)
        self.visit("tab=functions")
        self.assertIn(f" {self.report()['samples']} samples", self.text("#summary"))
        self.page.evaluate("document.querySelector('#event').focus()")
        self.page.press("p")
        self.page.wait_for("location.hash.includes('event=page-faults')")
        self.assertIn(f" {self.report('--event', 'page-faults')['samples']} samples",
                      self.text("#summary"))

    def test_the_heat_map_finds_periodic_work(self):
        self.make(text="".join(
            timelines.sample(timelines.THREADS[0], step / 100,
                             [("tick" if step % 100 == 51 else "idle", "/app")])
            for step in range(2000)))
        self.visit("timeline=heat&function=tick")
        x, y, width, _ = self.place(".cells")
        shares = collections.Counter()
        for row in (24, 25, 26):
            self.page.hover(x + width / 2, y + 18 + 3 * row + 1)
            shares[self.tooltip()["Chosen function"][0]] += 1
        self.assertEqual(shares, {"0.00%": 2, "50.00%": 1})
        self.page.click(x + width / 2, y + 18 + 3 * 25 + 1)
        self.assertRegex(self.view()["time"], r"^(\d+)\.5,\1\.52$")

    def test_the_url_holds_the_whole_state_and_keys_reach_it(self):
        self.make()
        self.visit()
        self.page.evaluate("document.querySelector('#lanes').focus()")
        for key in ["ArrowRight", "ArrowRight", "+", "ArrowDown", "Enter", "d", "t", "3"]:
            self.page.press(key)
        self.click_on("#sort-self")
        self.click_on("#functions .function")
        self.assertEqual(set(self.view()) - {"object"},
                         set("time window threads compare roots theme tab sort function".split()))
        before = self.page.evaluate("document.body.innerText")
        self.visit(self.page.evaluate("location.hash.slice(1)"))
        self.assertEqual(self.page.evaluate("document.body.innerText"), before)
        self.visit("time=9,1&window=x&threads=no&event=no&function=no&tab=no&sort=no&chart=no")
        self.assertIn("100.00%", self.text("#summary"))
        for tab in ("graph", "chart", "functions", "gaps"):
            self.visit(f"time=50,60&compare=rest&function=eval&tab={tab}")
            self.assertIn("0.00%", self.text("#summary"))

    def test_findings_are_doctors(self):
        self.make(self.fixture("demo/demo.tar.xz") / "perf.data")
        self.visit("tab=findings")
        [finding, *_] = self.reflame_json("doctor", *self.input)["findings"]
        self.assertEqual(self.text("article pre"), finding["fix"].strip())
        self.assertEqual(self.text("article .amount"), f"100.00%{finding['samples']} samples")
        self.reflame("-o", "graph.svg", *self.input)
        self.make("graph.svg")
        self.visit("tab=findings")
        self.assertIn("--symbol-dir", self.text("article"))

    def test_without_times_there_are_no_lanes_and_it_says_why(self):
        self.make(text="main;f 3\nmain 1\n")
        self.visit("time=0,1&tab=chart")
        self.assertIn("holds no sample times", self.text("#timeline"))
        self.assertIsNone(self.page.evaluate("document.querySelector('#lanes')"))
        self.assert_shows(harness.parse_folded("main;f 3\nmain 1\n"))

    def test_hostile_names_stay_text(self):
        names = ["</script><script>alert(1)</script>", "<!--<script>",
                 "<img/src=x/onerror=alert(1)>", "__proto__", "&amp;\"'"]
        script = self.write("</script>.txt", "".join(
            timelines.sample((name, 1, 1 + at), step / 10, [(name, f"/{name}")])
            for step in (0, 9) for at, name in enumerate(names)))
        self.make(script, "--title", names[0], "--subtitle", names[1], "--fonttype", "</style>")
        for tab in ("graph", "chart", "gaps", "findings", "functions"):
            self.visit(f"tab={tab}&names=full&function={names[2]}")
            self.assertEqual(self.page.evaluate("document.querySelectorAll('body script, img')"
                                                ".length"), 1)
        self.assertCountEqual([row[-2] for row in self.rows("#functions")], names)
        self.assertEqual(self.page.evaluate("document.title"), names[0])


class InChromium(Page, viewing.TestCase):
    def test_a_narrow_window_needs_no_scrolling_sideways(self):
        self.make()
        self.addCleanup(self.page.resize, 1300, 700)
        self.page.resize(400, 700)
        for tab in ("graph", "chart", "functions", "gaps", "findings"):
            self.visit(f"tab={tab}&function=eval")
            self.assertLessEqual(self.page.evaluate("document.documentElement.scrollWidth"), 400)
            self.assertGreater(self.place(".overview")[2], 200)

    def test_a_damaged_page_says_so(self):
        self.make()
        page = (self.scratch / "profile.html").read_text()
        end = page.index("</script>")
        self.page.open(self.write("cut.html", page[:end - 400] + page[end:]).as_uri())
        self.assertIn("damaged", self.text("#failure"))
        self.page.problems.clear()

    def test_as_the_browser_saves_it_the_page_opens_and_is_an_input(self):
        self.make()
        self.visit()
        self.write("profile.html",
                   "<!DOCTYPE html>\n" + self.page.evaluate("document.documentElement.outerHTML"))
        self.visit()
        self.assertEqual(self.page.evaluate("document.querySelectorAll('main').length"), 1)
        self.assertEqual(self.fold("profile.html"), self.fold(*self.input))


class InFirefox(Page, viewing.TestCase):
    start_browser = firefox.Firefox
