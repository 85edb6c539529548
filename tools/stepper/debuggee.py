"""A stopped program that can be stepped: under ptrace here, or under qemu-user's gdb stub."""
import abc
import ctypes
import os
import pathlib
import signal
import socket
import struct
import subprocess
import tempfile
import time

from tools.stepper.targets import S390, Target

TRAP = 5  # The same number for Linux and for gdb.


class Exited(Exception):
    """The program ended, with this status."""


class Debuggee(abc.ABC):
    base = 0  # Where the program's address 0 is in the host process.

    def __init__(self, target: Target, process: subprocess.Popen[bytes]):
        self.target = target
        self.process = process
        self.memory = os.open(f"/proc/{process.pid}/mem", os.O_RDWR)

    def close(self) -> None:
        os.close(self.memory)
        self.process.kill()
        self.process.wait()

    def read(self, address: int, size: int) -> bytes:
        return os.pread(self.memory, size, self.base + address)

    def word(self, address: int) -> int:
        return int.from_bytes(self.read(address, self.target.word_size), self.target.byte_order)

    def mapping_at(self, address: int) -> tuple[int, int, int, str]:
        """Its start, end, file offset and name."""
        for line in pathlib.Path(f"/proc/{self.process.pid}/maps").read_text().splitlines():
            extent, _, offset, _, _, *name = line.split(maxsplit=5)
            start, end = (int(text, 16) - self.base for text in extent.split("-"))
            if start <= address < end:
                return start, end, int(offset, 16), "".join(name)
        raise LookupError(f"nothing is mapped at {address:#x}")

    @abc.abstractmethod
    def registers(self) -> list[int]:
        """As perf numbers them."""

    @abc.abstractmethod
    def step(self, deliver: int = 0) -> int:
        """Run one instruction, or deliver a signal. Return the signal that now waits, or 0."""

    @abc.abstractmethod
    def run_to(self, addresses: set[int]) -> int:
        """Run until one of the addresses or a signal. Return that signal, or 0."""


class Native(Debuggee):
    TRACE_ME, CONTINUE, SINGLE_STEP, GET_REGISTERS, SET_REGISTERS = 0, 7, 9, 12, 13
    FIXED_ADDRESSES = 0x40000
    REGISTER_COUNT, RIP = 27, 16
    BREAKPOINT = b"\xcc"

    def __init__(self, target: Target, folder: pathlib.Path, command: list[str],
                 environment: dict[str, str]):
        self.libc = ctypes.CDLL(None, use_errno=True)
        self.libc.ptrace.argtypes = [ctypes.c_long] * 4
        self.block = (ctypes.c_uint64 * self.REGISTER_COUNT)()

        def prepare() -> None:
            self.libc.personality(self.FIXED_ADDRESSES)
            self.ptrace(self.TRACE_ME, 0, 0)

        process = subprocess.Popen(command, cwd=folder, env=environment, preexec_fn=prepare)
        os.waitpid(process.pid, 0)
        super().__init__(target, process)

    def ptrace(self, request: int, pid: int, data: int) -> None:
        if self.libc.ptrace(request, pid, 0, data) < 0:
            raise OSError(ctypes.get_errno(), "ptrace failed")

    def resume(self, request: int, deliver: int) -> int:
        self.ptrace(request, self.process.pid, deliver)
        _, status = os.waitpid(self.process.pid, 0)
        if not os.WIFSTOPPED(status):
            raise Exited(os.waitstatus_to_exitcode(status))
        return 0 if os.WSTOPSIG(status) == signal.SIGTRAP else os.WSTOPSIG(status)

    def registers(self) -> list[int]:
        self.ptrace(self.GET_REGISTERS, self.process.pid, ctypes.addressof(self.block))
        return [word % 256**self.target.word_size for word in self.target.arrange(self.block[:])]

    def step(self, deliver: int = 0) -> int:
        return self.resume(self.SINGLE_STEP, deliver)

    def run_to(self, addresses: set[int]) -> int:
        saved = {address: self.read(address, 1) for address in addresses}
        for address in addresses:
            os.pwrite(self.memory, self.BREAKPOINT, address)
        waiting = self.resume(self.CONTINUE, 0)
        for address, code in saved.items():
            os.pwrite(self.memory, code, address)
        if not waiting:
            self.registers()
            self.block[self.RIP] -= len(self.BREAKPOINT)
            self.ptrace(self.SET_REGISTERS, self.process.pid, ctypes.addressof(self.block))
        return waiting


class Emulated(Debuggee):
    TIME_LIMIT = 60
    S390_FLOAT_REGISTERS = range(35, 51)
    # The first bytes of the s390 instructions that can change a floating-point register.
    S390_FLOAT_OPCODES = {0x0a, 0xb3, 0xe7, 0xed, *range(0x20, 0x40), *range(0x60, 0x80)}

    def __init__(self, target: Target, folder: pathlib.Path, command: list[str],
                 environment: dict[str, str]):
        self.base = 2**32 if target.word_size == 4 else 0
        self.floats: list[int] = []
        self.pc = 0
        with tempfile.TemporaryDirectory() as private:
            stub = f"{private}/stub"
            options = ["-g", stub, "-L", f"/usr/{target.triple}", "-seed", "1"]
            if self.base:
                options += ["-B", hex(self.base)]
            process = subprocess.Popen([f"/usr/bin/{target.emulator}", *options, *command],
                                       cwd=folder, env=environment)
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.settimeout(self.TIME_LIMIT)
            while self.socket.connect_ex(stub):
                if process.poll() is not None:
                    raise Exited(process.returncode)
                time.sleep(0.01)
        super().__init__(target, process)
        # Asking for the description makes the stub send registers as described there.
        self.ask("qXfer:features:read:target.xml:0,ffb")

    def close(self) -> None:
        super().close()
        self.socket.close()

    def ask(self, request: str) -> str:
        packet = request.encode()
        self.socket.sendall(b"$%s#%02x" % (packet, sum(packet) % 256))
        reply = b""
        while reply[-3:-2] != b"#":
            more = self.socket.recv(8192)
            if not more:
                raise Exited(self.process.wait())
            reply += more
        self.socket.sendall(b"+")
        return reply[reply.index(b"$") + 1:-3].decode()

    def resume(self, request: str) -> int:
        reply = self.ask(request)
        number = int(reply[1:3], 16)
        if reply[0] in "WX":
            raise Exited(number if reply[0] == "W" else -number)
        return 0 if number == TRAP else number

    def registers(self) -> list[int]:
        block = bytes.fromhex(self.ask("g"))
        size = self.target.word_size
        order = "<" if self.target.byte_order == "little" else ">"
        words = struct.unpack_from(f"{order}{len(block) // size}{'Q' if size == 8 else 'I'}", block)
        if self.target.encodings is S390:
            # Each costs a request of its own, so they are read only when they may have changed.
            if not self.floats or self.read(self.pc, 1)[0] in self.S390_FLOAT_OPCODES:
                self.floats = [int(self.ask(f"p{i:x}"), 16) for i in self.S390_FLOAT_REGISTERS]
        registers = self.target.arrange([*words, *self.floats])
        self.pc = registers[self.target.pc]
        return registers

    def step(self, deliver: int = 0) -> int:
        if deliver:
            self.floats = []
        return self.resume(f"vCont;S{deliver:02x}" if deliver else "s")

    def run_to(self, addresses: set[int]) -> int:
        for address in addresses:
            self.ask(f"Z0,{address:x},4")
        waiting = self.resume("c")
        for address in addresses:
            self.ask(f"z0,{address:x},4")
        self.floats = []
        return waiting


def start(target: Target, folder: pathlib.Path, command: list[str],
          environment: dict[str, str]) -> Debuggee:
    """Start a command in a folder, stopped before its first instruction."""
    return (Emulated if target.emulator else Native)(target, folder, command, environment)
