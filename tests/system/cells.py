"""An AnnData as plain Python, with h5py alone: writing it, reading it back, and slicing it as anndata does."""

from dataclasses import dataclass

import h5py
import numpy as np
import scipy.sparse


@dataclass
class Categorical:
    codes: np.ndarray
    categories: np.ndarray
    ordered: bool = False


@dataclass
class Nullable:
    encoding: str
    values: np.ndarray
    mask: np.ndarray


class Frame(dict):
    """Columns by name, the index first."""


def texts(words):
    return np.array(list(words), object)


def mark(node, encoding):
    first = encoding.startswith(("nullable", "cs")) or encoding in {"dict", "raw", "anndata", "null"}
    node.attrs.update({"encoding-type": encoding, "encoding-version": "0.1.0" if first else "0.2.0"})
    return node


def put(group, name, value):
    if isinstance(value, Frame):
        node = mark(group.create_group(name), "dataframe")
        node.attrs.update({"_index": next(iter(value)), "column-order": list(value)[1:]})
        members = value
    elif isinstance(value, dict):
        node, members = mark(group.create_group(name), "raw" if name == "raw" else "dict"), value
    elif isinstance(value, Categorical):
        node = mark(group.create_group(name), "categorical")
        node.attrs["ordered"] = value.ordered
        members = {"codes": value.codes, "categories": value.categories}
    elif isinstance(value, Nullable):
        node, members = mark(group.create_group(name), value.encoding), {"values": value.values, "mask": value.mask}
    elif scipy.sparse.issparse(value):
        node = mark(group.create_group(name), f"{value.format}_matrix")
        node.attrs["shape"] = value.shape
        members = {"data": value.data, "indices": value.indices, "indptr": value.indptr}
    elif value is None:
        mark(group.create_dataset(name, data=h5py.Empty("f4")), "null")
        return
    else:
        array = np.asarray(value)
        text = array.dtype.kind in "OU"
        array = array.astype(h5py.string_dtype()) if text else array
        encoding = ("string-array" if text else "array") if array.ndim else "string" if text else "numeric-scalar"
        compression = group.file.attrs.get("compression") if array.ndim and array.size else None
        mark(group.create_dataset(name, data=array, compression=compression), encoding)
        return
    for key, member in members.items():
        put(node, key, member)


def save(path, data, compression=None):
    with h5py.File(path, "w") as file:
        mark(file, "anndata").attrs.update({"compression": compression} if compression else {})
        for name, value in data.items():
            put(file, name, value)
    return path


def get(node):
    encoding = node.attrs.get("encoding-type", "")
    if isinstance(node, h5py.Dataset):
        return None if node.shape is None else node.asstr()[()] if node.dtype == object else node[()]
    if encoding == "dataframe":
        return Frame({name: get(node[name]) for name in [node.attrs["_index"], *node.attrs["column-order"]]})
    if encoding == "categorical":
        return Categorical(get(node["codes"]), get(node["categories"]), bool(node.attrs["ordered"]))
    if encoding.startswith("nullable"):
        return Nullable(encoding, get(node["values"]), get(node["mask"]))
    if encoding.endswith("_matrix"):
        kind = scipy.sparse.csr_array if encoding == "csr_matrix" else scipy.sparse.csc_array
        return kind((node["data"][()], node["indices"][()], node["indptr"][()]), shape=tuple(node.attrs["shape"]))
    return {name: get(member) for name, member in node.items()}


def load(path):
    with h5py.File(path) as file:
        return get(file)


def assert_equal(actual, expected, path=""):
    if isinstance(expected, Categorical | Nullable | dict):
        assert type(actual) is type(expected), path
        actual, expected = (each if isinstance(each, dict) else vars(each) for each in (actual, expected))
        order = list if isinstance(expected, Frame) else sorted
        assert order(actual) == order(expected), path
        for name in expected:
            assert_equal(actual[name], expected[name], f"{path}/{name}")
    elif scipy.sparse.issparse(expected):
        assert (actual.format, actual.nnz) == (expected.format, expected.nnz), path
        np.testing.assert_array_equal(actual.toarray(), expected.toarray(), path, strict=True)
    else:
        np.testing.assert_array_equal(actual, expected, path, strict=True)


def take(value, rows, columns=None):
    if isinstance(value, dict):
        return type(value)({name: take(member, rows, columns) for name, member in value.items()})
    if isinstance(value, Categorical):
        return Categorical(value.codes[rows], value.categories, value.ordered)
    if isinstance(value, Nullable):
        return Nullable(value.encoding, value.values[rows], value.mask[rows])
    return value if value is None else value[rows] if columns is None else value[rows][:, columns]


def sliced(data, rows=slice(None), columns=slice(None)):
    """What adata[rows, columns].copy() gives."""
    cuts = {"X": (rows, columns), "layers": (rows, columns), "obsp": (rows, rows), "varp": (columns, columns)}
    cuts |= {"obs": (rows,), "obsm": (rows,), "var": (columns,), "varm": (columns,)}
    part = {name: take(value, *cuts[name]) if name in cuts else dict(value) for name, value in data.items()}
    if "raw" in data:
        part["raw"]["X"] = data["raw"]["X"][rows]
    frames = [part["obs"], part["var"], *(each for each in part.get("obsm", {}).values() if isinstance(each, Frame))]
    for frame, name, column in [(each, *item) for each in frames for item in list(each.items())[1:]]:
        if not isinstance(column, Categorical):
            continue
        used = np.unique(column.codes[column.codes >= 0])
        coloured = frame is part["obs"] or frame is part["var"]
        colours = part.get("uns", {}).pop(f"{name}_colors", None) if coloured else None
        if isinstance(colours, str):
            part["uns"][f"{name}_colors"] = texts([colours])
        elif colours is not None and len(colours) == len(column.categories):
            part["uns"][f"{name}_colors"] = colours[used]
        column.codes = np.where(column.codes < 0, -1, np.searchsorted(used, column.codes)).astype(column.codes.dtype)
        column.categories = column.categories[used]
    return part


TYPES = texts(["T cell", "B", "T cell, activated", "NK", "never seen"])


def example(cells=90, genes=23):
    """One of every kind of element."""
    random = np.random.default_rng(1)

    def dense(*shape, dtype="f4"):
        return (random.integers(1, 99, shape) * (random.random(shape) < 0.3)).astype(dtype)

    def categorical(count, categories, ordered=False):
        return Categorical(random.integers(-1, len(categories) - 1, count).astype("i1"), categories, ordered)

    def nullable(kind, values):
        return Nullable(f"nullable-{kind}", values, random.random(len(values)) < 0.2)

    csr, csc = scipy.sparse.csr_array, scipy.sparse.csc_array
    barcodes = texts(f"célula {i}" for i in range(cells))
    symbols = Nullable("nullable-string-array", texts(f"G{i}" for i in range(genes)), np.zeros(genes, bool))
    return {
        "X": csr(dense(cells, genes)),
        "obs": Frame(
            barcode=barcodes,
            type=categorical(cells, TYPES),
            stage=categorical(cells, texts(["early", "middle", "late", "last"]), ordered=True),
            dose=categorical(cells, np.array([10, 5, 20, 0])),
            mito=np.where(random.random(cells) < 0.1, np.nan, random.integers(0, 4, cells) / 10).astype("f4"),
            count=np.arange(cells) + 2**60,
            good=random.random(cells) < 0.7,
            age=nullable("integer", random.integers(0, 3, cells)),
            site=texts(random.choice(["lung", "gut"], cells).tolist()),
        ),
        "var": Frame(_index=symbols, kind=categorical(genes, texts("abcd")), mean=random.random(genes)),
        "layers": {"csc": csc(dense(cells, genes, dtype="i8")), "dense": dense(cells, genes, dtype="f8")},
        "obsm": {
            "pca": dense(cells, 5),
            "cube": dense(cells, 3, 2),
            "flat": dense(cells),
            "words": texts(map(str, range(2 * cells))).reshape(cells, 2),
            "peaks": csc(dense(cells, 4)),
            "frame": Frame(barcode=barcodes, type=categorical(cells, TYPES)),
        },
        "varm": {"loadings": dense(genes, 5), "sparse": csr(dense(genes, 6))},
        "obsp": {"csr": csr(dense(cells, cells)), "csc": csc(dense(cells, cells)), "dense": dense(cells, cells)},
        "varp": {"csr": csr(dense(genes, genes))},
        "raw": {
            "X": csr(dense(cells, 31)),
            "var": Frame(_index=texts(f"R{i}" for i in range(31)), kind=categorical(31, texts("abcd"))),
            "varm": {"loadings": dense(31, 2)},
        },
        "uns": {
            "type_colors": texts(f"#00000{i}" for i in range(5)),
            "stage_colors": texts(["too", "few"]),
            "kind_colors": "red",
            "nothing": None,
            "nested": {"text": "é", "number": 2.5, "empty": np.zeros((0, 3)), "matrix": csr(dense(3, 4)), "none": {}},
        },
    }
