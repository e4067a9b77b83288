"""Compressed and chunked datasets, read past HDF5's filters or through them, and written for stock HDF5."""

import h5py
import numpy as np
import pytest
from layouts import assert_slices, load, random_dense, scipy_arrays
from program import assert_same_datasets, on_every_partition, read, refused, run

DENSE = random_dense(300, 200)

FILTERS = {
    "chunks alone": {},
    "gzip": {"compression": "gzip"},
    "gzip and shuffle": {"compression": "gzip", "shuffle": True},
    "lzf": {"compression": "lzf"},
    "lzf and shuffle": {"compression": "lzf", "shuffle": True},
    "shuffle": {"shuffle": True},
    "fletcher32": {"fletcher32": True},
    "gzip, shuffle and fletcher32": {"compression": "gzip", "shuffle": True, "fletcher32": True},
    "lzf and fletcher32": {"compression": "lzf", "fletcher32": True},
}


def write_csr(path, dense=DENSE, **storage):
    with h5py.File(path, "w") as file:
        file.attrs.update({"encoding-type": "csr_matrix", "shape": dense.shape})
        for name, array in scipy_arrays(dense).items():
            file.create_dataset(name, data=array, chunks=(min(len(array), 997),), **storage)
    return path


@pytest.mark.parametrize("name", FILTERS)
def test_filters(name):
    write_csr("in.h5", **FILTERS[name])
    assert_slices("in.h5", DENSE, "7:290,50:", "anndata", "--batch-size", "16K", "--threads", 3)
    rows = np.random.default_rng(1).integers(300, size=40)
    np.save("rows.npy", rows)
    run("slice", "in.h5", "--take", "0=rows.npy", "-o", "rows.h5")
    np.testing.assert_array_equal(load("rows.h5")[1], DENSE[rows])


@pytest.mark.parametrize("name", ["lzf", "lzf and shuffle"])
def test_chunks_that_lzf_left_as_they_were(name):
    noise = np.random.default_rng(1).integers(2**63, size=(40, 64))
    with h5py.File("in.h5", "w") as file:
        dataset = file.create_dataset("noise", data=noise, chunks=(4, 64), **FILTERS[name])
        assert dataset.id.get_chunk_info(0).filter_mask != 0
    assert_slices("in.h5", noise, "3:,5:", "plain")


@pytest.mark.parametrize("chunks", [(1, 1, 1), (3, 7, 41), (5, 30, 17), (11, 1, 41), (64, 64, 64)])
def test_odd_chunks_of_a_dense_dataset(chunks):
    dense = random_dense(11, 30, 41)
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("a", data=dense, chunks=chunks, maxshape=(None,) * 3, **FILTERS["gzip and shuffle"])
    assert_slices("in.h5", dense, "1::3,2:,3:40", "plain", "--batch-size", "8K")


@pytest.mark.parametrize("chunks", [(1, 999), (2, 333), (2, 1)])
def test_odd_chunks_of_coo_indices(chunks):
    dense = DENSE[:40]
    with h5py.File("in.h5", "w") as file:
        file.attrs["shape"] = dense.shape
        file.create_dataset("indices", data=np.nonzero(dense), chunks=chunks, compression="gzip")
        file["values"] = dense[np.nonzero(dense)]
    assert_slices("in.h5", dense, "3:,::3", "plain", "--batch-size", "8K")


@pytest.mark.parametrize("name", ["chunks alone", "gzip"])
def test_missing_chunks_read_as_the_fill_value(name):
    with h5py.File("in.h5", "w") as file:
        dataset = file.create_dataset("a", (50, 64), "i4", chunks=(8, 32), fillvalue=-3, **FILTERS[name])
        dataset[10:20, 40:] = 5
        dense = dataset[()]
    assert_slices("in.h5", dense, "2:,1:", "plain")


def test_a_missing_filter_is_named_with_what_to_do():
    with h5py.File("in.h5", "w") as file:
        dataset = file.create_dataset("a", (8,), "i4", chunks=(8,), compression=32015, allow_unknown_filter=True)
        dataset.id.write_direct_chunk((0,), b"not really zstd")
    message = refused("slice", "in.h5", "-o", "out.h5", env={"HDF5_PLUGIN_PATH": "."})
    assert "in.h5:/a: needs HDF5 filter 32015 (zstd)" in message
    assert "HDF5_PLUGIN_PATH" in message


def damage_last_chunk(path, dataset, how):
    with h5py.File(path, "a") as file:
        handle = file[dataset].id
        start = handle.get_chunk_info(handle.get_num_chunks() - 1).chunk_offset
        skipped, stored = handle.read_direct_chunk(start)
        middle = len(stored) // 2
        flipped = stored[:middle] + bytes([stored[middle] ^ 0x55]) + stored[middle + 1 :]
        handle.write_direct_chunk(start, flipped if how == "flipped" else stored[:middle], skipped)


@pytest.mark.parametrize("dataset", ["data", "indices", "indptr"])
@pytest.mark.parametrize(
    ("name", "how"),
    [("gzip", "flipped"), ("gzip and shuffle", "cut"), ("lzf and shuffle", "cut"), ("fletcher32", "flipped")],
)
def test_a_damaged_chunk_is_an_error(name, how, dataset):
    damage_last_chunk(write_csr("in.h5", **FILTERS[name]), dataset, how)
    message = refused("slice", "in.h5", "-o", "out.h5")
    assert f"in.h5:/{dataset}" in message
    assert "damaged" in message


def test_a_damaged_chunk_ends_every_rank():
    damage_last_chunk(write_csr("in.h5", compression="gzip"), "data", "flipped")
    assert "damaged" in refused("slice", "in.h5", "-o", "out.h5", "--batch-size", "8K", ranks=3)


def test_compressed_input_on_every_partition():
    on_every_partition("slice", write_csr("in.h5", DENSE[:60], **FILTERS["gzip and shuffle"]), "--select", ":,50:")
    np.testing.assert_array_equal(load("whole.h5")[1], DENSE[:60, 50:])


@pytest.mark.parametrize("batch", ["20K", "8M"])
def test_stock_hdf5_reads_compressed_output(batch):
    write_csr("in.h5", random_dense(600, 500))
    run("slice", "in.h5", "-o", "out.h5", "--compress", "--batch-size", batch)
    assert_same_datasets(read("out.h5"), read("in.h5"))
    with h5py.File("out.h5") as file:
        assert all(dataset.compression == "gzip" for dataset in file.values())
        assert file["data"].id.get_num_chunks() > 2
        assert file["indices"].id.get_storage_size() < file["indices"].nbytes / 2
