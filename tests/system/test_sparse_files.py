"""Tensors in files that are not HDF5, against SciPy's and NumPy's readers."""

import gzip
import json
import os
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from program import assert_same_datasets, on_every_partition, read, refused, run, write

BANNER = "%%MatrixMarket matrix coordinate real general\n"
SYMMETRIES = ["general", "symmetric", "skew-symmetric", "hermitian"]


def sliced(*arguments):
    run("slice", *arguments, "-o", "out.h5", "--force")
    return read("out.h5")


def text(name, content):
    Path(name).write_bytes(content.encode())
    return name


def random_matrix(field="real", symmetry="general", shape=(9, 9), density=0.4):
    rng = np.random.default_rng(1)
    values = rng.integers(1, 2**40, shape) if field == "integer" else rng.normal(size=shape)
    values = values + 1j * rng.normal(size=shape) if field == "complex" else values
    dense = values * (rng.random(shape) < density)
    mirror = {"general": 0, "symmetric": dense.T, "skew-symmetric": -dense.T, "hermitian": dense.T.conj()}[symmetry]
    return dense + mirror


def assert_entries(found, coo):
    np.testing.assert_array_equal(found["indices"], coo.coords)
    np.testing.assert_array_equal(found["values"], coo.data, strict=True)


@pytest.mark.parametrize(
    ("field", "symmetry"),
    [(field, symmetry) for field in ["real", "integer"] for symmetry in SYMMETRIES[:3]]
    + [("complex", symmetry) for symmetry in SYMMETRIES]
    + [("pattern", symmetry) for symmetry in SYMMETRIES[:2]],
)
def test_matrix_market_reads_as_scipy_does(field, symmetry):
    dense = random_matrix(field, symmetry, (9, 5) if symmetry == "general" else (9, 9))
    scipy.io.mmwrite("sparse.mtx", sp.coo_array(dense), field=field, symmetry=symmetry, comment="one\ntwo")
    assert_entries(sliced("sparse.mtx"), scipy.io.mmread("sparse.mtx"))
    if field != "pattern":
        scipy.io.mmwrite("dense.mtx", dense, field=field, symmetry=symmetry)
        np.testing.assert_array_equal(sliced("dense.mtx", "--select", "1:,::2")["values"], dense[1:, ::2], strict=True)


def test_a_dense_triangle_of_several_bands():
    side = 1100
    lower = np.tril(np.arange(side * side).reshape(side, side) % 97, -1)
    values = "\n".join(map(str, lower.T[np.triu_indices(side, 1)]))
    name = text("a.mtx", f"%%MatrixMarket matrix array integer skew-symmetric\n{side} {side}\n{values}")
    np.testing.assert_array_equal(sliced(name)["values"], lower - lower.T)


def test_reals_are_rounded_correctly():
    rng = np.random.default_rng(2)
    numbers = rng.normal(size=3000) * 10.0 ** rng.integers(-30, 30, 3000)
    words = [form.format(x) for x in numbers.tolist() for form in ("{!r}", "{:.18e}", "{:.16E}", "{:.5g}")]
    words += [str(2**bits + step) for bits in range(53, 64) for step in (2 ** (bits - 53) + d for d in (-1, 0, 1))]
    # Each lies so near the middle of two doubles that 64 bits cannot tell on which side.
    words += [f"{np.longdouble(x) + np.longdouble(np.spacing(x)) / 2!s:.20}" for x in 1 + 8 * rng.random(3000)]
    words += ["inf", "-Infinity", "-0.0", "+.5", "5.", "1e-320"]
    name = text("a.mtx", f"%%MatrixMarket matrix array real general\n{len(words)} 1\n" + "\n".join(words))
    assert sliced(name)["values"].tobytes() == np.array([float(word) for word in words]).tobytes()


def test_a_large_gzip_file_is_told_by_content_and_read_alike_on_any_ranks():
    matrix = sp.coo_array(random_matrix(shape=(500, 400)))
    scipy.io.mmwrite("a.mtx", matrix)
    Path("download").write_bytes(gzip.compress(Path("a.mtx").read_bytes(), 1))
    partitions = [(None, ["--threads", 3]), (2, ["--threads", 2, "--batch-size", "64K", "--io", "parallel"])]
    assert_entries(on_every_partition("slice", "download", partitions=partitions), matrix)
    assert sorted(os.listdir()) == ["a.mtx", "cut.h5", "download", "whole.h5"]

    lines = Path("a.mtx").read_text().splitlines()
    lines[50000] = lines[70000] = "1 1 x"
    message = refused("slice", text("a.mtx", "\n".join(lines)), "--threads", 3, "-o", "out.h5")
    assert "a.mtx: line 50001: the value 'x' is not a number" in message
    Path("download").write_bytes(Path("download").read_bytes()[:-5])
    assert "cut short" in refused("slice", "download", "-o", "out.h5")


def test_text_as_other_programs_save_it():
    name = text(
        "a", "\ufeff%%matrixmarket MATRIX Coordinate Real General \r\n%\r\n\r\n 2\t3  2\r\n2 3 1.5 \r\n\r\n+1\t1.0 -2"
    )
    assert_entries(sliced(name), sp.coo_array(([1.5, -2], ([1, 0], [2, 0]))))
    assert sliced(text("none.mtx", BANNER + "3 4 0\n"))["indices"].shape == (2, 0)
    assert sliced(text("wide.mtx", BANNER + f"1 {2**40} 1\n1 {2**40} 1\n"))["indices"].tolist() == [[0], [2**40 - 1]]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.mtx", "2 2 1\n1 1 1\n", "does not start with a banner"),
        ("a.mtx", BANNER.replace("real", "float"), "'float' where one of these is needed: real,"),
        ("a.mtx", BANNER + "2 2\n", "line 2: must give the numbers of rows, columns and entries"),
        ("a.mtx", BANNER + "2 2 2\n1 1 1\n", "has 1 entries, but line 2 calls for 2; it may be cut short"),
        ("a.mtx", BANNER + "2 2 1\n1 1 1\n2 2 1\n", "has 2 entries, but line 2 calls for 1"),
        ("a.mtx", BANNER + "%\n2 2 1\n1 3 1\n", "line 4: has the coordinate 3 on axis 1, whose length is 2"),
        ("a.mtx", BANNER + "2 2 1\n1 1 1 2\n", "line 3: has 4 fields between blanks, but an entry has 3"),
        ("a.mtx", BANNER + "2 2 1\n1 1 1,5\n", "line 3: the value '1,5' is not a number"),
        ("a.mtx", BANNER.replace("real", "integer") + "2 2 1\n1 1 1.5\n", "'1.5' is not a whole number"),
        ("a.mtx", BANNER.replace("general", "symmetric") + "2 3 0\n", "not square"),
        ("a.mtx", BANNER.replace("general", "symmetric") + "2 2 2\n2 1 5\n1 2 5\n", "and entry 2 above it"),
        ("a.tns", "1 1 1\n0 1 1\n", "line 2: has the coordinate 0, but this format counts from 1"),
        ("a.tns", "1 1 1 1\n2 2 1\n", "line 2: has 3 fields between blanks, but an entry has 4"),
        ("a.tns", "# nothing\n", "has no entry"),
        ("a.npz", "PK\3\4", "is not a whole .npz file"),
    ],
)
def test_bad_files_are_refused(name, content, words):
    assert words in refused("slice", text(name, content), "-o", "out.h5")


def test_frostt():
    Path("a.TNS.gz").write_bytes(gzip.compress(b"# counts\n2 1 4 1.5\n1 3 1 2\n2 2 2 -1e3\n"))
    found = sliced("a.TNS.gz", "--select", "1:")
    assert (found["indices"].tolist(), found["values"].tolist()) == ([[0, 0], [0, 1], [3, 1]], [1.5, -1000])
    facts = json.loads(run("info", "a.TNS.gz", "--json").stdout)["objects"][0]
    assert (facts["shape"], facts["nnz"], facts["layout"]) == ([2, 3, 4], 3, "frostt")


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize(("form", "dtype"), [("csr", np.float32), ("csc", np.complex64), ("coo", bool)])
def test_npz(form, dtype, compressed):
    dense = random_matrix(shape=(600, 600)).astype(dtype)
    sp.save_npz("a.npz", sp.coo_matrix(dense).asformat(form), compressed=compressed)
    os.rename("a.npz", "download")
    run("slice", "download", "--select", "100:,:50", "-o", "out.h5ad")
    with h5py.File("out.h5ad") as file:
        arrays = tuple(file["X"][name][:] for name in ("data", "indices", "indptr"))
    found = (sp.csc_array if form == "csc" else sp.csr_array)(arrays, shape=(500, 50))
    np.testing.assert_array_equal(found.toarray(), dense[100:, :50], strict=True)


def test_npz_with_three_axes_on_any_ranks():
    coords = np.random.default_rng(3).integers(0, 9, (3, 200))
    np.savez("a.npz", format="coo", shape=[9, 9, 9], coords=coords, data=np.arange(200))
    assert_same_datasets(on_every_partition("slice", "a.npz"), {"indices": coords, "values": np.arange(200)})


def test_bad_npz_is_refused():
    parts = {"format": b"csr", "shape": [1, 2], "data": [1.25], "indices": [1], "indptr": [0, 1]}
    for change, words in [
        ({"format": None}, "not from scipy.sparse.save_npz"),
        ({"format": b"dia"}, "has the format 'dia'"),
        ({"indptr": None}, "has no array 'indptr'"),
        ({"indices": [2]}, "a.npz:/indices: entry 0 has coordinate 2"),
        ({"data": [1, 2]}, "a.npz:/data: has shape [2]"),
    ]:
        np.savez("a.npz", **{key: value for key, value in (parts | change).items() if value is not None})
        assert words in refused("slice", "a.npz", "-o", "out.h5")
    np.savez("a.npz", **parts)
    with zipfile.ZipFile("a.npz") as whole, zipfile.ZipFile("short.npz", "w") as short:
        for member in whole.namelist():
            short.writestr(member, whole.read(member)[: -1 if member == "data.npy" else None])
    assert "holds fewer than the 1 elements" in refused("slice", "short.npz", "-o", "out.h5")
    Path("a.npz").write_bytes(Path("a.npz").read_bytes().replace(np.float64(1.25).tobytes(), np.float64(2).tobytes()))
    assert "a.npz:/data: is damaged: CRC" in refused("slice", "a.npz", "-o", "out.h5")


@pytest.mark.parametrize(("order", "dtype"), [("C", ">i2"), ("F", "c16")])
def test_npy(order, dtype):
    array = np.arange(120).reshape(4, 5, 6).astype(dtype, order=order)
    np.save("a.npy", array)
    np.testing.assert_array_equal(sliced("a.npy", "--select", "1:,::2,3:")["values"], array[1:, ::2, 3:], strict=True)


def test_entries_in_any_order_are_sorted_for_the_layouts_that_need_it():
    count = 800_000  # three runs
    rows, columns = np.divmod(np.random.default_rng(4).permutation(10**6)[:count], 1000)
    coo = sp.coo_array((np.arange(count, dtype=np.float32), (rows, columns)), shape=(1000, 1000))
    sp.save_npz("a.npz", coo, compressed=False)
    csr = coo.tocsr()
    found = sliced("a.npz", "--layout", "binsparse")
    assert_entries({"indices": [found["indices_0"], found["indices_1"]], "values": found["values"]}, csr.tocoo())
    found = sliced(text("a.mtx", BANNER + "2 2 4\n2 1 1\n1 2 2\n2 1 3\n1 1 4\n"), "--layout", "anndata")
    assert [found[name].tolist() for name in ("indptr", "indices", "data")] == [[0, 2, 4], [0, 1, 0, 0], [4, 2, 1, 3]]


def test_every_command_takes_them():
    dense = random_matrix("integer", shape=(7, 8)) % 5
    matrix = sp.csc_array(dense).tocoo()
    scipy.io.mmwrite("a.mtx", matrix)
    sp.save_npz("a.npz", matrix)
    np.savetxt("a.tns", np.column_stack([matrix.row + 1, matrix.col + 1, matrix.data]), fmt="%d")
    write("a.h5", {"shape": [7, 8]}, indices=np.array(matrix.coords), values=matrix.data)
    run("generate", "tree", "--items", 8, "-o", "tree.h5")
    table = np.arange(16, dtype=np.float32).reshape(8, 2)
    np.save("table.npy", table)
    for command in [
        ["sample", "--tree", "tree.h5", "--negatives", 1],
        ["tree", "map", "--tree", "tree.h5"],
        ["pool", "--table", "table.npy"],
    ]:
        for name in ["a.h5", "a.mtx", "a.npz", "a.tns"]:
            run(*command, name, "-o", f"{name}.out.h5", "--force")
            assert_same_datasets(read(f"{name}.out.h5"), read("a.h5.out.h5"))
    np.testing.assert_array_equal(read("a.mtx.out.h5")["out"], dense @ table)
    for name in ["a.mtx", "a.npz", "a.tns"]:
        assert "shape [7, 8]" in run("info", name).stdout
        run("verify", name)
