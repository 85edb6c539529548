"""Several inputs, and none with samples."""
import struct

from tests.support import harness


class Summing(harness.TestCase):
    def script(self, name, event, period="5"):
        return self.write(name, f"app 1 1.5: {period} {event}:\n\t1 f (/a)\n\n").name

    def demo(self):
        folder = self.fixture("demo/demo.tar.xz")
        return folder / "perf.data", "--symbol-dir", folder / "app"

    def test_folded_apart_and_summed_is_one_run_over_all(self):
        recording, *options = self.demo()
        inputs = [recording, self.script("text", "cpu-clock:u"), recording]
        for more in [], ["--label-inputs"], ["--weight", "samples", "--event", "all"]:
            parts = [self.write(f"part{i}", self.reflame("fold", name, *options, *more).stdout)
                     for i, name in enumerate(inputs)]
            self.assertEqual(self.reflame("fold", *parts).stdout,
                             self.reflame("fold", *inputs, *options, *more).stdout)

    def test_a_recording_after_fractions_keeps_its_weights(self):
        alone = self.reflame("fold", *self.demo()).stdout
        both = self.reflame("fold", self.write("half", "~ 0.5\n"), *self.demo()).stdout
        self.assertEqual(both, alone + "~ 0.5\n")

    def test_an_empty_part_adds_nothing(self):
        done = self.reflame("fold", self.write("empty", ""), self.script("a", "cycles"))
        self.assertEqual(done.stdout, "app;f 5\n")
        self.assertIn("empty: it is empty", done.stderr)

    def test_different_events_are_refused(self):
        inputs = self.script("a", "cycles"), self.script("b", "faults")
        done = self.reflame("fold", *inputs, status=1)
        self.assertRegex(done.stderr, "a holds cycles, but b holds faults.*--weight samples")
        self.assertEqual(self.reflame("fold", *inputs, "--weight", "samples").stdout, "app;f 2\n")
        self.assertEqual(self.reflame("fold", *inputs, "--event", "all").stdout,
                         "cycles;app;f 5\nfaults;app;f 5\n")
        self.reflame("fold", "a", *self.demo(), status=1)

    def test_modifiers_make_no_other_event(self):
        inputs = [self.script(str(i), event)
                  for i, event in enumerate(["cycles:ppp", "cycles", "cpu_core/cycles/P"])]
        self.assertEqual(self.reflame("fold", *inputs).stdout, "app;f 15\n")
        self.reflame("fold", self.script("a", "sched:sched_switch"),
                     self.script("b", "sched:sched_wakeup"), status=1)

    def test_periods_are_not_added_to_sample_counts(self):
        done = self.reflame("fold", self.script("a", "cycles"), self.script("b", "cycles", ""),
                            status=1)
        self.assertIn("a gives periods, but b does not", done.stderr)

    def test_every_number_of_threads_gives_the_same_bytes(self):
        for command in "fold", "svg":
            results = {self.reflame(command, *self.demo(), "-j", jobs, "-o", "-").stdout
                       for jobs in (1, 2, 7)}
            self.assertEqual(len(results), 1)

    def test_a_recording_with_no_samples(self):
        header_attr, attr_size, software_event = 64, 64, 1
        attr = struct.pack("<II", software_event, attr_size).ljust(attr_size, b"\0")
        self.write("perf.data", b"PERFILE2" + struct.pack("<Q", 16) +
                   struct.pack("<IHH", header_attr, 0, 8 + attr_size) + attr)
        done = self.reflame("fold")
        self.assertEqual(done.stdout, "")
        self.assertIn("no samples", done.stderr)
        self.assertRegex(self.reflame("svg", status=1).stderr, r"\A.*no samples.*\n\Z")
        self.assertFalse((self.scratch / "flamegraph.svg").exists())
