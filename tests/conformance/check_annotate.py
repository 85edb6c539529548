"""`reflame annotate` against objdump and `report`, over every sampled function of the reference
recordings, and over every function of this machine's C library and OpenSSL.

Without REFLAME_THOROUGH=1, it takes one recording of each machine, and neither library.
"""
import collections
import os
import pathlib
import re
import unittest

from tests.support import annotating, harness

LIBRARIES = pathlib.Path("/usr/lib/x86_64-linux-gnu")
IS_THOROUGH = bool(os.environ.get("REFLAME_THOROUGH"))
# The figures of docs/annotate.md. Nearly all are in the C library, which every recording samples.
AS_BYTES = {"armhf": 23, "mipsel": 2, "ppc64el": 23, "s390x": 5}


class Annotate(annotating.TestCase):
    def report_share(self, what, count):
        harness.figure(f"{what}: {count['bytes']} of {count['all']} instructions shown as bytes; "
                       f"objdump was started afresh {count['restarted']} times")
        self.assertGreater(count["all"], 1000)
        self.assertLessEqual(count["bytes"], AS_BYTES.get(what, 0))

    def test_the_reference_recordings(self):
        folders = {path.parent for path in harness.shared("recordings").glob("*/*.data")}
        self.assertEqual(len(folders), 7)
        for folder in sorted(folders):
            with self.subTest(folder.name):
                self.report_share(folder.name, self.check_machine(folder))

    def check_machine(self, folder):
        by_file = collections.defaultdict(dict)
        for recording in sorted(folder.glob("*.data" if IS_THOROUGH else "cases.data")):
            arguments = (recording, "--sysroot", folder / "sysroot", "--symbol-dir", folder,
                         "--kallsyms", folder / "kallsyms", "--no-inline")
            functions = self.annotate(*arguments)
            self.assert_sums(functions, *arguments)
            for function in functions:
                if function["problem"]:
                    self.assertRegex(function["problem"], "vmlinux|not found|no file holds|starts")
                    continue
                path = function["object"]
                file = folder / ("vdso.so" if path == "[vdso]" else "sysroot" + path)
                by_file[file][function["name"]] = function
        return sum((self.assert_boundaries(functions.values(), file)
                    for file, functions in by_file.items()), collections.Counter())

    @unittest.skipUnless(IS_THOROUGH, "REFLAME_THOROUGH is not set")
    def test_whole_libraries(self):
        annotating.need_x86_64(self)
        for name in "libc.so.6", "libcrypto.so.3":
            with self.subTest(name):
                library = LIBRARIES / name
                frames = self.tool("readelf", "--debug-dump=frames,no-follow-links", library)
                ranges = [[int(at, 16) for at in pair]
                          for pair in re.findall(r" FDE .*pc=(\w+)\.\.(\w+)", frames)]
                self.sample_at(library, [end - 1 for start, end in ranges if end > start])
                functions = self.annotate("perf.data", "--no-inline", "--asm")
                # OpenSSL's assembly has strings within some symbols, past their unwind entries.
                covered = {at for start, end in ranges for at in range(start, end)}
                for function in functions:
                    function["instructions"] = [each for each in function["instructions"]
                                                if annotating.address(each) in covered]
                self.report_share(name, self.assert_boundaries(functions, library))
