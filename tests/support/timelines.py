"""Profiles with times, as the text of `perf script`, for the tests of the page."""
import random

START = 100
THREADS = [("server", 10, 10), ("worker", 10, 11), ("worker", 10, 12), ("helper", 20, 20)]


def sample(thread, seconds, frames, period=1000000, event="cpu-clock"):
    """`frames` are pairs of function and object, from the root."""
    name, pid, tid = thread
    lines = [f"\t{'ffffffff81000010' if 'kernel' in where else '10'} {function}"
             f"{'+0x1' * (where != 'inlined')} ({where})\n" for function, where in reversed(frames)]
    return f"{name} {pid}/{tid} {START + seconds:.6f}: {period} {event}:\n{''.join(lines)}\n"


def random_script(seed, count=1500):
    """Three seconds with recursion, inlined and kernel frames, and one name in two objects."""
    rng = random.Random(seed)
    functions = [("parse", "/app"), ("parse", "/lib/libx.so"), ("eval", "/app"), ("eval", "/app"),
                 ("std::vector<int>::push", "/app"), ("copy", "/lib/libx.so")]
    text = []
    for number in range(count):
        frames = [("main", "/app"), *rng.choices(functions, k=rng.randrange(4))]
        if rng.random() < 0.2:
            frames.append(("tiny", "inlined"))
        if rng.random() < 0.2:
            frames = frames * (rng.random() < 0.7) + [("schedule", "[kernel.kallsyms]")]
        text.append(sample(rng.choice(THREADS), 3 * number / count, frames,
                           rng.randrange(500000, 2000000)))
    return "".join(text)
