"""The floors on the reference recordings, which real kernels made on seven architectures."""
from tests.support import floors, harness
from tests.support.floors import MACHINES, Floor

TABLES = {"tree": "cfi", "tree-nocfi": "none", "tree-exidx": "exidx"}
# With stitching, and without where that has a floor.
OTHER_FLOORS = {
    ("cases", "amd64"): (Floor(97, 0), Floor(68, 0)),
    ("cases", "arm64"): (Floor(97, 0.3), Floor(0, 0.3)),
    ("tree-skid-ip", "amd64"): (Floor(99.5, 0),) * 2,
    ("tree-skid-regs", "amd64"): (Floor(99, 0.3),) * 2,
    ("tree-fp", "arm64"): (Floor(97, 0.5),) * 2,
}
DEFAULT_FLOORS = {"cases": (Floor(88, 0.5), Floor(0, 0.5)), "tree-fp": (Floor(0, 1),) * 2}
NAMES = ("tree", "tree-nocfi", "tree-exidx", "cases", "tree-skid-ip", "tree-skid-regs", "tree-fp")
RECORDING_COUNT = 29


def floors_for(name, machine):
    if name in TABLES:
        return (floors.tree_floor(MACHINES[machine], TABLES[name]),) * 2
    return OTHER_FLOORS.get((name, machine)) or DEFAULT_FLOORS[name]


class Recordings(floors.TestCase):
    def recordings(self):
        paths = [path for name in NAMES for machine in MACHINES
                 if (path := harness.shared("recordings", machine, f"{name}.data")).exists()]
        self.assertEqual(len(paths), RECORDING_COUNT)
        return [(path, ["--sysroot", path.parent / "sysroot", "--symbol-dir", path.parent,
                        "--kallsyms", path.parent / "kallsyms"]) for path in paths]

    def test_floors(self):
        floors.print_row("% complete / % wrong", "stitched", "--no-stitch", "floor")
        for path, options in self.recordings():
            wanted = floors_for(path.stem, path.parent.name)
            cells = [self.check_names(path, floor, *options, *more)
                     for floor, more in zip(wanted, floors.STITCHING)]
            floors.print_row(f"{path.stem} {path.parent.name}", *cells, floors.cell(*wanted[0]))

    def test_output_is_the_same_for_every_number_of_threads(self):
        for path, options in self.recordings():
            for command, many in ((["fold"], 2), (["script", "-v"], 7)):
                with self.subTest(f"{path.parent.name}/{path.name}", command=command):
                    outputs = {self.reflame(*command, path, *options, "-j", jobs).stdout
                               for jobs in (1, many)}
                    self.assertEqual(len(outputs), 1)
