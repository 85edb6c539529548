"""Many recordings analyzed apart, on a real Slurm or with GNU parallel, equal one run over all."""
import re
import shlex

from tests.support import harness, slurm

REFLAME_SLURM = harness.BUILD / "reflame-slurm"
# Stands in for reflame. It notes each analysis and its node, and stalls on one input when told to.
SPY = """#!/bin/bash
if [[ $1 = export && -n $SLURM_ARRAY_TASK_ID ]]; then
    echo "$SLURMD_NODENAME ${{*: -1}}" >> {scratch}/analyzed
    if [[ -e {scratch}/stall && ${{*: -1}} = *"rank 1"* ]]; then
        echo "${{SLURM_ARRAY_JOB_ID}}_$SLURM_ARRAY_TASK_ID" > {scratch}/stalled
        exec sleep 600
    fi
fi
exec {reflame} "$@"
"""


class Fleet(harness.TestCase):
    def ranks(self):
        """Recordings with stitched, cut and unnamed stacks, and the options for their files."""
        machine = harness.shared("recordings/amd64")
        recordings = sorted(machine.glob("*.data"))[:5]
        inputs = [self.write(f"job/rank {index}.data", recording.read_bytes())
                  for index, recording in enumerate(recordings)]
        inputs.append(self.write("job/cut.data", recordings[0].read_bytes()[:-30000]))
        inputs = [path.relative_to(self.scratch) for path in inputs]
        return inputs, ["--sysroot", machine / "sysroot", "--kallsyms", machine / "kallsyms",
                        "--weight", "samples"]


class Slurm(slurm.TestCase, Fleet):
    def test_a_killed_task_is_named_and_redone(self):
        inputs, options = self.ranks()
        self.start_cluster()
        spy = self.write("spy", SPY.format(scratch=self.scratch, reflame=harness.REFLAME))
        spy.chmod(0o755)

        def submit(*more, **checks):
            return self.in_cluster(REFLAME_SLURM, "-o", "100% fleet.svg", "--partition=analysis",
                                   "-t", 5, *more, *inputs, "--", *options,
                                   env={"REFLAME": str(spy)}, **checks)

        def analyzed():
            lines = (self.scratch / "analyzed").read_text().splitlines()
            (self.scratch / "analyzed").unlink()
            return [line.split(" ", 1) for line in lines]

        self.write("stall", "")
        self.assertIn("6 of 6 inputs to do", submit().stderr)
        stalled = self.scratch / "stalled"
        task = slurm.wait_until(lambda: stalled.exists() and stalled.read_text().strip(),
                                "the task stalls")
        self.assertIn("still queued or running", submit(status=1).stderr)
        slurm.wait_until(lambda: len(self.queue()) == 2, "the other tasks have ended")
        self.in_cluster("scancel", task)
        slurm.wait_until(lambda: not self.queue(), "the merge has ended")
        log = (self.scratch / "100% fleet.svg.parts/merge.log").read_text()
        self.assertRegex(log, r"job/rank 1.data: not analyzed by task 1 .*killed")
        self.assertIn("1 of 6 inputs are missing", log)
        self.assertFalse((self.scratch / "100% fleet.svg").exists())
        self.assertEqual({node for node, _ in analyzed()}, set(slurm.NODES))

        (self.scratch / "stall").unlink()
        done = submit("--wait")
        self.assertEqual([name for _, name in analyzed()], ["job/rank 1.data"])
        self.assertRegex(done.stderr, r"(?s)warning: job/cut.data.*merged all 6 inputs")
        for command in ("fold", "fold --all", "report --json", "report --by object --json",
                        "report --by cause --json"):
            self.assertEqual(self.reflame(*command.split(), "100% fleet.svg").stdout,
                             self.reflame(*command.split(), *inputs, *options).stdout, command)
        causes = self.reflame_json("report", "--by", "cause", "100% fleet.svg")["events"][0]["rows"]
        self.assertGreater(len(causes), 2)

        # A changed input is redone, and one that reflame refuses is named with the reason.
        slurm.wait_until(lambda: not self.queue(), "the merge has left the queue")
        self.write(inputs[0], bytes(range(256)))
        inputs.append(self.write("job/new.folded", "app;f 1\n").relative_to(self.scratch))
        done = submit("--wait", "--tasks=1", status=1)
        self.assertEqual([name for _, name in analyzed()], ["job/rank 0.data", "job/new.folded"])
        self.assertRegex(done.stderr, r"rank 0.data: not analyzed by task 0 .*: reflame: job/rank")


class Parallel(Fleet):
    def test_the_recipe_of_the_manual(self):
        harness.need("parallel")
        inputs, options = self.ranks()
        manual = (harness.ROOT / "docs/fleets.md").read_text()
        recipe = re.search(r"^    (parallel .*\n.*)", manual, re.M)[1]
        recipe = recipe.replace("{} -o", shlex.join(map(str, options)) + " {} -o")
        self.execute("bash", "-ec", recipe, cwd=self.scratch / "job",
                     env={"PATH": f"{harness.BUILD}:/usr/bin:/bin"})
        self.assertEqual(self.reflame("fold", "job/fleet.svg").stdout,
                         self.reflame("fold", *inputs, *options).stdout)
