"""An output replaces nothing that it should not, shows nothing that it should not, and is never another job's."""

import os
import shlex
import signal
import stat
import subprocess
from pathlib import Path

import h5py
import pytest
from jobs import sample_job, slice_job, status_of, strace, under_way
from program import assert_same_datasets, command_line, launch, read, refused, run


def mode_of(name):
    return stat.S_IMODE(Path(name).stat().st_mode)


@pytest.mark.parametrize("closed", ["2>&-", ">&- 2>&-", "<&- >&- 2>&-"])
def test_messages_never_land_in_the_output(closed):
    job = sample_job(100)
    assert launch("bash", "-c", f'"$@" {closed}', "-", *command_line(*job, "-o", "out.h5")).returncode == 0
    assert b"treeslice: wrote" not in Path("out.h5").read_bytes()
    run("verify", "out.h5", "--tree", "tree.h5")


@pytest.mark.parametrize("suffix", [".checkpoint", ".partial", ".checkpoint.partial"])
@pytest.mark.parametrize("role", ["in.h5", "tree.h5"])
def test_an_input_named_like_a_working_file_is_kept(suffix, role):
    name = "out.h5" + suffix
    job = [name if word == role else word for word in sample_job(100)]
    before = Path(role).rename(name).read_bytes()
    assert name in refused(*job, "-o", "out.h5", "--force")
    assert Path(name).read_bytes() == before


def test_a_file_that_only_has_a_checkpoint_s_name_is_kept():
    Path("out.h5.checkpoint").write_text("a model's weights")
    assert "is in the way" in refused(*sample_job(100), "-o", "out.h5")


def test_a_job_whose_partial_file_was_replaced_commits_nothing():
    job = sample_job()
    with under_way(job) as first:
        first.send_signal(signal.SIGSTOP)
        for name in Path().glob("out.h5.*"):
            name.unlink()
        with under_way(job, "--epoch", 1) as second:
            first.send_signal(signal.SIGCONT)
            assert status_of(first) == 1
            second.terminate()
            assert status_of(second) == 75
    assert not Path("out.h5").exists()
    run(*job, "--epoch", 1, "-o", "out.h5", "--resume")
    run(*job, "--epoch", 1, "-o", "whole.h5")
    assert_same_datasets(read("out.h5"), read("whole.h5"))


@pytest.mark.parametrize("second", [["--epoch", 1], ["--resume"]])
def test_without_locks_two_jobs_never_share_a_file(second):
    job = sample_job()
    unlocked = strace("-f", "-e", "trace=flock", "-e", "inject=flock:error=ENOSYS")
    with under_way(job) as first:
        done = launch(*unlocked, *command_line(*job, *second, "-o", "out.h5"))
        assert done.returncode == 0, done.stderr
        assert status_of(first) == 1
    run(*job, *second, "-o", "whole.h5")
    assert_same_datasets(read("out.h5"), read("whole.h5"))
    assert list(Path().glob("*.partial")) == []


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444])
def test_a_replaced_file_keeps_its_mode(mode):
    job = sample_job()
    Path("out.h5").touch(mode)
    with under_way(job, "--force"):
        assert mode_of("out.h5.partial") == mode_of("out.h5.checkpoint") == mode | 0o600
    run(*job, "-o", "out.h5", "--force")
    assert mode_of("out.h5") == mode


def test_a_replaced_folder_keeps_its_modes():
    sample_job(1)
    export = ["tree", "export", "tree.h5", "--format", "paddle", "-o", "paddle"]
    run(*export)
    Path("paddle").chmod(0o700)
    Path("paddle/layer_list.txt").chmod(0o600)
    run(*export, "--force")
    assert (mode_of("paddle"), mode_of("paddle/layer_list.txt")) == (0o700, 0o600)


def test_a_link_is_followed_even_to_a_file_that_does_not_exist_yet():
    Path("scratch").mkdir()
    Path("scratch/next.h5").symlink_to("real.h5")
    Path("out.h5").symlink_to("scratch/next.h5")
    for _ in range(2):
        run(*slice_job(), "-o", "out.h5", "--force")
        assert Path("out.h5").is_symlink()
        assert sorted(os.listdir("scratch")) == ["next.h5", "real.h5"]


def test_the_recorded_command_keeps_no_folder_and_no_value_of_a_filter():
    Path("secret").mkdir()
    Path("secret/log.csv").write_text("user,item\n4711,1\n2,3\n")
    Path("secret/rows.txt").write_text("0\n0\n")
    here = Path.cwd()
    run("import", here / "secret/log.csv", "--where", "user!=4711", "--where=item=3,4711", f"-o{here}/secret/events.h5")
    run("slice", "secret/events.h5:/", f"--take=0={here}/secret/rows.txt", "--output", here / "secret/part.h5")
    for name, kept in (("events.h5", {"log.csv", "--where"}), ("part.h5", {"events.h5:/", "part.h5"})):
        with h5py.File(here / "secret" / name) as file:
            command = file.attrs["treeslice_command"]
        assert kept <= set(shlex.split(command))
        assert not any(word in command for word in ("secret", "4711", str(here)))


def test_examples_and_their_test_file_stop_and_resume_together():
    run("generate", "log", "--rows", 20000, "--users", 500, "--items", 100, "-o", "log.csv")
    run("import", "log.csv", "--user", 1, "--item", 2, "--time", 5, "-o", "events.h5")
    job = ["windows", "events.h5", "--history", 5, "--test-users", 50, "--test-output"]
    Path("test.h5").write_text("older")
    with under_way([*job, "test.h5"], "--force"):
        pass
    assert Path("test.h5").read_text() == "older"
    assert not Path("out.h5").exists()
    assert "resuming" in run(*job, "test.h5", "-o", "out.h5", "--force", "--resume").stderr
    run(*job, "whole-test.h5", "-o", "whole.h5")
    assert_same_datasets(read("out.h5"), read("whole.h5"))
    assert_same_datasets(read("test.h5"), read("whole-test.h5"))


def test_an_interrupted_reservation_of_space_is_tried_again():
    interrupt = strace("-e", "trace=fallocate", "-e", "inject=fallocate:error=EINTR:when=1")
    words = command_line(*slice_job(), "--io", "parallel", "-o", "out.h5", ranks=2)
    program = words.index("slice") - 1
    done = launch(*words[:program], *interrupt, *words[program:])
    assert done.returncode == 0, done.stderr


def test_a_closed_standard_output_is_reported():
    done = subprocess.run(["bash", "-c", '"$@" >&-', "-", *command_line("--version")], capture_output=True, check=False)
    assert (done.returncode, b"standard output" in done.stderr) == (1, True)
