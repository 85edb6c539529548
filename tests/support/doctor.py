"""What the doctor's tests share: a program to record, and a shell to paste fixes into."""
import json
import os

from tests.support import harness

# Programs are static, so that the findings do not depend on which debug packages are installed.
PRELUDE = """
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>
#define KEEP __attribute__((noinline, noclone))
volatile int done, sink;
static void stop(int signal) { done = 1; }
static void start(int ms) {
    done = 0;
    signal(SIGPROF, stop);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {ms / 1000, ms % 1000 * 1000}}, 0);
}
KEEP void spin(void) { volatile int turns = 0; while (!done) turns++; }
"""
PLAIN = """
KEEP void work(void) { spin(); sink++; }
int main(void) { start(60); work(); return sink - 1; }
"""
BUFFER = ["-m", "16M"] if os.geteuid() == 0 else []


def commands(finding):
    return [line for line in finding["fix"].split("\n") if not line.startswith("#")]


class TestCase(harness.TestCase):
    def build(self, source=PLAIN, *flags, name="program"):
        return self.compile(PRELUDE + source, "-static", "-Wl,--build-id", *flags, name=name)

    def run_perf(self, *flags, command=("./program",), frequency=4000, kernel=False, **options):
        sides = [] if kernel else ["--all-user"]
        return self.record(command, *sides, *BUFFER, *flags, frequency=frequency, **options)

    def doctor(self, *arguments):
        return self.reflame_json("doctor", *arguments)

    def assert_top(self, cause, *arguments, about=None):
        """Return the first finding, which must have this cause and object."""
        findings = self.doctor(*arguments)["findings"]
        self.assertEqual([(finding["cause"], finding["object"]) for finding in findings[:1]],
                         [(cause, about and str(about))], findings)
        return findings[0]

    def assert_healthy(self, *arguments, report=None):
        """All but the samples taken as a process starts and ends are complete and named."""
        report = report or self.doctor(*arguments)
        self.assertGreaterEqual(report["complete"], 0.95 * report["samples"], report)
        for finding in report["findings"]:
            self.assertLess(finding["samples"], 0.05 * report["samples"], finding)

    def paste(self, text, shell="bash", **options):
        """Run lines of a fix in a shell that has reflame on its PATH."""
        self.assertNotRegex(text, r"sudo |DEBUGINFOD", "a test must leave the machine alone")
        path = f"{harness.BUILD}:/usr/bin:/bin"
        return self.execute(harness.need(shell), "-ec", text, env={"PATH": path}, **options)

    def record_again(self, finding, which=0):
        line = commands(finding)[which]
        self.assertRegex(line, r"^perf record ")
        self.paste(line)

    def assert_cured_by_recording(self, finding, *arguments, which=0):
        self.record_again(finding, which)
        self.assert_healthy(*arguments)

    def assert_cured_by_folder(self, finding, folder):
        line = commands(finding)[0]
        self.assertRegex(line, r"^reflame doctor .*DIR$")
        self.assert_healthy(report=self.paste_for_json(line.replace("DIR", folder)))

    def paste_for_json(self, line):
        return json.loads(self.paste(line + " --json").stdout)
