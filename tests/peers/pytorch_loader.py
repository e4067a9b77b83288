"""Runs in PyTorch's environment: checks Batches under a DataLoader, or, under torchrun, across ranks."""

import os

import numpy as np
import torch
import torch.distributed as distributed
import treeslice as ts
from torch.utils.data import DataLoader


def check_workers(train, tree):
    batches = ts.Batches(train, tree, history=5, negatives=2, batch_size=50, ancestors=True)
    for method, persistent in ((None, False), ("fork", False), ("fork", True), ("spawn", True)):
        workers = {"num_workers": 2, "multiprocessing_context": method} if method else {}
        loader = DataLoader(batches, batch_size=None, persistent_workers=persistent, **workers)
        for epoch in (3, 0, 1):
            batches.set_epoch(epoch)
            for tensors, arrays in zip(loader, batches, strict=True):
                np.testing.assert_equal({name: tensor.numpy() for name, tensor in tensors.items()}, arrays)


def check_ranks(train, tree):
    distributed.init_process_group("gloo")
    batches = ts.Batches(train, tree, batch_size=50, rank=distributed.get_rank(), world_size=2)
    assert batches.examples % 100 == 1  # so the last step would leave a rank with nothing
    times = torch.zeros(batches.examples)
    for batch in DataLoader(batches, batch_size=None):
        assert len(batch["example"]) > 0
        step = torch.bincount(batch["example"], minlength=batches.examples)
        distributed.all_reduce(step)
        times += step
    assert (times == 1).all()
    distributed.destroy_process_group()


if __name__ == "__main__":
    train, _ = ts.Events.load("events.h5").split(last=1)
    (check_ranks if "RANK" in os.environ else check_workers)(train, ts.Tree.by_category(train))
