"""Large programs without unwind tables, beside samply: shellcheck (Haskell) and Chromium."""
import os
import pathlib

from tools.bench.bench import Bench
from tools.workloads.programs import PLAIN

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
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    return {
        "shellcheck": ["shellcheck", "--format=quiet", "--severity=error", str(script)],
        "chromium": ["chromium", "--headless", *as_root, "--disable-gpu", "--log-level=3",
                     "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                     f"--user-data-dir={folder}/chromium", f"--screenshot={folder}/lines.png",
                     page.as_uri()],
    }


def run(bench: Bench) -> None:
    for name, command in commands(bench.scratch).items():
        recording = bench.recorder.record_command(name, command, "-N", *PLAIN)
        bench.expect_no_slower_than_samply(name, recording)
