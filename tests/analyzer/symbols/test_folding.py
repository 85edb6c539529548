"""Identical code folding, aliases, and GCC's partial inlining: one function throughout a chain."""
from tests.support import harness, symbols

FUNCTION = """
extern volatile long sink;
static inline __attribute__((always_inline)) void {name}_loop(long n)
{{
    for (long i = 0; i < n; i++)
        sink += i;
}}
{prefix} __attribute__((noinline)) void {name}(long n) {{ {name}_loop(n); sink++; }}
"""
MAIN = """
volatile long sink;
void count_orders(long), sum(long);
int main(int count, char **words) { count_orders(count); sum(count); }
"""
ALIASED = FUNCTION.format(name="private_sum", prefix="") + """
void sum(long) __attribute__((alias("private_sum")));
void count_orders(long n) { sink = n; }
"""
# GCC splits off the slow path, finds that nothing gains by it, and inlines it again.
SPLIT = symbols.MARK + """
extern int ready;
int slow(int), other(int);
int __private_read(int n)
{
    if (ready)
        return n;
    MARK(slow);
    for (int i = 0; i < n; i++)
        n += slow(i) * other(n) + slow(other(i + 1));
    return n + other(n);
}
int read(int) __attribute__((alias("__private_read")));
static inline int down(int n) { MARK(recursive); return n ? slow(down(n - 1)) * n : 1; }
int (*volatile keep)(int) = down;
"""
LINKERS = {"ld.lld": "lld", "ld.gold": "gold", "mold": "mold"}


class Folding(symbols.TestCase):
    def chains(self, program, name):
        [function] = self.reflame_json("symbols", program, name)["lookups"][0]["functions"]
        start = int(function["address"], 16)
        return {tuple(frame["name"] for frame in frames)
                for frames in self.look_up(program, range(start, start + function["size"]))}

    def link(self, sources, linker, compiler="clang", suffix=".c"):
        harness.need(linker)
        paths = [self.write(f"part{i}{suffix}", text) for i, text in enumerate(sources)]
        return self.compile(MAIN, *paths, "-ffunction-sections", f"-fuse-ld={LINKERS[linker]}",
                            "-Wl,--icf=all", compiler=compiler, suffix=suffix)

    def assert_one_function(self, program):
        self.assertIn(self.chains(program, "sum"),
                      [{(name,), (name, f"{name}_loop")} for name in ("count_orders", "sum")])

    def test_folded_by_a_linker(self):
        functions = [FUNCTION.format(name=name, prefix="") for name in ("count_orders", "sum")]
        for linker in LINKERS:
            for sources in (functions, functions[::-1], ["".join(functions)]):
                for compiler, suffix in (("clang", ".c"), ("clang++", ".cpp")):
                    with self.subTest(linker, compiler=compiler, files=len(sources)):
                        program = self.link(sources, linker, compiler, suffix)
                        table = self.symbol_table(program, "--demangle")
                        self.assertEqual(len({address for name, address in table.items()
                                              if name.startswith(("sum", "count_orders"))}), 1)
                        self.assert_one_function(program)

    def test_an_alias_is_not_taken_for_a_folded_function(self):
        self.assertEqual(self.chains(self.link([ALIASED], "ld.lld"), "sum"),
                         {("sum",), ("sum", "private_sum_loop")})

    def test_nor_is_an_alias_in_assembly(self):
        source = "".join(f".globl {name}\n.type {name}, @function\n{name}:\n"
                         for name in ("__private_sum", "sum"))
        library = self.compile(source + "nop\n.size sum, 1\n.size __private_sum, 1\n", "-shared",
                               suffix=".s")
        self.assertEqual(self.chains(library, "sum"), {("sum",)})

    def test_partial_inlining_is_no_call_but_recursion_is(self):
        library = self.compile(SPLIT, "-O3", "-shared", "-fPIC", "-fno-semantic-interposition")
        inlined = self.tool("addr2line", "-fie", library, hex(self.marks(library)["slow"]))
        self.assertEqual(inlined.count("__private_read"), 2)
        [frame] = self.look_up(library, [self.marks(library)["slow"]])[0]
        self.assertEqual((frame["name"], frame["line"]),
                         ("read", symbols.line_of(SPLIT, "MARK(slow)")))
        self.assertIn(("down", "down"), self.chains(library, "down"))
