"""`tree import`, `tree export` and .pb files as --tree."""

import os
import resource
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import assert_same_datasets, read, refused, run, write
from trees import UNEVEN, build_tree, children_of, groups_of, leaves_of

FORMATS = ["paddle", "paddle-pb", "xdl-pb"]


def export(tree, form, output="exported", *options):
    run("tree", "export", tree, "--format", form, "-o", output, *options)
    return output


def imported(*tree):
    run("tree", "import", *tree, "-o", "imported.h5", "--force")
    return read("imported.h5")


def records(path):
    """The records of a .pb file, each with its length in front."""
    rest, found = Path(path).read_bytes(), []
    while rest:
        size = 4 + struct.unpack_from("<i", rest)[0]
        found.append(rest[:size])
        rest = rest[size:]
    return found


def paddle_record(key, *value):
    message = bytes([0x0A, len(key), *key.encode(), 0x12, len(value), *value])
    return struct.pack("<i", len(message)) + message


@pytest.mark.parametrize(("form", "branch"), [*((form, 2) for form in FORMATS), ("paddle", 5), ("paddle-pb", 5)])
def test_a_tree_survives_the_round_trip(form, branch):
    tree, _ = build_tree(600, branch=branch)
    back = imported(export("tree.h5", form))
    assert groups_of(back) == groups_of(tree)
    if form != "xdl-pb":
        assert leaves_of(back) == leaves_of(tree)
    if form != "paddle-pb":
        np.testing.assert_array_equal(back["embeddings"], tree["embeddings"])
    if form != "paddle":
        np.testing.assert_array_equal(back["weights"], tree["weights"])
        np.testing.assert_array_equal(back["codes"], tree["codes"])


@pytest.mark.parametrize("codes", [{}, {"codes": [0, 1, 2, 4, 5, 6, 9, 12, 13, 14]}], ids=["fresh", "on the right"])
def test_xdl_gets_items_on_the_leaves_and_the_ids_that_it_computes_above(codes):
    travel = np.array([[1, 3, 6], [2, 4, 7], [2, 5, 8], [2, 5, 9]]) + 100
    write("tree.h5", travel=travel, layer=range(101, 110), layer_offset=[0, 2, 5, 9], item_ids=[1, 2, 3, 7], **codes)
    back = imported(export("tree.h5", "xdl-pb"))
    assert back["codes"].tolist() == [0, 1, 2, 3, 5, 6, 7, 11, 13, 14]
    assert back["layer"].tolist() == [8 + 1, 8 + 2, 8 + 3, 8 + 5, 8 + 6, 1, 2, 3, 7]
    with h5py.File("imported.h5") as file:
        assert file.attrs["root_id"] == 8


def test_item_0_survives_xdl():
    tree = {"travel": [[1, 3], [1, 4], [2, 5], [2, 6]], "layer": range(1, 7), "layer_offset": [0, 2, 6]}
    back = imported(export(write("tree.h5", **tree), "xdl-pb"))
    assert back["item_ids"].tolist() == [0, 1, 2, 3]
    assert back["travel"].tolist() == [[5, 7], [5, 1], [6, 2], [6, 3]]
    assert records(export("imported.h5", "xdl-pb", "again")) == records("exported")


@pytest.mark.parametrize("name", ["no_extension", "misnamed.h5"])
def test_a_pb_is_told_by_its_content(name):
    tree, _ = build_tree()
    export("tree.h5", "xdl-pb", name)
    assert groups_of(imported(name)) == groups_of(tree)
    assert "tree" in run("info", name).stdout
    run("tree", "build", name, "--method", "kmeans", "-o", "rebuilt.h5")
    Path("vectors.pb").write_text("1,0.5\n2,0.25\n")
    run("tree", "build", "vectors.pb", "--method", "kmeans", "-o", "from_text.h5")


def test_paddle_gets_dense_ids_and_a_table_of_the_old_ones():
    folder = Path(export(write("tree.h5", **UNEVEN), "paddle"))
    old = np.load(folder / "node_ids.npy")
    assert (folder / "layer_list.txt").read_text() == "1,2,3\n4,5,6\n7,8,9\n"
    assert old[np.load(folder / "travel_list.npy")].tolist() == UNEVEN["travel"]
    assert np.load(folder / "item_ids.npy").tolist() == UNEVEN["item_ids"]
    info = np.load(folder / "tree_info.npy")
    assert info[:, 1].tolist() == [0, 1, 1, 1, 2, 2, 2, 3, 3, 3]
    assert info[:, 2].tolist() == [0, 0, 0, 0, 1, 1, 3, 4, 4, 6]
    assert info[:, 0].tolist() == [0, 0, 0, 0, 0, 3, 0, 1, 2, 4]
    assert [old[row[row > 0]].tolist() for row in info[:, 3:]] == list(children_of(UNEVEN).values())


def test_an_uneven_tree_survives_paddle_pb_but_is_too_wide_for_xdl():
    back = imported(export(write("tree.h5", **UNEVEN), "paddle-pb"))
    assert (children_of(back), leaves_of(back)) == (children_of(UNEVEN), leaves_of(UNEVEN))
    assert "XDL's trees are binary" in refused("tree", "export", "tree.h5", "--format", "xdl-pb", "-o", "out.pb")


def test_a_pb_is_read_in_code_order_and_a_leaf_without_a_name_is_its_item():
    meta = paddle_record(".tree_meta", 0x08, 2, 0x10, 2)
    nodes = [paddle_record("2", 0x08, 4, 0x10, 1), paddle_record("0", 0x08, 50), paddle_record("1", 0x08, 9, 0x10, 1)]
    Path("tree.pb").write_bytes(b"".join([meta, *nodes]))
    tree = imported("tree.pb")
    assert (tree["layer"].tolist(), leaves_of(tree)) == ([9, 4], {4: 4, 9: 9})


@pytest.mark.parametrize("form", FORMATS[1:])
def test_a_damaged_pb_is_refused(form):
    build_tree(20)
    whole = records(export("tree.h5", form))
    for pieces, words in [
        ([], "no nodes"),
        ([b"some text, and not a tree"], "is not a tree"),
        (whole[:-1], "cut short"),
        ([*whole[:-1], whole[-1][:-1]], "runs past the end"),
        (whole[1:], "has no root"),
        (whole[:1] + whole[2:], "is missing"),
        (whole[:2] + whole[1:], "two nodes with code 1"),
    ]:
        Path("bad.pb").write_bytes(b"".join(pieces))
        message = refused("tree", "import", "bad.pb", "-o", "out.h5")
        assert "bad.pb: " in message
        assert words in message


@pytest.mark.parametrize(
    ("travel", "words"),
    [
        ([[1, 3], [2, 3]], "node 3 has two parents"),
        ([[1, 3], [1, 3]], "share the leaf 3"),
        ([[1, 3], [0, 4]], "padding in layer 1"),
        ([[1, 3], [1, 0]], "ends at node 1, which has children"),
    ],
)
def test_paths_that_are_no_tree_are_not_exported(travel, words):
    write("tree.h5", travel=travel, layer=[1, 2, 3, 4], layer_offset=[0, 2, 4])
    assert words in refused("tree", "export", "tree.h5", "--format", "paddle", "-o", "out")


@pytest.mark.parametrize("form", FORMATS)
def test_an_export_is_whole_or_absent_and_replaces_only_when_forced(form):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    build_tree(300)
    command = ["tree", "export", "tree.h5", "--format", form, "-o", "out"]
    refused(*command, preexec_fn=limit_files)
    run(*command, "--dry-run")
    assert not Path("out").exists()
    run(*command, ranks=2)
    before = imported("out")
    assert "--force" in refused(*command)
    refused(*command, "--force", preexec_fn=limit_files)
    assert_same_datasets(imported("out"), before)
    assert "input" in refused("tree", "export", "out", "--format", form, "-o", "out", "--force")
    build_tree(7)
    run(*command, "--force")
    assert len(imported("out")["travel"]) == 7
    assert sorted(os.listdir()) == ["imported.h5", "items.h5", "out", "tree.h5"]


def test_a_folder_is_replaced_whole_unless_it_holds_other_files():
    build_tree()
    folder = Path(export("tree.h5", "paddle"))
    export(write("bare.h5", **UNEVEN), "paddle", "exported/", "--force")
    assert not (folder / "tree_emb.npy").exists()
    (folder / "notes.txt").write_text("mine")
    assert "notes.txt" in refused("tree", "export", "tree.h5", "--format", "paddle", "-o", folder, "--force")
    assert (folder / "notes.txt").read_text() == "mine"


def test_import_attaches_embeddings():
    write("tree.h5", **UNEVEN)
    np.save("nodes.npy", np.arange(20.0).reshape(10, 2))
    np.testing.assert_array_equal(imported("tree.h5", "--embeddings", "nodes.npy")["embeddings"], np.load("nodes.npy"))
    np.save("nodes.npy", np.ones((9, 2)))
    assert "has 9 rows" in refused("tree", "import", "tree.h5", "--embeddings", "nodes.npy", "-o", "out.h5")


def test_paddles_demo_tree_is_exported_as_it_came(real_data):
    demo = real_data / "tdm" / "paddle-demo"
    imported(demo)
    folder = Path(export("imported.h5", "paddle"))
    for name in ("travel_list.npy", "tree_info.npy", "tree_emb.npy"):
        np.testing.assert_allclose(np.load(folder / name), np.load(demo / name), rtol=1e-6, err_msg=name)


def test_xdls_movielens_tree_is_read_and_written_back(real_data):
    original = real_data / "tdm" / "xdl" / "movielens_tree.pb"
    tree = imported(original)
    assert tree["travel"].shape == (20_709, 15)
    assert (np.diff(tree["codes"]) > 0).all()
    back = imported(export(original, "xdl-pb"))  # its inner ids are not the ones that XDL computes, so they change
    assert (groups_of(back), leaves_of(back)) == (groups_of(tree), leaves_of(tree))
    for name in ("codes", "weights"):
        np.testing.assert_array_equal(back[name], tree[name])
