"""The benchmark of `Batches` refuses a side that gives a wrong answer."""

import importlib

import numpy as np
import pytest
from program import ROOT


def test_the_check_takes_right_batches_and_refuses_wrong_negatives(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tests" / "bench")
    race = importlib.import_module("race_library")
    data = race.Data("events.h5", "tree.h5")
    data.make(5000, 1024)
    batch, numpys = race.library(data, 1, False)(), race.with_numpy(data, 1, False)()
    assert data.check(batch, distinct=True) == data.check(numpys, distinct=False)
    with pytest.raises(AssertionError, match="within a row"):
        data.check(numpys, distinct=True)

    nodes = batch["nodes"]
    constant = 1023 + np.arange(6) + 6 * (nodes[:, -7:-6] < 1029)  # the first leaves that are not the positive
    for negatives, words in [
        (constant, "from row to row"),
        (nodes[:, -7:-1], "is the positive"),
        (nodes[:, :6], "not in its layer"),
    ]:
        with pytest.raises(AssertionError, match=words):
            data.check(batch | {"nodes": np.c_[nodes[:, :-6], negatives]}, distinct=True)
