"""Many threads give the bytes that one gives. Under ThreadSanitizer this also finds races."""
import collections
import itertools
import random
import re

from tests.support import floors, harness

COMMANDS = (("fold", "--lines"), ("script", "-v"), ("doctor",), ("svg", "-o", "-"))

RANDOM_WALK = """
#include <time.h>
unsigned long seed;
void left(int), right(int);
static inline __attribute__((always_inline)) void choose(int depth) {
    if (!depth)
        for (volatile int i = 0; i < 20000; i++);
    else if ((seed = seed * 6364136223846793005 + 1) >> 40 & 1)
        left(depth - 1);
    else
        right(depth - 1);
}
static inline __attribute__((always_inline)) void detour(int depth) { choose(depth); }
__attribute__((noinline)) void left(int depth) { choose(depth); seed++; }
__attribute__((noinline)) void right(int depth) { detour(depth); seed += 2; }
int main(void) { while (clock() < CLOCKS_PER_SEC / 2) left(100); }
"""


class Threads(harness.TestCase):
    def check(self, *arguments):
        one, many = (self.reflame(*arguments, "-j", jobs).stdout for jobs in (1, 16))
        self.assertGreater(len(one), 50)
        self.assertEqual(one, many)

    def test_real_kernels(self):
        for machine, command in zip(floors.MACHINES, itertools.cycle(COMMANDS)):
            folder = self.fixture(f"recordings/{machine}.tar.xz")
            with self.subTest(machine, command=command):
                self.check(*command, folder / "tree.data", "--sysroot", folder / "sysroot")

    def test_code_analysis_shared_by_several_inputs(self):
        folder = self.fixture("steps/x86-64.tar.xz") / "none"
        self.check("fold", *[folder / "perf.data"] * 8, "--sysroot", folder / "sysroot")

    def test_inputs_of_every_kind_side_by_side(self):
        folder = self.fixture("demo/demo.tar.xz")
        options = ["--symbol-dir", folder / "app", "--weight", "samples"]
        recording = folder / "perf.data"
        inputs = [recording, self.write("fractions.folded", "a;b 0.25\n"), self.write("empty", "")]
        for command in ("svg", "script", "pack"):
            inputs.append(self.scratch / f"{command}.out")
            self.reflame(command, recording, *options[:2], "-o", inputs[-1])
        self.check("svg", "-o", "-", "--label-inputs", *inputs * 5, *options)
        self.assertEqual(self.reflame("fold", *inputs * 5, *options, "-j", 1).stderr,
                         self.reflame("fold", *inputs * 5, *options, "-j", 16).stderr)

    def test_the_first_bad_input_is_the_one_that_is_named(self):
        good = self.write("good", "a;b 1\n")
        bad = [self.write(f"bad{i}", b"PERFILE2") for i in range(20)]
        stderr = self.reflame("fold", *[good] * 20, *bad, "-j", 16, status=1).stderr
        self.assertEqual(re.findall(r"bad\d+", stderr), ["bad0"])

    def test_a_large_tree_is_merged_and_sorted_in_pieces(self):
        """Names that begin with each other sort in another order as lines than in the tree."""
        choose = random.Random(1)
        names = ["a", "a b", "a 1", "a.b", "a2", "a::b", "ab", "a~"]
        samples = [(choose.choice(names[3:]), [choose.choice(names[:choose.randint(1, 8)])
                                               for _ in range(choose.randint(1, 12))])
                   for _ in range(20000)]
        text = "".join(f"{thread} 1 1.0: 1 cycles:\n"
                       + "".join(f"\t{choose.randint(1, 3)} {name} (/x)\n" for name in stack[::-1])
                       + "\n" for thread, stack in samples)
        sums = collections.Counter(";".join([thread, *stack]) for thread, stack in samples)
        expected = "".join(sorted(f"{stack} {count}\n" for stack, count in sums.items()))
        path = self.write("script.txt", text)
        for jobs in (1, 16):
            self.assertTrue(self.reflame("fold", path, "-j", jobs).stdout == expected, jobs)
        self.check("svg", path, "-o", "-")

    def test_inlined_frames_are_put_into_a_large_tree_in_pieces(self):
        program = self.compile(RANDOM_WALK, "-g")
        recording = self.record([program], call_graph="dwarf", frequency=4000)
        plain, inlined = (harness.parse_folded(self.reflame("fold", recording, *options).stdout)
                          for options in (["--no-inline"], ["-j", 16]))
        deep = [stack for stack in plain if len(stack) > 100 and "main" in stack]
        self.assertGreater(len(deep), 500)
        frames = {"left": ("left", "choose"), "right": ("right", "detour", "choose")}
        starts = {stack[stack.index("main"):][:180] for stack in inlined if "main" in stack}
        for stack in deep:
            expected = tuple(name for frame in stack[stack.index("main"):]
                             for name in frames.get(frame, [frame]))
            self.assertIn(expected[:180], starts)

    def test_a_compiler_with_cut_stacks(self):
        source = self.write("a.cpp", "#include <map>\n#include <string>\n"
                            "std::map<std::string, int> m{{\"a\", 1}};")
        recording = self.record([harness.need("g++"), "-O2", "-c", source], call_graph="dwarf,2048",
                                frequency=8000)
        for command in COMMANDS:
            with self.subTest(command=command):
                self.check(*command, recording)
        with self.subTest("its stacks do not depend on the inputs before it"):
            other = self.record([self.compile(RANDOM_WALK)], name="other.data",
                                call_graph="dwarf,1024")
            parts = [harness.parse_folded(self.reflame("fold", path).stdout)
                     for path in (other, recording)]
            for jobs in (1, 16):
                both = self.reflame("fold", other, recording, "-j", jobs).stdout
                self.assertTrue(harness.parse_folded(both) == parts[0] + parts[1], jobs)
