"""Reading and writing the program's HDF5 files, through h5py."""

import math
import os
import secrets
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, TypeAlias

import h5py
import numpy as np

from . import _core
from ._arguments import Array, integers
from ._parts import list_parts, naming

FORMAT = 1
IDS_AT_ONCE = 1 << 21  # TREESLICE_TRAVEL_AT_ONCE
TEXT_CHECKSUMS = "treeslice_text_crc32"

Path: TypeAlias = str | os.PathLike[str]


class Origin(NamedTuple):
    """Where an object was loaded from, which is all that its pickle holds."""

    path: str
    checksums: tuple[int, ...]

    def confirm(self, found: "Origin | None") -> None:
        if found is None or found.checksums != self.checksums:
            raise ValueError(f"{self.path}: has changed since the object that was pickled was loaded from it")


def _checksum(data: Array | bytes, before: int = 0) -> int:
    return _core.crc32(data if isinstance(data, bytes) else data.reshape(-1).view(np.uint8), before)


def _text_checksums(node: h5py.HLObject) -> dict[str, tuple[int, int]]:
    """Of the name and the text of each string attribute, which HDF5's own checksums do not cover."""
    return {
        name: (_checksum(f"{name}\0".encode()), _checksum(f"{text}\0".encode(errors="surrogateescape")))
        for name, text in sorted(node.attrs.items())
        if isinstance(text, str)
    }


def _check_text(node: h5py.HLObject) -> None:
    recorded = dict(np.reshape(node.attrs.get(TEXT_CHECKSUMS, []), (-1, 2)).tolist())
    for name, (key, found) in _text_checksums(node).items():
        if recorded.get(key, found) != found:
            raise ValueError(f"{node.name}: attribute '{name}' has changed since it was written, so it may be damaged")


class Rows:
    """Integers with one or two axes, read into one buffer as `_core.tree_create` asks for them."""

    def __init__(self, name: str, dataset: h5py.Dataset) -> None:
        self.name, self.dataset = name, dataset
        self.shape: tuple[int, ...] = dataset.shape
        self.buffer = integers(name, np.zeros(min(dataset.size, IDS_AT_ONCE), dataset.dtype), narrow=True)
        self._summed, self._checksum = 0, 0

    def _read(self, first: int, count: int) -> Array:
        shape = (count, *self.shape[1:])
        direct = self.buffer.dtype == self.dataset.dtype and math.prod(shape) <= self.buffer.size
        stored = self.buffer[: math.prod(shape)].reshape(shape) if direct else np.empty(shape, self.dataset.dtype)
        self.dataset.read_direct(stored, np.s_[first : first + count])
        self._summed, self._checksum = first + count, _checksum(stored, self._checksum if first else 0)
        return stored

    def read(self, first: int, count: int) -> None:
        stored = self._read(first, count)
        if stored.dtype != self.buffer.dtype:
            self.buffer[: stored.size] = integers(self.name, stored, narrow=True).reshape(-1)

    def checksum(self) -> int:
        """Reads what is left."""
        while self.buffer.size and (left := self.shape[0] - self._summed):
            self._read(self._summed, min(left, max(1, IDS_AT_ONCE // math.prod(self.shape[1:]))))
        return self._checksum


class Source:
    """An object in a file. Each dataset is checked against its checksum as it is read."""

    def __init__(self, group: h5py.Group) -> None:
        _check_text(group)
        self.group = group
        self.checksums: list[int] = []

    def __contains__(self, name: str) -> bool:
        return name in self.group

    def origin(self) -> Origin:
        return Origin(f"{os.path.realpath(self.group.file.filename)}:{self.group.name}", tuple(self.checksums))

    def attribute(self, name: str, default: Any = None, *, of: str = ".") -> Any:
        value = self.group[of].attrs.get(name, default)
        return value.decode() if isinstance(value, bytes) else value

    def inherited(self, name: str) -> Any:
        """An attribute of the object, or else of the nearest group above it."""
        group = self.group
        while name not in group.attrs and group.name != "/":
            group = group.parent
        return group.attrs.get(name)

    def _dataset(self, name: str) -> h5py.Dataset:
        dataset = self.group.get(name)
        if not isinstance(dataset, h5py.Dataset) or dataset.shape is None:
            raise ValueError(f"has no dataset {name}")
        _check_text(dataset)
        filters = dataset.id.get_create_plist()
        for code, *_ in map(filters.get_filter, range(filters.get_nfilters())):
            if not h5py.h5z.filter_avail(code):
                raise ValueError(f"{name}: needs HDF5 filter {code}; import the package hdf5plugin first")
        return dataset

    def _check(self, name: str, found: int) -> None:
        recorded = self.attribute("crc32", of=name)
        if recorded is not None and recorded != found:
            raise ValueError(
                f"{name}: is damaged: it does not match its checksum. If you edited it, delete its attribute crc32"
            )
        self.checksums.append(found)

    def array(self, name: str) -> Array:
        dataset = self._dataset(name)
        if dataset.dtype.kind not in "iuf":
            raise ValueError(f"{name}: does not hold numbers")
        array = np.empty(dataset.shape, dataset.dtype)
        if array.size:
            dataset.read_direct(array)
        self._check(name, _checksum(array))
        return array

    @contextmanager
    def rows(self, name: str) -> Iterator["Rows"]:
        """For a dataset that is too large to hold. Damage is reported in place of any error that it may have caused."""
        rows = Rows(name, self._dataset(name))
        if not rows.shape:
            raise ValueError(f"{name}: is a single number, not an array")
        try:
            yield rows
        except ValueError:
            self._check(name, rows.checksum())
            raise
        self._check(name, rows.checksum())

    def optional(self, name: str) -> Array | None:
        return self.array(name) if name in self else None

    def text(self, name: str) -> bytes | None:
        """An optional list of strings, each with a closing NUL."""
        if name not in self:
            return None
        dataset = self._dataset(name)
        if dataset.ndim != 1 or not h5py.check_string_dtype(dataset.dtype):
            raise ValueError(f"{name}: is not a list of strings")
        strings = dataset[()]
        text = b"\0".join([*strings.tolist(), b""])
        self._check(name, _checksum(text if strings.dtype == object else strings))
        return text


class _Parts(Source):
    """The same object in each part of a folder. Its attributes are the first part's."""

    def __init__(self, group: h5py.Group, folder: str, paths: list[str]) -> None:
        super().__init__(group)
        self.folder, self.paths = folder, paths

    def origin(self) -> Origin:
        return Origin(f"{os.path.realpath(self.folder)}:{self.group.name}", tuple(self.checksums))

    def _pieces(self, name: str, read: Callable[[Source, str], Any]) -> list[Any]:
        pieces = []
        for path in self.paths[: 1 if self.attribute("treeslice_join", of=name) == "same" else None]:
            with naming(path), h5py.File(path, "r") as file:
                part = Source(file[self.group.name])
                pieces.append(read(part, name))
                self.checksums += part.checksums
        return pieces

    def array(self, name: str) -> Array:
        self._dataset(name)
        join, pieces = self.attribute("treeslice_join", of=name), self._pieces(name, Source.array)
        if join == "offsets":
            return np.cumsum(np.concatenate([[0], *(np.diff(piece.astype(np.int64)) for piece in pieces)]))
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces, axis=int(join == "columns"))

    def text(self, name: str) -> bytes | None:
        return b"".join(self._pieces(name, Source.text)) if name in self else None


def _find(group: h5py.Group, fits: Callable[[h5py.Group], bool], noun: str) -> h5py.Group:
    if fits(group):
        return group
    if group.attrs.get("treeslice_kind") == "examples":  # whose histories would pass for events
        raise ValueError(f"holds examples, not {noun}")
    found = []
    group.visititems(lambda _, node: found.append(node) if isinstance(node, h5py.Group) and fits(node) else None)
    if len(found) > 1:
        names = ", ".join(f"{node.file.filename}:{node.name}" for node in found[:20])
        raise ValueError(f"holds {len(found)} objects that could be {noun}; name one: {names}")
    if not found:
        raise ValueError(f"holds nothing that is {noun}; `treeslice info` lists what it holds")
    return found[0]


@contextmanager
def reading(path: Path, fits: Callable[[h5py.Group], bool], noun: str) -> Iterator[Source]:
    """Opens FILE or FILE:/group, or a folder of parts. What is found wrong in the block becomes a ValueError."""
    name = os.fsdecode(path)
    file_name, joint, inner = name.rpartition(":/")
    if not joint or os.path.exists(name):
        file_name, inner = name, ""
    try:
        if os.path.isfile(file_name) and os.access(file_name, os.R_OK) and not h5py.is_hdf5(file_name):
            raise ValueError("is not an HDF5 file; `treeslice import` and `treeslice tree import` make one")
        parts = list_parts(file_name) if os.path.isdir(file_name) else []
        with h5py.File(parts[0] if parts else file_name, "r") as file:
            group = file.get("/" + inner)
            if not isinstance(group, h5py.Group):
                raise ValueError("is not a group of the file")
            group = _find(group, fits, noun)
            source = _Parts(group, file_name, parts) if parts else Source(group)
            if (version := source.attribute("treeslice_format", FORMAT)) > FORMAT:
                raise ValueError(f"has format {version}, and this treeslice reads up to {FORMAT}; use a newer one")
            yield source
    except (ValueError, TypeError, KeyError, RuntimeError, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise ValueError(f"{name}: {error}") from None


@contextmanager
def _replacing(path: Path) -> Iterator[str]:
    """Yields a new file's name. If all goes well, that file then takes the place and the permissions of `path`."""
    target = os.path.realpath(os.fsdecode(path))
    old = os.stat(target) if os.path.exists(target) else None
    if old and not stat.S_ISREG(old.st_mode):
        raise ValueError(f"{target}: is not a regular file")
    partial = f"{target}.{secrets.token_hex(4)}.partial"
    descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old else 0o666)
    try:
        yield partial
        if old:
            with suppress(PermissionError):
                os.fchown(descriptor, -1, old.st_gid)
            same_group = os.fstat(descriptor).st_gid == old.st_gid
            os.fchmod(descriptor, stat.S_IMODE(old.st_mode) & ~(0 if same_group else stat.S_IRWXG))
        os.fsync(descriptor)
        os.replace(partial, target)
    except BaseException:
        os.unlink(partial)
        raise
    finally:
        os.close(descriptor)
    with suppress(OSError):  # some file systems cannot sync a folder
        folder = os.open(os.path.dirname(target), os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def save(
    path: Path,
    kind: str,
    datasets: Mapping[str, Array | bytes | None],
    attributes: Mapping[str, Any],
    compress: bool,
) -> None:
    """Writes an object whole or not at all. Bytes are strings, "dataset/name" is a dataset's attribute."""
    marks = {"treeslice_kind": kind, "treeslice_format": FORMAT, "treeslice_version": _core.version}
    # HDF5's 1.8 format is the first whose own metadata has checksums.
    with _replacing(path) as partial, h5py.File(partial, "w", libver=("v108", "v108")) as file:
        for name, data in datasets.items():
            if isinstance(data, bytes):
                file.create_dataset(name, data=np.array(data.split(b"\0")[:-1], object), dtype=h5py.string_dtype())
            elif data is not None:
                filters = {"shuffle": True, "compression": 1} if compress and data.size else {}
                file.create_dataset(name, data=data, **filters)
            if data is not None:
                file[name].attrs["crc32"] = np.uint32(_checksum(data))
        for name, value in {**marks, "treeslice_command": f"{kind.title()}.save", **attributes}.items():
            owner, _, attribute = name.rpartition("/")
            if value is not None:
                file[owner or "/"].attrs[attribute] = value
        file.attrs["treeslice_datasets"] = len(file)
        for node in (file, *file.values()):
            if checksums := _text_checksums(node):
                node.attrs[TEXT_CHECKSUMS] = np.array(list(checksums.values()), np.uint32)
