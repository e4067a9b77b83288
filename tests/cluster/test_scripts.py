"""The scripts in slurm/, submitted as they stand, write what a plain run writes."""

import json
import os
import signal
from pathlib import Path

import numpy as np
import pytest
from program import PROGRAM, assert_same_datasets, read, run, write
from scheduler import logs, wait_until

LAUNCHERS_AND_MODES = [("srun", "root"), ("srun", "parallel"), ("mpirun", "root"), ("mpirun", "parallel")]
SAMPLING = {"INPUT": "the clicks.h5", "TREE": "the tree.h5", "NEGATIVES": 2}
SAMPLE = ["sample", "the clicks.h5", "--tree", "the tree.h5", "--negatives", 2]
USERS, DAYS, LAYERS = 500, 9, 8


@pytest.fixture(autouse=True)
def inputs(in_folder_with_spaces):
    """Clicks as user x day x item, and a full binary tree over the items whose nodes are numbered as in a heap."""
    items = 2**LAYERS
    shape = (USERS, DAYS, items)
    indices = np.array(np.nonzero(np.random.default_rng(1).random(shape) < 0.05))
    write("the clicks.h5", {"shape": shape}, indices=indices, values=np.arange(indices.shape[1], dtype=np.float32))
    travel = ((np.arange(items)[:, None] + items) >> np.arange(LAYERS)[::-1]) - 1
    write(
        "the tree.h5", travel=travel, layer=np.arange(1, 2 * items - 1), layer_offset=2 ** np.arange(1, LAYERS + 2) - 2
    )


def plainly(*arguments):
    run(*arguments, "-o", "plain.h5", "--force")
    return read("plain.h5")


def slowed():
    """Variables that make a run of epoch 1 checkpoint at every chance, and so far too slow, until `warned` exists.

    Each task leaves its process id in task-N.
    """
    script = Path("slowed").resolve()
    script.write_text(
        '#!/bin/bash\n[[ $* == *"--epoch 1"* && ! -e warned ]] && set -- "$@" --checkpoint-every 0\n'
        'echo $$ >"task-$SLURM_PROCID"\n'
        'exec "$PROGRAM" "$@"\n'
    )
    script.chmod(0o755)
    return {"TREESLICE": script, "PROGRAM": PROGRAM}


def report():
    """The --json object of the job's last run."""
    return json.loads([line for line in logs().splitlines() if line.startswith("{")][-1])


@pytest.mark.parametrize(("launcher", "mode"), LAUNCHERS_AND_MODES)
def test_slice_on_two_nodes(slurm, launcher, mode):
    variables = {"INPUT": "the clicks.h5", "SELECT": ":, 0:7, :", "OUTPUT": "one week.h5", "LAUNCHER": launcher}
    slurm.finish(slurm.submit("slice.sbatch", "--io", mode, "--batch-size", "16K", "--json", **variables))
    assert (report()["ranks"], report()["threads"]) == (2, 2)
    assert_same_datasets(read("one week.h5"), plainly("slice", "the clicks.h5", "--select", ":,0:7,:"))


def test_sample_with_two_ranks_on_each_node(slurm):
    resources = ["--ntasks-per-node=2", "--cpus-per-task=1"]
    slurm.finish(slurm.submit("sample.sbatch", "--json", resources=resources, OUTPUT="out.h5", **SAMPLING))
    assert (report()["ranks"], report()["threads"]) == (4, 1)
    assert_same_datasets(read("out.h5"), plainly(*SAMPLE))


def test_parts_on_two_nodes_read_as_one_file(slurm):
    slurm.finish(slurm.submit("slice.sbatch", INPUT="the clicks.h5", SELECT=":,0:7,:", OUTPUT="one week", PARTS=3))
    assert len(list(Path("one week").glob("part-*.h5"))) == 3
    assert_same_datasets(plainly("slice", "one week"), plainly("slice", "the clicks.h5", "--select", ":,0:7,:"))


def test_commands_within_the_tasks_of_srun(slurm):
    line = f"{PROGRAM} generate items --count 9 --items 9 -o"
    srun = ["srun", "--nodes=2", "--ntasks=2"]
    slurm.ask("srun", "--mpi=pmix", "--ntasks=1", "bash", "-ec", f"{line} a.h5; {line} b.h5; true")
    slurm.ask(*srun, "--mpi=none", "bash", "-ec", f"{line} farm-$SLURM_PROCID.h5; true")
    second = f"{PROGRAM} --version; {line} c.h5; {line} d.h5 2>&1 || true"
    assert slurm.ask(*srun, "--mpi=pmix", "bash", "-ec", second).count("only one command in a task of srun") == 2
    made = {path.stem for path in Path().glob("*.h5")} - {"the clicks", "the tree"}
    assert made == {"a", "b", "c", "farm-0", "farm-1"}


def test_an_array_over_epochs(slurm):
    slurm.finish(slurm.submit("epochs.sbatch", resources=["--array=3,5"], FOLDER="all epochs", **SAMPLING))
    for epoch in (3, 5):
        assert_same_datasets(read(f"all epochs/epoch-{epoch}.h5"), plainly(*SAMPLE, "--epoch", epoch))


def test_an_array_over_pieces_makes_one_epoch(slurm):
    variables = {"FOLDER": "all pieces", "ROWS": USERS, "PIECES": 3, **SAMPLING}
    slurm.finish(slurm.submit("pieces.sbatch", resources=["--array=0-2"], **variables))
    pieces = [read(f"all pieces/piece-{piece}.h5") for piece in range(3)]
    whole = plainly(*SAMPLE)
    for name in ("out", "coords"):
        np.testing.assert_array_equal(np.concatenate([piece[name] for piece in pieces]), whole[name])


def test_bad_input_fails_the_job(slurm):
    slurm.finish(slurm.submit("slice.sbatch", INPUT="missing.h5", SELECT=":", OUTPUT="out.h5"), "FAILED")
    assert logs().count("treeslice: error: missing.h5") == 1
    assert not list(Path().glob("out.h5*"))


@pytest.mark.parametrize(("launcher", "mode"), [("srun", "parallel"), ("mpirun", "root")])
def test_the_time_limits_warning_requeues_and_resumes(slurm, launcher, mode):
    variables = {"OUTPUT": "out.h5", "LAUNCHER": launcher, **slowed(), **SAMPLING}
    job = slurm.submit("sample.sbatch", "--epoch", 1, "--io", mode, "--batch-size", "1K", "--json", **variables)

    wait_until(Path("out.h5.checkpoint").exists, "a checkpoint")
    Path("warned").touch()
    slurm.ask("scancel", "--batch", "--signal=USR1", job)
    slurm.finish(job)

    assert logs().count("requeueing job") == 1, logs()
    assert 0 < report()["resumed_batches"] < report()["batches"]
    assert_same_datasets(read("out.h5"), plainly(*SAMPLE, "--epoch", 1))
    assert list(Path().glob("out.h5*")) == [Path("out.h5")]


def test_an_arrays_last_task_requeues_only_itself(slurm):
    """That task's job id is also the whole array's."""
    variables = {"FOLDER": ".", **slowed(), **SAMPLING}
    job = slurm.submit("epochs.sbatch", "--batch-size", "1K", resources=["--array=0-1%1"], **variables)

    wait_until(Path("epoch-1.h5.checkpoint").exists, "a checkpoint")
    Path("warned").touch()
    slurm.ask("scancel", "--batch", "--signal=USR1", f"{job}_1")
    slurm.finish(job)

    assert logs().count("requeueing job") == 1, logs()
    assert_same_datasets(read("epoch-1.h5"), plainly(*SAMPLE, "--epoch", 1))


@pytest.mark.parametrize(("mode", "victim"), [("root", 1), ("parallel", 0)])
def test_a_killed_task_ends_the_job(slurm, mode, victim):
    options = ["--epoch", 1, "--io", mode, "--batch-size", "1K"]
    job = slurm.submit("sample.sbatch", *options, OUTPUT="out.h5", SLURM_WAIT=1, **slowed(), **SAMPLING)
    wait_until(Path("out.h5.checkpoint").exists, "a checkpoint")
    os.kill(int(Path(f"task-{victim}").read_text()), signal.SIGKILL)
    slurm.finish(job, "FAILED")
    assert not Path("out.h5").exists()
    assert Path("out.h5.checkpoint").exists()
