"""Arguments that look right, but would give a wrong result if they were taken at their word."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from library import ts
from program import run

VECTORS = np.random.default_rng(0).standard_normal((40, 3))


def imported(items):
    Path("log.csv").write_text("user,item\n" + "".join(f"{i // 3},{item}\n" for i, item in enumerate(items)))
    run("import", "log.csv", "-o", "events.h5", "--force")
    return ts.Events.load("events.h5")


def test_test_users_of_another_numbering_are_refused():
    tree = ts.Tree.by_category(imported("bcdbce"))
    test = pickle.loads(pickle.dumps(imported("abcabd").split(last=1)[1]))
    with pytest.raises(ValueError, match="do not number their items alike"):
        tree.leaves(test.history)
    with pytest.raises(ValueError, match="do not number their items alike"):
        tree.search(lambda _, nodes: nodes, queries=2, exclude=test.seen)


def test_examples_are_not_taken_for_events():
    imported("abcabd")
    run("windows", "events.h5", "--history", 2, "-o", "train.h5")
    with pytest.raises(ValueError, match="holds examples, not events"):
        ts.Events.load("train.h5")
    with pytest.raises(ValueError, match="is not an HDF5 file"):
        ts.Events.load("log.csv")


def test_row_numbers_are_not_inserted_among_other_ids():
    with pytest.raises(ValueError, match="has no item ids"):
        ts.Tree.kmeans(VECTORS[:30], 1 + np.arange(30)).insert(VECTORS)
    shuffled = np.arange(30)[::-1]
    assert ts.Tree.kmeans(VECTORS[shuffled], shuffled).insert(VECTORS).report["added"] == 10


def test_a_function_has_no_metric():
    with pytest.raises(TypeError, match="score is a function"):
        ts.Tree.kmeans(VECTORS).search(lambda _, nodes: nodes, queries=1, metric="distance")


@pytest.mark.parametrize("at", [20170101000000, "20170101", np.datetime64("2017"), np.datetime64("2017-01")])
def test_spellings_of_a_time(at):
    times = np.array(["2016-12-31T23:59:59.5", "2017-01-01", "2016-01-01"], "M8[ms]")
    train, test = ts.Events.from_arrays([1, 1, 1], [5, 6, 7], times).split(at=at)
    assert (train.values.tolist(), test.truth.values.tolist()) == ([7, 5], [6])


def test_a_missing_date_names_its_row():
    with pytest.raises(ValueError, match="row 1: the time is null"):
        ts.Events.from_arrays([1, 1], [5, 6], np.array(["2017-01-01", "NaT"], "M8[D]"))
