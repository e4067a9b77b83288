"""Training batches, trees and beam search for tree-based recommenders, with the same results as the treeslice program.

    train, test = ts.Events.load("events.h5").split(last=1)
    tree = ts.Tree.by_category(train)
    for batch in ts.Batches(train, tree, history=69, negatives=6):
        ...

Calls release the GIL, and threads may share every object. A bad argument raises ValueError or TypeError.
"""

from . import _core
from ._batches import Batches
from ._events import Events, HeldOut
from ._ragged import Ragged, metrics
from ._tree import Tree

__all__ = ["Batches", "Events", "HeldOut", "Ragged", "Tree", "metrics"]
__version__: str = _core.version
