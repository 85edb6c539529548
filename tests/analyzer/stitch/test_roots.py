"""Recorded programs whose outermost frames no dump holds."""
from tests.support import doctor, harness

LARGE = "volatile char room[20000]; for (int i = 0; i < 20000; i += 512) room[i] = 0;"
MAIN = f"int main(void) {{ {LARGE} start(80); spin(); return room[0]; }}"
COMMAND = f"""
KEEP int command(void) {{ {LARGE} spin(); return room[0]; }}
int (*volatile chosen)(void) = command;
KEEP int dispatch(void) {{ volatile char name[300]; name[0] = 0; return chosen() + name[0]; }}
int main(void) {{ start(80); int status = dispatch(); sink++; return status; }}
"""
POOL = f"""
#include <pthread.h>
KEEP int job(void) {{ {LARGE} spin(); return room[0]; }}
int (*volatile queued)(void) = job;
KEEP void *worker(void *first) {{
    for (volatile int i = 0; first && i < 9000000; i++) continue;
    sink += queued();
    return 0;
}}
int main(void) {{
    pthread_t threads[3];
    start(200);
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], 0, worker, i ? 0 : threads);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], 0);
}}
"""
# Two callers that are alike, reached through pointers: only a dump can tell which one is running.
HIDDEN = f"""
KEEP int work(void) {{ {LARGE} spin(); return room[0]; }}
int (*volatile inner)(void) = work;
KEEP int left(void) {{ {LARGE} return inner() + room[0]; }}
KEEP int right(void) {{ {LARGE} return inner() - room[0]; }}
int (*volatile sides[])(void) = {{left, right}};
int main(int count, char **words) {{ start(300); sink = sides[count - 1](); }}
"""


class Roots(harness.TestCase):
    def spinning(self, *arguments):
        """The callers of spin(), each with its share of those samples."""
        stacks = {}
        for stack, weight in self.fold("--no-inline", "--only-user", *arguments).items():
            if stack[-1] == "spin":
                stacks[stack[1:-1]] = weight
        return {stack: weight / sum(stacks.values()) for stack, weight in stacks.items()}

    def check(self, source, *flags, inner):
        """Small dumps give what large ones give without stitching."""
        program = self.compile(doctor.PRELUDE + source, "-pthread", *flags)
        self.record([program], "-N", *doctor.BUFFER, call_graph="dwarf,32768", frequency=500)
        whole, = self.spinning("--no-stitch")
        self.assertEqual(whole[-len(inner):], inner)
        # At this rate the loader is sure to be sampled, which shows the top of the stack.
        self.record([program], "-N", *doctor.BUFFER, call_graph="dwarf,4096", frequency=15000)
        self.assertEqual(self.spinning("--no-stitch").keys(), {("[truncated]", inner[-1])})
        self.assertGreater(self.spinning().get(whole, 0), 0.95, self.spinning())

    def test_main_gets_its_callers_from_the_code_of_the_c_library(self):
        for flags in ([], ["-no-pie"], ["-fno-omit-frame-pointer"]):
            with self.subTest(flags=flags):
                self.check(MAIN, *flags, inner=("main",))

    def test_a_call_by_pointer_one_level_under_main_is_bridged(self):
        self.check(COMMAND, inner=("main", "dispatch", "command"))

    def test_workers_that_were_never_seen_whole_share_the_root_of_one_that_was(self):
        self.check(POOL, inner=("worker", "job"))

    def test_a_rare_event_with_large_dumps_completes_the_shown_one(self):
        harness.need_recording()
        program = self.compile(doctor.PRELUDE + HIDDEN)
        self.execute(harness.need("perf"), "record", "-qN", "-o", "perf.data", *doctor.BUFFER,
                     "-e", "cpu-clock/freq=999,call-graph=dwarf,stack-size=1024/",
                     "-e", "task-clock/freq=49,call-graph=dwarf,stack-size=65528/", program, "x")
        for selection in ([], ["--event", "cpu-clock"], ["--time", "10%,12%"]):
            (stack, share), = self.spinning(*selection).items()
            self.assertEqual((stack[0], *stack[-3:]), ("_start", "main", "right", "work"))
        self.assertEqual(self.fold().total(), self.fold("--no-stitch").total())
