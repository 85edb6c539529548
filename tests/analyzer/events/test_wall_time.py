"""--weight wall and off-cpu on real recordings, and the advice for those that cannot give them."""
import re

from tests.support import doctor, harness, views

RECORDING_ATTEMPTS = 10

# It notes what it really took, which on a busy machine is more than it asked for. It leaves
# out pauses of a virtual machine, in which the kernel neither samples it nor switches it out.
SLEEPS_AND_SPINS = r"""
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}
KEEP void sleeps(int scale) { usleep(3000 * scale); sink++; }
static long preemptions(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nivcsw;
}
KEEP long spins(int scale) {
    long took = 0, earlier = preemptions(), last = now();
    while (took < 1000000L * scale) {
        for (int i = 0; i < 20000; i++) sink++;
        long before = preemptions(), time = now();
        if (time - last < 500000 || preemptions() != earlier)
            took += time - last;
        earlier = before, last = time;
    }
    return took;
}
int main(int count, char **words) {
    long first = now();
    sleeps(atoi(words[1]));
    long second = now();
    long spun = spins(atoi(words[1]));
    fprintf(fopen("took", "w"), "%ld %ld", second - first, spun);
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

    def unsampled_stops(self):
        """Nanoseconds between a switch out that no sample announced and the next switch in."""
        text = self.execute("perf", "script", "--show-switch-events", "--ns", "-F", "time,event")
        total, is_sampled, since = 0, False, None
        for time, what in re.findall(r"^ *([\d.]+): +(.*)", text.stdout, re.M):
            if "SWITCH OUT" in what:
                is_sampled, since = False, None if is_sampled else float(time)
            elif "SWITCH IN" in what and since:
                total += (float(time) - since) * 1e9
            is_sampled |= "context-switches" in what
        return total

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
        """On a busy machine perf then leaves stops unsampled, and those must be owned up to."""
        for _ in range(RECORDING_ATTEMPTS):
            self.perf("-e cpu-clock,context-switches --switch-events --call-graph dwarf", 30)
            stops = self.unsampled_stops()
            if stops < 0.5e6:
                return self.assert_times("wall")
            if stops > 5e6:
                self.assertIn("has no stack", self.reflame("fold", "--weight", "wall").stderr)
        self.skipTest("the machine is too busy for perf to sample every switch")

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
