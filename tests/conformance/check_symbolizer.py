"""Inline chains and lines agree with llvm-symbolizer's on random addresses of real programs."""
import json
import os
import pathlib
import random
import re

from tests.support import harness, symbols

ADDRESSES = 10_000

CPP = """
#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <sstream>
#include <unordered_map>
#include <vector>

namespace {
template <class Key> struct Counter {
    std::map<Key, std::vector<std::shared_ptr<std::string>>> seen;
    void add(const Key &key, const std::string &word)
    {
        seen[key].push_back(std::make_shared<std::string>(word));
    }
};
}

int main()
{
    Counter<size_t> by_length;
    std::unordered_map<std::string, int> counts;
    std::vector<std::string> words;
    std::function<void(const std::string &)> note = [&](const std::string &word) {
        by_length.add(word.size(), word);
        if (!counts[word]++)
            words.push_back(word);
    };
    for (std::string line, word; std::getline(std::cin, line);)
        for (std::istringstream in(line); in >> word;)
            note(word);
    std::stable_sort(words.begin(), words.end(),
                     [&](auto &a, auto &b) { return counts[a] > counts[b]; });
    for (auto &word : words)
        std::cout << word << ' ' << by_length.seen.at(word.size()).size() << '\\n';
}
"""

RUST = """
use std::collections::{BTreeMap, HashMap};
use std::io::BufRead;

fn main() {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for line in std::io::stdin().lock().lines() {
        for word in line.unwrap().split_whitespace() {
            *counts.entry(word.to_lowercase()).or_default() += 1;
        }
    }
    let ranked: BTreeMap<_, _> = counts.iter().map(|(word, count)| (count, word)).collect();
    println!("{:?}", ranked);
}
"""


def place(file, line):
    return (os.path.normpath(file), line) if file and line else None


def same_place(ours, theirs):
    """With a relative compilation directory, llvm-symbolizer puts that in front twice."""
    if not ours or not theirs or ours[0].startswith("/"):
        return ours == theirs
    return ours[1] == theirs[1] and f"/{theirs[0]}".endswith(f"/{ours[0]}")


def without_split_calls(frames):
    """Merge what GCC's partial inlining shows as a function's call to itself, at its own name."""
    return [frame for frame, inner in zip(frames, frames[1:] + [None])
            if not (inner and frame["Short"] == inner["Short"]
                    and frame["Line"] == inner["StartLine"]
                    and not frame["FunctionName"].startswith("_R"))]


def identifier(name):
    """A function's own name, without scopes and template arguments, which are spelled variously."""
    name = re.sub(r"operator([<>-]+)", lambda match: f"operator{match[1].encode().hex()}", name)
    while (shorter := re.sub(r" ?<[^<>]*>", "", name)) != name:
        name = shorter
    return name.rpartition("::")[2]


class AgainstLlvm(symbols.TestCase):
    def random_addresses(self, file):
        """Any byte of .text, so padding too."""
        text = re.search(r" \.text +\w+ +(\w+) \w+ (\w+)", self.tool("readelf", "-SW", file))
        start, size = int(text[1], 16), int(text[2], 16)
        return random.Random(1).sample(range(start, start + size), ADDRESSES)

    def symbolize(self, file, addresses, kind):
        """The frames of each address, outermost first."""
        done = self.execute(harness.need("llvm-symbolizer"), f"--obj={file}", f"--functions={kind}",
                            "--no-demangle", "--output-style=JSON",
                            input="\n".join(map(hex, addresses)))
        return [json.loads(line)["Symbol"][::-1] for line in done.stdout.splitlines()]

    def demangled(self, names):
        names = sorted({name for name in names if name.startswith(("_Z", "_R"))})
        done = self.execute(harness.need("c++filt"), "--no-params", "--no-verbose",
                            "--no-recurse-limit", input="\n".join(names) + "\n")
        return dict(zip(names, done.stdout.splitlines()))

    def compare(self, label, file, debug_file=None):
        debug_file = debug_file or file
        addresses = self.random_addresses(file)
        ours = self.reflame_json("symbols", file, *map(hex, addresses))["lookups"]
        linked = self.symbolize(debug_file, addresses, "linkage")
        short = self.symbolize(debug_file, addresses, "short")
        readable = self.demangled(frame["FunctionName"] for frames in linked for frame in frames)
        starts = {(line.split(" ", 2)[2], int(line.split()[0], 16))
                  for line in self.tool("nm", "--defined-only", debug_file).splitlines()}

        def same_function(lookup, frame):
            """Any alias will do. In padding, llvm-symbolizer has no name or the last symbol's."""
            if lookup["offset"] is None:
                return not frame["StartLine"]
            return (frame["FunctionName"], int(lookup["address"], 16) - lookup["offset"]) in starts

        def same_inline(name, linkage_name, short_name):
            if linkage_name in readable:
                return name == readable[linkage_name]
            return identifier(name) == identifier(short_name)

        differing, with_inlines = [], 0
        for lookup, theirs, plain in zip(ours, linked, short, strict=True):
            frames = lookup["frames"][::-1]
            with_inlines += len(frames) > 1
            function = theirs[0]
            theirs = without_split_calls([{**frame, "Short": other["FunctionName"]}
                                          for frame, other in zip(theirs, plain, strict=True)])
            if not (len(frames) == len(theirs) and same_function(lookup, function)
                    and all(same_place(place(a["file"], a["line"]), place(b["FileName"], b["Line"]))
                            for a, b in zip(frames, theirs))
                    and all(same_inline(a["name"], b["FunctionName"], b["Short"])
                            for a, b in list(zip(frames, theirs))[1:])):
                differing.append((lookup, theirs))
        harness.figure(f"{label}: {ADDRESSES - len(differing):,} of {ADDRESSES:,} addresses agree "
                       f"with llvm-symbolizer; {with_inlines:,} are in inlined code")
        self.assertGreater(with_inlines, ADDRESSES // 10)
        self.assertLessEqual(len(differing), ADDRESSES // 1000, differing[:3])

    def test_glibc(self):
        libc = self.tool("gcc", "-print-file-name=libc.so.6").strip()
        build_id = re.search(r"Build ID: (\w+)", self.tool("readelf", "-n", libc))[1]
        debug_file = pathlib.Path(f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
        if not debug_file.exists():
            self.skipTest("libc6-dbg is not installed")
        self.compare("glibc", libc, debug_file)

    def test_cpp_from_gcc(self):
        self.compare("C++, GCC", self.compile(CPP, compiler="g++", suffix=".cpp"))

    def test_cpp_from_clang(self):
        self.compare("C++, Clang", self.compile(CPP, compiler="clang++", suffix=".cpp"))

    def test_rust(self):
        self.compare("Rust", self.compile_rust(RUST))
