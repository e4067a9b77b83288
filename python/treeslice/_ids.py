"""Users, items or categories, with what their numbers stand for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import _core
from ._arguments import Array, frozen, integers
from ._files import Source


@dataclass(frozen=True, eq=False)
class Ids:
    numbers: Array | None = None
    text: bytes | None = None  # each name with a closing NUL; without `numbers`, those of 1, 2, ...
    numbering: Array | None = None

    @classmethod
    def read(cls, source: Source, noun: str, numbers: Array | None) -> "Ids":
        numbering = source.inherited(f"{noun}_numbering")
        ids = cls(
            None if numbers is None else frozen(integers(f"{noun}_ids", numbers, 1)),
            source.text(f"{noun}_names"),
            None if numbering is None else integers(f"{noun}_numbering", numbering, 1),
        )
        if ids.text is not None and numbers is not None and ids.text.count(0) != len(numbers):
            raise ValueError(f"{noun}_names: is not a list with one string for each {noun}")
        if numbering is not None:
            ids.joined(Ids(), "")
        return ids

    def __reduce__(self) -> tuple[object, ...]:
        return Ids, (self.numbers, self.text, self.numbering)

    @cached_property
    def names(self) -> Array | None:
        if self.text is None:
            return None
        names = np.array(self.text.decode(errors="surrogateescape").split("\0")[:-1], object)
        names.flags.writeable = False
        return names

    def _plain(self) -> tuple[int, Array | None, bytes | None, Array | None]:
        count = (self.text or b"").count(0) if self.numbers is None else len(self.numbers)
        return count, self.numbers, self.text, self.numbering

    def joined(self, other: "Ids", both: str) -> Array | None:
        """The numbering of the two together. Refuses them, as `both`, if a number may mean different things in them."""
        try:
            numbering = _core.ids_match(self._plain(), other._plain())
        except ValueError as error:
            if not both:
                raise
            raise ValueError(f"{both} do not number their items alike: {error}") from None
        return numbering if numbering.size else None

    def extended(self, other: "Ids", numbers: Array | None, both: str) -> "Ids":
        """The ids of an object that is made of the two and holds `numbers`."""
        numbering = self.joined(other, both)
        known: dict[int, bytes] = {}
        for ids in (self, other):
            if ids.text is not None and ids.numbers is not None:
                known.update(zip(ids.numbers.tolist(), ids.text.split(b"\0")[:-1], strict=True))
        if not known or numbers is None:
            return Ids(numbers, None, numbering)
        try:
            return Ids(numbers, b"\0".join([*map(known.__getitem__, numbers.tolist()), b""]), numbering)
        except KeyError as error:
            raise ValueError(
                f"item {error} has no name, as the others have; give the events that name it as counts"
            ) from None
