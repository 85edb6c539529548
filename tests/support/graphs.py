"""What the tests of flame graphs share: profiles to draw, and a reader of the picture."""
import collections
import dataclasses
import random
import re
import xml.etree.ElementTree as ET

SVG = "{http://www.w3.org/2000/svg}"
MARGIN = 12
# Bytes that have broken flame graphs, or could.
HOSTILE_NAMES = [
    b"</title></g><script>alert(1)</script>", b"]]><![CDATA[", b"--><!--", b"&amp;&lt&#x0;&",
    b"\"'onload='alert(1)' \"", b"<img/src=x/onerror=alert(1)>", b"\x1b[31mred\x1b]0;title\x07",
    b"\x01\x08\x7f", b"\xff\xfe\xc0\x80\xed\xa0\x80\xe2\x82", "\ufffe\uffff\u202e\u2028".encode(),
    "\u65e5\u672c\u8a9e\U0001f525".encode(), b"\\", b"__proto__", b"%s%n", b"a<b<c", b"::/.::",
    b"x" * 1_000_000,
]


def random_stacks(seed, count=60, names=8, depth=7):
    """Stacks with recursion, shared callers, and self cost at every level."""
    rng = random.Random(seed)
    stacks = collections.Counter()
    for _ in range(count):
        stack = tuple(f"f{rng.randrange(min(names, 2 + level))}"
                      for level in range(rng.randint(1, depth)))
        stacks[stack] += rng.randint(1, 40)
    return stacks


def folded_text(stacks):
    return "".join(f"{';'.join(stack)} {weight}\n" for stack, weight in stacks.items())


def totals(stacks):
    """The total weight of each path from the root; () is the root."""
    found = collections.Counter()
    for stack, weight in stacks.items():
        for length in range(len(stack) + 1):
            found[stack[:length]] += weight
    return found


def leaf_first(stacks):
    return collections.Counter({stack[::-1]: weight for stack, weight in stacks.items()})


@dataclasses.dataclass
class Box:
    name: str
    details: str  # The rest of its tooltip.
    label: str
    x: float
    y: float
    width: float
    height: float
    fill: str
    classes: list
    path: tuple = ()  # The names from the root, as the geometry has them.

    @property
    def weight(self):
        return int(self.details.split()[0].replace(",", ""))


def find_paths(boxes):
    """Give each box its path, from the box that it stands on."""
    root = next(box for box in boxes if box.name == "all")
    rows = collections.defaultdict(list)
    for box in boxes:
        rows[abs(box.y - root.y)].append(box)
    levels = [rows[distance] for distance in sorted(rows)]
    for callers, row in zip(levels, levels[1:]):
        for box in row:
            caller = max((other for other in callers if other.x <= box.x + 0.02),
                         key=lambda other: other.x)
            assert box.x + box.width <= caller.x + caller.width + 1.03, (box, caller)
            box.path = caller.path + (box.name,)


class Picture:
    """An SVG as it is with scripts off. Parsing it checks that it is well-formed."""

    def __init__(self, text):
        self.root = ET.fromstring(text)
        picture = self.root.find(f"{SVG}g[@class='picture']")
        self.texts = [text.text for text in picture.findall(f"{SVG}text")]
        self.paths = picture.findall(f"{SVG}path")
        self.style = self.root.find(f"{SVG}style").text
        self.boxes = []
        for group in picture.findall(f"{SVG}g"):
            rect, title = group.find(f"{SVG}rect"), group.find(f"{SVG}title").text
            name, details = re.fullmatch(r"([^\n]*) \((\d.*)", title, re.S).groups()
            self.boxes.append(Box(name, details, group.findtext(f"{SVG}text", ""),
                                  *(float(rect.get(key)) for key in ("x", "y", "width", "height")),
                                  rect.get("fill"), rect.get("class").split()))
        if not self.paths:
            find_paths(self.boxes)

    def box(self, name):
        [box] = [box for box in self.boxes if box.name == name]
        return box

    def totals(self):
        found = collections.Counter()
        for box in self.boxes:
            found[box.path] += box.weight
        return found

    def row(self, level):
        """The names at a level, from left to right."""
        row = [box for box in self.boxes if len(box.path) == level]
        return [box.name for box in sorted(row, key=lambda box: box.x)]
