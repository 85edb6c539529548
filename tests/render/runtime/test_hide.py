"""--hide-runtime, on stacks as CPython, Node and HotSpot give them."""
from tests.support import harness

OBJECTS = {"p": "/usr/bin/python3.12", "n": "/usr/bin/node", "v": "/jdk/lib/server/libjvm.so",
           "j": "/tmp/perf-7.map", "z": "/usr/lib/libz.so.1", "e": "/opt/embedder",
           "J": "/tmp/jitted-7-2.so", "i": "inlined"}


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
