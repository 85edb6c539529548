"""Writes the sample archive of the current format version."""
import shutil

from tests.support import harness, objects

TEXT, CODE = 0xffffffff81000000, 0x7f0000000000


class Sample(objects.TestCase):
    def test_make(self):
        flags = ["-nostdlib", "-static", "-Wl,-e,main", f"-ffile-prefix-map={self.scratch}=."]
        recording = objects.Recording()
        recording.map_kernel(TEXT, "5a" * 20)
        recording.map("//anon", CODE, 0x1000)
        recording.sample(TEXT + 0x100, CODE)
        stripped = self.program(*flags, name="root/app/stripped")
        self.load(recording, stripped, "/app/stripped")
        self.split_off(stripped, "root/usr/lib/debug/app/stripped.debug")
        plain = self.program(*flags, function="other", name="root/app/plain")
        self.save(self.load(recording, plain, "/app/plain", with_id=False))
        self.write("kallsyms", f"{TEXT:x} T _text\n{TEXT + 0x100:x} T first\n")
        self.write(f"perf-{objects.PID}.map", f"{CODE:x} 10 generated\n")
        self.reflame("pack", "--sysroot", "root", "--kallsyms", "kallsyms")
        shutil.copyfile(self.scratch / "perf.data.tar.zst",
                        harness.TESTDATA / "pack/version-1.tar.zst")
