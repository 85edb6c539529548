"""The JVM with its 257 MB of compressed DWARF, beside inflating the sections that it needs."""
import ctypes
import pathlib
import re
import shutil
import statistics
import struct
import subprocess
import time

from tools.bench.bench import Bench
from tools.workloads.recorder import SOURCES

PACKAGES = ["openjdk-17-dbg", "openjdk-17-jre-headless", "openjdk-17-jdk-headless"]
NEEDED = ["info", "abbrev", "str", "line_str", "aranges", "rnglists"]
COMPRESSION_HEADER = struct.Struct("<IIQQ")


def unpack_jvm(folder: pathlib.Path) -> pathlib.Path:
    """Installing the debug package would upgrade the system's JVM, so all are only unpacked."""
    root = folder / "jvm"
    if not root.exists():
        partial = folder / "jvm.partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        subprocess.run(["apt-get", "-qq", "download", *PACKAGES], cwd=partial, check=True)
        for package in partial.glob("*.deb"):
            subprocess.run(["dpkg", "--extract", package, partial], check=True)
            package.unlink()
        partial.rename(root)
    return root


def debug_file_of(root: pathlib.Path, library: pathlib.Path) -> pathlib.Path:
    notes = subprocess.check_output(["readelf", "-n", library], text=True)
    (build_id,) = re.findall(r"Build ID: (\w+)", notes)
    return root / f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"


def needed_sections(file: pathlib.Path) -> list[bytes]:
    table = subprocess.run(["readelf", "-SW", file], capture_output=True, text=True).stdout
    data = file.read_bytes()
    return [data[int(offset, 16):int(offset, 16) + int(size, 16)] for name, offset, size
            in re.findall(r"\.debug_(\w+) +PROGBITS +\w+ (\w+) (\w+)", table) if name in NEEDED]


def time_to_inflate(sections: list[bytes]) -> float:
    """With libdeflate, the fastest at hand, into memory that has been touched before."""
    library = ctypes.CDLL("libdeflate.so.0")
    library.libdeflate_alloc_decompressor.restype = ctypes.c_void_p
    decompressor = ctypes.c_void_p(library.libdeflate_alloc_decompressor())
    seconds = 0.0
    for section in sections:
        size = COMPRESSION_HEADER.unpack_from(section)[2]
        stream, output = section[COMPRESSION_HEADER.size:], ctypes.create_string_buffer(size)
        ctypes.memset(output, 1, size)
        start = time.perf_counter()
        if library.libdeflate_zlib_decompress(decompressor, stream, ctypes.c_size_t(len(stream)),
                                              output, ctypes.c_size_t(size), None):
            raise ValueError("a debug section is damaged")
        seconds += time.perf_counter() - start
    library.libdeflate_free_decompressor(decompressor)
    return seconds


def run(bench: Bench) -> None:
    root = unpack_jvm(bench.recorder.folder)
    (home,) = root.glob("usr/lib/jvm/java-17-openjdk-*")
    recording = bench.recorder.record_command(
        "jvm", [str(home / "bin/java"), str(SOURCES / "Load.java")], "-N", "-F", "1999",
        "--call-graph", "dwarf")
    sections = needed_sections(debug_file_of(root, home / "lib/server/libjvm.so"))
    inflating = statistics.median(time_to_inflate(sections) for _ in range(bench.runs))
    with_dwarf, without = bench.measure({
        "with": [bench.reflame, "fold", "--symbol-dir", root / "usr/lib/debug", recording],
        "without": [bench.reflame, "fold", recording]}).values()
    # What any reader needs that maps the sections and inflates each whole.
    whole = without.megabytes + sum(len(section) + COMPRESSION_HEADER.unpack_from(section)[2]
                                    for section in sections) / 1e6
    print(f"     reflame fold: {with_dwarf}; without the debug file: {without}; "
          f"inflating alone: {inflating:.3f} s; with whole sections: {whole:.0f} MB")
    bench.expect("time over that of inflating", with_dwarf.seconds / inflating, "at most", 1.3)
    bench.expect("memory over that with whole sections", with_dwarf.megabytes / whole,
                 "at most", 0.6)
