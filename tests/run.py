"""Run the cmocka programs (test_*.c) and the unittest modules (test_*.py), a file per core.

With --conformance, run tests/conformance/check_*.py, which need the reference recordings.
"""
import argparse
import concurrent.futures
import fnmatch
import os
import pathlib
import re
import subprocess
import sys
import time
import unittest

ROOT = pathlib.Path(__file__).resolve().parent.parent
TIME_LIMIT = int(os.environ.get("REFLAME_TIME_LIMIT", 600))
STRICT_SKIPS = bool(os.environ.get("REFLAME_STRICT_SKIPS"))
ALLOWED_SKIPS = "tests/allowed-skips.txt"


def run_module(name):
    """Run one unittest module here, and print its results as cmocka does."""
    sys.path.insert(0, str(ROOT))
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromName(name).run(result)
    problems = result.failures + result.errors
    for test, trace in problems:
        print(f"[  FAILED  ] {test.id()}\n{trace}")
    for test, reason in result.skipped:
        print(f"[  SKIPPED ] {test.id()}: {reason}")
    others = {getattr(test, "test_case", test).id() for test, _ in problems + result.skipped}
    print(f"[  PASSED  ] {max(result.testsRun - len(others), 0)} test(s).")
    return bool(problems)


def run_file(path, build):
    """Return (passed, failed, the lines about skipped tests, output, seconds)."""
    stem = path.with_suffix("")
    if path.suffix == ".c":
        command = [build / stem]
    else:
        command = [sys.executable, "-B", __file__, "--module", ".".join(stem.parts)]
    start = time.monotonic()
    done = subprocess.run(
        ["timeout", "-s", "KILL", str(TIME_LIMIT), *command], cwd=ROOT, text=True,
        errors="replace", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT, env={**os.environ, "REFLAME_BUILD": str(build)})
    passed = sum(map(int, re.findall(r"^\[  PASSED  \] (\d+) test", done.stdout, re.M)))
    failed = len(set(re.findall(r"^\[  FAILED  \] (\S+)$", done.stdout, re.M)))
    skipped = set(re.findall(r"^\[  SKIPPED \] (?!.*test\(s\))(.*)", done.stdout, re.M))
    if done.returncode or not (passed or skipped):
        failed = max(failed, 1)
    return passed, failed, sorted(skipped), done.stdout, time.monotonic() - start


def unlisted(skipped):
    """Those of the lines about skipped tests that the list of allowed skips does not excuse."""
    entries = re.findall(r"^([^#\s]\S*): +\S", (ROOT / ALLOWED_SKIPS).read_text(), re.M)
    return [line for line in skipped
            if not any(fnmatch.fnmatchcase(line.partition(": ")[0], entry) for entry in entries)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", default="build")
    parser.add_argument("--conformance", action="store_true")
    parser.add_argument("--module", help=argparse.SUPPRESS)
    parser.add_argument("only", nargs="*", help="run the files whose path holds one of these")
    args = parser.parse_args()
    if args.module:
        return run_module(args.module)

    patterns = ["conformance/check_*.py"] if args.conformance else ["**/test_*.py", "**/test_*.c"]
    found = [path.relative_to(ROOT) for pattern in patterns
             for path in sorted(ROOT.glob(f"tests/{pattern}"))]
    files = [path for path in found if any(text in str(path) for text in args.only or [""])]
    build = pathlib.Path(args.build).resolve()
    totals = [0, 0, 0]
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for path, result in zip(files, pool.map(lambda path: run_file(path, build), files)):
            passed, failed, skipped, output, seconds = result
            for line in unlisted(skipped) if STRICT_SKIPS else ():
                failed += 1
                output += f"Skipped, and not in {ALLOWED_SKIPS}: {line}\n"
            print(f"{'FAIL' if failed else 'ok  '} {path} ({passed}, {seconds:.1f} s)", flush=True)
            if failed:
                print(output)
            else:
                for line in re.findall(r"^\[  FIGURE  \] (.*)", output, re.M):
                    print(f"     {line}")
            for line in skipped:
                print(f"     skipped: {line}")
            totals = [a + b for a, b in zip(totals, (passed, failed, len(skipped)))]
    print("{} passed, {} failed, {} skipped".format(*totals))
    return bool(totals[1]) or not files


if __name__ == "__main__":
    sys.exit(main())
