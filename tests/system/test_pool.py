"""`pool` against NumPy, on generated bags and tables."""

import zlib

import h5py
import numpy as np
import pytest
import scipy.sparse
from program import on_every_partition, read, refused, run, write
from tables import KNOWN_SUMS, ROWS, generate_bags, generate_table, unpack

TABLE = np.arange(12, dtype=np.float32).reshape(4, 3)


def fma(a, b, c):
    """A product of two float32 is exact in float64."""
    return (np.float64(a) * b + c).astype(np.float32)


def pooled_plainly(table, indices, offsets, weights=None, *, bits=32, mean=False, mapping=None):
    values, scales, biases = unpack(table, bits) if bits <= 8 else (table.astype(np.float32), None, None)
    out = np.zeros((len(offsets) - 1, values.shape[1]), np.float32)
    for bag, length in enumerate(np.diff(offsets)):
        for entry in range(offsets[bag], offsets[bag + 1]):
            row = indices[entry] if mapping is None else mapping[indices[entry]]
            weight = np.float32(1 if weights is None else weights[entry])
            if row >= 0 and bits <= 8:
                out[bag] = fma(weight * scales[row], values[row], out[bag] + weight * biases[row])
            elif row >= 0:
                out[bag] = fma(weight, values[row], out[bag])
        if mean and length:
            out[bag] *= np.float32(1) / np.float32(length)
    return out


def pool(bags, *options, table="table.h5", **keywords):
    run("pool", bags, "--table", table, *options, "-o", "out.h5", "--force", **keywords)
    return read("out.h5")["out"]


def refusal(bags, *options, table="table.h5", **keywords):
    return refused("pool", bags, "--table", table, *options, "-o", "out.h5", **keywords)


def assert_same_bits(actual, expected):
    np.testing.assert_array_equal(actual.view(np.uint32), expected.view(np.uint32), strict=True)


@pytest.mark.parametrize(("bits", "dim"), [(32, 1), (32, 133), (16, 19), (8, 70), (4, 34), (2, 140)])
def test_every_table_agrees_with_numpy(bits, dim):
    rows = generate_table(bits, dim)["rows"]
    bags = generate_bags("--dtype", "int32" if bits > 8 else "int64")
    plain = (rows, bags["indices"], bags["offsets"])
    assert_same_bits(pool("bags.h5"), pooled_plainly(*plain, bags["weights"], bits=bits))
    mean = pool("bags.h5", "--no-weights", "--mode", "mean", env={"TREESLICE_ISA": "portable"})
    assert_same_bits(mean, pooled_plainly(*plain, bits=bits, mean=True))


@pytest.mark.parametrize("bits", KNOWN_SUMS)
def test_sums_are_pytorchs(bits):
    generate_table(bits)
    generate_bags()
    out = pool("bags.h5", *(["--no-weights"] if bits == 16 else []))
    assert zlib.crc32(out.astype(np.float16) if bits == 16 else out) == KNOWN_SUMS[bits]


def test_a_pruned_table_with_positional_weights_on_every_partition():
    generate_table(4, path="unpruned.h5")
    run("generate", "mapping", "-o", "mapping.h5", "--rows", ROWS, "--sparsity", 0.4)
    run("table", "prune", "unpruned.h5", "--mapping", "mapping.h5", "-o", "table.h5")
    table = read("table.h5")
    bags = generate_bags()
    positional = np.linspace(2, -1, bags["lengths"].max())
    np.save("places.npy", positional)
    options = ["--table", "table.h5", "--mode", "mean", "--positional-weights", "places.npy"]
    out = on_every_partition("pool", "bags.h5", *options)["out"]
    weights = np.concatenate([positional[:length] for length in bags["lengths"]])
    entries = (bags["indices"], bags["offsets"], weights)
    assert_same_bits(out, pooled_plainly(table["rows"], *entries, bits=4, mean=True, mapping=table["mapping"]))
    run("pool", "bags.h5", *options, "-o", "parallel.h5", "--io", "parallel", "--batch-size", "2K", ranks=2)
    assert_same_bits(read("parallel.h5")["out"], out)


def test_outer_levels_are_carried_over():
    write("table.h5", table=TABLE)
    levels = {"offsets_0": np.int32([0, 1, 1, 3]), "lengths_1": np.int64([2, 0, 300])}
    lengths = np.arange(302) % 4
    values = np.arange(lengths.sum(), dtype=np.uint16) % 4
    write("ragged.h5", values=values, lengths_2=lengths, **levels)
    found = on_every_partition("pool", "ragged.h5", "--table", "table.h5")
    assert_same_bits(found.pop("out"), pooled_plainly(TABLE, values, np.r_[0, lengths.cumsum()]))
    np.testing.assert_equal(found, levels)
    run("verify", "whole.h5")


def test_absolute_levels_come_to_count_bags():
    write("table.h5", table=TABLE)
    write("ragged.h5", values=[0, 1, 2, 3, 3], absolute_0=[0, 4, 5], absolute_1=[0, 1, 4, 5])
    assert pool("ragged.h5")[:, 0].tolist() == [0, 18, 9]
    assert read("out.h5")["absolute_0"].tolist() == [0, 2, 3]


def test_a_csr_matrix_times_a_table():
    rows = generate_table(32, 5)["rows"]
    matrix = scipy.sparse.random(40, ROWS, 0.03, "csr", rng=1)
    write("csr.h5", {"shape": matrix.shape}, crows=matrix.indptr, cols=matrix.indices, values=matrix.data)
    assert_same_bits(pool("csr.h5"), pooled_plainly(rows, matrix.indices, matrix.indptr, matrix.data))
    assert_same_bits(pool("csr.h5", "--no-weights"), pooled_plainly(rows, matrix.indices, matrix.indptr))


@pytest.mark.parametrize("options", [[], ["--batch-size", 1]])
def test_a_column_outside_the_matrix_is_refused_though_the_table_has_that_row(options):
    write("csr.h5", {"shape": (2, 3)}, crows=[0, 2, 4], cols=[0, 2, 1, 3], values=np.ones(4))
    np.save("table.npy", TABLE)
    message = refused("pool", "csr.h5", "--table", "table.npy", "-o", "out.h5", *options)
    assert "csr.h5:/cols: entry 3 has coordinate 3 on axis 1, outside the shape" in message


def test_a_compressed_h5ad(real_data):
    source = real_data / "sparse" / "anndataR_example.h5ad"
    with h5py.File(source) as file:
        group = file["obsp/distances"]
        entries = [group[name][()] for name in ("indices", "indptr", "data")]
    rows = generate_table(32, 9)["rows"]
    assert_same_bits(pool(f"{source}:/obsp/distances"), pooled_plainly(rows, *entries))


@pytest.mark.parametrize("dtype", ["<f8", ">f4", ">f2"])
def test_tables_as_numpy_saves_them(dtype):
    table = np.random.default_rng(1).normal(size=(ROWS, 6)).astype(dtype)
    bags = generate_bags()
    expected = pooled_plainly(table, bags["indices"], bags["offsets"], bags["weights"])
    np.save("table.npy", np.asfortranarray(table))
    with h5py.File("table.h5", "w") as file:
        file.create_dataset("model/weight", data=table, compression="gzip", chunks=(7, 4))
    assert_same_bits(pool("bags.h5", table="table.npy"), expected)
    assert_same_bits(pool("bags.h5"), expected)


def test_one_bag_is_larger_than_a_batch():
    rows = generate_table(32, 3)["rows"]
    indices = np.arange(3000) % ROWS
    write("bags.h5", indices=indices, lengths=[0, 1, 2998, 1, 0])
    expected = pooled_plainly(rows, indices, [0, 0, 1, 2999, 3000, 3000])
    assert_same_bits(pool("bags.h5", "--batch-size", "1K"), expected)


def test_empty_bags_give_zeros_and_no_bags_give_no_rows():
    generate_table(8, 4)
    generate_bags("--corner-case", "empty")
    assert_same_bits(pool("bags.h5", "--mode", "mean"), np.zeros((60, 4), np.float32))
    assert pool(write("none.h5", indices=np.int64([]), offsets=[0])).shape == (0, 4)


def test_a_table_pruned_to_nothing_gives_zeros():
    write("table.h5", rows=np.zeros((0, 3), np.float32), mapping=[-1, -1])
    assert pool(write("bags.h5", indices=[1, 0], lengths=[2])).tolist() == [[0, 0, 0]]


@pytest.mark.parametrize("ranks", [None, 3])
def test_the_generated_index_out_of_bound(ranks):
    generate_table(32)
    bags = generate_bags("--corner-case", "out-of-bound")
    entry = bags["indices"].argmax()
    bag = np.searchsorted(bags["offsets"], entry, "right") - 1
    expected = f"bags.h5:/indices: bag {bag} has index {ROWS} at entry {entry}, but the table's rows are 0..{ROWS - 1}"
    assert expected in refusal("bags.h5", "--batch-size", "1K", ranks=ranks)


def test_the_generated_unmatched_lengths():
    generate_table(32)
    bags = generate_bags("--corner-case", "unmatched-lengths")
    message = refusal("bags.h5")
    assert "bags.h5:/" in message
    assert any(str(number) in message for number in (bags["lengths"].sum(), bags["lengths"][-1]))


@pytest.mark.parametrize(
    ("datasets", "words"),
    [
        ({"indices": [0, -1], "lengths": [1, 1]}, ["bag 1 has index -1"]),
        ({"indices": np.uint32([0, 2**32 - 1]), "lengths": [2]}, ["bag 0 has index 4294967295"]),
        ({"indices": [0, 1, 2], "lengths": [1, 1]}, ["/lengths", "2", "3"]),
        ({"indices": [0, 1, 2], "lengths": [4, -1]}, ["/lengths"]),
        ({"indices": [0, 1, 2], "lengths": [-1, 4]}, ["/lengths", "-1"]),
        ({"indices": [0, 1, 2], "lengths": [2, 1], "offsets": [0, 1, 3]}, ["lengths", "offsets"]),
        ({"indices": [0, 1, 2], "offsets": [1, 3]}, ["/offsets", "1"]),
        ({"indices": [0, 1, 2], "offsets": [0, 2, 1, 3]}, ["/offsets", "2"]),
        ({"indices": [0, 1, 2], "lengths": [3], "weights": [1.0, 2.0]}, ["/weights", "2", "3"]),
        ({"indices": [0], "lengths": [1], "weights": [1j]}, ["weights must be real"]),
        ({"values": [0.5], "lengths_0": [1]}, ["/values", "integers"]),
        ({"values": [[0, 1]], "lengths_0": [1]}, ["/values", "2 values in each row"]),
        ({"values": [0, 1], "offsets_0": [0, 3], "offsets_1": [0, 1, 2]}, ["/offsets_0", "3"]),
        ({"numbers": [0, 1]}, ["bags, a ragged tensor or a CSR matrix"]),
    ],
)
def test_bad_bags(datasets, words):
    write("table.h5", table=TABLE)
    message = refusal(write("bags.h5", **datasets))
    assert all(word in message.replace(".h5", "") for word in words), message


@pytest.mark.parametrize(
    ("attributes", "datasets", "words"),
    [
        ({}, {"rows": TABLE, "mapping": [0, -1, 4]}, "/mapping: row 2 is mapped to 4, but the table stores 4 rows"),
        ({}, {"rows": TABLE, "mapping": [-2, 0]}, "row 0 is mapped to -2"),
        ({}, {"rows": TABLE, "mapping": [0]}, "bag 0 has index 1 at entry 1, but the table's rows are 0..0"),
        ({}, {"rows": TABLE, "mapping": [[0, 1], [2, 3]]}, "one number for each row"),
        ({}, {"rows": np.zeros((4, 0), np.float32)}, "dimension 0"),
        ({}, {"rows": np.int32(TABLE)}, "floats or fused bytes"),
        ({}, {"rows": np.zeros((4, 12), np.uint8)}, "need an attribute `bits`"),
        ({"bits": 3}, {"rows": np.zeros((4, 12), np.uint8)}, "8, 4 or 2, not 3"),
        ({"bits": 8, "dim": 5}, {"rows": np.zeros((4, 12), np.uint8)}, "8-bit rows of dimension 5 have 13"),
        ({}, {"users": TABLE, "items": TABLE}, "/users"),
    ],
)
def test_bad_tables(attributes, datasets, words):
    write("table.h5", attributes, **datasets)
    assert words in refusal(write("bags.h5", indices=[0, 1], lengths=[2]))


def test_too_few_positional_weights():
    write("table.h5", table=TABLE)
    write("bags.h5", indices=[0, 1, 2, 3], lengths=[1, 3])
    message = refusal("bags.h5", "--positional-weights", write("places.h5", weights=[1.0, 0.5]))
    assert "bag 1 has 3 indices, but there are only 2 positional weights" in message


def test_a_sparse_vector_is_refused():
    write("table.h5", table=TABLE)
    assert "not a sparse matrix" in refusal(write("coo.h5", {"shape": [2]}, indices=[[0]], values=[1.0]))


@pytest.mark.parametrize("output", ["table.h5", "places.h5"])
def test_no_input_is_overwritten(output):
    write("table.h5", table=TABLE)
    write("places.h5", weights=[1.0])
    write("bags.h5", indices=[0], lengths=[1])
    options = ["--table", "table.h5", "--positional-weights", "places.h5"]
    assert "input" in refused("pool", "bags.h5", *options, "-o", output, "--force")
    assert "out" not in read(output)
