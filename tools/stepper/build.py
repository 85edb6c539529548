"""Compile a program to be stepped."""
import pathlib
import subprocess

from tools.stepper.targets import TARGETS

ROOT = pathlib.Path(__file__).resolve().parents[2]
RUNTIME = ROOT / "testdata" / "steps"
TABLE_FLAGS = {
    "cfi": ["-g1", "-fasynchronous-unwind-tables"],
    "exidx": ["-funwind-tables"],
    "none": ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-fomit-frame-pointer"],
}


def runtime_flags(target: str, freestanding: bool) -> list[str]:
    if not freestanding:
        flags = [str(RUNTIME / "hosted.c")]
        if target == "i386":
            # The cross compiler's C library is not where the kernel and the loader would look.
            folder = f"/usr/{TARGETS[target].triple}/lib"
            flags.append(f"-Wl,--dynamic-linker={folder}/ld-linux.so.2,-rpath,{folder}")
        return flags
    flags = [str(RUNTIME / "start.c"), f"-I{RUNTIME}", "-ffreestanding", "-nostdlib", "-static",
             "-fno-pie", "-no-pie", "-Wl,--no-warn-rwx-segments"]
    if target.startswith("mips"):
        flags += ["-mno-abicalls", "-G0"]
    if target == "arm":
        flags += [f"-Wl,--defsym=__aeabi_unwind_cpp_pr{i}=0" for i in range(3)]
    return flags


def compile_program(target: str, source: pathlib.Path, output: pathlib.Path, tables: str,
                    freestanding: bool, flags: list[str]) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        [f"{TARGETS[target].triple}-gcc", "-O2", *TARGETS[target].compiler_flags,
         *TABLE_FLAGS[tables], "-Wl,--build-id", f"-ffile-prefix-map={ROOT}=.",
         str(source.resolve()), *runtime_flags(target, freestanding), *flags,
         "-o", str(output.resolve())], cwd=ROOT, check=True)
