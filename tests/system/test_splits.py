"""Holding events out with `windows`, against a plain Python oracle."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from program import PARTITIONS, assert_same_datasets, read, refused, run, write
from test_windows import examples_in, make_events, sequences
from trees import leaves_of

HISTORY, MIDNIGHT = 4, 1512259200  # 2017-12-03
SPLITS = {"users": ["--test-users", 9], "last": ["--test-last", 3], "time": ["--test-from", "2017-12-03"]}


def split(*options, ranks=None):
    files = ["--test-output", "test.h5", "-o", "train.h5", "--force", "--json"]
    report = json.loads(run("windows", "events.h5", "--history", HISTORY, *files, *options, ranks=ranks).stdout)
    return read("train.h5"), read("test.h5"), report


def import_log(name, seed, scale=1):
    """Imports a log of the days around MIDNIGHT, whose times often tie."""
    users, items, hours = np.random.default_rng(seed).integers([1, 1, -70], [50, 90, 30], (300, 3)).T
    rows = np.column_stack([users, items, items % 5, (MIDNIGHT + 3600 * hours) * scale])
    np.savetxt("log.csv", rows, "%d", ",", header="user,item,category,time", comments="")
    run("import", "log.csv", "-o", name)


def cut(kind, events, chosen):
    """How many of a user's (time, position) events come before the cut."""
    if kind == "users":
        return len(events) // 2 if chosen else len(events)
    if kind == "last":
        return len(events) - 3 if len(events) > 3 else len(events)
    return sum(time < MIDNIGHT for time, _ in events)


def check_split(kind, train, test, report):
    """Compares both files with the oracle, and returns the items of the training events."""
    events = read("events.h5")
    items, offsets = events["values"], events["offsets_0"]
    rows = [(user, range(*offsets[row : row + 2])) for row, user in enumerate(events["user_ids"])]
    users = {}
    for user, positions in rows:
        users.setdefault(user, []).extend((events["times"][at], at) for at in positions)
    training, tested = set(), []
    for user, own in users.items():
        chosen = kind == "users" and user in test["user"]
        order, seen = [at for _, at in sorted(own)], cut(kind, own, chosen)
        training.update([] if chosen else order[:seen])
        if 0 < seen < len(order):
            before = items[order[:seen]].tolist()
            tested.append((user, before[-HISTORY:], items[order[seen:]].tolist(), before))
    parts = [sequences(test, group) for group in ("history", "truth", "seen")]
    assert list(zip(test["user"], *parts, strict=True)) == tested
    kept = [(user, [items[at] for at in positions if at in training]) for user, positions in rows]
    examples = [(user, own[at], own[:at][-HISTORY:]) for user, own in kept for at in range(1, len(own))]
    assert examples_in(train) == examples
    assert (report["test_users"], report["training_events"]) == (len(tested), len(training))
    assert kind != "users" or len(tested) == 9
    return items[sorted(training)]


@pytest.mark.parametrize("kind", SPLITS)
def test_no_held_out_event_reaches_the_examples_or_the_tree(kind):
    import_log("events.h5", 0)
    counts = Counter(check_split(kind, *split(*SPLITS[kind])))
    run("verify", "train.h5")
    run("verify", "test.h5")
    run("tree", "build", "train.h5", "--method", "category", "-o", "tree.h5")
    run("tree", "build", "events.h5", "--method", "category", "--counts", "train.h5", "-o", "same.h5")
    tree = read("tree.h5")
    weights = {item: tree["weights"][leaf] for item, leaf in leaves_of(tree).items()}
    assert weights == {item: counts[item] for item in read("events.h5")["item_ids"]}
    assert_same_datasets(read("same.h5"), tree)


@pytest.mark.parametrize(("kind", "partition"), list(zip(SPLITS, PARTITIONS, strict=True)))
def test_a_user_with_two_rows_is_one_user_on_any_partition(kind, partition):
    import_log("first.h5", 1)
    import_log("second.h5", 2)
    run("lod", "append", "first.h5", "second.h5", "--compress", "-o", "events.h5")
    ranks, options = partition
    check_split(kind, *split(*SPLITS[kind], *options, ranks=ranks))


def test_the_item_lists_are_written_under_parallel_io():
    import_log("events.h5", 0)
    train, test, _ = split("--test-last", 1)
    again = split("--test-last", 1, "--io", "parallel", "--batch-size", "1K", ranks=2)
    assert_same_datasets(again[0], train)
    assert_same_datasets(again[1], test)


@pytest.mark.parametrize("time", ["2017-12-03T08:00+08:00", MIDNIGHT, MIDNIGHT * 1000])
def test_a_time_may_be_in_another_unit_than_the_events(time):
    import_log("events.h5", 0, scale=1000)
    assert split("--test-from", time)[2]["training_events"] == (read("events.h5")["times"] < MIDNIGHT * 1000).sum()


def test_a_seed_keeps_its_users():
    make_events()
    assert (split("--test-users", 6, "--seed", 3)[1]["user"] // 10**11).tolist() == [18, 33, 35, 36, 41, 45]
    assert (split("--test-users", 6, "--seed", 4)[1]["user"] // 10**11).tolist() == [3, 10, 14, 38, 41, 44]


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--test-users 3 --test-output test.h5", 1, "has 2 users with two events or more"),
        ("--test-last 5 --test-output test.h5", 1, "no user has more events than the last 5"),
        ("--test-from 5 --test-output test.h5", 1, "has no times"),
        ("--test-from Sunday --test-output test.h5", 2, "--test-from takes a date"),
        ("--test-last 1 --test-users 1 --test-output test.h5", 2, "only one of"),
        ("--test-last 1", 2, "go together"),
        ("--test-output test.h5", 2, "go together"),
        ("--test-users 1 --test-output ./out.h5:/test --force", 2, "another file"),
        ("--test-users 1 --test-output taken.h5", 1, "already exists"),
        ("--test-users 1 --test-output missing/test.h5", 1, "cannot create it"),
    ],
)
def test_refusals(options, status, words):
    make_events([1, 2, 5])
    Path("taken.h5").touch()
    assert words in refused("windows", "events.h5", "--history", 2, "-o", "out.h5", *options.split(), status=status)


@pytest.mark.parametrize(
    ("times", "words"), [([1, 9, 2], "user 0 are not in order of time"), ([1, 2, 3], "3 of the 3 events are before it")]
)
def test_times_that_give_no_split_are_refused(times, words):
    write("events.h5", values=[7, 8, 9], offsets_0=[0, 3], times=times)
    options = ["--history", 2, "--test-from", 5, "--test-output", "test.h5", "-o", "out.h5"]
    assert words in refused("windows", "events.h5", *options)


def test_text_ids_keep_their_names_and_another_numbering_is_refused():
    Path("log.csv").write_text("user,item\nann,b\nann,c\nann,d\nbo,b\nbo,c\nbo,d\n")
    run("import", "log.csv", "-o", "events.h5")
    for file in split("--test-last", 1)[:2]:
        assert (file["item_names"].tolist(), file["user_names"].tolist()) == ([b"b", b"c", b"d"], [b"ann", b"bo"])
    np.save("queries.npy", np.ones((2, 1)))
    tree = {"travel": [[1], [2], [3]], "layer": [1, 2, 3], "layer_offset": [0, 3], "item_ids": [1, 2, 3]}
    write("train_tree.h5", **tree, embeddings=np.ones((4, 1)), item_names=[b"b", b"c", b"d"])
    write("other_tree.h5", **tree, embeddings=np.ones((4, 1)), item_names=[b"a", b"c", b"d"])
    command = ["retrieve", "queries.npy", "--top", 1, "-o", "out.h5"]
    for option in ("--truth", "--exclude"):
        assert "number their item ids differently" in refused(*command, "--tree", "other_tree.h5", option, "test.h5")
    run(*command, "--tree", "train_tree.h5", "--truth", "test.h5", "--exclude", "test.h5")
    assert read("out.h5")["hits"].tolist() == [1, 1]
