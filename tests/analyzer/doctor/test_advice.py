"""The loop that a user goes through: a fault, the printed commands, and then no such finding.

No fix may repeat what was done, or be in the terms of another language.
"""
import re

from tests.support import doctor, harness

C_FLAGS = r"-fno-omit|-fasynchronous|-fstack-clash|\.cfi"
# The callers are reached through pointers, so only a large dump shows them.
HIDDEN = """
void *(*volatile fill)(void *, int, size_t) = memset;
KEEP int work(void) { char room[SIZE]; fill(room, 0, SIZE); spin(); return room[0]; }
int (*volatile inner)(void) = work;
KEEP int outer(void) { char room[SIZE]; fill(room, 0, SIZE); return inner() + room[0]; }
int (*volatile first)(void) = outer;
int main(void) { start(4), spin(), start(250); return first(); }
"""
UNWRITTEN = """
void *(*volatile fill)(void *, int, size_t) = memset;
KEEP int sparse(void) { char room[25000]; fill(room, 0, 9000); spin(); return room[0]; }
KEEP int fresh(void) { volatile char room[300000]; room[0] = 0; return sparse() + room[0]; }
int (*volatile first)(void) = fresh;
int main(void) { start(4), spin(), start(150); return first(); }
"""
GO = """
package main

import "time"

//go:noinline
func descend(n int) int {
    var room [100]int
    room[n%100] = n
    if n == 0 {
        for end := time.Now().Add(150 * time.Millisecond); time.Now().Before(end); {
            for i := 0; i < 100000; i++ { room[i%100]++ }
        }
        return room[1]
    }
    return descend(n-1) + room[3]
}

func main() { descend(30) }
"""
SCRIPT = "function hot(n) { let s = 0; while (n--) s = (s * 3 + n) | 0; return s }; hot(2e8)"


class Advice(doctor.TestCase):
    def finding(self, cause, *arguments):
        found = [each for each in self.doctor(*arguments)["findings"] if each["cause"] == cause]
        self.assertTrue(found, f"no {cause}")
        return found[0]

    def bytes_per_sample(self):
        return (self.scratch / "perf.data").stat().st_size / self.doctor()["samples"]

    def pack(self):
        self.reflame("pack", "-o", "packed.tar.zst")
        return "packed.tar.zst"

    def test_large_dumps_cure_in_at_most_twice_the_bytes(self):
        self.build(HIDDEN, "-DSIZE=20000")
        for is_packed in (False, True):
            with self.subTest(is_packed=is_packed):
                self.run_perf(frequency=1000)
                before = self.bytes_per_sample()
                finding = self.finding("stack-dump-too-small", *[self.pack()] * is_packed)
                self.assertRegex(doctor.commands(finding)[0],
                                 r"-e cpu-clock .* -e task-clock/freq=\d+,call-graph=dwarf,")
                self.assert_cured_by_recording(finding)
                self.assertLess(self.bytes_per_sample(), 2 * before)
                self.assert_healthy(self.pack())

    def test_the_default_event_stays_the_one_that_is_shown(self):
        self.build(HIDDEN, "-DSIZE=20000")
        harness.need_recording()
        self.execute("perf", "record", "-q", "--all-user", *doctor.BUFFER, "-F", "1000",
                     "--call-graph", "dwarf", "-o", "perf.data", "./program")
        event = self.reflame_json("info")["events"][0]["name"]
        self.assert_cured_by_recording(self.finding("stack-dump-too-small"))
        self.assertEqual(self.reflame_json("info")["events"][0]["name"], event)

    def test_an_event_s_own_terms_do_not_defeat_the_fix(self):
        self.build(HIDDEN, "-DSIZE=1200")
        harness.need_recording()
        self.execute("perf", "record", "-q", *doctor.BUFFER, "-o", "perf.data", "-e",
                     "cpu-clock/freq=1000,call-graph=dwarf,stack-size=2048/u", "./program")
        finding = self.finding("stack-dump-too-small")
        self.assertIn("-e cpu-clock/freq=1000/u ", doctor.commands(finding)[0])
        self.assert_cured_by_recording(finding)

    def test_large_dumps_that_were_recorded_are_not_advised_again(self):
        self.build(HIDDEN, "-DSIZE=100000", "-O0", "-fno-omit-frame-pointer")
        self.run_perf("-e", "task-clock/freq=97,call-graph=dwarf,stack-size=65528/", frequency=1000)
        finding = self.finding("stack-dump-too-small")
        self.assertNotRegex(finding["fix"], "dwarf|task-clock|" + C_FLAGS)
        self.assert_cured_by_recording(finding)

    def test_no_size_is_promised_behind_unwritten_pages(self):
        self.build(UNWRITTEN, "-fno-stack-clash-protection")
        self.run_perf("-e", "task-clock/freq=97,call-graph=dwarf,stack-size=32768/", frequency=1000)
        finding = self.finding("stack-dump-too-small")
        self.assertIn("pages that were never written", finding["evidence"])
        self.assertNotIn("would have been enough", finding["evidence"])
        self.assertNotIn("--call-graph dwarf", doctor.commands(finding)[0])

    def test_an_archive_is_not_told_to_be_packed_or_to_install_here(self):
        program = self.build()
        self.run_perf("-N")
        program.unlink()
        self.assertIn("Or run reflame pack", self.finding("object-missing")["fix"])
        self.reflame("pack", "-o", "packed.tar.zst", status=None)
        finding = self.finding("object-missing", "packed.tar.zst")
        self.assertNotIn("analyze the archive", finding["fix"])
        (self.scratch / "kept").mkdir()
        self.build(name="program").rename(self.scratch / "kept/program")
        self.assert_cured_by_folder(finding, "kept")

    def test_go_gets_larger_dumps_and_no_c_flags(self):
        self.write("main.go", GO)
        self.execute(harness.need("go"), "build", "-o", "program", "main.go")
        for call_graph, cause in ((None, "no-call-graph"), ("dwarf", "stack-dump-too-small")):
            with self.subTest(cause):
                self.run_perf(call_graph=call_graph, frequency=2000)
                finding = self.finding(cause)
                self.assertNotRegex(finding["fix"], "task-clock|" + C_FLAGS)
                self.record_again(finding)
                report = self.doctor()
                self.assertGreater(report["complete"], 0.9 * report["samples"])

    def test_node_is_given_its_flag_once(self):
        self.run_perf(command=[harness.need("node"), "-e", SCRIPT], frequency=1000)
        finding = self.finding("jit-map-missing")
        self.assertNotRegex(finding["fix"], "java|python|" + C_FLAGS)
        self.record_again(finding)
        written = re.search(r"/tmp/perf-\d+\.map", self.reflame("script").stdout)[0]
        self.assertIn("hot", self.reflame("fold").stdout)
        self.execute("rm", written)
        again = self.finding("jit-map-missing")
        self.assertIn("was told to write its map", again["evidence"])
        self.assertEqual(again["fix"].count("--perf-basic-prof"), 1)

    def test_python_is_told_what_its_version_can_do(self):
        for name, expected in (("python3.11", "Before version 3.12"), ("python3.13", "-X perf")):
            self.build(name=name)
            self.run_perf(command=[f"./{name}"])
            self.assertIn(expected, self.doctor()["note"])

    def test_languages_without_c_flags_get_none(self):
        marked = doctor.PLAIN + 'const char mark[] = "GHC RTS";'
        self.build(marked, "-fomit-frame-pointer")
        self.run_perf(call_graph="fp")
        finding = self.finding("no-frame-pointer")
        self.assertIn("+RTS -p", finding["fix"])
        self.assertNotRegex(finding["fix"], C_FLAGS)


class Hint(doctor.TestCase):
    def test_an_unnamed_frame_near_the_root_is_no_loss(self):
        program = self.build()
        self.execute(harness.need("objcopy"), "--strip-symbol=__libc_start_call_main", program)
        self.run_perf()
        self.assertRegex(self.reflame("doctor").stdout,
                         r"Named frames +[78]\d\.\d\d%  \(the innermost in (100|9\d)\.")
        self.assertEqual(self.reflame("fold").stderr, "")

    def test_unnamed_leaves_are_a_loss_and_the_file_is_named(self):
        program = self.build(doctor.PLAIN, "-s")
        self.run_perf()
        self.assertIn(f"reflame: {program}: the binary lacks names", self.reflame("fold").stderr)
