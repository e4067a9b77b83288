"""Trees for the tests of the tree commands, and plain Python models of what those commands compute."""

from itertools import pairwise

import numpy as np
from program import read, run, write

# Scattered ids, a leaf in every layer, a node with three children and one with a single child.
UNEVEN = {
    "layer": [70, 10, 40, 5, 90, 33, 8, 61, 2],
    "layer_offset": [0, 3, 6, 9],
    "travel": [[10, 0, 0], [70, 5, 8], [70, 5, 61], [70, 90, 0], [40, 33, 2]],
    "item_ids": [500, 3, 77, 1000, 12],
}


def random_vectors(rows, dim, seed=0):
    return np.random.default_rng(seed).standard_normal((rows, dim), np.float32)


def build_tree(items=100, dim=6, branch=2, path="tree.h5"):
    """Builds a k-means tree over scattered ids in no order, and returns its datasets and the items' vectors."""
    vectors = random_vectors(items, dim)
    write("items.h5", vectors=vectors, item_ids=np.random.default_rng(1).permutation(items) * 7 + 3)
    run("tree", "build", "items.h5", "--method", "kmeans", "--branch", branch, "-o", path, "--force")
    return read(path), vectors


def children_of(tree, root=0):
    """Each node's children, in layer order."""
    order = list(tree["layer"])
    children = {node: set() for node in [root, *order]}
    for path in tree["travel"]:
        nodes = [root, *(node for node in path if node)]
        for parent, child in pairwise(nodes):
            children[parent].add(child)
    return {node: sorted(below, key=order.index) for node, below in children.items()}


def leaves_of(tree):
    """Each item's leaf."""
    items = tree.get("item_ids", range(len(tree["travel"])))
    return {item: [node for node in path if node][-1] for item, path in zip(items, tree["travel"], strict=True)}


def groups_of(tree):
    """Each layer's sets of items: a tree's structure, whatever its nodes are called and however its rows are sorted."""
    items, travel = np.asarray(tree["item_ids"]), np.asarray(tree["travel"])
    return [{frozenset(items[nodes == node]) for node in set(nodes) - {0}} for nodes in travel.T]
