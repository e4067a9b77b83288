"""The slice kernels in memory, on one thread. Every side allocates its result, and keeps the middle columns."""

import itertools
from dataclasses import replace
from typing import Any

import h5py
import numpy as np
from harness import AtLeast, Bench, Kernel, Peer, Work, digest, treeslice
from results import Row

COLUMNS = 100_000
ROW_LENGTH = 100
FILES = ("rows.npy", "cols.npy", "values.npy")


def generate(entries: int) -> None:
    shape = f"{entries // ROW_LENGTH},{COLUMNS}"
    treeslice("generate", "tensor", "--format", "csr", "--shape", shape, "--nnz", entries, "-o", "in.h5", "--force")


def save_arrays(form: str, bits: int) -> None:
    with h5py.File("in.h5") as file:
        pointers = file["crows"][()]
        rows = pointers if form == "CSR" else np.repeat(np.arange(len(pointers) - 1, dtype="i4"), np.diff(pointers))
        np.save("rows.npy", rows.astype(f"int{bits}", copy=False))
        np.save("cols.npy", file["cols"][()].astype(f"int{bits}", copy=False))
        np.save("values.npy", file["values"][()])


def load_arrays() -> tuple[Any, Any, Any, tuple[int, int]]:
    rows, columns, values = (np.load(name) for name in FILES)
    return rows, columns, values, (len(values) // ROW_LENGTH, COLUMNS)


def scipy_slice(form: str, start: int, stop: int) -> Work:
    import scipy.sparse

    rows, columns, values, shape = load_arrays()
    if form == "CSR":
        matrix = scipy.sparse.csr_array((values, columns, rows), shape=shape)
        return lambda: matrix[:, start:stop]

    def mask() -> Any:
        """Faster than SciPy's own indexing of COO, and than a trip through CSR."""
        kept = (columns >= start) & (columns < stop)
        coordinates = (rows[kept], columns[kept] - start)
        return scipy.sparse.coo_array((values[kept], coordinates), shape=(shape[0], stop - start))

    return mask


def scipy_digest(matrix: Any) -> int:
    return digest(*((matrix.indptr, matrix.indices) if matrix.format == "csr" else matrix.coords), matrix.data)


def paddle_slice(form: str, start: int, stop: int) -> Work:
    import paddle

    rows, columns, values, shape = load_arrays()
    rows, columns = rows.astype("int64"), columns.astype("int64")  # its kernel takes no other
    if form == "CSR":
        tensor = paddle.sparse.sparse_csr_tensor(rows, columns, values, list(shape))
    else:
        tensor = paddle.sparse.sparse_coo_tensor(np.stack([rows, columns]), values, list(shape))
    return lambda: paddle.sparse.slice(tensor, [1], [start], [stop])


def paddle_digest(tensor: Any) -> int:
    parts = [tensor.crows(), tensor.cols()] if tensor.is_sparse_csr() else [tensor.indices()]
    return digest(*(part.numpy() for part in [*parts, tensor.values()]))


def graphblas_slice(form: str, start: int, stop: int) -> Work:
    """It has no COO, so it is handed the same matrix as CSR, outside the timing."""
    import graphblas

    rows, columns, values, shape = load_arrays()
    if form == "CSR":
        matrix = graphblas.Matrix.from_csr(rows, columns, values, ncols=COLUMNS)
    else:
        matrix = graphblas.Matrix.from_coo(rows, columns, values, nrows=shape[0], ncols=COLUMNS)
    matrix.wait()
    return lambda: (form, matrix[:, start:stop].new().wait())


def graphblas_digest(result: tuple[str, Any]) -> int:
    form, matrix = result
    return digest(*(matrix.to_csr() if form == "CSR" else matrix.to_coo()))


def sides(form: str, percent: int) -> tuple[Kernel, list[Peer]]:
    start = COLUMNS * (100 - percent) // 200
    arguments = (form, start, COLUMNS - start)
    return Kernel("slice", [start, COLUMNS - start, COLUMNS, *FILES]), [
        Peer("SciPy", scipy_slice, arguments, summary=scipy_digest),
        Peer("Paddle", paddle_slice, arguments, summary=paddle_digest),
        Peer("SuiteSparse:GraphBLAS", graphblas_slice, arguments, summary=graphblas_digest),
    ]


def beside_floor(bench: Bench, work: str, ours: Kernel) -> Row:
    floor = replace(ours, name="only moving the bytes", env={"MEMORY_ONLY": "1"})
    (sliced, _), (moved, _) = bench.measure([ours, floor])
    return Row(work, sliced, moved, None, "")


def races(bench: Bench) -> None:
    millions = bench.size(100, quick=5)
    works = {form: f"Slice kernel, {form}, {millions} M entries, half the columns" for form in ("CSR", "COO")}
    if any(map(bench.wants, works.values())):
        generate(millions * 1_000_000)
    for form, work in works.items():
        if bench.wants(work):
            save_arrays(form, 32)
            ours, peers = sides(form, 50)
            bench.race(work, ours, peers[:1], AtLeast(4))
            bench.add(beside_floor(bench, work, ours))

    millions = bench.size(10, quick=2)
    generate(millions * 1_000_000)
    cells, floors = [], []
    for form, bits in itertools.product(("CSR", "COO"), [32] if bench.quick else [32, 64]):
        save_arrays(form, bits)
        for percent in [50] if bench.quick else [1, 50, 99]:
            work = f"Slice kernel, {form}, {bits}-bit indices, keeping {percent}% of {millions} M entries"
            ours, peers = sides(form, percent)
            cells.append(bench.race(work, ours, peers, AtLeast(1), repeats=3))
            floors.append([beside_floor(bench, work, ours)] if cells[-1] else [])
    bench.mean("Slice kernels, geometric mean against the fastest peer", cells, AtLeast(6))
    bench.mean("Slice kernels, geometric mean against only moving the bytes", floors)
