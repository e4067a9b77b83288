"""The package computes what the program does, and each reads the other's files."""

import os
import pickle
import shutil

import h5py
import numpy as np
import pytest
from library import ts
from numpy.testing import assert_array_equal
from program import ROOT, assert_same_datasets, read, run, write

FORMAT1 = ROOT / "tests" / "system" / "format1"


def attributes(path):
    with h5py.File(path) as file:
        return {
            k: np.asarray(v).tolist()
            for k, v in file.attrs.items()
            if k not in ("treeslice_command", "treeslice_text_crc32")
        }


@pytest.fixture
def events():
    run("generate", "log", "--rows", 3000, "-o", "log.csv")
    run(
        "import",
        "log.csv",
        "--user",
        1,
        "--item",
        2,
        "--category",
        3,
        "--time",
        5,
        "--text",
        "item",
        "-o",
        "events.h5",
        "--compress",
    )
    return ts.Events.load("events.h5")


@pytest.mark.parametrize(
    ("rule", "flags"), [({"last": 2}, ["--test-last", 2]), ({"users": 5, "seed": 3}, ["--test-users", 5, "--seed", 3])]
)
def test_a_round(events, rule, flags):
    run("windows", "events.h5", "--history", 9, *flags, "-o", "train.h5", "--test-output", "test.h5")
    train, test = events.split(**rule, history=9)
    stored, held = read("train.h5"), read("test.h5")
    assert_array_equal(test.user, held["user"])
    for part in ("history", "truth", "seen"):
        assert_array_equal(getattr(test, part).values, held[f"{part}/values"])
        assert_array_equal(getattr(test, part).offsets, held[f"{part}/offsets_0"])

    random = np.random.default_rng(0)
    vectors, queries = (
        random.standard_normal((len(train.item_ids), 5), "f4"),
        random.standard_normal((len(test.user), 5), "f4"),
    )
    tree = ts.Tree.kmeans(vectors, train, branch=[4, 2])
    tree.save("ours.h5")
    np.save("vectors.npy", vectors), np.save("ids.npy", train.item_ids), np.save("queries.npy", queries)
    run(
        "tree",
        "build",
        "vectors.npy",
        "--method",
        "kmeans",
        "--ids",
        "ids.npy",
        "--counts",
        "train.h5",
        "--branch",
        "4,2",
        "-o",
        "tree.h5",
    )
    assert_same_datasets(read("ours.h5"), read("tree.h5"))
    assert attributes("ours.h5") == attributes("tree.h5")

    run(
        "sample",
        "train.h5:/target",
        "--tree",
        "ours.h5",
        "--negatives",
        3,
        "--seed",
        7,
        "--epoch",
        2,
        "--weighted",
        "-o",
        "samples.h5",
    )
    samples = read("samples.h5")
    assert_array_equal(tree.sample(stored["target"][5:], 3, 7, 2, 5, weighted=True), samples["out"][5:], strict=True)
    histories = tree.leaves(ts.Ragged(stored["history/values"], stored["history/offsets_0"])).padded(9)
    batches = ts.Batches(train, tree, 9, 3, batch_size=700, seed=7, weighted=True, ancestors=True)
    batches.set_epoch(2)
    assert batches.examples == len(histories)
    assert_array_equal(batches.column_label, samples["column_label"])
    assert_array_equal(batches.column_layer, samples["column_layer"])
    for batch in batches:
        for name, whole in (
            ("user", stored["user"]),
            ("target", stored["target"]),
            ("history", histories),
            ("nodes", samples["out"]),
        ):
            assert_array_equal(batch[name], whole[batch["example"]])
        assert_array_equal(batch["ancestors"][:, 1], tree.ancestors(batch["history"], 2))

    run(
        "retrieve",
        "queries.npy",
        "--tree",
        "ours.h5",
        "--top",
        20,
        "--exclude",
        "test.h5",
        "--truth",
        "test.h5",
        "-o",
        "found.h5",
    )
    found = read("found.h5")
    items, scores = tree.search(queries, top=20, exclude=test.seen)
    assert_array_equal(items, found["items"])
    assert_array_equal(scores, found["scores"])
    assert ts.metrics(items, test.truth)["ndcg"] == pytest.approx(found["ndcg"].mean(), abs=1e-8)
    by_function, _ = tree.search(
        lambda q, n: (queries[q] * tree.embeddings[n]).sum(1), len(queries), 20, exclude=test.seen, block=3
    )
    assert_array_equal(by_function, items)


def test_changing_a_tree():
    vectors = np.random.default_rng(0).standard_normal((90, 4), "f4")
    np.save("all.npy", vectors), np.save("queries.npy", vectors[::-1].copy())
    tree = ts.Tree.kmeans(vectors[:80], branch=3)
    tree.save("old.h5", compress=True)
    run("tree", "insert", "all.npy", "--tree", "old.h5", "-o", "grown.h5")
    run("tree", "reassign", "queries.npy", "--tree", "grown.h5", "-o", "learnt.h5")
    grown = tree.insert(vectors)
    grown.save("ours.h5")
    assert_same_datasets(read("ours.h5"), read("grown.h5"))
    assert grown.report["added"] == len(grown.start_rows) == 10
    learnt = grown.reassign(vectors[::-1])
    assert_array_equal(learnt.travel, read("learnt.h5")["travel"])
    scored = grown.reassign(lambda item, node: (vectors[::-1][item] * grown.embeddings[node]).sum(1))
    assert scored.report["after"] == pytest.approx(learnt.report["after"], rel=1e-3)
    assert learnt.report["after"] > learnt.report["before"]
    paths, digits = grown.paths(range(90)), grown.paths(range(90), digits=True)
    assert_array_equal(grown.children(paths[:, -2])[np.arange(90), digits[:, -1]], paths[:, -1])


def test_saved_events_are_the_program_s(events):
    events.save("ours.h5")
    assert_same_datasets(read("ours.h5"), read("events.h5"))
    assert attributes("ours.h5") == attributes("events.h5")
    run("verify", "ours.h5")
    run("tree", "build", "ours.h5", "--method", "category", "-o", "tree.h5")
    ts.Tree.by_category(events).save("our_tree.h5")
    assert_same_datasets(read("our_tree.h5"), read("tree.h5"))


@pytest.mark.parametrize(
    "name", ["events", "text_events", "later_events", "tree", "kmeans_tree", "text_tree", "from_xdl_pb"]
)
def test_format_1_opens_whole(name):
    loaded = (ts.Events if "events" in name else ts.Tree).load(FORMAT1 / f"{name}.h5")
    pickle.loads(pickle.dumps(loaded)).save("again.h5", compress=True)
    assert_same_datasets(read("again.h5"), read(FORMAT1 / f"{name}.h5"))
    run("verify", "again.h5")


def test_damage_is_refused():
    shutil.copy(FORMAT1 / "text_events.h5", "events.h5")
    with h5py.File("events.h5", "r+") as file:
        file["item_names"][0] = "other"
    with pytest.raises(ValueError, match=r"events\.h5: item_names: is damaged"):
        ts.Events.load("events.h5")
    ts.Events.from_arrays([1, 1], [2, 3], [4, 5]).save("events.h5")
    with h5py.File("events.h5", "r+") as file:
        file["times"].attrs["unit"] = "ms"
    with pytest.raises(ValueError, match="'unit' has changed"):
        ts.Events.load("events.h5")
    with pytest.raises(ValueError, match="use a newer one"):
        ts.Events.load(write("new.h5", {"treeslice_format": 99}, values=[1], offsets_0=[0, 1]))
    with pytest.raises(ValueError, match="offset 1 is 5"):
        ts.Events.load(write("bad.h5", values=[1], offsets_0=[0, 5, 1]))


def test_separate_numberings_are_refused(events):
    earlier = ts.Events.load(FORMAT1 / "text_events.h5")
    with pytest.raises(ValueError, match="do not number their items alike"):
        ts.Batches(earlier, ts.Tree.by_category(events))
    with pytest.raises(ValueError, match="whole numbers"):
        ts.Batches(earlier, ts.Tree.by_category(ts.Events.from_arrays(range(20), range(20))))
    assert ts.Batches(ts.Events.load(FORMAT1 / "later_events.h5"), ts.Tree.by_category(earlier)).examples == 50


def test_a_save_replaces_a_file_whole_and_keeps_its_mode(monkeypatch):
    ts.Events.from_arrays([1, 1], [2, 3]).save("events.h5")
    os.chmod("events.h5", 0o640)
    os.symlink("events.h5", "link.h5")
    pickled = pickle.dumps(ts.Events.load("events.h5"))
    ts.Events.from_arrays([1], [4]).save("link.h5")
    assert os.stat("events.h5").st_mode & 0o777 == 0o640
    with pytest.raises(ValueError, match="has changed"):
        pickle.loads(pickled)

    def full_disk(_):
        raise OSError("no space")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        ts.Events.from_arrays([1], [5]).save("events.h5")
    assert sorted(os.listdir()) == ["events.h5", "link.h5"]
    assert ts.Events.load("events.h5").values.tolist() == [4]
