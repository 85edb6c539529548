"""Searching, zooming and pointing in the SVG's viewer, in Chromium and in Firefox."""
import functools
import http.server
import re
import threading

from tests.support import browser, firefox, graphs, harness, viewing

CALLS = "main;a;deep 60\nmain;b;deep 25\nmain;b;other 5\nmain 10\n"
THREE_THREADS = "".join(f"app 7/{tid} {10 + step / 10 + tid / 100:.6f}: 1000 cpu-clock:\n"
                        "\t10 work+0x1 (/app)\n\t20 main+0x1 (/app)\n\n"
                        for step in range(3) for tid in (7, 8, 9))
PYTHON = "".join(
    f"python3 1/1 1.0: {weight} cycles:\n" + "".join(
        f"\t10 {name}+0x1 ({'/tmp/perf-1.map' if ':' in name else '/usr/bin/python3.12'})\n"
        for name in reversed(stack.split())) + "\n"
    for stack, weight in [
        ("py::outer:/a.py _PyEval_EvalFrameDefault PyObject_Vectorcall py::inner:/a.py "
         "_PyEval_EvalFrameDefault", 40),
        ("py::outer:/a.py _PyEval_EvalFrameDefault list_sort_impl py::key:/a.py "
         "_PyEval_EvalFrameDefault gc_collect_main", 30),
        ("_PyEval_EvalFrameDefault list_sort_impl _PyEval_EvalFrameDefault gc_collect_main", 20),
        ("JS:*f", 15), ("JS:~f", 10)])


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Interaction:
    def search(self, text):
        self.page.evaluate("document.querySelector('#search').focus()")
        self.page.evaluate("document.querySelector('#search').select()")
        self.page.type(text)
        self.page.wait_for("!document.querySelector('#position').textContent.endsWith('\u2026')")
        return self.text("#matched"), self.text("#position")

    def zoomed(self):
        return self.view().get("zoom", ":").partition(":")[2]

    def notice(self):
        return self.text("#notice")

    def test_a_pasted_name_finds_that_frame(self):
        self.show(text="[truncated];x 7\noperator new[] 11\noperator new 13\noperator() 17\n"
                       "less::operator() 19\nrest 33\n")
        for text, share in [("[truncated]", "7.00%"), ("operator new[]", "11.00%"),
                            ("operator()", "17.00%"), ("::operator()", "19.00%"),
                            ("operator", "60.00%"), ("^[rx]", "40.00%"), ("o.*r.*w$", "13.00%")]:
            self.assertEqual(self.search(text)[0], share, text)

    def test_an_expression_that_backtracks_without_end_is_given_up(self):
        self.show(text=f"{'a_long_name_' * 5} 1\nmy_alloc 1\n")
        # Firefox itself ends some such searches, and then the answer counts.
        share, position = self.search(r"(\w+_?)+alloc")
        self.assertTrue(share == "50.00%" or position.startswith("gave up"), position)
        self.assertEqual(self.search("alloc"), ("50.00%", "1 frame"))

    def test_a_search_among_callers_counts_what_they_show(self):
        self.show(text=CALLS)
        self.click(("main", "b"), browser.SHIFT)
        self.assertEqual(self.search("deep"), ("0.00% (0.00% of this view)", "no match"))
        self.assertEqual(self.search("main"), ("30.00% (100.00% of this view)", "1 frame"))

    def test_arrows_move_on_from_a_match(self):
        self.show(text=CALLS)
        self.search("^a$")
        self.page.press("Enter")
        self.page.press("ArrowRight")
        self.assertEqual(self.tooltip()["name"], ["b"])

    def test_back_returns_from_a_match_to_the_zoom(self):
        self.show(text=CALLS)
        self.click(("main", "a"))
        self.search("other")
        self.page.press("Enter")
        self.assertNotEqual(self.zoomed(), "a")
        self.go_back()
        self.assertEqual(list(self.view()), ["zoom"])
        self.assertNotIn(("main", "b"), self.boxes())

    def test_the_next_button_stays_under_the_pointer(self):
        self.show(text="".join(f"{'long' * n}_match{n} {n}\n" for n in range(1, 12)) + "z 9000\n")
        self.addCleanup(self.page.resize, 1300, 700)
        self.page.resize(1000, 700)
        self.page.wait_for("innerWidth === 1000")
        place = self.place("#next")
        self.search("match")
        for step in range(1, 6):
            self.page.click(place[0] + 5, place[1] + 5)
            self.assertEqual((self.text("#position"), self.place("#next")),
                             (f"{step} of 11", place))

    def test_a_link_finds_its_function_among_other_counts(self):
        self.show(text=CALLS)
        self.click(("main", "b", "deep"))
        url = self.page.evaluate("location.href")
        for text, widest, notice in [
                ("main;a;deep 5\nmain;aa 70\nmain;b;deep 9\n", ("main", "b", "deep"), "^$"),
                ("main;a;deep 5\nmain;b 9\n", ("main", "a", "deep"), "other callers"),
                ("main;a 5\nmain;b 9\n", ("main",), "deep is not in this graph")]:
            self.reflame("-o", "graph.svg", input=text)
            self.open(url)
            full = [path for path, box in self.boxes().items() if box.width > 1200]
            self.assertEqual(max(full, key=len), widest)
            self.assertRegex(self.notice(), notice)

    def test_the_zoom_stays_when_the_widths_or_nothing_change(self):
        self.show("diff", self.write("before", CALLS),
                  self.write("after", CALLS.replace("60", "900")))
        self.click(("main", "b"))
        for button in ("widths-before", "widths-after", "widths-after", "order-root",
                       "shape-flame"):
            self.click_on(f"#{button}")
            self.assertGreater(self.boxes()["main", "b"].width, 1200, button)

    def test_a_comparison_gives_the_figures_of_the_table(self):
        inputs = (self.write("before", "m;f 100\nm;g 900\n"),
                  self.write("after", "m;f 400\nm;g 900\n"))
        for options in ([], ["--no-normalize"]):
            table = self.reflame("diff", "--table", *options, *inputs).stdout
            figures = re.search(r"^ *(\S+) +(\S+) +(\S+) .* f$", table, re.M).groups()
            self.show("diff", *options, *inputs)
            tooltip = self.tooltip(self.boxes()["m", "f"])
            self.assertEqual([tooltip[row][0] for row in ("Before", "After", "Change")],
                             [*figures[:2], f"{figures[2]} points"])

    def test_a_double_click_zooms_to_that_frame(self):
        self.show(text=CALLS)
        box = self.boxes()["main", "b", "other"]
        self.page.click(box.x + 5, box.y + 5, times=2)
        self.assertEqual(self.zoomed(), "other")
        self.show(text=";".join(f"f{n}" for n in range(20)) + " 1\ng 1\n")
        box = self.boxes()[tuple(f"f{n}" for n in range(12))]
        self.page.click(box.x + 5, box.y + 5, times=2)
        self.assertEqual(self.zoomed(), "f11")

    def test_after_scrolling_the_frame_that_is_pointed_at_is_the_one_clicked(self):
        self.show(text=";".join(f"f{n}" for n in range(200)) + " 1\ng 1\n")
        self.page.hover(200, 400)
        [before] = self.tooltip()["name"]
        self.page.evaluate("document.querySelector('#plot').scrollBy(0, -18 * 50)")
        self.page.wait_for(f"document.querySelector('#tooltip .name').textContent !== '{before}'")
        wanted = f"f{int(before[1:]) + 50}"
        self.assertEqual(self.tooltip()["name"], [wanted])
        self.page.click(200, 400)
        self.assertEqual(self.zoomed(), wanted)

    def test_a_flame_chart_keeps_threads_apart_and_gives_times(self):
        self.show("--flamechart", text=THREE_THREADS)
        self.assertEqual(graphs.Picture((self.scratch / "graph.svg").read_text()).row(1),
                         ["app"] * 3)
        boxes = [graphs.Box(*fields) for fields in self.page.evaluate(viewing.READ_BOXES)]
        tooltips = [self.tooltip(box) for box in boxes if box.name == "work"]
        self.assertEqual([(*tooltip["Thread"], *tooltip["Time"]) for tooltip in tooltips],
                         [("app, pid 7, tid 7", "0 to 0.2 s (200 ms)"),
                          ("app, pid 7, tid 8", "0.01 to 0.21 s (200 ms)"),
                          ("app, pid 7, tid 9", "0.02 to 0.22 s (200 ms)")])

    def test_a_hatched_frame_gives_its_causes_with_advice(self):
        self.show(self.fixture("demo/demo.tar.xz") / "perf.data")
        tooltip = self.tooltip(self.boxes()["demo", "[truncated]"])
        self.assertEqual(tooltip["Cause"], ["the binary was not found: 100.00%"])
        self.assertIn("--symbol-dir", tooltip["Advice"][0])

    def test_the_runtime_switch_does_what_the_option_does(self):
        self.show(text=PYTHON)
        self.click_on("#runtime")
        stacks = self.reflame("fold", "--hide-runtime", input=PYTHON).stdout
        self.assertIn("py::outer:/a.py;py::key:/a.py;gc_collect_main", stacks)
        self.assert_shows(harness.parse_folded(stacks))

    def test_it_works_in_an_object_and_in_a_frame_and_is_a_picture_in_an_image(self):
        self.reflame("--colors", "green", "-o", "graph.svg", input=CALLS)
        self.write("host.html", """<body style="margin: 0">
            <iframe src="graph.svg" width="400" height="400"></iframe>
            <object data="graph.svg" width="800" height="400"></object><img src="graph.svg">""")
        # A page from a file may not look into another file, so both come from a server.
        server = http.server.ThreadingHTTPServer(
            ("127.0.0.1", 0), functools.partial(QuietHandler, directory=self.scratch))
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.page.open(f"http://127.0.0.1:{server.server_port}/host.html")
        for host in ("iframe", "object"):
            inner = f"document.querySelector('{host}').contentDocument"
            self.page.wait_for(f"{inner}?.querySelector('#boxes > g')")
            left, top, _, _ = self.place(host)
            x, y = self.page.evaluate(
                f"(({{x, y}}) => [x, y])([...{inner}.querySelectorAll('#boxes > g')]"
                ".find(box => box.textContent === 'b').getBoundingClientRect())")
            self.page.click(left + x + 10, top + y + 10)
            self.page.wait_for(f"{inner}.querySelector('#details').textContent.includes(': b (30')")
            self.assertGreater(self.page.evaluate(f"{inner}.querySelector('#details').clientWidth"),
                               300)
        main = graphs.Picture((self.scratch / "graph.svg").read_text()).box("main")
        pixel = self.page.evaluate(f"""(() => {{
            const context = new OffscreenCanvas(1200, 300).getContext('2d');
            context.drawImage(document.images[0], 0, 0);
            return [...context.getImageData(600, {main.y + 5}, 1, 1).data];
        }})()""")
        self.assertEqual("#" + bytes(pixel[:3]).hex(), main.fill)

    def test_hostile_names_stay_text(self):
        names = [name.replace(b";", b":") for name in graphs.HOSTILE_NAMES[:6]]
        self.show(text=b"".join(name + b" 1\n" for name in names))
        boxes = [graphs.Box(*fields) for fields in self.page.evaluate(viewing.READ_BOXES)][1:]
        self.assertCountEqual([self.tooltip(box)["name"][0].encode() for box in boxes], names)
        self.assertEqual(self.page.evaluate("document.querySelectorAll('script, img').length"), 1)


class InChromium(Interaction, viewing.TestCase):
    pass


class InFirefox(Interaction, viewing.TestCase):
    start_browser = firefox.Firefox
