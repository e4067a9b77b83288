"""`table quantize`, `table prune`, `generate table` and `generate mapping`."""

import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import PARTITIONS, assert_same_datasets, on_every_partition, read, refused, run, write
from tables import KNOWN_ROWS, ROWS, generate_table, unpack

TABLE = np.arange(12, dtype=np.float32).reshape(3, 4)


def table(*arguments, output="out.h5"):
    run("table", *arguments, "-o", output, "--force")
    return read(output)


def test_generated_tables_are_seeded_and_uniform():
    options = ["generate", "table", "--rows", 500, "--dim", 21]
    rows = on_every_partition(*options, partitions=PARTITIONS[:2])["rows"]
    assert (rows.shape, rows.dtype) == ((500, 21), np.float32)
    assert np.histogram(rows, 4, (-1, 1))[0] == pytest.approx(rows.size / 4, rel=0.1)
    run(*options, "--bits", 16, "-o", "halves.h5")
    np.testing.assert_array_equal(read("halves.h5")["rows"], rows.astype(np.float16), strict=True)
    run(*options, "--seed", 1, "-o", "other.h5")
    assert (read("other.h5")["rows"] != rows).mean() > 0.99
    assert "multiple of 2" in refused(*options, "--bits", 4, "-o", "odd.h5", status=2)


@pytest.mark.parametrize(("sparsity", "partitions"), [(0, []), (0.7, PARTITIONS), (1, [])])
def test_a_generated_mapping_numbers_the_kept_rows(sparsity, partitions):
    options = ["generate", "mapping", "--rows", 5000, "--sparsity", sparsity]
    mapping = on_every_partition(*options, partitions=partitions)["mapping"]
    kept = mapping[mapping != -1]
    np.testing.assert_array_equal(kept, np.arange(len(kept)))
    assert len(kept) == pytest.approx(5000 * (1 - sparsity), rel=0.08)


@pytest.mark.parametrize("bits", KNOWN_ROWS)
def test_quantised_bytes_are_pytorchs(bits):
    floats = generate_table(32)["rows"]
    rows = table("quantize", "table.h5", "--bits", bits)["rows"]
    assert zlib.crc32(rows) == KNOWN_ROWS[bits]
    np.testing.assert_array_equal(generate_table(bits)["rows"], rows, strict=True)
    codes, scales, biases = unpack(rows, bits)
    assert (abs(codes * scales[:, None] + biases[:, None] - floats) <= 0.51 * scales[:, None]).all()
    with h5py.File("out.h5") as file:
        assert (file.attrs["bits"], file.attrs["dim"]) == (bits, floats.shape[1])


def test_pruning_and_quantising_commute_on_every_partition():
    generate_table(16)
    run("generate", "mapping", "-o", "mapping.h5", "--rows", ROWS, "--sparsity", 0.5)
    table("prune", "table.h5", "--mapping", "mapping.h5", output="pruned.h5")
    table("quantize", "table.h5", "--bits", 4, output="fused.h5")
    one = on_every_partition("table", "quantize", "pruned.h5", "--bits", 4)
    other = on_every_partition("table", "prune", "fused.h5", "--mapping", "mapping.h5")
    assert_same_datasets(one, other)
    np.testing.assert_array_equal(one["mapping"], read("mapping.h5")["mapping"])


@pytest.mark.parametrize("order", ["C", "F"])
def test_pruning_follows_the_mapping_and_keeps_the_type(order):
    np.save("table.npy", TABLE.astype(np.float64, order))
    Path("mapping.txt").write_text("1\n-1\n0\n")
    expected = {"rows": np.float64(TABLE[[2, 0]]), "mapping": np.int32([1, -1, 0])}
    assert_same_datasets(table("prune", "table.npy", "--mapping", "mapping.txt"), expected)


def test_tables_without_rows():
    write("table.h5", table=TABLE)
    np.save("mapping.npy", [-1, -1, -1])
    assert table("prune", "table.h5", "--mapping", "mapping.npy", output="none.h5")["rows"].shape == (0, 4)
    assert table("quantize", "none.h5", "--bits", 8)["rows"].shape == (0, 12)


@pytest.mark.parametrize(
    ("value", "words"),
    [(np.nan, "has NaN in column 3"), (np.inf, "has infinity in column 3"), (-1e6, "runs from -1e+06 to 1")],
)
def test_values_that_cannot_be_quantised(value, words):
    rows = np.ones((200, 4))
    rows[150, 3] = value
    write("table.h5", table=rows)
    message = refused("table", "quantize", "table.h5", "--bits", 4, "--batch-size", "1K", "-o", "out.h5")
    assert f"table.h5:/table: row 150 {words}" in message


def test_tables_that_cannot_be_quantised():
    generate_table(32, 6)
    assert "multiple of 4" in refused("table", "quantize", "table.h5", "--bits", 2, "-o", "out.h5")
    generate_table(8)
    assert "already quantised" in refused("table", "quantize", "table.h5", "--bits", 4, "-o", "out.h5")


@pytest.mark.parametrize(
    ("mapping", "words"),
    [
        ([0, 1], "maps 2 rows, but table.h5:/table has 3"),
        ([0, 1, 3], "row 2 is mapped to 3"),
        ([0, -1, 2], "must be numbered 0..1"),
        ([0, 1, 1], "rows 1 and 2 are both mapped to 1"),
        (np.uint64([0, 1, 2**64 - 2]), "row 2 is mapped to"),
        ([True, False, True], "mapping.npy"),
    ],
)
def test_bad_mappings(mapping, words):
    write("table.h5", table=TABLE)
    np.save("mapping.npy", mapping)
    assert words in refused("table", "prune", "table.h5", "--mapping", "mapping.npy", "-o", "out.h5")


def test_a_table_is_pruned_once():
    write("table.h5", rows=TABLE, mapping=[0, 1, 2])
    assert "already pruned" in refused("table", "prune", "table.h5", "--mapping", "table.h5", "-o", "out.h5")


@pytest.mark.parametrize("name", ["pruned.h5", "fused.h5"])
def test_naming_the_rows_of_a_table_keeps_its_mapping_and_bits(name):
    write("pruned.h5", **{"user/rows": TABLE, "user/mapping": [2, -1, 0, 1]})
    table("quantize", "pruned.h5", "--bits", 8, output="quantised.h5")
    write("fused.h5", **{f"user/{path}": data for path, data in read("quantised.h5").items()})
    with h5py.File("fused.h5", "a") as file:
        file["user"].attrs["bits"] = 8
    write("bags.h5", indices=[0, 1], lengths=[1, 1])
    run("pool", "bags.h5", "--table", f"{name}:/user/rows", "-o", "out.h5")
    np.testing.assert_allclose(read("out.h5")["out"], [TABLE[2], np.zeros(4)], atol=0.01)
