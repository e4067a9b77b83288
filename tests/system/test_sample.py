"""The sample command: its inputs, options and refusals."""

import zlib

import h5py
import numpy as np
import pytest
import scipy.sparse
from program import assert_same_datasets, on_every_partition, read, refused, run, write

LAYER = np.arange(1, 14)
OFFSET = np.array([0, 2, 6, 13])
TRAVEL = np.array([[1, 3, 7], [1, 3, 8], [1, 4, 9], [1, 4, 10], [2, 5, 11], [2, 5, 12], [2, 6, 13], [2, 6, 0]])
ITEMS = np.random.default_rng(0).integers(0, 8, 600)
OPTIONS = ["--tree", "tree.h5", "--negatives", "1,2,3", "--seed", 5]
ROWS = ["out", "labels", "mask", "items"]


def write_tree(attributes=None, **changes):
    datasets = {"travel": TRAVEL, "layer": LAYER, "layer_offset": OFFSET} | changes
    write("tree.h5", attributes, **{name: data for name, data in datasets.items() if data is not None})


@pytest.fixture(autouse=True)
def inputs(in_own_folder):
    write_tree()
    write("items.h5", items=ITEMS)


def sample(*arguments):
    run("sample", *arguments, "-o", "out.h5", "--force")
    return read("out.h5")


def assert_rows(actual, whole, kept):
    assert_same_datasets({name: actual[name] for name in ROWS}, {name: whole[name][kept] for name in ROWS})


def test_rows_hold_the_path_and_distinct_negatives_on_every_partition():
    found = on_every_partition("sample", "items.h5", *OPTIONS)
    out = found["out"]
    assert (out.dtype, found["labels"].dtype, found["mask"].dtype) == (np.int32, np.uint8, np.uint8)
    assert found["column_layer"].tolist() == [1, 1, 2, 2, 2, 3, 3, 3, 3]
    assert found["column_label"].tolist() == [1, 0, 1, 0, 0, 1, 0, 0, 0]
    assert (found["items"] == ITEMS).all()
    assert (out[:, found["column_label"] == 1] == TRAVEL[ITEMS]).all()
    assert (found["mask"] == (TRAVEL[ITEMS][:, found["column_layer"] - 1] != 0)).all()
    assert (found["mask"] == (out != 0)).all()
    assert (found["labels"] == found["column_label"] & found["mask"]).all()
    assert ((np.searchsorted(OFFSET, out) == found["column_layer"]) | (out == 0)).all()
    assert all(len(set(row[row > 0])) == (row > 0).sum() for row in out)
    with h5py.File("whole.h5") as file:
        assert [file.attrs[name] for name in ("seed", "epoch", "first_position")] == [5, 0, 0]
        assert file.attrs["negatives"].tolist() == [1, 2, 3]
        assert file.attrs["tree_fingerprint"] == zlib.crc32(np.r_[OFFSET, LAYER, TRAVEL.ravel()].astype("<i8"))


def test_options_change_the_form_and_not_the_draws():
    whole = sample("items.h5", *OPTIONS)
    for dtype in ("int32", "int64"):
        assert_rows(
            sample("items.h5", *OPTIONS, "--dtype", dtype), whole | {n: whole[n].astype(dtype) for n in ROWS[:3]}, ...
        )
    assert_same_datasets(sample("items.h5", *OPTIONS, "--compact"), {n: whole[n] for n in whole.keys() - ROWS[1:3]})
    for option, columns in [
        (["--no-positive"], whole["column_label"] == 0),
        (["--start-layer", 2], whole["column_layer"] >= 2),
    ]:
        expected = {name: data if name == "items" else data[..., columns] for name, data in whole.items()}
        assert_same_datasets(sample("items.h5", *OPTIONS, *option), expected)
    write("tail.h5", items=ITEMS[200:])
    assert_rows(sample("tail.h5", *OPTIONS, "--first-position", 200), whole, slice(200, None))


@pytest.mark.parametrize("counts", [["5"], ["9,9,5", "--fit"], ["1,3,5,7,9", "--fit"]])
def test_counts_are_capped_and_cut(counts):
    found = sample("items.h5", "--tree", "tree.h5", "--negatives", *counts)
    assert np.bincount(found["column_layer"]).tolist() == [0, 2, 4, 6]


def test_lists_in_every_format_are_flattened():
    whole = sample("items.h5", *OPTIONS)
    table = ITEMS.reshape(20, 30)
    np.save("rows.npy", table.astype(">u2"))
    np.save("columns.npy", np.asfortranarray(table.astype(np.int8)))
    np.savetxt("items.csv", table, "%d", ";", "\r\n", header="\ufeffItems of May", comments="", encoding="utf-8")
    with h5py.File("packed.h5", "w") as file:
        file.create_dataset("a/b", data=table, chunks=(3, 7), compression="gzip")
    for name in ("rows.npy", "columns.npy", "items.csv", "packed.h5:/a/b"):
        assert_same_datasets(sample(name, *OPTIONS), whole)
    write("one.h5", items=ITEMS[0])
    assert_rows(sample("one.h5", *OPTIONS), whole, slice(1))
    write("none.h5", items=ITEMS[:0])
    assert_rows(sample("none.h5", *OPTIONS), whole, slice(0))


def test_a_selection_of_a_list_gives_those_rows_of_the_whole_run():
    whole = sample("items.h5", *OPTIONS)
    write("table.h5", items=ITEMS.reshape(20, 30))
    np.save("rows.npy", [17, 2, -1, 2, 5])
    found = on_every_partition("sample", "table.h5", *OPTIONS, "--take", "0=rows.npy", "--select", ":,3::2")
    assert_rows(found, whole, np.arange(600).reshape(20, 30)[[2, 5, 17, 19], 3::2].ravel())


def test_a_ragged_tensor_keeps_its_levels():
    whole = sample("items.h5", *OPTIONS)
    write("ragged.h5", values=ITEMS, lengths_0=[2, 0, 1, 2, 1], offsets_1=[0, 10, 10, 300, 300, 590, 600])
    np.save("rows.npy", [3, 0, 1, 3])
    found = on_every_partition("sample", "ragged.h5", *OPTIONS, "--take", "0=rows.npy")
    assert_rows(found, whole, np.r_[0:10, 300:590])
    assert found["lengths_0"].tolist() == [2, 0, 2]
    assert found["offsets_1"].tolist() == [0, 10, 10, 10, 300]


def test_a_sparse_tensor_is_selected_in_the_same_pass():
    whole = sample("items.h5", *OPTIONS)
    users, days = np.random.default_rng(1).integers(0, 20, (2, 600))
    coords = np.stack([users, ITEMS, days])
    write("coo.h5", {"shape": [20, 8, 20, 2]}, indices=coords.astype(np.int32), values=np.ones((600, 2)))
    np.save("days.npy", [9, 1, 1, 4])
    found = on_every_partition("sample", "coo.h5", *OPTIONS, "--item-axis", 1, "--select", "4:", "--take", "2=days.npy")
    kept = (users >= 4) & np.isin(days, [1, 4, 9])
    assert_rows(found, whole, kept)
    assert (found["coords"] == coords.T[kept]).all()
    assert "coordinates on axes 0..2" in refused(
        "sample", "coo.h5", *OPTIONS, "--item-axis", -1, "-o", "x.h5", status=2
    )


def test_a_compressed_matrix_gives_its_columns_as_items():
    matrix = scipy.sparse.random(90, 8, 0.4, "csr", random_state=2)
    write("csr.h5", {"shape": matrix.shape}, crows=matrix.indptr, cols=matrix.indices, values=matrix.data)
    write("items.h5", items=matrix.indices)
    whole, entries = sample("items.h5", *OPTIONS), matrix.tocoo()
    found = sample("csr.h5", *OPTIONS, "--select", "10:70:3,2:", "--batch-size", "2K")
    kept = np.isin(entries.row, range(10, 70, 3)) & (entries.col >= 2)
    assert_rows(found, whole, kept)
    assert (found["coords"] == np.c_[entries.row, entries.col][kept]).all()
    assert (sample("csr.h5", *OPTIONS, "--compact")["coords"] == np.c_[entries.row, entries.col]).all()


@pytest.mark.parametrize("scale", [1000, 2**40])
def test_ids_of_nodes_and_items_may_be_any(scale):
    whole = sample("items.h5", *OPTIONS)
    ids, item_ids = np.r_[0, np.random.default_rng(3).permutation(LAYER)] * scale, np.arange(8)[::-1] ** 9 - 5
    write_tree(layer=ids[LAYER], travel=ids[TRAVEL], item_ids=item_ids)
    write("items.h5", items=item_ids[ITEMS])
    found = sample("items.h5", *OPTIONS)
    assert (found["out"] == ids[whole["out"]]).all()
    assert found["out"].dtype == (np.int32 if scale == 1000 else np.int64)


@pytest.mark.parametrize("travel", ["travel_list.txt", "travel_list.npy"])
def test_paddles_files_give_the_same_tree(travel, tmp_path):
    whole = sample("items.h5", *OPTIONS)
    (tmp_path / "layer_list.txt").write_bytes(b"\xef\xbb\xbf1, 2\r\n\r\n3,4,5,6,\r\n 7,8,9,10,11,12,13")
    if travel.endswith("txt"):
        np.savetxt(travel, TRAVEL, "%d", ",")
    else:
        np.save(travel, np.asfortranarray(TRAVEL.astype(">i2")))
    assert_same_datasets(sample("items.h5", "--tree", ".", *OPTIONS[2:]), whole)
    assert_same_datasets(sample("items.h5", "--layers", "layer_list.txt", "--travel", travel, *OPTIONS[2:]), whole)


def test_a_week_of_taobao(real_data):
    folder = real_data / "tdm" / "taobao"
    options = ["--tree", folder, "--negatives", 4, "--seed", 1]
    run("sample", folder / "clicks.h5", "--select", ":,0:7,:", *options, "-o", "week.h5", ranks=2)
    week, whole = read("week.h5"), sample(folder / "clicks.h5", *options)
    assert len(week["out"]) == 6099
    assert_rows(week, whole, whole["coords"][:, 1] < 7)
    assert (week["out"][:, week["column_label"] == 1] == np.load(folder / "travel_list.npy")[week["items"]]).all()


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"layer_offset": None}, "layer_offset"),
        ({"layer_offset": [0, 6, 2, 13]}, "tree.h5:/layer_offset: "),
        ({"layer_offset": [0, 2, 6, 12]}, "must run from 0 to the 13 nodes"),
        ({"layer_offset": [0, 2, 2, 13]}, "layer 2 has no nodes"),
        ({"layer": np.r_[1:13, 4]}, "node 4 is listed twice, in layer 2 and in layer 3"),
        ({"layer": LAYER - 1}, "layer 1 has node 0"),
        ({"travel": TRAVEL[:, :2]}, "its paths have 2 nodes, but the tree has 3 layers"),
        ({"travel": np.where(TRAVEL == 9, 5, TRAVEL)}, "row 2 has node 5 in layer 3, but that node is in layer 2"),
        ({"travel": np.where(TRAVEL == 9, 2**32 + 9, TRAVEL)}, "that node is in no layer"),
        ({"travel": TRAVEL / 1}, "holds float64 values"),
        ({"item_ids": [0, 1, 2, 3, 4, 5, 6, 2]}, "item 2 is listed twice, in rows 2 and 7"),
        ({"item_ids": [0, 1]}, "has 2 ids, but there are 8 paths"),
    ],
)
def test_a_bad_tree_is_refused(changes, words):
    write_tree(**changes)
    assert words in refused("sample", "items.h5", *OPTIONS, "-o", "out.h5")


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["1,2"], 1, "has 2 counts, but the tree has 3 layers"),
        (["1,2", "--fit"], 1, "give one for each layer"),
        (["0,1,2,3", "--fit"], 1, "leave out the root's 0"),
        (["1,4,3"], 1, "2           4           3           4  too many"),
        (["1,-2,3"], 2, "a count is at least 0"),
        (["0", "--no-positive"], 1, "a row would be empty"),
        (["1", "--weighted"], 1, "has no node weights"),
        (["1", "--start-layer", 4], 1, "has 3 layers, but --start-layer is 4"),
        (["1", "--item-axis", 0], 2, "--item-axis is for a sparse tensor"),
        (["1", "--first-position", 2**63 - 599], 1, "past 2^63 - 1"),
        (["1", "--select", "1:2,3:4"], 2, "--select"),
        (["1", "--layers", "tree.h5"], 2, "not both"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, status, words):
    assert words in refused(
        "sample", "items.h5", "--tree", "tree.h5", "--negatives", *options, "-o", "x.h5", status=status
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"1\n2x\n", "line 2, field 1: '2x' is not a whole number"),
        (b"1\n2.5\n", "is not a whole number"),
        ("item\n\uff13\n1\n".encode(), "line 2, field 1"),
        (b"true\nfalse\n", "holds bool values"),
        (b"1 -1", "entry 1 has item -1"),
        ("1\n2\n".encode("utf-16"), "UTF-16"),
        (b"\x93NUMPY\x01\x00\x76\x00{'descr'", "header is truncated"),
    ],
)
def test_a_bad_list_is_refused(content, words, tmp_path):
    (tmp_path / "bad").write_bytes(content)
    assert words in refused("sample", "bad", *OPTIONS, "-o", "out.h5")


def test_a_stray_item_in_the_last_batch_ends_every_rank_and_spares_the_old_output(tmp_path):
    write("items.h5", items=np.r_[ITEMS, 8])
    (tmp_path / "out.h5").write_text("older")
    message = refused("sample", "items.h5", *OPTIONS, "--batch-size", "1K", "-o", "out.h5", "--force", ranks=3)
    assert "items.h5:/items: entry 600 has item 8, but the tree's items are 0..7" in message
    assert (tmp_path / "out.h5").read_text() == "older"


def test_the_tree_is_never_overwritten():
    assert "input" in refused("sample", "items.h5", *OPTIONS, "-o", "tree.h5", "--force")
