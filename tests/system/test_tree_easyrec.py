"""TorchEasyRec's tree tables. The expected text follows its tools/tdm/gen_tree/tree_search_util.py."""

from pathlib import Path

import numpy as np
import pytest
from program import read, refused, run, write
from trees import UNEVEN, build_tree, groups_of

EDGE_HEAD = "src_id:int64\tdst_id:int64\tweight:float\n"


def edges(*pairs):
    return EDGE_HEAD + "".join(f"{source}\t{target}\t1.0\n" for source, target in pairs)


# Items 0, 1 and 7. An inner node's id is its code, plus one more than the highest item.
TABLES = {
    "node_table.txt": "id:int64\tweight:float\tfeature:string\n-1\t1.0\t-1,8\n"
    + "".join(f"{id}\t1.0\t{level},{id}\n" for level, id in [(0, 8), (1, 9), (1, 10), (2, 7), (2, 0), (2, 1)]),
    "edge_table.txt": edges((7, 9), (0, 9), (1, 10)),
    "predict_edge_table.txt": edges((-1, 8), (8, 9), (8, 10), (9, 7), (9, 0), (10, 1)),
    "serving_tree": "3 2\n0 8\n1 9\n2 10\n3 7\n4 0\n5 1\n",
}


def export(tree, folder="tables"):
    run("tree", "export", tree, "--format", "torcheasyrec", "-o", folder, "--force")
    return {path.name: path.read_text() for path in Path(folder).iterdir()}


def write_children(text):
    Path("tables").mkdir()
    Path("tables/predict_edge_table.txt").write_text(text)


def test_a_tree_is_written_as_torcheasyrec_writes_it():
    write("tree.h5", layer=[1, 2, 3, 4, 5], layer_offset=[0, 2, 5], travel=[[1, 4], [2, 5], [1, 3]], item_ids=[0, 1, 7])
    assert export("tree.h5") == TABLES


@pytest.mark.parametrize("entry", ["-1\t8\t1.0\n", ""])
def test_its_tables_are_read_with_or_without_the_edge_to_the_root_and_written_back(entry):
    write_children(TABLES["predict_edge_table.txt"].replace("-1\t8\t1.0\n", entry))
    run("tree", "import", "tables", "-o", "tree.h5")
    tree = read("tree.h5")
    assert tree["item_ids"].tolist() == [0, 1, 7]
    assert tree["travel"].tolist() == [[9, 11], [10, 1], [9, 7]]
    assert export("tree.h5", "again") == TABLES


def test_a_grown_tree_keeps_what_the_sampler_assumes():
    build_tree(100)
    write("new.h5", vectors=np.zeros((20, 6), "f4"), item_ids=1000 + np.arange(20))
    run("tree", "insert", "new.h5", "--tree", "tree.h5", "-o", "grown.h5")
    assert export("grown.h5")["serving_tree"].startswith("8 4\n")
    run("tree", "import", "tables", "-o", "back.h5")
    back = read("back.h5")
    assert groups_of(back) == groups_of(read("grown.h5"))
    pairs = np.loadtxt("tables/edge_table.txt", skiprows=1)[:, :2].astype(int)
    for path in back["travel"]:
        assert sorted(pairs[pairs[:, 0] == path[-1], 1]) == list(path[:-1])


def test_a_shallow_leaf_is_refused():
    write("tree.h5", **UNEVEN)
    message = refused("tree", "export", "tree.h5", "--format", "torcheasyrec", "-o", "tables")
    assert "tree.h5: has item 500 above its last layer" in message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (edges((-1, 8)), "has 0 edges"),
        (edges((8, 1), (9, 2)), "has two roots, 8 and 9"),
        (edges((8, 9), (8, 1), (9, 1)), "node 1 is a child twice"),
        (edges((8, 9), (9, 8)), "has no root"),
        (edges((8, 1), (5, 6), (6, 5)), "has 2 nodes that are not below its root"),
        (edges(*((n, n + 1) for n in range(1, 300))), "has more than 255 layers"),
        (edges((8, 1)) + "8\n", "line 3"),
    ],
    ids=range(7),
)
def test_edges_that_form_no_tree_are_refused(text, words):
    write_children(text)
    assert words in refused("tree", "import", "tables", "-o", "tree.h5")
