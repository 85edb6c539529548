"""The call frame information of other architectures, row by row against libdw."""
from tests.support import floors, harness

COMPARE = harness.BUILD / "tests/formats/dwarf/test_cfi_against_libdw"


class Fixtures(harness.TestCase):
    def test_each_machine_but_mips_on_which_libdw_fails(self):
        for machine in floors.MACHINES.keys() - {"mipsel"}:
            with self.subTest(machine):
                folder = self.fixture(f"recordings/{machine}.tar.xz")
                self.execute(COMPARE, folder / "sysroot/app/tree")
