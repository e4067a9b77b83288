"""Calls from several threads and processes, and with wrong arguments."""

import inspect
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from library import ts
from numpy.testing import assert_equal

RANDOM = np.random.default_rng(0)
USERS, ITEMS, VECTORS = RANDOM.integers(20, size=600), np.arange(600) % 40, RANDOM.standard_normal((40, 3))
EVENTS = ts.Events.from_arrays(USERS, ITEMS, np.arange(600))
TREE = ts.Tree.kmeans(VECTORS, EVENTS)
LISTS = ts.Ragged.from_lists([[1, 2], [], [3]])

WRONG = [
    *(None, -1, 0, 1, 3, 2**31, 2**63 - 1, 2**63, -(2**63), 2**70, 0.5, float("nan"), "", "x\0", b"x", {}, object()),
    *([], [[]], [-1], [2**62], [[1, 2], [3]], np.zeros((0, 3)), np.zeros((40, 0)), np.full((40, 3), np.inf)),
    *(np.full((40, 3), 3e38), np.zeros((2, 2, 2), int), np.arange(40)[::-1].astype(">u2"), np.array([2**63], "u8")),
    *(ts.Ragged([1], [0, 5, 1, 1]), ts.Ragged([], []), ts.Ragged([1], [-4, 0, 0, 1]), EVENTS, TREE),
    *(lambda *_: None, lambda *_: [1.0], lambda _, nodes: nodes * np.nan),
]

CALLS = [
    (ts.Events.from_arrays, {"user": USERS, "item": ITEMS}),
    (ts.Events.from_arrow, {"frame": None, "user": "u", "item": "i"}),
    (EVENTS.split, {"last": 1}),
    (EVENTS.split, {}),
    (ts.Tree.from_arrays, {"travel": TREE.travel, "layer": TREE.layer, "layer_offset": TREE.layer_offset}),
    (ts.Tree.kmeans, {"vectors": VECTORS}),
    (ts.Tree.by_category, {"events": EVENTS}),
    (TREE.insert, {"vectors": VECTORS, "ids": range(20, 60)}),
    (TREE.reassign, {"score": VECTORS}),
    (TREE.with_embeddings, {"embeddings": TREE.embeddings}),
    (TREE.sample, {"items": [1, 2], "negatives": 2}),
    (TREE.leaves, {"items": [1]}),
    (TREE.paths, {"items": [1]}),
    (TREE.ancestors, {"nodes": [9], "layer": 1}),
    (TREE.children, {"nodes": [9]}),
    (TREE.search, {"score": VECTORS[:3], "exclude": LISTS}),
    (TREE.search, {"score": lambda _, nodes: nodes, "queries": 3, "exclude": LISTS}),
    (ts.metrics, {"items": [[1], [2], [3]], "truth": LISTS}),
    (LISTS.padded, {"length": 2}),
    (ts.Batches, {"events": EVENTS, "tree": TREE}),
]


@pytest.mark.parametrize(("call", "arguments"), CALLS, ids=[call.__name__ for call, _ in CALLS])
def test_a_wrong_argument_raises(call, arguments):
    for name in inspect.signature(call).parameters:
        refused = 0
        for value in WRONG:
            try:
                result = call(**arguments | {name: value})
                if isinstance(result, ts.Batches):
                    assert len(result[-1]["example"]) > 0
            except (ValueError, TypeError, MemoryError):
                refused += 1
        assert refused, name


def test_messages_name_the_cause():
    with pytest.raises(ValueError, match=r"items: entry 1 has item 40, but the tree's items are 0\.\.39"):
        TREE.sample([0, 40], 1)
    with pytest.raises(TypeError, match="items: holds float64 values, not integers"):
        TREE.leaves([1.5])
    with pytest.raises(ValueError, match="rank is 2, but must be at most 1"):
        ts.Batches(EVENTS, TREE, rank=2, world_size=2)
    with pytest.raises(ZeroDivisionError):
        TREE.search(lambda *_: 1 / 0, queries=1)
    with pytest.raises(IndexError):
        ts.Batches(EVENTS, TREE)[1]


def test_what_c_has_checked_cannot_be_changed():
    EVENTS.save("events.h5")
    for events in (EVENTS, ts.Events.load("events.h5"), pickle.loads(pickle.dumps(EVENTS))):
        for array in (events.values, events.offsets, TREE.layer):
            with pytest.raises(ValueError, match="WRITEABLE"):
                array.flags.writeable = True


def test_ranks_share_the_same_global_batches():
    whole = ts.Batches(EVENTS, TREE, batch_size=60)
    ranks = [ts.Batches(EVENTS, TREE, batch_size=20, rank=rank, world_size=3) for rank in range(3)]
    for batch, *shares in zip(whole, *ranks, strict=True):
        assert_equal(batch, {name: np.concatenate([share[name] for share in shares]) for name in batch})


def test_a_pickle_keeps_the_epoch_and_then_goes_its_own_way():
    batches = ts.Batches(EVENTS, TREE)
    batches.set_epoch(4)
    copy, fourth = pickle.loads(pickle.dumps(batches)), batches[0]
    batches.set_epoch(5)
    assert_equal(copy[0], fourth)
    assert batches[0]["example"].tolist() != fourth["example"].tolist()


def test_threads_share_objects():
    tree = ts.Tree.kmeans(VECTORS)
    batches = ts.Batches(EVENTS, tree, batch_size=9)

    def work(step):
        return batches[step], tree.search(VECTORS), tree.sample(ITEMS, step % 3), tree.paths(ITEMS, digits=True)

    with ThreadPoolExecutor(4) as pool:
        assert_equal(list(pool.map(work, range(len(batches)))), list(map(work, range(len(batches)))))


def test_calls_release_the_gil():
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    batches, interval = ts.Batches(EVENTS, TREE), sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that the other thread runs only when this one lets go
    try:
        other.start()
        go.set()
        assert any(batches[0] and ran for _ in range(100_000))
    finally:
        sys.setswitchinterval(interval)
        other.join()
