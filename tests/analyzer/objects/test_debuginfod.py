"""Files from debuginfod servers, all of which these tests start on loopback."""
import contextlib
import http.server
import os
import pty
import socket
import subprocess
import threading
import time
import urllib.request

from tests.support import harness, objects


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Debuginfod(objects.TestCase):
    def client(self, port, **more):
        return {"DEBUGINFOD_URLS": f"http://127.0.0.1:{port}/", **more}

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

    def serve(self, content, pause=0):
        """Answer every request with these bytes, pausing half way. Return the port."""
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("Content-Length", len(content))
                self.end_headers()
                for half in content[:len(content) // 2], content[len(content) // 2:]:
                    time.sleep(pause)
                    self.wfile.write(half)

            def log_message(self, *_):
                pass

        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.shutdown)
        return server.server_port

    def test_the_binary_and_its_debug_file_come_from_the_real_server(self):
        program = self.program(name="served/program")
        recording = self.load(objects.Recording(), program, "/app/program")
        self.save(self.load(recording, self.program(function="other"), "/app/unknown"))
        self.split_off(program, "served/program.debug")
        port = self.start_debuginfod("served")
        self.wait_until_served(port, self.build_id(program))
        self.assert_frames(["[program]", "[unknown]"])
        self.assert_frames(["hot;inlined", "[unknown]"], env=self.client(port))
        self.assertIn("no server has it", self.stderr)
        self.assertNotIn("warning", self.stderr)

    def test_a_wrong_file_from_a_server_is_not_used(self):
        self.recorded(self.program(), "/app/program")
        port = self.serve(self.program(function="other").read_bytes())
        self.assert_frames(["[program]"], env=self.client(port))
        self.assertIn("/executable: its build id is", self.stderr)

    def test_a_silent_server_is_waited_for_once(self):
        recording = self.load(objects.Recording(), self.program(), "/app/a")
        self.save(self.load(recording, self.program(function="other"), "/app/b"))
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.assert_frames(["[a]", "[b]"],
                           env=self.client(server.getsockname()[1], DEBUGINFOD_TIMEOUT="1"))
        self.assertEqual(self.stderr.count("warning: debuginfod"), 1)
        self.assertEqual(self.stderr.count("): no answer for 1 s"), 4)

    def test_a_refused_connection_is_one_warning(self):
        self.recorded(self.program(), "/app/program")
        closed = self.enterContext(socket.socket())
        closed.bind(("127.0.0.1", 0))
        self.assert_frames(["[program]"], env=self.client(closed.getsockname()[1]))
        self.assertEqual(self.stderr.count("warning: debuginfod"), 1)

    def test_a_slow_download_shows_progress_on_a_terminal(self):
        program = self.program()
        self.recorded(program, "/app/program")
        port = self.serve(program.read_bytes(), pause=0.6)
        terminal, its_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, its_end)
        self.assert_frames(["hot;inlined"], env=self.client(port, TERM="xterm"), stderr=its_end)
        self.assertIn(b"downloading program", os.read(terminal, 65536))
