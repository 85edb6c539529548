"""Each fault of a whole recording: made for real, found first, and cured by the printed fix."""
from tests.support import doctor, harness

# Its parent is the perf that records it.
STALLS_PERF = """
int main(void) {
    kill(getppid(), SIGSTOP);
    start(60);
    spin();
    kill(getppid(), SIGCONT);
    usleep(30000);
    start(4);
    spin();
    return 0;
}
"""
KILLS_PERF = """
int main(int count, char **words) {
    start(100);
    spin();
    if (count > 1) usleep(100000), kill(getppid(), SIGKILL);
    return 0;
}
"""


class RecordingCauses(doctor.TestCase):
    def test_lost_samples(self):
        self.build(STALLS_PERF)
        self.record(["./program"], "--all-user", "-m", "16", frequency=4000)
        finding = self.assert_top("lost-samples")
        self.assertRegex(self.reflame("fold").stderr.splitlines()[-1], r"lost-samples, \d+\.\d+% ")
        if not doctor.BUFFER:
            self.skipTest("the larger buffer needs root")
        self.assert_cured_by_recording(finding)

    def test_perf_was_killed(self):
        self.build(KILLS_PERF)
        harness.need_recording()
        self.execute("sh", "-c", "perf record -q --no-bpf-event -e cpu-clock:u --call-graph dwarf "
                     "-o perf.data ./program kill; true")
        finding = self.assert_top("recording-incomplete")
        self.assertIn("perf was killed", finding["evidence"])
        self.assertEqual(doctor.commands(finding), ["perf record --call-graph dwarf -- PROGRAM"])
        self.assertIn("(recording-incomplete)", self.reflame("fold").stderr.splitlines()[-1])
        self.run_perf()
        self.assert_healthy()

    def test_file_was_cut(self):
        folder = self.fixture("demo/demo.tar.xz")
        whole = (folder / "perf.data").read_bytes()
        self.write("perf.data", whole[:len(whole) // 2])
        self.assertIn("The end of the file is missing",
                      self.assert_top("recording-incomplete")["evidence"])

    def test_too_few_samples(self):
        self.build()
        self.run_perf(frequency=200)
        self.assert_cured_by_recording(self.assert_top("too-few-samples"))
