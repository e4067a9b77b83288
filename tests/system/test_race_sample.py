"""The sampler's benchmark refuses a side that gives a wrong answer."""

import importlib

import numpy as np
import pytest
from program import ROOT, read, run


@pytest.fixture
def race(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tests" / "bench")
    return importlib.import_module("race_sample")


def test_the_check_takes_right_samples_and_refuses_wrong_ones(race):
    run("generate", "tree", "--items", 1024, "-o", "tree.h5")
    run("generate", "items", "--count", 300, "--items", 1024, "-o", "items.h5")
    case = race.fitted("tree.h5", [2] * 10)
    run("sample", "items.h5", "--tree", "tree.h5", "--negatives", case.counts, "-o", "samples.h5")
    out, labels, mask, items = (read("samples.h5")[name] for name in ("out", "labels", "mask", "items"))
    repeating = race.replace(case, distinct=False)
    numpys = np.empty_like(out)
    race.load_numpy(case)(items, 1, numpys)
    assert repeating.check(numpys, labels, mask) == case.check(out, labels, mask)

    positive, first_leaf = out[:, -3], read("tree.h5")["layer"][-1024]
    for last_column, words in [
        (first_leaf + (positive == first_leaf), "from row to row"),
        (first_leaf + np.arange(300) + (positive == first_leaf + np.arange(300)), "spread evenly"),
        (positive, "is the positive"),
        (out[:, 0], "not in its layer"),
    ]:
        with pytest.raises(AssertionError, match=words):
            repeating.check(np.column_stack([out[:, :-1], last_column]), labels, mask)
    with pytest.raises(AssertionError, match="within a row"):
        case.check(np.column_stack([out[:, :-1], out[:, -2]]), labels, mask)
