"""`perf script` text against what stackcollapse-perf.pl and inferno fold it to.

The expected stacks are changed in the ways that docs/from-flamegraph.md lists, and no other.
"""
import collections
import re

from tests.support import harness

RUST_ESCAPES = {"LT": "<", "GT": ">", "RF": "&", "BP": "*", "LP": "(", "RP": ")", "C": ","}
RENAMED = {
    "[[kernel.kallsyms]]": "[kernel]",
    "[vmlinux-5.4.14-cloudflare-2020.1.11]_[k]": "[kernel]_[k]",
    "bpf_prog_2b956549c660136a_uni_l4lb": "bpf_prog_2b956549c660136a_uni_l4lb_[k]",
    "__vdso_gettimeofday_[k]": "__vdso_gettimeofday",
    "std::function<int (int, int)>::operator": "std::function<int (int, int)>::operator()",
    "pthread_cond_signal@@GLIBC_2.3.2": "pthread_cond_signal",
    "RegExp:[&<>\\\\]": "RegExp:[&<>\\\"\\']",
    "RegExp:[&<>\\\\]_[j]": "RegExp:[&<>\\\"\\']_[j]",
    "RegExp:\\bFoo ?Bar": "RegExp:\\bFoo ?Bar(?:/[\\d.]+|[ \\w.]*)",
    "RegExp:\\bFoo ?Bar_[j]": "RegExp:\\bFoo ?Bar(?:/[\\d.]+|[ \\w.]*)_[j]",
    " ": "[libc-2.15.so]",
}


def readable_rust(name):
    name = re.sub(r"(^|::)_\$", r"\1$", name).replace("..", "::")
    return re.sub(r"\$(\w+)\$", lambda code: RUST_ESCAPES.get(code[1]) or chr(int(code[1][1:], 16)),
                  name)


class PublicText(harness.TestCase):
    def as_designed(self, name, option):
        if name.startswith("_Z"):
            return self.execute("c++filt", "--no-params", name).stdout.strip()
        if rust := re.fullmatch(r"(.*)::h[0-9a-f]{16}", name):
            return readable_rust(rust[1])
        name = name if option == "all" else name.removesuffix("_[i]")
        return RENAMED.get(name, re.sub("::_([<{])", r"::\1", name))

    def compare(self, source, result, option):
        """Return whether the bytes are the same, with no change at all."""
        options = [f"--{option}"] if option else []
        text, published = source.read_text(), result.read_text()
        folded = self.reflame("fold", *options, source).stdout
        if folded == published:
            return True
        stacks = harness.parse_folded(published)
        names = {name: self.as_designed(name, option) for name in set().union(*stacks)}
        expected = collections.Counter()
        for stack, weight in stacks.items():
            expected[tuple(names[name] for name in stack)] += weight
        if "flamegraph" in result.parts and not text.endswith("\n\n"):
            last = self.reflame("fold", *options, input=text.rpartition("\n\n")[2]).stdout
            self.assertEqual(last.count("\n"), 1)
            expected += harness.parse_folded(last)
        self.assertEqual(harness.parse_folded(folded), expected)
        return False

    def test_published_results(self):
        folder = harness.shared("public", "text")
        sources = {path.stem: path for path in folder.rglob("*.txt") if path.stat().st_size}
        same = []
        for result in sorted(folder.rglob("results/*.txt")):
            name, _, option = result.stem.partition("-collapsed")
            if name in sources:
                with self.subTest(result.name):
                    same.append(self.compare(sources[name], result, option[1:]))
        harness.figure(f"{len(same)} published results match: {sum(same)} byte for byte, "
                       "the rest but for the documented differences")
        self.assertGreaterEqual(len(same), 39)

    def test_text_of_seven_architectures(self):
        texts = sorted(harness.shared("recordings").glob("*/*.perf-script.txt"))
        self.assertTrue(texts)
        for path in texts:
            with self.subTest(f"{path.parent.name}/{path.name}"):
                done = self.reflame("fold", "--weight", "samples", path)
                self.assertEqual(done.stderr, "")
                self.assertEqual(sum(harness.parse_folded(done.stdout).values()),
                                 path.read_text().count(" cpu-clock"))

    def test_fields_that_need_other_machines(self):
        """Branch records and tracepoints, as perf prints public recordings."""
        cases = {"quipper/perf.data.branch-4.14": "brstack brstacksym brstackoff flags",
                 "quipper/perf.data.callgraph_and_branch-3.4": "brstack brstacksym brstackoff",
                 "quipper/perf.data.branch_stack_hw_index": "brstack brstacksym",
                 "quipper/perf.data.systemwide.0-3.8": "misc pid",
                 "perfparser/probe.data.file": "trace"}
        for name, fields in cases.items():
            for base in "comm,tid,time,event,ip,sym,dso", "comm,tid,event,ip,sym,dso":
                expected = None
                for field in ["ip", *fields.split()]:
                    with self.subTest(name, fields=f"{base},{field}"):
                        printed = self.execute(harness.need("perf"), "script", "-f", "-F",
                                               f"{base},{field}", "-i",
                                               harness.shared("public", name), binary=True).stdout
                        done = self.reflame("fold", "--all", "--event", "all", input=printed)
                        expected = expected or done.stdout
                        self.assertEqual(done.stderr, "")
                        self.assertEqual(harness.parse_folded(done.stdout),
                                         harness.parse_folded(expected))
