"""Files from debuginfod servers, all of which these tests start on loopback."""
import contextlib
import os
import pty
import socket
import subprocess
import time
import urllib.request

from tests.support import harness, objects
from tests.support.objects import debuginfod_client as client


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Debuginfod(objects.TestCase):
    def start_debuginfod(self, folder):
        port = free_port()
        server = self.enterContext(subprocess.Popen(
            [harness.need("debuginfod"), "-p", str(port), "-d", ":memory:", "-F", folder],
            cwd=self.scratch, env=harness.environment(self.scratch), stderr=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL))
        self.addCleanup(server.kill)
        return port

    def wait_until_served(self, port, build_id):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for kind in "executable", "debuginfo":
            for _ in range(1200):
                with contextlib.suppress(OSError), direct.open(
                        f"http://127.0.0.1:{port}/buildid/{build_id}/{kind}"):
                    break
                time.sleep(0.05)

    def test_the_binary_and_its_debug_file_come_from_the_real_server(self):
        program = self.program(name="served/program")
        recording = self.load(objects.Recording(), program, "/app/program")
        self.save(self.load(recording, self.program(function="other"), "/app/unknown"))
        self.split_off(program, "served/program.debug")
        port = self.start_debuginfod("served")
        self.wait_until_served(port, self.build_id(program))
        self.assert_frames(["[program]", "[unknown]"])
        self.assert_frames(["hot;inlined", "[unknown]"], env=client(port))
        self.assertIn("no server has it", self.stderr)
        self.assertNotIn("warning", self.stderr)

    def test_a_wrong_file_from_a_server_is_not_used(self):
        self.recorded(self.program(), "/app/program")
        port = self.serve(lambda _, other=self.program(function="other").read_bytes(): other)
        self.assert_frames(["[program]"], env=client(port))
        self.assertIn("/executable: its build id is", self.stderr)

    def test_a_silent_server_is_waited_for_once(self):
        recording = self.load(objects.Recording(), self.program(), "/app/a")
        self.save(self.load(recording, self.program(function="other"), "/app/b"))
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.assert_frames(["[a]", "[b]"],
                           env=client(server.getsockname()[1], DEBUGINFOD_TIMEOUT="1"))
        self.assertEqual(self.stderr.count("warning: debuginfod"), 1)
        self.assertEqual(self.stderr.count("): no answer for 1 s"), 4)

    def test_a_failure_is_neither_called_nor_cached_as_not_found(self):
        program = self.program()
        self.recorded(program, "/app/program")
        silent = self.enterContext(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        good = self.serve(lambda _: program.read_bytes())
        stalling = self.serve(lambda _: program.read_bytes(), pause=1.6)
        for port, cause in [(self.serve(lambda _: 500), "HTTP status 500"),
                            (self.serve(lambda _: 403), "HTTP status 403"),
                            (silent, "no answer for 1 s"), (stalling, "stalled or too slow")]:
            cache = {"DEBUGINFOD_CACHE_PATH": str(self.scratch / str(port))}
            self.assert_frames(["[program]"], env=client(port, DEBUGINFOD_TIMEOUT="1", **cache))
            self.assertRegex(self.stderr, f"warning: debuginfod: .*{cause}")
            self.assertNotIn("no server has it", self.stderr)
            self.assert_frames(["hot;inlined"], env=client(good, **cache))

    def test_not_found_is_cached(self):
        self.recorded(self.program(), "/app/program")
        asked = []
        port = self.serve(lambda path: asked.append(path) or 404)
        for _ in range(2):
            self.assert_frames(["[program]"], env=client(port))
            self.assertEqual(self.stderr.count("no server has it"), 2)
        self.assertEqual(len(asked), 2)

    def test_a_bad_server_leaves_the_good_one_on(self):
        recording = self.load(objects.Recording(), self.program(function="other"), "/app/a")
        program = self.program()
        self.save(self.load(recording, program, "/app/b"))
        wanted = self.build_id(program)
        good = self.serve(lambda path: program.read_bytes() if wanted in path else 404)
        silent = self.enterContext(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        for bad in silent, self.serve(lambda _: 503):
            self.assert_frames(["[a]", "hot;inlined"], "-j1", env=client(
                bad, good, DEBUGINFOD_TIMEOUT="1", DEBUGINFOD_CACHE_PATH=f"{self.scratch}/{bad}"))
            self.assertEqual(self.stderr.count("warning: debuginfod"), 1)
            self.assertIn(f"from http://127.0.0.1:{bad}:", self.stderr)
            self.assertIn("the other servers lack it", self.stderr)

    def test_a_download_that_stalls_is_taken_from_another_server(self):
        program = self.program()
        self.recorded(program, "/app/program")
        stalling = self.serve(lambda _: program.read_bytes(), pause=2)
        late = self.serve(lambda _: time.sleep(0.3) or program.read_bytes())
        self.assert_frames(["hot;inlined"], env=client(stalling, late, DEBUGINFOD_TIMEOUT="1"))

    def test_the_cache_serves_when_no_server_does(self):
        program = self.program()
        self.recorded(program, "/app/b")
        self.assert_frames(["hot;inlined"], env=client(self.serve(lambda _: program.read_bytes())))
        other = self.program(function="other", name="other")
        self.save(self.load(self.load(objects.Recording(), other, "/app/a"), program, "/app/b"))
        closed = self.enterContext(socket.socket())
        closed.bind(("127.0.0.1", 0))
        self.assert_frames(["[a]", "hot;inlined"], "-j1", env=client(closed.getsockname()[1]))

    def test_a_refused_connection_is_one_warning(self):
        self.recorded(self.program(), "/app/program")
        closed = self.enterContext(socket.socket())
        closed.bind(("127.0.0.1", 0))
        self.assert_frames(["[program]"], env=client(closed.getsockname()[1]))
        self.assertEqual(self.stderr.count("warning: debuginfod"), 1)

    def test_a_slow_download_shows_progress_on_a_terminal(self):
        program = self.program()
        self.recorded(program, "/app/program")
        port = self.serve(lambda _: program.read_bytes(), pause=1.2)
        terminal, its_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, its_end)
        self.assert_frames(["hot;inlined"], env=client(port, TERM="xterm"), stderr=its_end)
        self.assertIn(b"downloading program", os.read(terminal, 65536))
