"""`Tree.load` reads `travel` a span of rows at a time, and never holds it."""

import shutil
import tracemalloc

import h5py
import numpy as np
import pytest
from library import ts
from numpy.testing import assert_equal
from program import read, run, write

ITEMS = 300_000  # 19 layers, so three spans


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("tree") / "tree.h5"
    run("generate", "tree", "--items", ITEMS, "-o", path)
    return path


@pytest.fixture
def arrays(original):
    return {name: read(original)[name] for name in ("travel", "layer", "layer_offset")}


@pytest.mark.parametrize(("dtype", "compression"), [("i4", None), ("i8", None), (">i4", None), ("u4", "lzf")])
def test_every_path_is_read_whatever_its_type(arrays, dtype, compression):
    travel = arrays.pop("travel")
    with h5py.File(write("tree.h5", **arrays), "r+") as file:
        file.create_dataset("travel", data=travel, dtype=dtype, compression=compression)
    assert_equal(ts.Tree.load("tree.h5").paths(np.arange(ITEMS)), travel)


def test_python_holds_less_than_travel(original, arrays):
    tracemalloc.start()
    ts.Tree.load(original)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < arrays["travel"].nbytes


@pytest.mark.parametrize("row", [0, ITEMS // 2, ITEMS - 1])
@pytest.mark.parametrize("node", [0, 2**30], ids=["that a tree may have", "in no layer"])
def test_damage_is_named_as_such(original, row, node):
    with h5py.File(shutil.copy(original, "tree.h5"), "r+") as file:
        file["travel"][row, -1] = node
    with pytest.raises(ValueError, match=r"tree\.h5: travel: is damaged"):
        ts.Tree.load("tree.h5")


def test_a_wrong_node_is_named_by_its_row_of_the_file(arrays):
    arrays["travel"][ITEMS - 7, 2] = 1
    with pytest.raises(ValueError, match=f"row {ITEMS - 7} has node 1 in layer 3, but that node is in layer 1"):
        ts.Tree.load(write("tree.h5", **arrays))


@pytest.mark.parametrize(
    "travel", [1, [], [[1.0]], [b"1"], [[[1]]], [[1, 2]], np.zeros((2, 0), int), np.array([[2**63]], "u8")], ids=repr
)
def test_travel_of_another_shape_or_kind_is_refused(travel):
    with pytest.raises((ValueError, TypeError), match="travel: "):
        ts.Tree.load(write("tree.h5", travel=travel, layer=[1, 2], layer_offset=[0, 2]))
