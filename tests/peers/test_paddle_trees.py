"""Paddle's own tdm_sampler, tdm_child and TreeIndex load what `tree export` writes."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from program import read, run, write
from trees import UNEVEN, build_tree

paddle = pytest.importorskip("paddle")

PADDLE_2 = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "treeslice" / "paddle2" / "bin" / "python"
INT64 = 3  # as tdm_sampler numbers its output types


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=[2, 3, "uneven"])
def exported(request):
    """A tree's datasets, once it has been exported to the folder `paddle`."""
    tree = read(write("tree.h5", **UNEVEN)) if request.param == "uneven" else build_tree(branch=request.param)[0]
    run("tree", "export", "tree.h5", "--format", "paddle", "-o", "paddle")
    return tree


def tensor(name):
    return paddle.to_tensor(np.load(Path("paddle") / name))


def test_tdm_sampler_draws_from_the_exported_arrays(exported):
    layers = [[int(node) for node in line.split(",")] for line in Path("paddle/layer_list.txt").read_text().split()]
    offsets = np.cumsum([0, *map(len, layers)]).tolist()
    rows = paddle.arange(len(exported["travel"])).reshape([-1, 1])
    nodes = paddle.to_tensor(np.concatenate(layers)).reshape([-1, 1])
    arguments = (True, [1] * len(layers), offsets, 7, INT64)
    out, _, mask = (
        part.numpy() for part in paddle._C_ops.tdm_sampler(rows, tensor("travel_list.npy"), nodes, *arguments)
    )
    own_ids = np.array([0, *exported["layer"]])
    np.testing.assert_array_equal(own_ids[out[:, ::2]], exported["travel"])
    np.testing.assert_array_equal(mask[:, ::2], exported["travel"] != 0)
    for layer, members in enumerate(layers):
        positives, negatives = out[mask[:, 2 * layer] == 1, 2 * layer : 2 * layer + 2].T
        assert np.isin(negatives, members).all()
        assert (negatives != positives).all()


def test_tdm_child_agrees_with_tree_children(exported):
    info = tensor("tree_info.npy")
    nodes = np.arange(1, len(exported["layer"]) + 1)  # Paddle gives the root no children
    np.save("nodes.npy", nodes)
    run("tree", "children", "nodes.npy", "--tree", "paddle", "-o", "children.h5")
    ours = read("children.h5")
    found = paddle._C_ops.tdm_child(paddle.to_tensor(nodes[:, None]), info, info.shape[1] - 3, paddle.int64)
    children, leaf_mask = (part.numpy().reshape(len(nodes), -1) for part in found)
    np.testing.assert_array_equal(ours["children"], children)
    first_path = np.load("paddle/travel_list.npy")[0]
    first_leaf = first_path[first_path > 0][-1]  # which Paddle takes for an inner node, since its item is 0
    np.testing.assert_array_equal(ours["leaf_mask"], leaf_mask | (children == first_leaf))


@pytest.mark.skipif(not PADDLE_2.exists(), reason="no environment of Paddle 2; ./run test-peers makes it")
@pytest.mark.parametrize("branch", [2, 3])
def test_tree_index_loads_the_exported_pb(branch):
    tree, _ = build_tree(branch=branch)
    run("tree", "export", "tree.h5", "--format", "paddle-pb", "-o", "tree.pb")
    script = Path(__file__).with_name("paddle_tree_index.py")
    found = json.loads(subprocess.check_output([PADDLE_2, script, "tree.pb"]))
    nodes = 1 + len(tree["layer"])
    assert found["sizes"] == [1 + tree["travel"].shape[1], branch, nodes, nodes]
    assert sorted(found["paths"]) == sorted(tree["travel"].tolist())
    assert set(found["weights"]) == {1}
    if branch == 2:
        assert found["layers"] == [layer.tolist() for layer in np.split(tree["layer"], tree["layer_offset"][1:-1])]
