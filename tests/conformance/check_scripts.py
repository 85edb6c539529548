"""Stacks through CPython, V8 and the JVM, judged on programs whose names spell their callers.

With REFLAME_THOROUGH=1, every version of each runtime in tools/packages/conda*.txt is checked.
"""
import itertools
import os
import pathlib
import re

from tests.support import conda, harness, spelled
from tools.common.perf_data import PerfData

THOROUGH = bool(os.environ.get("REFLAME_THOROUGH"))
SOURCES = harness.TESTDATA / "runtimes"
SECONDS = 2 if THOROUGH else 0.7
DEBIANS_JDK = pathlib.Path("/usr/lib/jvm/java-17-openjdk-amd64")
NO_INLINING = "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Chains::at*"
JVM_MAP = "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit"
X86_BP = 6  # The stack pointer follows.
JAVA_CLASS = """import java.util.*; import java.util.stream.*;
class C%d<T extends Comparable<T>> {
    Map<String, List<T>> group(List<T> items) {
        return items.stream().filter(x -> x.hashCode() > 1).sorted(Comparator.reverseOrder())
            .collect(Collectors.groupingBy(x -> x.toString() + items.size(), TreeMap::new,
                                           Collectors.mapping(x -> x, Collectors.toList())));
    }
}"""


class TestCase(harness.TestCase):
    def recorded(self, command, **how):
        """Record a command. What it leaves for perf in /tmp goes when the test ends."""
        path = self.record(command, "-N", "-k", "mono", **{"frequency": 2000, **how})
        threads = self.reflame("fold", "--tid", "--no-inline", "--no-stitch").stdout
        for pid in set(re.findall(r"^[^;]*-(\d+)/\d+[; ]", threads, re.M)):
            for name in f"perf-{pid}.map", f"jit-{pid}.dump":
                self.addCleanup(pathlib.Path("/tmp", name).unlink, missing_ok=True)
        return path

    def check(self, title, command, complete, wrong=0.2, call_graph="dwarf"):
        """`complete` is a floor and `wrong` a ceiling, in percent."""
        with self.subTest(title):
            self.recorded(command, call_graph=call_graph)
            judged = spelled.judge(self.reflame("script", "--only-user", "--no-inline").stdout)
            count = sum(map(len, judged.values()))
            self.assertGreater(count, 500)
            share = {kind: 100 * len(judged[kind]) / count for kind in ("complete", "wrong")}
            harness.figure(f"{title}: {share['complete']:.1f}% complete, "
                           f"{share['wrong']:.2f}% wrong of {count:,} samples")
            self.assertLessEqual(share["wrong"], wrong, judged["wrong"][:3])
            self.assertGreaterEqual(share["complete"], complete,
                                    (judged["marked"] + judged["unnamed"])[:3])


class CPython(TestCase):
    def test_maps_and_jitdumps(self):
        cases = [("python-3.12", "perf"), ("python-3.13", "perf_jit")]
        if THOROUGH:
            cases += [("python-3.13", "perf"), *itertools.product(["python-3.14", "python-new"],
                                                                  ["perf", "perf_jit"])]
        for environment, option in cases:
            python = conda.need(environment, "bin/python")
            self.check(f"{self.execute(python, '-V').stdout.strip()} -X {option}",
                       [python, "-X", option, SOURCES / "chains.py", SECONDS], complete=99)


class Node(TestCase):
    def nodes(self):
        """Each program, its version, and what gives its flags for turning features off."""
        others = ("node-18", "node-22", "node-new") if THOROUGH else ()
        for node in [harness.need("node"), *(conda.need(name, "bin/node") for name in others)]:
            known = self.execute(node, "--v8-options").stdout
            yield node, self.execute(node, "-v").stdout.strip(), lambda *flags: [
                f"--no-{flag}" for flag in flags if f"  --{flag} (" in known]

    def test_interpreted_functions(self):
        for node, version, without in self.nodes():
            self.check(f"Node {version}, interpreted",
                       [node, "--perf-basic-prof", *without("opt", "sparkplug", "maglev"),
                        SOURCES / "chains.js", SECONDS], complete=95)

    def test_all_tiers(self):
        for node, version, without in self.nodes():
            for more in ([], ["--perf-prof"]) if THOROUGH else ([],):
                flags = ["--perf-basic-prof", *more]
                self.check(f"Node {version} {' '.join(flags)}",
                           [node, *flags, *without("turbo-inlining", "maglev-inlining"),
                            SOURCES / "chains.js", SECONDS], complete=90)

    def test_bytecode_handlers_leave_no_gap_in_chains(self):
        for node, version, without in self.nodes():
            path = self.recorded([node, "--perf-basic-prof", *without("opt", "sparkplug", "maglev"),
                                  SOURCES / "chains.js", 0.4], call_graph="fp")
            in_handler = [stack for stack in self.fold(path, "--only-user").elements()
                          if re.match(r"Builtins_\w+Handler$|BytecodeHandler:", stack[-1])]
            self.assertGreater(len(in_handler), 200, version)
            self.assertLess(sum(stack[-2] in spelled.GAPS for stack in in_handler),
                            0.02 * len(in_handler), version)


class Jvm(TestCase):
    def jdks(self):
        """Each JDK's folder of programs, and its version. Builds agent.so and Chains.class."""
        if not DEBIANS_JDK.exists():
            self.skipTest("Debian's JDK 17 is not installed")
        self.compile(SOURCES / "jvm_agent.c", "-shared", "-fPIC", f"-I{DEBIANS_JDK}/include",
                     f"-I{DEBIANS_JDK}/include/linux", name="agent.so")
        self.execute(DEBIANS_JDK / "bin/javac", "-d", ".", SOURCES / "Chains.java")
        for folder in [DEBIANS_JDK / "bin", *([conda.need("jdk-new", "bin")] if THOROUGH else [])]:
            yield folder, "JDK " + self.execute(folder / "javac", "-version").stdout.split()[1]

    def test_compiled_methods(self):
        agent, pointers = "-agentpath:./agent.so", "-XX:+PreserveFramePointer"
        # C2 uses the frame pointer as any register. C1 leaves the interpreter's in it.
        c1_only = "-XX:TieredStopAtLevel=1"
        cases = [("jitdump", "dwarf", [agent], 97),
                 ("map, C1 only", "dwarf", [*JVM_MAP, c1_only], 0),
                 ("map, frame pointers", "dwarf", [*JVM_MAP, pointers], 94),
                 ("-g, map, C1 only", "fp", [*JVM_MAP, c1_only], 0)]
        if THOROUGH:
            cases += [("map", "dwarf", JVM_MAP, 0),
                      ("-g, jitdump, C1 only", "fp", [agent, c1_only], 0),
                      ("-g, jitdump, frame pointers", "fp", [agent, pointers], 90)]
        for folder, version in self.jdks():
            for title, call_graph, flags, complete in cases:
                command = [folder / "java", *flags, *NO_INLINING, "Chains", int(8000 * SECONDS)]
                self.check(f"{version}, {title}", command, complete, call_graph=call_graph)

    def chains(self, path):
        """By sample time in microseconds, each return address's successors in the frame records."""
        data, chains = PerfData(path), {}
        for sample in data.samples():
            registers, place = data.user_state(sample)
            if registers == place:
                continue
            dump, fp, sp = data.dump(place), *data.words(registers + 8 * X86_BP, 2)
            addresses = []
            while 0 <= fp - sp <= len(dump) - 16:
                record = [int.from_bytes(dump[fp - sp + i:][:8], "little") for i in (0, 8)]
                addresses.append(record[1] - 1)
                fp = record[0] if record[0] > fp else 0
            chains[data.word(sample + 24) // 1000] = addresses
        return chains

    def test_javac_steps_agree_with_frame_pointers(self):
        """A method's rule comes from its frame's size, and not from its frame pointer."""
        sources = [self.write(f"C{i}.java", JAVA_CLASS % i) for i in range(150 if THOROUGH else 40)]
        for folder, version in self.jdks():
            path = self.recorded([folder / "javac", "-J-XX:+PreserveFramePointer",
                                  "-J-agentpath:./agent.so", *sources],
                                 call_graph="dwarf,16384", frequency=500)
            chains, steps, differing = self.chains(path), 0, 0
            script = self.reflame("script", "--only-user", "--no-inline", "--no-stitch").stdout
            for block in script.strip().split("\n\n"):
                head, *lines = block.split("\n")
                chain = chains.get(int(re.search(r"(\d+\.\d{6}):", head)[1].replace(".", "")), [])
                pairs = set(itertools.pairwise(chain))
                for callee, caller in itertools.pairwise(line.split() for line in lines[1:]):
                    is_method = re.match(r"(com|java|jdk)\.", callee[1])
                    if (is_method and int(callee[0], 16) in chain[:-1]
                            and "[truncated]" not in caller):
                        steps += 1
                        differing += (caller[1] in spelled.GAPS or
                                      (int(callee[0], 16), int(caller[0], 16)) not in pairs)
            harness.figure(f"{version}, javac: {differing} of {steps:,} steps out of compiled "
                           "methods differ from the frame pointers")
            self.assertGreater(steps, 1000)
            self.assertLessEqual(differing, 0.002 * steps)
