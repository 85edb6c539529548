"""Partial profiles, --merge-inputs, and what reflame-slurm does before it needs Slurm."""
from tests.support import harness, views


def rank(number, stacks=3):
    return "".join(f"app {number}/{number} 1.0: 7 cycles:\n\t10 f{i} (/app)\n\t20 main (/app)\n\n"
                   for i in range(stacks))


class PartialProfiles(views.TestCase):
    def partial(self, name, *arguments, **options):
        self.reflame("export", "--format", "partial", "-o", name, *arguments, **options)
        return name

    def test_a_sum_of_them_equals_one_run(self):
        recording, *options = self.demo()
        for more in [], ["--lines", "--tid", "--all"], ["--label-inputs", "--weight", "samples"]:
            parts = [self.partial(name, recording, *options, *more) for name in ("a", "b")]
            for command in "fold", "report --json", "report --by cause --json":
                self.assertEqual(
                    self.reflame(*command.split(), *parts).stdout,
                    self.reflame(*command.split(), recording, recording, *options, *more).stdout)

    def test_one_may_be_empty(self):
        parts = (self.partial("none", "--focus", "absent", input=rank(1)),
                 self.partial("some", input=rank(2)))
        self.assertEqual(self.fold(*parts).total(), 3)

    def test_a_cut_one_is_refused(self):
        whole = (self.scratch / self.partial("whole", input=rank(1))).read_bytes()
        self.write("cut", whole[:len(whole) * 3 // 4])
        self.assertIn("cut: ", self.reflame("fold", "whole", "cut", status=1).stderr)

    def test_the_stored_sample_opens(self):
        self.assertEqual(self.fold(self.fixture("svg/version2.part")),
                         {("app", "main", f"f{i}"): 1 for i in range(3)})


class MergeInputs(views.TestCase):
    def test_it_keeps_the_stacks_and_says_what_the_input_is(self):
        ranks = [self.write(f"rank{i}", rank(i + 1, 500)).name for i in range(30)]
        self.reflame("svg", "--merge-inputs", *ranks, "-o", "merged.svg")
        self.reflame("svg", *ranks, "-o", "apart.svg")
        self.assertEqual(self.stacks("merged.svg"), self.stacks("apart.svg"))
        self.assertEqual(self.fold("merged.svg")["app", "main", "f7"], 30)
        rows = self.reflame_json("report", "--by", "input", "merged.svg")["events"][0]["rows"]
        self.assertEqual([row["name"] for row in rows], ["rank0 and 29 more"])
        self.assertEqual(len(self.fold("--merge-inputs", "--pid", *ranks)), 30 * 500)

        self.reflame("svg", "--pid", "rank0", "-o", "ids.svg")
        self.assertEqual(len(self.fold("ids.svg", *ranks)), 30 * 500)
        self.assertIn("name it before", self.reflame("fold", *ranks, "ids.svg", status=2).stderr)


class Submitting(harness.TestCase):
    def submit(self, *arguments, **options):
        self.write("a.folded", "main 1\n")
        sbatch = self.write("bin/sbatch", '#!/bin/sh\necho "$@" >> submitted\necho 41\n')
        sbatch.chmod(0o755)
        self.write("bin/squeue", "#!/bin/sh\n").chmod(0o755)
        return self.execute(harness.BUILD / "reflame-slurm", *arguments,
                            env={"PATH": f"{sbatch.parent}:/usr/bin:/bin"}, **options)

    def test_options_go_to_both_jobs(self):
        self.write("list", "\ufeffa.folded\r\n\r\na.folded")
        done = self.submit("-p", "debug", "--mem=1G", "--inputs-from=list", "a.folded", "--tasks=2")
        self.assertIn("3 of 3 inputs", done.stderr)
        array, merge = (self.scratch / "submitted").read_text().splitlines()
        self.assertRegex(array, "-p debug --mem=1G .*--array=0-1 ")
        self.assertRegex(merge, "-p debug --mem=1G .*--dependency=afterany:41 ")

    def test_mistakes_show_before_anything_is_submitted(self):
        for words, status, message in [("", 2, "no inputs"), ("b.folded", 1, "no such file"),
                                       ("--mem 4G a.folded", 1, "--name=value"),
                                       ("--array=1-3 a.folded", 2, "makes the jobs itself"),
                                       ("--tasks 0 a.folded", 2, "not a number"),
                                       ("-o a.folded a.folded", 2, "also an input"),
                                       ("-o absent/a.svg a.folded", 1, "does not exist"),
                                       ("a.folded -- --colour", 2, "unknown option")]:
            self.assertIn(message, self.submit(*words.split(), status=status).stderr)
        self.assertFalse((self.scratch / "submitted").exists())
