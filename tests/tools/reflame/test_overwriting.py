"""No output replaces a recording, or a file that the run read."""
import gzip

from tests.support import objects


class Overwriting(objects.TestCase):
    def assert_kept(self, name, *arguments, cause):
        before = (self.scratch / name).read_bytes()
        self.assertIn(cause, self.reflame(*arguments, "-o", name, status=2).stderr)
        self.assertEqual((self.scratch / name).read_bytes(), before)
        self.assertEqual(list(self.scratch.rglob(".reflame-*")), [])

    def test_a_recording_in_any_form(self):
        data = self.recorded(self.program()).read_bytes()
        self.write("a.data", data)
        self.write("a.gz", gzip.compress(data))
        self.write("threads/data", data)
        self.write("threads/data.3", b"records")
        (self.scratch / "link").symlink_to("a.data")
        for name in "a.data", "a.gz", "threads/data.3", "link":
            for command in "svg", "fold", "pack":
                self.assert_kept(name, command, cause="is a recording")

    def test_an_archive_is_replaced_only_by_pack(self):
        self.recorded(self.program())
        for _ in range(2):
            self.reflame("pack")
        self.assert_kept("perf.data.tar.zst", "svg", cause="is an archive")

    def test_files_that_the_analysis_read(self):
        program = self.program()
        recording = self.load(objects.Recording(), program)
        recording.map("//anon", 0x1000, 0x1000)
        recording.sample(0x1001)
        self.save(recording)
        self.split_off(program, "symbols/program.debug")
        jit_map = self.write(f"perf-{objects.PID}.map", "1000 10 compiled\n")
        for name in "program", "symbols/program.debug", jit_map.name:
            self.assert_kept(name, "fold", "--symbol-dir", "symbols", cause="this run read")

    def test_an_earlier_output_in_a_symbol_folder_is_replaced(self):
        self.recorded(self.program(), "/absent/program")
        for _ in range(2):
            self.reflame("--symbol-dir", ".", "-o", "out.svg")
