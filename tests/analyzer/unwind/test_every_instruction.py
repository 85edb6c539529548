"""A sample at each instruction of testdata/steps/shapes.c, on each architecture."""
from tests.support import floors
from tools.stepper import recording
from tools.stepper.targets import TARGETS, WIDER


class EveryInstruction(floors.TestCase):
    def folders(self, tables, targets=TARGETS):
        for target in targets:
            folder = self.fixture(f"steps/{target}.tar.xz") / tables
            yield target, folder.rename(self.scratch / f"{target}-{tables}")

    def check_tables(self, tables, targets=TARGETS):
        for target, folder in self.folders(tables, targets):
            for options in floors.STITCHING:
                self.check_steps(folder, floors.shapes_floor(target, tables), *options)

    def test_with_call_frame_information(self):
        self.check_tables("cfi")

    def test_with_exidx(self):
        self.check_tables("exidx", ["arm"])

    def test_with_no_tables(self):
        self.check_tables("none")

    def test_skid_across_calls_and_returns(self):
        for target, folder in self.folders("cfi"):
            for skid in floors.skid_floors(target):
                self.check_variant(folder, *skid)

    def test_32_bit_process_under_a_64_bit_kernel(self):
        for target, folder in self.folders("cfi", WIDER):
            self.check_variant(folder, "wide kernel", recording.Options(wide_kernel=True),
                               floors.shapes_floor(target, "cfi"))
