"""Finding the files of the reference recordings."""
import csv

from tests.support import harness

MACHINES = ["amd64", "i386", "arm64", "armhf", "mipsel", "s390x", "ppc64el"]


def places(machine):
    return ["--sysroot", machine / "sysroot", "--symbol-dir", machine,
            "--kallsyms", machine / "kallsyms"]


class Objects(harness.TestCase):
    def test_an_archive_gives_the_same_bytes_as_the_files(self):
        for machine in (harness.shared("recordings", name) for name in MACHINES):
            with self.subTest(machine.name):
                arguments = [machine / "cases.data", *places(machine)]
                self.reflame("pack", *arguments, "-o", "packed")
                self.assertEqual(self.reflame("fold", "--lines", "packed").stdout,
                                 self.reflame("fold", "--lines", *arguments).stdout)

    def test_without_build_ids_no_right_file_is_refused(self):
        for machine in (harness.shared("recordings", name) for name in MACHINES):
            with self.subTest(machine.name):
                content = (machine / "cases.data").read_bytes()
                order = "little" if content.startswith(b"PERFILE2") else "big"
                end = sum(int.from_bytes(content[at:at + 8], order) for at in (40, 48))
                # The table of build ids follows the records, and then lists other paths.
                features = content[end:].replace(b"/app/", b"/xxx/").replace(b"/lib/", b"/xxx/")
                changed = self.write("changed", content[:end] + features)
                self.assertNotEqual(changed.read_bytes(), content)
                self.assertEqual(self.fold(changed, *places(machine)),
                                 self.fold(machine / "cases.data", *places(machine)))

    def test_another_machines_kernel_gets_no_names_from_this_one(self):
        with harness.shared("public/recordings.tsv").open() as table:
            paths = [row["path"] for row in csv.DictReader(table, delimiter="\t")]
        unnamed = 0
        for path in paths:
            done = self.reflame("fold", "-v", "--event", "all", harness.shared("public", path))
            self.assertNotIn("/proc/kallsyms: found", done.stderr, path)
            unnamed += ";[kernel]" in done.stdout
        self.assertGreater(unnamed, len(paths) // 2)
