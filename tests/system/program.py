"""Running treeslice, alone or under mpirun on loopback, and reading what it wrote."""

import os
import subprocess
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TREESLICE", ROOT / "build" / "treeslice")).resolve()

LOOPBACK = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMP_WAIT_POLICY": "passive",  # the tests run more threads than there are cores
}

# Ranks (None for no launcher) and options: ways of cutting one job, all of which must give the same datasets.
PARTITIONS = [
    (None, ["--threads", 3, "--batch-size", "1K"]),
    (2, ["--threads", 2, "--batch-size", "3K", "--io", "parallel"]),
    (3, ["--threads", 1, "--batch-size", "2K", "--compress"]),
]


def command_line(*arguments, ranks=None):
    launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", ranks] if ranks else []
    return [str(word) for word in (*launcher, PROGRAM, *arguments)]


def launch(*words, env=None, **options):
    """Runs any command with MPI on loopback, and returns the finished process."""
    return subprocess.run(
        [str(word) for word in words],
        env=os.environ | LOOPBACK | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=120,
        check=False,
        **options,
    )


def run(*arguments, ranks=None, status=0, **options):
    """Runs the program, asserts its exit status and returns the finished process."""
    done = launch(*command_line(*arguments, ranks=ranks), **options)
    assert done.returncode == status, done.stderr
    return done


def refused(*arguments, ranks=None, status=1, **options):
    """Asserts that a run fails with one message and leaves no file behind, and returns the message."""
    before = set(os.listdir())
    stderr = run(*arguments, ranks=ranks, status=status, **options).stderr
    assert set(os.listdir()) == before
    assert stderr.count("treeslice: error: ") == 1, stderr
    assert "HDF5-DIAG" not in stderr
    assert "Sanitizer" not in stderr, stderr
    return stderr[stderr.index("treeslice: error: ") :]


def preloading(source):
    """The variables that put C functions in the place of the C library's. Leaves shim.c and shim.so."""
    Path("shim.c").write_text(source)
    launch("cc", "-shared", "-fPIC", "shim.c", "-o", "shim.so").check_returncode()
    return {"LD_PRELOAD": "./shim.so", "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}


def write(path, attributes=None, **datasets):
    """Writes datasets and attributes at the root of a new file, and returns its name."""
    with h5py.File(path, "w") as file:
        file.update(datasets)
        file.attrs.update(attributes or {})
    return path


def read(path):
    """Every dataset of a file, by its path without the leading slash."""
    found = {}

    def collect(name, node):
        if isinstance(node, h5py.Dataset):
            found[name] = node[()]

    with h5py.File(path) as file:
        file.visititems(collect)
    return found


def assert_same_datasets(actual, expected):
    assert actual.keys() == expected.keys()
    for name in expected:
        np.testing.assert_array_equal(actual[name], expected[name], err_msg=name, strict=True)


def on_every_partition(*arguments, partitions=PARTITIONS):
    """Runs a command without -o plainly and on each partition, asserts equal datasets and returns them."""
    run(*arguments, "-o", "whole.h5", "--force")
    expected = read("whole.h5")
    for ranks, options in partitions:
        run(*arguments, *options, "-o", "cut.h5", "--force", ranks=ranks)
        assert_same_datasets(read("cut.h5"), expected)
    return expected
