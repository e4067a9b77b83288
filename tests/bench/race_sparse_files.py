"""Matrix Market, beside scipy.io.mmread."""

from operator import itemgetter
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
from harness import AtLeast, Bench, Datasets, Peer, Program, Work

COO = Datasets("indices", "values")


def scipy_read(source: str, threads: int, target: str | None) -> Work:
    import h5py
    import scipy.io._fast_matrix_market as reader

    reader.PARALLELISM = threads

    def work() -> dict[str, Any]:
        matrix = scipy.io.mmread(source)
        if target:
            with h5py.File(target, "w") as out:
                indices = out.create_dataset("indices", (2, matrix.nnz), matrix.row.dtype)
                indices[0], indices[1] = matrix.coords
                out["values"] = matrix.data
        return {"objects": [{"shape": list(matrix.shape), "nnz": matrix.nnz}]}

    return work


def size_of(report: dict[str, Any]) -> Any:
    return itemgetter("shape", "nnz")(report["objects"][0])


def races(bench: Bench) -> None:
    count = bench.size(20_000_000, quick=2_000_000)
    rng = np.random.default_rng(1)
    places = rng.integers(0, 30_000, count), np.sort(rng.integers(0, count // 200, count))
    for field, values in [("real", rng.normal(size=count)), ("integer", rng.geometric(0.4, count))]:
        scipy.io.mmwrite("in.mtx", scipy.sparse.coo_array((values, places)), symmetry="general")
        ours = Program(["slice", "in.mtx"], threads=2, summary=COO)
        peer = Peer("SciPy + h5py", scipy_read, ["in.mtx", 2, "peer.h5"], threads=2, output="peer.h5", summary=COO)
        bench.race(f"Matrix Market to HDF5, {field}, two cores", ours, [peer], AtLeast(1))

        # `info` parses and stores every entry too, and the race above compares them.
        for threads, cores in [(1, "one core"), (2, "two cores")]:
            ours = Program(["info", "in.mtx"], output=None, threads=threads, summary=size_of)
            peer = Peer("`mmread`", scipy_read, ["in.mtx", threads, None], threads=threads, summary=size_of)
            bench.race(f"Reading Matrix Market, {field}, {cores}", ours, [peer], AtLeast(1))
