"""Real programs that leave and enter functions by other means than calls and returns."""
import os

from tests.support import control_flow
from tests.support.control_flow import SOURCES

# For each way, the stacks that spin() can have.
WAYS = {
    "longjmp": r"_start;.*;main;use_longjmp;jumper",
    "context": r"[^;]*;coroutine",
    "signal": r"_start;.*;main;raise_often;.*;handler",
    "sigaltstack": r"(_start;.*;main;raise_often|\[truncated\]);.*;handler",
    "vfork": r"_start;.*;main;use_vfork",
    "clone": r"clone;cloned",
    "threads": r"[^;]*;[^;]*;worker",
    "exec" + " again" * 10: r"_start;.*;main;use_exec",
}


class ControlFlow(control_flow.TestCase):
    def test_the_c_librarys_ways(self):
        program = self.compile(SOURCES / "control.c", "-pthread")
        for way, pattern in WAYS.items():
            with self.subTest(way.split()[0]):
                stacks = self.stacks([program, *way.split()])
                self.assert_callers(stacks, "spin", pattern)
                self.assertFalse([stack for stack in stacks
                                  if "[unknown]" in stack or stack.startswith("cloned")])

    def test_a_32_bit_process_under_this_kernel(self):
        if os.uname().machine != "x86_64":
            self.skipTest("this is no x86-64 machine")
        program = self.compile(SOURCES / "control.c", "-static", "-pthread",
                               compiler="i686-linux-gnu-gcc")
        try:
            self.execute(program, "exec")
        except OSError:
            self.skipTest("this kernel runs no 32-bit programs")
        for way in ("longjmp", "signal"):
            self.assert_callers(self.stacks([program, way]), "spin", WAYS[way])

    def test_exceptions(self):
        stacks = self.stacks([self.compile(SOURCES / "exceptions.cpp", compiler="g++")])
        stacks = [stack.replace(".cold", "") for stack in stacks]
        self.assert_callers(stacks, "spin", r"_start;.*;main;catcher(;guarded)?")
        self.assertGreater(sum(";thrower;__cxa_throw;" in stack for stack in stacks), 20)
        self.assertEqual([stack for stack in stacks if "catcher;catcher" in stack], [])
