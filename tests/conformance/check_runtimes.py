"""Language runtimes, which lay out their stacks in their own ways."""
import os
import re

from tests.support import control_flow, harness
from tests.support.control_flow import SOURCES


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
