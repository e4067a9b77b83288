"""Trees of items: building and changing them, drawing samples, looking up nodes, and beam search."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias, overload

import h5py
import numpy as np
from numpy.typing import ArrayLike

from . import _core, _files
from ._arguments import EPOCH_MAX, INT64_MAX, SEED_MAX, Array, counts, flag, instance, integers, numbers, whole
from ._events import Events
from ._files import Origin, Path
from ._ids import Ids
from ._items import Items
from ._ragged import ItemLists, Ragged, checked

Score: TypeAlias = Callable[[Array, Array], ArrayLike]

_BY_NODE = ("weights", "codes", "embeddings", "mean_squared_distance")


def _is_tree(group: h5py.Group) -> bool:
    return ("travel" in group) + ("layer" in group) + ("layer_offset" in group or "layer_offset_lod" in group) >= 2


def _returning_float32(score: Score) -> Callable[[Array, Array], Array]:
    return lambda first, nodes: numbers("the result of score", score(first, nodes), np.float32)


class Tree:
    """A tree with an item in each leaf. A tree never changes: methods that would change it return a new one.

    Make one with `load`, `kmeans`, `by_category` or `from_arrays`. Layers count from 1, below the root, and node id 0
    is padding. A node's *row* is 0 for the root, and otherwise 1 + its position in `layer`. In a tree that treeslice
    built, a node's id is its row, so a model's table has `tree.nodes + 1` rows.
    """

    report: dict[str, Any]
    """What `insert` or `reassign` did to make this tree; otherwise empty."""
    start_rows: Array | None
    """After `insert`: for each new row, the old one to copy its trained values from."""

    _handle: object
    _own: dict[str, Any]
    _items: Ids
    _origin: Origin | None
    _last_sampler: tuple[object, Any]

    def __init__(self) -> None:
        raise TypeError("make a Tree with Tree.load, kmeans, by_category or from_arrays")

    @classmethod
    def _of(cls, handle: object) -> "Tree":
        tree = cls.__new__(cls)
        tree._handle, tree._own = handle, _core.tree_describe(handle)
        tree._items, tree._origin, tree._last_sampler = Ids(tree._own["item_ids"]), None, (None, None)
        tree.report, tree.start_rows = {}, None
        return tree

    def _named(self, first: Ids, second: Ids, both: str) -> "Tree":
        named = first.text is not None or second.text is not None
        self._items = first.extended(second, self.item_ids if named else self._own["item_ids"], both)
        return self

    @classmethod
    def from_arrays(
        cls,
        travel: ArrayLike,
        layer: ArrayLike,
        layer_offset: ArrayLike,
        *,
        item_ids: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        codes: ArrayLike | None = None,
        embeddings: ArrayLike | None = None,
        mean_squared_distance: ArrayLike | None = None,
        root_id: int = 0,
        branch: int | None = None,
    ) -> "Tree":
        """Checks and copies the arrays of a tree's file, which are Paddle's.

        `travel` has each item's node in each layer, or 0. `layer` lists the nodes below the root, and `layer_offset`
        says where each layer starts in it. Without `item_ids`, an item is its row of `travel`. `weights`, `codes` and
        `embeddings` have a row for each node.
        """
        return cls._create(
            integers("travel", travel, narrow=True),
            layer,
            layer_offset,
            root_id,
            branch,
            item_ids=item_ids,
            weights=weights,
            codes=codes,
            embeddings=embeddings,
            mean_squared_distance=mean_squared_distance,
        )

    @classmethod
    def _create(
        cls,
        travel: Array | _files.Rows,
        layer: ArrayLike,
        offsets: ArrayLike,
        root_id: int,
        branch: int | None,
        *,
        item_ids: ArrayLike | None,
        weights: ArrayLike | None,
        codes: ArrayLike | None,
        embeddings: ArrayLike | None,
        mean_squared_distance: ArrayLike | None,
    ) -> "Tree":
        if len(travel.shape) not in (1, 2):
            raise ValueError(f"travel: is {len(travel.shape)}-D, but must have a row of nodes for each item")
        held, read = (travel.buffer, travel.read) if isinstance(travel, _files.Rows) else (travel, None)
        spread = mean_squared_distance
        handle = _core.tree_create(
            travel.shape[0],
            math.prod(travel.shape),
            held,
            read,
            integers("layer", layer, narrow=True),
            integers("layer_offset", offsets).copy(),
            None if item_ids is None else integers("item_ids", item_ids),
            None if weights is None else numbers("weights", weights, np.float64, 1),
            None if codes is None else integers("codes", codes, 1),
            None if embeddings is None else numbers("embeddings", embeddings, np.float32, 2),
            None if spread is None else numbers("mean_squared_distance", spread, np.float64, 1),
            whole("root_id", root_id, -INT64_MAX),
            0 if branch is None else whole("branch", branch),
        )
        return cls._of(handle)

    @classmethod
    def load(cls, path: Path) -> "Tree":
        """Reads a tree that the program or `save` wrote, and checks its checksums. `path` may be "FILE:/group"."""
        with _files.reading(path, _is_tree, "a tree") as source:
            old_name = "layer_offset_lod" in source and "layer_offset" not in source
            with source.rows("travel") as travel:
                tree = cls._create(
                    travel,
                    source.array("layer"),
                    source.array("layer_offset_lod" if old_name else "layer_offset"),
                    source.attribute("root_id", 0),
                    source.attribute("branch"),
                    **{name: source.optional(name) for name in ("item_ids", *_BY_NODE)},
                )
            tree._items = Ids.read(source, "item", tree._own["item_ids"])
            tree.start_rows = source.optional("start_rows")
            tree._origin = source.origin()
        return tree

    @classmethod
    def kmeans(
        cls,
        vectors: ArrayLike,
        ids: ArrayLike | Events | None = None,
        branch: int | Sequence[int] = 2,
        *,
        counts: ArrayLike | Events | None = None,
    ) -> "Tree":
        """`tree build --method kmeans`: a balanced tree in which similar vectors lie close together.

        ids: the item of each row of `vectors`, or events whose `item_ids` they follow. Without it, an item is its row.
        branch: the most children of a node, or one number for each layer from the top, of which the last repeats.
        counts: each row's weight, or the events to count. Events given as `ids` are counted; otherwise a weight is 1.
        """
        return cls._build(Items.of_vectors(vectors, ids, counts), True, branch)

    @classmethod
    def by_category(cls, events: Events, branch: int | Sequence[int] = 2) -> "Tree":
        """`tree build --method category`: a balanced tree of the items in order of category, weighted by count."""
        return cls._build(Items.of_events(instance("events", events, Events)), False, branch)

    @classmethod
    def _build(cls, items: Items, by_vector: bool, branch: int | Sequence[int]) -> "Tree":
        return cls._of(_core.tree_build(items.table, by_vector, counts("branch", branch)))._named(items.ids, Ids(), "")

    def insert(
        self,
        vectors: ArrayLike | Events,
        ids: ArrayLike | Events | None = None,
        *,
        counts: ArrayLike | Events | None = None,
        max_children: int | None = None,
        reweight: bool = False,
    ) -> "Tree":
        """`tree insert`: a tree with leaves for the items that this one lacks, beside the old items most like them.

        The first three arguments are as for `kmeans`; with events alone, items are placed by category. Old nodes keep
        their ids and rows, so a trained table grows by `table[grown.start_rows]`. `grown.report` has `added`,
        `unrelated` (new items of a new category) and `drift` (the share of the items that would have to move to balance
        the tree). `max_children` limits a parent that takes a leaf. With `reweight`, old items take their counts as
        weights too.
        """
        if isinstance(vectors, Events):
            if ids is not None or counts is not None:
                raise TypeError("events have their own ids and counts")
            items = Items.of_events(vectors)
        else:
            items = Items.of_vectors(vectors, ids, counts)
        both = "the tree and the new items"
        self._items.joined(items.ids, both)
        most = 0 if max_children is None else whole("max_children", max_children, 1)
        by_vector, reweight = not isinstance(vectors, Events), flag("reweight", reweight)
        handle, rows, report = _core.tree_insert(self._handle, items.table, by_vector, most, reweight)
        grown = self._of(handle)._named(self._items, items.ids, both)
        grown.report, grown.start_rows = report, rows[: report["added"]]
        return grown

    def reassign(
        self, score: Score | ArrayLike, ids: ArrayLike | Events | None = None, *, gap: int | None = None
    ) -> "Tree":
        """`tree reassign`, JTM's tree learning: the same nodes, with the items on the leaves that a model prefers.

        `score(item, node)` gets two equally long int64 arrays, and returns for each pair the node's score summed over
        the item's examples. For a dot-product model, pass a matrix of each item's summed queries instead, with `ids` as
        for `kmeans`. `gap` layers are decided at a time. The result's `report` has the objective `before` and `after`,
        and how many items `moved`.
        """
        layers = 0 if gap is None else whole("gap", gap, 1)
        if callable(score):
            if ids is not None:
                raise TypeError("ids names the rows of a matrix, but score is a function")
            handle, report = _core.tree_reassign(self._handle, _returning_float32(score), layers)
        else:
            items = Items.of_vectors(score, ids, None)
            self._items.joined(items.ids, "the tree and the queries")
            handle, report = _core.tree_reassign(self._handle, items.table, layers)
        learnt = self._of(handle)
        learnt._items, learnt.report = self._items, report
        return learnt

    def with_embeddings(self, embeddings: ArrayLike) -> "Tree":
        """The same tree with a model's embeddings, a row for each node, for `search`, `reassign` or `save`."""
        table = numbers("embeddings", embeddings, np.float32, 2)
        return _restore(self._arrays() | {"embeddings": table, "mean_squared_distance": None}, self._items, None, {})

    def save(self, path: Path, *, compress: bool = False) -> None:
        """Writes the file that `tree build` would. An earlier file is replaced at once, and keeps its permissions."""
        datasets = self._arrays() | {"item_names": self._items.text, "start_rows": self.start_rows}
        attributes = {name: datasets.pop(name) for name in ("root_id", "branch")}
        attributes["item_numbering"] = self._items.numbering
        _files.save(path, "tree", datasets, attributes, flag("compress", compress))

    def _sampler(self, negatives: Any, weighted: bool, start_layer: int, fit: bool, positive: bool) -> Any:
        """The handle and the columns. The last is kept, because a weighted one takes a pass over the tree."""
        asked = counts("negatives", negatives)
        flags = flag("weighted", weighted), flag("fit", fit), flag("positive", positive)
        skipped = whole("start_layer", start_layer, 1) - 1
        key, sampler = self._last_sampler
        if key != (wanted := (asked.tobytes(), flags, skipped)):
            sampler = _core.sampler_create(self._handle, asked, *flags, skipped)
            self._last_sampler = wanted, sampler
        return sampler

    def sample(
        self,
        items: ArrayLike,
        negatives: int | Sequence[int],
        seed: int = 0,
        epoch: int = 0,
        first_position: int = 0,
        *,
        weighted: bool = False,
        start_layer: int = 1,
        fit: bool = False,
        positive: bool = True,
    ) -> Array:
        """The `out` of `treeslice sample`: a row for each item, with its node and then negatives in each layer.

        `negatives` is one count, which is capped where a layer is too small, or one for each layer, which `fit` caps.
        Item i is drawn for at position `first_position + i`, so pass the number of items so far to draw anew in each
        call.
        """
        sampler, *_ = self._sampler(negatives, weighted, start_layer, fit, positive)
        given = integers("items", items)
        key = (
            whole("seed", seed, 0, SEED_MAX),
            whole("epoch", epoch, 0, EPOCH_MAX),
            whole("first_position", first_position),
        )
        return self._rows(_core.sample(sampler, given, *key), given)

    def columns(
        self,
        negatives: int | Sequence[int],
        *,
        weighted: bool = False,
        start_layer: int = 1,
        fit: bool = False,
        positive: bool = True,
    ) -> tuple[Array, Array]:
        """For each column of `sample`, its layer, and 1 if it holds the positive."""
        _, layers, labels = self._sampler(negatives, weighted, start_layer, fit, positive)
        return layers.copy(), labels.copy()

    def _check_numbering(self, name: str, lists: object) -> None:
        if isinstance(lists, ItemLists):
            self._items.joined(lists.ids, f"the tree and {name}")

    def _rows(self, found: Array, given: Array) -> Array:
        return found.reshape(given.shape + found.shape[1:]).astype(self.layer.dtype, copy=False)

    @overload
    def leaves(self, items: Ragged) -> Ragged: ...
    @overload
    def leaves(self, items: ArrayLike) -> Array: ...
    def leaves(self, items: Ragged | ArrayLike) -> Ragged | Array:
        """Each item's leaf, in the same shape. `tree.leaves(test.history).padded(n)` is like a batch's `history`."""
        if isinstance(items, Ragged):
            self._check_numbering("items", items)
            return Ragged(self.leaves(items.values), items.offsets)
        given = integers("items", items)
        return self._rows(_core.tree_map(self._handle, given, 0), given)

    def paths(self, items: ArrayLike, *, digits: bool = False) -> Array:
        """`tree map --layer all`: each item's node in every layer, along a new last axis, with 0 for padding.

        With `digits` they are semantic ids: each node is counted among its siblings from 0, and padding is -1.
        """
        given = integers("items", items)
        return self._rows(_core.tree_paths(self._handle, given, flag("digits", digits)), given)

    def ancestors(self, nodes: ArrayLike, layer: int) -> Array:
        """Each node's ancestor in `layer`: itself if it is in that layer, and 0 if it is above it or is padding."""
        given = integers("nodes", nodes)
        return self._rows(_core.tree_ancestors(self._handle, given, whole("layer", layer, 1)), given)

    def children(self, nodes: ArrayLike) -> Array:
        """Each node's children, along a new last axis and padded with 0. The root is `root_id`."""
        given = integers("nodes", nodes)
        return self._rows(_core.tree_children(self._handle, given), given)

    def search(
        self,
        score: Score | ArrayLike,
        queries: int | None = None,
        top: int = 10,
        beam: int | None = None,
        exclude: Ragged | None = None,
        *,
        metric: Literal["dot", "distance"] = "dot",
        block: int = 256,
    ) -> tuple[Array, Array]:
        """Beam search, as `retrieve` does it. Returns [queries, top] items, the best first or -1, and their scores.

        `score(query, node)` gets two equally long int64 arrays and returns a float for each pair, higher for better. It
        is called once a layer for every `block` of the `queries`. Or `score` is a matrix with a row for each query,
        which is compared with the tree's embeddings by `metric`. `beam` nodes are kept in each layer, by default `top`.
        `exclude` has for each query the items to leave out.
        """
        if instance("metric", metric, str) not in ("dot", "distance"):
            raise ValueError(f"metric is {metric!r}, but must be 'dot' or 'distance'")
        self._check_numbering("exclude", exclude)
        model: Any
        if callable(score):
            if metric != "dot":
                raise TypeError("metric compares the rows of a matrix, but score is a function, whose highest wins")
            if queries is None:
                raise TypeError("score is a function, so give the number of queries")
            model = _returning_float32(score)
        else:
            model = numbers("score", score, np.float32, 2)
            queries = len(model) if queries is None else queries
        return _core.tree_search(
            self._handle,
            model,
            whole("queries", queries),
            whole("top", top, 1, 2**24),
            whole("beam", top if beam is None else beam, 1),
            None if exclude is None else checked("exclude", exclude),
            metric == "distance",
            whole("block", block, 1),
        )

    def _arrays(self) -> dict[str, Any]:
        """The arguments of from_arrays."""
        arrays = {name: self._own[name] for name in ("layer", "layer_offset", "item_ids", *_BY_NODE, "root_id")}
        return arrays | {"travel": self.travel, "embeddings": self.embeddings, "branch": self.branch}

    def __reduce__(self) -> tuple[Any, ...]:
        if self._origin:
            return _reload, (self._origin,)
        return _restore, (self._arrays(), self._items, self.start_rows, self.report)

    def __repr__(self) -> str:
        return f"<treeslice.Tree: {self.items} items, {self.layers} layers, {self.nodes} nodes>"

    @property
    def items(self) -> int:
        """The number of items."""
        return int(self._own["items"])

    @property
    def layers(self) -> int:
        """The number of layers below the root."""
        return len(self.layer_offset) - 1

    @property
    def nodes(self) -> int:
        """The number of nodes below the root."""
        return len(self.layer)

    @property
    def root_id(self) -> int:
        """The root's id."""
        return int(self._own["root_id"])

    @property
    def branch(self) -> int | None:
        """The most children that a node has, if that is known."""
        return int(self._own["branch"]) or None

    @property
    def fingerprint(self) -> int:
        """The `tree_fingerprint` that `info` shows and samples record."""
        return int(self._own["fingerprint"])

    @property
    def layer(self) -> Array:
        """The ids of the nodes below the root, layer after layer."""
        return self._own["layer"]

    @property
    def layer_offset(self) -> Array:
        """Where each layer starts in `layer`, and then where the last ends."""
        return self._own["layer_offset"]

    @property
    def travel(self) -> Array:
        """A new array of the path of each of `item_ids`."""
        return _core.tree_travel(self._handle)

    @property
    def item_ids(self) -> Array:
        """The items' ids."""
        return np.arange(self.items) if self._own["item_ids"] is None else self._own["item_ids"]

    @property
    def item_names(self) -> Array | None:
        """For text ids, the text of each of `item_ids`."""
        return self._items.names

    @property
    def weights(self) -> Array | None:
        """Each row's weight."""
        return self._own["weights"]

    @property
    def embeddings(self) -> Array | None:
        """Each row's embedding."""
        flat = self._own["embeddings"]
        return None if flat is None else flat.reshape(self.nodes + 1, -1)


def _restore(arrays: dict[str, Any], items: Ids, start_rows: Array | None, report: dict[str, Any]) -> Tree:
    tree = Tree.from_arrays(**arrays)
    tree._items, tree.start_rows, tree.report = items, start_rows, report
    return tree


def _reload(origin: Origin) -> Tree:
    tree = Tree.load(origin.path)
    origin.confirm(tree._origin)
    return tree
