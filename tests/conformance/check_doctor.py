"""The doctor on the reference recordings and on other people's."""
import csv
import re

from tests.support import harness

ABOUT_UNWINDING = {"no-call-graph", "no-frame-pointer", "chain-depth-limit", "stack-dump-too-small",
                   "stack-unreadable", "no-unwind-info", "precise-skid", "unmapped-address",
                   "analysis-limit"}
# A frame of `script -v`: its name, its object, and words for how it was found and for its cause.
BRACKETED = re.compile(r"^\t *[0-9a-f]+ (\[.*?\])(?:\+0x\w+)? \((.*)\)((?: \[[a-z-]+\])*)$", re.M)


def options_for(folder):
    return ["--sysroot", folder / "sysroot", "--symbol-dir", folder, "--kallsyms",
            folder / "kallsyms"]


class Doctor(harness.TestCase):
    def inputs(self):
        for path in sorted(harness.shared("recordings").glob("*/*.data")):
            yield [path, *options_for(path.parent)]
            if path.stem == "cases":
                yield [path]
        with harness.shared("public", "recordings.tsv").open() as table:
            for row in csv.DictReader(table, delimiter="\t"):
                yield [harness.shared("public", row["path"]), "--event", "all"]

    def assert_accounted_for(self, arguments):
        """Return the number of distinct bracketed frames."""
        folded = {name for stack in self.fold(*arguments)
                  for name in stack[1 + ("all" in arguments):] if re.fullmatch(r"\[.*\]", name)}
        found = {(finding["cause"], finding["object"])
                 for finding in self.reflame_json("doctor", *arguments)["findings"]}
        frames = set(BRACKETED.findall(self.reflame("script", "-v", *arguments).stdout))
        self.assertEqual({name for name, _, _ in frames}, folded)
        for name, path, words in frames:
            causes = {cause for cause, about in found
                      if about in (None, path) or name in ("[truncated]", "[skipped]")}
            self.assertIn(words.rpartition("[")[2][:-1], causes, (name, path))
        return len(folded)

    def test_every_bracketed_frame_is_accounted_for(self):
        counts = []
        for arguments in self.inputs():
            with self.subTest(str(arguments[0])):
                counts.append(self.assert_accounted_for(arguments))
        self.assertGreater(sum(counts), len(counts))
        harness.figure(f"{sum(counts)} bracketed frames in {len(counts)} runs have a finding")

    def test_no_false_alarms(self):
        folder = harness.shared("recordings", "amd64")
        report = self.reflame_json("doctor", folder / "tree.data", *options_for(folder))
        for finding in report["findings"]:
            self.assertNotEqual(finding["object"], "/app/tree")
            self.assertNotEqual(finding["cause"], "build-id-unrecorded")
            if finding["cause"] in ABOUT_UNWINDING:
                self.assertLess(finding["samples"], report["samples"] / 100, finding)
        harness.figure(f"amd64 tree: {len(report['findings'])} findings")
