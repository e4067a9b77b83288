"""A stopped or killed run goes on to the datasets of an uninterrupted one."""

import fcntl
import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import pytest
from jobs import (
    ENTRIES,
    kill_rank,
    process_of,
    sample_job,
    slice_job,
    status_of,
    strace,
    suspended,
    under_way,
    wait_for,
)
from program import assert_same_datasets, command_line, launch, read, refused, run, write

PARALLEL = ["--io", "parallel"]


def crcs(path):
    with h5py.File(path) as file:
        return {name: file[name].attrs["crc32"] for name in file}


def assert_finished(job):
    """Compares out.h5 with a run that was never stopped."""
    run(*job, "-o", "whole.h5")
    assert_same_datasets(read("out.h5"), read("whole.h5"))
    assert crcs("out.h5") == crcs("whole.h5")
    assert list(Path().glob("out.h5.*")) == []


def resume(job, *options, ranks=None):
    """Finishes out.h5, compares it with a run that was never stopped, and returns the batches that it kept."""
    assert not Path("out.h5").exists()
    done = run(*job, *options, "-o", "out.h5", "--resume", "--json", ranks=ranks)
    assert_finished(job)
    return json.loads(done.stdout)["resumed_batches"], done.stderr


def stop(job, *options, number=signal.SIGUSR1, ranks=None):
    with under_way(job, *options, ranks=ranks) as process:
        process.send_signal(number)
        assert status_of(process) == 75


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGTERM, signal.SIGINT])
def test_each_signal_stops_a_lone_run(number):
    job = sample_job()
    stop(job, number=number)
    assert resume(job)[0] > 0


@pytest.mark.parametrize(
    ("make_job", "first", "first_ranks", "second", "second_ranks"),
    [
        (sample_job, [], 2, PARALLEL, 3),
        (slice_job, PARALLEL, 3, [], None),
        (slice_job, ["--compress"], None, ["--compress"], None),
        (sample_job, ["--compress", *PARALLEL], 2, ["--compress"], None),
    ],
)
def test_a_run_goes_on_with_other_ranks(make_job, first, first_ranks, second, second_ranks):
    job = make_job()
    stop(job, *first, ranks=first_ranks)
    assert resume(job, *second, ranks=second_ranks)[0] > 0


def test_term_lets_resumed_ranks_save_their_work():
    job = sample_job(ENTRIES)
    stop(job)
    written = Path("out.h5.partial").stat().st_blocks
    with under_way(job, "--resume", "--checkpoint-every", 100, ranks=2) as process:
        wait_for(lambda: Path("out.h5.partial").stat().st_blocks > written + 100)
        os.kill(process_of(process, 0), signal.SIGTERM)
        assert "stopped on a signal after batch" in process.communicate(timeout=100)[1]
    assert resume(job)[0] > 0


def test_a_signal_to_one_worker_stops_every_rank():
    job = sample_job()
    with under_way(job, "--checkpoint-every", 0.01, *PARALLEL, ranks=2) as process:
        os.kill(process_of(process, 1), signal.SIGUSR1)
        assert status_of(process) == 75
    assert resume(job)[0] > 0


@pytest.mark.parametrize("make_job", [sample_job, slice_job])
@pytest.mark.parametrize("io", ["root", "parallel"])
@pytest.mark.parametrize("victim", [0, 1])
def test_a_killed_rank_ends_the_run_and_loses_no_result(make_job, io, victim):
    job = make_job()
    with under_way(job, "--io", io, ranks=2) as process:
        time.sleep(random.Random(f"{make_job.__name__} {io} {victim}").uniform(0, 0.2))
        assert kill_rank(process, victim) not in (0, 75)
    kept, said = resume(job)
    # A dataset that grows can be caught between its own closing and the checkpoint's, which counts as damage.
    assert kept > 0 or (make_job is slice_job and "starting over" in said)


def test_with_nothing_to_resume_a_run_starts_afresh():
    assert resume(sample_job())[0] == 0


def test_changed_options_or_inputs_are_refused_and_the_checkpoint_is_kept():
    job = sample_job()
    stop(job)
    assert "the options changed" in refused(*job, "--seed", 5, "-o", "out.h5", "--resume")
    assert "the options changed" in refused(*job, "--compress", "-o", "out.h5", "--resume")
    for name in ("in.h5", "tree.h5"):
        before = Path(name).stat()
        os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns + 10**9))
        assert "an input changed" in refused(*job, "-o", "out.h5", "--resume")
        os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert resume(job)[0] > 0


def test_another_object_of_the_file_is_another_input():
    tree = sample_job()[2:]
    with h5py.File("in.h5", "r+") as file:
        file["reversed"] = file["items"][()][::-1]
    stop(["sample", "in.h5:/items", *tree])
    assert "an input changed" in refused("sample", "in.h5:/reversed", *tree, "-o", "out.h5", "--resume")
    assert resume(["sample", "./in.h5:/items", *tree])[0] > 0


def test_the_same_files_in_other_places_are_other_inputs():
    for name, value in (("a.h5", 1), ("b.h5", 2)):
        write(name, values=[value] * 20000, offsets_0=range(20001))
    job = ["lod", "append", "a.h5", "a.h5", "b.h5"]
    stop(job)
    assert "an input changed" in refused("lod", "append", "a.h5", "b.h5", "b.h5", "-o", "out.h5", "--resume")
    assert resume(job)[0] > 0


def test_lists_exchanged_between_axes_are_other_inputs():
    job = slice_job()[:2]
    write("a.h5", list=range(900))
    write("b.h5", list=range(100, 1000))
    stop([*job, "--take", "0=a.h5", "--take", "1=b.h5"])
    assert "an input changed" in refused(*job, "--take", "1=a.h5", "--take", "0=b.h5", "-o", "out.h5", "--resume")


def test_a_run_killed_as_it_renames_its_output_can_be_finished():
    job = sample_job(2000)
    stop(job)
    killer = strace("-P", "out.h5.partial", "-e", "trace=/rename", "-e", "inject=/rename:signal=KILL")
    killed = subprocess.run([*killer, *command_line(*job, "-o", "out.h5", "--resume")], check=False)
    assert killed.returncode == -signal.SIGKILL
    resume(job)


@pytest.mark.parametrize(("make_job", "batch_size"), [(sample_job, "2M"), (slice_job, "3M")])
def test_a_run_killed_at_any_rename_can_be_finished(make_job, batch_size):
    job = [*make_job(), "--batch-size", batch_size, "--checkpoint-every", 0, "--threads", 1]
    run(*job, "-o", "whole.h5")
    for nth in itertools.count(1):
        killer = strace("-f", "-e", f"inject=/rename:signal=KILL:when={nth}")
        done = launch(*killer, *command_line(*job, "-o", "out.h5"))
        if done.returncode == 0:
            break
        assert done.returncode == -signal.SIGKILL, done.stderr
        run(*job, "-o", "out.h5", "--resume")
        assert_same_datasets(read("out.h5"), read("whole.h5"))
        Path("out.h5").unlink()
    assert nth > 4  # past a checkpoint's renames and the output's


def change_an_element():
    with h5py.File("out.h5.partial", "r+") as file:
        file["out"][0, 0] += 1


@pytest.mark.parametrize(
    "damage",
    [
        change_an_element,
        lambda: os.truncate("out.h5.partial", 3000),
        lambda: Path("out.h5.partial").unlink(),
        lambda: os.truncate("out.h5.checkpoint", 100),
    ],
)
def test_damage_makes_a_run_start_over(damage):
    job = sample_job()
    stop(job)
    damage()
    kept, said = resume(job)
    assert kept == 0
    assert "starting over" in said


def test_a_second_job_cannot_touch_the_first_one_s_output():
    job = sample_job()
    with under_way(job) as process:
        with suspended(process), ThreadPoolExecutor(3) as pool:
            others = [
                pool.submit(run, *job, *more, "-o", "out.h5", status=1) for more in ([], ["--resume"], ["--force"])
            ]
            assert all("another job is writing it" in other.result().stderr for other in others)
        process.terminate()
        assert status_of(process) == 75
    assert resume(job)[0] > 0


@pytest.mark.parametrize("cleans_up", [False, True])
def test_a_job_waits_for_a_killed_one_to_release_the_output(cleans_up):
    job = sample_job()
    stop(job)
    # The trace on its standard error shows when it has been turned away.
    command = [
        *strace("-e", "trace=flock", output="/dev/stderr"),
        *command_line(*job, "-o", "out.h5", "--resume", "--json"),
    ]
    with open("out.h5.partial") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as second:
            assert any("EAGAIN" in line for line in second.stderr)
            for name in ("out.h5.checkpoint", "out.h5.partial") if cleans_up else ():
                os.unlink(name)
            held.close()
            report, said = second.communicate(timeout=100)
    assert second.returncode == 0, said
    assert (json.loads(report)["resumed_batches"] == 0) == cleans_up
    assert_finished(job)


def rewrite(name, dataset):
    """Changes a file in place, and leaves its size and modification time as they were."""
    before = Path(name).stat()
    with h5py.File(name) as file:
        offset, size = file[dataset].id.get_offset(), file[dataset].dtype.itemsize
    with open(name, "r+b") as file:
        file.seek(offset)
        two = file.read(2 * size)
        file.seek(offset)
        file.write(two[size:] + two[:size])
    os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(("name", "dataset"), [("in.h5", "items"), ("tree.h5", "layer")])
def test_other_contents_of_the_same_size_and_time_are_refused(name, dataset):
    job = sample_job()
    stop(job)
    rewrite(name, dataset)
    assert f"{name} has other contents" in refused(*job, "-o", "out.h5", "--resume")


def test_copies_of_the_inputs_under_other_paths_are_the_same_inputs():
    job = sample_job()
    stop(job)
    Path("copies").mkdir()
    for name in ("in.h5", "tree.h5"):
        shutil.copy2(name, "copies")
    assert resume([Path("copies", word).resolve() if str(word).endswith(".h5") else word for word in job])[0] > 0


@pytest.mark.parametrize(("ranks", "options"), [(None, []), (2, PARALLEL)])
def test_an_input_that_is_rewritten_during_a_run_fails_it(ranks, options):
    with under_way(sample_job(), *options, ranks=ranks) as process:
        rewrite("in.h5", "items")
        assert "in.h5: changed while it was being read" in process.stderr.read()
        assert status_of(process) == 1
    assert list(Path().glob("out.h5*")) == []
