"""Every layout that is read, every one that is written, and what is refused."""

import json

import h5py
import numpy as np
import pytest
import scipy.sparse
from layouts import (
    assert_slices,
    compressed,
    coordinates,
    descriptor_of,
    doubly_compressed,
    levels,
    load,
    random_dense,
    scipy_arrays,
    write_anndata,
    write_binsparse,
    write_coo,
)
from program import on_every_partition, read, refused, run, write

MATRIX = random_dense(9, 7)
CUBE = random_dense(4, 6, 5)
SELECT = "1:8,1::2"
TINY = ("--batch-size", 64)


def custom(*specifications, **more):
    return {"format": "custom", "custom": {"level": levels(*specifications), **more}}


def hybrid():
    rows = np.nonzero(CUBE.any(axis=2))
    return {"indices_0": rows[0], "indices_1": rows[1], "values": CUBE[rows].ravel()}


# The tensor, its arrays, its descriptor's keys, and the format that is written.
BINSPARSE = {
    "CSR": (MATRIX, compressed(MATRIX), {"format": "CSR"}, "CSR"),
    "CSC": (MATRIX, compressed(MATRIX.T), {"format": "CSC"}, "CSC"),
    "COO": (MATRIX, coordinates(MATRIX), {"format": "COO"}, "COOR"),
    "COOC": (MATRIX, coordinates(MATRIX.T), {"format": "COOC"}, "COOC"),
    "DCSR": (MATRIX, doubly_compressed(MATRIX), {"format": "DCSR"}, "COOR"),
    "DCSC": (MATRIX, doubly_compressed(MATRIX.T), {"format": "DCSC"}, "COOC"),
    "DMAT": (MATRIX, {"values": MATRIX.ravel()}, {"format": "DMAT"}, "DMATR"),
    "DMATC": (MATRIX, {"values": MATRIX.T.ravel()}, {"format": "DMATC"}, "DMATR"),
    "CVEC": (MATRIX.ravel(), coordinates(MATRIX.ravel()), {"format": "CVEC"}, "CVEC"),
    "DVEC": (MATRIX.ravel(), {"values": MATRIX.ravel()}, {"format": "DVEC"}, "DVEC"),
    "custom CSC": (MATRIX, compressed(MATRIX.T), custom(("dense", 1), ("sparse", 1), transpose=[1, 0]), "CSC"),
    "3-D COO": (CUBE, coordinates(CUBE), custom(("sparse", 3)), "custom"),
    "turned": (CUBE, coordinates(CUBE.transpose(2, 0, 1)), custom(("sparse", 3), transpose=[2, 0, 1]), "custom"),
    "hybrid": (CUBE, hybrid(), custom(("sparse", 2), ("dense", 1)), "custom"),
    "batched CSR": (CUBE, compressed(CUBE), custom(("dense", 2), ("sparse", 1)), "custom"),
    "batched CSC": (
        CUBE,
        compressed(CUBE.swapaxes(1, 2)),
        custom(("dense", 1), ("dense", 1), ("sparse", 1), transpose=[0, 2, 1]),
        "custom",
    ),
    "3-D dense": (CUBE, {"values": CUBE.ravel()}, custom(("dense", 3)), "custom"),
}


@pytest.mark.parametrize("name", BINSPARSE)
def test_binsparse_formats_are_kept_or_converted(name):
    dense, arrays, keys, written = BINSPARSE[name]
    write_binsparse("in.h5", dense.shape, arrays, **keys)
    select = ",".join(["1:58", "1::2", ":4"][: dense.ndim])
    assert_slices("in.h5", dense, select, "binsparse", *TINY)
    assert (descriptor_of("out.h5")["format"], descriptor_of("out.h5")["version"]) == (written, "0.1.0")
    assert_slices("in.h5", dense, select, "plain", "--layout", "plain")
    if dense.ndim == 2:
        run("slice", "in.h5", "--select", select, "-o", "out.h5ad", *TINY)
        np.testing.assert_array_equal(load("out.h5ad", "X")[1], dense[1:, 1::2])


def test_binsparse_keys_of_2024():
    keys = json.loads(json.dumps({"tensor": {"level": levels(("sparse", 3))}}).replace("level_desc", "level_kind"))
    assert_slices(
        write_binsparse("in.h5", CUBE.shape, coordinates(CUBE), version="0.1", **keys), CUBE, SELECT, "binsparse"
    )


@pytest.mark.parametrize("layout", ["binsparse", "plain", "anndata"])
@pytest.mark.parametrize(
    ("value_type", "dense"),
    [
        ("bint8", MATRIX != 0),
        ("complex[float32]", random_dense(9, 7, dtype=np.complex64)),
        ("iso[int16]", (MATRIX != 0) * np.int16(-7)),
        ("iso[bint8]", MATRIX != 0),
        ("iso[complex[float64]]", (MATRIX != 0) * (2 - 3j)),
    ],
)
def test_binsparse_value_types(value_type, dense, layout):
    arrays = compressed(dense)
    count = len(arrays["values"])
    values = arrays["values"][: 1 if "iso" in value_type else None]
    arrays["values"] = values.view(np.uint8 if dense.dtype == bool else dense.real.dtype)
    write_binsparse("in.h5", dense.shape, arrays, value_type, format="CSR", number_of_stored_values=count)
    assert_slices("in.h5", dense, SELECT, layout, "--layout", layout)


def test_a_fill_value_is_carried_over_or_refused():
    write_binsparse(
        "in.h5", MATRIX.shape, compressed(MATRIX) | {"fill_value": np.float32([-1.5])}, format="CSR", fill=True
    )
    run("slice", "in.h5", "--layout", "plain", "-o", "plain.h5")
    run("slice", "plain.h5", "--layout", "binsparse", "-o", "back.h5")
    assert read("plain.h5")["fill_value"] == -1.5
    assert read("back.h5")["fill_value"].tolist() == [-1.5]
    assert descriptor_of("back.h5")["fill"] is True
    assert "fill value" in refused("slice", "in.h5", "-o", "out.h5ad")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"structure": "symmetric_lower"}, "'symmetric_lower', so only one triangle"),
        ({"version": "2.0"}, "version is '2.0'"),
        ({"format": "BSR"}, "format 'BSR'"),
        ({"format": "CVEC"}, "1 axes, but its shape has 2"),
        ({"shape": [9, -7]}, "negative"),
        ({"shape": "big"}, "'shape' must be a list"),
        ({"number_of_stored_values": 3}, "says that it stores 3 values"),
        ({"fill": 1}, "'fill' must be true or false"),
        ({"fill": True}, "fill_value: no such dataset"),
        ({"data_types": {"values": "quaternion[float32]"}}, "quaternion"),
        ({"data_types": {"values": "iso[float32]"}}, "need [1]"),
        ({"data_types": {"values": "bint8"}}, "holds float32"),
        (custom(("dense", 1), ("runs", 1)), "'runs'"),
        (custom(("dense", 1), ("sparse", 1), transpose=[1, 1]), "'transpose'"),
        (custom(("dense", 1), ("sparse", 2)) | {"shape": [9, 7, 2]}, "dense(1), sparse(2), element"),
    ],
)
def test_binsparse_is_refused_by_name(keys, words):
    write_binsparse("in.h5", MATRIX.shape, compressed(MATRIX), **{"format": "CSR"} | keys)
    assert words in refused("slice", "in.h5", "-o", "out.h5")


def test_binsparse_output_is_sorted_and_unique():
    descending = {"indptr": [0, 3, 4], "indices": [5, 2, 0, 1], "data": [1.0, 2, 3, 4]}
    write_anndata("descending.h5", np.zeros((2, 6)), **descending)
    run("slice", "descending.h5", "--layout", "binsparse", "-o", "out.h5")
    assert read("out.h5")["indices_1"].tolist() == [0, 2, 5, 1]
    assert read("out.h5")["values"].tolist() == [3, 2, 1, 4]
    write_anndata("twice.h5", np.zeros((2, 6)), **descending | {"indices": [5, 2, 5, 1]})
    assert "Binsparse" in refused("slice", "twice.h5", "--layout", "binsparse", "-o", "no.h5")
    write("unsorted.h5", {"shape": [3, 3]}, indices=[[2, 0], [1, 1]], values=[1.0, 2])
    assert "sorted" in refused("slice", "unsorted.h5", "--layout", "binsparse", "-o", "no.h5")
    assert "sorted by row" in refused("slice", "unsorted.h5", "--layout", "anndata", "-o", "no.h5")


@pytest.mark.parametrize(
    ("dense", "layout", "words"),
    [(CUBE, "anndata", "only matrices"), (MATRIX.astype(np.float16), "binsparse", "no type for its float16")],
)
def test_a_layout_refuses_what_it_cannot_hold(dense, layout, words):
    assert words in refused("slice", write_coo("in.h5", dense), "--layout", layout, "-o", "out.h5")


def test_coo_with_too_many_rows_for_pointers_is_refused():
    write("in.h5", {"shape": [10**12, 10**12]}, indices=[[5], [7]], values=[1.0])
    assert "the limit is 2^32 - 1" in refused("slice", "in.h5", "--layout", "anndata", "-o", "out.h5")
    run("slice", "in.h5", "--select", "4:7", "--layout", "anndata", "-o", "out.h5")
    assert (read("out.h5")["indptr"].tolist(), read("out.h5")["indices"].tolist()) == ([0, 0, 1, 1], [7])


def test_iso_without_entries_needs_no_value():
    write_binsparse("in.h5", MATRIX.shape, compressed(0 * MATRIX), "iso[float32]", format="CSR")
    assert_slices("in.h5", 0 * MATRIX, SELECT, "binsparse")


def test_a_fill_value_is_never_dropped_in_silence():
    write("in.h5", shape=MATRIX.shape, fill_value=np.float32(2), **scipy_arrays(MATRIX))
    assert "fill value" in refused("slice", "in.h5", "-o", "out.h5")
    assert "not carried over" not in run("slice", "in.h5", "--layout", "plain", "-o", "out.h5").stderr
    assert read("out.h5")["fill_value"] == 2
    with h5py.File(write_anndata("in.h5", MATRIX, fill_value=2), "a") as file:
        file.attrs["units"] = "m"
    done = run("slice", "in.h5", "-o", "other.h5")
    assert "not carried over: /fill_value, attribute 'units'\n" in done.stderr


def test_names_beside_a_matrix_need_no_path():
    with h5py.File("in.h5", "w") as file, h5py.File(write_anndata("x.h5", MATRIX)) as matrix:
        file.copy(matrix["/"], "matrix")
        file.update(rows=list("abcdefghi"), columns=np.array(list("abcdefg"), "S"))
    assert_slices("in.h5", MATRIX, SELECT, "anndata")


def write_string(node, name, text, length, encoding, pad=h5py.h5t.STR_NULLPAD):
    if length is None:
        node.attrs.create(name, text, dtype=h5py.string_dtype(encoding))
        return
    kind = h5py.h5t.C_S1.copy()
    kind.set_size(len(text) + length)
    kind.set_cset(h5py.h5t.CSET_UTF8 if encoding == "utf-8" else h5py.h5t.CSET_ASCII)
    kind.set_strpad(pad)
    padded = text.encode().ljust(len(text) + length, b" " if pad == h5py.h5t.STR_SPACEPAD else b"\0")
    attribute = h5py.h5a.create(node.id, name.encode(), kind, h5py.h5s.create(h5py.h5s.SCALAR))
    attribute.write(np.array(padded), mtype=kind)


@pytest.mark.parametrize("encoding", ["ascii", "utf-8"])
@pytest.mark.parametrize(
    ("length", "pad"), [(None, 0), (0, h5py.h5t.STR_NULLPAD), (1, h5py.h5t.STR_NULLTERM), (5, h5py.h5t.STR_SPACEPAD)]
)
def test_every_string_encoding(encoding, length, pad):
    square = random_dense(7, 7)
    write_binsparse("binsparse.h5", square.shape, compressed(square.T), format="CSC")
    write("h5sparse.h5", {"h5sparse_shape": square.shape}, **scipy_arrays(square, "csc"))
    write_anndata("anndata.h5", square, "csc")
    for layout, name in [("binsparse", "binsparse"), ("h5sparse", "h5sparse_format"), ("anndata", "encoding-type")]:
        with h5py.File(f"{layout}.h5", "a") as file:
            write_string(file, name, file.attrs.pop(name, "csc"), length, encoding, pad)
        assert_slices(f"{layout}.h5", square, SELECT, "binsparse" if layout == "binsparse" else "anndata")


@pytest.mark.parametrize("flag", [True, False, np.int8(1), np.uint64(0), np.array([True]), 1.0])
def test_every_encoding_of_a_flag(flag):
    with h5py.File(write_coo("in.h5", MATRIX), "a") as file:
        file.attrs["coalesced"] = flag
    run("slice", "in.h5", "-o", "out.h5")
    with h5py.File("out.h5") as file:
        assert file.attrs["coalesced"] == bool(np.all(flag))


@pytest.mark.parametrize("dtype", [bool, np.float16, ">f8", ">i2", np.complex64, ">c16"])
def test_values_keep_their_type(dtype):
    dense = random_dense(9, 7, dtype=dtype)
    assert_slices(write_coo("in.h5", dense), dense, SELECT, "plain")
    if dtype is not np.float16 and np.dtype(dtype).kind != "c":
        assert_slices("in.h5", dense, SELECT, "binsparse", "--layout", "binsparse")
        assert_slices("in.h5", dense.astype(dense.dtype.newbyteorder("=")), SELECT, "anndata", "--layout", "anndata")


@pytest.mark.parametrize(
    ("pointers", "indices", "written"),
    [("i8", "i4", "i8"), ("i4", "i8", "i4"), ("u4", "u2", "i8"), (">i4", ">i8", ">i4")],
)
def test_index_types_are_kept_and_pointers_are_signed(pointers, indices, written):
    arrays = scipy_arrays(MATRIX)
    write_anndata("in.h5", MATRIX, indptr=arrays["indptr"].astype(pointers), indices=arrays["indices"].astype(indices))
    assert_slices("in.h5", MATRIX, SELECT, "anndata")
    assert (read("out.h5")["indptr"].dtype, read("out.h5")["indices"].dtype) == (written, indices)


@pytest.mark.parametrize(
    ("layout", "name"), [("plain", "crows"), ("anndata", "indptr"), ("binsparse", "pointers_to_1")]
)
def test_a_result_past_2_to_the_31_entries_gets_64_bit_pointers(layout, name):
    write_anndata("in.h5", np.ones((1, 2**16), np.int8))
    for repeats, dtype in [(2**15 - 1, "int32"), (2**15, "int64")]:
        np.save("rows.npy", np.zeros(repeats, int))
        plan = run("slice", "in.h5", "--take", "0=rows.npy", "--layout", layout, "-o", "out.h5", "--dry-run").stdout
        assert dtype in next(line for line in plan.splitlines() if name in line)


@pytest.mark.parametrize("layout", ["plain", "anndata", "binsparse"])
@pytest.mark.parametrize("shape", [(0, 5), (5, 0), (0, 0), (3, 4)])
def test_no_entries(shape, layout):
    dense = np.zeros(shape)
    assert_slices(write_anndata("csr.h5", dense), dense, "1:,:", layout, "--layout", layout)
    assert_slices(write_coo("coo.h5", dense), dense, ":,1:", layout, "--layout", layout)


@pytest.mark.parametrize(
    ("last", "words"),
    [([2**31 - 1, -(2**31) + 5], "overflowed"), ([-(2**31), 4], "offset 1 is -2147483648"), ([2, 3], "4 entries")],
)
def test_an_overflowed_indptr_is_refused(last, words):
    write_anndata("in.h5", np.zeros((2, 6)), indptr=np.int32([0, *last]), indices=[0, 1, 2, 3], data=np.ones(4))
    message = refused("slice", "in.h5", "-o", "out.h5")
    assert "in.h5:/indptr" in message
    assert words in message


@pytest.mark.parametrize("format", ["csr", "csc"])
def test_home_made_groups(format):
    assert_slices(write("in.h5", shape=MATRIX.shape, **scipy_arrays(MATRIX, format)), MATRIX, SELECT, "anndata")
    square = random_dense(7, 7)
    write("square.h5", {"shape": square.shape}, **scipy_arrays(square, format))
    assert "--assume csr" in refused("slice", "square.h5", "-o", "no.h5")
    assert_slices("square.h5", square, SELECT, "anndata", "--assume", format)
    write("told.h5", {"shape": square.shape, "format": format.upper()}, **scipy_arrays(square, format))
    assert_slices("told.h5", square, SELECT, "anndata")


def test_matlab_arrays_may_have_room_to_spare():
    arrays = scipy_arrays(MATRIX != 0, "csc")
    attributes = {"MATLAB_sparse": np.uint64(9), "MATLAB_class": np.bytes_("logical")}
    spare = {"ir": np.uint64([*arrays["indices"], 0, 0]), "data": np.uint8([*arrays["data"], 0, 0])}
    assert_slices(write("in.mat", attributes, jc=np.uint64(arrays["indptr"]), **spare), MATRIX != 0, SELECT, "anndata")
    assert read("out.h5")["indices"].dtype == np.int64


@pytest.mark.parametrize("missing", ["data", "indices", "indptr"])
def test_a_missing_array_is_named(missing):
    with h5py.File(write_anndata("in.h5", MATRIX), "a") as file:
        del file[missing]
    assert f"in.h5:/{missing}: no such dataset" in refused("slice", "in.h5", "-o", "out.h5")


def names_of(path):
    with h5py.File(path) as file:
        return [list(frame[frame.attrs["_index"]].asstr()) for frame in (file["obs"], file["var"])]


def test_h5ad_gets_positions_from_a_source_without_names():
    run("slice", write_coo("in.h5", MATRIX), "--select", "7:,1::3", "-o", "out.h5ad", "--io", "parallel", ranks=2)
    assert names_of("out.h5ad") == [["7", "8"], ["1", "4"]]


def test_h5ad_refusals():
    write_anndata("x.h5", MATRIX)
    assert "--layout" in refused("slice", "x.h5", "-o", "out.h5ad", "--layout", "plain", status=2)
    assert "/X" in refused("slice", "x.h5", "-o", "out.h5ad:/matrix", status=2)
    write("wide.h5", {"shape": [1, 10**12]}, crows=[0, 1], cols=[5], values=[1.0])
    assert "limit" in refused("slice", "wide.h5", "-o", "out.h5ad")


def test_packed_entries_are_the_same_on_every_partition():
    dense = (random_dense(3000, 4) != 0) * np.float32(3)
    arrays = doubly_compressed(dense)
    count = len(arrays["values"])
    arrays["values"] = np.float32([3])
    write_binsparse("in.h5", dense.shape, arrays, "iso[float32]", format="DCSR", number_of_stored_values=count)
    on_every_partition("slice", "in.h5", "--select", "5:,1:")
    np.testing.assert_array_equal(load("whole.h5")[1], dense[5:, 1:])


def scipy_reads(group):
    """A real file's matrix, as its own tool's documentation says to read it."""
    if "MATLAB_sparse" in group.attrs:
        data = group["data"][()] if "data" in group else np.zeros(0)
        data = data.view(complex) if data.dtype.names else data.astype(bool) if data.dtype == np.uint8 else data
        shape = (int(group.attrs["MATLAB_sparse"]), len(group["jc"]) - 1)
        return scipy.sparse.csc_array((data, group.get("ir", []), group["jc"]), shape)
    if "binsparse" in group.attrs:
        descriptor = descriptor_of(group.file.filename)
        if descriptor["format"] in ("CSR", "CSC"):
            kind = scipy.sparse.csr_array if descriptor["format"] == "CSR" else scipy.sparse.csc_array
            return kind((group["values"], group["indices_1"], group["pointers_to_1"]), descriptor["shape"])
        indices = [group[name][()] for name in ("indices_0", "indices_1") if name in group]
        if descriptor["format"] == "DCSR":
            indices[0] = np.repeat(indices[0], np.diff(group["pointers_to_1"]))
        return scipy.sparse.coo_array((group["values"][()], tuple(indices)), descriptor["shape"])
    shapes = (
        group.get("shape"),
        group.attrs.get("shape"),
        group.attrs.get("h5sparse_shape"),
        group.file.attrs.get("shape"),
    )
    said = str(group.attrs.get("encoding-type", group.attrs.get("h5sparse_format")))
    by_column = "csc" in said or "barcodes" in group or group.name == "/sample/matrix"
    kind = scipy.sparse.csc_array if by_column else scipy.sparse.csr_array
    return kind((group["data"], group["indices"], group["indptr"]), tuple(next(s for s in shapes if s is not None)))


def test_every_real_matrix_slices_to_what_scipy_gives(real_data):
    count = 0
    for path in sorted((real_data / "sparse").iterdir()):
        with h5py.File(path) as file:
            names = ["/"]
            file.visit(names.append)
            groups = [file[name] for name in names if isinstance(file[name], h5py.Group)]
            for group in groups:
                if "indptr" in group or "jc" in group or "binsparse" in group.attrs:
                    dense = scipy_reads(group).toarray()
                    layout = "binsparse" if "binsparse" in group.attrs else "anndata"
                    assert_slices(f"{path}:{group.name}", dense, "1:-1,::2" if dense.ndim == 2 else "1:", layout)
                    count += 1
    assert count >= 30


def test_a_biom_table_needs_no_path(real_data):
    path = real_data / "sparse" / "biom_rich_sparse.biom"
    done = run("slice", path, "-o", "out.h5")
    with h5py.File(path) as file:
        np.testing.assert_array_equal(load("out.h5")[1], scipy_reads(file["sample/matrix"]).toarray())
    assert "an output named *.h5ad keeps the rest" in done.stderr
