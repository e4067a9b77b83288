"""Trains the tutorial's model for one more epoch: on the same tree, and on one whose items JTM's method has moved."""

import copy

import numpy as np
import torch
import treeslice as ts
from tutorial import DIM, HISTORY, NEGATIVES, Model, build_tree, fit, recommend, report, set_up


@torch.no_grad()
def reassign(model: Model, tree: ts.Tree, train: ts.Events) -> tuple[Model, ts.Tree]:
    """Moves each item to where the queries of its examples score highest. It takes its leaf's values with it."""
    item_ids = np.asarray(train.item_ids)
    queries = np.zeros((len(item_ids), DIM + 1), np.float32)
    for batch in ts.Batches(train, tree, HISTORY, negatives=0):
        rows = np.searchsorted(item_ids, batch["target"])
        np.add.at(queries, rows, model.query(torch.from_numpy(batch["history"])).numpy())
    new_tree = tree.with_embeddings(model.table().numpy()).reassign(queries, train)
    print(f"moved {new_tree.report['moved']} of {tree.items} items")
    new_model = copy.deepcopy(model)
    for table in (new_model.nodes.weight, new_model.bias.weight):
        table[new_tree.leaves(item_ids)] = table[tree.leaves(item_ids)]
    return new_model, new_tree


if __name__ == "__main__":
    options, train, test = set_up(__doc__)
    tree = build_tree(train)
    model = Model(tree)
    fit(model, ts.Batches(train, tree, HISTORY, NEGATIVES, batch_size=256, seed=options.seed), range(options.epochs))
    versions = {"same tree": (model, tree), "reassigned": reassign(model, tree, train)}
    for name, (model, tree) in versions.items():
        batches = ts.Batches(train, tree, HISTORY, NEGATIVES, batch_size=256, seed=options.seed)
        fit(model, batches, range(options.epochs, options.epochs + 1))
        report(name, recommend(model, tree, test), test)
