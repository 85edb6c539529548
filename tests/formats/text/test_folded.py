"""Folded stacks as input, and the ways in which any text is saved."""
import gzip
import random

from tests.support import harness

CLEAN = "main;idle 7\nmain;parse file;größe 3\nmain;𝓌ork 12\n"


class TextCase(harness.TestCase):
    def refold(self, text, *options, status=0):
        return self.reflame("fold", *options, self.write("in", text).name, status=status)

    def assert_folds(self, text, expected, *options):
        done = self.refold(text, *options)
        self.assertEqual((done.stdout, done.stderr), (expected, ""))


def saved_forms(text):
    windows = text.replace("\n", "\r\n")
    return {
        "CRLF": windows,
        "CR": text.replace("\n", "\r"),
        "CRLF twice": text.replace("\n", "\r\r\n"),
        "BOM": "\ufeff" + text,
        "UTF-16": windows.encode("utf-16"),
        "UTF-16 BE": ("\ufeff" + windows).encode("utf-16-be"),
        "no final newline": text.rstrip("\n"),
        "blank lines": "\n" + text.replace("\n", "\n \n"),
        "comments": "# run 2\n#3\n" + text.replace("\n", "\n# took 5\n"),
        "a long comment": "# padding 1\n" * 9000 + text,
        "trailing blanks": text.replace("\n", " \t\n"),
        "indented": "  " + text.replace("\n", "\n  "),
        "DOS end of file": windows + "\x1a",
        "compressed UTF-16": gzip.compress(windows.encode("utf-16")),
    }


class Folded(TextCase):
    def test_however_it_is_saved(self):
        forms = {**saved_forms(CLEAN),
                 "tabs": CLEAN.replace(" 7", "\t7").replace(" 3", " \t 3"),
                 "no-break space": CLEAN.replace(" 7", "\xa07"),
                 "joined files": CLEAN.replace("\nmain", "\n\ufeffmain")}
        for name, text in forms.items():
            with self.subTest(name):
                self.assert_folds(text, CLEAN)

    def test_utf16_needs_its_byte_order_mark(self):
        for encoding in "utf-16-le", "utf-16-be":
            done = self.refold(CLEAN.encode(encoding), status=1)
            self.assertIn("byte order mark", done.stderr)

    def test_utf16_characters_may_span_two_reads(self):
        for shift in "", "x":
            text = f"{shift}a;" + "\U0001f525" * 40000 + " 1\n"
            self.assert_folds(text.encode("utf-16"), text)

    def test_utf16_that_breaks_off_is_reported(self):
        done = self.refold("a;b 1\n".encode("utf-16") + b"\0\xdc" + "c 2\n".encode("utf-16-le"))
        self.assertEqual(done.stdout, "a;b 1\n")
        self.assertIn("starts as UTF-16, but does not stay so; all after line 1", done.stderr)

    def test_any_order_gives_sorted_sums(self):
        generator = random.Random(1)
        names = ["a", "ab", "a b", "b", "<module>", "[x]", "#1", "long_enough_to_span_words"]
        lines = [("root;" + ";".join(generator.choices(names, k=generator.randint(1, 5))),
                  generator.randint(1, 99)) for _ in range(20000)]
        text = "".join(f"{stack} {count}\n" for stack, count in lines)
        for form in text, text.encode("utf-16"), "".join(sorted(text.splitlines(True))):
            self.assertEqual(harness.parse_folded(self.refold(form).stdout),
                             harness.parse_folded(text))

    def test_fractions_are_summed_exactly(self):
        self.assert_folds("a 2\nb 0.1\nb 0.2\nc 1e-3\n", "a 2\nb 0.3\nc 0.001\n")

    def test_inputs_with_different_decimals(self):
        files = [self.write(f"{i}", f"a;b {count}\n") for i, count in enumerate([1, 0.25, 3, 0.5])]
        self.assertEqual(self.reflame("fold", *files).stdout, "a;b 4.75\n")

    def test_a_total_past_64_bits_is_refused(self):
        line = f"a {2 ** 63}\n"
        self.assertIn("in: line 2: the counts add up", self.refold(line * 2, status=1).stderr)
        self.assertIn("64 bits", self.refold(line, "in", status=1).stderr)

    def test_of_two_columns_the_second_is_read(self):
        done = self.refold("a;b 1 2\na;gone 3 0\na;new 0 4.5\n")
        self.assertEqual(done.stdout, "a;b 2\na;new 4.5\n")
        self.assertIn("two columns", done.stderr)

    def test_a_name_may_end_in_a_number(self):
        self.assert_folds("a;Thread 1 2\na;b 3\n", "a;Thread 1 2\na;b 3\n")

    def test_names_that_look_like_something_else(self):
        for line in ["#1;main 5", "<module>;f 1", "[unknown] 4", "add 12", "dead beef (x) 1",
                     "Failed to open;x 3", "a;job 12 done: x 1", "[{a}];b 2", "#!/bin/sh;f 1",
                     '{"a";b 1', "<svg_draw>;b 1"]:
            with self.subTest(line):
                self.assert_folds(line + "\n", line + "\n")

    def test_tags_give_the_kind(self):
        text = "a;b_[i];c_[k] 1\n"
        self.assert_folds(text, text, "--all")
        self.assert_folds(text, "c_[k] 1\n", "--only-kernel")
        self.assert_folds(text, "a;c_[k] 1\n", "--no-inline")

    def test_a_name_may_be_nothing_but_control_codes(self):
        codes = bytes(range(9)) + bytes(range(14, 32))
        done = self.reflame("fold", self.write("in", b"a;" + codes + b";b 3\n"))
        spelled = "".join(f"\\x{code:02x}" for code in codes)
        self.assertEqual((done.stdout, done.stderr), (f"a;{spelled};b 3\n", ""))

    def test_unreadable_lines_are_reported_by_number(self):
        done = self.refold("a;b 1\na;c 1,5\n\na;d -2\na;\x1b[2J\na;e\0\0\0\0f 1\na;f 2\n")
        self.assertEqual(done.stdout, "a;b 1\na;f 2\n")
        self.assertEqual([line.split()[4] for line in done.stderr.splitlines()], list("2456"))
        self.assertNotIn("\x1b", done.stderr)

    def test_many_unreadable_lines_are_counted(self):
        text = "a;b 1\n" + "what\n" * 30
        self.assertIn("30 lines in all", self.refold(text).stderr)
        listed = self.refold(text, "-v").stderr
        for number in range(2, 32):
            self.assertIn(f"line {number} ", listed)

    def test_a_message_that_ends_in_a_number_is_no_stack(self):
        done = self.refold("addr2line: DWARF error: could not find variable at offset 31\n" + CLEAN)
        self.assertEqual(done.stdout, CLEAN)
        self.assertIn("line 1 is a message", done.stderr)

    def test_prose_is_refused_in_one_line(self):
        done = self.refold("Dear reader,\nthis is chapter 1\nof a book.\n", status=1)
        self.assertRegex(done.stderr, r'\Areflame: in: .*neither.*line 1 is "Dear reader,"\n\Z')

    def test_a_cut_compressed_file_gives_its_whole_lines(self):
        packed = gzip.compress("".join(f"a;f{i} 1000\n" for i in range(90000)).encode())
        done = self.refold(packed[:len(packed) // 2])
        self.assertEqual(set(harness.parse_folded(done.stdout).values()), {1000})
        self.assertIn("is left out", done.stderr)

    def test_a_deep_stack_and_a_long_name(self):
        text = "f;" * 100000 + "x" * 1000000 + " 1\n"
        self.assertTrue(self.refold(text).stdout == text)

    def test_an_endless_line_is_refused(self):
        done = self.reflame("fold", input=b"x" * (65 << 20), status=1)
        self.assertIn("line 1 is longer than the limit", done.stderr)
