"""Step through a program, keeping its true stack by watching calls, returns and signals.

The true stack is the list of places that the program will return to, so a tail call needs no
care. longjmp, exceptions and threads are not supported.
"""
import dataclasses
import pathlib
import random

from tools.common.elf import PAGE, PF_R, PF_W, PF_X, Elf, round_up
from tools.stepper import debuggee, targets
from tools.stepper.trace import PROGRAM_PATH, Mapping, Step, Trace

AT_ENTRY = 9
LONGEST_X86_INSTRUCTION = 15
MAX_DUMP_SIZE = 65528
# How much of the arguments, above the first frame, a dump holds.
STACK_TOP_MARGIN = 128
TRAMPOLINE_PATH = "/lib/sigreturn.so"


@dataclasses.dataclass
class Frame:
    resume: int  # Where this caller will go on,
    sp: int  # with a stack pointer no lower than this.
    interrupted: bool = False


class AddressSpace:
    """Maps each file, and copies it to the sysroot, when the program first runs its code."""

    def __init__(self, process: debuggee.Debuggee, sysroot: pathlib.Path):
        self.process = process
        self.sysroot = sysroot
        self.program = sysroot / PROGRAM_PATH[1:]
        self.mappings: list[Mapping] = []
        self.known_pages: set[int] = set()

    def visit(self, pc: int) -> None:
        if pc // PAGE in self.known_pages:
            return
        start, end, offset, name = self.process.mapping_at(pc)
        if name == str(self.program):
            self.add(PROGRAM_PATH, self.program, pc, offset + pc - start)
        elif name.startswith("/"):
            copy = self.store(name, pathlib.Path(name).read_bytes())
            self.add(name, copy, pc, offset + pc - start)
        elif name == "[vdso]":
            self.add(name, self.store("/vdso.so", self.process.read(start, end - start)), pc,
                     pc - start)
        else:
            # qemu keeps its signal trampolines in a bare page. A kernel's are in the vDSO.
            library = Elf(self.program).with_only_code(self.process.read(pc - pc % PAGE, PAGE))
            self.add(TRAMPOLINE_PATH, self.store(TRAMPOLINE_PATH, library), pc, PAGE + pc % PAGE)

    def store(self, path: str, content: bytes) -> pathlib.Path:
        copy = self.sysroot / path[1:]
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)
        return copy

    def add(self, path: str, file: pathlib.Path, pc: int, offset: int) -> None:
        elf = Elf(file)
        bias = pc - elf.code_address(offset)
        for load in elf.loads:
            start = bias + load.address
            mapping = Mapping(start - start % PAGE, round_up(start + load.size, PAGE),
                              load.offset - start % PAGE, load.flags, path, elf.build_id().hex())
            if load.size:
                self.mappings.append(mapping)
            if load.flags & PF_X:
                self.known_pages.update(range(mapping.start // PAGE, mapping.end // PAGE))


class Tracer:
    def __init__(self, process: debuggee.Debuggee, signal_interval: int):
        self.process = process
        self.target = process.target
        self.registers = process.registers()
        self.frames: list[Frame] = []
        self.signal_interval = signal_interval
        self.handled_signals: list[int] = []
        self.random = random.Random(1)
        self.lap: list[list[int]] = []  # The states since the last backward branch,
        self.last_lap: list[list[int]] = []  # and those before it.
        self.stuck_loop_end = 0

    @property
    def pc(self) -> int:
        return self.registers[self.target.pc]

    @property
    def sp(self) -> int:
        return self.registers[self.target.sp]

    @property
    def handling_signal(self) -> bool:
        return any(frame.interrupted for frame in self.frames)

    def return_address(self) -> int:
        """As it stands on entry to a function."""
        if self.target.link is None:
            return self.process.word(self.sp)
        return self.registers[self.target.link] & self.target.code_mask

    def run_to_entry(self) -> None:
        """Skip the dynamic loader, which leaves nothing on the stack."""
        size = self.target.word_size
        place = self.sp + size * (self.process.word(self.sp) + 2)
        while self.process.word(place):
            place += size
        place += size
        while self.process.word(place) != AT_ENTRY:
            place += 2 * size
        entry = self.process.word(place + size) & self.target.code_mask
        if entry != self.pc:
            self.process.run_to({entry})
            self.registers = self.process.registers()

    def advance(self) -> None:
        """Run the next instruction, or enter a signal handler."""
        waiting = self.signal_to_repeat() or self.execute()
        if waiting:
            if waiting not in self.handled_signals:
                self.handled_signals.append(waiting)
            self.frames.append(Frame(self.pc, self.sp, interrupted=True))
            self.process.step(deliver=waiting)
            self.registers = self.process.registers()
            self.frames.append(Frame(self.return_address(), self.sp))

    def signal_to_repeat(self) -> int:
        due = self.signal_interval and self.random.randrange(self.signal_interval) == 0
        if due and self.handled_signals and not self.handling_signal and not self.stuck_loop_end:
            return self.random.choice(self.handled_signals)
        return 0

    def matched_length(self, patterns: tuple[targets.Pattern, ...], address: int) -> int:
        code = self.process.read(address, 4) if patterns else b""
        return targets.matched_length(patterns, code, self.target.byte_order)

    def execute(self) -> int:
        """Return the signal that waits afterwards, or 0."""
        pc, sp = self.pc, self.sp
        encodings = targets.encodings_now(self.target, self.registers)
        known = encodings or targets.Encodings((), ())
        call_length, system_call_length, delayed = (
            self.matched_length(patterns, pc)
            for patterns in (known.calls, known.system_calls, known.delayed_branches))
        if call_length and self.matched_length(known.before_jumps, pc - 4):
            call_length = 0

        if system_call_length:
            # qemu's step over a system call would run the following instruction too.
            resumes = {frame.resume for frame in self.frames if frame.interrupted}
            waiting = self.process.run_to({pc + system_call_length} | resumes)
        elif self.stuck_loop_end:
            waiting = self.process.run_to({self.stuck_loop_end})
        else:
            waiting = self.process.step()
        self.lap.append(self.registers)
        self.registers = self.process.registers()
        if delayed and self.pc == pc + delayed:
            # An interrupt before a delay slot reports the branch, so the two are one step.
            waiting = self.process.step()
            self.registers = self.process.registers()
        self.watch_for_stuck_loop(pc)

        if not encodings and self.sp == sp - self.target.word_size:
            pushed = self.return_address() - pc
            call_length = pushed if 0 < pushed <= LONGEST_X86_INSTRUCTION else 0
        # A call to the next instruction only fetches the program counter.
        if call_length and self.pc != pc + call_length:
            self.frames.append(Frame(pc + call_length, sp))
        else:
            self.pop_returned()
        return waiting

    def watch_for_stuck_loop(self, last_pc: int) -> None:
        """A step breaks an atomic load and store, so their retry loop must run in one go."""
        self.stuck_loop_end = 0
        if self.pc < last_pc:
            if self.lap == self.last_lap:
                self.stuck_loop_end = last_pc
            self.last_lap, self.lap = self.lap, []

    def pop_returned(self) -> None:
        for depth in reversed(range(len(self.frames))):
            frame = self.frames[depth]
            if frame.resume == self.pc and self.sp >= frame.sp:
                del self.frames[depth:]
                return
            if frame.interrupted:
                return


def trace_program(target: str, sysroot: pathlib.Path, arguments: list[str], limit: int,
                  signal_interval: int, bind_now: bool) -> Trace:
    """Trace the program at PROGRAM_PATH in the sysroot from its entry, for at most `limit` steps.

    Signals that the program has handled once are sent again, about every `signal_interval`
    instructions unless that is 0, so that they also interrupt prologues and leaf functions.
    """
    process = debuggee.start(targets.TARGETS[target], sysroot, ["." + PROGRAM_PATH, *arguments],
                             {"LD_BIND_NOW": "1"} if bind_now else {})
    steps: list[Step] = []
    try:
        space = AddressSpace(process, sysroot.resolve())
        tracer = Tracer(process, signal_interval)
        tracer.run_to_entry()
        top = tracer.sp + STACK_TOP_MARGIN
        while len(steps) < limit:
            space.visit(tracer.pc)
            stack = process.read(tracer.sp, min(top - tracer.sp, MAX_DUMP_SIZE))
            truth = [tracer.pc, *(frame.resume for frame in reversed(tracer.frames))]
            steps.append(Step(tracer.registers, stack, truth, tracer.handling_signal))
            tracer.advance()
        for frame in tracer.frames:
            space.visit(frame.resume)
    except debuggee.Exited as end:
        if end.args[0]:
            raise RuntimeError(f"the program ended with status {end.args[0]}") from end
    finally:
        process.close()

    top = round_up(top, PAGE)
    stack_mapping = Mapping(top - 33 * PAGE, top, 0, PF_R | PF_W, "[stack]", "")
    return Trace(target, [stack_mapping, *space.mappings], steps)
