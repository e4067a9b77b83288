"""A private two-node Slurm for the length of the tests. `./run test-cluster` provides the namespaces that it needs."""

import getpass
import os
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from program import LOOPBACK, PROGRAM, ROOT
from scheduler import Slurm, wait_until

CONFIGURATION = """
ClusterName=treeslice
SlurmctldHost=localhost(127.0.0.1)
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
AuthInfo=cred_expire=5
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
MailProg=/bin/true
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/controller.pid
SlurmdSpoolDir={folder}/%n
SlurmdPidFile={folder}/%n.pid
TmpFS={folder}/%n
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=16821 CPUs=4
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=16822 CPUs=4
PartitionName=all Nodes=n1,n2 Default=YES State=UP
"""


def raise_loopback():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.exit("These daemons ask for no password, so they start only through ./run test-cluster", 1)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # With 127.0.0.1 alone, getaddrinfo counts IPv4 as not configured.
    subprocess.run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"], check=True)


@pytest.fixture(scope="session")
def slurm():
    raise_loopback()
    with tempfile.TemporaryDirectory(prefix="slurm-") as folder:
        for name in ("state", "n1", "n2"):
            Path(folder, name).mkdir()
        Path(folder, "slurm.conf").write_text(CONFIGURATION.format(user=getpass.getuser(), folder=folder))
        env = {name: value for name, value in os.environ.items() if not name.startswith(("SLURM", "SBATCH"))}
        env |= LOOPBACK | {
            "SLURM_CONF": f"{folder}/slurm.conf",
            "PATH": f"{PROGRAM.parent}:{ROOT / 'slurm'}:{env['PATH']}",
            "OMPI_MCA_btl": "self,tcp",
            "OMPI_MCA_btl_tcp_if_include": "lo",
        }
        commands = (["slurmctld", "-D"], ["slurmd", "-D", "-N", "n1"], ["slurmd", "-D", "-N", "n2"])
        daemons = [subprocess.Popen(command, env=env, cwd=folder) for command in commands]
        try:
            cluster = Slurm(env)
            wait_until(lambda: cluster.ask("sinfo", "--noheader", "--format=%D %T") == "2 idle", "two idle nodes")
            yield cluster
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait(30)


@pytest.fixture(autouse=True)
def in_folder_with_spaces(tmp_path, monkeypatch):
    folder = tmp_path / "my data"
    folder.mkdir()
    monkeypatch.chdir(folder)
