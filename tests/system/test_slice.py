"""`slice` against NumPy on the dense form, SciPy, and a plain loop over entries for their order."""

import itertools
import os

import h5py
import numpy as np
import pytest
import scipy.sparse
from program import assert_same_datasets, on_every_partition, read, refused, run, write

COMPRESSED = {"csr": ("crows", "cols"), "csc": ("ccols", "rows")}


def sliced(*options, source="in.h5"):
    run("slice", source, *options, "-o", "out.h5", "--force", "--batch-size", "1K")
    return read("out.h5")


def attribute(name):
    with h5py.File("out.h5") as file:
        return file.attrs[name]


def take(axis, indices):
    np.save(f"axis{axis}.npy", indices)
    return ["--take", f"{axis}=axis{axis}.npy"]


def random_selection(random, shape):
    """Options that cut every axis in some way, and the indices that they select on each."""
    terms, options, chosen = [], [], []
    for axis, length in enumerate(shape):
        start, stop, step = random.integers(-length - 2, length // 2 + 1), length - 1, random.integers(1, 5)
        key = [
            slice(None),
            slice(start, stop),
            slice(start, stop + 9, step),
            random.integers(-length, max(1, length), 2 * length),
            random.permutation(length)[: length // 2 + 1] - length * (length < 3),  # or it may be a mask
            random.random(length) < 0.6,
        ][random.integers(6)]
        if isinstance(key, slice):
            terms.append(":".join("" if part is None else str(part) for part in (key.start, key.stop, key.step)))
        else:
            terms.append(":")
            options += take(axis, key)
        chosen.append(np.arange(length)[key])
    return ["--select", ",".join(terms), *options], chosen


def write_coo(random, shape, sparse_dim, nnz):
    """Unsorted, with duplicates."""
    indices = np.array(
        [random.integers(length, size=nnz) for length in shape[:sparse_dim]], random.choice(["i4", "i8"])
    )
    values = random.integers(1, 99, (nnz, *shape[sparse_dim:])).astype(random.choice(["u1", "i2", "f4", "f8"]))
    write("in.h5", {"shape": shape}, indices=indices, values=values)
    return indices, values


def expected_coo(indices, values, chosen):
    entries, places = [], []
    for entry, coordinates in enumerate(indices.T if all(map(len, chosen)) else []):
        for place in itertools.product(*(np.flatnonzero(chosen[k] == c) for k, c in enumerate(coordinates))):
            entries.append(entry)
            places.append(place)
    return {
        "indices": np.array(places, indices.dtype).reshape(-1, len(indices)).T,
        "values": values[np.ix_(np.array(entries, int), *chosen[len(indices) :])],
    }


def random_rows(random, matrices, rows, columns):
    """Each matrix's rows as lists of (column, value): unsorted, with duplicates, some empty and a few very long."""
    lengths = random.choice([0, 1, 4, 9, 200], (matrices, rows), p=[0.3, 0.2, 0.25, 0.2, 0.05]) * (columns > 0)
    return [[random.integers([0, 1], [max(1, columns), 99], (n, 2)).tolist() for n in matrix] for matrix in lengths]


def compressed_datasets(form, matrices, pointer_type, index_type):
    pointers = [offset for matrix in matrices for offset in np.cumsum([0, *map(len, matrix)])]
    entries = np.array([entry for matrix in matrices for row in matrix for entry in row]).reshape(-1, 2)
    arrays = np.array(pointers, pointer_type), entries[:, 0].astype(index_type), entries[:, 1].astype("f4")
    return dict(zip([*COMPRESSED[form], "values"], arrays, strict=True))


def write_csr(matrix, **changes):
    datasets = {"crows": matrix.indptr, "cols": matrix.indices, "values": matrix.data}
    return write("in.h5", {"shape": matrix.shape}, **datasets | changes)


def as_csr(datasets):
    return scipy.sparse.csr_array((datasets["values"], datasets["cols"], datasets["crows"]), attribute("shape"))


@pytest.fixture
def matrix():
    made = scipy.sparse.csr_array(scipy.sparse.random(60, 50, 0.2, random_state=1, dtype="f4"))
    write_csr(made)
    return made


@pytest.mark.parametrize("seed", range(24))
def test_coo_keeps_its_order_and_duplicates(seed):
    random = np.random.default_rng(seed)
    shape, sparse_dim = [((40,), 1), ((9, 30), 2), ((5, 6, 7), 3), ((8, 9, 3, 4), 2), ((20, 3), 1), ((3,) * 5, 5)][
        seed % 6
    ]
    indices, values = write_coo(random, shape, sparse_dim, 300)
    options, chosen = random_selection(random, shape)
    assert_same_datasets(sliced(*options), expected_coo(indices, values, chosen))
    assert list(attribute("shape")) == [len(indices) for indices in chosen]


def compressed_case(seed, shape, form):
    random = np.random.default_rng(seed)
    types = [("i4", "i4"), ("i8", "i4"), ("i4", "i8"), ("u8", "u2"), (">i4", ">i8")][seed % 5]
    flip = slice(None, None, 1 if form == "csr" else -1)
    matrices = random_rows(random, shape[0] if len(shape) == 3 else 1, *shape[-2:][flip])
    write("in.h5", {"shape": shape}, **compressed_datasets(form, matrices, *types))
    options, chosen = random_selection(random, shape)
    rows, columns = chosen[-2:][flip]
    kept = [
        [[(place, value) for c, value in matrices[m][row] for place in np.flatnonzero(columns == c)] for row in rows]
        for m in (chosen[0] if len(shape) == 3 else [0])
    ]
    return options, compressed_datasets(form, kept, *types)


@pytest.mark.parametrize("seed", range(42))
def test_compressed_rows_follow_the_list_and_keep_their_order(seed):
    shape = [(40, 30), (5, 12, 20), (30, 2, 3), (30, 40), (4, 0, 5), (0, 6), (3, 9, 1)][seed % 7]
    options, expected = compressed_case(seed, shape, "csc" if seed % 3 == 0 else "csr")
    assert_same_datasets(sliced(*options), expected)


@pytest.mark.parametrize("seed", range(18))
def test_dense_is_numpys(seed):
    random = np.random.default_rng(seed)
    shape = [(900,), (30, 20), (6, 7, 8), (3, 3000), (4, 0, 3), (5, 4, 3, 40)][seed % 6]
    dense = random.integers(999, size=shape).astype(["u1", "i2", "f4", "c16", "f8"][seed % 5])
    options, chosen = random_selection(random, shape)
    write("in.h5", x=dense)
    assert_same_datasets(sliced(*options), {"values": dense[np.ix_(*chosen)]})


def test_every_partition_gives_the_same():
    options, expected = compressed_case(1, (6, 30, 20), "csr")
    assert len(expected["values"]) > 500
    assert_same_datasets(on_every_partition("slice", "in.h5", *options), expected)
    indices, values = write_coo(np.random.default_rng(0), (9, 30, 4), 2, 900)
    chosen = [np.array([7, 0, 7, 3]), np.arange(1, 30, 2), np.array([2, 0])]
    options = ["--select", ":,1::2", *take(0, chosen[0]), *take(2, chosen[2])]
    partitions = [(7, ["--threads", 1, "--batch-size", "1K"]), (2, ["--io", "parallel", "--batch-size", "2K"])]
    found = on_every_partition("slice", "in.h5", *options, partitions=partitions)
    assert_same_datasets(found, expected_coo(indices, values, chosen))


@pytest.mark.parametrize(
    ("options", "key"),
    [
        ([], np.s_[:, :]),
        (["--select", "[ 10 : 20 , -5: ]"], np.s_[10:20, -5:]),
        (["--select", "...,3"], np.s_[:, 3:4]),
        (["--select=-1"], np.s_[59:, :]),
        (["--select", "30:10,::99999999999999999999"], np.s_[:0, :1]),
        (["--axes", "0,-1", "--starts", "10,-5", "--ends", "20,999"], np.s_[10:20, -5:]),
        (["--select", "::7", "--axes", "1", "--starts", "9", "--ends", "2"], np.s_[::7, :0]),
    ],
)
def test_notations_give_scipys_result(matrix, options, key):
    np.testing.assert_array_equal(as_csr(sliced(*options)).toarray(), matrix[key].toarray(), strict=True)


@pytest.mark.parametrize("run_of_true", [np.s_[:], np.s_[:0], np.s_[7:31]])
@pytest.mark.parametrize("axis", [0, 1])
def test_masks_of_one_run(matrix, axis, run_of_true):
    mask = np.zeros(matrix.shape[axis], bool)
    mask[run_of_true] = True
    np.testing.assert_array_equal(as_csr(sliced(*take(axis, mask))).toarray(), matrix.toarray().compress(mask, axis))


def test_lists_from_text_and_hdf5(matrix, tmp_path):
    (tmp_path / "rows.txt").write_bytes(b"\xef\xbb\xbf59\r\n-60\r\n\r\n3\r\n3\r\n")
    write("lists.h5", columns=np.array([9, 8, 2], "u1"), other=[1])
    found = as_csr(sliced("--take", "0=rows.txt", "--take", "-1=lists.h5:/columns"))
    np.testing.assert_array_equal(found.toarray(), matrix.toarray()[np.ix_([59, 0, 3, 3], [9, 8, 2])])


@pytest.mark.parametrize("text", ["0,3\n1,5\n", "index,row\n0,3\n1,5\n"])
def test_a_table_is_not_flattened_into_a_list(matrix, tmp_path, text):
    (tmp_path / "rows.csv").write_text(text)
    assert "one row or column" in refused("slice", "in.h5", "--take", "0=rows.csv", "-o", "out.h5")


@pytest.mark.parametrize("gap", ["NA", "n/a", "#DIV/0!"])
def test_a_missing_first_index_is_not_taken_for_a_header(matrix, tmp_path, gap):
    (tmp_path / "rows.csv").write_text(f"row\n{gap}\n3\n")
    assert "rows.csv: line 2" in refused("slice", "in.h5", "--take", "0=rows.csv", "-o", "out.h5")


def test_masks_of_matlab_and_pytables_and_what_only_resembles_one(matrix):
    mask = np.uint8(np.arange(60) % 3 == 1)
    with h5py.File(write("masks.h5", matlab=mask[None], numbers=mask), "a") as file:
        file["matlab"].attrs["MATLAB_class"] = np.bytes_("logical")
        bits = h5py.h5d.create(file.id, b"pytables", h5py.h5t.STD_B8LE, h5py.h5s.create_simple(mask.shape))
        bits.write(h5py.h5s.ALL, h5py.h5s.ALL, mask, h5py.h5t.STD_B8LE)
    for name in ("matlab", "pytables"):
        found = as_csr(sliced("--take", f"0=masks.h5:/{name}"))
        np.testing.assert_array_equal(found.toarray(), matrix.toarray()[1::3])


@pytest.mark.parametrize("dtype", ["i1", "i8", "bool", "f2", ">f8", "c8", "S3", [("a", "i2"), ("b", "f8")]])
def test_values_of_any_type_are_unchanged(matrix, dtype):
    values = np.arange(matrix.nnz).astype(dtype)
    write_csr(matrix, values=values)
    np.testing.assert_array_equal(sliced("--select", ":,:25")["values"], values[matrix.indices < 25], strict=True)


def test_huge_axes_cost_nothing():
    indices = np.array([[5, 10**12 - 1, 7 * 10**11], [10**12 - 2, 3, 10**11]])
    write("in.h5", {"shape": [10**12] * 2}, indices=indices, values=[1, 2, 3])
    found = sliced("--select", "5::5", *take(1, [10**11, 3, -2]))
    assert found["indices"].tolist() == [[0, 14 * 10**10 - 1], [2, 0]]


def test_indices_and_pointers_are_widened_when_the_result_needs_it():
    write("in.h5", {"shape": [1, 2]}, crows=np.int8([0, 2]), cols=np.int8([1, 0]), values=[5, 6])
    found = sliced(*take(1, [0] * 200 + [1]))
    assert (found["crows"].tolist(), found["cols"].tolist()) == ([0, 201], [200, *range(200)])


def test_a_result_past_2_to_the_31_gets_64_bit_pointers():
    write_csr(scipy.sparse.csr_array(np.ones((1, 1 << 16), "u1")))
    for rows, dtype in [((1 << 15) - 1, "int32"), (1 << 15, "int64")]:
        done = run("slice", "in.h5", *take(0, np.zeros(rows, int)), "-o", "out.h5", "--dry-run")
        assert dtype in next(line for line in (done.stdout + done.stderr).splitlines() if "crows" in line)


@pytest.mark.parametrize(("rows", "coalesced"), [([0, 1, 3], True), ([1, 0], False), ([1, 1], False)])
def test_coalesced_survives_only_increasing_lists(rows, coalesced):
    write("in.h5", {"shape": [4, 4], "coalesced": True}, indices=[[0, 1], [2, 1]], values=[1, 2])
    sliced(*take(0, rows))
    assert attribute("coalesced") == coalesced


def test_only_the_selected_rows_are_read(matrix):
    columns = matrix.indices.copy()
    columns[: matrix.indptr[10]] = columns[matrix.indptr[20] :] = -1
    write_csr(matrix, cols=columns)
    assert (as_csr(sliced("--select", "10:20")) != matrix[10:20]).nnz == 0
    assert (as_csr(sliced(*take(0, [19, 10]))) != matrix[[19, 10]]).nnz == 0


@pytest.mark.parametrize("compression", ["gzip", "lzf"])
def test_rows_of_a_compressed_matrix_out_of_order(compression):
    random = np.random.default_rng(0)
    lengths = random.choice([0, 5, 2000], 1000)
    pointers = np.cumsum([0, *lengths])
    matrix = scipy.sparse.csr_array((np.arange(pointers[-1]), np.arange(pointers[-1]) % 3000, pointers), (1000, 3000))
    with h5py.File(write("in.h5", {"shape": matrix.shape}), "r+") as file:
        for name, array in [("crows", matrix.indptr), ("cols", matrix.indices), ("values", matrix.data)]:
            file.create_dataset(name, data=array, compression=compression)
    rows = random.integers(1000, size=700)
    options = [*take(0, rows), "--select", ":,100:", "--batch-size", "64K"]
    partitions = [(2, ["--io", "parallel" if compression == "lzf" else "root"])]
    found = on_every_partition("slice", "in.h5", *options, partitions=partitions)
    np.testing.assert_array_equal(found["values"], matrix[rows, 100:].data)
    assert sorted(os.listdir()) == ["axis0.npy", "cut.h5", "in.h5", "whole.h5"]


def test_one_huge_row_is_spread_over_batches():
    write_csr(scipy.sparse.csr_array(np.ones((1, 6400), "f4")))
    assert '"batches": 100' in run("slice", "in.h5", "-o", "out.h5", "--batch-size", "1K", "--json").stdout


def test_binsparse_rows_are_sorted(matrix):
    columns = np.random.default_rng(0).integers(50, size=300)
    expected = matrix[:, columns].sorted_indices()
    found = sliced(*take(1, columns), "--layout", "binsparse")
    np.testing.assert_array_equal(found["pointers_to_1"], expected.indptr)
    np.testing.assert_array_equal(found["indices_1"], expected.indices)
    np.testing.assert_array_equal(found["values"], expected.data)


def test_binsparse_refuses_duplicates_in_a_row():
    write("in.h5", {"shape": [3, 9]}, crows=[0, 1, 1, 4], cols=[7, 7, 2, 7], values=[1, 2, 3, 4])
    message = refused("slice", "in.h5", "--select", "1:,2:", "--layout", "binsparse", "-o", "out.h5")
    assert "duplicate entries at (2, 7)" in message


@pytest.mark.parametrize("entry", [1, 41, 42, 43, 99])
@pytest.mark.parametrize(("back", "words"), [(1, "is a duplicate"), (2, "unsorted")])
def test_binsparse_refuses_coo_out_of_order_even_between_batches(entry, back, words):
    indices = np.array([np.zeros(100), np.arange(1, 101)], "i4")
    indices[1, entry] -= back
    write("in.h5", {"shape": [1, 101]}, indices=indices, values=np.ones(100, "f4"))
    message = refused("slice", "in.h5", "--layout", "binsparse", "--batch-size", "1K", "-o", "out.h5")
    assert f"entry {entry} " in message
    assert words in message


def test_sorted_coo_in_other_layouts(matrix):
    coo = matrix.tocoo()
    write("in.h5", {"shape": coo.shape}, indices=[coo.row, coo.col], values=coo.data)
    found = sliced(*take(0, [8, 2, 2]), "--select", ":,5:", "--layout", "anndata")
    assert (
        scipy.sparse.csr_array((found["data"], found["indices"], found["indptr"]), (3, 45)) != matrix[[8, 2, 2], 5:]
    ).nnz == 0
    assert "unsorted" in refused("slice", "in.h5", *take(0, [8, 2]), "--layout", "binsparse", "-o", "bad.h5")
    run("slice", "in.h5", "--layout", "binsparse", "--batch-size", "1K", "-o", "sorted.h5")
    np.testing.assert_array_equal(read("sorted.h5")["indices_1"], coo.col)
    assert "indices_0" in sliced(*take(0, [2, 3, 8]), source="sorted.h5")
    assert "indices" in sliced(*take(0, [8, 2]), source="sorted.h5")


@pytest.mark.parametrize(("coordinate", "ranks"), [(-1, None), (2**40, None), (50, 2)])
def test_a_coordinate_outside_the_shape_in_the_last_batch(matrix, coordinate, ranks):
    write_csr(matrix, cols=np.append(matrix.indices[:-1].astype("i8"), coordinate))
    message = refused("slice", "in.h5", "--select", "3:,:5", "--batch-size", "1K", "-o", "out.h5", ranks=ranks)
    assert f"in.h5:/cols: entry {matrix.nnz - 1} has coordinate {coordinate} on axis 1" in message


def test_offsets_that_decrease(matrix):
    matrix.indptr[30] = 0
    write_csr(matrix)
    assert "in.h5:/crows: offsets decrease: offset 30" in refused("slice", "in.h5", "-o", "out.h5")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--select", "1:2,:,:"], "has 3 axes, but the input has 2"),
        (["--select", "::-1"], "must be positive"),
        (["--select", "60"], "index 60 is outside axis 0"),
        (["--select", "[1,2],:"], "needs --take"),
        (["--axes", "0", "--starts", "1"], "go together"),
        (["--axes", "0,1", "--starts", "1", "--ends", "2,3"], "equally long"),
        (["--axes", "0,-2", "--starts", "0,1", "--ends", "99,3"], "selected twice"),
        (["--axes=-3", "--starts", "1", "--ends", "2"], "no axis -3"),
        (["--select", "1:", "--take", "0=in.h5"], "selected twice"),
        (["--take", "rows.npy"], "AXIS=INPUT"),
    ],
)
def test_bad_selections(matrix, options, words):
    assert words in refused("slice", "in.h5", *options, "-o", "out.h5", status=2)


@pytest.mark.parametrize(
    ("indices", "words"),
    [
        ([3, 60], "element 1 is 60"),
        ([-61], "element 0 is -61"),
        (np.uint64([2**64 - 1]), "is 18446744073709551615"),
        ([True] * 59, "mask of length 59"),
        ([[1, 2], [3, 4]], "one row or column"),
    ],
)
def test_bad_lists(matrix, indices, words):
    assert words in refused("slice", "in.h5", *take(0, indices), "-o", "out.h5")


def test_a_week_of_real_clicks(real_data):
    clicks = real_data / "tdm" / "taobao" / "clicks.h5"
    run("slice", clicks, "--select", ":,0:7,:", "-o", "week.h5", ranks=2)
    indices = read(clicks)["indices"]
    np.testing.assert_array_equal(read("week.h5")["indices"], indices[:, indices[1] < 7])
    assert len(read("week.h5")["values"]) == 6099
