"""Language runtimes, which lay out their stacks in their own ways."""
import itertools
import os
import re

from tests.support import conda, control_flow, harness
from tests.support.control_flow import SOURCES

THREADS = """
#include <pthread.h>
volatile long sink;
__attribute__((noinline)) void spin(void) { for (long i = 0; i < 400000000; i++) sink += i; }
static void *run(void *unused) { spin(); sink++; return unused; }
int main(void) { pthread_t thread; pthread_create(&thread, 0, run, 0); pthread_join(thread, 0); }
"""


class Runtimes(control_flow.TestCase):
    def test_go_with_dumps_and_with_chains(self):
        self.execute(harness.need("go"), "build", "-o", "program", SOURCES / "goroutines.go")
        for call_graph, gap in (("dwarf", ""), ("fp", r";\[skipped\]")):
            with self.subTest(call_graph):
                stacks = self.stacks(["./program"], call_graph=call_graph)
                self.assert_callers(stacks, "main.spin", r"runtime.goexit[^;]*;main.main[^;]*"
                                    r";main.work(;main.descend)*" + gap)
                self.assertEqual([stack for stack in stacks
                                  if "newproc.abi0;runtime.systemstack" in stack], [])

    def test_go_keeps_its_chain_through_stack_switches(self):
        builds = list(itertools.product([harness.need("go"), conda.need("go-new", "bin/go")],
                                        ["-ldflags=-s -w", "-ldflags="]))
        for go, flag in builds if os.environ.get("REFLAME_THOROUGH") else (builds[0], builds[-1]):
            self.execute(go, "build", "-o", "program", flag,
                         harness.TESTDATA / "runtimes/switches.go",
                         env={"GOCACHE": str(harness.BUILD / "go-cache"), "CC": "gcc",
                              "CGO_ENABLED": "1", "GOTOOLCHAIN": "local"})
            with self.subTest(go=go, flag=flag):
                self.check_switches("./program")

    def check_switches(self, program):
        stacks = [stack.replace(".abi0", "") for stack in self.stacks([program], call_graph="fp")]
        in_c = [stack for stack in stacks if "runtime.asmcgocall;" in stack and "at_c" in stack]
        self.assertGreater(len(in_c), 100)
        whole = [stack for stack in in_c if re.match(
            r"runtime.goexit;[^;]*;main.at;main.at_c;[^;]*;runtime.cgocall;runtime.asmc", stack)]
        self.assertGreater(len(whole), 0.98 * len(in_c))
        self.assertEqual([stack for stack in stacks if re.match(
            r"\[truncated\];runtime.(systemstack|asmcgocall);", stack)][5:], [])

        in_c = [stack for stack in self.stacks([program]) if "runtime.asmcgocall" in stack]
        cut = [stack for stack in in_c if stack.startswith("[truncated];runtime.asmcgocall")]
        self.assertGreater(len(cut), 0.9 * len(in_c))
        causes = [finding["cause"] for finding in self.reflame_json("doctor")["findings"]]
        self.assertIn("goroutine-stack-missing", causes[:2])

    def test_a_stripped_static_musl_program_has_the_roots_of_its_threads(self):
        self.compile(THREADS, "-static", "-s", compiler="musl-gcc")
        stacks = self.stacks(["./program"])
        self.assertGreater(len(stacks), 100)
        self.assertLess(sum("[truncated]" in stack or "[skipped]" in stack for stack in stacks),
                        0.02 * len(stacks))

    def test_javascript_with_dumps_and_with_chains(self):
        for call_graph in ("dwarf,16384", "fp"):
            stacks = self.stacks([harness.need("node"), "--perf-basic-prof", SOURCES / "jit.js"],
                                 call_graph=call_graph)
            for pid in re.findall(rb"/tmp/perf-(\d+)\.map", self.reflame("script", binary=True)
                                  .stdout)[:1]:
                os.unlink(f"/tmp/perf-{int(pid)}.map")
            inner = [stack for stack in stacks if re.search(r":\*inner [^;]*$", stack)]
            whole = [stack for stack in inner if re.search("node::Start;.*ArrayTimSort", stack)
                     and "[skipped]" not in stack and "[truncated]" not in stack]
            self.assertGreater(len(whole), 0.9 * len(inner), call_graph)
