"""Damage to a file's metadata never changes a result, and always ends in a message."""

import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from flips import campaign
from program import command_line, launch, preloading, read, refused, run, write

TENSOR = ["generate", "tensor", "--shape", "6,9", "--nnz", 20, "--format", "csr"]


@pytest.mark.parametrize("options", [["--layout", "binsparse"], ["--layout", "anndata", "--compress"]])
def test_a_sample_of_flipped_bytes(options):
    run(*TENSOR, "-o", "plain.h5")
    run("slice", "plain.h5", *options, "-o", "in.h5")
    outcomes = campaign("in.h5", ["slice", "in.h5"], 60)
    assert {at: what for at, what in outcomes.items() if what not in ("same", "refused", "guarded")} == {}
    assert "refused" in outcomes.values()


def test_a_changed_string_attribute_is_refused_until_its_checksum_is_deleted():
    run(*TENSOR, "-o", "plain.h5")
    run("slice", "plain.h5", "--layout", "binsparse", "-o", "in.h5")
    with h5py.File("in.h5", "r+") as file:
        file.attrs["note"] = "one that is added does no harm"
    run("verify", "in.h5")
    with h5py.File("in.h5", "r+") as file:
        file.attrs["binsparse"] = file.attrs["binsparse"].replace("9", "19")
    message = refused("slice", "in.h5", "-o", "out.h5")
    assert "in.h5:/: attribute 'binsparse' has changed since it was written" in message
    exec(message[message.index("del h5py") :])
    run("slice", "in.h5", "-o", "out.h5")


def test_verify_misses_no_deleted_dataset():
    run("generate", "tree", "--items", 8, "--skew", 1, "-o", "tree.h5")
    for name in read("tree.h5"):
        with h5py.File(shutil.copy("tree.h5", "less.h5"), "r+") as file:
            del file[name]
        assert "less.h5:/" in refused("verify", "less.h5")


def write_cyclic_index():
    """The root of the chunks' B-tree becomes its own first child."""
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("a", data=np.arange(200), chunks=(1,))
    stored = bytearray(Path("in.h5").read_bytes())
    root = stored.index(b"TREE\x01\x01")
    stored[root + 48 : root + 56] = root.to_bytes(8, "little")
    Path("in.h5").write_bytes(stored)


@pytest.mark.parametrize(("ranks", "io"), [(None, "root"), (2, "root"), (2, "parallel")])
def test_a_crash_inside_hdf5_ends_with_a_message(ranks, io):
    write_cyclic_index()
    assert "in.h5:/" in refused("slice", "in.h5:/a", "--io", io, "-o", "out.h5", ranks=ranks)


def test_a_crash_on_another_rank_than_the_root_ends_the_run_too():
    write_cyclic_index()
    os.mkdir("sound")
    with h5py.File("sound/in.h5", "w") as file:
        file.create_dataset("a", data=np.arange(200), chunks=(1,))
    job = ["slice", "in.h5:/a", "--io", "parallel", "-o", Path("out.h5").resolve()]
    root = command_line(*job, ranks=1)
    done = launch(*root[: -len(job) - 1], "-wdir", "sound", *command_line(*job), ":", "-n", 1, *command_line(*job))
    assert done.returncode == 1
    assert done.stderr.count("the HDF5 library crashes on it") == 1
    assert not Path("out.h5").exists()


def test_an_endless_loop_inside_hdf5_ends_with_a_message():
    """The free space of the global heap gets the size 0, so HDF5 never moves past it."""
    stored = bytearray(Path(write("in.h5", {"treeslice_kind": "tensor"}, values=[1, 2])).read_bytes())
    free = stored.index(b"tensor\0\0", stored.index(b"GCOL")) + 8
    stored[free : free + 16] = bytes(16)
    Path("in.h5").write_bytes(stored)
    done = launch(*command_line("verify", "in.h5"))
    assert done.returncode == 1
    assert "treeslice: error: in.h5:/" in done.stderr


def test_an_input_that_is_open_for_writing_is_refused():
    with h5py.File(write("in.h5", a=[1, 2]), "r+"):
        assert "locked it for writing" in refused("slice", "in.h5", "-o", "out.h5")
        run("slice", "in.h5", "-o", "out.h5", env={"HDF5_USE_FILE_LOCKING": "FALSE"})


@pytest.mark.parametrize("number", [37, 38, 524], ids=["ENOLCK", "ENOSYS", "ENOTSUPP"])
def test_inputs_open_where_there_are_no_locks(number):
    unlocked = preloading(f"#include <errno.h>\nint flock(int a, int b) {{ errno = {number}; return -1; }}\n")
    run("slice", write("in.h5", a=[1, 2]), "-o", "out.h5", env=unlocked)
    assert [data.tolist() for data in read("out.h5").values()] == [[1, 2]]
