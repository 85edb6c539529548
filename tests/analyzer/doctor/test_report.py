"""The report's form, --fail-under, the closing hint of other commands, and odd names."""
import os
import struct

from tests.support import doctor, objects, views
from tools.common import perf_data

FEATURE_COMMAND = 11
ODD_WORDS = ["a b", "$(touch ran)", "`touch ran`", "';touch ran;'", "\ntouch ran\n", "\\", "",
             "\\'\n; touch ran #", "\x1b[2J", "\udcff\tf", "*", "~", "!!", "é\u202e"]


class Recording(objects.Recording):
    """With perf's command line. Each object is missing, and has a number of samples."""

    def __init__(self, samples, command=("perf", "record", "./app")):
        super().__init__()
        self.command = command
        for path, count in samples.items():
            start = next(self.starts)
            self.map(path, start, objects.PAGE)
            self.sample(*[start] * count)

    def features(self):
        words = [perf_data.string("<", word) for word in self.command]
        return {**super().features(),
                FEATURE_COMMAND: struct.pack("<I", len(words)) + b"".join(words)}


class Report(doctor.TestCase, views.TestCase):
    def made(self, *arguments, name="perf.data"):
        return self.write(name, bytes(Recording(*arguments)))

    def test_healthy_recording_gets_a_short_all_clear(self):
        recording, *options = self.demo()
        done = self.reflame("doctor", recording, *options, "--fail-under", "100")
        samples = self.reflame_json("info", recording)["samples"]
        self.assertEqual(done.stdout, f"{recording}: {samples:,} samples\n"
                         "  Complete stacks  100.00%\n  Named frames     100.00%\n\nAll clear.\n")
        self.assertEqual(done.stderr + self.reflame("fold", recording, *options).stderr, "")

    def test_json(self):
        self.made({"/small": 50, "/large": 150})
        report = self.doctor()
        self.assertEqual([report[key] for key in ("samples", "complete", "stitched", "named")],
                         [200, 0, 0, 0])
        self.assertEqual(report["methods"]["sampled"], 200)
        self.assertEqual(
            [(found["cause"], found["samples"], found["object"]) for found in report["findings"]],
            [("no-call-graph", 200, None), ("object-missing", 150, "/large"),
             ("object-missing", 50, "/small")])
        for finding in report["findings"]:
            self.assertTrue(finding["summary"] and finding["evidence"] and finding["fix"])

    def test_nothing_is_said_twice_and_small_findings_share_a_line(self):
        self.made({"/large": 20000, "/second": 1000, "/small": 30, "/smaller": 20, "/least": 1})
        text = self.reflame("doctor").stdout
        self.assertEqual(text.count("This file was not found"), 1)
        self.assertIn("  4.75%  object-missing  /second\n    Looked for it at:\n", text)
        self.assertIn("The fix is the same as for /large.", text)
        self.assertTrue(text.endswith("  0.14%  object-missing  /small and 2 more\n"), text)
        self.assertLess(max(map(len, text.split("\n"))), 101)
        self.assertIn(" <0.01%  object-missing  /least\n", self.reflame("doctor", "-v").stdout)

    def test_no_samples(self):
        self.made({"/app": 0})
        self.assertRegex(self.reflame("doctor").stdout,
                         r"^perf.data: no samples\n\ntoo-few-samples\n    There are no samples")
        self.reflame("doctor", "--fail-under", "1", status=1)

    def test_fail_under(self):
        folder = self.fixture("recordings/amd64.tar.xz")
        [recording] = folder.glob("**/tree.data")
        arguments = [recording, "--sysroot", folder / "sysroot"]
        report = self.doctor(*arguments)
        share = 100 * report["complete"] / report["samples"]
        self.assertLess(share, 99)
        self.reflame("doctor", *arguments, "--fail-under", int(share))
        done = self.reflame("doctor", *arguments, "--fail-under", int(share) + 1, status=1)
        self.assertIn(f"which is under {int(share) + 1}%", done.stderr)
        self.assertIn("Complete stacks", done.stdout)
        self.reflame("doctor", *arguments, "--fail-under", "99.5%", status=1)
        self.reflame("doctor", *arguments, "--fail-under", "%", status=2)
        self.reflame("doctor", *arguments, "--fail-under", "101", status=2)

    def test_code_that_the_kernel_provides_is_accounted_for(self):
        self.made({"[vsyscall]": 3, "[sigpage]": 2, "//toolong": 1})
        causes = {found["object"]: found["cause"] for found in self.doctor()["findings"]}
        self.assertEqual([causes["[vsyscall]"], causes["[sigpage]"], causes["//toolong"]],
                         ["stripped", "stripped", "object-missing"])

    def test_hint_names_the_cause_and_the_command(self):
        recording, *_ = self.demo()
        hint = ("reflame: /tmp/reflame-fixture/app/demo: the binary was not found "
                "(object-missing, 100.00% of samples); `reflame doctor{}` says what to do\n")
        for name, arguments, shown in [
                ("perf.data", [], ""), ("a b.data", ["a b.data"], " 'a b.data'"),
                ("-x", ["--", "-x"], " ./-x"), ("x", ["x", "x"], " INPUT"),
                ("x", ["x", "--symbol-dir", "empty", "--no-stitch"],
                 " x --symbol-dir empty --no-stitch")]:
            with self.subTest(arguments):
                self.write(name, recording.read_bytes())
                (self.scratch / "empty").mkdir(exist_ok=True)
                self.assertEqual(self.reflame("fold", *arguments).stderr, hint.format(shown))
        for command in (["svg"], ["report"], ["script"], ["export", "--format", "pprof"]):
            with self.subTest(command):
                self.assertTrue(self.reflame(*command).stderr.endswith(hint.format("")))
        self.assertEqual(self.reflame("fold", "-q").stderr + self.reflame("doctor").stderr, "")

    def test_hint_needs_more_than_one_sample_in_twenty(self):
        recording, *options = self.demo()
        whole = recording.read_bytes()
        data = perf_data.PerfData(recording)
        samples = data.samples()
        for count in (len(samples) // 20, len(samples) // 20 + 1):
            changed = bytearray(whole)
            for sample in samples[:count]:
                changed[sample + 8:sample + 16] = struct.pack("<Q", 0x1234)
            self.write("perf.data", bytes(changed))
            self.assertEqual("reflame doctor" in self.reflame("fold", *options).stderr,
                             count > len(samples) / 20)

    def test_pasted_record_line_has_the_recorded_words(self):
        self.made({"/app": 200}, ["perf", "record", "--", *ODD_WORDS])
        fix = self.assert_top("no-call-graph")["fix"]
        shown = self.paste("perf() { printf '%s\\0' \"$@\"; }\n" + fix, binary=True).stdout
        self.assertEqual(shown.split(b"\0")[:-1], [
            os.fsencode(word) for word in ["record", "--call-graph", "dwarf", "--", *ODD_WORDS]])
        self.paste("perf() { :; }\n" + fix, shell="sh")
        self.assertFalse((self.scratch / "ran").exists())

    def test_odd_paths_reach_neither_the_shell_nor_the_terminal(self):
        name = "$(touch ran)\n';.data"
        self.made({f"/opt/{word}x": 20 for word in ODD_WORDS}, name=name)
        self.assertNotRegex(self.reflame("doctor", name, "-v").stdout, "[\x1b\u202e\udcff\t]")
        (self.scratch / "DIR").mkdir()
        fixes = {found["fix"] for found in self.doctor(name)["findings"] if found["object"]}
        self.assertEqual(len(fixes), 1)
        self.assertIn("280 samples", self.paste(fixes.pop()).stdout)
        self.assertFalse((self.scratch / "ran").exists())
