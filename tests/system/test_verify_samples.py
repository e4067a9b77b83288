"""verify on samples: each rule is broken in turn, in files without checksums."""

import zlib

import h5py
import numpy as np
import pytest
from program import refused, run, write

# Layer 1 has consecutive ids and layer 2 does not. Item 3 is a leaf of layer 1.
TREE = {
    "travel": [[1, 30], [1, 40], [2, 55], [3, 0]],
    "layer": [1, 2, 3, 30, 40, 55, 60],
    "layer_offset": [0, 3, 7],
    "weights": [1.0, 1, 1, 1, 1, 1, 1, 0],
}
COMPACT = {
    "items": [0, 3, 2],
    "out": [[1, 2, 30, 55, 40], [3, 1, 0, 0, 0], [2, 3, 55, 60, 30]],
    "column_layer": [1, 1, 2, 2, 2],
    "column_label": [1, 0, 1, 0, 0],
}
COORDS = {"coords": [[0, 7], [3, 1], [2, 2]]}
MASK = (np.array(COMPACT["out"]) != 0).astype(np.uint8)
FULL = COMPACT | {"mask": MASK, "labels": MASK & np.uint8(COMPACT["column_label"])}


@pytest.fixture
def with_tree():
    return ["verify", "in.h5", "--tree", write("tree.h5", **TREE)]


def changed(name, place, value):
    array = np.array(FULL[name])
    array[place] = value
    return {name: array}


@pytest.mark.parametrize("datasets", [FULL, COMPACT, COMPACT | {"offsets_0": [0, 0, 3]}, FULL | COORDS])
def test_good_samples_pass(with_tree, datasets):
    write("in.h5", **datasets)
    assert "every rule holds" in run(*with_tree).stdout
    assert "--tree checks the nodes too" in run("verify", "in.h5").stdout


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (changed("out", (2, 2), 40), "row 2: column 2 (item 2, layer 2) holds 40, which is not the item's node"),
        (changed("out", (0, 1), 4), "row 0: column 1 (item 0, layer 1) holds 4, which is not a node of that layer"),
        (changed("out", (0, 3), 31), "holds 31, which is not a node of that layer"),
        (changed("out", (0, 3), 3), "holds 3, which is not a node of that layer"),
        (changed("out", (1, slice(2, 5)), [30, 40, 55]), "holds 30, but the item's path has no node in that layer"),
        (changed("out", (2, slice(2, 5)), 0), "holds 0, but the item's path has a node in that layer"),
        (changed("items", 1, 4), "row 1: the tree has no item 4"),
        (changed("column_layer", slice(2, 5), 3), "column 2 is of layer 3, but only 1..2 can be there"),
        ({"column_label": [0] * 5}, "holds 1, which is the item's own node, as a negative"),
    ],
)
def test_rules_that_need_the_tree(with_tree, change, words):
    write("in.h5", **COMPACT | change)
    run("verify", "in.h5")
    assert words in refused(*with_tree)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (changed("out", (2, 4), 60), "/out: row 2: column 4 (item 2, layer 2) holds 60, for the second time"),
        (changed("out", (0, 4), 0), "holds 0, but the item's path has a node in that layer"),
        (changed("out", (1, 4), 30), "holds 30, but the item's path has no node in that layer"),
        (changed("mask", (1, 3), 1), "row 1: column 3 has label 0 and mask 1, but holding 0 calls for 0 and 0"),
        (changed("labels", (2, 2), 0), "row 2: column 2 has label 0 and mask 1, but holding 55 calls for 1 and 1"),
        (changed("column_layer", 4, 1), "column 4 is of layer 1"),
        (changed("column_label", 2, 0), "column 2 has the label 0, but its place calls for 1"),
        ({"items": [0, 3]}, "/items: has 2 rows, but in.h5:/out has 3"),
        ({"mask": MASK[:, :4]}, "/mask: has 4 columns"),
        ({"coords": [[0, 0]]}, "/coords: has 1 rows"),
        ({"coords": [[0, 0], [0, 3], [1, 3]]}, "row 2: its item 2 is none of its `coords`"),
        ({"coords": [[0, 0], [-1, 3], [1, 2]]}, "row 1: its entry in `coords` is -1 on axis 0"),
        ({"column_label": [1, 0]}, "/column_label: has length 2"),
        ({"offsets_0": [0, 4, 3]}, "/offsets_0: "),
    ],
)
def test_rules_that_need_no_tree(with_tree, change, words):
    write("in.h5", **FULL | change)
    assert words in refused("verify", "in.h5")
    assert words in refused(*with_tree)


def test_attributes_tie_samples_to_their_tree(with_tree):
    write("in.h5", {"tree_fingerprint": 1}, **FULL)
    assert "was drawn from another tree" in refused(*with_tree)
    write("in.h5", {"weighted": True}, **FULL)
    assert "holds 60, whose weight is 0" in refused(*with_tree)
    write("in.h5", {"negatives": [1, 3]}, **FULL)
    assert "layer 2 has 3 columns, but the attribute `negatives` calls for 4" in refused(*with_tree)
    write("in.h5", **TREE)
    assert "holds no samples" in refused(*with_tree)


@pytest.mark.parametrize(
    "options",
    [[], ["--no-positive", "--compact"], ["--start-layer", 4, "--dtype", "int64", "--compress"], ["--weighted"]],
)
def test_what_sample_writes_passes_until_a_late_row_repeats_a_node(options):
    run("generate", "tree", "--items", 300, "--scattered", "--skew", 1, "-o", "tree.h5")
    write("items.h5", values=np.arange(3000) % 300, lengths_0=[1000, 0, 2000])
    run("sample", "items.h5", "--tree", "tree.h5", "--negatives", 20, *options, "-o", "in.h5")
    assert "every rule holds" in run("verify", "in.h5", "--tree", "tree.h5").stdout
    with h5py.File("in.h5", "r+") as file:
        out = file["out"]
        out[2990:, -1] = out[2990:, -5]
        out.attrs["crc32"] = zlib.crc32(out[:])
    message = refused("verify", "in.h5", "--tree", "tree.h5", "--threads", 3)
    assert "row 2990: " in message
    assert "for the second time" in message
