"""Batches under PyTorch's DataLoader and torchrun."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from library import ts
from test_pytorch import PYTHON

SCRIPT = Path(__file__).with_name("pytorch_loader.py")

pytestmark = pytest.mark.skipif(not PYTHON.exists(), reason="no torch environment; ./run test-peers makes it")


@pytest.fixture(autouse=True)
def events(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ts.Events.from_arrays(np.arange(321) % 10, np.arange(321) % 37).save("events.h5")


def test_workers_follow_the_epoch():
    subprocess.run([PYTHON, SCRIPT], check=True, timeout=120)


def test_two_ranks_see_each_example_once():
    torchrun = [
        PYTHON,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        "--master-port=29500",
    ]
    # torchrun's store listens on every interface, so the test has a network of its own, with only loopback in it.
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    subprocess.run(
        [*isolated, *torchrun, SCRIPT], env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, check=True, timeout=120
    )
