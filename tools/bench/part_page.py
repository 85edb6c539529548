"""The page: its size for a million samples, the time to write it, and its speed by speedscope's."""
import base64
import json
import pathlib
import statistics
import subprocess
import unittest

from tests.support import browser
from tools.bench.bench import Bench
from tools.bench.part_svg import PAINTED
from tools.workloads import recorder

THREADS, SAMPLES, FREQUENCY = 500, 1_000_000, 25_000
NOW = f"{PAINTED}.then(() => performance.now() / 1000)"
NOTE_RELEASE = ("addEventListener('pointerup', () => window.released = performance.now() / 1000, "
                "true)")
LANES = ("(({x, y, width}) => [x, y, width])"
         "(document.querySelector('.rows').getBoundingClientRect())")


def measure_size(bench: Bench) -> None:
    program = bench.recorder.folder / "pool"
    subprocess.run(["gcc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread", "-fno-omit-frame-pointer",
                    recorder.SOURCES / "pool.c", "-o", program], check=True)
    # A little more, since perf competes with the threads and loses some samples.
    milliseconds = 1150 * SAMPLES // FREQUENCY // THREADS
    recording = bench.recorder.record_command(
        "pool", [str(program), str(THREADS), str(milliseconds)], "-F", str(FREQUENCY), "-g")
    page = bench.scratch / "pool.html"
    bench.run_once([bench.reflame, "html", recording, "-o", page])
    samples = json.loads(subprocess.check_output(
        [bench.reflame, "info", "-q", "--json", recording]))["samples"]
    print(f"     {samples:,} samples on {THREADS} threads: {page.stat().st_size / 1e6:.2f} MB")
    bench.expect("bytes of the whole page for each sample", page.stat().st_size / samples,
                 "at most", 6)


def load_and_drag(page: browser.Browser, path: pathlib.Path) -> tuple[float, float]:
    """The seconds until the page is painted, and until a third of the recording is."""
    page.open(path.as_uri())
    ready = page.evaluate(NOW)
    page.evaluate(NOTE_RELEASE)
    x, y, width = page.evaluate(LANES)
    page.drag((x + width / 3, y + 5), (x + 2 * width / 3, y + 5))
    drawn = page.evaluate(f"{NOW}.then(now => now - released)")
    if page.problems or "time=" not in page.evaluate("location.hash"):
        raise RuntimeError(f"no range was chosen: {page.problems}")
    return ready, drawn


def load_speedscope(page: browser.Browser, program: pathlib.Path, loader: pathlib.Path) -> float:
    """This is how speedscope's own command opens a file."""
    page.open(f"{program.as_uri()}#localProfilePath={loader}")
    page.wait_for("document.title.endsWith(' - speedscope')")
    return float(page.evaluate(NOW))


def compare_in_browser(bench: Bench, recording: pathlib.Path, own: pathlib.Path) -> None:
    speedscope = bench.reflame.parent / "npm/node_modules/speedscope/dist/release/index.html"
    if not speedscope.exists():
        raise unittest.SkipTest("speedscope is not installed: run `make speedscope`")
    export, loader = bench.scratch / "gxx.json", bench.scratch / "load.js"
    bench.run_once([bench.reflame, "export", "--format", "speedscope", recording, "-o", export])
    encoded = base64.b64encode(export.read_bytes()).decode()
    loader.write_text(f"speedscope.loadFileFromBase64('gxx.json', '{encoded}')")
    with browser.Browser(time_limit=600) as page:
        rounds = [(*load_and_drag(page, own), load_speedscope(page, speedscope, loader))
                  for _ in range(1 + min(bench.runs, 3))]
    ready, drawn, peer = (float(statistics.median(times)) for times in zip(*rounds[1:]))
    print(f"     ready: reflame {ready:.3f} s ({own.stat().st_size / 1e6:.1f} MB), speedscope "
          f"{peer:.3f} s ({export.stat().st_size / 1e6:.1f} MB); a new range: {drawn:.3f} s")
    bench.expect("speed of loading over speedscope's", peer / ready, "at least", 3)
    bench.expect("time of a new range over that of loading", drawn / ready, "below", 0.2)


def run(bench: Bench) -> None:
    measure_size(bench)
    recording, own = bench.recorder.record("gxx"), bench.scratch / "gxx.html"
    costs = bench.measure({"page": [bench.reflame, "html", recording, "-o", own],
                           "svg": [bench.reflame, "svg", recording, "-o", "gxx.svg"]})
    print(f"     writing gxx: page {costs['page']}; SVG {costs['svg']}")
    bench.expect("time to write the page over the SVG's",
                 costs["page"].seconds / costs["svg"].seconds, "at most", 1.3)
    try:
        compare_in_browser(bench, recording, own)
    except unittest.SkipTest as reason:
        print(f"Not compared: {reason}.")
