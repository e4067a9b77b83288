"""`generate tensor`: exactly the entries asked for, sorted and distinct, whatever the format and the partition."""

import h5py
import numpy as np
import pytest
import scipy.sparse
from program import on_every_partition, read, refused, run


def generate(*options):
    run("generate", "tensor", *options, "-o", "made.h5", "--force", "--batch-size", "2K")
    return read("made.h5")


@pytest.mark.parametrize(
    ("shape", "nnz"),
    [
        ((50,), 20),
        ((30, 40), 0),
        ((30, 40), 7),
        ((30, 40), 1190),
        ((30, 40), 1200),
        ((9, 5, 4, 11), 600),
        ((10**12, 10**12, 2**63 - 1), 500),
    ],
)
def test_coo_is_sorted_distinct_and_inside_its_shape(shape, nnz):
    made = generate("--shape", ",".join(map(str, shape)), "--nnz", nnz, "--skew", nnz % 3 / 2)
    entries = list(map(tuple, made["indices"].T.tolist()))
    assert entries == sorted(set(entries))
    assert len(entries) == nnz == np.count_nonzero(made["values"])
    assert all(0 <= index < length for entry in entries for index, length in zip(entry, shape, strict=True))


def test_formats_hold_the_same_matrix():
    coo = generate("--shape", "60,70", "--density", 0.2)
    matrix = scipy.sparse.csr_array((coo["values"], tuple(coo["indices"])), shape=(60, 70))
    assert matrix.nnz == 840
    assert len(set(np.diff(matrix.indptr))) > 5
    csr = generate("--shape", "60,70", "--nnz", 840, "--format", "csr")
    csc = generate("--shape", "70,60", "--nnz", 840, "--format", "csc")
    for made, names in [(csr, ["crows", "cols", "values"]), (csc, ["ccols", "rows", "values"])]:
        for name, expected in zip(names, [matrix.indptr, matrix.indices, matrix.data], strict=True):
            np.testing.assert_array_equal(made[name], expected)


def test_a_batch_of_matrices_is_the_coo_tensor_on_every_partition():
    options = ["--shape", "7,40,50", "--nnz", 3000, "--seed", 5]
    csr = on_every_partition("generate", "tensor", *options, "--format", "csr")
    coo = generate(*options)["indices"]
    lengths = np.diff(csr["crows"].reshape(7, 41)).ravel()
    np.testing.assert_array_equal(np.repeat(np.arange(280), lengths), coo[0] * 40 + coo[1])
    np.testing.assert_array_equal(csr["cols"], coo[2])
    assert not csr["crows"][::41].any()


def test_skew_makes_low_indices_popular_and_seeds_differ():
    options = ["--shape", "500,10000", "--nnz", 5000]
    uniform = generate(*options)["indices"][1]
    assert 0.08 < np.mean(uniform < 1000) < 0.12
    assert 0.70 < np.mean(generate(*options, "--skew", 1)["indices"][1] < 1000) < 0.80
    assert np.mean(generate(*options, "--seed", 1)["indices"][1] == uniform) < 0.05


@pytest.mark.parametrize("dtype", ["float64", "int8", "uint8", "int16", "int32", "int64", "bool"])
def test_value_types_and_dense_dimensions(dtype):
    made = generate("--shape", "9,8,3,2", "--dense-dim", 2, "--nnz", 30, "--dtype", dtype, "--index-dtype", "int64")
    assert (made["values"].shape, made["values"].dtype, made["indices"].dtype) == ((30, 3, 2), dtype, "int64")
    assert made["values"].all()


@pytest.mark.parametrize(("shape", "nnz", "pointers"), [("0,5", 0, 1), ("3,0,5", 0, 3), ("9,4,5", 2, 45)])
def test_matrices_without_entries(shape, nnz, pointers):
    crows = generate("--shape", shape, "--nnz", nnz, "--format", "csr")["crows"]
    assert (len(crows), np.diff(crows).clip(0).sum()) == (pointers, nnz)


def test_dense_and_other_layouts():
    assert generate("--shape", "20,30", "--format", "dense")["values"].shape == (20, 30)
    run("generate", "tensor", "--shape", "20,30", "--nnz", 50, "--format", "csr", "-o", "made.h5ad")
    with h5py.File("made.h5ad") as file:
        assert file["X/indptr"][-1] == 50


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--shape", "3,4", "--nnz", 13], "only 12 cells"),
        (["--shape", "3,-4"], "negative length"),
        (["--shape", "3", "--format", "csr"], "CSR and CSC have 2"),
        (["--shape", "3,4", "--dense-dim", 2], "must leave a sparse axis"),
        (["--shape", "3,4", "--format", "dense", "--nnz", 2], "every element"),
        (["--shape", "1000000000000,1000000000000"], "larger than any file"),
    ],
)
def test_impossible_requests(options, words):
    assert words in refused("generate", "tensor", *options, "-o", "made.h5", status=2)
