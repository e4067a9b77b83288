"""Counts past 2^31. The inputs are holes in their files and the outputs compress well, so they need little disk."""

import os

import h5py
import numpy as np
import pytest
from jobs import sample_job
from program import read, run, write

pytestmark = pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="takes minutes under the sanitizers")

COUNT = 2**31 + 5


def zeros_then_seven(file, name, shape):
    file.create_dataset(name, shape, "i1", fill_time="never")[..., -1] = 7


def test_entries_keep_their_positions():
    with h5py.File(write("big.h5", {"shape": [10]}), "r+") as file:
        zeros_then_seven(file, "indices", (1, COUNT))
        zeros_then_seven(file, "values", (COUNT,))
    tree = [*sample_job()[2:], "--seed", 1]
    run("sample", "big.h5", *tree, "--select", "1:", "-o", "last.h5")
    run("sample", write("one.h5", items=[7]), *tree, "--first-position", COUNT - 1, "-o", "same.h5")
    np.testing.assert_array_equal(read("last.h5")["out"], read("same.h5")["out"])


def test_an_output_grows_past_int32_and_its_pointers_widen():
    length = 2**21
    crows = np.array([0, length], "i4")
    with h5py.File(write("row.h5", {"shape": [1, 10]}, crows=crows), "r+") as file:
        zeros_then_seven(file, "cols", (length,))
        zeros_then_seven(file, "values", (length,))
    write("again.h5", rows=np.zeros(1025, int))
    run("slice", "row.h5", "--take", "0=again.h5", "--compress", "--io", "parallel", "-o", "out.h5", ranks=2)
    with h5py.File("out.h5") as file:
        np.testing.assert_array_equal(file["crows"], np.arange(1026) * length, strict=True)
        assert file["cols"].shape == (1025 * length,)
        assert file["values"][-2:].tolist() == [0, 7]
