"""The Python package's `Batches` beside the loaders that one would write with PyTorch, NumPy and Paddle.

Every side makes shuffled batches on one thread. The peers prepare, outside the timing, whatever makes them faster at
any cost in memory: a stored permutation, and each user's leaves behind a history's worth of padding.
"""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from harness import AtLeast, AtMost, Bench, Peer, Work, digest, treeslice
from numpy.lib.stride_tricks import sliding_window_view
from results import Row
from spread import check_spread

HISTORY, NEGATIVES, BATCH = 69, 6, 1024

Batch = dict[str, Any]


def check_layer(places: Any, size: int, *, distinct: bool) -> None:
    """Floyd's method draws a uniform set, but not in a uniform order, so each row's negatives are shuffled first."""
    assert places.min() >= 0 and places.max() < size, "a node is not in its layer"
    shuffled = np.c_[places[:, 0], np.random.default_rng(1).permuted(places[:, 1:], axis=1)]
    check_spread(shuffled, np.ones(size), distinct=distinct)


@dataclass(frozen=True)
class Data:
    events: str
    tree: str

    def make(self, events: int, items: int) -> None:
        """Users have 100 events on average, as Taobao's do, and the item of rank r a share of about r^-0.6."""
        random = np.random.default_rng(1)
        shares = np.cumsum(random.lognormal(0, 0.8, events // 100))
        by_rank = random.permutation(items).astype(np.int32)
        with h5py.File(self.events, "w") as file:
            file["offsets_0"] = np.unique(np.r_[0, (shares / shares[-1] * events).astype(np.int64)])
            file["user_ids"] = np.arange(1, len(file["offsets_0"]))
            values, times = file.create_dataset("values", events, "i4"), file.create_dataset("times", events, "i8")
            for first in range(0, events, 1 << 22):
                count = min(1 << 22, events - first)
                values[first : first + count] = by_rank[(random.random(count) ** 2.5 * items).astype(np.int64)]
                times[first : first + count] = np.arange(first, first + count)
        treeslice("generate", "tree", "--items", items, "-o", self.tree)

    def check(self, batch: Batch, *, distinct: bool) -> dict[str, tuple[int, ...]]:
        """Checks a side's last batch against the files, and returns its shapes."""
        batch = {name: np.asarray(array) for name, array in batch.items()}
        with h5py.File(self.events) as events, h5py.File(self.tree) as tree:
            offsets, bounds = events["offsets_0"][:], tree["layer_offset"][:]
            firsts = offsets - np.arange(len(offsets))
            starts = np.r_[0, np.cumsum(1 + np.minimum(np.diff(bounds) - 1, NEGATIVES))[:-1]]
            for row in range(0, BATCH, 97):
                user = np.searchsorted(firsts, batch["example"][row], "right") - 1
                event = batch["example"][row] + user + 1
                items = events["values"][max(offsets[user], event - HISTORY) : event + 1]
                paths = np.pad([tree["travel"][item] for item in items], ((HISTORY + 1 - len(items), 0), (0, 0)))
                assert (batch["user"][row], batch["target"][row]) == (user + 1, items[-1])
                assert np.array_equal(batch["history"][row], paths[:-1, -1])
                assert "ancestors" not in batch or np.array_equal(batch["ancestors"][row], paths[:-1].T)
                assert np.array_equal(batch["nodes"][row, starts], paths[-1])
        for layer, nodes in enumerate(np.split(batch["nodes"], starts[1:], axis=1)):
            check_layer(nodes - bounds[layer] - 1, bounds[layer + 1] - bounds[layer], distinct=distinct)
        return {name: array.shape for name, array in batch.items()}


def stepping(batch_at: Callable[[int], Batch], total: int, steps: int) -> Work:
    """Each call goes on where the last one stopped, so that none finds its examples in the cache."""
    done = 0

    def work() -> Batch:
        nonlocal done
        for step in range(done, done + steps):
            batch = batch_at(step % total)
        done += steps
        return batch

    return work


def library(data: Data, steps: int, ancestors: bool) -> Work:
    from library import ts

    batches = ts.Batches(ts.Events.load(data.events), ts.Tree.load(data.tree), HISTORY, NEGATIVES, ancestors=ancestors)
    return stepping(batches.__getitem__, len(batches) - 1, steps)


class Tables:
    """What the peers prepare."""

    def __init__(self, data: Data) -> None:
        with h5py.File(data.events) as events, h5py.File(data.tree) as tree:
            values, offsets, self.user_ids = events["values"][:], events["offsets_0"][:], events["user_ids"][:]
            self.travel, self.layer, self.bounds = tree["travel"][:], tree["layer"][:], tree["layer_offset"][:]
        user = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        place = np.arange(len(values)) + HISTORY * (user + 1)
        self.items = np.full(place[-1] + 1, len(self.travel), np.int32)  # padding is an item whose path is all 0
        self.items[place] = values
        self.paths = np.pad(self.travel, ((0, 1), (0, 0)))
        self.leaves = self.paths[self.items, -1]
        events = np.delete(np.arange(len(values)), offsets[:-1])
        self.order = np.random.default_rng(0).permutation(len(events))
        events = events[self.order]
        self.start, self.user, self.target = place[events] - HISTORY, self.user_ids[user[events]], values[events]
        self.steps = len(events) // BATCH
        self.sizes = np.diff(self.bounds)
        self.negatives = np.minimum(self.sizes - 1, NEGATIVES)
        self.windows = sliding_window_view(self.leaves, HISTORY)

    def without_nodes(self, step: int) -> Batch:
        rows = slice(step * BATCH, (step + 1) * BATCH)
        history = self.windows[self.start[rows]]
        return {"example": self.order[rows], "user": self.user[rows], "target": self.target[rows], "history": history}


def with_numpy(data: Data, steps: int, ancestors: bool) -> Work:
    """Never draws the positive, but may draw a negative twice."""
    tables, random = Tables(data), np.random.Generator(np.random.SFC64(0))
    layer = np.repeat(np.arange(len(tables.sizes)), tables.negatives + 1)
    positives = np.flatnonzero(np.diff(layer, prepend=-1))
    others, first = (tables.sizes - 1).astype(np.float32)[layer], (tables.bounds[layer] + 1).astype(np.int32)
    item_windows = sliding_window_view(tables.items, HISTORY)

    def batch_at(step: int) -> Batch:
        batch = tables.without_nodes(step)
        path = tables.travel.take(batch["target"], 0)
        draws = random.random((BATCH, len(layer)), np.float32)
        draws *= others
        nodes = draws.astype(np.int32)
        nodes += first
        nodes += nodes >= path.take(layer, 1)
        nodes[:, positives] = path
        if ancestors:
            items = item_windows[tables.start[step * BATCH : (step + 1) * BATCH]]
            batch["ancestors"] = np.ascontiguousarray(tables.paths.take(items, 0).transpose(0, 2, 1))
        return batch | {"nodes": nodes}

    return stepping(batch_at, tables.steps, steps)


def with_pytorch(data: Data, steps: int) -> Work:
    """Distinct negatives, by Floyd's method on all layers at once."""
    import torch

    tables = Tables(data)
    travel, windows = torch.from_numpy(tables.travel), torch.from_numpy(tables.leaves).unfold(0, HISTORY, 1)
    order, start, user, target = map(torch.from_numpy, (tables.order, tables.start, tables.user, tables.target))
    layers, slot = len(tables.sizes), np.arange(NEGATIVES)[:, None]
    highest = torch.tensor((tables.sizes - 1 - tables.negatives + slot)[..., None], dtype=torch.int32)
    choices, first = (highest + 1).float(), torch.tensor(tables.bounds[:-1, None] + 1, dtype=torch.int32)
    columns = torch.tensor([k * layers + layer for layer, n in enumerate(tables.negatives) for k in range(n + 1)])

    def batch_at(step: int) -> Batch:
        rows = slice(step * BATCH, (step + 1) * BATCH)
        nodes = torch.empty((1 + NEGATIVES, layers, BATCH), dtype=torch.int32)
        nodes[0] = travel.index_select(0, target[rows]).T
        picks = nodes[1:].copy_(torch.rand(NEGATIVES, layers, BATCH).mul_(choices))
        for k in range(1, NEGATIVES):
            repeats = (picks[:k] - picks[k]).abs_().amin(0) == 0
            picks[k] += repeats * (highest[k] - picks[k])
        picks += first
        picks += picks >= nodes[0]
        batch = {"example": order[rows], "user": user[rows], "target": target[rows]}
        nodes = nodes.view(-1, BATCH).index_select(0, columns).T.contiguous()
        return batch | {"history": windows.index_select(0, start[rows]), "nodes": nodes}

    return stepping(batch_at, tables.steps, steps)


def with_paddle(data: Data, steps: int) -> Work:
    import paddle

    tables = Tables(data)
    travel, layer = paddle.to_tensor(tables.travel), paddle.to_tensor(tables.layer.reshape(-1, 1))
    options, int32 = (True, tables.negatives.tolist(), tables.bounds.tolist()), 2  # with positives

    def batch_at(step: int) -> Batch:
        batch = tables.without_nodes(step)
        targets, seed = paddle.to_tensor(batch["target"][:, None]), step + 1
        nodes, _, _ = paddle._C_ops.tdm_sampler(targets, travel, layer, *options, seed, int32)
        return batch | {"nodes": nodes}

    return stepping(batch_at, tables.steps, steps)


def resident_bytes() -> int:
    return 1024 * int(re.findall(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def first_batch(data: Data) -> Work:
    from library import ts

    ts.Events.load(data.events).save(data.events)  # so that the timed loading has checksums to check

    def work() -> dict[str, float]:
        started = time.perf_counter()
        events, tree = ts.Events.load(data.events), ts.Tree.load(data.tree)
        loaded, before = time.perf_counter(), resident_bytes()
        batches = ts.Batches(events, tree, HISTORY, NEGATIVES)
        batches[0]
        ended, added = time.perf_counter(), resident_bytes() - before
        return {"loading": loaded - started, "first": ended - loaded, "bytes": added / len(events)}

    return work


def with_growth(load: Work) -> Work:
    """Adds the bytes that the first load grows the process by. Later ones would count what malloc has kept."""
    start, tree = resident_bytes(), load()
    held = resident_bytes() - start
    del tree
    return lambda: (load(), held)


def load_tree(path: str) -> Work:
    from library import ts

    return with_growth(lambda: ts.Tree.load(path))


def read_tree(path: str) -> Work:
    def load() -> dict[str, Any]:
        with h5py.File(path) as file:
            return {name: file[name][:] for name in ("travel", "layer", "layer_offset")}

    return with_growth(load)


def held_tree(loaded: tuple[Any, int]) -> tuple[int, int]:
    """A digest of some paths, and the bytes that the tree holds."""
    tree, held = loaded
    return digest(tree["travel"][::997] if isinstance(tree, dict) else tree.paths(tree.item_ids[::997])), held


def side(
    name: str, prepare: Callable[..., Work], data: Data, steps: int, *more: object, environment: Any = "peers"
) -> Peer:
    check = partial(data.check, distinct=prepare is not with_numpy)
    return Peer(name, prepare, [data, steps, *more], summary=check, amount=steps * BATCH, environment=environment)


def against_peers(bench: Bench, data: Data) -> None:
    work, steps = "`Batches`, history 69, 19 layers, 6 negatives, one core", bench.size(1000, quick=300)
    ours = side("treeslice", library, data, steps, False)
    for target, peer in (
        (5, side("PyTorch", with_pytorch, data, steps // 5, environment="torch")),
        (3, side("NumPy, which may repeat negatives", with_numpy, data, steps // 3, False)),
        (25, side("Paddle with NumPy histories", with_paddle, data, steps // 25)),
    ):
        bench.race(work, ours, [peer], AtLeast(target), unit="example", published=True)
    ours, peer = side("treeslice", library, data, steps // 8, True), side("NumPy", with_numpy, data, steps // 12, True)
    bench.race(f"{work}, with the history's ancestors", ours, [peer], AtLeast(1.5), unit="example")


def at_full_size(bench: Bench, small: Data) -> None:
    events, items = bench.size(100_150_807, quick=10_000_000), bench.size(4_162_024, quick=500_000)
    work = f"`Batches` at Taobao's size, {events:,} events and {items:,} items, one core"
    if not bench.wants(work):
        return
    large = Data("large.h5", "large_tree.h5")
    large.make(events, items)
    [(_, found)] = bench.measure([Peer("treeslice", first_batch, [large], summary=dict)], repeats=2)
    bench.figure(f"{work}: loading and checking the files", found["loading"], "s")
    bench.figure(f"{work}: from there to the first batch", found["first"], "s", AtMost(3))
    allowed = 8 + 32 * items / events
    bench.figure("The same: memory beyond the events and the tree", found["bytes"], "bytes an event", AtMost(allowed))
    steps = bench.size(1000, quick=300)
    sides = [side("treeslice", library, data, steps, False) for data in (small, large)]
    (near, _), (far, _) = bench.measure(sides)
    bench.figure("The same: time for each example", far.median / far.amount * 1e9, "ns")
    bench.figure("The same: against the small case", far.median / near.median, "x", AtMost(1.3))


def loading(bench: Bench) -> None:
    items = bench.size(4_162_024, quick=1_000_000)
    work = f"`Tree.load`, {items / 1e6:.2g} M items, two threads"
    if not bench.wants(work):
        return
    treeslice("generate", "tree", "--items", items, "-o", "loaded.h5")
    ours = Peer("treeslice", load_tree, ["loaded.h5"], summary=held_tree, threads=2)
    peer = Peer("h5py, one thread, checking nothing", read_tree, ["loaded.h5"], summary=held_tree)
    (timing, (paths, held)), (their_timing, (their_paths, their_held)) = bench.measure([ours, peer])
    assert paths == their_paths, f"{work}: the sides disagree"
    bench.add(Row(work, timing, their_timing, None, ""))
    bench.figure("The same: memory that the tree holds", held / 1e6, "MB")
    bench.figure("The same: memory that the arrays hold", their_held / 1e6, "MB")


def races(bench: Bench) -> None:
    small = Data("small.h5", "small_tree.h5")
    small.make(bench.size(7_700_000, quick=2_000_000), 320_000)
    against_peers(bench, small)
    at_full_size(bench, small)
    loading(bench)
