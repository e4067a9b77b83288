"""`info` on each kind of object."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from layouts import random_dense, scipy_arrays, write_anndata, write_coo
from program import refused, run, write

MATRIX = random_dense(9, 7)
TREE = {"travel": [[1, 3], [1, 4], [2, 5]], "layer": [1, 2, 3, 4, 5], "layer_offset": [0, 2, 5]}


def objects(*arguments, **options):
    return {
        found["path"]: found for found in json.loads(run("info", *arguments, "--json", **options).stdout)["objects"]
    }


def assert_facts(source, **facts):
    (found,) = objects(source).values()
    assert {key: found.get(key) for key in facts} == facts


def test_tensors():
    nnz = np.count_nonzero(MATRIX)
    common = {"kind": "tensor", "shape": [9, 7], "dtype": "float32"}
    assert_facts(write_coo("a.h5", MATRIX), **common, format="coo", nnz=nnz, sparse_dim=2, dense_dim=0, path="/")
    assert_facts(
        write_coo("a.h5", MATRIX, 1), **common, format="coo", nnz=MATRIX.any(1).sum(), sparse_dim=1, dense_dim=1
    )
    assert_facts(write_anndata("a.h5", MATRIX, "csc"), **common, format="csc", nnz=nnz, layout="anndata")
    assert_facts(write("a.h5", x=MATRIX), **common, format="dense", nnz=63, sparse_dim=0, dense_dim=2, path="/x")
    write("a.h5", {"shape": [2, 1, 10**12]}, crows=[0, 1, 0, 0], cols=[5], values=[True])
    assert_facts("a.h5", format="csr", shape=[2, 1, 10**12], dtype="bool", nnz=1, sparse_dim=2, dense_dim=0)
    np.save("a.npy", MATRIX)
    assert_facts("a.npy", **common, format="dense")


def test_trees():
    layers = [{"layer": 1, "nodes": 2}, {"layer": 2, "nodes": 3}]
    assert_facts(write("tree.h5", **TREE), kind="tree", items=3, nodes=5, layers=layers)
    for format, name, more in [("paddle", "folder", {}), ("paddle-pb", "tree.pb", {"without_weight": 0})]:
        run("tree", "export", "tree.h5", "--format", format, "-o", name)
        assert_facts(name, kind="tree", items=3, layers=[layer | more for layer in layers])


def test_ragged_tensors_have_their_lengths_measured():
    write("a.h5", values=np.zeros((6, 2), "f4"), offsets_0=[0, 3, 4], lengths_1=[2, 0, 1, 3])
    outer = {"level": 0, "form": "offsets", "sequences": 2, "shortest": 1, "mean": 2.0, "longest": 3, "empty": 0}
    inner = {"level": 1, "form": "lengths", "sequences": 4, "shortest": 0, "mean": 1.5, "longest": 3, "empty": 1}
    assert_facts("a.h5", kind="ragged", shape=[6, 2], dtype="float32", levels=[outer, inner])
    assert_facts(write("a.h5", indices=[4, 5], offsets=[0, 2]), kind="bags", shape=[2])


def test_what_the_commands_write():
    write("items.h5", values=[0, 2, 1], offsets_0=[0, 1, 3])
    run("sample", "items.h5", "--tree", write("tree.h5", **TREE), "--negatives", 1, "--seed", 2**64 - 1, "-o", "s.h5")
    assert_facts("s.h5", kind="samples", shape=[3, 4], negatives=[1, 1], seed=str(2**64 - 1), epoch=0)
    assert objects("s.h5")["/"]["tree_fingerprint"] == objects("tree.h5")["/"]["tree_fingerprint"]
    assert objects("s.h5")["/"]["levels"][0]["longest"] == 2
    run("table", "quantize", write("floats.h5", rows=random_dense(5, 8)), "--bits", 4, "-o", "table.h5")
    assert_facts("table.h5", kind="table", rows=5, dim=8, bits=4)
    run("pool", "items.h5", "--table", "table.h5", "-o", "pooled.h5")
    assert_facts("pooled.h5", kind="pooled", datasets=[{"dataset": "out", "dtype": "float32", "shape": [2, 8]}])


def test_events_and_examples():
    write("events.h5", values=[7, 8, 7], offsets_0=[0, 1, 3], user_ids=[1, 2], item_ids=[7, 8])
    assert_facts("events.h5", kind="events", events=3, users=2, items=2)
    write("examples.h5", **{"target": [7, 8], "history/values": [8, 8, 7], "history/offsets_0": [0, 1, 3]})
    assert_facts("examples.h5", kind="examples", examples=2)


def test_a_file_of_several_objects():
    with h5py.File(write_coo("a.h5", MATRIX), "a") as file:
        file.update({f"model/tree/{name}": array for name, array in TREE.items()})
    assert {path: found["kind"] for path, found in objects("a.h5").items()} == {"/": "tensor", "/model/tree": "tree"}
    assert list(objects("a.h5:/model")) == ["/model/tree"]
    assert run("info", "a.h5", ranks=2).stdout == (
        f"/: tensor, format coo, shape [9, 7], dtype float32, nnz {np.count_nonzero(MATRIX)}, sparse_dim 2, "
        "dense_dim 0, layout plain\n"
        f"/model/tree: tree, items 3, nodes 5, root_id 0, tree_fingerprint "
        f"{objects('a.h5')['/model/tree']['tree_fingerprint']}\n"
        "  layers:\n"
        "    layer  nodes\n"
        "        1      2\n"
        "        2      3\n"
        "  datasets:\n"
        "    dataset       dtype  shape\n"
        "    layer         int64  [5]\n"
        "    layer_offset  int64  [3]\n"
        "    travel        int64  [3, 2]\n"
    )


def test_names_stay_text():
    with h5py.File("a.h5", "w") as file:
        file["red\x1b[31m"] = ["one", "two"]
        file[b"latin\xe9"] = 1
    assert objects("a.h5")["/red\x1b[31m"] == {
        "path": "/red\x1b[31m",
        "kind": "dataset",
        "shape": [2],
        "dtype": "string",
    }
    assert "/latin?" in objects("a.h5")
    assert "\x1b" not in run("info", "a.h5").stdout


def test_a_broken_object_does_not_hide_the_others():
    square = {f"square/{name}": array for name, array in scipy_arrays(MATRIX[:7]).items()}
    write("a.h5", x=MATRIX, **square, **{"square/shape": [7, 7]})
    found = objects("a.h5", status=1)
    assert "--assume" in found["/square"]["error"]
    assert found["/x"]["nnz"] == 63
    assert objects("a.h5", "--assume", "csc")["/square"]["format"] == "csc"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("absent.h5", "No such file"),
        ("text.h5", "not an HDF5 file"),
        ("a.h5:/y", "no such"),
        ("a.h5", "/values: has shape"),
    ],
)
def test_bad_input(source, words):
    Path("text.h5").write_text("1,2,3\n")
    write_coo("a.h5", MATRIX, values=[1.0])
    assert words in refused("info", source)


def test_real_files(real_data):
    assert_facts(real_data / "tdm/taobao/clicks.h5", format="coo", shape=[92, 9, 7390], nnz=8323)
    assert_facts(real_data / "tdm/taobao", kind="tree", items=7390)
    assert_facts(real_data / "tdm/xdl/movielens_tree.pb", kind="tree")
    for path in (real_data / "sparse").iterdir():
        assert any(found.get("sparse_dim") for found in objects(path).values()), path
