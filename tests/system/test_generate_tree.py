"""generate tree and generate items."""

import numpy as np
import pytest
from program import on_every_partition, read, run


def generate(*arguments):
    run("generate", *arguments, "-o", "made.h5", "--force")
    return read("made.h5")


@pytest.mark.parametrize(
    ("items", "branch", "sizes"),
    [(1, 2, [1]), (2, 5, [2]), (8, 2, [2, 4, 8]), (9, 2, [2, 4, 8, 9]), (50, 4, [4, 16, 50])],
)
def test_a_tree_is_balanced_and_each_node_has_one_parent(items, branch, sizes):
    tree = generate("tree", "--items", items, "--branch", branch)
    assert np.diff(tree["layer_offset"]).tolist() == sizes
    paths = np.c_[np.zeros(items, int), tree["travel"]]
    for layer, ids in enumerate(np.split(tree["layer"], tree["layer_offset"][1:-1])):
        parents, children = np.unique(paths[:, layer : layer + 2], axis=0).T
        assert children.tolist() == ids.tolist()
        assert np.unique(parents, return_counts=True)[1].max() <= branch
        assert np.ptp(np.unique(paths[:, layer + 1], return_counts=True)[1]) <= 1


def test_a_scattered_tree_with_weights_is_the_same_on_every_partition():
    tree = on_every_partition("generate", "tree", "--items", 300, "--scattered", "--skew", 1.5, "--seed", 4)
    plain = generate("tree", "--items", 300, "--seed", 4)
    assert len(set(tree["layer"])) == len(plain["layer"])
    assert 0 < tree["layer"].min() < 2**30 < tree["layer"].max()
    assert (tree["travel"] == tree["layer"][plain["travel"] - 1]).all()
    leaves = tree["weights"][plain["travel"][:, -1]]
    sums = np.bincount(plain["travel"].ravel(), leaves.repeat(plain["travel"].shape[1]))
    np.testing.assert_allclose(tree["weights"], np.r_[leaves.sum(), sums[1:]])
    assert (generate("tree", "--items", 300)["travel"] != plain["travel"]).any()


def test_items_are_seeded_and_as_skewed_as_asked():
    options = ["items", "--count", 5000, "--items", 100]
    even = on_every_partition("generate", *options)["items"]
    assert set(even) == set(range(100))
    assert (generate(*options, "--seed", 1)["items"] != even).any()
    assert np.mean(even < 9) == pytest.approx(0.09, abs=0.02)
    assert np.mean(generate(*options, "--skew", 1)["items"] < 9) == pytest.approx(0.5, abs=0.03)
