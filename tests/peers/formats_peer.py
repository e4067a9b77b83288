"""Reads a file with anndata or binsparse, slices it there, and saves what they gave: READER FILE OUT.npz."""

import sys

import anndata
import binsparse
import h5py
import numpy as np
import scipy.sparse
from binsparse.conversions import to_scipy

ROWS = slice(1, 3)


def dense(matrix):
    return matrix.toarray() if scipy.sparse.issparse(matrix) else np.asarray(matrix)


def h5ad(path):
    whole = anndata.read_h5ad(path)
    backed = anndata.read_h5ad(path, backed="r")
    names = {"obs": list(whole.obs_names), "var": list(whole.var_names)}
    return {"whole": dense(whole.X), "rows": dense(backed.X[ROWS]), **names}


def element(path):
    with h5py.File(path) as file:
        return {
            "whole": dense(anndata.io.read_elem(file["/"])),
            "rows": dense(anndata.io.sparse_dataset(file["/"])[ROWS]),
        }


def bsp(path):
    with h5py.File(path) as file:
        tensor = binsparse.BinsparseTensor.parse(binsparse.HDF5BinsparseContainer(file))
    if tensor.format == "custom":
        level = tensor.level
        while not isinstance(level, binsparse.ElementLevel):
            level = level.level
        return {"shape": tensor.shape, "values": level.values}
    matrix = to_scipy(tensor)
    return {"whole": dense(matrix), "rows": dense(matrix.tocsr()[ROWS])}


if __name__ == "__main__":
    jobs = sys.argv[1:]
    for reader, path, out in zip(jobs[::3], jobs[1::3], jobs[2::3], strict=True):
        np.savez(out, **{"h5ad": h5ad, "element": element, "binsparse": bsp}[reader](path))
