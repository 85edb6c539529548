"""--weight wall and off-cpu on real recordings, and the advice for those that cannot give them."""
import re

from tests.support import doctor, harness, views

# It notes what it really took, which on a busy machine is more than it asked for.
SLEEPS_AND_SPINS = r"""
#include <stdio.h>
#include <time.h>
static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}
KEEP void sleeps(int scale) { usleep(3000 * scale); sink++; }
KEEP void spins(int scale) {
    for (long end = now() + 1000000L * scale; now() < end;)
        for (int i = 0; i < 20000; i++) sink++;
}
int main(int count, char **words) {
    long first = now();
    sleeps(atoi(words[1]));
    long second = now();
    spins(atoi(words[1]));
    long third = now();
    fprintf(fopen("took", "w"), "%ld %ld", second - first, third - second);
    return 0;
}
"""


class WallTime(doctor.TestCase, views.TestCase):
    def setUp(self):
        harness.need_recording()
        self.build(SLEEPS_AND_SPINS)

    def perf(self, options, spin_ms):
        done = self.execute("perf", "record", "-q", "--no-bpf-event", "-N", *doctor.BUFFER,
                            *options.split(), "-o", "perf.data", "./program", spin_ms, status=None)
        events = done.returncode == 0 and self.reflame_json("info")["events"]
        if not events or ":u" not in options and any(e["name"].endswith("u") for e in events):
            self.skipTest(f"perf record {options} is not permitted")

    def assert_times(self, weight):
        took = dict(zip(("sleeps", "spins"), map(int, (self.scratch / "took").read_text().split())))
        done = self.reflame("fold", "--weight", weight)
        self.assertNotIn("warning", done.stderr)
        shown = views.totals(harness.parse_folded(done.stdout))
        self.assertAlmostEqual(shown["sleeps"] / took["sleeps"], 1, delta=0.05)
        if weight == "wall":
            self.assertAlmostEqual(shown["spins"] / took["spins"], 1, delta=0.15)
        return shown["sleeps"], shown["spins"]

    def test_three_to_one(self):
        for event in ("context-switches/period=1/", "sched:sched_switch"):
            with self.subTest(event):
                self.perf(f"-e cpu-clock -e {event} --switch-events --call-graph dwarf", 100)
                sleeps, spins = self.assert_times("wall")
                harness.figure(f"300 ms asleep to 100 ms spinning, by {event}: "
                               f"{sleeps / spins:.2f} to 1")
                self.assertLess(self.assert_times("off-cpu")[1], spins)
        self.assertIn("--weight wall", self.reflame("fold").stderr)
        samples = self.doctor("--weight", "wall")["samples"]
        self.assertEqual(self.doctor("--weight", "wall", "--sample", samples)["walk"]["sample"],
                         samples)

    def test_switches_alone_give_the_waits_and_few_are_enough(self):
        self.perf("-e context-switches -c 1 --switch-events --call-graph dwarf", 30)
        self.assert_times("off-cpu")
        self.assertNotIn("too-few-samples", self.reflame("fold", "--weight", "off-cpu").stderr)

    def test_switches_at_the_default_frequency(self):
        self.perf("-e cpu-clock,context-switches --switch-events --call-graph dwarf", 30)
        self.assert_times("wall")

    def test_what_is_lacking_is_named_with_a_line_that_records_it(self):
        for options, reason in [
                ("-e cpu-clock", "no stacks of waiting threads"),
                ("-e cpu-clock,cs --call-graph dwarf", "does not say when threads ran again"),
                ("-e cs -c 1 --switch-events --call-graph dwarf", "only --weight off-cpu works"),
                ("-e cpu-clock:u,cs:u --switch-events --call-graph dwarf", "perf_event_paranoid")]:
            with self.subTest(options):
                self.perf(options, 20)
                message = self.reflame("fold", "--weight", "wall", status=1).stderr
                self.assertIn(reason, message)
                if doctor.BUFFER:
                    self.paste(re.search("record with: (.*)", message)[1])
                    self.assert_times("wall")
