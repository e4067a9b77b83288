"""The recall and precision of giving every test user the K items that are most often a target in training.

python popular.py EXAMPLES TEST K
"""

import sys

import h5py
import numpy as np


def main(examples_path: str, test_path: str, top: int) -> None:
    with h5py.File(examples_path) as examples, h5py.File(test_path) as test:
        items, counts = np.unique(examples["target"], return_counts=True)
        truths = [set(truth) for truth in np.split(test["truth/values"][:], test["truth/offsets_0"][1:-1])]
    popular = set(items[np.argsort(-counts, kind="stable")[:top]])
    recall = np.mean([len(popular & truth) / len(truth) for truth in truths if truth])
    precision = np.mean([len(popular & truth) / top for truth in truths if truth])
    print(f"recall@{top} {recall:.4f}, precision@{top} {precision:.4f}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
