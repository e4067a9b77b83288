"""The sampler's benchmark refuses a side that gives a wrong answer."""

import importlib

import numpy as np
import pytest
from program import ROOT, read, run


@pytest.fixture
def race(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tests" / "bench")
    return importlib.import_module("race_sample")


def sampled(race, *, weighted):
    """A case of three negatives in most layers, and the program's arrays for it."""
    run("generate", "tree", "--items", 1024, "--skew", 1, "-o", "tree.h5")
    run("generate", "items", "--count", 600, "--items", 1024, "-o", "items.h5")
    case = race.replace(race.fitted("tree.h5", [3] * 10), weighted=weighted)
    options = ["--weighted"] if weighted else []
    run("sample", "items.h5", "--tree", "tree.h5", "--negatives", case.counts, *options, "-o", "samples.h5")
    return case, *(read("samples.h5")[name] for name in ("out", "labels", "mask"))


def test_the_check_takes_numpys_samples_only_as_ones_that_may_repeat(race):
    case, out, labels, mask = sampled(race, weighted=False)
    numpys = np.empty_like(out)
    race.load_numpy(case)(read("samples.h5")["items"], 1, numpys)
    assert race.replace(case, distinct=False).check(numpys, labels, mask) == case.check(out, labels, mask)
    with pytest.raises(AssertionError, match="within a row"):
        case.check(numpys, labels, mask)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_check_takes_right_samples_and_refuses_wrong_ones(race, weighted):
    case, out, labels, mask = sampled(race, weighted=weighted)
    right = case.check(out, labels, mask)
    assert case.check(out[::-1], labels, mask) != right
    assert case.check(out, labels, 0 * mask) != right
    with pytest.raises(AssertionError, match=r"as the weights say|from row to row"):
        race.replace(case, weighted=not weighted).check(out, labels, mask)

    first_leaf, taken = read("tree.h5")["layer"][-1024], out[:, -4:-1]

    def first_free(nodes):
        for _ in range(3):
            nodes = first_leaf + (nodes - first_leaf) % 1024
            nodes = nodes + (taken == nodes[:, None]).any(axis=1)
        return first_leaf + (nodes - first_leaf) % 1024

    for last_column, words in [
        (first_free(np.full(600, first_leaf)), "from row to row"),
        (first_free(first_leaf + 700 + np.arange(600) % 320), "as the weights say"),
        (first_free(out[:, -2]), "follows from|as the weights say"),
        (out[:, -2], "within a row"),
        (out[:, -4], "is the positive"),
        (out[:, 0], "not in its layer"),
    ]:
        with pytest.raises(AssertionError, match=words):
            case.check(np.column_stack([out[:, :-1], last_column]), labels, mask)
