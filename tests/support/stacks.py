"""Recordings whose samples hold exactly the chains, calls and dumps that a test wants."""
import struct

from tests.support import harness, objects
from tests.support.objects import KERNEL_MODE, PID, USER_MODE
from tools.common import perf_data as perf
from tools.common.elf import PAGE, PF_X, Elf, round_up

KERNEL, USER, DEFERRED = (2**64 - marker for marker in (128, 512, 640))
KERNEL_TEXT = 0xffffffff81000000
STACK = 0x7ff0_0000
DUMP_SIZE = 64
ATTRIBUTE = perf.HEADER_SIZE  # Where it lies in the file.
SAMPLE_BRANCH_STACK, BRANCH_CALL_STACK = 1 << 11, 1 << 11
FLAGS_OFFSET, DEPTH_LIMIT_OFFSET, FLAG_DEFER_CHAIN = 40, 108, 38
EXEC = 1 << 13
COMPILERS = {"x86_64": "x86_64-linux-gnu-gcc", "aarch64": "aarch64-linux-gnu-gcc",
             "ppc64le": "powerpc64le-linux-gnu-gcc"}
# By perf's numbers.
X86_BP, X86_SP, X86_IP, ARM64_LINK = 6, 7, 8, 30


def words(values):
    return struct.pack(f"<{len(values)}Q", *values)


class Recording(objects.Recording):
    """Every sample has a chain. With `lbr` it has calls, and with `dump` a stack dump too."""

    def __init__(self, arch="x86_64", lbr=False, dump=False, registers=(), depth_limit=0,
                 dump_size=DUMP_SIZE):
        super().__init__(arch=arch)
        self.lbr, self.dump, self.depth_limit = lbr, dump, depth_limit
        self.dump_size = dump_size
        self.registers = (X86_BP, X86_SP, X86_IP) if dump else registers
        self.map_kernel(KERNEL_TEXT)

    def map_program(self, path, name=None):
        for load in Elf(path).loads:
            if load.flags & PF_X:
                self.map(name or path, load.address & -PAGE,
                         round_up(load.address % PAGE + load.size, PAGE), load.offset & -PAGE)

    def start_exec(self):
        self.add_timed(perf.RECORD_COMM, USER_MODE | EXEC,
                       struct.pack("<II", PID, PID) + perf.padded("new"))

    def take(self, *chain, ip=None, mode=None, calls=(), registers=(), stack=(), pid=PID):
        """`calls` are (from, to), and `stack` is the words that the kernel could copy."""
        ip = chain[1] if ip is None else ip
        self.time += 1
        body = struct.pack("<QIIQ", ip, pid, pid, self.time) + words([len(chain), *chain])
        if self.lbr:
            body += words([len(calls), *(word for call in calls for word in (*call, 0))])
        if self.registers:
            body += words([2, *registers] if registers else [0])
        if self.dump and registers:
            body += words([self.dump_size]) + words(stack).ljust(self.dump_size, b"\0")
        if self.dump:
            body += words([8 * len(stack)])
        self.add(perf.RECORD_SAMPLE, mode or (KERNEL_MODE if ip >> 63 else USER_MODE), body)

    def __bytes__(self):
        data = bytearray(super().__bytes__())
        fields = (perf.SAMPLE_IP | perf.SAMPLE_TID | perf.SAMPLE_TIME | perf.SAMPLE_CALLCHAIN
                  | SAMPLE_BRANCH_STACK * self.lbr | perf.SAMPLE_REGS_USER * bool(self.registers)
                  | perf.SAMPLE_STACK_USER * self.dump)
        struct.pack_into("<Q", data, ATTRIBUTE + perf.SAMPLE_TYPE_OFFSET, fields)
        struct.pack_into("<QQI", data, ATTRIBUTE + perf.REGISTER_MASK_OFFSET - 8,
                         BRANCH_CALL_STACK * self.lbr, sum(1 << bit for bit in self.registers),
                         self.dump_size * self.dump)
        struct.pack_into("<H", data, ATTRIBUTE + DEPTH_LIMIT_OFFSET, self.depth_limit)
        data[ATTRIBUTE + FLAGS_OFFSET + FLAG_DEFER_CHAIN // 8] |= 1 << FLAG_DEFER_CHAIN % 8
        return bytes(data)


class TestCase(objects.TestCase):
    """The program is testdata/walks/ARCH.s, whose labels are the attributes of self.at."""

    arch = "x86_64"

    def setUp(self):
        self.binary = self.compile(harness.TESTDATA / "walks" / f"{self.arch}.s", "-nostdlib",
                                   "-static", compiler=COMPILERS[self.arch])
        self.at = type("Labels", (), self.symbol_table(self.binary))

    def recording(self, **how):
        recording = Recording(**{"arch": self.arch, **how})
        recording.map_program(self.binary)
        return recording

    def assert_stack(self, expected, recording):
        """`expected` is the one sample's frames, outermost first, between spaces."""
        self.save(recording)
        self.assert_frames([expected.replace(" ", ";")])

    def check(self, expected, *chain, how=None, **sample):
        recording = self.recording(**(how or {}))
        recording.take(*chain, **sample)
        self.assert_stack(expected, recording)
