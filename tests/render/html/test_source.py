"""What of a program's source gets into its page, and what the user is told."""
import base64
import re
import zlib

from tests.support import harness

PROGRAM = """\
volatile unsigned sink;
int main(void)
{
\tfor (unsigned i = 0; i < 100000000; i++) /* </script> hot \x1b */
        sink += i;
}
""" + "\n" * 5 + "/* secret */\n"


class Source(harness.TestCase):
    def code(self, *arguments):
        """The unpacked code of the page, and what went to stderr."""
        done = self.reflame("html", *arguments, "-o", "-")
        packed = re.search('<script id="code"[^>]*>([^<]*)', done.stdout)
        return zlib.decompress(base64.b64decode(packed[1])) if packed else b"", done.stderr

    def setUp(self):
        self.record([self.compile(PROGRAM)])

    def test_only_the_lines_of_sampled_functions_go_in_and_the_user_is_told(self):
        code, notes = self.code("--focus", "^main$")
        self.assertIn(b"\tfor (unsigned i = 0; i < 100000000; i++) /* </script> hot \\x1b */", code)
        self.assertNotIn(b"secret", code)
        self.assertRegex(notes, r"embeds source: \d+ lines of \d+ files?.*--no-source")

    def test_no_source_leaves_out_instructions_too(self):
        code, notes = self.code("--no-source")
        self.assertEqual(code, b"")
        self.assertNotIn("embeds", notes)

    def test_files_that_someone_else_names_stay_out(self):
        self.reflame("pack", "-o", "archive")
        self.reflame("html", "--lines")
        self.write("script", self.reflame("script").stdout)
        for name in ("archive", "profile.html", "script"):
            self.assertNotIn(b"sink += i", self.code(name)[0], name)
        self.assertIn(b"sink += i", self.code("archive", "--source-dir", self.scratch)[0])
