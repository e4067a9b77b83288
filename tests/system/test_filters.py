"""Compressed and chunked datasets, read past HDF5's filters or through them, and written for stock HDF5."""

import ctypes
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from layouts import assert_slices, load, random_dense, scipy_arrays
from program import assert_same_datasets, on_every_partition, read, refused, run

DENSE = random_dense(300, 200)
NO_PLUGINS = {"HDF5_PLUGIN_PATH": "."}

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


def test_at_most_2_to_the_24_elements_may_be_unstored():
    for name, missing in [("within.h5", 2**24), ("past.h5", 2**24 + 2**20)]:
        with h5py.File(name, "w") as file:
            file.create_dataset("a", (2**20 + missing,), "i1", chunks=(2**20,))[: 2**20] = 1
    with h5py.File("none.h5", "w") as file:
        file.create_dataset("a", (2**20, 2**20), "i1")
    run("slice", "within.h5", "--select", f"{2**20 - 1}:{2**20 + 1}", "-o", "out.h5")
    assert load("out.h5")[1].tolist() == [1, 0]
    for name in ("past.h5", "none.h5"):
        assert "the file does not hold them" in refused("slice", name, "-o", "other.h5")


@pytest.mark.parametrize(
    ("shape", "chunks", "name"),
    [
        ((3000, 1500), (3000, 1), "gzip"),
        ((3000, 1500), (1600, 70), "lzf and shuffle"),
        ((3000, 1500), (1600, 7), "fletcher32"),
        ((2, 500, 70, 90), (1, 450, 3, 4), "lzf"),
    ],
)
def test_chunks_that_run_down_the_columns(shape, chunks, name):
    dense = np.arange(np.prod(shape), dtype="i4").reshape(shape) % 1009
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("a", data=dense, chunks=chunks, **FILTERS[name])
    assert_slices("in.h5", dense, "1:,3:", "plain", "--batch-size", "700K", "--threads", 3)
    rows = np.random.default_rng(1).integers(shape[0], size=3)
    np.save("rows.npy", rows)
    run("slice", "in.h5", "--take", "0=rows.npy", "--select", ":,::9", "-o", "rows.h5")
    np.testing.assert_array_equal(load("rows.h5")[1], dense[rows, ::9])


def zstd(stored):
    library = ctypes.CDLL("libzstd.so.1")
    packed = ctypes.create_string_buffer(2 * len(stored) + 100)
    size = library.ZSTD_compress(packed, ctypes.c_size_t(len(packed)), stored, ctypes.c_size_t(len(stored)), 3)
    return packed.raw[:size]


def lzf(stored):
    library = ctypes.CDLL("liblzf.so.1")
    packed = ctypes.create_string_buffer(2 * len(stored) + 100)
    size = library.lzf_compress(stored, len(stored), packed, len(packed))
    return packed.raw[:size]


def recompress(file, name, pack, number, parameters, shuffle=False):
    """Writes a dataset's chunks again as a plugin would, whether or not h5py has it."""
    old = file.create_dataset("old", data=file[name][()], dtype=file[name].dtype, chunks=(64,), shuffle=shuffle)
    attributes = dict(file.pop(name).attrs)
    creation = old.id.get_create_plist()
    creation.set_filter(number, h5py.h5z.FLAG_OPTIONAL, parameters)
    new = h5py.Dataset(h5py.h5d.create(file.id, name.encode(), old.id.get_type(), old.id.get_space(), creation))
    new.attrs.update(attributes)
    for first in range(0, len(old), 64):
        new.id.write_direct_chunk((first,), pack(old.id.read_direct_chunk((first,))[1]))
    file.move("old", f"uns/{name.replace('/', '_')}")


@pytest.mark.parametrize("shuffle", [False, True])
def test_zstd_needs_no_plugin(shuffle):
    run("slice", write_csr("csr.h5"), "-o", "in.h5ad")
    with h5py.File("in.h5ad", "r+") as file:
        for name in ("X/data", "X/indices", "X/indptr"):
            recompress(file, name, zstd, 32015, (3,), shuffle)
        recompress(file, "obs/_index", zstd, 32015, ())
    run("slice", "in.h5ad:/X", "--select", "7:", "--layout", "plain", "-o", "out.h5", ranks=2, env=NO_PLUGINS)
    np.testing.assert_array_equal(load("out.h5")[1], DENSE[7:])
    run("verify", "in.h5ad:/obs/_index", env=NO_PLUGINS)


@pytest.mark.parametrize("parameters", [(4, 261, 64 * 8), ()], ids=["too small", "absent"])
def test_lzf_strings_whatever_their_size_parameter(parameters):
    run("slice", write_csr("csr.h5"), "-o", "in.h5ad")
    with h5py.File("in.h5ad", "r+") as file:
        recompress(file, "obs/_index", lzf, 32001, parameters)
    # h5py would correct the parameters of its own filter.
    stored = Path("in.h5ad").read_bytes()
    number = (32001).to_bytes(2, "little")
    Path("in.h5ad").write_bytes(re.sub(number + rb"(?=\0\0\x01\0)", (32000).to_bytes(2, "little"), stored))
    run("verify", "in.h5ad:/obs/_index")


def test_a_missing_filter_is_named_with_what_to_do():
    with h5py.File("in.h5", "w") as file:
        dataset = file.create_dataset("a", (8,), "i4", chunks=(8,), compression=32001, allow_unknown_filter=True)
        dataset.id.write_direct_chunk((0,), b"not really blosc")
    message = refused("slice", "in.h5", "-o", "out.h5", env={"HDF5_PLUGIN_PATH": "."})
    assert "in.h5:/a: needs HDF5 filter 32001 (blosc)" in message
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
