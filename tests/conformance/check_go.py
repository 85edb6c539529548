"""A stripped Go program gives the frames and lines of the unstripped one, and of its DWARF."""
import os
import random
import re

from tests.support import conda, harness, symbols

ADDRESSES = 10_000
PROGRAM = """package main

%s
import ("fmt"; "os"; "sort"; "strings")

func main() {
    words := strings.Fields(strings.Join(os.Args, " "))
    sort.Strings(words)
    fmt.Println(words%s)
}
"""
PLAIN = PROGRAM % ("", "")
CGO = PROGRAM % ('// int one(void) { return 1; }\nimport "C"', ", C.one()")
# The source, the flags of `go build`, and GOARCH.
BUILDS = [(CGO, [], "amd64")]
if os.environ.get("REFLAME_THOROUGH"):
    BUILDS += [(CGO, ["-buildmode=pie"], "amd64"), (PLAIN, [], "amd64"), (PLAIN, [], "386"),
               (PLAIN, ["-buildmode=pie"], "arm64"), (PLAIN, [], "s390x")]


def comparable(frame):
    """Without what only the symbol table and DWARF spell: the ABI, and the arguments of types."""
    name = re.sub(r"\.abi0$|\.abiinternal$", "", frame["name"]).replace("·", ".")
    return re.sub(r"\[.*\]", "[]", name), os.path.basename(frame["file"] or ""), frame["line"]


class StrippedGo(symbols.TestCase):
    def compare(self, go):
        version = self.execute(go, "env", "GOVERSION").stdout.strip()
        for source, flags, machine in BUILDS:
            with self.subTest(version, flags=flags, machine=machine):
                for output in (["-o", "full"], ["-o", "stripped", "-ldflags=-s -w"]):
                    self.execute(go, "build", *flags, *output, self.write("main.go", source), env={
                        "GOCACHE": str(harness.BUILD / "go-cache"), "GOTOOLCHAIN": "local",
                        "CC": "gcc", "CGO_ENABLED": str(int(source == CGO)), "GOARCH": machine})
                # With its table hidden, DWARF must serve.
                self.write("dwarf", (self.scratch / "full").read_bytes()
                           .replace(b".gopclntab\0", b".hiddentab\0")
                           .replace(b".go.buildinfo\0", b".hidden.info.\0"))
                in_go = {int(function["address"], 16)
                         for function in self.reflame_json("symbols", "stripped")["functions"]
                         if function["source"] == "gopclntab"}
                code = [address for function in self.reflame_json("symbols", "full")["functions"]
                        if (start := int(function["address"], 16)) in in_go
                        for address in range(start, start + function["size"])]
                addresses = random.Random(1).sample(code, ADDRESSES)
                full, stripped, dwarf = ([list(map(comparable, frames))
                                          for frames in self.look_up(file, addresses)]
                                         for file in ("full", "stripped", "dwarf"))
                agreeing = sum(a == b for a, b in zip(stripped, dwarf))
                harness.figure(f"{version} {machine} {'cgo ' * (source == CGO)}{' '.join(flags)}: "
                               f"{agreeing:,} of {ADDRESSES:,} addresses agree with DWARF")
                self.assertGreater(sum(len(frames) > 1 for frames in full), ADDRESSES // 10)
                self.assertEqual([(a, b) for a, b in zip(full, stripped) if a != b][:4], [])
                self.assertGreater(agreeing, 0.994 * ADDRESSES)

    def test_debians_go(self):
        self.compare(harness.need("go"))

    def test_the_newest_go(self):
        self.compare(conda.need("go-new", "bin/go"))
