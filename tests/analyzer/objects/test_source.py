"""Finding source files. `pack --with-source` stores exactly those that are found."""
import os
import subprocess
import tarfile

from tests.support import harness, objects, symbols

MAIN = symbols.MARK + """#include "lib/cold.h"
volatile int sink;
__attribute__((noinline)) void hot(void) { MARK(inlined); if (sink) rarely(&sink); }
int main(void) { hot(); return 0; }
"""
COLD = "static inline void rarely(volatile int *to) { *to = 7; }\n"
BOTH = {"main.c": MAIN, "cold.h": COLD}
SECRET = "the reader's own file\n"


class TestCase(objects.TestCase):
    def build(self, *flags, compiler="gcc"):
        self.write("tree/src/main.c", MAIN)
        self.write("tree/src/lib/cold.h", COLD)
        self.execute(harness.need(compiler), "-O2", "-g", "-Wl,--build-id", *flags, "src/main.c",
                     "-o", "../program", cwd=self.scratch / "tree")
        self.recorded(self.scratch / "program")
        return self.scratch / "program"

    def sources(self, *arguments, flag=("--with-source",), **options):
        """The text of each source file that is packed, by base name. Sets self.stderr."""
        self.stderr = self.reflame("pack", *flag, "-o", "out.zst", *arguments, **options).stderr
        subprocess.run([harness.need("zstd"), "-qdf", self.scratch / "out.zst"], check=True)
        with tarfile.open(self.scratch / "out") as archive:
            return {member.name.rpartition("/source/")[2][9:]:
                    archive.extractfile(member).read().decode()
                    for member in archive if "/source/" in member.name}


class Places(TestCase):
    def test_the_compile_directory_with_code_that_no_sample_hit(self):
        self.build()
        self.assertEqual(self.sources(), BOTH)
        self.assertNotIn("warning", self.stderr)

    def test_none_is_packed_unless_asked_for(self):
        self.build()
        self.assertEqual(self.sources(flag=()), {})
        self.assertIn("--with-source", self.reflame("pack", "--source-dir", ".", status=2).stderr)

    def test_a_tree_that_has_moved(self):
        self.build()
        (self.scratch / "tree").rename(self.scratch / "moved")
        self.assertEqual(self.sources(), {})
        self.assertIn("2 more were not found", self.stderr)
        for option in (["--source-dir", "moved"], ["--source-dir", "moved/src/"],
                       ["--source-map", f"{self.scratch}/tree=moved"],
                       ["--source-map", f"{self.scratch}/./tree/src/=moved/src"]):
            self.assertEqual(self.sources(*option), BOTH, option)
        self.assertEqual(self.sources("--source-map", f"{self.scratch}/tr=moved"), {})

    def test_the_longest_tail_of_the_path_wins(self):
        self.build()
        self.write("tree/main.c", "another file\n")
        self.assertEqual(self.sources("--source-dir", "tree"), BOTH)

    def test_relative_paths(self):
        self.build(f"-ffile-prefix-map={self.scratch}/tree=.")
        self.assertEqual(self.sources(), {})
        self.assertEqual(self.sources("--source-map", ".=tree"), BOTH)
        (self.scratch / "tree/src").rename(self.scratch / "src")
        self.assertEqual(self.sources(), BOTH)

    def test_wrong_options_are_named(self):
        self.build()
        for option, value, status, cause in [("--source-map", "tree", 2, "OLD=NEW"),
                                             ("--source-map", "/a=none", 1, "none: No such"),
                                             ("--source-dir", "none", 1, "none: No such")]:
            done = self.reflame("pack", "--with-source", option, value, status=status)
            self.assertIn(cause, done.stderr)


class Checks(TestCase):
    def test_a_file_that_contradicts_the_checksum_is_refused(self):
        self.build("-gdwarf-5", compiler="clang")
        self.write("kept/main.c", MAIN)
        self.write("tree/src/main.c", "\n" + MAIN)
        self.assertEqual(self.sources(), {"cold.h": COLD})
        self.assertRegex(self.stderr, r"warning: \S+/main.c is not used: .*checksum")
        self.assertEqual(self.sources("--source-dir", "tree", "--source-dir", "kept"), BOTH)
        self.assertNotIn("warning", self.stderr)

    def test_a_newer_file_gets_a_warning_unless_its_checksum_matches(self):
        for compiler, warnings in ("gcc", 1), ("clang", 0):
            later = self.build("-gdwarf-5", compiler=compiler).stat().st_mtime + 60
            os.utime(self.scratch / "tree/src/main.c", (later, later))
            self.assertEqual(self.sources(), BOTH)
            self.assertEqual(self.stderr.count("main.c is newer than program"), warnings)

    def test_only_text_in_regular_files_is_read(self):
        self.build()
        self.write("tree/src/main.c", b"\0\1")
        (self.scratch / "tree/src/lib/cold.h").unlink()
        os.mkfifo(self.scratch / "tree/src/lib/cold.h")
        self.assertEqual(self.sources(), {})


class Privacy(TestCase):
    def test_an_archive_gives_its_own_source_and_none_of_the_readers(self):
        self.build()
        self.reflame("pack", "-o", "bare.zst")
        self.reflame("pack", "--with-source", "-o", "full.zst")
        self.write("tree/src/main.c", SECRET)
        self.assertEqual(self.sources("bare.zst"), {})
        self.assertEqual(self.sources("full.zst"), BOTH)
        self.assertEqual(self.sources("bare.zst", "--source-dir", "tree")["main.c"], SECRET)

    def test_the_readers_own_debug_file_may_name_source(self):
        self.split_off(self.build(), "debug/program.debug")
        self.reflame("pack", "-o", "bare.zst")
        self.assertEqual(self.sources("bare.zst", "--symbol-dir", "debug"), BOTH)

    def test_a_binary_from_a_sysroot(self):
        program = self.build()
        self.move(program, f"root{program}")
        self.assertEqual(self.sources("--sysroot", "root"), {})
        self.assertEqual(self.sources("--sysroot", "root", "--source-dir", "tree"), BOTH)

    def test_a_binary_from_a_server(self):
        program = self.build()
        content = program.read_bytes()
        program.unlink()
        only_binary = self.serve(lambda path: content if path.endswith("/executable") else 404)
        self.assertEqual(self.sources(env=objects.debuginfod_client(only_binary)), {})
        self.assertNotIn("warning: the archive lacks", self.stderr)

    def test_source_from_a_server(self):
        self.build()
        (self.scratch / "tree").rename(self.scratch / "moved")
        port = self.serve(lambda path: MAIN.encode() if path.endswith("main.c") else 404)
        self.assertEqual(self.sources(env=objects.debuginfod_client(port)), {"main.c": MAIN})
        self.assertNotIn("warning", self.stderr)

    def test_no_path_leads_out_of_the_readers_folders(self):
        self.write("private/src/main.c", SECRET)
        self.write("public/empty", "")
        (self.scratch / "public/link").symlink_to(self.scratch / "private")
        for prefix in "../private", "/a/../../private", "/link":
            self.build(f"-ffile-prefix-map={self.scratch}/tree={prefix}")
            self.reflame("pack", "-o", "bare.zst")
            self.assertEqual(self.sources("bare.zst", "--source-dir", "public", "--source-map",
                                          ".=public", "--source-map", "/=public"), {}, prefix)
