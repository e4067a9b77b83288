"""Turning what a caller passes into what the C module takes, without ever changing a value."""

import operator
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
T = TypeVar("T")

INT64_MAX = 2**63 - 1
SEED_MAX = 2**64 - 1
EPOCH_MAX = 2**32 - 1


def whole(name: str, value: Any, low: int = 0, high: int = INT64_MAX) -> int:
    if isinstance(value, bool) or not hasattr(type(value), "__index__"):
        raise TypeError(f"{name} must be a whole number, not {type(value).__name__}")
    number = operator.index(value)
    if not low <= number <= high:
        raise ValueError(f"{name} is {number}, but must be {f'at least {low}' if number < low else f'at most {high}'}")
    return number


def flag(name: str, value: object) -> bool:
    if not isinstance(value, int | np.bool_):
        raise TypeError(f"{name} must be True or False, not {type(value).__name__}")
    return bool(value)


def instance(name: str, value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be {kind.__name__}, not {type(value).__name__}")
    return value


def _array(name: str, values: ArrayLike, kinds: str, noun: str, ndim: int | None) -> Array:
    if np.ma.is_masked(values):
        raise ValueError(f"{name}: has masked entries")
    array = np.asarray(values)
    if array.dtype.kind not in kinds and (array.size or array.dtype.kind != "f"):  # NumPy takes [] for floats
        raise TypeError(f"{name}: holds {array.dtype.name} values, not {noun}")
    if ndim is not None and array.ndim != ndim:
        raise ValueError(f"{name}: is {array.ndim}-D, but must be {ndim}-D")
    return array


def integers(name: str, values: ArrayLike, ndim: int | None = None, *, narrow: bool = False) -> Array:
    """As int64 or, if `narrow` and their type allows it, int32."""
    array = _array(name, values, "iu", "integers", ndim)
    if not np.can_cast(array.dtype, np.int64) and array.size and array.max() > INT64_MAX:
        raise ValueError(f"{name}: has {array.max()}, which is too large for int64")
    return np.require(array, np.int32 if narrow and np.can_cast(array.dtype, np.int32) else np.int64, ("C", "A"))


def numbers(name: str, values: ArrayLike, dtype: DTypeLike, ndim: int | None = None) -> Array:
    array = _array(name, values, "iuf", "numbers", ndim)
    with np.errstate(over="ignore"):  # the library names the row of an infinite value
        return np.require(array, dtype, ("C", "A"))


def counts(name: str, values: ArrayLike) -> Array:
    """One whole number or a list of them, as a list of its own."""
    return integers(name, np.array(values, ndmin=1), 1)


def frozen(array: Array) -> Array:
    """A view that cannot be made writable, since C goes on reading what it has checked."""
    return np.frombuffer(array.data.toreadonly(), array.dtype)
