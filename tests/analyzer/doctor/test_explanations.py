"""`doctor --explain` and `doctor --sample`, against what `fold`, `script` and the file say."""
import re

from tests.support import doctor, harness, views
from tools.common import perf_data

INLINED = """
static inline __attribute__((always_inline)) void inner(void) { spin(); sink++; }
KEEP void work(void) { inner(); while (sink > 5) sink -= 2; }
int main(void) { start(40); work(); return 0; }
"""


class Explanations(doctor.TestCase, views.TestCase):
    def setUp(self):
        folder = self.fixture("recordings/amd64.tar.xz")
        [self.recording] = folder.glob("**/tree.data")
        [self.program] = folder.glob("**/app/tree")
        self.input = [self.recording, "--sysroot", folder / "sysroot"]

    def explain(self, subject, *arguments):
        return self.doctor(*(arguments or self.input), "--explain", subject)["frames"]

    def names(self, subject, *arguments):
        return sorted(frame["name"] for frame in self.explain(subject, *arguments))

    def script(self):
        """Each sample as a list of (address, name), innermost first."""
        return [re.findall(r"^\t *([0-9a-f]+) (\S+?)(?:\+0x\w+)? \(", sample, re.M)
                for sample in self.reflame("script", *self.input).stdout.split("\n\n")[:-1]]

    def test_name_gives_the_counts_of_the_folded_stacks(self):
        stacks = self.fold(*self.input)
        leaf = harness.leaves(stacks).most_common(1)[0][0]
        for name in ("main", leaf):
            [frame] = self.explain(name)
            self.assertEqual(frame["object"], "/app/tree")
            self.assertEqual(frame["samples"], views.totals(stacks)[name])
            self.assertEqual(frame["self_samples"], harness.leaves(stacks)[name])
        text = self.reflame("doctor", *self.input, "--explain", leaf).stdout
        self.assertIn(f"Read from   {self.program}\n", text)
        self.assertIn("Nothing is wrong with this frame", text)

    def test_every_bracketed_frame_has_a_finding(self):
        bracketed = [name for name in views.totals(self.fold(*self.input)) if name[0] == "["]
        self.assertIn("[libc.so.6]", bracketed)
        for name in bracketed:
            with self.subTest(name):
                self.assertTrue(all(frame["findings"] for frame in self.explain(name)))
        text = self.reflame("doctor", *self.input, "--explain", "[libc.so.6]").stdout
        self.assertRegex(text, r"(object-missing|build-id-\w+)  /lib/x86_64-linux-gnu/libc.so.6\n")

    def test_addresses_at_run_time_in_script_and_in_the_file(self):
        samples = self.script()
        index = len(samples) // 2
        printed, name = samples[index][0]
        data = perf_data.PerfData(self.recording)
        runtime = data.word(data.samples()[index] + 8)
        self.assertEqual(self.names(hex(runtime)), [name])
        self.assertEqual(self.names(f"{runtime:016x}"), [name])
        self.assertIn(name, self.names("0x" + printed))
        table = self.execute(harness.need("nm"), "-S", self.program).stdout
        start, size = (int(n, 16) for n in re.search(rf"(\w+) (\w+) . {name}\n", table).groups())
        for address in (start, start + size - 1):
            self.assertIn(name, self.names(hex(address)))

    def test_inlined_frame_is_only_at_its_own_address(self):
        program = self.build(INLINED, "-no-pie", "-fno-optimize-sibling-calls")
        recording = self.run_perf()
        walk = self.doctor("--sample", self.doctor()["samples"] // 2)["walk"]
        self.assertEqual([frame["name"] for frame in walk["frames"][:3]], ["spin", "work", "main"])
        self.assertEqual(self.names(walk["frames"][1]["address"], recording), ["inner", "work"])
        table = self.execute(harness.need("nm"), program).stdout
        self.assertEqual(self.names("0x" + re.search(r"(\w+) T work\n", table)[1], recording),
                         ["work"])
        unsampled = "0x" + re.search(r"(\w+) . abort\n", table)[1]
        self.assertRegex(self.reflame("doctor", "--explain", unsampled, status=1).stderr,
                         r"no sample has a frame at .*program, in abort")

    def test_walk_has_the_frames_of_script_and_rules_that_add_up(self):
        samples = self.script()
        for number in (1, len(samples) // 2, len(samples)):
            walk = self.doctor(*self.input, "--sample", number)["walk"]
            names = [frame["name"] for frame in walk["frames"]]
            names += ["[truncated]"] if walk["cause"] else []
            self.assertEqual(names, [name for _, name in samples[number - 1]])
        walk = self.doctor(*self.input, "--sample", len(samples) // 2)["walk"]
        checked = 0
        for frame, caller in zip(walk["frames"], walk["frames"][1:]):
            rule = re.match(r"CFA = sp\+(\d+), return address = \[CFA-8\]", frame["rule"] or "")
            if rule:
                self.assertEqual(int(frame["cfa"], 16), int(frame["sp"], 16) + int(rule[1]))
                self.assertEqual((caller["sp"], caller["found_by"]), (frame["cfa"], "cfi"))
                checked += 1
        self.assertGreater(checked, 2)

    def test_walk_says_why_it_ended(self):
        self.assertRegex(self.reflame("doctor", *self.demo(), "--sample", 50).stdout,
                         r"(?s)^Sample 50 of .*#0 .*rule \(cfi\): CFA = .*"
                         r"The walk ended: this is the outermost frame.\n$")
        self.assertRegex(self.reflame("doctor", self.recording, "--sample", 200).stdout,
                         r"The walk ended: .* \((object-missing|build-id-\w+)\).\n$")

    def test_what_is_not_there_is_an_error(self):
        for arguments, status, message in [
                (["--explain", "nowhere"], 1, "no sample has the frame 'nowhere'"),
                (["--explain", "0x1"], 1, "no sample has"),
                (["--sample", "99999"], 1, "there is no sample 99999; the recording has 455"),
                (["--sample", "0"], 2, "--sample"),
                (["--sample", "1", "--explain", "main"], 2, "either --explain or --sample")]:
            with self.subTest(arguments):
                done = self.reflame("doctor", *self.input, *arguments, status=status)
                self.assertIn(message, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_odd_name_is_found_as_fold_prints_it(self):
        arguments = self.demo_with_odd_names()
        [odd] = [name for name in views.totals(self.fold(*arguments)) if name.startswith("<a>")]
        text = self.reflame("doctor", *arguments, "--explain", odd).stdout
        self.assertIn("Samples", text)
        self.assertNotIn("\x1b", text)
