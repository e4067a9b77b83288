from collections.abc import Callable
from typing import Any, TypeAlias

from ._arguments import Array

_Handle: TypeAlias = object
_Ragged: TypeAlias = tuple[Array, Array]
_Items: TypeAlias = tuple[int, Array | None, Array | None, Array | None, Array | None]
_Events: TypeAlias = tuple[_Ragged, Array | None, str | None, Array | None, Array | None]
_Ids: TypeAlias = tuple[int, Array | None, bytes | None, Array | None]
_Score: TypeAlias = Callable[[Array, Array], Array]

version: str

def tree_create(
    items: int,
    ids: int,
    travel: Array,
    read: Callable[[int, int], None] | None,
    layer: Array,
    layer_offset: Array,
    item_ids: Array | None,
    weights: Array | None,
    codes: Array | None,
    embeddings: Array | None,
    mean_squared_distance: Array | None,
    root_id: int,
    branch: int,
    /,
) -> _Handle: ...
def tree_describe(tree: _Handle, /) -> dict[str, Any]: ...
def tree_travel(tree: _Handle, /) -> Array: ...
def items_count(items: _Items, source: _Items, /) -> Array: ...
def tree_build(items: _Items, by_vector: bool, branch: Array, /) -> _Handle: ...
def tree_insert(
    tree: _Handle, items: _Items, by_vector: bool, max_children: int, reweight: bool, /
) -> tuple[_Handle, Array, dict[str, Any]]: ...
def tree_reassign(tree: _Handle, model: _Items | _Score, gap: int, /) -> tuple[_Handle, dict[str, Any]]: ...
def tree_map(tree: _Handle, items: Array, layer: int, /) -> Array: ...
def tree_ancestors(tree: _Handle, nodes: Array, layer: int, /) -> Array: ...
def tree_paths(tree: _Handle, items: Array, digits: bool, /) -> Array: ...
def tree_children(tree: _Handle, nodes: Array, /) -> Array: ...
def tree_search(
    tree: _Handle,
    model: Array | _Score,
    queries: int,
    top: int,
    beam: int,
    exclude: _Ragged | None,
    by_distance: bool,
    block: int,
    /,
) -> tuple[Array, Array]: ...
def judge(items: Array, top: int, truth: _Ragged, /) -> dict[str, float]: ...
def sampler_create(
    tree: _Handle, negatives: Array, weighted: bool, fit: bool, positive: bool, skipped_layers: int, /
) -> tuple[_Handle, Array, Array]: ...
def sample(sampler: _Handle, items: Array, seed: int, epoch: int, first_position: int, /) -> Array: ...
def batches_create(
    events: _Events,
    sampler: _Handle,
    history: int,
    min_history: int,
    batch_size: int,
    seed: int,
    shuffle: bool,
    ancestors: bool,
    rank: int,
    world_size: int,
    /,
) -> tuple[_Handle, int, int]: ...
def batches_fill(batches: _Handle, epoch: int, step: int, /) -> dict[str, Array]: ...
def events_from_rows(
    user: Array, item: Array, time: Array | None, category: Array | None, time_unit: str | None, /
) -> tuple[Any, ...]: ...
def events_from_arrow(
    stream: object,
    user: str,
    item: str,
    time: str | None,
    category: str | None,
    time_unit: str | None,
    time_format: str | None,
    text: str | None,
    missing: str | None,
    /,
) -> tuple[Any, ...]: ...
def events_split(
    events: _Events, last: int, at: str | None, users: int, seed: int, history: int, /
) -> tuple[tuple[_Ragged, Array | None, Array | None], tuple[Array, _Ragged, _Ragged, _Ragged]]: ...
def events_merge(
    first: tuple[_Events, _Ids, _Ids, _Ids, Array | None], second: tuple[_Events, _Ids, _Ids, _Ids, Array | None], /
) -> tuple[Any, ...]: ...
def ids_match(first: _Ids, second: _Ids, /) -> Array: ...
def ragged_check(ragged: _Ragged, /) -> None: ...
def ragged_pad(ragged: _Ragged, length: int, /) -> Array: ...
def crc32(data: Array | bytes, before: int = 0, /) -> int: ...
