"""The page as input."""
import gzip
import random

from tests.support import harness, timelines

COMMANDS = ["fold --tid --all", "script", "report --time 0.25,0.5 --json", "report --by gap --json",
            "report --by time --json", "fold --event page-faults"]


class PageAsInput(harness.TestCase):
    def test_a_recording_comes_back_with_its_times_switches_and_events(self):
        folder = self.fixture("html/stalls.tar.xz")
        source = [folder / "perf.data", "--symbol-dir", folder]
        self.assertIn("profile.html", self.reflame("html", *source).stderr)
        self.reflame("html", "profile.html", "-o", "again.html")
        for command in COMMANDS:
            expected = self.reflame(*command.split(), *source).stdout
            for page in ("profile.html", "again.html"):
                with self.subTest(command=command, page=page):
                    self.assertEqual(self.reflame(*command.split(), page).stdout, expected)

    def test_it_is_the_same_for_any_number_of_threads(self):
        script = timelines.random_script(2)
        self.assertEqual(*(self.reflame("html", "-j", threads, input=script).stdout
                           for threads in (1, 4)))

    def test_a_large_profile_keeps_the_microseconds_of_both_clocks(self):
        rng = random.Random(1)
        times = sorted(rng.randrange(5 * 10**9 + 337, 6 * 10**9) for _ in range(250_001))
        script = self.write("script", "".join(
            f"app 1/{1 + at % 3} {time // 10**9}.{time % 10**9:09}: 1 cycles: 10 f+0x1 (/app)\n"
            for at, time in enumerate(times)))
        self.reflame("html", script)
        self.assertLess((self.scratch / "profile.html").stat().st_size, 2.2 * len(times))
        for command in ("script --only-tid 2", "fold --tid --time 0.123457,0.765431"):
            self.assertTrue(self.reflame(*command.split(), "profile.html").stdout ==
                            self.reflame(*command.split(), script).stdout, command)

    def test_a_sum_with_an_input_that_has_no_samples_keeps_its_total(self):
        script = self.write("script", timelines.random_script(3, count=20))
        self.reflame(script, "-o", "graph.svg")
        self.reflame("html", script, "graph.svg")
        self.assertEqual(self.fold("profile.html"), self.fold(script, script))
        self.assertIn("not every input", (self.scratch / "profile.html").read_text())

    def test_as_editors_and_servers_save_it(self):
        page = self.reflame("html", input="a;b 2\n").stdout
        for saved in (page.replace("\n", "\r\n"), "\ufeff" + page, page.encode("utf-16"),
                      gzip.compress(page.encode())):
            self.assertEqual(self.reflame("fold", input=saved).stdout, "a;b 2\n")

    def test_damage_is_named(self):
        page = self.reflame("html", input="a;b 2\n").stdout
        end = page.index("</script>")
        for text, cause in [(page[:end], "ends too early"),
                            (page[:end - 40] + page[end:], "damaged or cut short"),
                            (page.replace('data-version="2"', 'data-version="3"'), "version '3'"),
                            ("<html><p>Hello", "not a page of `reflame html`")]:
            self.assertIn(cause, self.reflame("fold", input=text, status=1).stderr)
