"""`pool` and `table quantize` against PyTorch's FBGEMM-backed operators, bit for bit."""

import os
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from program import read, run, write
from tables import KNOWN_ROWS, KNOWN_SUMS, ROWS, generate_bags, generate_table

PYTHON = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "treeslice" / "torch" / "bin" / "python"

pytestmark = pytest.mark.skipif(not PYTHON.exists(), reason="no torch environment; ./run test-peers makes it")


@pytest.fixture(autouse=True)
def bags_and_mapping(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generate_bags()
    run("generate", "mapping", "-o", "mapping.h5", "--rows", ROWS, "--sparsity", 0.3)


def pytorch(*tables):
    subprocess.run([PYTHON, Path(__file__).with_name("pytorch_pool.py"), "bags.h5", "mapping.h5", *tables], check=True)
    return [read(f"{table}.torch") for table in tables]


def awkward_table(dim):
    """Rows of every magnitude, with constant ones, ties, and zeros of both signs."""
    random = np.random.default_rng(dim)
    rows = random.normal(size=(ROWS, dim)) * 10 ** random.uniform(-10, 2, (ROWS, 1))
    rows[:20] += random.normal(size=(20, 1)) * 100
    rows[20:30] = random.normal(size=(10, 1))
    rows[30:60] = random.integers(0, 31, (30, dim)) / 2
    rows[60:90] = random.choice([0.0, -0.0, 1.0], (30, dim))
    rows[90:110] = random.choice([0.0, -0.0], (20, dim))
    return np.float32(rows)


def ours(table, name):
    what, bits = name.split()
    if bits == "16":
        table = write("halves.h5", rows=read(table)["rows"].astype(np.float16))
    elif bits != "32":
        run("table", "quantize", table, "--bits", bits, "-o", table := "fused.h5", "--force")
    if what == "rows":
        return read(table)["rows"]
    if what == "pruned":
        run("table", "prune", table, "--mapping", "mapping.h5", "-o", table := "pruned.h5", "--force")
    run("pool", "bags.h5", "--table", table, *(["--no-weights"] if what == "plain" else []), "-o", "out.h5", "--force")
    return read("out.h5")["out"].astype(np.float16 if bits == "16" else np.float32)


def test_every_operator_gives_the_same_bits():
    tables = [write(f"table{dim}.h5", rows=awkward_table(dim)) for dim in (1, 4, 30, 64, 268)]
    for table, results in zip(tables, pytorch(*tables), strict=True):
        for name, expected in results.items():
            actual = ours(table, name)
            np.testing.assert_array_equal(actual.view(np.uint8), expected.view(np.uint8), f"{table}, {name}")


def test_the_known_answers_are_pytorchs():
    generate_table(32)
    digests = {name: zlib.crc32(result) for name, result in pytorch("table.h5")[0].items()}
    sums = {bits: digests[f"{'plain' if bits == 16 else 'weighted'} {bits}"] for bits in KNOWN_SUMS}
    assert (sums, {bits: digests[f"rows {bits}"] for bits in KNOWN_ROWS}) == (KNOWN_SUMS, KNOWN_ROWS)
