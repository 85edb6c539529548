"""Stacks through generated code, built word by word."""
import struct

from tests.support import stacks
from tests.support.objects import PID
from tests.support.stacks import ARM64_LINK, STACK, USER

CODE, OTHER, THIRD, HEAP = 0x5000_0000, 0x5000_0400, 0x5000_0800, 0x6000_0000
SUB_CALL_ADD_RET = bytes.fromhex("4883ec08 ffd1 4883c408 c3")
# A CIE, and an FDE for those 11 bytes that is to lie 16 bytes after their start.
EH_FRAME = bytes.fromhex("14000000 00000000 017a5200 01781001 1b0c0708 90010000"
                         "14000000 1c000000 d0ffffff 0b000000 00440e10 460e0800")


def record(kind, body):
    return struct.pack("<IIQ", kind, 16 + len(body), 0) + body


def load(address, name, code, eh_frame=None):
    unwinding = record(4, struct.pack("<3Q", len(eh_frame), 0, 0) + eh_frame) if eh_frame else b""
    head = struct.pack("<II4Q", PID, PID, address, address, len(code), address)
    return unwinding + record(0, head + name.encode() + b"\0" + code)


class TestCase(stacks.TestCase):
    """Each stack ends with `middle`, which called generated code by pointer, and its callers."""

    dumps = ()

    def write_map(self, *entries):
        self.write(f"perf-{PID}.map", "".join("%x %x %s\n" % entry for entry in entries))

    def write_dumps(self, *contents):
        header = struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, PID, 0, 0)
        self.dumps = [self.write(f"jit-{PID + i}.dump", header + content)
                      for i, content in enumerate(contents)]

    def generated(self, **how):
        recording = self.recording(**how)
        recording.map("//anon", CODE, 0x1000)
        for i, path in enumerate(self.dumps):
            recording.map(path, 0x10000 * (i + 1), 0x1000)
        return recording

    def check_dump(self, expected, ip, *inner, fp=None, sp=STACK):
        """`inner` is the words under middle's return address, in which None is middle's frame
        pointer. `fp` is the index of the word that the register points at, or None for that too."""
        middle = sp + 8 * (len(inner) + 1)
        stack = [middle if word is None else word for word in inner] + [
            self.at.middle_pointer, middle + 16, self.at.outer_middle, 0, self.at.start_outer]
        recording = self.generated(dump=True, dump_size=8 * len(stack))
        frame_pointer = middle if fp is None else sp + 8 * fp
        recording.take(ip=ip, registers=[frame_pointer, sp, ip], stack=stack)
        self.save(recording)
        self.assert_frames([f"_start;outer;{expected}"])


class AnyRuntime(TestCase):
    def test_a_frame_pointer_counts_only_with_no_return_address_before_it(self):
        self.write_map((CODE, 64, "f"), (OTHER, 64, "g"))
        self.check_dump("middle;f", CODE + 20, 1, 2, None, fp=2)
        self.check_dump("[skipped];f", CODE + 20, 1, 2)
        self.check_dump("middle;[skipped];f", CODE + 20, 1, OTHER + 9, None, fp=2)

    def test_data_in_executable_memory_is_no_return_address(self):
        self.write_map((CODE, 64, "f"))
        self.check_dump("middle;f", CODE + 20, THIRD, None, fp=1)

    def test_a_jitdumps_instructions_give_the_rule(self):
        self.write_dumps(load(CODE, "f", SUB_CALL_ADD_RET))
        self.check_dump("middle;f", CODE)
        self.check_dump("middle;f;f", CODE + 4, 0, CODE + 6, 0)

    def test_its_unwinding_records_go_before_its_instructions(self):
        self.write_dumps(load(CODE, "f", b"\x90" * 10 + b"\xc3", EH_FRAME))
        self.check_dump("middle;f", CODE + 4, self.at.outer_other)

    def test_every_jitdump_of_a_process_is_read_and_packed(self):
        self.write_dumps(load(CODE, "f", SUB_CALL_ADD_RET), load(OTHER, "g", SUB_CALL_ADD_RET))
        self.check_dump("middle;g;f", CODE, OTHER + 6, 0)
        self.reflame("pack")
        for path in self.dumps:
            path.unlink()
        self.assert_frames(["_start;outer;middle;g;f"], "perf.data.tar.zst")

    def test_a_chain_has_a_gap_where_the_instructions_make_no_record(self):
        self.write_dumps(load(CODE, "f", SUB_CALL_ADD_RET))
        recording = self.generated()
        recording.take(USER, CODE + 4, self.at.outer_middle, self.at.start_outer)
        self.assert_stack("_start outer [skipped] f", recording)


class CPython(TestCase):
    def test_a_trampoline_is_known_by_its_size(self):
        for size, after_call, saved in ((11, 6, 0), (15, 10, 0), (8, 6, None), (12, 10, None)):
            self.write_map((CODE, size, "py::f:a.py"))
            self.check_dump("middle;py::f:a.py;frameless", self.at.frameless, CODE + after_call,
                            saved, fp=None if saved == 0 else 1)

    def test_another_size_gives_a_gap(self):
        self.write_map((CODE, 13, "py::f:a.py"))
        self.check_dump("[skipped];py::f:a.py;frameless", self.at.frameless, CODE + 6, 0)


class CPythonOnArm64(TestCase):
    arch = "aarch64"

    def test_a_trampoline_has_a_record_from_its_first_store_to_its_last_load(self):
        for size, before, within in ((20, 0, 8), (28, 4, 12)):
            self.write_map((CODE, size, "py::f:a.py"), (OTHER, size, "py::g:a.py"),
                           (THIRD, size, "py::h:a.py"))
            link = OTHER + within + 4
            for ip, entries in ((before, ()), (within, (link,)), (size - 4, ())):
                recording = self.generated(registers=[ARM64_LINK])
                recording.take(USER, CODE + ip, *entries, THIRD + within + 4, registers=[link])
                self.assert_stack("[truncated] py::h:a.py py::g:a.py py::f:a.py", recording)


class V8(TestCase):
    INTERPRETER = CODE, 64, "Builtin:InterpreterEntryTrampoline"
    HANDLER = OTHER, 64, "BytecodeHandler:Add"

    def check_frame(self, expected, array=HEAP + 1, offset=60):
        """A handler with no frame, over an interpreter frame."""
        self.check_dump(f"middle;{expected};BytecodeHandler:Add", OTHER + 8, CODE + 32,
                        offset << 32, array, 1, HEAP + 0x1001, HEAP + 0x2001, None, fp=6)

    def test_an_interpreter_frame_is_named_by_its_bytecode(self):
        for header in 39, 53, 63:
            self.write_map(self.INTERPRETER, self.HANDLER, (HEAP + 1 + header, 32, "JS:~f a.js:1"))
            self.check_frame("JS:~f a.js:1", offset=header + 7)

    def test_bytecode_that_the_map_does_not_bear_out_is_not_named(self):
        one, another = (HEAP + 54, 32, "JS:~f a.js:1"), (HEAP + 54, 32, "JS:~g a.js:2")
        for entries, frame in (([], {}), ([one, another], {}), ([one], {"offset": 200}),
                               ([one], {"array": HEAP - 99, "offset": 160}),
                               ([one], {"array": HEAP})):
            self.write_map(self.INTERPRETER, self.HANDLER, *entries)
            self.check_frame("[skipped]", **frame)

    def test_a_caller_in_the_interpreter_is_shown_as_its_function(self):
        slots = 60 << 32, HEAP + 1, 1, HEAP + 0x1001, HEAP + 0x2001
        for entries, name in (([(HEAP + 54, 32, "JS:~f")], "JS:~f"), ([], self.INTERPRETER[2])):
            self.write_map(self.INTERPRETER, *entries)
            self.check_dump(f"middle;{name};frameless", self.at.frameless, CODE + 32, *slots, None,
                            fp=6)


class HotSpot(TestCase):
    METHOD, CALLER = "int A.f(int)", "int A.g(int)"

    def setUp(self):
        super().setUp()
        self.write_map((CODE, 256, self.METHOD), (OTHER, 256, self.CALLER),
                       (THIRD, 256, "Interpreter"))

    def test_a_frame_pointer_left_by_the_interpreter_leaves_a_gap(self):
        fp = STACK + 8 * 5
        self.check_dump(f"middle;[skipped];{self.METHOD}", CODE + 100,
                        fp, OTHER + 100, fp, THIRD + 9, fp + 16, None, fp=5)

    def test_a_native_methods_record_says_nothing_of_its_callers(self):
        fp = STACK + 8 * 6
        self.check_dump(f"middle;[skipped];{self.CALLER};{self.METHOD};frameless",
                        self.at.frameless, CODE + 100, fp, OTHER + 100, fp, THIRD + 9, fp + 16,
                        None, fp=1)

    def test_old_return_addresses_in_a_methods_own_frame_do_not(self):
        fp = STACK + 8 * 4
        self.check_dump(f"middle;{self.METHOD}", CODE + 100, 0, 0, fp, OTHER + 100, None, fp=4)

    def test_a_method_that_was_just_entered_has_its_return_address_on_top(self):
        self.check_dump(f"middle;{self.METHOD}", CODE, sp=STACK + 8)

    def test_the_prologue_gives_the_rule_at_each_instruction(self):
        # Each instruction, and how many words it has under its return address.
        pushing = [("89842400c0feff", 0), ("55", 0), ("4883ec10", 1), ("90", 3)]
        storing = [("4881ec18000000", 0), ("48896c2410", 3), ("90", 3)]
        epilogue = [("4883c410", 3), ("5d", 1), ("493ba740030000", 0), ("0f8701000000", 0),
                    ("c3", 0), ("90", 3)]
        for listing in pushing + epilogue, storing + epilogue:
            self.write_dumps(load(CODE, "LA;f(I)I", bytes.fromhex("".join(c for c, _ in listing))))
            ip = CODE
            for code, words in listing:
                self.check_dump("middle;A.f", ip, *[self.at.outer_other, 0, None][3 - words:])
                ip += len(code) // 2

    def test_a_virtual_threads_return_barrier_is_a_gap(self):
        self.write_map((CODE, 256, self.METHOD), (OTHER, 64, "cont_thaw"),
                       (OTHER + 64, 64, "cont_returnBarrier"))
        self.check_dump(f"middle;[skipped];{self.METHOD}", CODE, OTHER + 64, 0, None, fp=2,
                        sp=STACK + 8)
        causes = [finding["cause"] for finding in self.reflame_json("doctor")["findings"]]
        self.assertIn("virtual-thread-frames", causes)

    def test_a_chain_through_methods_needs_evidence_of_their_records(self):
        for methods, gap in ((1, True), (2, True), (3, False)):
            recording = self.generated()
            recording.take(USER, *[CODE + 100] * methods, THIRD + 9)
            self.save(recording)
            self.assert_frames(["Interpreter" + (";[skipped]" * gap + ";" + self.METHOD) * methods])
