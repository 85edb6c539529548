"""What the tests of `reflame annotate` share: its sums, and objdump's view of the same code."""
import collections
import os
import re
import struct

from tests.support import objects
from tools.common.elf import PAGE, PF_X, Elf, round_up

# By e_machine. Each of these objdumps reads both byte orders and both word sizes of its machine.
OBJDUMP = {3: "i686-linux-gnu", 8: "mips64el-linux-gnuabi64", 21: "powerpc64le-linux-gnu",
           22: "s390x-linux-gnu", 40: "arm-linux-gnueabihf", 62: "x86_64-linux-gnu",
           183: "aarch64-linux-gnu", 243: "riscv64-linux-gnu"}
EM_ARM = 40
# An address, the bytes and the text. A line with no text continues a long instruction's bytes.
LISTED = re.compile(r"^ *([0-9a-f]+):\t[0-9a-f ]+\t.*$", re.M)


def address(instruction):
    return int(instruction["address"], 16)


def end_of(instructions):
    return address(instructions[-1]) + instructions[-1]["size"]


def stretches(function):
    """A function's instructions, as lists of adjacent ones."""
    found = []
    for instruction in function["instructions"]:
        if not found or end_of(found[-1]) != address(instruction):
            found.append([])
        found[-1].append(instruction)
    return found


class TestCase(objects.TestCase):
    def annotate(self, *arguments, function=".", **options):
        return self.reflame_json("annotate", "--function", function, *arguments,
                                 **options)["functions"]

    def assert_sums(self, functions, *arguments):
        """Each function's lines and instructions add up to its row in `report`."""
        rows = collections.defaultdict(list)
        for row in self.reflame_json("report", *arguments)["events"][0]["rows"]:
            rows[row["name"], row["object"]].append(row)
        for function in functions:
            (row,) = rows[function["name"], function["object"]]
            for key in "self_samples", "total_samples", "self", "total":
                sums = [sum(part[key] for part in function[parts])
                        for parts in ("lines", "instructions")]
                self.assertEqual([function[key], *sums], [row[key]] * 3, (function["name"], key))

    def objdump(self, file, *flags):
        """The addresses of its instructions."""
        tool = OBJDUMP[Elf(file).header[1]] + "-objdump"
        return {int(at, 16) for at in LISTED.findall(self.tool(tool, "-z", *flags, file))}

    def objdump_afresh(self, file, part, is_thumb):
        """The same for some adjacent instructions, without regard to symbols."""
        flags = [f"--start-address={address(part[0])}", f"--stop-address={end_of(part)}"]
        elf = Elf(file)
        if elf.header[1] != EM_ARM:
            return self.objdump(file, "-d", *flags)
        (code,) = [segment for segment in elf.loads if segment.flags & PF_X]
        tool = OBJDUMP[EM_ARM] + "-objdump"
        text = self.tool(tool, "-zD", "-b", "binary", "-m", "arm", *["-Mforce-thumb"] * is_thumb,
                         f"--adjust-vma={code.address - code.offset}", *flags, file)
        return {int(at, 16) for at in LISTED.findall(text)}

    def assert_boundaries(self, functions, file):
        """Instructions start where objdump's do. Returns how many there are, and how many as bytes.

        objdump loses its way after data, after what it cannot decode, and in stripped Arm code,
        where it cannot tell Thumb. Where it disagrees, it is therefore started afresh after each
        such place, and must then agree.
        """
        count = collections.Counter(all=0, bytes=0)
        listed = self.objdump(file, "-d")
        for run in (run for function in functions for run in stretches(function)):
            code = [each for each in run if not each["text"].startswith(".")]
            undecoded = sum(each["text"].startswith(".byte") for each in run)
            count.update(all=len(code) + undecoded, bytes=undecoded)
            for part in stretches({"instructions": code}):
                ours, extent = list(map(address, part)), range(address(part[0]), end_of(part))
                if ours != [at for at in extent if at in listed]:
                    count["restarted"] += 1
                    is_thumb = any(each["size"] == 2 for each in code)
                    theirs = self.objdump_afresh(file, part, is_thumb)
                    self.assertEqual(list(map(hex, ours)), list(map(hex, sorted(theirs))), file)
        return count

    def sample_at(self, file, addresses, arch=None):
        """Write perf.data, with one sample at each of a file's virtual addresses."""
        elf = Elf(file)
        (code,) = [segment for segment in elf.loads if segment.flags & PF_X]
        recording = objects.Recording(**({"arch": arch} if arch else {}))
        start = 0x1000_0000
        recording.map(file, start, round_up(code.offset % PAGE + code.size, PAGE),
                      code.offset & -PAGE, elf.build_id().hex())
        recording.sample(*[start + at - (code.address & -PAGE) for at in addresses])
        return self.save(recording)


def jitdump(machine, start, name, code):
    """A jitdump file with one function."""
    body = struct.pack("<II4Q", objects.PID, objects.PID, start, start, len(code), 0)
    body += name + b"\0" + code
    return (struct.pack("<6I2Q", 0x4A695444, 1, 40, machine, 0, objects.PID, 0, 0)
            + struct.pack("<IIQ", 0, 16 + len(body), 1) + body)


def need_x86_64(test):
    if os.uname().machine != "x86_64":
        test.skipTest("it is written for x86-64")
