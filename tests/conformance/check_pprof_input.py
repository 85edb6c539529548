"""Profiles that Go writes, read by reflame and by `go tool pprof`."""
import collections
import os
import re

from tests.support import conda, harness

GO = {"GOTOOLCHAIN": "local", "GOCACHE": str(harness.BUILD / "go-cache")}
PROGRAM = """
package main

import ("os"; "runtime"; "runtime/pprof"; "sync"; "time")

var kept [][]byte
var lock sync.Mutex

func small(n int) int { return n * n % 7 }

func spin[T int | int64](until time.Time) (sum T) {
    for time.Now().Before(until) {
        lock.Lock()
        for i := 0; i < 100000; i++ { sum += T(small(i)) }
        kept = append(kept[len(kept)/2:], make([]byte, 100000))
        lock.Unlock()
    }
    return
}

func main() {
    runtime.SetBlockProfileRate(1)
    runtime.SetMutexProfileFraction(1)
    cpu, _ := os.Create("cpu")
    pprof.StartCPUProfile(cpu)
    until := time.Now().Add(400 * time.Millisecond)
    go spin[int64](until)
    spin[int](until)
    pprof.StopCPUProfile()
    runtime.GC()
    for _, name := range []string{"heap", "allocs", "goroutine", "block", "mutex"} {
        file, _ := os.Create(name)
        pprof.Lookup(name).WriteTo(file, 0)
    }
}
"""


class GoProfiles(harness.TestCase):
    def stacks_by_type(self, go, name):
        """From the tables that `pprof -raw` prints. The key None is the default type."""
        raw = self.execute(go, "tool", "pprof", "-raw", "-symbolize=none", name, env=GO,
                           timeout=600).stdout
        types, samples, locations = re.search(
            r"Samples:\n(.*?)\n(.*)Locations\n(.*)Mappings", raw, re.S).groups()
        functions = {}
        for number, lines in re.findall(r"^ *(\d+): 0x\w+ (?:M=\d+ )?(.*(?:\n {10}.*)*)",
                                        locations, re.M):
            functions[number] = [re.sub(r" \S*:\d+(:\d+)? s=.*", "", line.strip())
                                 for line in lines.splitlines()]
        found = {}
        for index, kind in enumerate(types.split()):
            stacks = found[kind.partition("/")[0]] = collections.Counter()
            for values, numbers in re.findall(r"^([ \d]+): ([ \d]*)$", samples, re.M):
                stack = [name for number in numbers.split() for name in functions[number]]
                stacks[tuple(stack[::-1])] += int(values.split()[index])
            if "[dflt]" in kind or "[dflt]" not in types:
                found[None] = stacks
        return found

    def check(self, go):
        self.write("main.go", PROGRAM)
        self.execute(go, "run", "main.go", env=GO, timeout=600)
        compared = 0
        for name in "cpu", "heap", "allocs", "goroutine", "block", "mutex":
            for kind, stacks in self.stacks_by_type(go, name).items():
                with self.subTest(profile=name, type=kind):
                    done = self.reflame("fold", name, *(["--event", kind] if kind else []))
                    self.assertEqual(harness.parse_folded(done.stdout), +stacks)
                    compared += bool(+stacks)
        harness.figure(f"{compared} sample types of Go's profiles give pprof's stacks and totals")
        self.assertGreaterEqual(compared, 14)

    def test_every_profile_and_sample_type(self):
        self.check(harness.need("go"))
        if os.environ.get("REFLAME_THOROUGH"):  # It first builds its library and pprof.
            self.check(conda.need("go-new", "bin/go"))
