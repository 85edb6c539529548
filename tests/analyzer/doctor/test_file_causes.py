"""Each reason for a missing name: made for real, found first, and cured by the printed fix."""
import json
import os
import pathlib
import platform
import re
import shutil
import unittest

from tests.support import doctor, harness

GENERATED = r"""
#include <stdio.h>
int main(void) {
    /* push %rbp; mov %rsp, %rbp; 1: cmpl $0, (%rdi); je 1b; pop %rbp; ret */
    static const char loop[] = "\x55\x48\x89\xe5\x83\x3f\x00\x74\xfb\x5d\xc3";
    char *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
    memcpy(code, loop, sizeof loop);
    freopen("code", "w", stdout);
    printf("%lx %zx generated\n", (long)code, sizeof loop);
    start(60);
    ((void (*)(volatile int *))code)(&done);
    return sink;
}
"""
IN_KERNEL = """
#include <fcntl.h>
char buffer[1 << 20];
int main(void) {
    int zeros = open("/dev/zero", O_RDONLY);
    for (start(60); !done;) read(zeros, buffer, sizeof buffer);
    return 0;
}
"""


class FileCauses(doctor.TestCase):
    def build_id(self, file):
        return re.search(r"Build ID: (\w+)",
                         self.execute(harness.need("readelf"), "-n", file).stdout)[1]

    def put_away(self, file):
        (self.scratch / "kept").mkdir()
        shutil.move(file, self.scratch / "kept")

    def test_object_missing(self):
        program = self.build()
        self.run_perf("-N")
        recorded = self.build_id(program)
        self.put_away(program)
        finding = self.assert_top("object-missing", about=program)
        report = self.reflame("doctor").stdout
        cached = f"{self.scratch}/.debug/.build-id/{recorded[:2]}/{recorded[2:]}/elf"
        for place in (program, cached):
            self.assertIn(f"{place}: no such file", finding["evidence"])
            self.assertIn(f"{place}: no such file", report)
        self.assert_cured_by_folder(finding, "kept")

    def test_build_id_mismatch(self):
        program = self.build()
        self.run_perf("-N")
        recorded = self.build_id(program)
        self.put_away(program)
        self.build(doctor.PLAIN, "-O1")
        finding = self.assert_top("build-id-mismatch", about=program)
        self.assertIn(recorded, finding["evidence"])
        self.assertRegex(finding["evidence"], f"{program}: .*{self.build_id(program)}")
        self.assert_cured_by_folder(finding, "kept")
        self.record_again(finding, which=1)
        self.build(doctor.PLAIN, "-O0")
        self.assert_healthy()

    def test_build_id_unrecorded_only_once_the_file_has_changed(self):
        program = self.build()
        self.run_perf("-B")
        self.assert_healthy()
        self.write(f"root{program}", program.read_bytes())
        self.build(doctor.PLAIN, "-O1")
        finding = self.assert_top("build-id-unrecorded", about=program)
        self.assertIn("it is not used", finding["evidence"])
        self.assert_healthy(report=self.paste_for_json(
            doctor.commands(finding)[1].replace("DIR", "root")))
        self.assert_cured_by_recording(finding)

    def test_build_id_unrecorded_for_a_file_that_only_has_the_name(self):
        program = self.build()
        self.run_perf("-B")
        self.write("elsewhere/program", program.read_bytes())
        program.rename(self.scratch / "moved")
        finding = self.assert_top("build-id-unrecorded", "--symbol-dir", "elsewhere", about=program)
        self.assertIn("It is used", finding["evidence"])

    def test_stripped(self):
        program = self.build()
        self.write("kept/unstripped", program.read_bytes())
        self.execute(harness.need("strip"), program)
        self.run_perf()
        finding = self.assert_top("stripped", about=program)
        self.assertRegex(finding["evidence"], r"No symbol covers \[program\+0x[0-9a-f]+\] \(")
        place = "/usr/lib/debug/.build-id/"
        self.assertIn(place, finding["evidence"])
        self.assertIn(place, self.reflame("doctor", "-v").stdout)
        self.assertNotIn(place, self.reflame("doctor").stdout)
        self.assert_cured_by_folder(finding, "kept")

    def test_debug_info_missing(self):
        program = self.build(doctor.PLAIN, "-gsplit-dwarf")
        self.run_perf()
        [split] = self.scratch.glob("*.dwo")
        self.put_away(split)
        finding = self.assert_top("debug-info-missing", about=program)
        self.assertIn(split.name, finding["evidence"])
        [frame] = self.doctor("--explain", "spin")["frames"]
        self.assertEqual(frame["findings"], [finding])
        self.assert_cured_by_folder(finding, "kept")

    def test_a_program_that_names_its_debug_file_misses_it(self):
        program = self.build(doctor.PLAIN, "-g")
        self.execute("objcopy", "--only-keep-debug", program, "dwarf")
        self.execute("objcopy", "--strip-debug", "--add-gnu-debuglink=dwarf", program)
        self.put_away(self.scratch / "dwarf")
        self.run_perf()
        self.assert_cured_by_folder(self.assert_top("debug-info-missing", about=program), "kept")
        self.assert_healthy("--no-inline")

    def test_a_program_built_without_dwarf_misses_it_only_for_lines(self):
        program = self.build(doctor.PLAIN, "-g0", "-Wl,--strip-debug")
        self.run_perf()
        self.assert_healthy()
        finding = self.assert_top("debug-info-missing", "--lines", about=program)
        self.assertIn("with -g", finding["fix"])

    @unittest.skipUnless(platform.machine() == "x86_64", "it is written for x86-64")
    def test_jit_map_missing(self):
        self.build(GENERATED)
        self.run_perf()
        finding = self.doctor()["findings"][0]
        self.assertEqual(finding["cause"], "jit-map-missing")
        self.assertIn(f"{finding['object']}: no such file", finding["evidence"])
        self.assertIn("no runtime that reflame knows", finding["fix"])
        (self.scratch / "code").rename(self.scratch / pathlib.Path(finding["object"]).name)
        self.assert_healthy()

    @unittest.skipUnless(platform.machine() == "x86_64", "it is written for x86-64")
    def test_generated_code_needs_its_names_before_its_callers(self):
        """Here nop takes the place of the instructions that keep a frame pointer."""
        frameless = GENERATED.replace(r"\x55\x48\x89\xe5", r"\x90" * 4).replace(r"\x5d", r"\x90")
        self.build(frameless, "-fomit-frame-pointer")
        self.run_perf()
        first, second = self.doctor()["findings"][:2]
        self.assertEqual([first["cause"], second["cause"]], ["jit-map-missing", "no-unwind-info"])
        self.assertIn("(jit-map-missing", self.reflame("fold").stderr)

    def need_kernel(self):
        with open("/proc/kallsyms") as symbols:
            if os.geteuid() or not any(int(next(symbols).split()[0], 16) for _ in range(5000)):
                self.skipTest("no permission to profile the kernel")

    def test_kernel_symbols_missing(self):
        """With another build id, it is the recording of a kernel that is no longer running."""
        self.need_kernel()
        self.build(IN_KERNEL)
        recording = self.run_perf("-N", kernel=True)
        [kernel] = [bytes.fromhex(entry["build_id"]) for entry in
                    self.reflame_json("info")["objects"] if entry["path"].startswith("[kernel")]
        recording.write_bytes(recording.read_bytes().replace(kernel, kernel[::-1]))
        finding = self.assert_top("kernel-symbols-missing", about="[kernel.kallsyms]")
        self.assertIn("/proc/kallsyms: the running kernel is not the recorded", finding["evidence"])
        copy, analyze = doctor.commands(finding)
        self.paste(copy.removeprefix("sudo "))
        self.assert_healthy(report=self.paste_for_json(analyze))

    def test_kernel_addresses_hidden(self):
        """Without CAP_SYSLOG, perf may sample the kernel but sees zeros in /proc/kallsyms."""
        self.need_kernel()
        harness.need_recording()
        self.build(IN_KERNEL)
        blind = [harness.need("setpriv"), "--bounding-set", "-syslog"]
        listed = self.execute(*blind, "grep", "-m1", " _stext$", "/proc/kallsyms", status=None)
        if not listed.stdout.startswith("00000000"):
            self.skipTest("this kernel shows its addresses to everyone")
        self.execute(*blind, "perf", "record", "-q", "--no-bpf-event", *doctor.BUFFER, "-e",
                     "cpu-clock", "--call-graph", "dwarf", "-o", "perf.data", "./program")
        finding = json.loads(
            self.execute(*blind, harness.REFLAME, "doctor", "--json").stdout)["findings"][0]
        self.assertEqual(finding["cause"], "kernel-addresses-hidden")
        copy, analyze, allow, _ = doctor.commands(finding)
        self.assertIn("sysctl kernel.kptr_restrict=0", allow)
        self.paste(copy.removeprefix("sudo "))
        self.assert_healthy(report=self.paste_for_json(f"{' '.join(blind)} {analyze}"))
