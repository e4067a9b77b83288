"""`tree map` and `tree children`."""

from pathlib import Path

import numpy as np
import pytest
from program import PARTITIONS, on_every_partition, read, refused, run, write
from trees import UNEVEN, build_tree, children_of, leaves_of


def look_up(command, source, *options):
    run("tree", command, source, "--tree", "tree.h5", *options, "-o", "out.h5", "--force")
    return read("out.h5")


@pytest.mark.parametrize("scale", [1, 10**12])
def test_items_map_to_their_leaves_and_ancestors(scale):
    travel = np.array(UNEVEN["travel"]) * scale
    write("tree.h5", **UNEVEN | {"travel": travel, "layer": np.array(UNEVEN["layer"]) * scale})
    np.save("items.npy", UNEVEN["item_ids"])
    leaves = look_up("map", "items.npy")["values"]
    assert leaves.tolist() == [leaf * scale for leaf in leaves_of(UNEVEN).values()]
    assert leaves.dtype == (np.int32 if scale == 1 else np.int64)
    for layer in (1, 2, 3):
        np.testing.assert_array_equal(look_up("map", "items.npy", "--layer", layer)["values"], travel[:, layer - 1])


def test_a_ragged_input_keeps_its_levels_on_every_partition():
    tree, _ = build_tree()
    levels = {"offsets_0": [0, 3, 3, 5], "offsets_1": [0, 0, 2500, 2501, 3000, 3000]}
    items = np.random.default_rng(0).choice(tree["item_ids"], 3000)
    write("history.h5", values=items, **levels)
    mapped = on_every_partition("tree", "map", "history.h5", "--tree", "tree.h5", partitions=PARTITIONS[::2])
    leaves = leaves_of(tree)
    assert {name: values.tolist() for name, values in mapped.items()} == levels | {"values": [leaves[i] for i in items]}


def test_children_are_the_same_on_every_partition():
    tree, _ = build_tree(branch=3)
    children, leaves = children_of(tree), list(leaves_of(tree).values())
    np.save("nodes.npy", list(children))
    found = on_every_partition("tree", "children", "nodes.npy", "--tree", "tree.h5", partitions=PARTITIONS[:2])
    assert found["children"].tolist() == [[*below, 0, 0, 0][:3] for below in children.values()]
    np.testing.assert_array_equal(found["leaf_mask"], np.isin(found["children"], leaves))


def test_the_root_has_children_the_leaf_of_item_0_is_a_leaf_and_0_is_padding():
    write("tree.h5", {"root_id": 99}, **{name: UNEVEN[name] for name in ("travel", "layer", "layer_offset")})
    found = look_up("children", write("nodes.h5", values=[99, 0, 70, 8], offsets_0=[0, 1, 4]))
    assert found["children"].tolist() == [[70, 10, 40], [0, 0, 0], [5, 90, 0], [0, 0, 0]]
    assert found["leaf_mask"].tolist() == [[0, 1, 0], [0, 0, 0], [0, 1, 0], [0, 0, 0]]
    assert found["offsets_0"].tolist() == [0, 1, 4]


def test_an_empty_list_gives_an_empty_result():
    write("tree.h5", **UNEVEN)
    np.save("none.npy", np.zeros(0, int))
    assert look_up("map", "none.npy")["values"].shape == (0,)
    assert look_up("children", "none.npy")["children"].shape == (0, 3)


def test_what_the_tree_lacks_is_refused():
    write("tree.h5", **UNEVEN)
    Path("items.txt").write_text("3 " * 2000 + "4")
    Path("nodes.txt").write_text("70 " * 2000 + "4")
    options = ["--tree", "tree.h5", "--batch-size", "2K", "-o", "out.h5"]
    assert "items.txt: entry 2000 has item 4" in refused("tree", "map", "items.txt", *options)
    assert "nodes.txt: entry 2000 has node 4" in refused("tree", "children", "nodes.txt", *options)
    assert "has 3 layers" in refused("tree", "map", "items.txt", "--layer", 4, *options)


def test_paddles_demo_children_are_those_of_its_tree_info(real_data):
    demo = real_data / "tdm" / "paddle-demo"
    info = np.load(demo / "tree_info.npy")
    np.save("nodes.npy", np.arange(len(info)))
    run("tree", "children", "nodes.npy", "--tree", demo, "-o", "out.h5")
    np.testing.assert_array_equal(read("out.h5")["children"], info[:, 3:])
