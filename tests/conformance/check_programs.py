"""The floors on programs built in other ways and recorded here."""
import sys

from tests.support import floors, harness
from tests.support.floors import Floor
from tools.stepper.build import TABLE_FLAGS

# The seed for gen_tree.py, the compiler, and its flags.
BUILDS = (
    (2, "gcc", "-Os -fuse-ld=lld"),
    (3, "gcc", "-O3 -static"),
    (4, "gcc", "-O2 -fuse-ld=mold -no-pie"),
    (5, "clang", "-O2 -fuse-ld=mold"),
    (6, "clang", "-Os -fuse-ld=lld -no-pie"),
)
ROUNDS, SCALE = "60000", "2000000"
# All are complete as a rule, but each run has other samples, and a rare one finds no stitch.
LIVE = Floor(99.5, 0)


class Programs(floors.TestCase):
    def setUp(self):
        harness.need("ld.lld", "mold", "clang")
        self.sources = harness.shared("recordings", "src")

    def check(self, title, command, stitched, unstitched):
        data = self.record(command, name=f"{command[0].name}.data", frequency=4999)
        floors.print_row(title, self.check_names(data, stitched),
                         self.check_names(data, unstitched, "--no-stitch"), floors.cell(*stitched))

    def test_trees(self):
        for seed, compiler, flags in BUILDS:
            source = self.execute(sys.executable, self.sources / "gen_tree.py", seed).stdout
            source = source.replace("noipa", "noinline" if compiler == "clang" else "noipa")
            for tables in ("cfi", "none"):
                program = self.compile(source, "-g0", *TABLE_FLAGS[tables], *flags.split(),
                                       compiler=compiler, name=f"tree{seed}-{tables}")
                title = f"{program.name} {compiler} {flags.replace('-fuse-ld=', '')}"
                self.check(title, [program, ROUNDS], LIVE, LIVE)

    def test_cases(self):
        self.compile(self.sources / "ver.c", "-shared", "-fPIC", "-s",
                     f"-Wl,--version-script={self.sources / 'ver.map'}", name="libver.so")
        library = ["-L.", "-lver", f"-Wl,-rpath,{self.scratch}"]
        # A static program has no symbol versions.
        stand_in = self.write("work.c", "void work(int n) {} void work_old(int n) {}")
        unversioned = (self.sources / "cases.c").read_text().replace('__asm__(".symver', "//")
        for name, source, flags in (
                ("lld", self.sources / "cases.c", ["-fuse-ld=lld", *library]),
                ("mold", self.sources / "cases.c", ["-fuse-ld=mold", "-no-pie", *library]),
                ("static", unversioned, ["-static", stand_in])):
            program = self.compile(source, "-pthread", *flags, name=f"cases-{name}")
            # How many samples are deeper than the dump depends on the machine.
            self.check(program.name, [program, SCALE], LIVE, Floor(60, 0))
