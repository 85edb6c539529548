"""The names of C++, Rust, Fortran and Go functions, inlined and not."""
import collections
import os
import re

from tests.support import harness, symbols

CPP = symbols.MARK + """
#define INLINE __attribute__((always_inline))
#define OUTLINE __attribute__((noinline))
namespace ns {
template <class T> struct Vec {
    INLINE void push(T) { MARK(member); }
    OUTLINE void operator()(T value) const { MARK(call_operator); }
};
static inline INLINE void internal() { MARK(internal); }
}
namespace {
struct Hidden {
    INLINE static void poke() { MARK(anonymous); }
};
}
template <class Signature> struct function {
    OUTLINE static void run() { MARK(signature); }
};
OUTLINE void host(int count)
{
    auto nested = [](int) INLINE { MARK(lambda); };
    auto apart = []() OUTLINE { ns::internal(); };
    ns::Vec<int>().push(count);
    Hidden::poke();
    nested(count);
    apart();
}
extern "C" OUTLINE void n() { MARK(c_name); }
int main(int count, char **)
{
    host(count);
    ns::Vec<int>()(count);
    function<void(int)>::run();
    n();
}
"""

INTERNAL = symbols.MARK + """
#define INLINE __attribute__((always_inline))
struct Key;
typedef unsigned long Size;
namespace {
template <class T> struct Table {
    INLINE void both(const char *) { MARK(both); }
    INLINE void find(const Key &, const Size) const { MARK(by_key); }
    INLINE void find(Table *) { MARK(by_table); }
};
}
int main(int count, char **words)
{
    auto first = [](long) INLINE { MARK(first); };
    {
        auto second = [](auto) INLINE { MARK(second); };
        second(count);
    }
    auto third = [](long) INLINE { MARK(third); };
    first(count);
    third(count);
    Table<Size> table;
    table.find(*(Key *)words, 1);
    table.find(&table);
    Table<const char *> other;
    other.both(*words);
    auto volatile member = &Table<const char *>::both;
    (other.*member)(*words);
}
"""

RUST = """
mod shapes {
    pub struct Square(pub u64);
    impl Square {
        #[inline(always)]
        pub fn area(&self) -> u64 { unsafe { std::ptr::read_volatile(&self.0) * self.0 } }
    }
    #[inline(never)]
    pub fn total(square: &Square) -> u64 { square.area() + 1 }
}
fn main() {
    std::process::exit(shapes::total(&shapes::Square(std::env::args().count() as u64)) as i32);
}
"""

GO = """package main

type T struct{ n int }

func twice(n int) int { return n*n + 3 }

//go:noinline
func (t *T) M() { t.n = twice(t.n) }

func main() { new(T).M() }
"""

FORTRAN = """
module shapes
contains
  real function area(side)
    area = side * side
  end function
  real function total(side)
    total = area(side) + twice(side)
  end function
end module
real function twice(side)
  twice = sin(side) * 2
end function
end
"""


class Languages(symbols.TestCase):
    def chains_in(self, program, name):
        function = self.functions(program)[name]
        start = int(function["address"], 16)
        return {tuple(frame["name"] for frame in frames)
                for frames in self.look_up(program, range(start, start + function["size"]))}

    def check_cpp(self, *flags, compiler):
        program = self.compile(CPP, *flags, compiler=compiler, suffix=".cpp")
        marks = self.marks(program)
        names = {mark: [frame["name"] for frame in frames]
                 for mark, frames in zip(marks, self.look_up(program, marks.values()))}
        self.assertEqual(names["member"], ["host", "ns::Vec<int>::push"])
        self.assertEqual(names["anonymous"], ["host", "(anonymous namespace)::Hidden::poke"])
        self.assertEqual(names["call_operator"], ["ns::Vec<int>::operator()"])
        self.assertEqual(names["signature"], ["function<void (int)>::run"])
        self.assertEqual(names["c_name"], ["n"])
        self.assertEqual(names["internal"][1:], ["ns::internal"])
        return names

    def test_cpp_from_gcc(self):
        for flags in ["-gdwarf-5", "-gdwarf-3", "-flto", "-gsplit-dwarf",
                      "-gdwarf-4 -fdebug-types-section", "-gsplit-dwarf -fdebug-types-section"]:
            with self.subTest(flags):
                names = self.check_cpp(*flags.split(), compiler="g++")
                self.assertEqual(names["lambda"], ["host", "host::{lambda#1}::operator()"])
                self.assertEqual(names["internal"][0], "host(int)::{lambda()#2}::operator()")

    def leaves(self, program, *flags):
        """From each mark to the innermost names at all its copies."""
        leaves = collections.defaultdict(set)
        for name, address in self.symbol_table(program).items():
            if name.startswith("mark_"):
                mark = name.removeprefix("mark_").rpartition("_")[0]
                leaves[mark].add(self.names_at(program, address, *flags)[-1])
        return leaves

    def test_what_gcc_does_not_mangle(self):
        leaves = self.leaves(self.compile(INTERNAL, compiler="g++", suffix=".cpp"))
        table = "(anonymous namespace)::Table"
        self.assertEqual(leaves, {
            "first": {"main::{lambda#1}::operator()"},
            "second": {"main::{lambda#2}::operator()<int>"},
            "third": {"main::{lambda#3}::operator()"},
            "by_key": {f"{table}<unsigned long>::find"},
            "by_table": {f"{table}<unsigned long>::find"},
            "both": {f"{table}<char const*>::both"}})

    def test_signatures_are_the_same_from_dwarf_and_from_mangled_names(self):
        table = "(anonymous namespace)::Table<unsigned long>"
        for compiler in ("g++", "clang++"):
            with self.subTest(compiler):
                program = self.compile(INTERNAL, compiler=compiler, suffix=".cpp")
                leaves = self.leaves(program, "--signatures")
                self.assertEqual(leaves["by_key"],
                                 {f"{table}::find(Key const&, unsigned long) const"})
                self.assertEqual(leaves["by_table"], {f"{table}::find({table}*)"})
                self.assertEqual(leaves["both"],
                                 {"(anonymous namespace)::Table<char const*>::both(char const*)"})
                self.assertIn("main", self.functions(program, "--signatures"))

    def test_cpp_from_clang(self):
        names = self.check_cpp(compiler="clang++")
        self.assertEqual(names["lambda"], ["host", "host(int)::$_0::operator()"])

    def test_rust(self):
        for flags in [[], ["-Csymbol-mangling-version=v0"]]:
            with self.subTest(flags):
                program = self.compile_rust(RUST, "-Cprefer-dynamic", *flags)
                chains = {tuple(re.sub("[<>]", "", name) for name in chain[:2])
                          for chain in self.chains_in(program, "demo::shapes::total")}
                self.assertEqual(chains, {("demo::shapes::total",),
                                          ("demo::shapes::total", "demo::shapes::Square::area")})

    def test_fortran_inlines_are_named_like_their_symbols(self):
        program = self.compile(FORTRAN, "-O2", "-g", compiler="gfortran", suffix=".f90")
        inlined = {name for chain in self.chains_in(program, "__shapes_MOD_total")
                   for name in chain[1:]}
        self.assertEqual(inlined, {"__shapes_MOD_area", "twice_"})
        self.assertLessEqual(inlined, set(self.symbol_table(program)))

    def build_go(self, *flags):
        """The user's own cache spares building the runtime each time."""
        cache = self.execute(harness.need("go"), "env", "GOCACHE",
                             env={"HOME": os.environ.get("HOME", str(self.scratch))}).stdout.strip()
        self.execute(harness.need("go"), "build", *flags, "-o", "program",
                     self.write("main.go", GO), env={"GOCACHE": cache})
        return self.scratch / "program"

    def test_go_with_and_without_symbols(self):
        program = self.build_go()
        self.assertIn(("main.(*T).M", "main.twice"), self.chains_in(program, "main.(*T).M"))
        address = self.symbol_table(program)["main.(*T).M"]
        stripped = self.functions(self.build_go("-ldflags=-s -w"))["main.(*T).M"]
        self.assertEqual((stripped["source"], stripped["address"]), ("gopclntab", hex(address)))
        for flags in ("-ldflags=-s -w", "-ldflags=-w"):
            self.assertIn(("main.(*T).M", "main.twice"),
                          self.chains_in(self.build_go(flags), "main.(*T).M"))

    def test_go_position_independent_and_stripped(self):
        program = self.build_go("-buildmode=pie")
        address = self.symbol_table(program)["main.(*T).M"]
        self.tool("strip", program)
        self.assertEqual(self.names_at(program, address + 1), ["main.(*T).M"])
