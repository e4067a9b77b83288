"""What every streaming command gets from the engine."""

import json
import os
import pty
import re
import subprocess
import zlib

import h5py
import pytest
from jobs import sample_job, slice_job, under_way
from program import PROGRAM, assert_same_datasets, command_line, launch, on_every_partition, read, run

EVERY_WAY = [
    (1, ["--threads", 2, "--batch-size", "5K"]),
    (2, ["--threads", 1, "--batch-size", "1K"]),
    (3, ["--threads", 2, "--batch-size", "7K", "--io", "parallel"]),
    (7, ["--threads", 1, "--batch-size", "16K"]),
    (7, ["--threads", 1, "--batch-size", "4M", "--io", "parallel"]),
    (3, ["--threads", 2, "--batch-size", "200K", "--io", "parallel", "--compress"]),
]


@pytest.mark.parametrize("ranks", [2, 5])
def test_the_engine_s_unit_tests_pass_on_several_ranks(ranks):
    done = launch(*command_line(ranks=ranks)[:-1], PROGRAM.with_name("test_partition"))
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("make_job", [sample_job, slice_job])
def test_every_partition_gives_the_same_datasets_and_zlib_s_crc(make_job):
    expected = on_every_partition(*make_job(), partitions=EVERY_WAY)
    for path in ("whole.h5", "cut.h5"):
        with h5py.File(path) as file:
            assert all(file[name].attrs["crc32"] == zlib.crc32(data.tobytes()) for name, data in expected.items())


def test_empty_inputs_and_results_work_in_every_mode():
    assert on_every_partition(*sample_job(items=0), partitions=EVERY_WAY[1:3])["out"].shape[0] == 0
    nothing = [*slice_job()[:-1], "5:5"]
    assert on_every_partition(*nothing, partitions=EVERY_WAY[1:3])["indices"].shape == (2, 0)


def test_json_reports_the_run():
    done = run(*slice_job(), "-o", "out.h5", "--json", "--quiet", "--threads", 2, "--batch-size", "64K", ranks=2)
    report = json.loads(done.stdout)
    assert (report["ranks"], report["threads"], report["resumed_batches"]) == (2, 2, 0)
    assert report["batches"] > 50
    assert report["isa"] in ("portable", "avx2", "avx512")
    assert report["seconds"].keys() == {"read", "compute", "write", "total"}
    assert done.stderr == ""


def test_a_dry_run_writes_nothing_and_marks_upper_bounds():
    job = slice_job()
    assert "at most [2, 200000]" in run(*job, "-o", "out.h5", "--dry-run").stdout
    assert os.listdir() == ["in.h5"]


def test_ranks_share_the_cores_and_a_narrow_binding_is_pointed_out(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    job = [*slice_job(), "-o", "out.h5", "--force", "--json"]
    cores = json.loads(run(*job).stdout)["threads"]
    assert cores <= len(os.sched_getaffinity(0))
    assert json.loads(run(*job, ranks=2).stdout)["threads"] == max(1, cores // 2)
    bound = launch("mpirun", "--bind-to", "hwthread", "-n", 1, PROGRAM, *job)
    assert json.loads(bound.stdout)["threads"] == 1
    assert ("--bind-to none" in bound.stderr) == (cores > 1)


def test_a_log_gets_plain_lines_of_progress():
    with under_way(sample_job()) as process:
        assert re.fullmatch(r"treeslice: \d+%, .* at .*/s, .* left\n", process.stderr.readline())


def test_a_terminal_gets_a_bar():
    ours, theirs = pty.openpty()
    slowly = ["--batch-size", 64, "--checkpoint-every", 0]
    with subprocess.Popen(command_line(*sample_job(), *slowly, "-o", "out.h5"), stderr=theirs) as process:
        os.close(theirs)
        shown = os.read(ours, 200).decode()
        process.terminate()
    os.close(ours)
    assert re.match(r"\r\[[= ]+\] +\d+% .*/s .* left", shown)


def test_mpi_io_s_locks_do_not_wait_for_the_output_s_own():
    as_on_nfs = {"OMPI_MCA_fs_ufs_lock_algorithm": "2"}
    job = sample_job()
    run(*job, "-o", "whole.h5")
    run(*job, "--io", "parallel", "-o", "cut.h5", ranks=2, env=as_on_nfs)
    assert_same_datasets(read("cut.h5"), read("whole.h5"))
