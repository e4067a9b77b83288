"""A folder of parts depends on their number alone, and reads as the one file."""

import json
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from jobs import sample_job, status_of, wait_for
from program import LOOPBACK, PROGRAM, assert_same_datasets, command_line, launch, read, refused, run, write

RANDOM = np.random.default_rng(5)
TREE = ["--tree", "tree.h5"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    rows = [f"u{user},i{item},{time}" for time, (user, item) in enumerate(RANDOM.integers(40, size=(600, 2)))]
    (folder / "log.csv").write_text("\n".join(["user,item,time", *rows, ""]))
    (folder / "rows.txt").write_text("\n".join(map(str, RANDOM.integers(30, size=50))))
    tensor = "generate tensor --nnz 400 --shape"
    for line in (
        "import log.csv -o events.h5",
        "tree build events.h5 --method category -o tree.h5",
        "generate items --count 101 --items 40 -o items.h5",
        "generate tree --items 40 -o plain-tree.h5",
        "generate table --rows 40 --dim 4 -o table.h5",
        "generate bags --bags 31 --rows 40 --average-length 3 -o bags.h5",
        f"{tensor} 30,5,40 -o coo.h5",
        f"{tensor} 30,40 --format csr -o csr.h5",
        f"{tensor} 30,40 --format csc -o csc.h5",
        f"{tensor} 5,30,40 --format csr -o batched.h5",
    ):
        run(*line.split(), cwd=folder)
    write(folder / "dense.h5", values=RANDOM.random((30, 4)))
    write(folder / "nested.h5", values=np.arange(9), offsets_0=[0, 2, 2, 4], offsets_1=[0, 2, 5, 5, 9])
    return folder


@pytest.fixture(autouse=True)
def inputs(made, in_own_folder):
    shutil.copytree(made, ".", dirs_exist_ok=True)


def described(name):
    """What `info` says of the objects, but for how they came to be."""
    objects = json.loads(run("info", name, "--json").stdout)["objects"]
    return [{key: value for key, value in facts.items() if key != "command"} for facts in objects]


def join(folder):
    """The parts' datasets, joined as their attributes say."""
    names = sorted(Path(folder).glob("part-*.h5"))
    parts = [read(name) for name in names]
    whole = {}
    with h5py.File(names[0]) as first:
        for path in parts[0]:
            arrays, rule = [part[path] for part in parts], first[path].attrs["treeslice_join"]
            if rule == "offsets":
                whole[path] = np.cumsum([0, *np.concatenate([np.diff(a) for a in arrays])], dtype=arrays[0].dtype)
            else:
                whole[path] = arrays[0] if rule == "same" else np.concatenate(arrays, axis=int(rule == "columns"))
    return whole


JOBS = [
    "sample items.h5 --tree plain-tree.h5 --negatives 2 --select 3::2",
    "sample events.h5 --tree tree.h5 --negatives 2",
    "sample coo.h5 --tree plain-tree.h5 --negatives 1 --select :,1:4",
    "sample csc.h5 --tree plain-tree.h5 --negatives 1 --take 0=rows.txt",
    "sample batched.h5 --tree plain-tree.h5 --negatives 1",
    "tree map events.h5 --tree tree.h5",
    "tree map nested.h5 --tree plain-tree.h5",
    "slice coo.h5 --select 2:,::2",
    "slice coo.h5 --select :,:,5: --layout binsparse",
    "slice csr.h5 --take 0=rows.txt --select :,3:",
    "slice csr.h5 --select 1:3 --layout anndata",
    "slice csc.h5 --select 4:,::3 --layout binsparse",
    "slice batched.h5 --select 1:,2:",
    "slice dense.h5 --take 0=rows.txt",
    "slice events.h5 --take 0=rows.txt",
    "slice nested.h5",
    "pool bags.h5 --table table.h5",
    "pool nested.h5 --table table.h5",
    "pool csr.h5 --table table.h5",
    "windows events.h5 --history 3",
]


@pytest.mark.parametrize("line", JOBS)
def test_joined_parts_are_the_one_file(line):
    run(*line.split(), "-o", "whole.h5")
    run(*line.split(), "-o", "parts", "--parts", 4, "--batch-size", 512, *["--compress"] * (len(line) % 2))
    assert sorted(os.listdir("parts")) == ["manifest.json", *(f"part-0000{i}.h5" for i in range(4))]
    assert_same_datasets(join("parts"), read("whole.h5"))
    assert described("parts") == described("whole.h5")
    run("verify", "parts")
    run("verify", "parts/part-00003.h5")
    if line.startswith(("slice", "tree map")):
        for name in ("parts", "whole.h5"):
            run("slice", name, "--select", "1:", "--batch-size", 256, "-o", f"{name}.again.h5")
        assert_same_datasets(read("parts.again.h5"), read("whole.h5.again.h5"))


def test_the_parts_do_not_depend_on_the_ranks():
    job = ["windows", "events.h5", "--history", 3, "--test-last", 2]
    run(*job, "--test-output", "whole-test.h5", "-o", "whole.h5")
    for name, ranks in (("alone", None), ("three", 3)):
        run(*job, "--test-output", f"{name}-test.h5", "-o", name, "--parts", 5, ranks=ranks)
        assert_same_datasets(read(f"{name}-test.h5"), read("whole-test.h5"))
    assert Path("alone/manifest.json").read_text() == Path("three/manifest.json").read_text()
    assert_same_datasets(join("three"), read("whole.h5"))
    for name in ("three", "whole.h5"):
        run(
            "sample",
            f"{name}:/history",
            *TREE,
            "--negatives",
            1,
            "-o",
            f"{name}.samples.h5",
            "--io",
            "parallel",
            ranks=2,
        )
        run("tree", "build", name, "--method", "category", "-o", f"{name}.tree.h5")
    for kind in ("samples", "tree"):
        assert_same_datasets(read(f"three.{kind}.h5"), read(f"whole.h5.{kind}.h5"))


def test_a_tree_of_another_numbering_is_refused():
    Path("other.csv").write_text("user,item\n" + "".join(f"a,x{i}\n" for i in range(50)))
    run("import", "other.csv", "-o", "other.h5")
    run("tree", "build", "other.h5", "--method", "category", "-o", "other-tree.h5")
    assert "number" in refused("tree", "map", "events.h5", "--tree", "other-tree.h5", "-o", "out", "--parts", 2)


def flip_a_byte(name):
    with h5py.File(name) as file:
        offset = file["values"].id.get_offset()
    with open(name, "r+b") as file:
        file.seek(offset)
        byte = file.read(1)
        file.seek(offset)
        file.write(bytes([byte[0] ^ 1]))


def drop_the_last_part_everywhere():
    manifest = json.loads(Path("parts/manifest.json").read_text())
    manifest["parts"].pop()
    Path("parts/manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize(
    ("harm", "said"),
    [
        (lambda: os.remove("parts/part-00001.h5"), "part-00001.h5: No such file"),
        (lambda: os.remove("parts/manifest.json"), "manifest.json: No such file"),
        (lambda: os.truncate("parts/manifest.json", 40), "manifest.json: is damaged"),
        (
            lambda: shutil.copy("other/part-00001.h5", "parts"),
            "part-00001.h5: is not the part that manifest.json lists",
        ),
        (lambda: shutil.copy("parts/part-00002.h5", "parts/part-00001.h5"), "was not written as part 1 of 3"),
        (drop_the_last_part_everywhere, "was not written as part 0 of 2"),
        (lambda: flip_a_byte("parts/part-00001.h5"), "part-00001.h5:/values"),
    ],
)
def test_a_missing_foreign_or_damaged_part_is_refused(harm, said):
    run("slice", "dense.h5", "--select", ":15", "-o", "parts", "--parts", 3)
    run("slice", "dense.h5", "--select", "15:", "-o", "other", "--parts", 3)
    harm()
    assert said in refused("slice", "parts", "-o", "out.h5")
    assert said in refused("verify", "parts")


def test_a_failure_on_one_rank_leaves_nothing_and_keeps_the_older_folder():
    job = ["sample", "bad.h5", "--tree", "plain-tree.h5", "--negatives", 1, "--parts", 4, "-o", "out", "--force"]
    write("bad.h5", items=np.arange(40))
    run(*job)
    before = join("out")
    write("bad.h5", items=[*range(39), 77])
    assert "entry 39 has item 77" in refused(*job, ranks=2)
    assert_same_datasets(join("out"), before)
    Path("out/notes.txt").touch()
    assert "holds notes.txt, which would be lost" in refused(*job)


def test_a_damaged_input_is_noticed_although_no_rank_reads_all_of_it():
    run("generate", "tensor", "--shape", "300,400", "--nnz", 30000, "--format", "csr", "-o", "large.h5")
    flip_a_byte("large.h5")
    assert "large.h5:/values" in refused("slice", "large.h5", "-o", "out", "--parts", 2, ranks=2)


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGKILL])
def test_resuming_keeps_the_finished_parts(number):
    job = [*sample_job(4000), "--parts", 20]
    slowly = ["--batch-size", 64, "--checkpoint-every", 0, "--threads", 1]
    with subprocess.Popen(command_line(*job, *slowly, "-o", "out"), env=os.environ | LOOPBACK) as process:
        wait_for(lambda: Path("out.partial/part-00002.h5.checkpoint").exists() or process.poll() is not None)
        process.send_signal(number)
        assert status_of(process) == (75 if number == signal.SIGUSR1 else -number)
    assert not Path("out").exists()
    kept = Path("out.partial/part-00000.h5").stat().st_ino
    os.truncate("out.partial/part-00001.h5", 5000)
    assert "the options changed" in refused(*job, "--epoch", 1, "-o", "out", "--resume")
    assert json.loads(run(*job, "-o", "out", "--resume", "--json", ranks=2).stdout)["resumed_batches"] >= 200
    assert Path("out/part-00000.h5").stat().st_ino == kept
    assert len(os.listdir("out")) == 21
    run(*job[:-2], "-o", "whole.h5")
    assert_same_datasets(join("out"), read("whole.h5"))


def test_a_refused_resume_adds_nothing_on_any_rank():
    job = [*sample_job(), "--parts", 2, "-o", "out"]
    slowly = ["--batch-size", 64, "--checkpoint-every", 0, "--threads", 1]
    with subprocess.Popen(command_line(*job, *slowly), env=os.environ | LOOPBACK) as process:
        wait_for(lambda: Path("out.partial/part-00000.h5.checkpoint").exists() or process.poll() is not None)
        process.send_signal(signal.SIGUSR1)
        assert status_of(process) == 75
    before = sorted(os.listdir("out.partial"))
    assert "out: cannot resume, because the options changed" in refused(*job, "--epoch", 1, "--resume", ranks=2)
    assert sorted(os.listdir("out.partial")) == before


def test_a_dry_run_shows_the_whole_and_writes_nothing():
    assert "[30, 4]" in run("slice", "dense.h5", "-o", "out", "--parts", 3, "--dry-run").stdout
    assert list(Path().glob("out*")) == []


@pytest.mark.parametrize(
    "line",
    [
        "sample <(seq 0 9) --tree plain-tree.h5 --negatives 1 --parts 2",
        "slice csr.h5 --take 0=<(seq 0 9) --parts 2",
        "slice csr.h5 --take 0=- --parts 2 < rows.txt",
        "slice csr.h5 --take 0=/dev/stdin --take 1=/dev/stdin < <(seq 0 9)",
    ],
)
def test_a_pipe_is_never_read_twice(line):
    done = launch("bash", "-c", f'"$0" {line} -o out', PROGRAM)
    assert done.returncode == 2
    assert "can be read only once" in done.stderr
    assert list(Path().glob("out*")) == []


def test_standard_input_is_refused_where_every_rank_reads():
    job = ["slice", "csr.h5", "--take", "0=-", "--io", "parallel", "-o", "out.h5"]
    assert "save it in a file" in refused(*job, ranks=2, status=2)


def test_added_parts_are_as_private_as_those_replaced():
    run("slice", "dense.h5", "-o", "out", "--parts", 2)
    for path in Path("out").iterdir():
        path.chmod(0o600)
    before = Path("out").stat().st_mode
    run("slice", "dense.h5", "-o", "out", "--parts", 3, "--force")
    assert {path.stat().st_mode & 0o777 for path in Path("out").iterdir()} == {0o600}
    assert Path("out").stat().st_mode == before


@pytest.mark.parametrize("options", [[], ["--resume"], ["--force"]])
def test_a_folder_that_only_has_the_partial_one_s_name_is_kept(options):
    Path("out.partial").mkdir()
    Path("out.partial/thesis.tex").touch()
    assert "holds thesis.tex" in refused("slice", "dense.h5", "-o", "out", "--parts", 2, *options)
    assert os.listdir("out.partial") == ["thesis.tex"]


def test_more_parts_than_open_files_are_refused_at_once():
    def limit_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    job = ["slice", write("in.h5", items=np.arange(100)), "-o", "out", "--parts"]
    assert "out: its 80 files need a limit of" in refused(*job, 80, preexec_fn=limit_files)
    run(*job, 80)
    assert "out: its 80 files need a limit of" in refused("verify", "out", preexec_fn=limit_files)
    run(*job, 32, "--force", preexec_fn=limit_files)
    assert "Too many open files" in refused("slice", "out", "-o", "joined.h5", preexec_fn=limit_files)
