"""The memory of 1,000 inputs, beside that of 10."""
import shutil
import subprocess

from tools.bench.bench import Bench

FEW, MANY = 10, 1000
FORMS = {"recordings": (), "-z recordings": ("-z",), "archives": ()}


def run(bench: Bench) -> None:
    for form, flags in FORMS.items():
        # A few processes, with time in libc and in the kernel.
        original = bench.scratch / "original"
        original.unlink(missing_ok=True)
        subprocess.run(["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", "999", "-g", *flags,
                        "-o", original, "sh", "-c", "seq 200000 | sort -R --parallel=1 | cksum"],
                       env=bench.recorder.environment, stdout=subprocess.DEVNULL, check=True)
        if form.startswith("archives"):
            bench.run_once([bench.reflame, "pack", "-q", original, "-o", "packed"])
            shutil.move(bench.scratch / "packed", original)
        names = [f"input{number}" for number in range(MANY)]
        for name in names:
            (bench.scratch / name).symlink_to(original)
        few, many = (bench.run_once([bench.reflame, "fold", "-q", *names[:count]])
                     for count in (FEW, MANY))
        for name in names:
            (bench.scratch / name).unlink()
        print(f"     {form}: {FEW} take {few}; {MANY} take {many}")
        bench.expect(f"memory of {MANY} {form} over that of {FEW}",
                     many.megabytes / few.megabytes, "at most", 2)
