"""`reflame pack`, and its archives as input."""
import gzip
import io
import os
import re
import shutil
import struct
import tarfile

from tests.support import harness, objects

LIBRARY = """
static inline __attribute__((always_inline)) void step(void)
{
    for (volatile int i = 0; i < 40000000;)
        i++;
}
void spin(void) { step(); }
"""
MAIN = """
#include <time.h>
#include <unistd.h>
void spin(void);
int main(void)
{
    struct timespec now;
    spin();
    for (int i = 0; i < 100000; i++)
        getppid(), clock_gettime(CLOCK_MONOTONIC, &now);
}
"""
LABEL = ("reflame-pack", b"reflame pack 1\n")
NAMED = ["hot;inlined"]


class RealRecordings(objects.TestCase):
    def check(self, *flags):
        (self.scratch / "app").mkdir()
        library = self.compile(LIBRARY, "-shared", "-fPIC", name="app/libspin.so")
        debug = self.split_off(library, "app/libspin.debug")
        self.tool("objcopy", f"--add-gnu-debuglink={debug}", library)
        self.record([self.compile(MAIN, library, name="app/program")], *flags)
        commands = [["fold"], ["fold", "--lines", "--all"], ["fold", "--no-inline"], ["script"]]
        before = [self.reflame(*command, "-v").stdout for command in commands]
        samples = self.reflame_json("info")["samples"]
        self.assertIn("main;spin;step", before[0])
        self.assertIn("secrets", self.reflame("pack").stderr)
        for folder in "app", ".debug":
            shutil.rmtree(self.scratch / folder, ignore_errors=True)
        (self.scratch / "perf.data").rename(self.scratch / "gone")
        for command, expected in zip(commands, before):
            done = self.reflame(*command, "-v", "perf.data.tar.zst")
            self.assertEqual(done.stdout, expected)
            self.assertNotRegex(done.stderr, " at /|running kernel")
        self.assertEqual(self.reflame_json("info", "perf.data.tar.zst")["samples"], samples)

    def test_the_same_bytes_once_the_files_are_gone(self):
        self.check()

    def test_without_build_ids(self):
        self.check("-z")

    def test_a_directory(self):
        self.check("--threads")


class DamagedRecordings(objects.TestCase):
    def assert_alike(self, name, cause):
        """The archive, and an archive of that, give the recording's samples and warnings."""
        self.reflame("pack", name, "-o", "a.zst")
        self.reflame("pack", "a.zst", "-o", "b.zst")
        results = []
        for source in name, "a.zst", "b.zst":
            done = self.reflame("fold", source)
            warnings = "\n".join(re.findall("warning: .*", done.stderr))
            warnings = re.sub(r"\(perf.data(/data.\d+)\)", r"\1", warnings)
            results.append((done.stdout, warnings.replace(source, "INPUT")))
        self.assertEqual(results, [results[0]] * 3)
        self.assertTrue(results[0][0])
        self.assertIn(cause, results[0][1])
        return results[0][0]

    def test_compression_that_is_cut_short(self):
        spin = self.compile(LIBRARY + "int main(void) { spin(); }")
        whole = self.record([spin], call_graph="fp").read_bytes()
        piped = self.execute("perf", "inject", "-i", "perf.data", "-o", "-", binary=True).stdout
        for content in whole, piped:
            self.write("cut.gz", gzip.compress(content, 0)[:-len(content) // 4])
            self.assert_alike("cut.gz", "cut short")

    def test_folders_that_are_unfinished_or_lack_a_file(self):
        self.record([self.compile(LIBRARY + "int main(void) { spin(); }")], "--threads",
                    call_graph="fp", name="run")
        last = max((self.scratch / "run").glob("data.*"), key=lambda path: path.stat().st_size)
        last.rename(self.scratch / "run/data.999")
        self.assert_alike("run", "that file is missing")
        with open(self.scratch / "run/data", "r+b") as head:
            offset, size = struct.unpack("=40xQQ", head.read(56))
            head.truncate(offset + size)
            head.seek(48)
            head.write(bytes(8))
        stacks = self.assert_alike("run", "unfinished")
        self.assertEqual(self.reflame("fold", "run/data").stdout, stacks)


class Archives(objects.TestCase):
    def packed(self, name="perf.data", **how):
        program = self.program(**how)
        self.recorded(program, name=name)
        self.reflame("pack", name)
        program.unlink()
        return self.scratch / f"{name}.tar.zst"

    def tar(self, *members):
        """Each member is a name and bytes, or a TarInfo."""
        with tarfile.open(self.scratch / "made.zst", "w") as archive:
            for member in members:
                if isinstance(member, tarfile.TarInfo):
                    archive.addfile(member)
                else:
                    entry = tarfile.TarInfo(member[0])
                    entry.size = len(member[1])
                    archive.addfile(entry, io.BytesIO(member[1]))
        return "made.zst"

    def assert_refused(self, archive, cause):
        self.assertRegex(self.reflame("fold", archive, status=1).stderr, f"^[^\n]*{cause}[^\n]*\n$")

    def test_version_1_is_still_read(self):
        stacks = self.fold(self.fixture("pack/version-1.tar.zst"))
        self.assertEqual({stack[1:] for stack in stacks},
                         {("hot", "inlined"), ("other", "inlined"), ("first",), ("generated",)})

    def test_every_command_reads_it(self):
        archive = self.packed()
        for command in [["svg"], ["report"], ["script"], ["export", "--format", "callgrind"],
                        ["diff", archive]]:
            self.assertIn("inlined", self.reflame(*command, archive, "-o", "-").stdout)
        self.assertEqual(self.reflame_json("doctor", archive)["samples"], 1)

    def test_it_is_private_and_the_same_each_time(self):
        self.recorded(self.program())
        self.reflame("pack", "-j1", "-o", "a")
        self.reflame("pack", "-j4", "-o", "b")
        self.assertEqual((self.scratch / "a").read_bytes(), (self.scratch / "b").read_bytes())
        self.assertEqual(os.stat(self.scratch / "a").st_mode & 0o077, 0)

    def test_through_pipes_and_packed_again(self):
        program = self.program()
        once = self.reflame("pack", input=self.recorded(program).read_bytes(), binary=True).stdout
        program.unlink()
        twice = self.reflame("pack", input=once, binary=True).stdout
        self.assertEqual(twice, once)
        self.assertIn("hot;inlined", self.reflame("fold", input=twice).stdout)

    def test_tar_unpacks_it(self):
        archive = self.packed()
        (self.scratch / "out").mkdir()
        self.execute("tar", "-I", harness.need("zstd"), "-xf", archive, "-C", "out")
        self.assert_frames(NAMED, "out/perf.data", "--symbol-dir", "out")

    def test_what_it_lacks_comes_only_from_places_that_the_user_names(self):
        program = self.program()
        self.recorded(program)
        self.move(program, "dir/program")
        self.reflame("pack")
        self.write("program", (self.scratch / "dir/program").read_bytes())
        self.assert_frames(["[program]"], "perf.data.tar.zst")
        self.assert_frames(NAMED, "perf.data.tar.zst", "--symbol-dir", "dir")

    def test_it_says_what_it_lacks(self):
        recording = objects.Recording()
        gone, kept = self.program(name="gone"), self.program(name="kept", function="other")
        stripped = self.program(name="stripped", function="third")
        for file in gone, gone, kept, stripped:
            self.load(recording, file)
        recording.map("//anon", 1 << 30, 4096)
        recording.map_kernel(0xffffffff81000000, "5a" * 20)
        recording.sample(1 << 30, *[0xffffffff81000100] * 3)
        self.save(recording)
        gone.unlink()
        self.tool("strip", stripped)
        lacks = re.findall(r"(warning: )?the archive lacks (.*), which affects (\d) of 8 samples",
                           self.reflame("pack").stderr)
        self.assertEqual(lacks, [
            ("warning: ", "the symbols of the kernel", "3"), ("warning: ", str(gone), "2"),
            ("warning: ", f"names for generated code, as in /tmp/perf-{objects.PID}.map", "1"),
            ("", f"the debug file of the stripped {stripped}", "1")])
        self.recorded(kept)
        self.assertNotRegex(self.reflame("pack").stderr, "lacks|doctor")

    def test_refused_and_unverified_files_give_the_same_warnings_and_causes(self):
        recording = objects.Recording(objects.THIS_HOST)
        self.load(recording, self.program(name="rebuilt"))
        self.load(recording, self.program(name="unproven"), with_id=False)
        self.program(name="rebuilt", function="other")
        self.save(recording)
        self.reflame("pack")
        self.reflame("pack", "perf.data.tar.zst", "-o", "again.zst")
        results = []
        for name in "perf.data", "perf.data.tar.zst", "again.zst":
            findings = self.reflame_json("doctor", name)["findings"]
            results.append((re.findall("warning: .*", self.reflame("fold", name).stderr),
                            sorted((item["cause"], item["object"] or "") for item in findings)))
        self.assertEqual(results, [results[0]] * 3)
        self.assertIn("rebuilt is not used: its build id", results[0][0][0])
        self.assertLessEqual({"build-id-mismatch", "build-id-unrecorded"}, set(dict(results[0][1])))

    def test_several_inputs_equal_their_sum_and_share_equal_files(self):
        first, second = self.packed("a.data"), self.packed("b.data")
        self.reflame("pack", "a.data", "-o", "empty.zst")
        # Files are shared among the inputs that one thread reads.
        for jobs in (4, 1):
            self.assert_frames(NAMED * 2 + ["[program]"] * 2, first, "a.data", "empty.zst", second,
                               "-j", jobs)
        self.assertEqual(self.stderr.count("/binary): found"), 1)

    def test_member_names_write_nothing(self):
        recording = self.recorded(self.program()).read_bytes()
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(self.scratch)
        archive = self.tar(LABEL, ("../escaped", b"x"), (f"{self.scratch}/absolute", b"x"), link,
                           ("link/through", b"x"), ("large", bytes(3 << 20)),
                           ("perf.data", recording))
        (self.scratch / "temporary").mkdir()
        before = set(self.scratch.rglob("*"))
        self.assert_frames(["[program]"], archive, env={"TMPDIR": str(self.scratch / "temporary")})
        self.assertEqual(set(self.scratch.rglob("*")), before)

    def test_other_archives_are_refused_with_the_cause(self):
        self.assert_refused(self.tar(("perf.data", b"PERFILE2")), "not one that `reflame pack`")
        self.assert_refused(self.tar(("reflame-pack", b"reflame pack 2\n")), "format version 2")
        self.assert_refused(self.tar(LABEL), "holds no recording")
        self.assert_refused(self.tar(LABEL, ("perf.data", b"a;b 1\n")), "no recording")

    def test_concatenated_archives_are_refused(self):
        self.assert_refused(self.write("two.zst", self.packed().read_bytes() * 2), "concatenated")

    def test_a_member_past_a_limit_is_refused_by_its_header(self):
        label = (self.scratch / self.tar(LABEL)).read_bytes()[:1024]
        for name, size, start, cause in [("a/binary", 1 << 30, b"", "over 1000 times its size"),
                                         ("a/binary", 1 << 40, b"", "over 64 GB"),
                                         ("perf.data", 1 << 40, b"PERFILE2", "header")]:
            entry = tarfile.TarInfo(name)
            entry.size = size
            content = label + entry.tobuf() + start + bytes(1 << 20)
            self.assert_refused(self.write("large.gz", gzip.compress(content)), cause)

    def test_damage_is_never_read_past(self):
        whole = self.packed().read_bytes()
        middle = len(whole) // 2
        for content in whole[:middle], whole[:-2], whole[:middle] + b"xxxx" + whole[middle + 4:]:
            self.assert_refused(self.write("bad.zst", content), "bad.zst: ")

    def test_a_failed_run_keeps_the_old_archive(self):
        archive = self.packed()
        before = archive.read_bytes()
        self.write("perf.data", "a;b 1\n")
        self.reflame("pack", status=1)
        self.assertEqual(archive.read_bytes(), before)
