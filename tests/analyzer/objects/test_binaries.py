"""Where a binary is found, and which files are refused."""
import os
import shutil
import subprocess

from tests.support import harness, objects
from tests.support.objects import THIS_HOST, Recording

NAMED, UNNAMED = ["hot;inlined"], ["[program]"]


class Places(objects.TestCase):
    def test_the_recorded_path(self):
        self.recorded(self.program())
        self.assert_frames(NAMED)

    def test_a_path_marked_as_deleted(self):
        program = self.program()
        self.recorded(program, f"{program} (deleted)")
        self.assert_frames(NAMED)

    def test_the_sysroot(self):
        program = self.program(name="root/app/program")
        for with_id in True, False:
            self.recorded(program, "/app/program", with_id=with_id)
            self.assert_frames(UNNAMED)
            self.assert_frames(NAMED, "--sysroot", "root/")

    def test_with_a_sysroot_this_machines_file_needs_a_build_id(self):
        program = self.program()
        (self.scratch / "root").mkdir()
        self.recorded(program)
        self.assert_frames(NAMED, "--sysroot", "root")
        self.recorded(program, with_id=False)
        self.assert_frames(UNNAMED, "--sysroot", "root")

    def test_a_symbol_dir_by_build_id_whatever_the_name(self):
        self.program(function="other", name="dir/program")
        self.recorded(self.program(name="dir/deep/er/renamed"), "/app/program")
        self.assert_frames(NAMED, "--symbol-dir", "dir")

    def test_a_symbol_dir_by_name_prefers_like_folders(self):
        self.program(function="other", name="dir/a/program")
        self.recorded(self.program(name="dir/bin/program"), "/usr/bin/program", with_id=False)
        self.assert_frames(NAMED, "--symbol-dir", "dir")

    def test_a_symbol_dir_comes_before_an_unproven_file_of_this_machine(self):
        here = self.program(function="other")
        self.recorded(self.program(name="dir/program"), here, with_id=False)
        self.assert_frames(NAMED, "--symbol-dir", "dir")

    def test_perfs_cache_in_both_layouts_and_with_a_padded_id(self):
        program = self.program("-Wl,--build-id=md5")
        short = self.build_id(program)
        recording = self.load(Recording(), program, "/app/program")
        recording.build_ids["/app/program"] = objects.USER_MODE, bytes.fromhex(short + "0" * 8)
        self.save(recording)
        self.write(f"old/.build-id/{short[:2]}/{short[2:]}00000000", program.read_bytes())
        self.assert_frames(NAMED, env={"PERF_BUILDID_DIR": "old"})
        self.write(f".debug/.build-id/{short[:2]}/{short[2:]}/elf", program.read_bytes())
        self.assert_frames(NAMED)

    def test_every_place_is_listed_with_why_it_failed(self):
        program = self.program()
        wanted = self.build_id(program)
        self.recorded(program, "/app/program")
        other = self.build_id(self.program(function="other", name="root/app/program"))
        self.write("dir/program", "text")
        self.assert_frames(UNNAMED, "--sysroot", "root", "--symbol-dir", "dir")
        for line in [f"root/app/program: its build id is {other}, not {wanted}",
                     " /app/program: no such file", "dir/program: not an ELF file",
                     f".debug/.build-id/{wanted[:2]}/{wanted[2:]}/elf: no such file"]:
            self.assertIn(line, self.stderr)

    def test_a_file_that_no_sample_hit_is_not_looked_for(self):
        recording = Recording()
        recording.map("/app/idle", 0x10000, 0x1000, build_id="ab" * 20)
        self.save(self.load(recording, self.program()))
        self.assert_frames(NAMED)
        self.assertNotIn("idle", self.stderr)

    def test_the_inputs_of_one_thread_share_one_search_for_a_build_id(self):
        program = self.program()
        self.recorded(program, name="a.data", host="a")
        self.recorded(program, name="b.data", host="b")
        self.assert_frames(NAMED * 2, "a.data", "b.data", "-j", 1)
        self.assertEqual(self.stderr.count("program: found"), 1)

    def test_inputs_with_other_builds_at_one_path_stay_apart(self):
        self.recorded(self.program(name="dir/a"), "/app/program", name="a.data")
        self.recorded(self.program(function="other", name="dir/b"), "/app/program", name="b.data")
        self.assert_frames(["hot;inlined", "other;inlined"],
                           "a.data", "b.data", "--symbol-dir", "dir")

    def test_an_option_that_names_nothing_is_an_error(self):
        self.recorded(self.program())
        for option in "--sysroot", "--symbol-dir", "--kallsyms", "--vmlinux":
            self.assertIn(f"{option} nowhere: No such file",
                          self.reflame("fold", option, "nowhere", status=1).stderr)


class Rebuilt(objects.TestCase):
    def assert_refused(self, reason, *arguments):
        self.assert_frames(UNNAMED, *arguments)
        self.assertRegex(self.stderr, f"warning: .*program is not used: .*{reason}")

    def test_by_build_id(self):
        self.recorded(self.program(), host=THIS_HOST)
        self.program(function="other")
        self.assert_refused("its build id is")

    def test_by_inode_alone(self):
        program = self.program()
        self.recorded(program, host=THIS_HOST, with_id=False, like=program)
        self.assert_frames(NAMED)
        self.program(function="other", name="new").rename(program)
        os.utime(program, (1, 1))
        self.assert_refused("its inode differs")
        self.assert_refused("its inode differs", "--symbol-dir", ".")
        self.assert_refused("its inode differs", "--sysroot", "/")

    def test_by_time_alone_within_one_second(self):
        program = self.program()
        recording = self.recorded(program, host=THIS_HOST, with_id=False, like=program)
        os.utime(recording, (1000.5, 1000.5))
        os.utime(program, (1000.25, 1000.25))
        self.assert_frames(NAMED)
        os.utime(program, (1000.75, 1000.75))
        self.assert_refused("modified after the recording")

    def test_by_size_alone(self):
        self.recorded(self.program(), "/app/program", with_id=False)
        self.program(name="root/app/program", more='asm(".text; .fill 200000");')
        self.assert_refused("none of its segments", "--sysroot", "root")

    def test_by_architecture(self):
        program = self.program(name="root/app/program")
        self.save(self.load(Recording(arch="s390x"), program, "/app/program", with_id=False))
        self.assert_refused("another architecture", "--sysroot", "root")

    def test_a_copy_on_another_machine_has_no_inode_or_time_to_go_by(self):
        program = self.program()
        recording = self.recorded(program, with_id=False, like=self.scratch)
        os.utime(recording, (1000, 1000))
        self.assert_frames(NAMED)

    def test_the_same_build_installed_again_is_used(self):
        program = self.program()
        os.utime(self.recorded(program, host=THIS_HOST, like=program), (1000, 1000))
        shutil.copy(program, self.scratch / "new")
        (self.scratch / "new").rename(program)
        self.assert_frames(NAMED)

    def test_a_real_recording_without_build_ids_is_not_unwound_with_it(self):
        source = "int main(void) { for (volatile int i = 0; i < 30000000; i++); }"
        program = self.compile(source)
        self.record([program], "-B", "-N")
        self.assertGreater(harness.share(self.fold(), "_start"), 0.5)
        # The same bytes, in a file that often gets the old one's inode number, with an old time.
        content = program.read_bytes()
        program.unlink()
        os.utime(self.write("program", content), (1, 1))
        stacks = self.fold()
        self.assertGreater(harness.share(stacks, "[truncated]", "[program]"), 0.5)
        self.assertEqual(harness.share(stacks, "main"), 0)


class Damaged(objects.TestCase):
    def test_it_costs_that_files_names_and_a_warning(self):
        program = self.program()
        self.save(self.load(self.load(Recording(THIS_HOST), program),
                            self.program(function="other", name="good")))
        whole = program.read_bytes()
        for content in whole[:40], whole[:len(whole) // 2], b"", bytes(len(whole)):
            program.write_bytes(content)
            frames = self.frames()
            self.assertRegex(frames[0], r"^\[program")
            self.assertEqual(frames[1], "other;inlined")
            self.assertRegex(self.stderr, "warning: .*/program")

    def test_damaged_dwarf_costs_only_the_inlined_frames(self):
        program = self.program()
        self.recorded(program)
        self.tool("objcopy", "--update-section", f".debug_abbrev={self.write('junk', b'~' * 99)}",
                  program)
        self.assert_frames(["hot"])
        self.assertRegex(self.stderr, "warning: .*/program: ")
        self.assert_frames(["hot"], "--no-inline")
        self.assertNotIn("warning", self.stderr)


class Strangers(objects.TestCase):
    def test_only_regular_files_are_opened(self):
        program = self.program()
        os.mkfifo(self.scratch / "pipe")
        (self.scratch / "folder").mkdir()
        (self.scratch / "link").symlink_to("pipe")
        for path, kind in [(self.scratch / "pipe", "a pipe"), (self.scratch / "link", "a pipe"),
                           (self.scratch / "folder", "a folder"), ("/dev/null", "a device"),
                           ("/proc/self/status", "an interface of the kernel")]:
            self.recorded(program, path)
            self.assert_frames([f"[{os.path.basename(path)}]"], timeout=20)
            self.assertIn(f"{path}: it is {kind}", self.stderr)

    def test_a_symbol_dir_may_hold_pipes_and_loops(self):
        self.recorded(self.program(name="dir/z/renamed"), "/app/program")
        os.mkfifo(self.scratch / "dir/program")
        (self.scratch / "dir/loop").symlink_to(".")
        (self.scratch / "dir/self").symlink_to("self")
        self.assert_frames(NAMED, "--symbol-dir", "dir", timeout=20)

    def test_nothing_leads_out_of_the_sysroot(self):
        outside = self.program(name="outside/program")
        root = self.scratch / "root"
        (root / "a").mkdir(parents=True)
        (root / "up").symlink_to("../outside")
        (root / "absolute").symlink_to(outside.parent)
        (root / "loop").symlink_to("loop")
        paths = ["/../outside/program", "../outside/program", "/a/../../outside/program",
                 "/up/program", "/absolute/program"]
        for path in *paths, "/loop/program":
            self.recorded(outside, path, with_id=False)
            self.assert_frames(UNNAMED, "--sysroot", "root")
        self.program(function="inside", name="root/outside/program")
        self.program(function="inside", name=f"root{outside}")
        for path in paths:
            self.recorded(outside, path, with_id=False)
            self.assert_frames(["inside;inlined"], "--sysroot", "root")


class Containers(objects.TestCase):
    WAITS = """
        #include <stdio.h>
        #include <unistd.h>
        __attribute__((destructor)) static void wait_in_root(void)
        {
            putchar(chroot("root") ? 'n' : 'y');
            fflush(stdout);
            getchar();
        }
    """

    def start(self, program):
        """Run a program until the test ends. Return its pid, and whether it could change root."""
        process = self.enterContext(subprocess.Popen(
            [program], cwd=self.scratch, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        return process.pid, process.stdout.read(1) == b"y"

    def test_the_root_of_a_live_process_and_never_this_machines_file(self):
        host = self.program(function="other")
        contained = self.program(name=f"root{host}")
        pid, has_root = self.start(self.program(name="waits", more=self.WAITS))
        if not has_root:
            self.skipTest("no permission to chroot")
        for with_id in True, False:
            self.recorded(contained, host, THIS_HOST, with_id=with_id, like=contained, pid=pid)
            self.assert_frames(NAMED)
            self.recorded(contained, host, THIS_HOST, with_id=with_id, like=contained)
            self.assert_frames(UNNAMED)

    def test_a_deleted_program_that_still_runs(self):
        program = self.program(more=self.WAITS)
        pid, _ = self.start(program)
        self.recorded(program, f"{program} (deleted)", THIS_HOST, like=program, pid=pid)
        program.unlink()
        self.assert_frames(NAMED)

    def test_a_build_id_that_perf_read_from_this_machines_file_is_doubted(self):
        source = "int main(void) { NAME(); }"
        spin = ("__attribute__((noinline)) void NAME(void)"
                "{ for (volatile int i = 0; i < 3e7; i++); }")
        host = self.compile(spin + source, "-static", "-DNAME=outside")
        (self.scratch / f"root{self.scratch}").mkdir(parents=True)
        self.compile(spin + source, "-static", "-DNAME=inside", name=f"root{host}")
        chroot = shutil.which("chroot", path="/usr/sbin:/usr/bin:/sbin:/bin")
        if not chroot or self.execute(chroot, "root", host, status=None).returncode:
            self.skipTest("no permission to chroot")
        self.record([chroot, "root", host])
        os.link(host, self.scratch / "as-perfs-cache-does")
        self.assertEqual(harness.share(self.fold(), "outside"), 0)
        stacks = self.fold("--sysroot", "root")
        self.assertGreater(harness.share(stacks, "main", "inside"), 0.5)
        self.reflame("pack", "--sysroot", "root")
        self.assertEqual(self.fold("perf.data.tar.zst"), stacks)


class Overlay(objects.TestCase):
    def test_a_file_that_overlayfs_copied_up_is_the_same_and_a_rebuilt_one_is_not(self):
        program = self.program(name="lower/program")
        os.utime(program, (1000, 1000))
        for folder in "upper", "work", "merged":
            (self.scratch / folder).mkdir()

        def in_overlay(*command, **options):
            mount = "mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none merged"
            return self.execute(harness.need("unshare"), "-m", "sh", "-c", mount + ' && "$@"', "-",
                                *command, **options)

        if in_overlay("chmod", "700", "merged/program", status=None).returncode:
            self.skipTest("no permission to mount an overlay")
        # Most kernels record the inode of the layer that holds the file.
        self.recorded(program, self.scratch / "merged/program", THIS_HOST, with_id=False,
                      like=self.scratch / "upper/program")
        self.assertIn("hot;inlined", in_overlay(harness.REFLAME, "fold").stdout)
        os.utime(self.program(function="other", name="upper/new"), (1000, 1000))
        in_overlay("mv", "merged/new", "merged/program")
        self.assertIn(";[program] ", in_overlay(harness.REFLAME, "fold").stdout)


class Vdso(objects.TestCase):
    SOURCE = """
        #include <time.h>
        int main(void)
        {
            struct timespec now;
            for (int i = 0; i < 2000000; i++)
                clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
        }
    """

    def test_stacks_lead_through_it_with_or_without_a_build_id(self):
        program = self.compile(self.SOURCE)
        for flags in ["-N"], ["-N", "-B"]:
            self.record([program], *flags, frequency=10000)
            done = self.reflame("fold", "-v", "--weight", "samples")
            stacks = harness.parse_folded(done.stdout)
            self.assertIn("the running kernel's vDSO: found", done.stderr)
            self.assertGreater(harness.share(stacks, "main"), 0.5)
            self.assertEqual(harness.leaves(stacks)["[vdso]"], 0)

    def test_the_kernels_id_in_its_mapping_shows_that_it_is_the_running_one(self):
        self.record([self.compile("int main(void) { return 0; }")], "-N", "--buildid-mmap")
        ids = {item["path"]: item["build_id"] for item in self.reflame_json("info")["objects"]}
        if not ids.get("[kernel.kallsyms]"):
            self.skipTest("no permission to run perf record")
        recording = objects.Recording()
        recording.map_kernel_by_id(0xffffffff81000000, ids["[kernel.kallsyms]"])
        recording.map("[vdso]", 1 << 40, 8192)
        recording.sample((1 << 40) + 0x900)
        self.save(recording)
        self.frames()
        self.assertIn("the running kernel's vDSO: found", self.stderr)

    def test_another_kernels_is_taken_from_a_copy(self):
        copy = self.program("-shared", "-fPIC", name="dir/vdso.so")
        for with_id in True, False:
            self.recorded(copy, "[vdso]", with_id=with_id)
            self.assert_frames(["[vdso]"])
            self.assert_frames(NAMED, "--symbol-dir", "dir")


class InjectedCode(objects.TestCase):
    """What `perf inject --jit` leaves: a small ELF file for each generated function."""

    def test_its_made_up_generation_is_no_contradiction(self):
        file = self.program(name="jitted-7-1.so")
        self.recorded(file, host=objects.THIS_HOST, with_id=False, like=file, generation=1)
        self.assert_frames(["hot_[j];inlined_[j]"], "--jit")

    def test_the_files_may_have_moved_with_the_recording(self):
        self.recorded(self.program(name="run/jitted-7-1.so"), "/gone/jitted-7-1.so",
                      name="run/perf.data")
        self.assert_frames(NAMED, "run/perf.data")

    def test_a_stack_does_not_end_in_the_generated_function(self):
        script = self.write("spin.js", """
            function inner(n) { let s = 0; while (n--) s += Math.sqrt(n) | 0; return s; }
            for (let i = 0; i < 1500; i++) inner(50000);""")
        self.record([harness.need("node"), "--perf-prof", "--perf-prof-unwinding-info",
                     "--no-turbo-inlining", script], "-N", "-k", "mono", frequency=500)
        self.execute("perf", "inject", "--jit", "-i", "perf.data", "-o", "injected.data")
        roots = {stack[1] for stack in self.fold("injected.data") if "inner" in stack[-1]}
        self.assertIn("_start", roots)
        self.assertLessEqual(roots, {"_start", "[truncated]"})
