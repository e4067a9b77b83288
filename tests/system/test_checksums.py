"""Damaged data is refused by every command that reads it, and never passed on with a fresh checksum."""

import re
import shutil
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
from jobs import status_of, under_way
from program import assert_same_datasets, command_line, launch, read, refused, run

CHANGED = "has changed since it was written"

MAKE = """
generate tree --items 50 --skew 1 -o tree.h5
generate items --count 60 --items 50 -o items.h5
generate tensor --shape 20,4,50 --nnz 90 -o coo.h5
generate tensor --shape 20,50 --nnz 90 --format csr -o csr.h5
generate bags --bags 20 --rows 50 --average-length 3 -o bags.h5
generate table --rows 50 --dim 8 -o table.h5
generate mapping --rows 50 --sparsity 0.5 -o mapping.h5
slice csr.h5 -o cells.h5ad
slice csr.h5 --layout binsparse -o binsparse.h5
table quantize table.h5 --bits 8 -o table8.h5
table prune table8.h5 --mapping mapping.h5 -o pruned.h5
tree build table.h5 --method kmeans -o kmeans.h5
import log.csv --user 1 --item 2 --category 3 --time 4 -o events.h5
windows events.h5 --history 3 -o examples.h5
"""

COMMANDS = """
sample items.h5 --tree tree.h5 --negatives 1 --seed 1 --weighted
sample coo.h5 --tree tree.h5 --negatives 1 --seed 1
sample bags.h5 --tree tree.h5 --negatives 1 --seed 1
slice coo.h5
slice csr.h5 --select :,:40
slice cells.h5ad -o out.h5ad
slice binsparse.h5
slice table.h5
slice bags.h5
slice events.h5
slice csr.h5 --take 1=items.h5
lod convert bags.h5 --to lengths
lod append events.h5 events.h5
pool bags.h5 --table table.h5
pool bags.h5 --table pruned.h5
table quantize table.h5 --bits 4
table prune table8.h5 --mapping mapping.h5
tree build events.h5 --method category
tree build table.h5 --method kmeans
tree map items.h5 --tree tree.h5
tree map examples.h5:/history --tree kmeans.h5
tree children items.h5 --tree tree.h5
tree export kmeans.h5 --format xdl-pb -o out.pb
retrieve table.h5 --tree kmeans.h5 --top 3 --beam 5
windows events.h5 --history 3
import log.csv --user 1 --item 2 --time 4 --ids-from events.h5
"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    (folder / "log.csv").write_text("".join(f"user{i % 5},item{i * 7 % 11},{i * 7 % 11 % 3},{i}\n" for i in range(40)))
    for line in MAKE.strip().splitlines():
        run(*line.split(), cwd=folder)
    return folder


def flip(path, position):
    with open(path, "r+b") as file:
        file.seek(position)
        (byte,) = file.read(1)
        file.seek(position)
        file.write(bytes([byte ^ 1]))


def position_of(path, name, fraction=0.5):
    """Where in the file the low byte of an element is, or the last character of a string."""
    with h5py.File(path) as file:
        dataset = file[name]
        element = int(dataset.size * fraction)
        if dataset.dtype.kind == "O":
            text = dataset[element]
            return Path(path).read_bytes().index(len(text).to_bytes(8, "little") + text) + 7 + len(text)
        if not dataset.chunks:
            return dataset.id.get_offset() + element * dataset.dtype.itemsize
        chunk, inside = divmod(np.array(np.unravel_index(element, dataset.shape)), dataset.chunks)
        start = dataset.id.get_chunk_info_by_coord(tuple(chunk * dataset.chunks)).byte_offset
        return start + int(np.ravel_multi_index(inside, dataset.chunks)) * dataset.dtype.itemsize


def result(name):
    return read(name) if h5py.is_hdf5(name) else {"bytes": np.fromfile(name, "u1")}


@pytest.mark.parametrize("line", COMMANDS.strip().splitlines())
def test_a_flipped_byte_in_any_dataset_is_named_or_has_no_effect(files, line):
    shutil.copytree(files, ".", dirs_exist_ok=True)
    words = line.split() if " -o " in line else [*line.split(), "-o", "out.h5"]
    output = Path(words[-1])
    run(*words)
    expected = result(output)
    output.unlink()
    for path in set(re.findall(r"\w+\.h5\w*", line)) - {output.name}:
        named = 0
        for name in [name for name, data in read(path).items() if np.size(data)]:
            position = position_of(path, name)
            flip(path, position)
            done = launch(*command_line(*words, "--threads", 1))
            flip(path, position)
            if done.returncode == 0:
                assert_same_datasets(result(output), expected)
                output.unlink()
            else:
                assert (done.returncode, output.exists()) == (1, False)
                assert f"{path}:/{name}: {CHANGED}" in done.stderr
                named += 1
        assert named > 0


def generate_large(*options):
    """Its datasets are too large to be checked just because they were touched."""
    shape = ["--shape", "300000,1000", "--nnz", 600_000]
    run("generate", "tensor", "--format", "csr", *shape, *options, "-o", "in.h5")


def edit(name, position):
    with h5py.File("in.h5", "r+") as file:
        file[name][position] += 1


@pytest.mark.parametrize("compress", [[], ["--compress"]])
@pytest.mark.parametrize(("ranks", "io"), [(None, "root"), (3, "root"), (3, "parallel")])
def test_on_any_ranks(ranks, io, compress):
    generate_large(*compress)
    job = ["slice", "in.h5", "--io", io, "--batch-size", "256K", "-o", "out.h5", "--force"]
    run(*job, ranks=ranks)
    edit("values", 400_000)
    assert f"in.h5:/values: {CHANGED}" in refused(*job, ranks=ranks)


def test_offsets_that_batches_share():
    generate_large()
    with h5py.File("in.h5") as file:
        row = 200_000 + int(np.argmax(np.diff(file["crows"][200_000:]) > 0))
    edit("crows", row)
    assert f"in.h5:/crows: {CHANGED}" in refused("slice", "in.h5", "--batch-size", "256K", "-o", "out.h5")


def test_every_row_in_a_random_order():
    generate_large()
    np.save("rows.npy", np.random.default_rng(1).permutation(300_000))
    job = ["slice", "in.h5", "--take", "0=rows.npy", "-o", "out.h5", "--force"]
    run(*job)
    edit("values", 7)
    assert f"in.h5:/values: {CHANGED}" in refused(*job)


def test_a_small_part_does_not_cost_a_read_of_the_whole():
    generate_large()
    edit("values", -1)
    run("slice", "in.h5", "--select", ":1000", "-o", "out.h5")


@pytest.mark.parametrize("damaged", [False, True])
def test_a_resumed_run_answers_for_what_the_stopped_one_read(damaged):
    generate_large()
    if damaged:
        edit("values", 0)
    with under_way(["slice", "in.h5"], "--batch-size", "16K") as process:
        process.send_signal(signal.SIGUSR1)
        assert status_of(process) == 75
    done = run("slice", "./in.h5", "--resume", "-o", "out.h5", status=int(damaged))
    assert "resuming" in done.stderr
    assert (f"in.h5:/values: {CHANGED}" in done.stderr) == damaged
    assert Path("out.h5").exists() != damaged


def test_damage_explains_the_failure_that_it_causes():
    generate_large()
    with h5py.File("in.h5", "r+") as file:
        file["cols"][5] = 1000
    assert f"error: in.h5:/cols: {CHANGED}" in refused("slice", "in.h5", "--batch-size", "64K", "-o", "out.h5")


def test_the_line_in_the_message_accepts_a_deliberate_edit():
    name = "it's\\.h5"
    run("generate", "items", "--count", 10, "--items", 5, "-o", name)
    with h5py.File(name, "r+") as file:
        file["items"][3] = 9
    message = refused("slice", f"{name}:/items", "-o", "out.h5")
    exec(message[message.index("del h5py") :])
    run("slice", f"{name}:/items", "-o", "out.h5")
    assert [data[3] for data in read("out.h5").values()] == [9]
