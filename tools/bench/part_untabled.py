"""Large programs without unwind tables, beside samply: shellcheck (Haskell) and Chromium."""
import os
import pathlib
import sys

from tools.bench.bench import Bench

SAMPLY = pathlib.Path(os.environ.get("REFLAME_CONDA", "build/conda"), "samply/bin/samply").resolve()
FUNCTION = '() { for x in "$1" a b; do if [ -e "$x" ]; then echo "${x%.c}" | sort; fi; done; }\n'
PAGE = """<body><script>
for (let i = 0; i < 4000; i++) {
    const line = document.body.appendChild(document.createElement("div"));
    line.textContent = i;
    if (i % 50 == 0) line.offsetTop;
}
</script>"""


def commands(folder: pathlib.Path) -> dict[str, list[str]]:
    """Write the programs' inputs, and return their command lines."""
    script, page = folder / "functions.sh", folder / "lines.html"
    script.write_text("#!/bin/sh\n" + "".join(f"f{i}{FUNCTION}" for i in range(600)))
    page.write_text(PAGE)
    return {
        "shellcheck": ["shellcheck", "--format=quiet", "--severity=error", str(script)],
        "chromium": ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--log-level=3",
                     "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                     f"--user-data-dir={folder}/chromium", f"--screenshot={folder}/lines.png",
                     page.as_uri()],
    }


def run(bench: Bench) -> None:
    if not SAMPLY.exists():
        sys.exit("samply is not installed: run `make setup bench`.")
    for name, command in commands(bench.scratch).items():
        recording = bench.recorder.record_command(name, command, "-N", "-F", "999",
                                                  "--call-graph", "dwarf")
        ours, theirs = bench.measure({
            "reflame": bench.fold(recording),
            "samply": [SAMPLY, "import", "--save-only", "-o", "profile.json", recording]}).values()
        print(f"     reflame fold --no-inline: {ours}; samply import --save-only: {theirs}")
        bench.expect(f"time over samply's, {name}", ours.seconds / theirs.seconds, "at most", 1)
