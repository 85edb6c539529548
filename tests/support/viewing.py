"""What the tests of the SVG's viewer and of the page share: a browser, and what it shows."""
import urllib.parse

from tests.support import browser, graphs, harness

READ_BOXES = """[...document.querySelectorAll('#boxes > g')].map(group => {
    const {x, y, width, height} = group.firstChild.getBBox();
    const origin = group.ownerSVGElement.getBoundingClientRect();
    return [group.textContent, '', '', origin.x + x, origin.y + y, width, height,
        getComputedStyle(group.firstChild).fill, [...group.classList]];
})"""
READ_TOOLTIP = """[['name', document.querySelector('#tooltip .name').textContent],
    ...[...document.querySelectorAll('#tooltip tr')].map(row =>
        [...row.children].map(cell => cell.textContent))]"""


class TestCase(harness.TestCase):
    """The tests of a class share one browser."""

    start_browser = browser.Browser

    @classmethod
    def setUpClass(cls):
        cls.page = cls.start_browser(1300, 700)
        cls.addClassCleanup(cls.page.close)

    def setUp(self):
        self.page.problems.clear()
        self.addCleanup(self.assert_no_problems)

    def assert_no_problems(self):
        self.page.evaluate("0")
        self.assertEqual(self.page.problems, [])

    def open(self, url):
        """Screenshots are taken at the load event, so the graph must be there by then."""
        self.page.open(url)
        self.assertTrue(self.page.evaluate("document.querySelector('#boxes > g') !== null"))

    def show(self, *arguments, text=None):
        self.reflame(*arguments, "-o", "graph.svg", input=text)
        self.open((self.scratch / "graph.svg").as_uri())

    def boxes(self):
        """Those that are wide enough to be elements, by path."""
        boxes = [graphs.Box(*fields) for fields in self.page.evaluate(READ_BOXES)]
        graphs.find_paths(boxes)
        return {box.path: box for box in boxes}

    def text(self, selector):
        return self.page.evaluate(f"document.querySelector('{selector}').textContent")

    def place(self, selector):
        """An element's x, y, width and height."""
        return self.page.evaluate(
            "(({x, y, width, height}) => [x, y, width, height])"
            f"(document.querySelector('{selector}').getBoundingClientRect())")

    def click_on(self, selector, modifiers=0):
        x, y, _, _ = self.place(selector)
        self.page.click(x + 5, y + 5, modifiers)

    def view(self):
        """The keys of the URL's fragment."""
        return dict(urllib.parse.parse_qsl(self.page.evaluate("location.hash.slice(1)")))

    def go_back(self):
        self.page.evaluate("new Promise(done => { addEventListener('popstate', () => "
                           "setTimeout(done), {once: true}); history.back(); })")

    def click(self, path, modifiers=0):
        box = self.boxes()[path]
        self.page.click(box.x + box.width / 2, box.y + 5, modifiers)

    def tooltip(self, box=None):
        if box:
            self.page.hover(box.x + box.width / 2, box.y + 5)
        return {heading: [cell for cell in cells if cell]
                for heading, *cells in self.page.evaluate(READ_TOOLTIP)}

    def assert_shows(self, stacks, focus=()):
        """The boxes with room for a name are the stacks under the focus, in proportion."""
        totals, boxes = graphs.totals(stacks), self.boxes()
        scale = (boxes[()].width + 1) / totals[focus]
        expected = {path: min(total, totals[focus]) * scale for path, total in totals.items()
                    if path[:len(focus)] == focus[:len(path)]}
        for path, width in expected.items():
            if width > 30:
                self.assertAlmostEqual(boxes[path].width + 1, width, delta=0.1, msg=path)
        self.assertLessEqual({path for path, box in boxes.items() if box.width > 30},
                             set(expected))
