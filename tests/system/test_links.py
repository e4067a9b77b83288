"""Objects and data that lie in another file than the one that is named."""

import os

import h5py
import numpy as np
import pytest
from layouts import assert_slices, load, random_dense, scipy_arrays
from program import read, refused, run, write

MATRIX = random_dense(9, 7)


def test_an_external_link_gives_its_target_and_not_a_namesake():
    with h5py.File("other.h5", "w") as file:
        for name, dense in [("X", -MATRIX), ("kept", MATRIX)]:
            file.create_group(name).update(shape=dense.shape, **scipy_arrays(dense))
        file.update(dense=-MATRIX, array=MATRIX)
    links = {"X": h5py.ExternalLink("other.h5", "/kept"), "dense": h5py.ExternalLink("other.h5", "/array")}
    with h5py.File(write("in.h5ad", **links, **{"obs/_index": list("abcdefghi")}), "a") as file:
        file["obs"].attrs["_index"] = "_index"
    assert_slices("in.h5ad:/dense", MATRIX, "2:", "plain")
    run("slice", "in.h5ad", "--select", "7:", "--drop", "dense", "-o", "out.h5ad")
    np.testing.assert_array_equal(load("out.h5ad", "X")[1], MATRIX[7:])
    assert read("out.h5ad")["obs/_index"].tolist() == [b"h", b"i"]
    assert "is an input" in refused("slice", "in.h5ad", "-o", "other.h5", "--force")


@pytest.mark.parametrize("source", ["source.h5", "/moved/source.h5"])
def test_the_sources_of_a_virtual_dataset_are_inputs_and_must_exist(source):
    os.mkdir("data")
    write("data/source.h5", top=MATRIX[:4])
    layout = h5py.VirtualLayout(MATRIX.shape, MATRIX.dtype)
    layout[:4] = h5py.VirtualSource(source, "top", (4, 7))
    layout[4:] = h5py.VirtualSource(".", "/bottom", (5, 7))
    with h5py.File(write("data/in.h5", bottom=MATRIX[4:]), "a") as file:
        file.create_virtual_dataset("whole", layout)
    assert_slices("data/in.h5:/whole", MATRIX, "2:,::2", "plain")
    assert "is an input" in refused("slice", "data/in.h5:/whole", "-o", "data/source.h5", "--force")
    write("data/source.h5", renamed=MATRIX[:4])
    assert "source.h5:/top: no such dataset" in refused("slice", "data/in.h5:/whole", "-o", "no.h5")
    os.remove("data/source.h5")
    assert "source.h5: No such file" in refused("slice", "data/in.h5:/whole", "-o", "no.h5")


def test_external_storage_is_an_input():
    MATRIX.tofile("raw.bin")
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("dense", MATRIX.shape, MATRIX.dtype, external="raw.bin")
    assert_slices("in.h5", MATRIX, "2:,::2", "plain")
    assert "is an input" in refused("slice", "in.h5", "-o", "raw.bin", "--force")
