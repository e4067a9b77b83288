"""Ragged tensors as nested Python lists, the oracle for what happens to their levels."""

import numpy as np
from program import on_every_partition

FORMS = ["offsets", "lengths", "absolute"]
THREADS = [(None, ["--threads", 3, "--batch-size", "1K"])]
EXAMPLE = {"values": np.arange(9), "offsets_0": [0, 2, 3], "offsets_1": [0, 2, 5, 9]}


def random_nest(seed, count, depth, shortest=0):
    """Lists nested `depth` deep around numbers."""
    random = np.random.default_rng(seed)

    def grow(left):
        if left == 0:
            return int(random.integers(1000))
        return [grow(left - 1) for _ in range(random.integers(shortest, 5))]

    return [grow(depth) for _ in range(count)]


def datasets_of(nest, forms):
    """The datasets that hold a nest, with one form for each level."""
    lengths = []
    for _ in forms:
        lengths.append(np.array([len(sequence) for sequence in nest], np.int64))
        nest = [thing for sequence in nest for thing in sequence]
    values = np.array(nest, np.int64)
    found = {"values": np.stack([values, -values], axis=1).astype(np.float32), "weights": values / 8}
    absolute = np.arange(len(values) + 1)
    for level in reversed(range(len(forms))):
        offsets = np.concatenate([[0], np.cumsum(lengths[level])])
        absolute = absolute[offsets]
        found[f"{forms[level]}_{level}"] = [offsets, lengths[level], absolute][FORMS.index(forms[level])]
    return found


def result(*arguments):
    return on_every_partition(*arguments, partitions=THREADS)


def levels_of(found):
    return {name: value.tolist() for name, value in found.items() if name[-1].isdigit()}
