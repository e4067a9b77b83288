"""Trains a small two-tower model on treeslice's samples, and writes its node embeddings and test users' queries.

    python train.py SAMPLES HISTORY TEST_HISTORY TREE MODEL

SAMPLES is from `sample`. HISTORY and TEST_HISTORY are from `tree map`. TREE is from `tree build`, whose node ids are
rows of an embedding table. docs/tutorial.md has the commands.
"""

import sys
from collections.abc import Iterator

import h5py
import numpy as np
import torch
from torch import Tensor, nn

DIM, EPOCHS, BATCH = 32, 4, 512
BLOCK, BLOCKS_IN_MEMORY = 1024, 64  # examples read at once, and how many such blocks are shuffled together


def histories(file: h5py.File, first: int, count: int) -> Tensor:
    """Some histories as rows of leaves, padded with 0."""
    offsets = file["offsets_0"][first : first + count + 1]
    leaves = torch.from_numpy(file["values"][offsets[0] : offsets[-1]]).long()
    return nn.utils.rnn.pad_sequence(list(leaves.split(np.diff(offsets).tolist())), batch_first=True)


def batches(samples: h5py.File, history: h5py.File) -> Iterator[tuple[Tensor, Tensor]]:
    """One epoch. Blocks are read in random order and shuffled in groups, so the files may be larger than memory."""
    starts = torch.arange(0, len(samples["out"]), BLOCK)
    for group in starts[torch.randperm(len(starts))].split(BLOCKS_IN_MEMORY):
        nodes = torch.cat([torch.from_numpy(samples["out"][at : at + BLOCK]).long() for at in group.tolist()])
        blocks = [histories(history, at, BLOCK) for at in group.tolist()]
        width = max(block.shape[1] for block in blocks)
        past = torch.cat([nn.functional.pad(block, (0, width - block.shape[1])) for block in blocks])
        for rows in torch.randperm(len(nodes)).split(BATCH):
            yield past[rows], nodes[rows]


class Model(nn.Module):
    """A node's score is the inner product of its embedding and the user's query, which is what `retrieve` ranks by."""

    def __init__(self, nodes: int) -> None:
        super().__init__()
        self.nodes = nn.Embedding(nodes, DIM)
        self.watched = nn.EmbeddingBag(nodes, DIM, mode="mean", padding_idx=0)
        self.mix = nn.Linear(DIM, DIM)
        nn.init.normal_(self.nodes.weight, std=0.01)
        nn.init.normal_(self.watched.weight, std=0.1)

    def query(self, past: Tensor) -> Tensor:
        queries: Tensor = self.mix(self.watched(past))
        return queries

    def loss(self, past: Tensor, nodes: Tensor, layer_widths: list[int]) -> Tensor:
        """A softmax in each layer, whose first column is the positive."""
        scores = (self.nodes(nodes) * self.query(past)[:, None]).sum(2)
        return -torch.stack([layer.log_softmax(1)[:, 0].mean() for layer in scores.split(layer_widths, 1)]).mean()


def main(samples_path: str, history_path: str, test_path: str, tree_path: str, model_path: str) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    with h5py.File(tree_path) as tree:
        model = Model(1 + len(tree["layer"]))
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.01, weight_decay=0.1, fused=True)

    with h5py.File(samples_path) as samples, h5py.File(history_path) as history:
        layer_widths = np.unique(samples["column_layer"], return_counts=True)[1].tolist()
        for epoch in range(EPOCHS):
            losses = []
            for past, nodes in batches(samples, history):
                loss = model.loss(past, nodes, layer_widths)
                optimizer.zero_grad()
                torch.autograd.backward(loss)
                optimizer.step()
                losses.append(loss.item())
            print(f"epoch {epoch + 1}: loss {np.mean(losses):.4f}")

    with h5py.File(test_path) as test, h5py.File(model_path, "w") as out, torch.no_grad():
        out["nodes"] = model.nodes.weight.numpy(force=True)
        out["queries"] = model.query(histories(test, 0, len(test["offsets_0"]) - 1)).numpy()


if __name__ == "__main__":
    main(*sys.argv[1:])
