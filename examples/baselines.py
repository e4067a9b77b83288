"""What the tutorial has to beat: the most popular items, and item kNN with settings chosen on validation users."""

import itertools
import sys
from collections.abc import Iterator

import numpy as np
import treeslice as ts
from tutorial import TOP, report

GRID = {
    "alpha": [0.3, 0.5, 0.7, 0.9],  # the power of a candidate's count that divides a similarity; 0.5 is the cosine
    "shrink": [0.01, 20, 100],
    "neighbours": [20, 100, 500, np.inf],
    "decay": [0.7, 0.85, 0.95, 1.0],  # a history item's weight over that of the next
}


def matrix(lists: ts.Ragged, item_ids: np.ndarray, decay: float = 1.0) -> np.ndarray:
    rows = np.repeat(np.arange(len(lists.offsets) - 1), np.diff(lists.offsets))
    ages = lists.offsets[rows + 1] - 1 - np.arange(len(rows))
    weights = np.zeros((len(lists.offsets) - 1, len(item_ids)), np.float32)
    weights[rows, np.searchsorted(item_ids, lists.values)] = np.maximum(decay**ages, 1e-20)  # no slow subnormals
    return weights


def best_unseen(scores: np.ndarray, seen: np.ndarray, item_ids: np.ndarray) -> np.ndarray:
    costs = np.where(seen, np.inf, -scores)
    best = np.argpartition(costs, TOP, axis=1)[:, :TOP]
    return item_ids[np.take_along_axis(best, np.take_along_axis(costs, best, 1).argsort(1), 1)]


def knn(train: ts.Events, test: ts.HeldOut, grid: dict[str, list]) -> Iterator[tuple[dict[str, float], np.ndarray]]:
    """Each combination of settings, with the items that it recommends."""
    item_ids = np.asarray(train.item_ids)
    users, seen = matrix(ts.Ragged(train.values, train.offsets), item_ids), matrix(test.seen, item_ids) > 0
    counts, used = users.sum(0), seen.any(0)
    together = users[:, used].T @ users
    histories = {decay: matrix(test.seen, item_ids, decay)[:, used] for decay in grid["decay"]}
    for alpha, shrink in itertools.product(grid["alpha"], grid["shrink"]):
        similarity = together / (np.outer(counts[used] ** (1 - alpha), counts**alpha) + shrink)
        ranked = np.sort(similarity, axis=1)
        for neighbours in grid["neighbours"]:
            nearest = similarity * (similarity >= ranked[:, -min(neighbours, len(counts)), None])
            for decay, history in histories.items():
                settings = {"alpha": alpha, "shrink": shrink, "neighbours": neighbours, "decay": decay}
                yield settings, best_unseen(history @ nearest, seen, item_ids)


if __name__ == "__main__":
    train, test = ts.Events.load(sys.argv[1]).split(users=100)
    item_ids, counts = np.asarray(train.item_ids), np.asarray(train.item_counts)
    report("most popular", best_unseen(counts, matrix(test.seen, item_ids) > 0, item_ids), test)
    rest, validation = train.split(users=100)
    chosen, items = max(knn(rest, validation, GRID), key=lambda tried: ts.metrics(tried[1], validation.truth)["recall"])
    print("chosen:", chosen)
    report("item kNN on the validation users", items, validation)
    _, items = next(knn(train, test, {name: [value] for name, value in chosen.items()}))
    report("item kNN", items, test)
