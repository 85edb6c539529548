"""Judges stacks of the programs in testdata/runtimes/, whose function names spell their callers."""
import collections
import re

GAPS = ("[skipped]", "[truncated]")
SPELLED = re.compile(r"(?<![A-Za-z_/])at(_[a-z])*(?![A-Za-z_])")
# Each stands for one function whose name is not known.
UNNAMED = re.compile(r"Interpreter$|Builtins?[_:]InterpreterEntryTrampoline")


def verdict(frames):
    """"complete", "wrong", "marked", or None without a spelled name. Frames are outermost first."""
    caller, has_gap, unnamed, named = [], False, 0, 0
    for frame in frames:
        if match := SPELLED.search(frame):
            path = match[0].split("_")
            missing = len(path) - 1 - len(caller)
            if path[:len(caller)] != caller or missing < 0 or (missing > unnamed and not has_gap):
                return "wrong"
            caller, has_gap, unnamed, named = path, False, 0, named + 1
        has_gap |= frame in GAPS
        unnamed += bool(UNNAMED.match(frame))
    if not named:
        return None
    return "marked" if named < len(caller) or any(frame in GAPS for frame in frames) else "complete"


def samples(script):
    """The thread and the frames, outermost first, of each sample in `reflame script` output."""
    for block in script.strip().split("\n\n"):
        head, *lines = block.split("\n")
        names = [re.fullmatch(r"\s*\w+ (.*?)(\+0x\w+)? \([^()]*(\(deleted\))?\)", line)[1]
                 for line in lines]
        yield re.search(r" (\d+) +[\d.]+:", head)[1], names[::-1]


def judge(script):
    """The samples by verdict, from a thread's first to its last with a spelled name."""
    threads = collections.defaultdict(list)
    for thread, frames in samples(script):
        threads[thread].append((verdict(frames), frames))
    judged = collections.defaultdict(list)
    for found in threads.values():
        named = [i for i, (each, _) in enumerate(found) if each]
        for each, frames in found[named[0]:named[-1] + 1] if named else ():
            judged[each or "unnamed"].append(frames)
    return judged
