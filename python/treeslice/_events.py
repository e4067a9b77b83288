"""Each user's items in time order."""

import datetime
import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import ArrayLike

from . import _core, _files
from ._arguments import SEED_MAX, Array, flag, frozen, instance, integers, whole
from ._files import Origin, Path, Source
from ._ids import Ids
from ._ragged import ItemLists, Ragged


class HeldOut(NamedTuple):
    """The test users of a split, with a list of item ids for each."""

    user: Array
    history: Ragged
    """The last items before the cut."""
    truth: Ragged
    """The items after the cut."""
    seen: Ragged
    """All the items before the cut."""


def _is_events(group: h5py.Group) -> bool:
    return "values" in group and any(f"{form}_0" in group for form in ("offsets", "lengths", "absolute"))


def _to_the_second(moments: Any) -> Any:
    """NumPy's dates in seconds or a finer unit, since it writes a year or a month as no date is written."""
    return moments.astype(np.result_type(moments.dtype, "M8[s]"))


def _used_columns(names: Iterable[str | None], present: Iterable[str]) -> list[str] | None:
    """None if one is missing, so that all columns are passed on and the message can list them."""
    used = list(dict.fromkeys(name for name in names if name is not None))
    return used if set(used) <= set(present) else None


def _read_list(source: Source, name: str, count: int, noun: str) -> Array | None:
    if name not in source:
        return None
    values = integers(name, source.array(name), 1)
    if len(values) != count:
        raise ValueError(f"{name}: has {len(values)} entries, but there are {count} {noun}")
    return frozen(values)


def _read_sequences(source: Source) -> Ragged:
    if any(f"{form}_1" in source for form in ("offsets", "lengths", "absolute")):
        raise ValueError("has several levels, but events have one, a sequence for each user")
    name = next(name for name in ("offsets_0", "absolute_0", "lengths_0") if name in source)
    level = integers(name, source.array(name), 1)
    offsets = np.concatenate([[0], np.cumsum(level)]) if name == "lengths_0" else level
    sequences = Ragged(frozen(integers("values", source.array("values"), 1, narrow=True)), frozen(offsets))
    _core.ragged_check(sequences)
    return sequences


class Events:
    """Each user's items in time order, as `treeslice import` writes them. Events never change.

    Make them with `load`, `from_arrow`, `from_parquet` or `from_arrays`. An array that they lack is None.
    """

    _sequences: Ragged
    _times: Array | None
    _unit: str | None
    _users: Ids
    _items: Ids
    _categories: Ids
    _item_counts: Array | None
    _item_categories: Array | None
    _origin: Origin | None = None
    _recipe: tuple[Callable[..., "Events"], tuple[Any, ...]] | None = None  # makes them again from a file

    def __init__(self) -> None:
        raise TypeError("make Events with Events.load, from_arrow, from_parquet or from_arrays")

    @classmethod
    def load(cls, path: Path) -> "Events":
        """Reads what `import` or `save` wrote, and checks its checksums. `path` may be "FILE:/group"."""
        with _files.reading(path, _is_events, "events") as source:
            sequences = _read_sequences(source)
            times = _read_list(source, "times", len(sequences.values), "events")
            users = Ids.read(source, "user", _read_list(source, "user_ids", len(sequences.offsets) - 1, "users"))
            items = Ids.read(source, "item", source.optional("item_ids"))
            count = 0 if items.numbers is None else len(items.numbers)
            events = _assemble(
                sequences,
                times,
                None if times is None else instance("unit", source.attribute("unit", "s", of="times"), str),
                users,
                items,
                Ids.read(source, "category", None),
                _read_list(source, "item_counts", count, "item_ids"),
                _read_list(source, "item_categories", count, "item_ids"),
            )
            events._origin = source.origin()
        events._recipe = _reload, (events._origin,)
        return events

    @classmethod
    def from_arrow(
        cls,
        frame: Any,
        user: str,
        item: str,
        time: str | None = None,
        category: str | None = None,
        *,
        time_unit: str | None = None,
        time_format: str | None = None,
        text: str | None = None,
        missing: str | None = None,
    ) -> "Events":
        """`import` of the named columns of a table from pandas, Polars, DuckDB, pyarrow or another Arrow library.

        Ids are whole numbers or text, and times are timestamps, dates, numbers or ISO 8601 text. Without `time`,
        events keep the rows' order. A null is an error that names its row, counted from 0, except in `category`. The
        other options are those of `import`, as in `time_unit="ms"` or `text="user,item"`.
        """
        if not hasattr(type(frame), "__arrow_c_stream__"):
            raise TypeError(f"frame must be a table with __arrow_c_stream__, not {type(frame).__name__}")
        if text is not None and not set(instance("text", text, str).split(",")) <= {"user", "item", "category"}:
            raise ValueError(f"text is {text!r}, but takes user, item and category, with commas between")
        names = instance("user", user, str), instance("item", item, str), time, category
        if hasattr(frame, "iloc") and (used := _used_columns(names, getattr(frame, "columns", ()))):
            frame = frame[used]  # pandas would convert every column, and fail on one of mixed types
        return _imported(
            _core.events_from_arrow(frame.__arrow_c_stream__(), *names, time_unit, time_format, text, missing)
        )

    @classmethod
    def from_parquet(
        cls,
        path: Path,
        user: str,
        item: str,
        time: str | None = None,
        category: str | None = None,
        **options: str | None,
    ) -> "Events":
        """`from_arrow` of a Parquet file, or of a folder's files in the order of their names. It needs pyarrow."""
        try:
            import pyarrow.dataset
            import pyarrow.fs
        except ImportError as error:
            raise ImportError("from_parquet needs pyarrow: pip install pyarrow") from error
        dataset = pyarrow.dataset.dataset(
            os.path.abspath(path), format="parquet", partitioning="hive", filesystem=pyarrow.fs.LocalFileSystem()
        )
        columns = _used_columns((user, item, time, category), dataset.schema.names)
        return cls.from_arrow(dataset.scanner(columns).to_reader(), user, item, time, category, **options)

    @classmethod
    def from_arrays(
        cls,
        user: ArrayLike,
        item: ArrayLike,
        time: ArrayLike | None = None,
        category: ArrayLike | None = None,
        *,
        time_unit: str | None = None,
    ) -> "Events":
        """`import` of equally long arrays of whole numbers, with an entry for each event.

        A category of -1 is none, and times may be datetime64.
        """
        if time is not None and (moments := np.asanyarray(time)).dtype.kind == "M":
            if (missing := np.flatnonzero(np.isnat(moments))).size:
                raise ValueError(f"row {missing[0]}: the time is null or missing")
            moments = _to_the_second(moments)
            time, time_unit = moments.view(np.int64), np.datetime_data(moments.dtype)[0]
        times = None if time is None else integers("time", time, 1)
        categories = None if category is None else integers("category", category, 1)
        return _imported(
            _core.events_from_rows(integers("user", user, 1), integers("item", item, 1), times, categories, time_unit)
        )

    def save(self, path: Path, *, compress: bool = False) -> None:
        """Writes the file that `import` would. An earlier file is replaced at once, and keeps its permissions."""
        datasets: dict[str, Array | bytes | None] = {
            "values": self.values,
            "offsets_0": self.offsets,
            "times": self.times,
            "item_counts": self.item_counts,
            "item_categories": self.item_categories,
        }
        attributes: dict[str, Any] = {"times/unit": self.time_unit}
        for noun, ids in (("user", self._users), ("item", self._items), ("category", self._categories)):
            datasets |= {f"{noun}_ids": ids.numbers, f"{noun}_names": ids.text}
            attributes[f"{noun}_numbering"] = ids.numbering
        _files.save(path, "events", datasets, attributes, flag("compress", compress))

    def merge(self, later: "Events") -> "Events":
        """These events and the later ones together, as `import` merges them. Of two at one time, ours is first.

        Text ids are matched by name. Ours keep their numbers, and new ones follow the highest, so trees still match.
        """
        return _imported(_core.events_merge(self._with_ids(), instance("later", later, Events)._with_ids()))

    def _with_ids(self) -> Any:
        ids = self._users._plain(), self._items._plain(), self._categories._plain()
        return self._plain(), *ids, self._item_categories

    def split(
        self,
        *,
        last: int | None = None,
        at: str | int | datetime.date | np.datetime64 | None = None,
        users: int | None = None,
        seed: int = 0,
        history: int | None = None,
    ) -> tuple["Events", HeldOut]:
        """Holds events out, as `windows` does, and returns the rest and the test users. Give one of:

        last: each user's last so many events.
        at: the events from this time on; a date without a zone is UTC.
        users: so many users, drawn by `seed`; the second half of their events is the truth.

        `history` limits `test.history`. The training events keep every item, and count only their own events.
        """
        if not isinstance(at, str | int | float | datetime.date | np.datetime64 | np.number | None):
            raise TypeError(f"at must be a date or a number, not {type(at).__name__}")
        if isinstance(at, np.datetime64):
            at = _to_the_second(at)
        rule = (
            0 if last is None else whole("last", last, 1),
            None if at is None else str(at),
            0 if users is None else whole("users", users, 1),
            whole("seed", seed, 0, SEED_MAX),
            0 if history is None else whole("history", history, 1),
        )
        return self._split(rule)

    def _split(self, rule: tuple[int, str | None, int, int, int]) -> tuple["Events", HeldOut]:
        (sequences, times, counts), (user, *lists) = _core.events_split(self._plain(), *rule)
        ids = self._users, self._items, self._categories
        train = _assemble(Ragged(*sequences), times, self._unit, *ids, counts, self._item_categories)
        if self._recipe:
            train._recipe = _resplit, (*self._recipe, rule)
        return train, HeldOut(user, *(ItemLists.of(each, self._items) for each in lists))

    def _plain(self) -> tuple[Ragged, Array | None, str | None, Array | None, Array | None]:
        return self._sequences, self._times, self._unit, self._users.numbers, self._items.numbers

    def __reduce__(self) -> tuple[Any, ...]:
        ids = self._users, self._items, self._categories
        return self._recipe or (
            _unpickle,
            (self._sequences, self._times, self._unit, *ids, self._item_counts, self._item_categories),
        )

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"<treeslice.Events: {len(self)} events of {len(self.offsets) - 1} users>"

    @property
    def values(self) -> Array:
        """Each event's item, user after user."""
        return self._sequences.values

    @property
    def offsets(self) -> Array:
        """Where each user's events start in `values`, and then where the last one's end."""
        return self._sequences.offsets

    @property
    def times(self) -> Array | None:
        """Each event's time since 1970, in `time_unit`."""
        return self._times

    @property
    def time_unit(self) -> str | None:
        """One of "s", "ms", "us" and "ns"."""
        return None if self._times is None else self._unit

    @property
    def user_ids(self) -> Array | None:
        """Each sequence's user."""
        return self._users.numbers

    @property
    def item_ids(self) -> Array | None:
        """The items, in id order."""
        return self._items.numbers

    @property
    def item_counts(self) -> Array | None:
        """How many events each of `item_ids` has."""
        return self._item_counts

    @property
    def item_categories(self) -> Array | None:
        """The category of each of `item_ids`, or -1."""
        return self._item_categories

    @property
    def user_names(self) -> Array | None:
        """For text ids, the text of each of `user_ids`."""
        return self._users.names

    @property
    def item_names(self) -> Array | None:
        """For text ids, the text of each of `item_ids`."""
        return self._items.names

    @property
    def category_names(self) -> Array | None:
        """For text categories, the text of categories 1, 2, ..."""
        return self._categories.names


def _assemble(
    sequences: Ragged,
    times: Array | None,
    unit: str | None,
    users: Ids,
    items: Ids,
    categories: Ids,
    item_counts: Array | None,
    item_categories: Array | None,
) -> Events:
    events = Events.__new__(Events)
    events._sequences, events._times, events._unit = sequences, times, unit
    events._users, events._items, events._categories = users, items, categories
    events._item_counts, events._item_categories = item_counts, item_categories
    return events


def _imported(parts: tuple[Any, ...]) -> Events:
    sequences, times, unit, users, items, categories, counts, item_categories = parts
    return _assemble(
        Ragged(*sequences), times, unit, Ids(*users), Ids(*items), Ids(*categories), counts, item_categories
    )


def _unpickle(sequences: Ragged, *rest: Any) -> Events:
    return _assemble(Ragged(*map(frozen, sequences)), *rest)


def _reload(origin: Origin) -> Events:
    events = Events.load(origin.path)
    origin.confirm(events._origin)
    return events


def _resplit(make: Callable[..., Events], arguments: tuple[Any, ...], rule: Any) -> Events:
    return make(*arguments)._split(rule)[0]
