"""The floors on the reference recordings, which real kernels made on seven architectures."""
from tests.support import floors, harness
from tests.support.floors import MACHINES

# The figures of docs/accuracy.md: percent complete where that is not 100. None has a wrong stack.
COMPLETE = {("tree", "i386"): 99.8, ("tree-skid-regs", "amd64"): 99.6,
            ("tree-fp", "amd64"): 1.6, ("tree-fp", "i386"): 1.4, ("tree-fp", "armhf"): 0}
CASES_WITHOUT_STITCHING = {"amd64": 68.5, "i386": 69.8, "arm64": 69, "armhf": 70.1, "mipsel": 73.2,
                           "s390x": 66.7, "ppc64el": 69.5}
NAMES = ("tree", "tree-nocfi", "tree-exidx", "cases", "tree-skid-ip", "tree-skid-regs", "tree-fp")
RECORDING_COUNT = 29


def floors_for(name, machine):
    """With stitching and without."""
    stitched = COMPLETE.get((name, machine), 100)
    unstitched = CASES_WITHOUT_STITCHING[machine] if name == "cases" else stitched
    return floors.just_under(stitched), floors.just_under(unstitched)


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
