"""The tutorial with a model like JTM's, in which each node attends to the history's ancestors in its own layer."""

import numpy as np
import torch
import treeslice as ts
from torch import Tensor, nn
from tutorial import DIM, HISTORY, NEGATIVES, TOP, NodeModel, build_tree, fit, report, set_up


class Attention(NodeModel):
    def __init__(self, tree: ts.Tree) -> None:
        super().__init__(tree)
        self.widths = np.unique(tree.columns(NEGATIVES)[0], return_counts=True)[1].tolist()
        self.key = nn.Linear(DIM, DIM, bias=False)
        self.position_bias = nn.Parameter(torch.linspace(-3, 0, HISTORY).repeat(tree.layers, 1))
        self.head = nn.Sequential(nn.Linear(2 * DIM, DIM), nn.ReLU(), nn.Linear(DIM, 1))

    def score(self, layer: int, nodes: Tensor, ancestors: Tensor) -> Tensor:
        """Scores [b, n] nodes against [b, HISTORY] ancestors, all of one layer, which counts from 0 here."""
        candidates, history = self.nodes(nodes), self.nodes(ancestors)
        position = self.position_bias[layer].masked_fill(ancestors == 0, -torch.inf)[:, None]
        attended = (candidates @ self.key(history).mT + position).softmax(2) @ history
        match = attended * candidates
        return (self.head(torch.cat([match, attended], 2)) + self.bias(nodes)).squeeze(2) + 8 * match.sum(2)

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        layers = enumerate(batch["nodes"].split(self.widths, 1))
        return torch.cat([self.score(layer, nodes, batch["ancestors"][:, layer]) for layer, nodes in layers], 1)


@torch.no_grad()
def recommend(model: Attention, tree: ts.Tree, test: ts.HeldOut) -> np.ndarray:
    leaves = tree.leaves(test.history).padded(HISTORY)
    ancestors = [tree.ancestors(leaves, layer + 1) for layer in range(tree.layers)]

    def score(query: np.ndarray, node: np.ndarray) -> np.ndarray:
        layer = int(np.searchsorted(tree.layer_offset, node[0])) - 1  # a call's nodes are all of one layer
        return model.score(layer, torch.tensor(node)[:, None], torch.tensor(ancestors[layer][query]))[:, 0].numpy()

    items, _ = tree.search(score, queries=len(leaves), top=TOP, exclude=test.seen, block=16)
    return items


if __name__ == "__main__":
    options, train, test = set_up(__doc__, epochs=2)
    tree = build_tree(train)
    model = Attention(tree)
    batches = ts.Batches(train, tree, HISTORY, NEGATIVES, batch_size=256, seed=options.seed, ancestors=True)
    fit(model, batches, range(options.epochs))
    report("attention", recommend(model, tree, test), test)
