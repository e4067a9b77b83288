"""Without --seed, `sample` derives one from its input's items."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from program import assert_same_datasets, on_every_partition, read, run, write

OPTIONS = ["--tree", "tree.h5", "--negatives", 2, "--compact"]


@pytest.fixture(autouse=True)
def tree():
    run("generate", "tree", "--items", 100, "-o", "tree.h5")


def seed_of(source, *options):
    run("sample", source, *OPTIONS, *options, "-o", "out.h5", "--force")
    with h5py.File("out.h5") as file:
        return int(file.attrs["seed"])


def manuals_seed(items):
    def mix(x):
        x = (x ^ x >> 30) * np.uint64(0xBF58476D1CE4E5B9)
        x = (x ^ x >> 27) * np.uint64(0x94D049BB133111EB)
        return x ^ x >> 31

    positions = np.arange(len(items), dtype=np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    return int(mix(mix(positions) ^ np.asarray(items, np.uint64)).sum()) // 2


def test_every_format_and_selection_gives_the_manuals_seed():
    rows, items = np.nonzero(np.random.default_rng(0).random((6000, 100)) < 0.5)  # several parts of the pass
    offsets = np.searchsorted(rows, np.arange(6001))
    ones, shape = np.ones(len(items), np.float32), {"shape": (6000, 100)}
    np.savetxt("items.txt", items, "%d")
    np.save("items.npy", items.astype(np.int16))
    with h5py.File("gzip.h5", "w") as file:
        file.create_dataset("items", data=items.astype(">u4"), chunks=(5000,), compression="gzip")
    sources = [
        "items.txt",
        "items.npy",
        "gzip.h5",
        write("bytes.h5", items=items.astype(np.uint8)),
        write("ragged.h5", values=items, offsets_0=offsets),
        write("coo.h5", shape, indices=[rows, items], values=ones),
        write("csr.h5", shape, crows=offsets, cols=items.astype(np.int32), values=ones),
    ]
    for source in sources:
        assert seed_of(source, "--select", "3:5", "--batch-size", "64K") == manuals_seed(items), source
    assert seed_of("csr.h5", "--select", "3:5,:7", "--item-axis", 0) == manuals_seed(rows)


def test_the_recorded_seed_gives_the_same_samples_on_every_partition():
    items = np.arange(500) % 100
    derived = on_every_partition("sample", write("items.h5", items=items), *OPTIONS)
    with h5py.File("cut.h5") as file:
        assert seed_of("items.h5", "--seed", file.attrs["seed"]) == manuals_seed(items)
    assert_same_datasets(read("out.h5"), derived)


def test_different_files_get_different_seeds_unless_one_is_given():
    seeds = set()
    for text in ("1 2 3", "3 2 1", "1 2 4", "1 2 3 0", "0", "0 0"):
        Path("items.txt").write_text(text)
        seeds.add(seed_of("items.txt"))
    assert len(seeds) == 6
    assert seed_of("items.txt", "--seed", 0) == 0
