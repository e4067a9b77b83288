"""Help, versions and wrong command lines."""

import re
import shlex

import h5py
import pytest
from jobs import slice_job
from program import refused, run, write


def test_every_command_has_help_with_an_example():
    commands = re.findall(r"^  (\w+(?: \w+)?) +[A-Z]", run("--help").stdout, re.MULTILINE)
    assert {"slice", "sample", "tree build"} <= set(commands)
    for command in commands:
        text = run(*command.split(), "--help").stdout
        assert text.startswith(f"Usage: treeslice {command} ")
        assert f"treeslice {command} " in text.split("\nExample:\n")[1]
        assert not re.search(r":\n\n", text), "a heading has no options"


def test_help_leaves_out_flags_that_a_command_only_tolerates():
    for command in (["info"], ["verify"], ["generate", "log"], ["tree", "export"]):
        assert not re.search("--compress|--resume|--batch-size|--io", run(*command, "--help").stdout)
    run("info", slice_job()[1], "--force", "--compress", "--resume", "--batch-size", "1K", "--io", "parallel")


def test_only_the_root_prints_the_version():
    assert re.fullmatch(r"treeslice \d+\.\d+\.\d+\n", run("--version", ranks=2).stdout)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "a command is missing"),
        ("slise in.h5", "unknown command 'slise'"),
        ("tree", "tree build"),
        ("slice -o out.h5", "an input is missing"),
        ("slice in.h5", "--output OUT is required"),
        ("slice in.h5 other.h5 -o out.h5", "unexpected argument 'other.h5'"),
        ("slice in.h5 -o", "--output needs a value"),
        ("slice in.h5 -o out.h5 --sel 1:2", "did you mean --select?"),
        ("slice in.h5 -o out.h5 --select 1: --select 2:", "--select is given twice"),
        ("slice in.h5 -o out.h5 --force=yes", "--force takes no value"),
        ("slice in.h5 -o out.h5 --threads 0", "must be in 1..1024"),
        ("slice in.h5 -o out.h5 --batch-size 8Q", "such as 64K or 8M"),
        ("slice in.h5 -o out.h5 --io fast", "root|parallel"),
    ],
)
def test_a_wrong_command_line_has_status_2(line, cause):
    assert cause in refused(*line.split(), status=2)


def test_an_unknown_instruction_set_is_refused():
    assert "TREESLICE_ISA" in refused(*slice_job(), "-o", "out.h5", env={"TREESLICE_ISA": "sse"}, status=2)


def test_an_existing_output_needs_force():
    job = slice_job()
    run(*job, "-o", "out.h5")
    assert "--force" in refused(*job, "-o", "out.h5")


@pytest.mark.parametrize(
    "line", ["generate tree --items 5", "generate log --rows 5", "tree export tree.h5 --format paddle"]
)
def test_a_dry_run_refuses_the_outputs_that_the_run_would(line):
    run("generate", "tree", "--items", 5, "-o", "tree.h5")
    run(*line.split(), "-o", "out")
    assert "--force" in refused(*line.split(), "-o", "out", "--dry-run")
    assert "cannot create it" in refused(*line.split(), "-o", "missing/out", "--dry-run")


def test_every_command_that_asks_for_assume_takes_it():
    write("square.h5", {"shape": (2, 2)}, data=[1.0, 1.0], indices=[1, 0], indptr=[0, 1, 2])
    run("generate", "table", "--rows", 2, "-o", "table.h5")
    run("generate", "tree", "--items", 2, "-o", "tree.h5")
    tree = "square.h5 --tree tree.h5"
    for line in (
        "slice square.h5",
        "pool square.h5 --table table.h5",
        f"sample {tree} --negatives 1",
        f"tree map {tree}",
    ):
        command = [*line.split(), "-o", "out.h5", "--force"]
        assert "give --assume csr" in refused(*command)
        run(*command, "--assume", "csr")
    assert "is a sparse tensor" in refused("tree", "children", *tree.split(), "-o", "children.h5")


def test_the_recorded_command_reads_back_as_it_was_typed():
    words = [*slice_job(), "-o", "it's $(here) %s.h5"]
    run(*words)
    with h5py.File(words[-1]) as file:
        assert shlex.split(file.attrs["treeslice_command"]) == ["treeslice", *words]
        assert file.attrs["treeslice_format"] == 1
