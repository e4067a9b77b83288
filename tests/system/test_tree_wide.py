"""Trees with many children a node, and the semantic ids that they give."""

import json

import numpy as np
import pytest
from program import on_every_partition, read, refused, run, write
from trees import UNEVEN, build_tree, children_of, random_vectors


def build(vectors, branch):
    np.save("items.npy", np.asarray(vectors, "f4"))
    run("tree", "build", "items.npy", "--method", "kmeans", "--branch", branch, "-o", "out.h5", "--force")
    return read("out.h5")


def test_each_layer_has_its_own_branching_and_the_last_repeats():
    tree, vectors = build_tree(500, branch="7,2,4")
    assert list(np.diff(tree["layer_offset"])) == [7, 14, 56, 224, 500]
    assert "codes" not in tree
    for node, children in children_of(tree).items():
        below = (tree["travel"] == node).any(1) | (node == 0)
        assert tree["weights"][node] == below.sum()
        assert not children or np.ptp(tree["weights"][children]) <= 1
        np.testing.assert_allclose(tree["embeddings"][node], vectors[below].mean(0), atol=1e-5)
    assert "--branch: is 1, but must be in 2.." in refused(
        "tree", "build", "items.h5", "--method", "kmeans", "--branch", "4,1", "-o", "out.h5", status=2
    )


def test_balanced_clusters_are_nearly_as_tight_as_those_of_lloyd_s_method():
    vectors = random_vectors(8000, 16)
    centres = vectors[:40]
    for _ in range(25):
        nearest = ((centres**2).sum(1) - 2 * vectors @ centres.T).argmin(1)
        centres = np.array([vectors[nearest == cluster].mean(0) for cluster in range(40)])
    assert build(vectors, 40)["mean_squared_distance"][1] < 1.01 * ((vectors - centres[nearest]) ** 2).sum(1).mean()


@pytest.mark.parametrize(("scale", "shift", "outlier"), [(1e-18, 0, 1), (1e15, 0, 1), (1, 1e5, 1), (1, 0, 1e12)])
def test_planted_clusters_are_found_at_any_scale_and_beside_an_outlier(scale, shift, outlier):
    cluster = np.arange(1200) % 20
    vectors = (random_vectors(1200, 9) + 20 * random_vectors(20, 9, seed=5)[cluster]) * scale + shift
    vectors[0] *= outlier
    first = build(vectors, 20)["travel"][:, 0]
    together = np.bincount(first * 20 + cluster)
    assert together[together > 30].sum() >= 1190


@pytest.mark.parametrize(("distinct", "branch"), [(1, 30), (3, 30), (3000, 1100)])
def test_equal_vectors_and_very_many_children_give_a_balanced_tree(distinct, branch):
    tree = build(3e37 * random_vectors(distinct, 3)[np.arange(3000) ** 2 % 3001 % distinct], branch)
    assert len(set(tree["travel"][:, -1])) == 3000
    assert np.ptp(np.bincount(tree["travel"][:, 0])[1:]) <= 1


def test_all_layers_give_each_item_s_path_or_its_digits():
    write("tree.h5", **UNEVEN)
    write("bags.h5", values=[77, 500, 12, 1000, 3], offsets_0=[0, 2, 5])
    mapping = ("tree", "map", "bags.h5", "--tree", "tree.h5", "--layer", "all")
    paths = on_every_partition(*mapping, partitions=[])
    assert paths["values"].tolist() == [[70, 5, 61], [10, 0, 0], [40, 33, 2], [70, 90, 0], [70, 5, 8]]
    assert paths["offsets_0"].tolist() == [0, 2, 5]
    digits = on_every_partition(*mapping, "--digits", partitions=[(2, ["--batch-size", "1K"])])
    assert digits["values"].tolist() == [[0, 0, 1], [1, -1, -1], [2, 0, 0], [0, 1, -1], [0, 0, 0]]
    run("verify", "whole.h5")
    assert "--digits needs --layer all" in refused(*mapping[:-2], "--digits", "-o", "out.h5", status=2)


def test_info_counts_each_layer_s_nodes_without_weight():
    write("tree.h5", **UNEVEN, weights=[3, 2, 1, 0, 2, 0, 0, 2, 0, 0])
    [tree] = json.loads(run("info", "tree.h5", "--json").stdout)["objects"]
    assert [layer["without_weight"] for layer in tree["layers"]] == [1, 2, 2]
