"""Two jobs for testing the engine: `sample`, whose output's size is known at the start, and `slice`, whose is not."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from program import LOOPBACK, command_line, launch, write

ENTRIES = 200_000
LAYERS = 10


def sample_job(items=ENTRIES // 10):
    sizes = 2 ** np.arange(1, LAYERS + 1)
    travel = sizes - 1 + (np.arange(2**LAYERS)[:, None] >> np.arange(LAYERS)[::-1])
    write("tree.h5", travel=travel, layer=np.arange(1, sizes.sum() + 1), layer_offset=np.cumsum([0, *sizes]))
    write("in.h5", items=np.random.default_rng(1).integers(2**LAYERS, size=items))
    return ["sample", "in.h5", "--tree", "tree.h5", "--negatives", 3]


def slice_job():
    random = np.random.default_rng(2)
    indices = random.integers(1000, size=(2, ENTRIES))
    write("in.h5", {"shape": [1000, 1000]}, indices=indices, values=random.random(ENTRIES))
    return ["slice", "in.h5", "--select", "100:,:900"]


def wait_for(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@contextmanager
def under_way(job, *options, ranks=None):
    """A run into out.h5 that has made its first checkpoint, and has thousands more to sync before it ends."""
    slowly = ["--batch-size", 64, "--checkpoint-every", 0, "--threads", 1]
    with subprocess.Popen(
        command_line(*job, *slowly, *options, "-o", "out.h5", ranks=ranks),
        env=os.environ | LOOPBACK,
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            wait_for(lambda: Path("out.h5.checkpoint").exists() or process.poll() is not None)
            assert process.poll() is None, process.stderr.read()
            yield process
        finally:
            process.terminate()


def process_of(launcher, rank):
    """The id of one of mpirun's ranks."""
    children = " ".join(path.read_text() for path in Path(f"/proc/{launcher.pid}/task").glob("*/children"))
    wanted = f"OMPI_COMM_WORLD_RANK={rank}".encode()
    return next(int(i) for i in children.split() if wanted in Path(f"/proc/{i}/environ").read_bytes().split(b"\0"))


def status_of(process):
    process.communicate(timeout=100)
    return process.returncode


def has_ended(process_id):
    with suppress(OSError):
        return all("State:\tZ" in path.read_text() for path in Path(f"/proc/{process_id}/task").glob("*/status"))


def kill_rank(launcher, victim):
    """Kills one of two ranks and returns mpirun's status. It also waits for the ranks, which mpirun does not."""
    ranks = [process_of(launcher, rank) for rank in range(2)]
    os.kill(ranks[victim], signal.SIGKILL)
    status = status_of(launcher)
    wait_for(lambda: all(map(has_ended, ranks)))
    return status


@contextmanager
def suspended(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def strace(*options, output=os.devnull):
    """The words that run a command under strace, where leaks cannot be checked. Skips the test if strace cannot run."""
    if not shutil.which("strace") or launch("strace", "true").returncode:
        pytest.skip("strace cannot run here")
    return ["strace", "-o", output, "-E", "LSAN_OPTIONS=detect_leaks=0", *options]
