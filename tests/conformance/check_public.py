"""Other people's recordings, from perf 3.2 to 6.16."""
import csv

from tests.support import harness

DAMAGE = r"cut short|damaged|unfinished|unknown type"
# Its perf was killed.
UNFINISHED = "misc/kitscript/perf.data"


class Public(harness.TestCase):
    def setUp(self):
        self.folder = harness.shared("public")
        with (self.folder / "recordings.tsv").open() as table:
            self.rows = list(csv.DictReader(table, delimiter="\t"))
        self.assertTrue(self.rows)

    def test_every_sample_is_counted_once(self):
        right = 0
        for row in self.rows:
            with self.subTest(row["path"]):
                done = self.reflame("fold", "--event", "all", "--weight", "samples",
                                    self.folder / row["path"])
                self.assertEqual(sum(harness.parse_folded(done.stdout).values()),
                                 int(row["samples"]))
                check = self.assertRegex if row["path"] == UNFINISHED else self.assertNotRegex
                check(done.stderr, DAMAGE)
                right += 1
        harness.figure(f"{right} of {len(self.rows)} public recordings give all their samples")

    def test_info_agrees_with_the_table(self):
        for row in self.rows:
            with self.subTest(row["path"]):
                info = self.reflame_json("info", input=(self.folder / row["path"]).read_bytes())
                self.assertEqual(info["samples"], int(row["samples"]))
                self.assertEqual(sum(event["samples"] for event in info["events"]), info["samples"])
                self.assertEqual(info["mode"], row["mode"])
                self.assertEqual(info["arch"] or "not recorded", row["arch"])
                self.assertEqual(info["perf_version"] or "not recorded", row["perf"].split(" (")[0])
                # The table has numbers where no names were recorded, and cuts long lists.
                if not row["events"].startswith("type"):
                    names = ",".join(event["name"] for event in info["events"])
                    self.assertEqual(names[:len(row["events"])], row["events"])
