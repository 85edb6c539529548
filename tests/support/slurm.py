"""A Slurm cluster of two nodes for one test.

Without authentication, whoever reaches the daemons can run commands. So they and their clients live
in a network namespace of their own, which has nothing but loopback.
"""
import os
import shutil
import subprocess
import time
import unittest

from tests.support import harness

NODES = "node1", "node2"
CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/%n.log
NodeName=node1 NodeHostname={host} NodeAddr=127.0.0.1 Port=17001 CPUs=1
NodeName=node2 NodeHostname={host} NodeAddr=127.0.0.1 Port=17002 CPUs=1
PartitionName=default Nodes=ALL Default=YES State=DOWN
PartitionName=analysis Nodes=ALL State=UP
"""


def wait_until(condition, what):
    """Return the condition's first true value."""
    deadline = time.monotonic() + harness.TIME_LIMIT
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"timed out waiting until {what}")
        time.sleep(0.1)
    return value


class TestCase(harness.TestCase):
    """Only the partition `analysis` runs jobs, so a job that ran was given sbatch's options."""

    def start_daemon(self, *command):
        process = subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL,
                                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                                   env=harness.environment(self.scratch, **self.variables))
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def start_cluster(self):
        path = os.environ["PATH"] + ":/usr/sbin"
        daemons = [shutil.which(name, path=path) for name in ("slurmctld", "slurmd", "ip")]
        if not all(daemons):
            raise unittest.SkipTest("slurmctld, slurmd or ip is not installed")
        controller, node, ip = daemons
        harness.need("sbatch", "unshare", "nsenter")
        if os.geteuid() or self.execute("unshare", "--net", "true", status=None).returncode:
            raise unittest.SkipTest("a private Slurm cluster needs root and a network namespace")

        folder = self.scratch / "slurm"
        for name in "state", *NODES:
            (folder / name).mkdir(parents=True)
        text = CONFIGURATION.format(host=os.uname().nodename.split(".")[0], folder=folder)
        self.variables = {"SLURM_CONF": str(self.write("slurm/slurm.conf", text))}
        holder = self.start_daemon("unshare", "--net", "sleep", 3600)
        namespace = f"/proc/{holder.pid}/ns/net"
        wait_until(lambda: os.readlink(namespace) != os.readlink("/proc/self/ns/net"), "unshared")
        self.inside = "nsenter", f"--net={namespace}"
        self.in_cluster(ip, "link", "set", "lo", "up")
        # getaddrinfo() gives no IPv4 address unless the host has one other than 127.0.0.1.
        self.in_cluster(ip, "address", "add", "127.0.0.2/8", "dev", "lo")
        self.start_daemon(*self.inside, controller, "-D")
        for name in NODES:
            self.start_daemon(*self.inside, node, "-D", "-N", name)
        self.addCleanup(self.cancel_jobs)
        wait_until(lambda: self.in_cluster("sinfo", "-h", "-N", "-p", "analysis", "-o", "%t",
                                           status=None).stdout.split() == ["idle"] * len(NODES),
                   "both nodes are idle")

    def in_cluster(self, *command, env=None, **options):
        return self.execute(*self.inside, *command, env={**self.variables, **(env or {})},
                            **options)

    def queue(self):
        return self.in_cluster("squeue", "-h", "-o", "%i").stdout.split()

    def cancel_jobs(self):
        self.in_cluster("scancel", "--user=root", status=None)
        wait_until(lambda: not self.queue(), "the queue is empty")
