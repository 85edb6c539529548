"""What the tests of fold, script, report and export share."""
import collections
import json
import re
import shutil

from tests.support import harness

ODD_NAME = b"<a>&]]>\"';\n\x1b[2J\xc2\x9b\xff"
TWO_EVENTS = "".join(
    f"app 7/{tid} [000] 1.00000{time}: {period} {event}: \n\t10 {leaf} (/app)\n\t20 main (/app)\n\n"
    for time, (tid, period, event, leaf) in enumerate(
        [(7, 300, "cycles", "f"), (8, 100, "cycles", "g"), (7, 5, "page-faults", "g")]))


def totals(stacks):
    """The weight of the stacks that hold each frame, once or more."""
    weights = collections.Counter()
    for stack, weight in stacks.items():
        for frame in set(stack):
            weights[frame] += weight
    return weights


def regrouped(stacks, change):
    """The sums of the stacks that a function makes of these."""
    weights = collections.Counter()
    for stack, weight in stacks.items():
        weights[change(stack)] += weight
    return weights


def without_roots(stacks):
    return regrouped(stacks, lambda stack: stack[1:])


def speedscope_stacks(text):
    """The stacks of all the threads in a file of sampled profiles."""
    document = json.loads(text)
    stacks = collections.Counter()
    for profile in document["profiles"]:
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
            stacks[tuple(document["shared"]["frames"][i]["name"] for i in stack)] += weight
    return stacks


class TestCase(harness.TestCase):
    def demo(self):
        """The arguments that read the demonstration's recording."""
        folder = self.fixture("demo/demo.tar.xz")
        recorded = re.search(rb"/([\w/.-]*app)/demo\0", (folder / "perf.data").read_bytes())[1]
        shutil.copytree(folder / "app", folder / "root" / recorded.decode(), dirs_exist_ok=True)
        return [folder / "perf.data", "--sysroot", folder / "root"]

    def demo_with_odd_names(self):
        """As `demo`, with ODD_NAME for the function `merge`, and an odd name for the thread."""
        arguments = recording, _, root = self.demo()
        [program] = root.glob("**/app/demo")
        self.execute(harness.need("objcopy"), "--strip-debug", "--redefine-sym",
                     "merge=" + ODD_NAME.decode(errors="surrogateescape"), program)
        recording.write_bytes(
            recording.read_bytes().replace(b"\0demo\0\0\0\0", b"\0#;\n\x1b\xff\0\0\0"))
        return arguments

    def stacks(self, *arguments, **options):
        """The parsed output of `reflame fold`, with its default weights."""
        return harness.parse_folded(self.reflame("fold", *arguments, **options).stdout)
