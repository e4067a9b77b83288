"""verify: files are damaged in each way, and it says where."""

import json
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
from nests import EXAMPLE
from program import refused, run, write

BAGS = ["generate", "bags", "--bags", 20000, "--rows", 1000, "--average-length", 5]
EVENTS = {
    "values": [7, 9, 7, 30],
    "offsets_0": [0, 2, 2, 4],
    "times": [5, 6, 1, 1],
    "user_ids": [1, 2, 3],
    "item_ids": [7, 9, 30],
}
EXAMPLES = {"history/values": [1, 2, 3], "history/offsets_0": [0, 1, 3], "target": [2, 4], "user": [8, 8]}
TEST_USERS = EXAMPLES | {"target": None, "truth/values": [5], "truth/offsets_0": [0, 0, 1]}
TREE = {"travel": [[1, 3], [1, 4], [2, 5], [2, 0]], "layer": [1, 2, 3, 4, 5], "layer_offset": [0, 2, 5]}
TABLE = {"rows": np.ones((2, 3)), "mapping": [1, -1, 0]}
COO = {"indices": [[0, 0, 2], [1, 3, 0]], "values": [1, 2, 3]}
CSR = {"crows": [0, 2, 2, 3], "cols": [1, 3, 0], "values": [1, 2, 3]}


def write_some(datasets):
    return write("in.h5", **{name: data for name, data in datasets.items() if data is not None})


def report(*arguments):
    return json.loads(run("verify", *arguments, "--json").stdout)


@pytest.mark.parametrize("options", [[], ["--compress"]])
def test_a_flipped_bit_is_found_in_any_dataset(options):
    run(*BAGS, *options, "-o", "good.h5")
    with h5py.File("good.h5") as file:
        size = sum(dataset.nbytes for dataset in file.values())
        places = {name: each.id.get_offset() or each.id.get_chunk_info(0).byte_offset for name, each in file.items()}
    found = report("good.h5", "--threads", 3)
    assert (found["datasets"], found["bytes"], found["objects"]) == (4, size, [{"path": "/", "kind": "bags"}])
    for name, place in places.items():
        damaged = np.fromfile("good.h5", np.uint8)
        damaged[place + 100] ^= 4
        damaged.tofile("bad.h5")
        assert f"bad.h5:/{name}: " in refused("verify", "bad.h5")


def test_the_last_element_counts_and_a_path_limits_the_check():
    run(*BAGS, "-o", "bags.h5:/week/1")
    with h5py.File("bags.h5", "r+") as file:
        file["week/1/weights"][-1] = 9
    assert "/week/1/weights: has changed since it was written" in refused("verify", "bags.h5", ranks=2)
    assert report("bags.h5:/week/1/indices")["datasets"] == 1


def test_a_replaced_or_deleted_dataset_is_found():
    run(*BAGS, "-o", "bags.h5")
    with h5py.File("bags.h5", "r+") as file:
        file["weights"] = file.pop("weights")[:]
    assert "/weights: has no crc32 attribute" in refused("verify", "bags.h5")
    with h5py.File("bags.h5", "r+") as file:
        del file["weights"], file["indices"]
    assert "its treeslice_kind is bags, but it lacks" in refused("verify", "bags.h5")


@pytest.mark.parametrize("part", ["X", "obs", "var"])
def test_a_deleted_part_of_an_h5ad_is_found(part):
    run("slice", write("in.h5", {"shape": (3, 4)}, **CSR), "-o", "part.h5ad")
    run("verify", "part.h5ad")
    with h5py.File("part.h5ad", "r+") as file:
        del file[part]
    assert f"part.h5ad:/: has no {part}" in refused("verify", "part.h5ad")


def test_files_that_are_cut_short_unfinished_or_foreign_are_refused():
    run(*BAGS, "-o", "bags.h5")
    np.fromfile("bags.h5", np.uint8)[:-1000].tofile("short.h5")
    assert "truncated" in refused("verify", "short.h5")
    np.fromfile("bags.h5", np.uint8).tofile("bags.h5.partial")
    assert "has not finished" in refused("verify", "bags.h5.partial")
    assert "no checksum and no object" in refused("verify", write("other.h5", numbers=[1, 2]))


def test_checksums_are_zlibs_for_any_type_and_storage():
    arrays = {
        "swapped": np.arange(300_000).astype(">i2"),
        "odd": np.frombuffer(np.random.default_rng(1).bytes(900_000), "V3").reshape(-1, 100),
        "empty": np.zeros((0, 4)),
    }
    names = [f"näme {i}" for i in range(20_000)] + [""]
    with h5py.File("in.h5", "w") as file:
        for name, array in arrays.items():
            for compression in [None, "gzip", "lzf"]:
                dataset = file.create_dataset(f"{name}/{compression}", data=array, compression=compression)
                dataset.attrs["crc32"] = zlib.crc32(array.tobytes())
        file["names"] = names
        file["names"].attrs["crc32"] = zlib.crc32("".join(name + "\0" for name in names).encode())
        file["plain"] = [1]
    found = report("in.h5", "--threads", 2)
    assert (found["datasets"], found["datasets_without_crc32"]) == (10, 1)
    with h5py.File("in.h5", "r+") as file:
        file["names"][19_999] = "another"
    assert "/names: has changed" in refused("verify", "in.h5")


@pytest.mark.parametrize(
    ("datasets", "kinds"),
    [
        (EXAMPLE, ["ragged"]),
        (EVENTS, ["events"]),
        (EXAMPLES, ["examples", "ragged"]),
        (TEST_USERS, ["examples", "ragged", "ragged"]),
        (TREE, ["tree"]),
        (TABLE, ["table"]),
    ],
)
def test_objects_written_by_others_are_checked_without_checksums(datasets, kinds):
    assert [each["kind"] for each in report(write_some(datasets))["objects"]] == kinds


@pytest.mark.parametrize(
    ("datasets", "words"),
    [
        (EXAMPLE | {"offsets_1": [0, 5, 2, 9]}, "/offsets_1: offsets decrease: offset 2 is 2, after 5"),
        (EVENTS | {"times": [5, 6, 2, 1]}, "/times: event 3 is earlier than the one before it, in sequence 2"),
        (EVENTS | {"values": [7, 9, 8, 30]}, "/values: event 2 has item 8, which is not in in.h5:/item_ids"),
        (EVENTS | {"item_ids": [7, 9, 30, 9]}, "/item_ids: entry 3 repeats item 9"),
        (EVENTS | {"user_ids": [1, 2]}, "/user_ids: has 2 entries, but there are 3 users"),
        (EXAMPLES | {"target": [2]}, "/target: has length 1"),
        (EXAMPLES | {"history/offsets_0": [0, 4, 3]}, "/history/offsets_0: "),
        (EXAMPLES | {"history/offsets_0": None}, "/history: is not a ragged tensor"),
        (TEST_USERS | {"truth/offsets_0": [0, 1]}, "/truth: has 1 sequences, but in.h5:/history has 2"),
        (TABLE | {"mapping": [1, -1, 2]}, "/mapping: "),
        (TABLE | {"rows": np.ones((2, 12), np.uint8)}, "fused rows need an attribute `bits`"),
        (TREE | {"travel": [[1, 3], [4, 4]]}, "/travel: "),
    ],
)
def test_a_broken_structure_is_found(datasets, words):
    assert words in refused("verify", write_some(datasets))


def test_disorder_is_found_where_two_blocks_meet():
    times = np.arange(70_000)
    times[2**15 :] -= 2
    write("in.h5", values=times, offsets_0=[0, len(times)], times=times, user_ids=[1])
    assert "event 32768 is earlier" in refused("verify", "in.h5")
    write("in.h5", {"shape": [70_000], "coalesced": True}, indices=[times], values=times)
    assert "entry 32768 does not sort" in refused("verify", "in.h5")
    write("in.h5", {"shape": [1, 70_000], "coalesced": True}, crows=[0, 70_000], cols=times, values=times)
    assert "entry 32768 does not sort" in refused("verify", "in.h5")


@pytest.mark.parametrize(
    ("datasets", "words", "passes_unsorted"),
    [
        (
            COO | {"indices": [[0, 0, 2], [1, 4, 0]]},
            "/indices: entry 1 has coordinate 4 on axis 1, outside the shape",
            False,
        ),
        (COO | {"indices": [[0, 0, -1], [1, 3, 0]]}, "/indices: entry 2 has coordinate -1 on axis 0", False),
        (COO | {"indices": [[0, 0, 2], [1, 1, 0]]}, "/indices: entry 1 does not sort after the one before", True),
        (COO | {"indices": [[0, 2, 1], [1, 2, 3]]}, "/indices: entry 2 does not sort after the one before", True),
        (COO | {"values": [1, 2]}, "/values: has shape [2]", False),
        (CSR | {"cols": [1, 3, 4]}, "/cols: entry 2 has coordinate 4 on axis 1", False),
        (CSR | {"cols": [3, 1, 0]}, "/cols: entry 1 does not sort after the one before", True),
        (CSR | {"crows": [0, 2, 1, 3]}, "/crows: offsets decrease", False),
    ],
)
def test_a_broken_tensor_is_found(datasets, words, passes_unsorted):
    attributes = {"shape": [3, 4], "coalesced": True}
    good = write("good.h5", attributes, **(CSR if "cols" in datasets else COO))
    assert report(good)["objects"] == [{"path": "/", "kind": "tensor"}]
    assert words in refused("verify", write("in.h5", attributes, **datasets))
    run("verify", write("in.h5", attributes | {"coalesced": False}, **datasets), status=0 if passes_unsorted else 1)


@pytest.mark.parametrize(
    ("datasets", "output", "options"),
    [
        (COO, "out.h5", []),
        (COO, "out.h5", ["--layout", "binsparse", "--compress"]),
        (CSR, "out.h5", ["--compress"]),
        (CSR, "out.h5", ["--layout", "binsparse"]),
        (CSR, "out.h5", ["--layout", "anndata"]),
        (CSR, "out.h5ad", []),
        ({"dense": np.ones((3, 4))}, "out.h5", []),
        ({"dense": np.ones((3, 4))}, "out.h5ad", []),
    ],
)
def test_every_layout_that_slice_writes_passes(datasets, output, options):
    write("in.h5", {"shape": [3, 4], "coalesced": True}, **datasets)
    run("slice", "in.h5", "--select", ":,1:", *options, "-o", output)
    found = report(output)
    assert [each["kind"] for each in found["objects"]] == ["tensor"]
    assert found["datasets"] > found["datasets_without_crc32"] == 0


def test_what_the_other_commands_write_passes():
    write("nest.h5", **EXAMPLE)
    rows = [f"user{i % 7},item{i * i % 13},{1000 - i}" for i in range(100)]
    Path("log.csv").write_text("\n".join(["user,item,time", *rows]))
    for output, kinds, command in [
        ("tree", ["tree"], "generate tree --items 20"),
        ("floats", ["table"], "generate table --rows 20 --dim 8"),
        ("fused", ["table"], "table quantize floats.h5 --bits 4"),
        ("pooled", ["pooled"], "pool nest.h5 --table fused.h5"),
        ("nodes", ["ragged"], "tree map nest.h5 --tree tree.h5"),
        ("children", ["children"], "tree children nodes.h5 --tree tree.h5"),
        ("events", ["events"], "import log.csv"),
        ("some", ["events"], "slice events.h5 --select 1::2"),
        ("train", ["examples", "ragged"], "windows events.h5 --history 4 --test-users 2 --test-output test.h5"),
    ]:
        run(*command.split(), "-o", f"{output}.h5")
        assert [each["kind"] for each in report(f"{output}.h5")["objects"]] == kinds
    assert [each["kind"] for each in report("test.h5")["objects"]] == ["examples", *["ragged"] * 3]


def test_quiet_prints_faults_only():
    done = run("verify", write_some(EXAMPLE), "--quiet")
    assert done.stdout + done.stderr == ""
    assert "must start at 0" in refused("verify", write_some(EXAMPLE | {"offsets_0": [1, 3]}), "--quiet")
