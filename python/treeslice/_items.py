"""The items that a tree is built of or grows by, from vectors or from events."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import Array, integers, numbers
from ._events import Events
from ._ids import Ids


class Items(NamedTuple):
    table: tuple[int, Array | None, Array | None, Array | None, Array | None]  # count, ids, categories, counts, vectors
    ids: Ids

    @classmethod
    def of_events(cls, events: Events) -> "Items":
        if events.item_ids is None:
            raise ValueError("the events have no item_ids")
        weights = None if events.item_counts is None else events.item_counts.astype(np.float64)
        return cls((len(events.item_ids), events.item_ids, events.item_categories, weights, None), events._items)

    @classmethod
    def of_vectors(
        cls, vectors: ArrayLike, ids: ArrayLike | Events | None, counts: ArrayLike | Events | None
    ) -> "Items":
        matrix = numbers("vectors", vectors, np.float32, 2)
        known = Ids()
        if isinstance(ids, Events):
            (_, listed, _, weights, _), known = cls.of_events(ids)
        else:
            listed, weights = None if ids is None else integers("ids", ids, 1), None
        if isinstance(counts, Events):
            source = cls.of_events(counts)
            known.joined(source.ids, "ids and counts")
            known = known if isinstance(ids, Events) else source.ids
            weights = _core.items_count((len(matrix), listed, None, None, None), source.table)
        elif counts is not None:
            weights = numbers("counts", counts, np.float64, 1)
        return cls((len(matrix), listed, None, weights, matrix), known)
