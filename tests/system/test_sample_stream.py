"""The random stream: docs/sampling.md's definition, its known answers, and its statistics."""

import itertools
import re

import numpy as np
import pytest
from program import ROOT, read, run, write
from scipy import stats

MANUAL = (ROOT / "docs" / "sampling.md").read_text()
LEVEL = 1e-5  # seeds are fixed, so a sound stream passes every time
SIZES = [5, 7, 40]
ENTRIES = 60_000


def philox(counter, key):
    counter, key = np.array(counter, np.uint64), np.array(key, np.uint64)
    for _ in range(7):
        high, low = np.divmod(counter[[2, 0]] * np.uint64([0xCD9E8D57, 0xD2511F53]), 2**32)
        counter = np.stack([high ^ counter[[1, 3]] ^ key, low], axis=1).ravel()
        key = (key + np.uint64([0x9E3779B9, 0xBB67AE85])) % 2**32
    return counter.tolist()


def words(seed, epoch, position, layer):
    for block in itertools.count():
        yield from philox([position % 2**32, position >> 32, epoch, layer << 24 | block], [seed % 2**32, seed >> 32])


def uniform_places(size, positive, count, seed, epoch, position, layer):
    main, spare = words(seed, epoch, position, layer), words(seed, epoch, position + 2**63, layer)
    others = np.delete(np.arange(size), positive)
    for j in range(count):
        word, bound = next(main), size - 1 - j
        while word * bound % 2**32 < 2**32 % bound:
            word = next(spare)
        pick = j + (word * bound >> 32)
        others[[j, pick]] = others[[pick, j]]
    return others[:count].tolist()


def weighted_places(weights, positive, count, *stream):
    main = words(*stream)
    scaled = np.ldexp(weights, 62 - len(weights).bit_length() - np.frexp(weights.max())[1]).astype(np.int64)
    lengths, taken = np.maximum(scaled, weights > 0), [positive]
    while len(taken) <= count:
        lengths[taken] = 0
        total = int(lengths.sum())
        point, rest = divmod((next(main) + (next(main) << 32)) * total, 2**64)
        if rest >= 2**64 % total:
            taken.append(int(np.searchsorted(lengths.cumsum(), point, "right")))
    return taken[1:]


def draw(sizes, positive, entries, counts, *options, weights=None, env=None):
    """For each layer, the places of the negatives [entries, count] of an item that has one place in every layer."""
    offsets = np.cumsum([0, *sizes])
    tree = {"layer": np.arange(offsets[-1]) + 1, "layer_offset": offsets, "travel": [offsets[:-1] + 1 + positive]}
    write("tree.h5", **tree, **({} if weights is None else {"weights": np.r_[0, weights]}))
    write("items.h5", items=np.zeros(entries, np.int8))
    options = ["--negatives", ",".join(map(str, counts)), "--no-positive", "--compact", *options]
    run("sample", "items.h5", "--tree", "tree.h5", *options, "-o", "out.h5", "--force", env=env)
    places = read("out.h5")["out"] - 1 - np.repeat(offsets[:-1], counts)
    return np.split(places, np.cumsum(counts)[:-1], axis=1)


def test_this_philox_gives_the_published_answer():
    assert philox([0] * 4, [0] * 2) == [0x5F6FB709, 0x0D893F64, 0x4F121F81, 0x4F730A48]


@pytest.mark.parametrize("isa", ["", "portable"])
def test_uniform_draws_follow_the_manual(isa):
    sizes, counts, seed, epoch, first = [3, 30, 400, 3_000_001], [2, 11, 399, 200], 2**64 - 3, 2**32 - 1, 2**32 - 5
    options = ["--seed", seed, "--epoch", epoch, "--first-position", first]
    found = draw(sizes, 1, 18, counts, *options, env={"TREESLICE_ISA": isa})
    for layer, entry in itertools.product(range(4), range(18)):
        expected = uniform_places(sizes[layer], 1, counts[layer], seed, epoch, first + entry, layer + 1)
        assert found[layer][entry].tolist() == expected


def test_weighted_draws_follow_the_manual():
    weights = np.r_[0, 1e-300, np.random.default_rng(0).pareto(0.3, 62)]
    [found] = draw([64], 7, 10, [62], "--weighted", "--seed", 9, weights=weights)
    assert found.tolist() == [weighted_places(weights, 7, 62, 9, 0, entry, 1) for entry in range(10)]


def test_the_known_answers_in_the_manual():
    rows = re.findall(
        r"^\| (uniform|weighted) \| (\d+) \| (\d+) \| (\d+) \| (\d+) \| ([\d, ]+) \|$", MANUAL, re.MULTILINE
    )
    assert len(rows) == 4
    for kind, seed, epoch, position, size, places in rows:
        options = ["--seed", seed, "--epoch", epoch, "--first-position", position]
        weights = np.arange(1, int(size) + 1)
        [found] = draw([int(size)], 3, 1, [5], *options, *(["--weighted"] * (kind == "weighted")), weights=weights)
        assert ", ".join(map(str, found[0])) == places


def assert_even(cells, count):
    observed = np.unique(cells, axis=0, return_counts=True)[1]
    assert len(observed) == count
    assert stats.chisquare(observed).pvalue > LEVEL


def assert_independent(a, b):
    assert stats.chi2_contingency(stats.contingency.crosstab(a, b).count).pvalue > LEVEL


def test_every_slot_and_every_order_is_equally_likely():
    layers = draw(SIZES, 2, ENTRIES, [4, 3, 39])
    for size, places in zip(SIZES, layers, strict=True):
        for slot in places.T:
            assert_even(slot, size - 1)
    assert_even(layers[0], 4 * 3 * 2)
    assert_even(layers[1], 6 * 5 * 4)
    assert_even(layers[2][:, [0, -1]], 39 * 38)


def test_layers_entries_epochs_and_seeds_are_independent():
    first, second = draw([12, 12], 2, ENTRIES, [5, 5])
    others = [draw([12, 12], 2, ENTRIES, [5, 5], *option) for option in (["--epoch", 1], ["--seed", 1])]
    for slot, other_slot in [(0, 0), (4, 4), (0, 4), (1, 0)]:
        for other in [second, *itertools.chain(*others), *(np.roll(first, lag, 0) for lag in (1, 2, 8, 16))]:
            assert_independent(first[:, slot], other[:, other_slot])


def test_weighted_draws_are_in_proportion_to_the_weights_that_are_left():
    weights = np.array([1, 0, 50, 2, 3, 0.5, 8])
    [places] = draw([7], 2, ENTRIES, [2], "--weighted", weights=weights)
    weights[2] = 0
    chances = np.outer(weights / (weights.sum() - weights), weights / weights.sum()) * (1 - np.eye(7))
    observed = np.histogram2d(*places.T, bins=np.arange(8))[0]
    assert observed[chances == 0].sum() == 0
    assert stats.chisquare(observed[chances > 0], ENTRIES * chances[chances > 0]).pvalue > LEVEL
