"""--hide-runtime, on stacks as CPython, Node and HotSpot give them."""
import pathlib
import platform
import unittest

from tests.support import harness

OBJECTS = {"p": "/usr/bin/python3.12", "n": "/usr/bin/node", "v": "/jdk/lib/server/libjvm.so",
           "j": "/tmp/perf-7.map", "z": "/usr/lib/libz.so.1", "e": "/opt/embedder",
           "J": "/tmp/jitted-7-2.so", "i": "inlined"}
# Calls as CPython 3.12 makes them on x86-64, if it is built with frame pointers.
TRAMPOLINES = r"""
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
static char *code;
static volatile long sink;
void _PyEval_Vector(long depth);
void _PyEval_EvalFrameDefault(long depth)
{
    if (depth < 1)
        _PyEval_Vector(depth + 1);
    else
        for (long i = 0; i < 50000000; i++)
            sink++;
}
void py_trampoline_evaluator(long depth)
{
    void (*trampoline)(long, long, long, void *) = (void *)(code + 11 * depth);
    trampoline(depth, 0, 0, _PyEval_EvalFrameDefault);
}
void _PyEval_Vector(long depth) { py_trampoline_evaluator(depth); }
int main(void)
{
    char name[32];
    code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 2; i++)
        memcpy(code + 11 * i, "\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3", 11);
    sprintf(name, "/tmp/perf-%d.map", getpid());
    fprintf(fopen(name, "w"), "%lx b py::outer:a.py\n%lx b py::inner:a.py\n", code, code + 11);
    fputs(name, fopen("map", "w"));
    _PyEval_Vector(0);
}
"""


def script(*stacks):
    """perf script text of stacks like "name|p;name|j", whose letters choose the object."""
    return "".join("app 7/7 1.000000: 1 cpu-clock: \n" + "".join(
        f"\t1000 {frame[:-2]} ({OBJECTS[frame[-1]]})\n" for frame in stack.split(";")[::-1]) + "\n"
        for stack in stacks)


class HideRuntime(harness.TestCase):
    def assert_shown(self, stack, expected, *more):
        stacks = self.fold("--hide-runtime", input=script(stack, *more))
        self.assertIn(("app", *expected.split(";")), stacks)

    def test_python(self):
        call = "PyObject_Vectorcall|p;_PyEval_Vector.cold|p;"
        enter = "py::main:a.py|j;_PyEval_EvalFrameDefault|p;"
        for stack, expected in [
                ("Py_RunMain|p;" + enter + call + "py::f:a.py|j;_PyEval_EvalFrameDefault|p",
                 "py::main:a.py;py::f:a.py"),
                (enter + "builtin_sorted|p;new_in_3_20|p;py::key:a.py|j",
                 "py::main:a.py;py::key:a.py"),
                (enter + call + "cfunction_vectorcall_O|p;zlib_compress|p;deflate|z",
                 "py::main:a.py;zlib_compress;deflate"),
                (enter + "_Py_HandlePending|p;gc_collect_main|i;Py_DECREF|i",
                 "py::main:a.py;gc_collect_main;Py_DECREF"),
                (enter + "Py_INCREF|i", "py::main:a.py"),
                (enter + "each_row|z;" + call + "py::f:a.py|j",
                 "py::main:a.py;each_row;py::f:a.py")]:
            with self.subTest(expected):
                self.assert_shown(stack, expected)

    def test_a_function_without_a_name_is_not_passed_over(self):
        self.assert_shown("_PyEval_EvalFrameDefault|p;type_call|p;_PyEval_EvalFrameDefault|p;"
                          "list_sort|p", "[interpreted];list_sort")
        self.assert_shown("JS:*a x.js:1|j;Builtins_InterpreterEntryTrampoline|n;JS:^c x.js:3|j",
                          "JS:a x.js:1;[interpreted];JS:c x.js:3")
        self.assert_shown("JavaCalls::call_helper|v;StubRoutines (1)|j;Interpreter|j;Interpreter|j;"
                          "A.f|j;StubRoutines (2)|j", "[interpreted];A.f;StubRoutines (2)")

    @unittest.skipUnless(platform.machine() == "x86_64", "the trampolines are x86-64 code")
    def test_the_gap_outside_a_trampoline_in_a_call_chain_is_plumbing(self):
        self.record([self.compile(TRAMPOLINES, "-O0", "-w", name="python3.12")], call_graph="fp")
        self.addCleanup(pathlib.Path((self.scratch / "map").read_text()).unlink)
        options = "--only-user", "--focus", "py::inner"
        self.assertEqual(harness.share(self.fold(*options), "[skipped]", "py::inner:a.py"), 1)
        self.assertEqual(harness.share(self.fold(*options, "--hide-runtime"), "py::outer:a.py",
                                       "py::inner:a.py"), 1)

    def test_tiers_are_one_row(self):
        text = script(*(f"JS:~main x.js:1|j;Builtins_ArrayMap|n;{tag}f x.js:2|{where}"
                        for tag, where in [("JS:~", "j"), ("JS:^", "j"), ("JS:+'", "j"),
                                           ("JS:o*", "J"), ("LazyCompile:*", "j")]))
        table = self.reflame_json("report", "--hide-runtime", "--callers", "^JS:f ", input=text)
        [row] = table["events"][0]["rows"]
        self.assertEqual((row["name"], row["self_samples"]), ("JS:f x.js:2", 5))
        self.assertEqual([caller["name"] for caller in row["callers"]], ["JS:main x.js:1"])

    def test_a_program_that_embeds_a_runtime_keeps_its_own_frames(self):
        self.assert_shown("main|e;serve|e;PyObject_Call|e;py::f:a.py|j;_PyEval_EvalFrameDefault|e",
                          "main;serve;py::f:a.py")

    def test_other_programs_are_left_alone(self):
        stack = "main|e;Interpreter|e;type_call|e;JS::Call|e;py::list::append|e"
        self.assert_shown(stack, stack.replace("|e", ""), "_PyEval_EvalFrameDefault|p")

    def test_folded_stacks(self):
        text = "python;py::f:a.py_[j];_PyEval_EvalFrameDefault;_PyObject_Call;py::g:a.py_[j] 3\n"
        self.assertEqual(self.reflame("fold", "--hide-runtime", input=text).stdout,
                         "python;py::f:a.py_[j];py::g:a.py_[j] 3\n")
