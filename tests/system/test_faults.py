"""A run that cannot finish ends every rank with one message, and leaves the folder as it was."""

import os
import resource
import subprocess
from pathlib import Path

import h5py
import pytest
from jobs import ENTRIES, sample_job, slice_job
from program import assert_same_datasets, command_line, launch, read, refused, run, write

MODES = pytest.mark.parametrize(
    ("ranks", "options"),
    [(None, []), (2, []), (2, ["--io", "parallel"]), (2, ["--io", "parallel", "--compress"])],
    ids=["alone", "root", "parallel", "compressed"],
)


def on_tmpfs(folder, mount_options, *arguments, ranks):
    """Runs the program with a RAM disk on `folder` that only it sees. What is left there is on standard output."""
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.getuid() else [])]
    mount = ["mount", "-t", "tmpfs", "-o", mount_options, "tmpfs", folder]
    if subprocess.run([*unshare, *mount], capture_output=True, check=False).returncode != 0:
        pytest.skip("this system lets no test mount a file system of its own")
    script = 'mount -t tmpfs -o "$1" tmpfs "$0" && "${@:2}"; status=$?; ls -A "$0"; exit $status'
    return launch(*unshare, "bash", "-c", script, folder, mount_options, *command_line(*arguments, ranks=ranks))


def assert_failed_cleanly(done, cause):
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    assert done.stderr.count("treeslice: error: ") == 1, done.stderr
    assert cause in done.stderr
    assert "HDF5-DIAG" not in done.stderr


@MODES
@pytest.mark.parametrize("make_job", [sample_job, slice_job])
def test_a_full_disk(make_job, ranks, options):
    Path("disk").mkdir()
    done = on_tmpfs("disk", "size=256k", *make_job(), *options, "-o", "disk/out.h5", ranks=ranks)
    assert_failed_cleanly(done, "No space left on device")


@pytest.mark.parametrize("io", ["root", "parallel"])
def test_a_folder_that_cannot_be_written(io):
    Path("disk").mkdir()
    done = on_tmpfs("disk", "ro", *slice_job(), "--io", io, "-o", "disk/out.h5", ranks=2)
    assert_failed_cleanly(done, "disk/out.h5: cannot create it: Read-only file system")


@MODES
def test_a_limit_on_file_sizes(ranks, options):
    """Open MPI's own files need several megabytes of the limit."""
    job = ["generate", "bags", "--bags", 100_000, "--rows", 2**30, "--average-length", 40]

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10 << 20, 10 << 20))

    assert "File too large" in refused(*job, *options, "-o", "out.h5", ranks=ranks, preexec_fn=limit)


@pytest.mark.parametrize("io", ["root", "parallel"])
def test_without_room_in_shared_memory_each_rank_keeps_the_tree(io):
    job = sample_job()
    done = on_tmpfs("/dev/shm", "size=14m", *job, "--io", io, "--batch-size", "64K", "-o", "out.h5", ranks=2)
    assert done.returncode == 0, done.stderr
    assert "each rank keeps a copy" in done.stderr
    run(*job, "-o", "whole.h5")
    assert_same_datasets(read("out.h5"), read("whole.h5"))


@MODES
def test_bad_data_in_the_last_batch_leaves_an_older_output_untouched(ranks, options):
    job = slice_job()
    with h5py.File("in.h5", "r+") as file:
        file["indices"][1, -1] = 1000
    Path("out.h5").write_text("older")
    message = refused(*job, *options, "--batch-size", "64K", "-o", "out.h5", "--force", ranks=ranks)
    assert f"entry {ENTRIES - 1}" in message
    assert Path("out.h5").read_text() == "older"


def test_an_input_is_never_the_output():
    job = sample_job()
    Path("link.h5").symlink_to("in.h5")
    before = {name: Path(name).read_bytes() for name in ("in.h5", "tree.h5")}
    for name in ("in.h5", "./link.h5", "tree.h5"):
        assert "is an input" in refused(*job, "-o", name, "--force")
    assert all(Path(name).read_bytes() == before[name] for name in before)


def test_an_output_in_a_group_never_drops_other_objects():
    job = slice_job()
    run(*job, "-o", "out.h5:/a/b")
    run(*job, "-o", "out.h5:/a/b", "--force")
    assert read("out.h5").keys() == {"a/b/indices", "a/b/values"}
    assert "holds other objects" in refused(*job, "-o", "out.h5:/a/c", "--force")


def test_a_path_too_long_for_mpi_io_is_refused_at_the_start():
    assert "--io root" in refused(*slice_job(), "--io", "parallel", "-o", "x" * 230, ranks=2)


@pytest.mark.parametrize("ranks", [None, 2])
def test_files_that_are_missing_truncated_or_not_hdf5(ranks):
    slice_job()
    Path("cut.h5").write_bytes(Path("in.h5").read_bytes()[:100_000])
    Path("text.h5").write_text("1,2,3\n")
    for name, cause in (("none.h5", "No such file"), ("cut.h5", "truncated"), ("text.h5", "not an HDF5 file")):
        message = refused("slice", name, "-o", "out.h5", ranks=ranks)
        assert name in message
        assert cause in message


def test_a_small_file_that_declares_a_huge_size_is_refused_at_once():
    job = sample_job()
    with h5py.File(write("huge.h5", {"shape": [10**12, 10**12]}), "r+") as file:
        file.create_dataset("indices", (2, 10**13), "i8", chunks=(1, 1024))
        file.create_dataset("values", (10**13,), "f4", chunks=(1024,))
    with h5py.File("tree.h5", "r+") as file:
        del file["travel"]
        file.create_dataset("travel", (10**9, 10), "i8", chunks=(1024, 10))
    # AddressSanitizer needs terabytes of address space, and has its own cap.
    env = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":max_allocation_size_mb=512"}

    def cap():
        if "ASAN_OPTIONS" not in os.environ:
            resource.setrlimit(resource.RLIMIT_DATA, (512 << 20, 512 << 20))

    for command in (["slice", "huge.h5"], job):
        assert "does not hold them" in refused(*command, "--threads", 2, "-o", "out.h5", env=env, preexec_fn=cap)
