"""The SVG of gxx beside flamegraph.pl's: its size, and how fast Chromium loads and zooms it."""
import pathlib
import statistics
import subprocess
import time
import unittest

from tests.support import browser
from tools.bench.bench import Bench, perf_script

FLAMEGRAPH_PL = pathlib.Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
MAX_MEGABYTES = 4
# Both pages are timed up to the same point: the browser has drawn the frame after the change.
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
# Scrolls to the widest frame of a name, and gives a point in it.
FIND_FRAME = """(name => {
    const groups = [...document.querySelectorAll("#boxes > g, .func_g")].filter(group =>
        (group.querySelector("title") || group).textContent.split(" (")[0] === name);
    const width = group => group.querySelector("rect").getBoundingClientRect().width;
    const rect = groups.sort((a, b) => width(b) - width(a))[0].querySelector("rect");
    rect.scrollIntoView({block: "nearest"});
    const {x, y, width: across} = rect.getBoundingClientRect();
    return [x + across / 2, y + 5];
})"""
IS_ZOOMED = 'location.hash || document.querySelector("#unzoom").style.opacity > 0'
FRAME = "execute_pass_list"


def load_and_zoom(page: browser.Browser, svg: pathlib.Path) -> tuple[float, float]:
    page.open(svg.as_uri())
    load = page.evaluate(f"{PAINTED}.then(() => performance.now() / 1000)")
    x, y = page.evaluate(f'{FIND_FRAME}("{FRAME}")')
    page.hover(x, y)
    page.evaluate(PAINTED)
    start = time.perf_counter()
    page.click(x, y)
    page.evaluate(PAINTED)
    zoom = time.perf_counter() - start
    if page.problems or not page.evaluate(IS_ZOOMED):
        raise RuntimeError(f"{svg.name} did not zoom: {page.problems}")
    return load, zoom


def compare_in_browser(bench: Bench, own: pathlib.Path, peer: pathlib.Path) -> None:
    with browser.Browser(time_limit=900) as page:
        rounds = [load_and_zoom(page, own) for _ in range(1 + bench.runs)]
        # Once, in the warm browser, since it takes so long.
        peer_times = load_and_zoom(page, peer)
    for action, times, theirs in zip(("load", "zoom"), zip(*rounds[1:]), peer_times):
        ours = statistics.median(times)
        print(f"     {action}: reflame {ours:.3f} s, flamegraph.pl {theirs:.3f} s")
        bench.expect(f"speed of {action} over flamegraph.pl's", theirs / ours, "at least", 3)


def run(bench: Bench) -> None:
    recording = bench.recorder.record("gxx")
    own, peer, folded = (bench.scratch / name for name in ("own.svg", "peer.svg", "gxx.folded"))
    bench.run_once([bench.reflame, "svg", recording, "-o", own])
    bench.expect("size of the SVG in MB", own.stat().st_size / 1e6, "at most", MAX_MEGABYTES)
    if not FLAMEGRAPH_PL.exists():
        print("Not compared: flamegraph.pl (libdevel-nytprof-perl) is not installed.")
        return
    # It gets perf's stacks, as it usually does. reflame's are deeper, and would slow it further.
    with subprocess.Popen(perf_script(recording), env=bench.recorder.environment,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as perf:
        subprocess.run([bench.reflame, "fold", "-q", "--weight", "samples", "-o", folded],
                       stdin=perf.stdout, check=True)
    with peer.open("wb") as output:
        subprocess.run(["perl", FLAMEGRAPH_PL, folded], stdout=output, check=True)
    print(f"     flamegraph.pl's, from perf's stacks: {peer.stat().st_size / 1e6:.2f} MB")
    try:
        compare_in_browser(bench, own, peer)
    except unittest.SkipTest as reason:
        print(f"Not compared: {reason}.")
