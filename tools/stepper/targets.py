"""What the stepper knows of each architecture. Nothing here is shared with reflame's decoders."""
import dataclasses
from collections.abc import Callable
from typing import Literal

ByteOrder = Literal["little", "big"]


@dataclasses.dataclass(frozen=True)
class Pattern:
    """An instruction whose first `width` bytes, masked, are `value`; the next is `length` on."""
    mask: int
    value: int
    width: int = 4
    length: int = 4


@dataclasses.dataclass(frozen=True)
class Encodings:
    calls: tuple[Pattern, ...]
    system_calls: tuple[Pattern, ...]
    delayed_branches: tuple[Pattern, ...] = ()
    # A call after one of these is a jump: the callee returns to the link register's old value.
    before_jumps: tuple[Pattern, ...] = ()


@dataclasses.dataclass(frozen=True)
class Target:
    triple: str
    machine: str  # As `uname -m` prints it.
    emulator: str | None  # None: the program runs here, under ptrace.
    word_size: int
    byte_order: ByteOrder
    # Registers are numbered as perf numbers them.
    register_mask: int
    pc: int
    sp: int
    link: int | None  # None: a call pushes its return address.
    # From the words of the debugger's register block to perf's registers.
    arrange: Callable[[list[int]], list[int]]
    encodings: Encodings | None  # None: calls are told by what they do to the stack.
    code_mask: int = 2**64 - 1
    compiler_flags: tuple[str, ...] = ()


def pick(*places: int) -> Callable[[list[int]], list[int]]:
    return lambda words: [words[place] for place in places]


AARCH64 = Encodings(
    calls=(Pattern(0xfc000000, 0x94000000),  # bl
           Pattern(0xfefff000, 0xd63f0000)),  # blr, with and without a signature
    system_calls=(Pattern(0xffe0001f, 0xd4000001),))
ARM = Encodings(
    calls=(Pattern(0x0f000000, 0x0b000000),  # bl
           Pattern(0xfe000000, 0xfa000000),  # blx label
           Pattern(0x0ffffff0, 0x012fff30)),  # blx register
    system_calls=(Pattern(0xff000000, 0xef000000),))
THUMB = Encodings(
    calls=(Pattern(0xc000f800, 0xc000f000),  # bl, blx label
           Pattern(0xff87, 0x4780, 2, 2)),  # blx register
    system_calls=(Pattern(0xff00, 0xdf00, 2, 2),))
MIPS = Encodings(
    calls=(Pattern(0xfc000000, 0x0c000000, length=8),  # jal
           Pattern(0xfc00f83f, 0x0000f809, length=8),  # jalr
           Pattern(0xfc1c0000, 0x04100000, length=8)),  # bal, and its conditional forms
    system_calls=(Pattern(0xfc00003f, 0x0000000c),),
    delayed_branches=(Pattern(0xf8000000, 0x08000000),  # j, jal
                      Pattern(0xfc00003e, 0x00000008),  # jr, jalr
                      Pattern(0xb0000000, 0x10000000),  # beq, bne, blez, bgtz, and if likely
                      Pattern(0xfc0c0000, 0x04000000),  # bltz, bgez, and if likely or linking
                      Pattern(0xffe00000, 0x45000000)),  # bc1f, bc1t
    before_jumps=(Pattern(0xfffffff3, 0x03e07821),))  # move t7, ra, in a stub that binds lazily
S390 = Encodings(
    calls=(Pattern(0xffff, 0xc0e5, 2, 6),  # brasl %r14
           Pattern(0xffff, 0xa7e5, 2, 4),  # bras %r14
           Pattern(0xfff0, 0x0de0, 2, 2)),  # basr %r14
    system_calls=(Pattern(0xff00, 0x0a00, 2, 2),))
POWER = Encodings(
    calls=(Pattern(0xfc000001, 0x48000001),  # bl
           Pattern(0xfc000001, 0x40000001),  # bcl
           Pattern(0xfc0003ff, 0x4c000021)),  # bclrl, bcctrl
    system_calls=(Pattern(0xfc000000, 0x44000000),))
RISCV = Encodings(
    calls=(Pattern(0x0fff, 0x00ef),  # jal ra
           Pattern(0x7fff, 0x00e7),  # jalr ra
           Pattern(0xf07f, 0x9002, 2, 2)),  # c.jalr
    system_calls=(Pattern(0xffffffff, 0x00000073),))

# Of struct user_regs_struct: ax, bx, cx, dx, si, di, bp, sp, ip, flags, cs, ss, ds, es, fs, gs.
X86_PLACES = (10, 5, 11, 12, 13, 14, 4, 19, 16, 18, 17, 20, 23, 24, 25, 26)
X86_64_REGISTERS = pick(*X86_PLACES, 9, 8, 7, 6, 3, 2, 1, 0)


def power_registers(words: list[int]) -> list[int]:
    # The condition register takes half a word, so the link register and the counter straddle.
    link, counter = ((words[i] >> 32 | words[i + 1] << 32) % 2**64 for i in (34, 35))
    return words[:34] + [0, counter, link]


def mips(triple: str, emulator: str, word_size: int, byte_order: ByteOrder) -> Target:
    return Target(triple, "mips" if word_size == 4 else "mips64", emulator, word_size, byte_order,
                  2**32 - 1, pc=0, sp=29, link=31, arrange=pick(37, *range(1, 32)), encodings=MIPS)


TARGETS = {
    "x86-64": Target("x86_64-linux-gnu", "x86_64", None, 8, "little", 0xff0fff,
                     pc=8, sp=7, link=None, arrange=X86_64_REGISTERS, encodings=None),
    "i386": Target("i686-linux-gnu", "i686", None, 4, "little", 0xffff,
                   pc=8, sp=7, link=None, arrange=pick(*X86_PLACES), encodings=None),
    "aarch64": Target("aarch64-linux-gnu", "aarch64", "qemu-aarch64", 8, "little", 2**33 - 1,
                      pc=32, sp=31, link=30, arrange=pick(*range(33)), encodings=AARCH64,
                      code_mask=2**48 - 1, compiler_flags=("-mbranch-protection=standard",)),
    # The status register, which tells Thumb from Arm, follows those that perf records.
    "arm": Target("arm-linux-gnueabihf", "armv7l", "qemu-arm", 4, "little", 0xffff,
                  pc=15, sp=13, link=14, arrange=pick(*range(17)), encodings=ARM,
                  code_mask=2**32 - 2),
    "mipsel": mips("mipsel-linux-gnu", "qemu-mipsel", 4, "little"),
    "mips": mips("mips-linux-gnu", "qemu-mips", 4, "big"),
    "mips64el": mips("mips64el-linux-gnuabi64", "qemu-mips64el", 8, "little"),
    # There is no big-endian C library for this one, so it runs freestanding programs only.
    "mips64": dataclasses.replace(mips("mips64el-linux-gnuabi64", "qemu-mips64", 8, "big"),
                                  compiler_flags=("-EB",)),
    # The floating-point registers, which can hold return addresses, are appended to the block.
    "s390x": Target("s390x-linux-gnu", "s390x", "qemu-s390x", 8, "big", 2**34 - 1,
                    pc=33, sp=15, link=14, arrange=pick(*range(2, 34), 0, 1), encodings=S390),
    "ppc64le": Target("powerpc64le-linux-gnu", "ppc64le", "qemu-ppc64le", 8, "little", 2**45 - 1,
                      pc=32, sp=1, link=36, arrange=power_registers, encodings=POWER),
    "riscv64": Target("riscv64-linux-gnu", "riscv64", "qemu-riscv64", 8, "little", 2**32 - 1,
                      pc=0, sp=2, link=1, arrange=pick(32, *range(1, 32)), encodings=RISCV),
}
# The 64-bit architectures whose kernels run each 32-bit one's programs.
WIDER = {"i386": "x86-64", "arm": "aarch64", "mipsel": "mips64el", "mips": "mips64"}
ARM_STATUS, ARM_THUMB_BIT = 16, 1 << 5


def encodings_now(target: Target, registers: list[int]) -> Encodings | None:
    if target.encodings is ARM and registers[ARM_STATUS] & ARM_THUMB_BIT:
        return THUMB
    return target.encodings


def matched_length(patterns: tuple[Pattern, ...], code: bytes, byte_order: ByteOrder) -> int:
    """The length of the pattern that the code starts with, or 0."""
    for pattern in patterns:
        if int.from_bytes(code[:pattern.width], byte_order) & pattern.mask == pattern.value:
            return pattern.length
    return 0
