"""Run the fuzz targets under libFuzzer, a target per core. See fuzz.h."""
import argparse
import concurrent.futures
import fnmatch
import functools
import lzma
import os
import pathlib
import re
import shutil
import subprocess
import sys
import tarfile

ROOT = pathlib.Path(__file__).resolve().parents[2]
TESTDATA = ROOT / "testdata"
SEED_SIZE_MAX = 512 << 10
SECONDS_PER_INPUT = 20
# Otherwise a few whole programs among the seeds take nearly all the time.
PREFER_FAST_INPUTS = "-entropic_scale_per_exec_time=1"


def targets():
    return [path.stem.removeprefix("fuzz_") for path in sorted(ROOT.glob("tests/fuzz/fuzz_*.c"))]


@functools.cache
def members(archive):
    with tarfile.open(archive) as files:
        return {os.path.normpath(member.name): files.extractfile(member).read(SEED_SIZE_MAX)
                for member in files if member.isfile()}


def matching(pattern, build):
    """The contents of the files that a pattern of a "// Seeds:" line names."""
    outer, is_archive, inner = pattern.partition(".tar.xz/")
    if is_archive:
        return [content for archive in sorted(TESTDATA.glob(outer + ".tar.xz"))
                for name, content in members(archive).items() if fnmatch.fnmatch(name, inner)]
    paths = (build.glob(pattern.removeprefix("build/")) if pattern.startswith("build/")
             else TESTDATA.glob(pattern))
    return [lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
            for path in sorted(paths) if path.is_file()]


def write_seeds(name, build, folder):
    """Fill a new folder with a target's seeds."""
    folder.mkdir(parents=True)
    source = (ROOT / f"tests/fuzz/fuzz_{name}.c").read_text()
    patterns = " ".join(re.findall(r"^// Seeds: (.*)", source, re.M)).split()
    for number, pattern in enumerate(patterns):
        contents = matching(pattern, build)
        if not contents:
            raise FileNotFoundError(f"fuzz_{name}.c: no seed matches {pattern}")
        for index, content in enumerate(contents):
            (folder / f"named-{number}-{index}").write_bytes(content[:SEED_SIZE_MAX])
    for path in TESTDATA.glob(f"fuzz/{name}/*"):
        shutil.copy(path, folder)
    subprocess.run([build / f"tests/fuzz/fuzz_{name}"], check=True, stdin=subprocess.DEVNULL,
                   env={**os.environ, "FUZZ_SEED_FOLDER": str(folder)})


def fuzz(name, build, seconds):
    """Return whether it found nothing. The corpus stays, so a later run goes on from there."""
    work = build / "work" / name
    shutil.rmtree(work / "seeds", ignore_errors=True)
    write_seeds(name, build, work / "seeds")
    (work / "corpus").mkdir(exist_ok=True)
    with (work / "log").open("w") as log:
        status = subprocess.run(
            [build / f"tests/fuzz/fuzz_{name}", f"-max_total_time={seconds}",
             f"-timeout={SECONDS_PER_INPUT}", f"-artifact_prefix={work}/", PREFER_FAST_INPUTS,
             "corpus", "seeds"],
            cwd=work, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
            env={"UBSAN_OPTIONS": "print_stacktrace=1", "PATH": os.environ["PATH"]}).returncode
    lines = (work / "log").read_text(errors="replace").splitlines()
    if status:
        tail = "\n".join(line for line in lines[-80:] if not re.match(r"#\d+\t", line))
        print(f"FAIL {name}\n{tail}\nOnce it is fixed, keep that input in testdata/fuzz/{name}/.",
              flush=True)
    else:
        done = [line for line in lines if "DONE" in line][-1]
        runs, edges = re.search(r"#(\d+).*cov: (\d+)", done).groups()
        print(f"ok   {name}: {int(runs):,} inputs, {int(edges):,} edges", flush=True)
    return not status


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=pathlib.Path, required=True)
    parser.add_argument("--seconds", type=int, required=True)
    parser.add_argument("names", nargs="+", choices=targets())
    args = parser.parse_args()
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(lambda name: fuzz(name, args.build.resolve(), args.seconds), args.names)
        return not all(list(results))


if __name__ == "__main__":
    sys.exit(main())
