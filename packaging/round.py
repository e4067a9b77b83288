"""Tries an installed package on events.h5: it trains a bias for each node, searches by it, and writes trained.h5."""

import numpy as np
import treeslice as ts

train, test = ts.Events.load("events.h5").split(last=1)
tree = ts.Tree.by_category(train)
batches = ts.Batches(train, tree, history=10, negatives=4)
positives = np.zeros(tree.nodes + 1)
for batch in batches:
    np.add.at(positives, batch["nodes"][:, batches.column_label == 1], 1)

trained = tree.with_embeddings(positives[:, None])
trained.save("trained.h5")
items, _ = trained.search(np.ones((len(test.user), 1)), top=50, beam=200, exclude=test.seen)
recall = ts.metrics(items, test.truth)["recall"]
print(f"{ts.__file__}: {batches.examples} examples, recall@50 {recall:.3f}")
if not recall > 50 / tree.items:
    raise SystemExit("that is no better than chance")
