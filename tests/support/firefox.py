"""Headless Firefox, driven through its Marionette protocol on a loopback port that it chooses.

$FIREFOX names the program, if it is not on PATH. No host name resolves in the browser.
"""
import base64
import json
import os
import pathlib
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from typing import Any

from tests.support import browser

PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.newtabpage.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "general.smoothScroll": False,
}
# WebDriver spells keys as code points of the private use area.
KEYS = {"Backspace": "\ue003", "Tab": "\ue004", "Enter": "\ue007", "Escape": "\ue00c",
        "Home": "\ue011", "ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014",
        "ArrowDown": "\ue015"}
MODIFIER_KEYS = {browser.SHIFT: "\ue008", browser.CONTROL: "\ue009", browser.ALT: "\ue00a"}
# Marionette sends no events, so the page collects its own exceptions, and each call fetches them.
WATCH = """window.problems = [];
    addEventListener("error", event => problems.push(event.message))"""
CLICK: list[dict[str, Any]] = [{"type": "pointerDown", "button": 0},
                               {"type": "pointerUp", "button": 0}]


def find_firefox() -> str:
    for name in (os.environ.get("FIREFOX"), "firefox-esr", "firefox"):
        path = name and shutil.which(name)
        if path:
            return path
    raise unittest.SkipTest("Firefox is not installed")


def move_to(x: float, y: float) -> dict[str, Any]:
    return {"type": "pointerMove", "x": round(x), "y": round(y), "duration": 0}


class Firefox(browser.Driver):
    def __init__(self, width: int = 1280, height: int = 800, time_limit: float = 120) -> None:
        program = find_firefox()
        self.problems = []
        self._time_limit = time_limit
        self._home = tempfile.TemporaryDirectory(prefix="reflame-browser-",
                                                 ignore_cleanup_errors=True)
        home = pathlib.Path(self._home.name)
        (home / "user.js").write_text("".join(
            f'user_pref("{key}", {json.dumps(value)});\n' for key, value in PREFERENCES.items()))
        self._socket = socket.socket()
        self._answers = self._socket.makefile("rb")
        self._process = subprocess.Popen(
            [program, "--headless", "--marionette", "--no-remote", "--profile", home],
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
            env={"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home)},
            start_new_session=True)
        try:
            self._socket.settimeout(time_limit)
            self._socket.connect(("127.0.0.1", self._read_port(home / "MarionetteActivePort")))
            self._receive()
            self._call("NewSession")
            self._call("SetTimeouts", script=int(time_limit * 1000))
            self.resize(width, height)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._home, self._process, self._socket, self._answers:
            os.killpg(self._process.pid, signal.SIGKILL)

    def _read_port(self, path: pathlib.Path) -> int:
        deadline = time.monotonic() + self._time_limit
        while not (path.exists() and path.read_text()):
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("Firefox did not start")
            time.sleep(0.05)
        return int(path.read_text())

    def _receive(self) -> Any:
        """A message is its length in decimal, a colon, and JSON."""
        length = b""
        while (byte := self._answers.read(1)) != b":":
            if not byte:
                raise RuntimeError("Firefox has ended")
            length += byte
        return json.loads(self._answers.read(int(length)))

    def _call(self, command: str, **parameters: Any) -> Any:
        """A dialog makes the next command fail, which is how the tests notice one."""
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._socket.sendall(b"%d:%s" % (len(message), message))
        _, _, error, result = self._receive()
        if error:
            raise RuntimeError(f"{command} {parameters}: {error['message']}")
        return (result or {}).get("value")

    def open(self, url: str) -> None:
        self._call("Navigate", url="about:blank")
        self._call("Navigate", url=url)
        self._call("ExecuteScript", script=WATCH, args=[])

    def evaluate(self, expression: str) -> Any:
        value, problems = self._call("ExecuteScript", args=[], script=(
            f"return Promise.resolve({expression})"
            ".then(value => [value, window.problems?.splice(0) || []])"))
        self.problems += problems
        return value

    def resize(self, width: int, height: int) -> None:
        across, down = self.evaluate("[outerWidth - innerWidth, outerHeight - innerHeight]")
        self._call("SetWindowRect", width=width + across, height=height + down)

    def _act(self, kind: str, actions: list[dict[str, Any]], modifiers: int = 0) -> None:
        def perform(source: str, steps: list[dict[str, Any]]) -> None:
            if steps:
                self._call("PerformActions",
                           actions=[{"type": source, "id": source, "actions": steps}])

        held = [key for bit, key in MODIFIER_KEYS.items() if modifiers & bit]
        perform("key", [{"type": "keyDown", "value": key} for key in held])
        perform(kind, actions)
        perform("key", [{"type": "keyUp", "value": key} for key in held])

    def hover(self, x: float, y: float) -> None:
        self._act("pointer", [move_to(x, y)])

    def click(self, x: float, y: float, modifiers: int = 0, times: int = 1) -> None:
        self._act("pointer", [move_to(x, y), *CLICK * times], modifiers)
        # Otherwise the next click would count as the second of a double-click.
        self._call("ReleaseActions")

    def drag(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        self._act("pointer", [move_to(*start), CLICK[0], move_to(*end), CLICK[1]])

    def _strike(self, keys: list[str], modifiers: int) -> None:
        self._act("key", [{"type": step, "value": key} for key in keys
                          for step in ("keyDown", "keyUp")], modifiers)

    def press(self, key: str, modifiers: int = 0) -> None:
        self._strike([KEYS.get(key, key)], modifiers)

    def type(self, text: str) -> None:
        self._strike(list(text), 0)

    def screenshot(self) -> bytes:
        return base64.b64decode(self._call("TakeScreenshot", full=False, hash=False))
