"""What a terminal sees: the progress bar and colour."""
import contextlib
import os
import pty
import select
import subprocess
import time

from tests.support import harness

STRETCH = b"main;work 1\n" * 6000
ERASE = b"\r\x1b[K"


class Terminal(harness.TestCase):
    def on_terminal(self, *arguments, text=b"a;b 1\n", feed_for=0, **environment):
        """Feed stdin, for so many seconds or until something is shown. Return what was shown."""
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        with subprocess.Popen([harness.REFLAME, *arguments], cwd=self.scratch,
                              env=harness.environment(self.scratch, **environment),
                              stdin=subprocess.PIPE, stdout=terminal, stderr=terminal) as process:
            os.close(terminal)
            end = time.monotonic() + feed_for
            while time.monotonic() < end and not select.select([screen], [], [], 0.05)[0]:
                process.stdin.write(STRETCH)
            process.stdin.write(text)
            process.stdin.close()
            shown = b""
            with contextlib.suppress(OSError):  # The end of a terminal is an error.
                while part := os.read(screen, 65536):
                    shown += part
        self.assertEqual(process.returncode, 0, shown)
        return shown

    def test_a_long_run_shows_a_bar_and_erases_it(self):
        bar, _, result = self.on_terminal("fold", feed_for=harness.TIME_LIMIT).rpartition(ERASE)
        self.assertRegex(bar, rb"\[[#.]+\] standard input")
        self.assertRegex(result, rb"\Aa;b 1\r\nmain;work \d+\r\n\Z")

    def test_no_bar_when_quiet_or_on_a_dumb_terminal(self):
        self.assertNotIn(ERASE, self.on_terminal("fold", "-q", feed_for=0.7))
        self.assertNotIn(ERASE, self.on_terminal("fold", feed_for=0.7, TERM="dumb"))

    def test_no_color(self):
        text = b"a;b 1\nwhat\n"
        self.assertIn(b"\x1b[1;33mwarning", self.on_terminal("fold", text=text))
        self.assertIn(b"\x1b[1;33mwarning", self.on_terminal("fold", text=text, NO_COLOR=""))
        for command in "fold", "report":
            shown = self.on_terminal(command, text=text, NO_COLOR="1")
            self.assertNotIn(b"\x1b", shown.replace(ERASE, b""))

    def test_a_graph_is_not_poured_on_a_terminal(self):
        self.assertIn(b"wrote flamegraph.svg", self.on_terminal())
        self.assertIn("<svg", (self.scratch / "flamegraph.svg").read_text())
