"""Names in the kernel, its modules and BPF programs."""
import gzip
import lzma
import os
import pathlib
import threading

from tests.support import harness, objects, symbols
from tests.support.objects import KERNEL_MODE, Recording

TEXT, SLIDE = 0xffffffff81000000, 0x1e00000
MODULE = 0xffffffffc0100000
BUILD_ID = "5a" * 20
KALLSYMS = f"""\
0000000000000000 A fixed_percpu_data
{TEXT:x} T _text
{TEXT:x} t startup
{TEXT + 0x100:x} T _stext
{TEXT + 0x100:x} T first
{TEXT + 0x200:x} t second
{TEXT + 0x300:x} T _etext
{TEXT + 0x400:x} D some_data
{MODULE + 0x40:x} t later\t[my_module]
{MODULE:x} t earlier\t[my_module]
"""
VMLINUX = symbols.MARK + """
asm(".text; .globl _text; _text: .fill 64");
static inline __attribute__((always_inline)) void inlined(void) { MARK(inlined); }
void schedule(void) { MARK(own); inlined(); }
"""


class TestCase(objects.TestCase):
    def sampled(self, *offsets, text=TEXT + SLIDE, build_id=BUILD_ID, **how):
        recording = Recording()
        recording.map_kernel(text, build_id, **how)
        recording.sample(*[text + offset for offset in offsets])
        return recording

    def cache(self, name, content, build_id=BUILD_ID, folder=".debug"):
        self.write(f"{folder}/.build-id/{build_id[:2]}/{build_id[2:]}/{name}", content)


class SymbolLists(TestCase):
    def setUp(self):
        self.write("kallsyms", KALLSYMS)

    def test_the_list_that_record_kcore_saves(self):
        self.save(self.sampled(0x100), "perf.data/data")
        self.write("perf.data/kcore_dir/kallsyms", KALLSYMS)
        self.reflame("pack")
        for name in "perf.data", "perf.data/", "perf.data/data", "perf.data.tar.zst":
            self.assertEqual(harness.leaves(self.fold(name)), {"first": 1}, name)

    def test_a_list_is_moved_by_the_slide(self):
        self.save(self.sampled(0, 0x1ff, 0x200, 0x2ff, 0x300, 0x500))
        self.assert_frames(["startup", "first", "second", "second", "[kernel]", "[kernel]"],
                           "--kallsyms", "kallsyms")

    def test_the_slide_may_be_that_of_stext(self):
        self.save(self.sampled(0, 0x100, text=TEXT + SLIDE + 0x100, symbol="_stext"))
        self.assert_frames(["first", "second"], "--kallsyms", "kallsyms")

    def test_a_list_may_come_through_a_pipe_and_is_then_packed(self):
        self.save(self.sampled(0x100))
        self.assert_frames(["first"], "--kallsyms", "/dev/stdin", input=KALLSYMS)
        self.reflame("pack", "perf.data", "--kallsyms", "/dev/stdin", input=KALLSYMS)
        self.assert_frames(["first"], "perf.data.tar.zst")

    def test_a_named_pipe_is_opened_once_for_all_inputs(self):
        self.save(self.sampled(0x100))
        self.save(self.sampled(0x200), "other.data")
        os.mkfifo(pipe := self.scratch / "pipe")
        threading.Thread(target=pipe.write_text, args=[KALLSYMS], daemon=True).start()
        self.assert_frames(["first", "second"], "perf.data", "other.data", "--kallsyms", pipe)

    def test_a_list_may_be_compressed_or_saved_by_another_system(self):
        self.save(self.sampled(0x100))
        for content in [gzip.compress(KALLSYMS.encode()), KALLSYMS.replace("\n", "\r"),
                        KALLSYMS.replace("\n", "\r\n").encode("utf-16")]:
            self.write("kallsyms", content)
            self.assert_frames(["first"], "--kallsyms", "kallsyms")

    def test_a_list_that_cannot_be_right_is_refused_with_a_warning(self):
        self.save(self.sampled(0x100))
        for content, reason in [(KALLSYMS.replace("000 T _text", "008 T _text"), "do not fit"),
                                ("0000000000000000 T _text\n", "kptr_restrict"),
                                ("", "lists no functions"), ("?\n" * 99999, "not text")]:
            self.write("kallsyms", content)
            self.assert_frames(["[kernel]"], "--kallsyms", "kallsyms")
            self.assertRegex(self.stderr, f"warning: --kallsyms kallsyms is not used: .*{reason}")

    def test_perfs_copy_is_found_by_build_id(self):
        self.save(self.sampled(0x100))
        self.assert_frames(["[kernel]"])
        self.cache("kallsyms", KALLSYMS, folder="unpacked")
        self.assert_frames(["first"], "--symbol-dir", "unpacked")
        self.cache("kallsyms", KALLSYMS)
        self.assert_frames(["first"])

    def test_hidden_addresses_need_the_list_of_that_boot(self):
        recording = Recording()
        recording.map_kernel(0, BUILD_ID, length=0)
        recording.sample(TEXT + 0x100)
        self.save(recording)
        self.cache("kallsyms", KALLSYMS)
        self.assert_frames(["[kernel]"])
        self.assert_frames(["first"], "--kallsyms", "kallsyms")

    def test_a_module_is_named_only_where_the_list_has_it(self):
        self.cache("kallsyms", KALLSYMS)
        for start, expected in [(MODULE, ["earlier", "later"]),
                                (MODULE - 0x2000, ["[my_module]"] * 2)]:
            recording = self.sampled()
            recording.map("/lib/modules/1.2.3/my-module.ko.xz", start, 0x4000, mode=KERNEL_MODE)
            recording.sample(MODULE + 0x3f, MODULE + 0x40)
            self.save(recording)
            self.assert_frames(expected)
            self.reflame("pack")
            self.assert_frames(expected, "perf.data.tar.zst")

    def test_a_list_of_another_boot_names_nothing_outside_the_kernel(self):
        self.cache("kallsyms", KALLSYMS)
        self.save(self.sampled(MODULE - TEXT, text=TEXT))
        self.assert_frames(["[kernel]"])
        self.assert_frames(["earlier"], "--kallsyms", "kallsyms")

    def test_bpf_programs_that_reuse_an_address(self):
        recording = self.sampled()
        for name in "bpf_prog_1_old", "bpf_prog_2_new":
            recording.kernel_symbol(name, MODULE, 0x80)
            recording.sample(MODULE + 8)
            recording.kernel_symbol(name, MODULE, 0x80, removed=True)
        recording.sample(MODULE + 8)
        self.save(recording)
        self.assert_frames(["bpf_prog_1_old", "bpf_prog_2_new", "[kernel]"])


class RunningKernel(TestCase):
    def setUp(self):
        path = pathlib.Path("/proc/kallsyms")
        with path.open() if path.exists() else open(os.devnull) as lines:
            self.stext = next((int(line.split()[0], 16) for line in lines
                               if line.endswith(" _stext\n")), 0)
        if not self.stext >> 63:
            self.skipTest("the kernel's addresses are hidden")

    def is_named(self, host=objects.THIS_HOST, release=os.uname().release, slide=0, build_id=None,
                 time=None):
        recording = Recording(host, release)
        recording.map_kernel(self.stext + slide, build_id, "_stext")
        recording.sample(self.stext + slide + 0x10000)
        path = self.save(recording)
        os.utime(path, time and (time, time))
        return self.frames() != ["[kernel]"]

    def test_its_list_is_used_only_for_its_own_build_and_boot(self):
        self.assertTrue(self.is_named())
        self.assertFalse(self.is_named(build_id=BUILD_ID))
        self.assertFalse(self.is_named(slide=0x200000))
        self.assertFalse(self.is_named(release="1.2.3"))
        self.assertFalse(self.is_named(host="elsewhere"))
        self.assertFalse(self.is_named(host=None, release=None))
        self.assertFalse(self.is_named(time=1000))


class Images(TestCase):
    def setUp(self):
        self.vmlinux = self.compile(VMLINUX, "-nostdlib", "-static", "-fPIE", "-Wl,--build-id",
                                    f"-Wl,-Ttext-segment={TEXT:#x},-e,_text", name="built")
        self.offset = self.marks(self.vmlinux)["inlined"] - self.symbol_table(self.vmlinux)["_text"]
        self.text = self.symbol_table(self.vmlinux)["_text"] + SLIDE
        self.save(self.sampled(self.offset, text=self.text, build_id=self.build_id(self.vmlinux)))

    def test_vmlinux_plain_and_compressed(self):
        self.assert_frames(["schedule;inlined"], "--vmlinux", self.vmlinux)
        self.assert_frames(["schedule"], "--vmlinux", self.vmlinux, "--no-inline")
        for codec in gzip, lzma:
            packed = self.write("vmlinux", codec.compress(self.vmlinux.read_bytes()))
            self.assert_frames(["schedule;inlined"], "--vmlinux", packed)
        self.tool("zstd", "-qf", self.vmlinux, "-o", "vmlinux")
        self.assert_frames(["schedule;inlined"], "--vmlinux", "vmlinux")
        self.reflame("pack", "--vmlinux", "vmlinux")
        self.assert_frames(["schedule;inlined"], "perf.data.tar.zst")

    def test_one_compressed_vmlinux_serves_boots_with_other_slides(self):
        self.save(self.sampled(self.offset, text=self.text + SLIDE, build_id=None), "other.data")
        self.write("vmlinux", gzip.compress(self.vmlinux.read_bytes()))
        self.assert_frames(["schedule;inlined"] * 2,
                           "perf.data", "other.data", "--vmlinux", "vmlinux")

    def test_vmlinux_is_found_where_there_is_no_list(self):
        self.write("dir/vmlinux.xz", lzma.compress(self.vmlinux.read_bytes()))
        self.assert_frames(["schedule;inlined"], "--symbol-dir", "dir")
        self.move(self.vmlinux, "root/usr/lib/debug/boot/vmlinux-1.2.3")
        self.assert_frames(["schedule;inlined"], "--sysroot", "root")

    def test_a_wrong_vmlinux_is_refused_with_a_warning(self):
        cut = self.write("cut", gzip.compress(self.vmlinux.read_bytes())[:-200])
        for file, reason in (self.program(), "its build id is"), (cut, "cut short"):
            self.assert_frames(["[kernel]"], "--vmlinux", file)
            self.assertRegex(self.stderr, f"warning: --vmlinux .* is not used: .*{reason}")

    def test_a_compressed_module_of_the_recorded_release(self):
        source = VMLINUX + '__attribute__((section(".modinfo"))) char m[] = "vermagic=1.2.3 SMP";'
        module = self.compile(source, "-r", "-nostdlib", "-Wl,--build-id", name="my.ko")
        path = "/lib/modules/1.2.3/my.ko.xz"
        self.write("root" + path, lzma.compress(module.read_bytes()))
        for release, build_id, expected in [("1.2.3", None, "schedule;inlined"),
                                            ("1.2.4", None, "[my]"),
                                            ("1.2.3", self.build_id(module), "schedule;inlined"),
                                            ("1.2.3", BUILD_ID, "[my]")]:
            recording = Recording(release=release)
            recording.map_kernel(TEXT)
            recording.map(path, MODULE, 0x4000, build_id=build_id, mode=KERNEL_MODE)
            recording.sample(MODULE + self.marks(module)["inlined"])
            self.save(recording)
            self.assert_frames([expected], "--sysroot", "root")


class RealRecording(TestCase):
    def test_system_calls_are_named_with_and_without_build_ids(self):
        source = "int getppid(void); int main(void) { for (int i = 300000; i--;) getppid(); }"
        program = self.compile(source)
        for flags in [], ["-z"]:
            self.record([program], *flags, frequency=10000)
            stacks = self.fold("--kernel")
            in_kernel = {frame for stack in stacks for frame in stack if frame.endswith("_[k]")}
            if not in_kernel or os.geteuid():
                self.skipTest("no permission to see the kernel")
            self.assertLess(harness.share(stacks, "[kernel]_[k]"), 0.05)
            self.assertTrue(any("getppid" in frame for frame in in_kernel), in_kernel)
