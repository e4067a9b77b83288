"""Lists that are shuffled or repeat an index, and what inputs claim about their own order."""

import json

import h5py
import numpy as np
import pytest
import scipy.sparse as sp
from program import assert_same_datasets, on_every_partition, read, refused, run, write

PARTITIONS = [(None, ["--threads", 3, "--batch-size", "1K"]), (2, ["--batch-size", "3K", "--io", "parallel"])]


def write_as(compression, attributes=None, **datasets):
    with h5py.File("in.h5", "w") as file:
        file.attrs.update(attributes or {})
        for name, data in datasets.items():
            file.create_dataset(name, data=data, compression=compression)


def take(partitions, *options, **lists):
    for axis, indices in lists.items():
        np.save(f"{axis}.npy", indices)
    takes = [word for axis in lists for word in ("--take", f"{axis[-1]}={axis}.npy")]
    return on_every_partition("slice", "in.h5", *takes, *options, partitions=partitions)


@pytest.mark.parametrize("compression", [None, "gzip"])
@pytest.mark.parametrize("taken", [40, 4000])
def test_shuffled_bags(compression, taken):
    rng = np.random.default_rng(1)
    lengths = rng.integers(0, 9, 3000)
    lengths[7] = 9000
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    # Rows are wide, so that the values span several of the windows in which they are copied.
    values = np.arange(offsets[-1])[:, None] + np.arange(128)
    weights = np.arange(offsets[-1], dtype=">f4")
    write_as(compression, values=values, weights=weights, offsets_0=offsets, user_ids=np.arange(3000) * 2)
    rows = np.concatenate([rng.integers(0, 3000, taken), [7, 2999, 0]])
    entries = np.concatenate([np.arange(offsets[row], offsets[row + 1]) for row in rows])
    expected = {"values": values[entries], "weights": weights[entries], "user_ids": rows * 2}
    expected["offsets_0"] = np.concatenate([[0], np.cumsum(lengths[rows])])
    assert_same_datasets(take([(None, ["--threads", 3, "--batch-size", "100K"])], axis0=rows), expected)


@pytest.mark.parametrize("compression", [None, "gzip"])
@pytest.mark.parametrize("axis", [0, 1])
def test_shuffled_dense(compression, axis):
    shape = (300, 3, 5) if axis == 0 else (3, 300, 5)
    array = np.arange(4500, dtype=np.int32).reshape(shape)
    write_as(compression, array=array)
    rows = np.random.default_rng(2).integers(0, 300, 500)
    found = take(PARTITIONS, "--select", ":,1:,::2" if axis == 0 else "1:,:,::2", **{f"axis{axis}": rows})
    np.testing.assert_array_equal(found["values"], array[rows, 1:, ::2] if axis == 0 else array[1:, rows, ::2])


@pytest.mark.parametrize("form", ["coo", "csr"])
def test_an_index_that_is_often_repeated(form):
    rng = np.random.default_rng(3)
    dense = rng.integers(1, 99, (60, 50)) * (rng.random((60, 50)) < 0.3)
    dense[10:20] = 0
    coo, csr = sp.coo_array(dense), sp.csr_array(dense)
    arrays = {"indices": np.array(coo.coords)} if form == "coo" else {"crows": csr.indptr, "cols": csr.indices}
    write_as("gzip", {"shape": dense.shape}, values=coo.data, **arrays)
    rows, columns = rng.permutation([*range(50), *[3] * 20]), rng.permutation([*range(40), *[5] * 300])
    found = take(PARTITIONS, axis0=rows, axis1=columns)
    places = tuple(found["indices"]) if form == "coo" else None
    parts = (found["values"], places) if places else (found["values"], found["cols"], found["crows"])
    matrix = (sp.coo_array if places else sp.csr_array)(parts, shape=(70, 340))
    np.testing.assert_array_equal(matrix.toarray(), dense[rows][:, columns])


def test_batches_follow_the_output_not_the_most_repeated_index():
    write("in.h5", {"shape": [20000]}, indices=[np.arange(20000)], values=np.ones(20000))
    np.save("list.npy", np.zeros(200_000, int))
    assert json.loads(run("slice", "in.h5", "--take", "0=list.npy", "-o", "out.h5", "--json").stdout)["batches"] < 5


def binsparse(form, **arrays):
    descriptor = {"version": "0.1", "format": form, "shape": [300, 300], "data_types": {"values": "float64"}}
    return write("in.h5", {"binsparse": json.dumps({"binsparse": descriptor})}, **arrays)


@pytest.mark.parametrize("layout", ["binsparse", "plain"])
def test_coalesced_is_passed_on_only_if_it_is_true(layout):
    for place, step in [(0, 0), (1, -1), (128, -1), (129, -2), (299, -1)]:
        rows = np.arange(300)
        rows[place] += step
        if layout == "plain":
            write("in.h5", {"shape": [300, 300], "coalesced": True}, indices=[rows, rows], values=np.ones(300))
        else:
            binsparse("COO", indices_0=rows, indices_1=rows, values=np.ones(300))
        for size in ["1K", "1M"]:
            run("slice", "in.h5", "--layout", "plain", "--batch-size", size, "-o", "out.h5", "--force")
            with h5py.File("out.h5") as file:
                assert file.attrs["coalesced"] == (step == 0)
                assert file["indices"][0].tolist() == rows.tolist()


def test_pointers_are_checked_before_they_are_searched():
    pointers = np.arange(201)
    pointers[100] = 0
    name = binsparse("DCSR", indices_0=np.arange(200), pointers_to_1=pointers, indices_1=[0] * 200, values=np.ones(200))
    assert "offsets decrease" in refused("info", name)


def test_an_empty_matlab_array_is_not_its_size():
    with h5py.File("in.mat", "w") as file:
        file["none"] = np.array([0, 3], np.uint64)
        file["none"].attrs.update(MATLAB_class=np.bytes_("int32"), MATLAB_empty=np.uint8(1))
    run("slice", "in.mat", "-o", "out.h5")
    assert_same_datasets(read("out.h5"), {"values": np.zeros((3, 0), np.int32)})
    run("generate", "tree", "--items", 4, "-o", "tree.h5")
    run("sample", "in.mat", "--tree", "tree.h5", "--negatives", 1, "-o", "samples.h5")
    assert len(read("samples.h5")["out"]) == 0
