"""Many inputs, files past a limit, and a process that runs out of memory or descriptors."""
import gzip
import re
import resource
import struct
import unittest

from tests.support import harness, objects

NAMED = ["hot;inlined"]
TEXT = 0xffffffff81000000


class ManyInputs(objects.TestCase):
    def test_recordings_without_build_ids_share_a_binary_only_if_it_is_the_same(self):
        program = self.program()
        self.recorded(program, with_id=False, name="a.data")
        self.reflame("pack", "a.data", "-o", "a.zst")
        self.recorded(self.program(function="other"), with_id=False, name="b.data")
        self.reflame("pack", "b.data", "-o", "b.zst")
        self.assert_frames(NAMED * 2 + ["other;inlined"] * 3, "a.zst", "b.zst", "a.zst", "b.data",
                           "b.data")
        self.split_off(program, "dir/program.debug")
        self.assert_frames(["other;inlined"] * 3, *["b.data"] * 3, "--symbol-dir", "dir", "-j1")
        self.assertEqual(len(re.findall("debug file at .*: found", self.stderr)), 1)

    def test_what_was_released_is_read_again(self):
        names, expected = [], []
        program = self.program()
        for number in range(12):
            recording = self.load(objects.Recording(), self.write(f"p{number}",
                                                                  program.read_bytes()))
            recording.map_kernel(TEXT + (number << 21))
            recording.sample(TEXT + (number << 21) + 8)
            self.save(recording)
            self.write("list", f"{TEXT:x} T _text\n{TEXT:x} T in_{number}\n")
            names.append(f"{number}.zst")
            self.reflame("pack", "--kallsyms", "list", "-o", names[-1])
            expected += [*NAMED, f"in_{number}"]
        self.assert_frames(expected * 2, *names, *names, "-j1")
        self.assertEqual(self.stderr.count("/binary): found"), 24)

    def test_inputs_that_are_read_side_by_side_share_a_list_that_is_a_pipe(self):
        recording = objects.Recording()
        recording.map_kernel(TEXT)
        recording.sample(TEXT)
        self.save(recording)
        self.assert_frames(["first"] * 20, *["perf.data"] * 20, "-j4", "--kallsyms", "/dev/stdin",
                           input=f"{TEXT:x} T _text\n{TEXT:x} T first\n")

    def test_merging_threads_changes_no_output(self):
        self.write("a.folded", "".join(f"main;f{number} 1\n" for number in range(9000)))
        self.recorded(self.program())
        inputs = ["a.folded", "perf.data"] * 4
        once = self.fold(*inputs[:2])
        self.assertEqual(self.fold(*inputs), {stack: 4 * count for stack, count in once.items()})
        inputs[-2] = self.write("b.folded", "main 1\n").name
        labelled = self.fold("--label-inputs", *inputs)
        self.assertEqual([stack for stack in labelled if stack[0] == "b.folded"],
                         [("b.folded", "main")])


class Limits(objects.TestCase):
    def test_a_section_that_claims_too_much(self):
        program = self.program("-gz")
        self.recorded(program)
        offset = int(re.search(r"\.debug_info +PROGBITS +\w+ (\w+)",
                               self.tool("readelf", "-SW", program))[1], 16)
        content = bytearray(program.read_bytes())
        struct.pack_into("=Q", content, offset + 8, 1 << 30)
        self.write("program", bytes(content))
        self.assert_frames(["hot"])
        self.assertIn("over 100 times its size, which is the limit", self.stderr)

    def test_a_compressed_file_that_grows_too_much(self):
        self.write("vmlinux.gz", gzip.compress(b"\x7fELF") + gzip.compress(bytes(1 << 20)) * 1000)
        self.assertIn("over 100 times its size",
                      self.reflame("symbols", "vmlinux.gz", status=1).stderr)

    def test_a_list_of_symbols_that_is_too_long(self):
        recording = objects.Recording()
        recording.map_kernel(TEXT)
        recording.sample(TEXT)
        self.save(recording)
        self.write("list", gzip.compress(b"1 T a\n" * 100_000) * 1000)
        self.assert_frames(["[kernel]"], "--kallsyms", "list")
        self.assertIn("over 2,000,000 lines", self.stderr)


@unittest.skipIf(re.search(rb"__[at]san_init", harness.REFLAME.read_bytes()),
                 "sanitizers need more address space and descriptors than the test allows")
class Shortage(objects.TestCase):
    def limited(self, kind, limit):
        return {"preexec_fn": lambda: resource.setrlimit(kind, (limit, limit))}

    def grow(self, file):
        with open(file, "r+b") as opened:
            opened.truncate(1 << 30)

    def causes(self, *arguments, **options):
        return {finding["cause"] for finding
                in self.reflame_json("doctor", "-j1", *arguments, **options)["findings"]}

    def test_a_debug_file_that_cannot_be_mapped(self):
        program = self.program()
        self.recorded(program)
        build_id = self.build_id(program)
        cached = f".debug/.build-id/{build_id[:2]}/{build_id[2:]}/debug"
        self.grow(self.split_off(program, cached))
        self.assert_frames(NAMED)
        small = self.limited(resource.RLIMIT_AS, 400 << 20)
        for arguments in [], ["--symbol-dir", ".debug"]:
            self.frames("-j1", *arguments, **small)
            self.assertRegex(self.stderr, "warning: .*/debug is not used: .*memory.*ulimit")
            self.assertEqual(self.causes(*arguments, **small) & {"resource-limit", "stripped"},
                             {"resource-limit"})

    def test_a_recording_that_cannot_be_mapped(self):
        self.grow(self.recorded(self.program()))
        done = self.reflame("fold", status=1, **self.limited(resource.RLIMIT_AS, 400 << 20))
        self.assertRegex(done.stderr, "^reflame: perf.data: .* address space.*ulimit -v.*\n$")

    def test_too_few_descriptors(self):
        self.recorded(self.program())
        few = self.limited(resource.RLIMIT_NOFILE, 5)
        self.assert_frames(["[program]"], "-j1", **few)
        self.assertRegex(self.stderr, "warning: .*program is not used: .*Too many open files")
        self.assertIn("resource-limit", self.causes(**few))
