"""Where separate debug files, dwz files and split DWARF are found."""
import shutil

from tests.support import objects

NAMED = ["hot;inlined"]


class DebugFiles(objects.TestCase):
    def assert_stripped(self, *arguments):
        self.assertRegex(self.frames(*arguments)[0], r"^\[program\+0x[0-9a-f]+\]$")

    def test_by_build_id(self):
        program = self.program(name="root/app/program")
        build_id = self.build_id(program)
        self.recorded(program, "/app/program")
        debug = self.split_off(program, "debug")
        self.assert_stripped("--sysroot", "root")
        tail = f".build-id/{build_id[:2]}/{build_id[2:]}"
        for place in [f"root/usr/lib/debug/{tail}.debug", "root/usr/lib/debug/app/program.debug",
                      f".debug/{tail}/debug", "dir/any/name"]:
            debug = self.move(debug, place)
            (self.scratch / "dir").mkdir(exist_ok=True)
            self.assert_frames(NAMED, "--sysroot", "root", "--symbol-dir", "dir")

    def test_a_build_id_longer_than_perf_records(self):
        build_id = "c0ffee00" * 8
        program = self.program(f"-Wl,--build-id=0x{build_id}", name="root/app/program")
        recording = self.load(objects.Recording(), program, "/app/program")
        recording.build_ids["/app/program"] = objects.USER_MODE, bytes.fromhex(build_id[:40])
        self.save(recording)
        self.split_off(program, f"root/usr/lib/debug/.build-id/c0/{build_id[2:]}.debug")
        self.assert_frames(NAMED, "--sysroot", "root")

    def test_by_debug_link_and_its_checksum(self):
        program = self.program("-Wl,--build-id=none", name="root/app/program")
        self.recorded(program, "/app/program", with_id=False)
        debug = self.split_off(program, "names.dbg")
        self.tool("objcopy", f"--add-gnu-debuglink={debug}", program)
        (self.scratch / "dir").mkdir()
        for folder in "root/app", "root/app/.debug", "root/usr/lib/debug/app", "dir":
            debug = self.move(debug, f"{folder}/names.dbg")
            self.assert_frames(NAMED, "--sysroot", "root", "--symbol-dir", "dir")
        debug.write_bytes(debug.read_bytes() + b"changed")
        self.assert_stripped("--sysroot", "root", "--symbol-dir", "dir")
        self.assertIn("checksum", self.stderr)

    def test_the_search_goes_on_past_copies_with_less_in_them(self):
        program = self.program()
        self.recorded(program)
        full = self.write("dir/c", program.read_bytes())
        self.tool("strip", "--strip-debug", "-o", "dir/b", program)
        self.tool("strip", program)
        shutil.copy(program, self.scratch / "dir/a")
        self.assert_frames(NAMED, "--symbol-dir", "dir")
        full.unlink()
        self.assert_frames(["hot"], "--symbol-dir", "dir")

    def test_a_debug_file_names_a_binary_that_is_gone(self):
        for flags in ["-no-pie"], ["-pie"], ["-Wl,-z,noseparate-code"]:
            program = self.program(*flags)
            self.recorded(program)
            self.split_off(program, "dir/program.debug")
            program.unlink()
            self.assert_frames(NAMED, "--symbol-dir", "dir")

    def test_the_dwz_file(self):
        programs = [self.program(name=f"root/app/{name}") for name in ("program", "twin")]
        self.recorded(programs[0], "/app/program")
        (self.scratch / "dir").mkdir()
        for flags, place in [(["-M", "/dwz/common"], "root/dwz/common"),
                             (["-M", "../dwz/common"], "root/dwz/common"),
                             (["-M", "/dwz/common"], "dir/renamed"),
                             (["-5", "-M", "/dwz/common"], "root/dwz/common")]:
            with self.subTest(flags=flags, place=place):
                programs = [self.program(name=f"root/app/{name}") for name in ("program", "twin")]
                self.tool("dwz", "-m", "common", *flags, *programs)
                self.assert_frames(["hot"], "--sysroot", "root", "--symbol-dir", "dir")
                self.assertIn("dwz file at root/", self.stderr)
                common = self.move(self.scratch / "common", place)
                self.assert_frames(NAMED, "--sysroot", "root", "--symbol-dir", "dir")
                common.unlink()

    def test_split_dwarf_where_it_was_compiled_and_where_it_was_moved(self):
        program = self.program("-gsplit-dwarf", name="build/program")
        (unit,) = self.scratch.glob("build/*.dwo")
        program = self.move(program, "app/program")
        self.recorded(program)
        self.assert_frames(NAMED)
        unit = self.move(unit, f"app/{unit.name}")
        self.assert_frames(NAMED)
        self.move(unit, f"dir/{unit.name}")
        self.assert_frames(NAMED, "--symbol-dir", "dir")
        self.program("-gsplit-dwarf", function="other", name="build/program")
        self.assert_frames(["hot"])
        self.assertIn("from another compilation", self.stderr)

    def test_a_dwarf_package(self):
        program = self.program("-gsplit-dwarf", "-gdwarf-4")
        self.recorded(program)
        (unit,) = self.scratch.glob("*.dwo")
        self.tool("dwp", "-o", "program.dwp", unit)
        unit.unlink()
        self.assert_frames(NAMED)
        self.reflame("pack")
        (self.scratch / "program.dwp").unlink()
        self.assert_frames(NAMED, "perf.data.tar.zst")
