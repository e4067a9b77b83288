"""Training batches, made when they are asked for."""

import ctypes
import multiprocessing.context
import multiprocessing.sharedctypes
import os
from collections.abc import Iterator, Sequence
from typing import Any

from . import _core
from ._arguments import EPOCH_MAX, INT64_MAX, SEED_MAX, Array, counts, flag, instance, whole
from ._events import Events
from ._tree import Tree


class _Epoch:
    """A number that worker processes see change, since persistent ones are never sent the object again.

    A process that sets it gets one of its own, so ranks that were started from one parent do not disturb each other.
    """

    def __init__(self, value: int = 0) -> None:
        self.cell, self.owner = multiprocessing.sharedctypes.RawValue(ctypes.c_uint32, value), os.getpid()

    def set(self, value: int) -> None:
        if self.owner == os.getpid():
            self.cell.value = value
        else:
            vars(self).update(vars(_Epoch(value)))

    def __reduce_ex__(self, protocol: Any) -> Any:
        if multiprocessing.context.get_spawning_popen() is None:
            return _Epoch, (self.cell.value,)
        return super().__reduce_ex__(protocol)


class Batches:
    """An epoch of training examples with their negatives: `len(batches)` steps, each a dict of fresh NumPy arrays.

    example [b]: the example's row in what `windows` would write.
    user, target [b]: ids, as in the events.
    history [b, history]: the earlier items' leaves, oldest first, padded on the left with 0.
    nodes [b, width]: row `example` of `sample` on the targets, with this seed and epoch.
    ancestors [b, layers, history]: if asked for, the history's nodes in each layer.

    Every event with `min_history` before it is a target. `negatives`, `weighted`, `start_layer` and `fit` are as for
    `Tree.sample`. `batch_size` is that of one rank. Every rank has the same number of steps, none of them empty, and
    together they hold each example once. A step depends only on the data, the options, the epoch and its index.

    Loop over it as it is, or pass it to PyTorch's `DataLoader(batches, batch_size=None)`.
    """

    column_layer: Array
    """The layer of each column of `nodes`."""
    column_label: Array
    """1 for each column of `nodes` that holds a positive, and otherwise 0."""
    examples: int
    """How many examples an epoch has, over all ranks."""

    def __init__(
        self,
        events: Events,
        tree: Tree,
        history: int = 69,
        negatives: int | Sequence[int] = 6,
        batch_size: int = 1024,
        seed: int = 0,
        min_history: int = 1,
        shuffle: bool = True,
        ancestors: bool = False,
        weighted: bool = False,
        rank: int = 0,
        world_size: int = 1,
        *,
        start_layer: int = 1,
        fit: bool = False,
    ) -> None:
        self._events, self._tree = instance("events", events, Events), instance("tree", tree, Tree)
        self._sampling = counts("negatives", negatives), weighted, start_layer, fit, True
        self._batching = (
            whole("history", history, 1),
            whole("min_history", min_history),
            whole("batch_size", batch_size, 1),
            whole("seed", seed, 0, SEED_MAX),
            flag("shuffle", shuffle),
            flag("ancestors", ancestors),
            whole("rank", rank),
            whole("world_size", world_size, 1),
        )
        self._epoch = _Epoch()
        events._items.joined(tree._items, "the events and the tree")
        self._prepare()

    def _prepare(self) -> None:
        sampler, layers, labels = self._tree._sampler(*self._sampling)
        self.column_layer, self.column_label = layers.copy(), labels.copy()
        self._handle, self._steps, self.examples = _core.batches_create(self._events._plain(), sampler, *self._batching)

    @property
    def epoch(self) -> int:
        """The epoch that `set_epoch` last set; at first 0."""
        return int(self._epoch.cell.value)

    def set_epoch(self, epoch: int) -> None:
        """Chooses the order and the negatives. Call it before each epoch; a DataLoader's workers follow it."""
        self._epoch.set(whole("epoch", epoch, 0, EPOCH_MAX))

    def __len__(self) -> int:
        return self._steps

    def __getitem__(self, step: int) -> dict[str, Array]:
        index = whole("step", step, -INT64_MAX)
        if not -self._steps <= index < self._steps:
            raise IndexError(f"step is {index}, but an epoch has {self._steps}")
        return _core.batches_fill(self._handle, self.epoch, index % self._steps)

    def __iter__(self) -> Iterator[dict[str, Array]]:
        epoch = self.epoch
        return (_core.batches_fill(self._handle, epoch, step) for step in range(self._steps))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_handle"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._prepare()

    def __repr__(self) -> str:
        return f"<treeslice.Batches: {self.examples} examples in {self._steps} steps, epoch {self.epoch}>"
