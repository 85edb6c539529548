"""Headless Chromium, driven through the DevTools protocol over a pipe.

    with browser.Browser() as page:          # raises unittest.SkipTest without Chromium
        page.open(path.as_uri())
        page.wait_for("document.querySelector('canvas')")
        page.click(100, 200)

$CHROMIUM names the program, if it is not on PATH. No host name resolves in the browser, so a page
comes from a file or from 127.0.0.1.
"""
import abc
import base64
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from typing import Any, Self

FLAGS = [
    "--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run",
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--disable-extensions", "--disable-dev-shm-usage", "--disable-smooth-scrolling",
    "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "Home": 36, "ArrowLeft": 37,
             "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
ALT, CONTROL, SHIFT = 1, 2, 8


def find_chromium() -> str:
    for name in (os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"):
        path = name and shutil.which(name)
        if path:
            return path
    raise unittest.SkipTest("Chromium is not installed")


class Driver(abc.ABC):
    """A browser with one page. `problems` lists its uncaught exceptions and its dialogs."""

    problems: list[str]
    _time_limit: float

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abc.abstractmethod
    def close(self) -> None:
        """End the browser."""

    @abc.abstractmethod
    def evaluate(self, expression: str) -> Any:
        """The value of a JavaScript expression, after awaiting it."""

    def wait_for(self, condition: str) -> None:
        deadline = time.monotonic() + self._time_limit
        while not self.evaluate(f"Boolean({condition})"):
            if self.problems or time.monotonic() > deadline:
                raise TimeoutError(f"still false: {condition} {self.problems}")
            time.sleep(0.02)


class Browser(Driver):
    """Chromium. firefox.Firefox has the same methods, less `call` and `prefer_theme`."""

    def __init__(self, width: int = 1280, height: int = 800, time_limit: float = 120) -> None:
        program = find_chromium()
        self.problems: list[str] = []
        self._time_limit = time_limit
        self._home = tempfile.TemporaryDirectory(prefix="reflame-browser-",
                                                 ignore_cleanup_errors=True)
        self._received = b""
        self._last_id = 0
        self._loads = 0
        self._session = ""
        # Chromium refuses to start its sandbox as root.
        flags = FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)
        # It reads commands from descriptor 3 and answers on 4.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", program, *flags,
             f"--user-data-dir={self._home.name}", "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            env={"PATH": os.environ["PATH"], "HOME": self._home.name, "TMPDIR": self._home.name},
            start_new_session=True)
        try:
            target = self.call("Target.createTarget", url="about:blank")["targetId"]
            self._session = self.call("Target.attachToTarget", targetId=target,
                                      flatten=True)["sessionId"]
            self.call("Page.enable")
            self.call("Runtime.enable")
            self.call("Emulation.setFocusEmulationEnabled", enabled=True)
            self.resize(width, height)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._home, self._process:
            os.killpg(self._process.pid, signal.SIGKILL)

    def _send(self, method: str, parameters: dict[str, Any]) -> int:
        assert self._process.stdin
        self._last_id += 1
        message = {"id": self._last_id, "method": method, "params": parameters}
        if self._session:
            message["sessionId"] = self._session
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        return self._last_id

    def _receive(self) -> Any:
        assert self._process.stdout
        while b"\0" not in self._received:
            if not select.select([self._process.stdout], [], [], self._time_limit)[0]:
                raise TimeoutError("Chromium does not answer")
            more = os.read(self._process.stdout.fileno(), 1 << 20)
            if not more:
                raise RuntimeError("Chromium has ended")
            self._received += more
        text, _, self._received = self._received.partition(b"\0")
        message = json.loads(text)
        self._notice(message.get("method"), message.get("params"))
        return message

    def _notice(self, event: str | None, details: Any) -> None:
        if event == "Page.loadEventFired":
            self._loads += 1
        elif event == "Runtime.exceptionThrown":
            self.problems.append(json.dumps(details["exceptionDetails"]))
        elif event == "Page.javascriptDialogOpening":
            self.problems.append(f"dialog: {details['message']}")
            self._send("Page.handleJavaScriptDialog", {"accept": False})

    def call(self, method: str, **parameters: Any) -> Any:
        """Run one command of the protocol and return its result."""
        wanted = self._send(method, parameters)
        while (message := self._receive()).get("id") != wanted:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def _navigate(self, url: str) -> None:
        loads = self._loads
        result = self.call("Page.navigate", url=url)
        if result.get("errorText"):
            raise RuntimeError(f"{url}: {result['errorText']}")
        while self._loads == loads and "loaderId" in result:
            self._receive()

    def open(self, url: str) -> None:
        """Load a page afresh, even if only its fragment is new, and wait for its load event."""
        self._navigate("about:blank")
        self._navigate(url)

    def evaluate(self, expression: str) -> Any:
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                           awaitPromise=True)
        if "exceptionDetails" in result:
            raise RuntimeError(f"{expression}: {result['exceptionDetails']}")
        return result["result"].get("value")

    def resize(self, width: int, height: int, scale: float = 1) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=scale, mobile=False)

    def prefer_theme(self, theme: str) -> None:
        """Act as a system set to "light" or "dark"."""
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": theme}])

    def hover(self, x: float, y: float) -> None:
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def click(self, x: float, y: float, modifiers: int = 0, times: int = 1) -> None:
        for count in range(1, times + 1):
            for step in ("mousePressed", "mouseReleased"):
                self.call("Input.dispatchMouseEvent", type=step, x=x, y=y, button="left",
                          clickCount=count, modifiers=modifiers)

    def drag(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        for step, (x, y) in (("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)):
            self.call("Input.dispatchMouseEvent", type=step, x=x, y=y, button="left", clickCount=1)

    def screenshot(self) -> bytes:
        """The window, as a PNG file."""
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def press(self, key: str, modifiers: int = 0) -> None:
        """Press a character's key, or one of KEY_CODES."""
        typed = "\r" if key == "Enter" else "" if key in KEY_CODES else key
        code = KEY_CODES.get(key, ord(key.upper()[0]) if key.isalnum() else 0)
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, modifiers=modifiers,
                  text="" if modifiers & (ALT | CONTROL) else typed, windowsVirtualKeyCode=code)
        self.call("Input.dispatchKeyEvent", type="keyUp", key=key, modifiers=modifiers,
                  windowsVirtualKeyCode=code)

    def type(self, text: str) -> None:
        self.call("Input.insertText", text=text)
