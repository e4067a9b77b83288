"""Lists of unequal length, and judging retrieved items against them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import Array, integers, whole
from ._ids import Ids


class Ragged(NamedTuple):
    """Lists of integers, end to end: list i is `values[offsets[i] : offsets[i + 1]]`."""

    values: Array
    offsets: Array

    @classmethod
    def from_lists(cls, lists: Iterable[ArrayLike]) -> "Ragged":
        """Joins lists or arrays, such as [[3, 1], [], [7]]."""
        arrays = [integers("lists", each, 1) for each in lists]
        return cls(np.concatenate([np.empty(0, np.int64), *arrays]), np.cumsum([0, *map(len, arrays)]))

    def padded(self, length: int) -> Array:
        """The last `length` values of each list, as a row padded on the left with 0, like a batch's `history`."""
        return _core.ragged_pad(checked("ragged", self), whole("length", length, 1, 2**31 - 1))


class ItemLists(Ragged):
    """Lists that know how their items are numbered, so that a tree of another numbering can refuse them."""

    ids = Ids()

    @classmethod
    def of(cls, pair: tuple[Array, Array], ids: Ids) -> "ItemLists":
        lists = cls(*pair)
        lists.ids = ids
        return lists


def checked(name: str, pair: object) -> Ragged:
    """The offsets are copied, so that a scoring function cannot change them after C has checked them."""
    if not isinstance(pair, tuple) or len(pair) != 2:
        raise TypeError(f"{name} must be Ragged, not {type(pair).__name__}; Ragged.from_lists makes one")
    return Ragged(integers(f"{name}.values", pair[0], 1, narrow=True), integers(f"{name}.offsets", pair[1], 1).copy())


def metrics(items: ArrayLike, truth: Ragged) -> dict[str, float]:
    """The mean `recall`, `precision`, `hit_rate` and `ndcg` of the items that a search found, as `retrieve` gives them.

    `items` has a row for each list of `truth`, the best first, and -1 is padding. Empty lists are left out of the
    means.
    """
    found = integers("items", items, 2)
    return _core.judge(found, found.shape[1], checked("truth", truth))
