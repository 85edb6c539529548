"""What the tests of naming share. They ask `reflame symbols`, which needs no recording."""
import os
import re

from tests.support import harness

# MARK(x) puts an instruction there whose address marks() finds, however often it is inlined.
MARK = '#define MARK(name) __asm__ volatile("mark_" #name "_%=: nop" ::: "memory")\n'

CROSS_TARGETS = ["i686-linux-gnu", "aarch64-linux-gnu", "arm-linux-gnueabihf", "mipsel-linux-gnu",
                 "mips-linux-gnu", "mips64el-linux-gnuabi64", "s390x-linux-gnu",
                 "powerpc64le-linux-gnu", "riscv64-linux-gnu"]


def line_of(source, text):
    """The number of the one line of the source that holds the text."""
    (number,) = [number for number, line in enumerate(source.split("\n"), 1) if text in line]
    return number


class TestCase(harness.TestCase):
    def tool(self, name, *arguments):
        """Run a program, or skip the test if it is not installed. Return its output."""
        return self.execute(harness.need(name), *arguments).stdout

    def compile_rust(self, source, *flags):
        """Build the crate `demo`. rustup finds its compiler through the real home."""
        home = {name: os.environ[name] for name in ["HOME", "RUSTUP_HOME"] if name in os.environ}
        self.execute(harness.need("rustc"), "-O", "-g", *flags, self.write("demo.rs", source),
                     env=home)
        return self.scratch / "demo"

    def symbol_table(self, file, *flags):
        """From each defined symbol's name to its address, as nm has it."""
        lines = self.tool("nm", "--defined-only", *flags, file).splitlines()
        return {line.split(" ", 2)[2]: int(line.split()[0], 16) for line in lines}

    def marks(self, file):
        """From the name in each MARK to the address of one of its copies."""
        return {match[1]: address for name, address in self.symbol_table(file).items()
                if (match := re.fullmatch(r"mark_(\w+)_\d+", name))}

    def look_up(self, file, addresses, *flags):
        """For each address, its frames as `symbols --json` has them, but outermost first."""
        found = self.reflame_json("symbols", file, *map(hex, addresses), *flags, status=None)
        return [lookup["frames"][::-1] for lookup in found["lookups"]]

    def names_at(self, file, address, *flags):
        return [frame["name"] for frame in self.look_up(file, [address], *flags)[0]]

    def functions(self, file, *flags):
        """From each listed function's name to its entry."""
        listed = self.reflame_json("symbols", file, *flags)["functions"]
        return {function["name"]: function for function in listed}
