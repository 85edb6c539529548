"""report --by time, --by gap and --by input, and --time with timestamps."""
import re

from tests.support import harness

# It notes when its two stalls began and ended, on the clock of the recording.
STALLS = r"""
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline, noipa))
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile unsigned long sink;
static volatile int is_held;
static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}
#define SPIN(seconds) for (double end = now() + seconds; now() < end;) \
    for (int i = 0; i < 50000; i++) sink += i
NOINLINE void serve(void) { SPIN(0.15); }
NOINLINE void rehash(void) { SPIN(0.08); }
NOINLINE void take_lock(void) { pthread_mutex_lock(&lock); sink++; }
static void *hold(void *unused)
{
    pthread_mutex_lock(&lock);
    is_held = 1;
    while (is_held == 1)
        usleep(1000);
    usleep(80000);
    pthread_mutex_unlock(&lock);
    return unused;
}
int main(void)
{
    pthread_t holder;
    pthread_create(&holder, NULL, hold, NULL);
    serve();
    double a = now();
    rehash();
    double b = now();
    do
        serve();
    while (!is_held);
    is_held = 2;
    double c = now();
    take_lock();
    double d = now();
    serve();
    fprintf(fopen("stalls", "w"), "%d %.6f %.6f %.6f %.6f", getpid(), a, b, c, d);
}
"""
TOLERANCE = 0.02


def script(*samples):
    """perf script text of (milliseconds after 100 s, tid, leaf) on a timer of 1 ms."""
    return "".join(f"app 7/{tid} [000] {100 + time / 1000:.6f}: 1000000 cpu-clock: \n"
                   f"\t10 {leaf} (/app)\n\t20 main (/app)\n\n" for time, tid, leaf in samples)


TEXT = script(*sorted([(t, 7, "parse") for t in range(0, 12)]
                      + [(t, 7, "reply") for t in range(42, 50)]
                      + [(t, 8, "poll") for t in (3, 4, 5, 14, 15)]))


class TestCase(harness.TestCase):
    def rows(self, *arguments, **options):
        return self.reflame_json("report", *arguments, **options)["events"][0]["rows"]


class Slices(TestCase):
    def test_each_slice_has_its_top_functions_and_idle_ones_stay(self):
        rows = self.rows("--by", "time", "--interval", "0.01", input=TEXT)
        self.assertEqual(
            [(row["start"], row["samples"], [(top["name"], top["samples"]) for top in row["top"]])
             for row in rows],
            [(0, 13, [("parse", 10), ("poll", 3)]), (0.01, 4, [("parse", 2), ("poll", 2)]),
             (0.02, 0, []), (0.03, 0, []), (0.04, 8, [("reply", 8)])])

    def test_a_row_holds_what_time_keeps(self):
        for row in self.rows("--by", "time", "--interval", "0.007", "--time", "0.003,", input=TEXT):
            kept = self.reflame_json("report", "--time",
                                     f"{row['start']},{row['start'] + 0.007:.3f}", input=TEXT)
            self.assertEqual(row["samples"], kept["events"][0]["samples"])

    def test_text(self):
        lines = self.reflame("report", "--by", "time", "--interval", "0.02", input=TEXT).stdout
        self.assertRegex(lines, r"\n +0\.00 +17.0 ms +17  #{16}  71% parse, 29% poll\n"
                                r" +0\.02 +- +0\n +0\.04 +8.00 ms +8  #{8} +100% reply\n")

    def test_the_default_interval_is_round(self):
        table = self.reflame_json("report", "--by", "time", input=TEXT)["events"][0]
        self.assertEqual((table["interval"], len(table["rows"])), (0.001, 50))

    def test_events_and_inputs(self):
        self.write("a", TEXT + TEXT.replace("cpu-clock", "faults").replace("parse", "touch"))
        self.write("b", TEXT.replace(" 100.", " 900."))
        tables = self.reflame_json("report", "--by", "time", "--interval", "0.04", "--event", "all",
                                   "a", "b")["events"]
        self.assertEqual([[(row["samples"], row["top"][0]["name"]) for row in table["rows"]]
                          for table in tables],
                         [[(34, "parse"), (16, "reply")], [(17, "touch"), (8, "reply")]])

    def test_refusals(self):
        for arguments, text, status, message in [
                ("--by time", "a;b 1\n", 1, "no sample times for --by time"),
                ("--by gap", "a;b 1\n", 1, "no sample times for --by gap"),
                ("--by time --interval 0.000001", script((0, 7, "f"), (9000, 7, "f")), 2,
                 "give a longer one"),
                ("--by time --interval 0", TEXT, 2, "--interval"),
                ("--interval 1", TEXT, 2, "--by time"),
                ("--by gap --only-cpu 0", TEXT, 2, "on no processor"),
                ("--by input --callers f", TEXT, 2, "no callers")]:
            with self.subTest(arguments):
                done = self.reflame("report", *arguments.split(), input=text, status=status)
                self.assertIn(message, done.stderr)
                self.assertEqual(done.stdout, "")


class Timestamps(TestCase):
    def test_they_are_those_of_script(self):
        for times, samples in [("@100.042,@100.045", 3), ("@100.042000:,", 8),
                               ("0.014,@100.043", 3)]:
            self.assertEqual(sum(self.fold("--time", times, input=TEXT).values()), samples)

    def test_an_empty_range_says_what_the_recording_spans(self):
        for command, status in [("fold", 0), ("svg", 1), ("report --by time", 0),
                                ("report --by gap", 0)]:
            done = self.reflame(*command.split(), "--time", "100,101", input=TEXT, status=status)
            self.assertIn("spans from 0 to 0.049000 s, which is @100.000000 to @100.049000",
                          done.stderr)


class Gaps(TestCase):
    def gaps(self, *arguments):
        return [(row["tid"], row["start"], row["seconds"], row["before"], row["after"])
                for row in self.rows("--by", "gap", *arguments, input=TEXT)]

    def test_longest_first_with_both_stacks(self):
        self.assertEqual(self.gaps(), [(7, 0.011, 0.031, ["main", "parse"], ["main", "reply"]),
                                       (8, 0.005, 0.009, ["main", "poll"], ["main", "poll"])])

    def test_filters_choose_gaps_and_make_none(self):
        self.assertEqual(self.gaps("--time", "0.02,0.03"), self.gaps()[:1])
        self.assertEqual(self.gaps("--only-tid", "8"), self.gaps()[1:])
        self.assertEqual(self.gaps("--focus", "reply"), [(7, 0.011, 0.031, [], ["main", "reply"])])
        busy = script(*[(t, 7, "rare" if t % 10 == 0 else "f") for t in range(30)])
        self.assertEqual(self.rows("--by", "gap", "--focus", "rare", input=busy), [])


class PlantedStalls(TestCase):
    def record_stalls(self, *flags):
        self.record([self.compile(STALLS, "-pthread")], "-k", "CLOCK_MONOTONIC", *flags,
                    frequency=999)
        origin = float(re.search(r" (\d+\.\d+): ", self.reflame("script").stdout)[1])
        pid, *times = (self.scratch / "stalls").read_text().split()
        return int(pid), [float(time) - origin for time in times]

    def assert_wait(self, pid, start, end, tolerance):
        gap = max((row for row in self.rows("--by", "gap", "--only-tid", pid)
                   if not row["preempted"] and start < row["start"] + row["seconds"] / 2 < end),
                  key=lambda row: row["seconds"])
        errors = gap["start"] - start, gap["start"] + gap["seconds"] - end
        self.assertLess(max(map(abs, errors)), tolerance)
        self.assertEqual(gap["pid"], pid)
        return gap, max(map(abs, errors))

    def longest_preemption(self, pid):
        """On a busy machine the program itself is late by this much in noting a time."""
        rows = self.rows("--by", "gap", "--only-tid", pid, "--limit", 1000)
        return max((row["seconds"] for row in rows if row["preempted"]), default=0)

    def test_with_switches(self):
        pid, (start, end, wait_start, wait_end) = self.record_stalls("--switch-events")
        tolerance = TOLERANCE + self.longest_preemption(pid)
        slices = [row["start"] for row in self.rows("--by", "time", "--interval", "0.005")
                  if row["top"] and row["top"][0]["name"] == "rehash"]
        error = max(abs(slices[0] - start), abs(slices[-1] + 0.005 - end))
        self.assertLess(error, tolerance)
        gap, wait_error = self.assert_wait(pid, wait_start, wait_end, tolerance)
        self.assertIs(gap["preempted"], False)
        self.assertIn("main", gap["before"])
        harness.figure(f"planted stalls are located within {error * 1000:.1f} ms (computing) and "
                       f"{wait_error * 1000:.2f} ms (waiting)")

        # The samples alone, as text has them, find the same wait.
        rows = self.rows("--by", "gap", "--only-tid", pid, input=self.reflame("script").stdout)
        self.assertTrue(any(abs(row["start"] - wait_start) < tolerance and row["preempted"] is None
                            and abs(row["start"] + row["seconds"] - wait_end) < tolerance
                            for row in rows))

    def test_a_sampled_switch_shows_where_the_thread_waited(self):
        pid, (_, _, start, end) = self.record_stalls("--switch-events",
                                                     "-e", "context-switches/period=1/")
        if not all(event["samples"] for event in self.reflame_json("info")["events"][:2]):
            self.skipTest("no permission to sample context switches")
        gap, _ = self.assert_wait(pid, start, end, TOLERANCE + self.longest_preemption(pid))
        self.assertIn("take_lock", gap["before"])


class Inputs(TestCase):
    def setUp(self):
        self.ranks = [
            self.write(f"rank{rank}", f"main;solve {solve}\nmain;MPI_Barrier {wait}\n").name
            for rank, (solve, wait) in enumerate([(60, 40), (58, 42), (99, 1), (120, 90), (61, 39)])
        ]

    def test_totals_beside_the_median(self):
        table = self.reflame_json("report", "--by", "input", *self.ranks)["events"][0]
        self.assertEqual(table["median_total"], 100)
        self.assertEqual([(row["name"], row["total"], row["times_median"])
                          for row in table["rows"][:2]], [("rank3", 210, 2.1), ("rank0", 100, 1)])

    def test_the_odd_share_comes_first(self):
        arguments = "report", "--by", "input", "--focus", "^MPI_", *self.ranks
        table = self.reflame_json(*arguments)["events"][0]
        self.assertEqual(table["median_focus_percent"], 40)
        first = table["rows"][0]
        self.assertEqual((first["name"], first["total"], first["focus"], first["focus_percent"]),
                         ("rank2", 100, 1, 1))
        self.assertRegex(self.reflame(*arguments).stdout,
                         r"Input\n +100 +1\.00 +1\.00% +40\.00% +-39\.00  rank2\n")
