"""Submitting the project's job scripts and following them."""

import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from program import ROOT


def wait_until(condition, what):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}\n{logs()}"
        time.sleep(0.02)


def logs():
    return "".join(path.read_text() for path in sorted(Path().glob("slurm-*.out")))


@dataclass
class Slurm:
    env: dict

    def ask(self, *words, **variables):
        env = self.env | {name: str(value) for name, value in variables.items()}
        return subprocess.check_output([str(word) for word in words], env=env, text=True).strip()

    def submit(self, script, *arguments, resources=(), **variables):
        """Submits a script of slurm/ as it stands, cut down to these nodes, and returns the job's id."""
        sbatch = ["sbatch", "--parsable", "--ntasks-per-node=1", "--cpus-per-task=2", *resources]
        return self.ask(*sbatch, ROOT / "slurm" / script, *arguments, **variables)

    def finish(self, job, state="COMPLETED"):
        """Waits for a job, or all tasks of an array, and asserts how it ended."""
        wait_until(lambda: not self.ask("squeue", "--noheader", "--format=%i"), f"job {job}")
        assert set(self.ask("squeue", "--noheader", "--states=all", "--format=%T", "--jobs", job).split()) == {state}, (
            logs()
        )
