"""The files that release 0.1.0 wrote still open, whole, and still give the results that it got from them."""

import shlex
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import assert_same_datasets, read, run

STORED = Path(__file__).with_name("format1")
FILES = sorted([*STORED.glob("*.h5"), *STORED.glob("*.h5ad")])
RESULTS = [shlex.split(line)[1:] for line in (STORED / "make.sh").read_text().split("# Results\n")[1].splitlines()]
PROVENANCE = {"treeslice_command", "treeslice_format", "treeslice_version"}


def outputs(command):
    return [command[i + 1].split(":")[0] for i, word in enumerate(command) if word in ("-o", "--test-output")]


def attributes(path):
    with h5py.File(path) as file:
        names = ["/"]
        file.visit(names.append)
        return {(name, key): value for name in names for key, value in file[name].attrs.items()}


def assert_holds(new, old):
    """A later release may add datasets and attributes, but must not lose or change one."""
    if old.is_dir():
        for member in old.iterdir():
            assert_holds(new / member.name, member)
    elif h5py.is_hdf5(old):
        expected = read(old)
        assert_same_datasets({name: data for name, data in read(new).items() if name in expected}, expected)
        actual = attributes(new)
        for (name, key), value in attributes(old).items():
            if key not in PROVENANCE:
                np.testing.assert_array_equal(actual[name, key], value, err_msg=f"{name}: {key}")
    else:
        assert new.read_bytes() == old.read_bytes()


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_stored_file_verifies(path):
    assert all(value == 1 for (_, key), value in attributes(path).items() if key == "treeslice_format")
    run("verify", path)


def test_stored_samples_verify_against_their_stored_tree():
    run("verify", STORED / "samples_weighted.h5", "--tree", STORED / "tree.h5")


@pytest.mark.parametrize("command", RESULTS, ids=lambda command: outputs(command)[-1])
def test_stored_inputs_give_the_stored_result(command):
    shutil.copytree(STORED, ".", dirs_exist_ok=True, ignore=lambda *_: outputs(command))
    run(*command)
    for name in outputs(command):
        assert_holds(Path(name), STORED / name)
