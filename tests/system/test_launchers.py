"""A launcher's variables are inherited, and do not by themselves make treeslice a rank."""

import json
import shlex

import pytest
from program import PROGRAM, launch, read, refused, run

ITEMS = ["generate", "items", "--count", "10", "--items", "10"]
LINE = shlex.join([str(PROGRAM), *ITEMS])
SRUN = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "2"}
MPICH = {"PMI_RANK": "1", "PMI_SIZE": "2", "MPI_LOCALNRANKS": "2"}


def in_tasks(count, script):
    return launch("mpirun", "--oversubscribe", "-n", count, "bash", "-c", f"set -e; {script}; true")


def test_a_lone_task_runs_any_number_of_commands():
    done = in_tasks(1, f"{LINE} -o a.h5; {LINE} -o b.h5")
    assert done.returncode == 0, done.stderr
    assert read("a.h5").keys() == read("b.h5").keys() == {"items"}


def test_a_second_command_on_several_tasks_is_refused_unless_it_runs_alone():
    own = "-o own-$OMPI_COMM_WORLD_RANK.h5 --alone"
    # mpirun ends every task as soon as one fails.
    wait = "until [[ -e own-0.h5 && -e own-1.h5 ]]; do sleep 0.01; done"
    done = in_tasks(2, f"{PROGRAM} --version; {LINE} -o a.h5; {LINE} {own}; {wait}; {LINE} -o b.h5")
    assert done.returncode == 1
    assert "only one command in a task of mpirun can use MPI" in done.stderr
    assert done.stdout.count("treeslice ") == 2
    assert read("a.h5").keys() == read("own-0.h5").keys() == read("own-1.h5").keys()


def test_help_in_one_task_does_not_wait_for_the_others():
    script = f"if ((OMPI_COMM_WORLD_RANK)); then {PROGRAM} --version; {PROGRAM} slice --help; touch done; fi"
    done = in_tasks(2, f"{script}; until [[ -e done ]]; do sleep 0.01; done")
    assert done.returncode == 0, done.stderr
    assert "Usage: treeslice slice" in done.stdout


def test_tasks_with_outputs_of_their_own_each_run_by_themselves():
    done = in_tasks(2, f"{LINE} --seed $OMPI_COMM_WORLD_RANK -o $OMPI_COMM_WORLD_RANK.h5 --json")
    assert [json.loads(line)["ranks"] for line in done.stdout.splitlines()] == [1, 1], done.stderr
    assert read("0.h5")["items"].tolist() != read("1.h5")["items"].tolist()


def test_tasks_that_disagree_about_one_output_are_refused():
    done = in_tasks(2, f"{LINE} --seed $OMPI_COMM_WORLD_RANK -o out.h5")
    assert done.returncode == 2
    assert "other options than the root" in done.stderr


@pytest.mark.parametrize(("env", "advice"), [(SRUN, "--mpi=pmix"), (MPICH, "Open MPI's mpirun")])
def test_a_launcher_without_this_mpi(env, advice):
    message = refused(*ITEMS, "-o", "out.h5", env=env)
    assert advice in message
    assert "--alone" in message
    run(*ITEMS, "-o", "a.h5", "--alone", env=env)
    run(*ITEMS, "-o", "b.h5", env=env | {"TREESLICE_ALONE": "1"})
    farm = launch("bash", "-c", f"{LINE} -o c.h5 && {LINE} -o d.h5; exit $?", env=env)
    assert farm.returncode == 0, farm.stderr
