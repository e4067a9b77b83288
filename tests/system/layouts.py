"""Writing other tools' layouts with h5py, and reading the ones that treeslice writes into dense NumPy arrays."""

import json

import h5py
import numpy as np
import scipy.sparse
from program import run, write

ELEMENT = {"level_desc": "element"}


def random_dense(*shape, dtype=np.float32):
    """Distinct values in about a third of the places, and an empty second row."""
    values = np.arange(1, np.prod(shape) + 1).reshape(shape) * (np.random.default_rng(1).random(shape) < 0.35)
    values[1:2] = 0
    return (values * (1 + 2j) if np.dtype(dtype).kind == "c" else values).astype(dtype)


def scipy_arrays(dense, format="csr"):
    matrix = scipy.sparse.coo_array(dense).asformat(format)
    return {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr}


def write_anndata(path, dense, format="csr", **replaced):
    attributes = {"encoding-type": f"{format}_matrix", "encoding-version": "0.1.0", "shape": dense.shape}
    return write(path, attributes, **scipy_arrays(dense, format) | replaced)


def write_coo(path, dense, sparse_dim=None, **more):
    indices = np.nonzero(dense.any(axis=tuple(range(sparse_dim or dense.ndim, dense.ndim))))
    return write(path, {"shape": dense.shape}, **{"indices": np.array(indices), "values": dense[indices]} | more)


def levels(*specifications):
    """Nests Binsparse levels given as ("dense", 2), ("sparse", 1)."""
    level = ELEMENT
    for kind, rank in reversed(specifications):
        level = {"level_desc": kind, "rank": rank, "level": level}
    return level


def write_binsparse(path, shape, arrays, /, value_type=None, **keys):
    types = {name: np.asarray(array).dtype.name for name, array in arrays.items()}
    descriptor = {
        "version": "0.1.0",
        "shape": list(shape),
        "number_of_stored_values": len(arrays["values"]),
        "data_types": types | {"values": value_type or types["values"]},
    }
    return write(path, {"binsparse": json.dumps({"binsparse": descriptor | keys})}, **arrays)


def coordinates(stored):
    """Binsparse's COO arrays of a dense array whose axes are in the order of storage."""
    indices = np.nonzero(stored)
    return {f"indices_{level}": index for level, index in enumerate(indices)} | {"values": stored[indices]}


def compressed(stored):
    arrays = scipy_arrays(stored.reshape(-1, stored.shape[-1]))
    level = stored.ndim - 1
    return {f"pointers_to_{level}": arrays["indptr"], f"indices_{level}": arrays["indices"], "values": arrays["data"]}


def doubly_compressed(stored):
    occupied = np.flatnonzero(stored.any(axis=1))
    return {"indices_0": occupied} | compressed(stored[occupied])


def descriptor_of(path):
    with h5py.File(path) as file:
        return json.loads(file.attrs["binsparse"])["binsparse"]


def _expand(shape, indices, values):
    dense = np.zeros(shape, values.dtype)
    np.add.at(dense, tuple(np.asarray(index, np.int64) for index in indices), values)
    return dense


def _expand_rows(shape, lengths, index, values):
    rows = np.repeat(np.arange(len(lengths)), lengths.astype(np.int64))
    return _expand((len(lengths), shape[-1]), (rows, index), values).reshape(shape)


def _load_binsparse(group):
    descriptor = json.loads(group.attrs["binsparse"])["binsparse"]
    types = descriptor["data_types"]
    assert types.keys() == group.keys()
    assert all(types[name] == group[name].dtype.name for name in types if not name.endswith(("values", "value")))
    values = group["values"][()]
    views = {"bint8": bool, "complex[float32]": np.complex64, "complex[float64]": np.complex128}
    values = values.view(views[types["values"]]) if types["values"] in views else values
    assert values.shape == (descriptor["number_of_stored_values"],)

    rank = len(descriptor["shape"])
    order = [1, 0] if descriptor["format"] in ("CSC", "COOC") else descriptor.get("custom", {}).get("transpose")
    order = order or list(range(rank))
    shape = [descriptor["shape"][axis] for axis in order]
    indices = [group[f"indices_{level}"][()] for level in range(rank) if f"indices_{level}" in group]
    if f"pointers_to_{rank - 1}" in group:
        stored = _expand_rows(shape, np.diff(group[f"pointers_to_{rank - 1}"]), indices[0], values)
    elif indices:
        stored = _expand(shape, indices, values.reshape(len(indices[0]), *shape[len(indices) :]))
    else:
        return values.reshape(shape)
    if len(indices[0]) == np.count_nonzero(stored) == len(values):
        np.testing.assert_array_equal(values, stored[np.nonzero(stored)], err_msg="entries are not sorted")
    return stored.transpose(np.argsort(order))


def load(path, name="/"):
    """The layout of a tensor that treeslice wrote, and the tensor as a dense array."""
    with h5py.File(path) as file:
        group = file[name]
        if isinstance(group, h5py.Dataset):
            return "anndata", group[()]
        if "binsparse" in group.attrs:
            return "binsparse", _load_binsparse(group)
        if "shape" not in group.attrs:
            return "plain", group["values"][()]
        shape = tuple(group.attrs["shape"])
        if "indices" in group and "values" in group:
            return "plain", _expand(shape, group["indices"][()], group["values"][()])
        anndata = "indptr" in group
        by_column = "ccols" in group or group.attrs.get("encoding-type") == "csc_matrix"
        plain_names = ("ccols", "rows", "values") if by_column else ("crows", "cols", "values")
        pointers, index, values = (
            group[key][()] for key in (("indptr", "indices", "data") if anndata else plain_names)
        )
    shape = (*shape[:-2], shape[-1], shape[-2]) if by_column else shape
    dense = _expand_rows(shape, np.diff(pointers.reshape(-1, shape[-2] + 1)).ravel(), index, values)
    return "anndata" if anndata else "plain", dense.swapaxes(-1, -2) if by_column else dense


def assert_slices(source, dense, select, layout, *options):
    """Slices with NumPy's notation, and asserts the output's layout, values and type."""
    run("slice", source, "--select", select, "-o", "out.h5", "--force", *options)
    found, actual = load("out.h5")
    index = tuple(slice(*(int(n) if n else None for n in part.split(":"))) for part in select.split(","))
    assert found == layout
    np.testing.assert_array_equal(actual, dense[index], strict=True)
