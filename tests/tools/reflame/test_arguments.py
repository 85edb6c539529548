"""Parsing the command line, and the help."""
import re
import shlex

from tests.support import harness


class Arguments(harness.TestCase):
    def setUp(self):
        self.write("in", "a;b 1\na;c 2\n")

    def commands(self):
        listing = re.search(r"Commands:\n(.*?)\n\n", self.reflame("--help").stdout, re.S)[1]
        return re.findall(r"^  (\w+)", listing, re.M)

    def test_every_spelling_of_an_option(self):
        for line in ["fold in --focus b", "fold --focus=b in", "--focus b fold in",
                     "fold -qj1 -o- --focus b -- in", "fold --focus b --output - in"]:
            self.assertEqual(self.reflame(*line.split()).stdout, "a;b 1\n", line)

    def test_a_file_may_have_any_name(self):
        for name in "-x", "fold":
            self.write(name, "odd 1\n")
            self.assertEqual(self.reflame("fold", "--", name).stdout, "odd 1\n")
        self.assertIn("odd", self.reflame("-o", "-", "--", "fold").stdout)

    def test_usage_errors(self):
        for line, complaint in [
            ("flod", "did you mean 'fold'"),
            ("record ./program", "record with `perf record"),
            ("fold in --inline", "unless --no-inline"),
            ("help reprot", "did you mean 'report'"),
            ("fold in --sysrot x", "did you mean --sysroot"),
            ("fold in -focus b", "did you mean --focus"),
            ("fold in --frobnicate", "`reflame help fold`"),
            ("fold in --title x", "not an option of fold, but of svg"),
            ("fold -i in", "name the input without it"),
            ("fold in --pid 1234", "--only-pid 1234"),
            ("fold in --tid=7", "--only-tid 7"),
            ("fold in --all=yes", "takes no value"),
            ("fold in --focus", "needs a value"),
            ("fold in --focus (", "--focus"),
            ("fold in --weight mass", "period, samples, off-cpu or wall"),
            ("fold in -j many", "not a whole number"),
            ("fold in -j -1", "too small"),
            ("fold in -o ''", "empty"),
            ("fold - -", "only once"),
            ("script in in", "too many"),
            ("diff", "too few"),
        ]:
            with self.subTest(line):
                done = self.reflame(*shlex.split(line), status=2)
                self.assertEqual(done.stdout, "")
                self.assertRegex(done.stderr, rf"\Areflame: .*{re.escape(complaint)}.*\n\Z")

    def test_version(self):
        self.assertRegex(self.reflame("--version").stdout, r"\Areflame \d+\.\d+\.\d+\n\Z")

    def test_the_help_lists_every_command(self):
        sources = (harness.ROOT / "tools/reflame").glob("command_*.c")
        self.assertCountEqual(self.commands(), [path.stem.partition("_")[2] for path in sources])

    def test_every_example_is_a_valid_command_line(self):
        (self.scratch / "in").unlink()
        for command in self.commands():
            text = self.reflame(command, "--help").stdout
            self.assertEqual(text, self.reflame("help", command).stdout)
            examples = re.findall(r"^  (?:\S.* )?reflame ?([^|>&\n]*)", text.split("Examples:")[1]
                                  .split("\n\n")[0], re.M)
            self.assertTrue(examples, command)
            for example in examples:
                with self.subTest(example):
                    done = self.reflame(*shlex.split(example), status=None)
                    self.assertNotEqual(done.returncode, 2, done.stderr)
