"""`slice` on a whole .h5ad, on two cores: a random half of the cells, plain and gzip, and a split."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from harness import AtLeast, AtMost, Bench, Datasets, Peer, Program, Within, Work, treeslice

GENES = 20_000
PER_CELL = 1000
NEIGHBOURS = 15
GROUPS = 20
MATRICES = ("X", "layers/counts", "raw/X", "obsp/connectivities")
SAME = Datasets(*(f"{name}/{part}" for name in MATRICES for part in ("data", "indices", "indptr")), "obsm/X_pca")


def mark(node: Any, encoding: str, version: str = "0.1.0") -> Any:
    node.attrs.update({"encoding-type": encoding, "encoding-version": version})
    return node


def write_input(path: str, entries: int, compression: str | None) -> None:
    """Counts in X, a layer and raw, with an embedding and a graph, stored as anndata stores them.

    The three large matrices are one object under three names. Every side reads it three times.
    """
    cells = entries // PER_CELL
    random = np.random.default_rng(0)

    def array(group: Any, name: str, data: Any) -> None:
        text = isinstance(data, list)
        stored = np.array(data, h5py.string_dtype()) if text else data
        mark(
            group.create_dataset(name, data=stored, compression=compression),
            "string-array" if text else "array",
            "0.2.0",
        )

    def matrix(file: Any, name: str, columns: int, count: int) -> None:
        shape = ["--shape", f"{cells},{columns}", "--nnz", count]
        treeslice("generate", "tensor", "--format", "csr", *shape, "-o", "made.h5", "--force")
        group = mark(file.create_group(name), "csr_matrix")
        group.attrs["shape"] = (cells, columns)
        with h5py.File("made.h5") as made:
            for part, source in [("data", "values"), ("indices", "cols"), ("indptr", "crows")]:
                stored = made[source]
                target = group.create_dataset(
                    part, stored.shape, stored.dtype, compression=compression, maxshape=(None,)
                )
                for first in range(0, len(stored), 1 << 24):
                    block = stored[first : first + (1 << 24)]
                    target[first : first + len(block)] = np.floor(1 - 2 * np.log(block)) if part == "data" else block
        os.remove("made.h5")

    def frame(file: Any, name: str, count: int, columns: list[str]) -> Any:
        group = mark(file.create_group(name), "dataframe", "0.2.0")
        group.attrs.update({"_index": "_index", "column-order": columns})
        array(group, "_index", [f"{name}-{i:016}" for i in range(count)])
        array(group, "total", random.random(count, "f4"))
        return group

    with h5py.File(path, "w") as file:
        mark(file, "anndata")
        for name in ("layers", "obsm", "obsp", "raw"):
            mark(file.create_group(name), "raw" if name == "raw" else "dict")
        matrix(file, "X", GENES, entries)
        file["layers/counts"] = file["raw/X"] = file["X"]
        matrix(file, "obsp/connectivities", cells, cells * NEIGHBOURS)
        array(file, "obsm/X_pca", random.random((cells, 50), "f4"))
        file["raw/var"] = frame(file, "var", GENES, ["total"])
        sample = mark(frame(file, "obs", cells, ["total", "sample"]).create_group("sample"), "categorical", "0.2.0")
        sample.attrs["ordered"] = False
        array(sample, "codes", random.integers(0, GROUPS, cells, "i1"))
        array(sample, "categories", [f"S{i}" for i in range(GROUPS)])
    np.save("half.npy", random.random(cells) < 0.5)


def anndata_slice(source: str, backed: bool, compression: str | None) -> Work:
    import anndata

    def work() -> None:
        part = anndata.read_h5ad(source, backed="r" if backed else None)[np.load("half.npy")]
        (part.to_memory() if backed else part).write_h5ad("anndata.h5ad", compression=compression)

    return work


def plain_write(size: int) -> Work:
    """Reads nothing, and writes from a buffer that stays in the cache."""
    buffer = memoryview(os.urandom(1 << 20))

    def work() -> None:
        with open("plain.bin", "wb", buffering=0) as file:
            while file.tell() < size:
                file.write(buffer[: size - file.tell()])

    return work


def half(source: str) -> Program:
    return Program(["slice", source, "--mask", "obs=half.npy"], threads=2, output="ours.h5ad", summary=SAME)


def race_half(bench: Bench, millions: int, compression: str | None) -> None:
    work = f"`slice`, a whole .h5ad with {millions} M entries in X, half the cells, {compression or 'plain'}, two cores"
    if not bench.wants(work):
        return
    write_input("in.h5ad", millions * 1_000_000, compression)
    peers = [
        Peer(name, anndata_slice, ["in.h5ad", backed, compression], threads=2, output="anndata.h5ad", summary=SAME)
        for name, backed in [("anndata, in memory", False), ("anndata, backed", True)]
    ]
    rows = bench.race(
        work, half("in.h5ad"), peers, AtLeast(4), repeats=1 if compression else 3, published=not compression
    )
    if peaks := [row.theirs.peak_bytes for row in rows if row.ratio]:
        bench.figure(f"{work}: memory against anndata's least", rows[0].ours.peak_bytes / min(peaks), "x", AtMost(0.1))
    if not compression:
        size = os.path.getsize("ours.h5ad")
        disk = Peer("writing as many bytes", plain_write, [size], output="plain.bin", summary=os.path.getsize)
        bench.race(work, replace(half("in.h5ad"), summary=os.path.getsize), [disk], Within(1.3))
        os.remove("plain.bin")


def race_memory(bench: Bench, millions: int) -> None:
    work = f"`slice`, a whole .h5ad: memory at {millions} M entries against a tenth of them"
    if not bench.wants(work):
        return
    peaks = []
    for entries in (millions * 100_000, millions * 1_000_000):
        write_input("in.h5ad", entries, None)
        peaks.append(bench.measure([half("in.h5ad")], 1)[0][0].peak_bytes)
    bench.figure(work, peaks[1] / peaks[0], "x", AtMost(1.25))


def entries_in(output: str) -> int:
    total = 0
    for path in Path(output).iterdir() if os.path.isdir(output) else [Path(output)]:
        with h5py.File(path) as file:
            total += sum(len(file[name]["data"]) for name in MATRICES[:3])
    return total


def race_split(bench: Bench, millions: int, compression: str | None) -> None:
    work = f"`slice --split-by` into {GROUPS} files, {millions} M entries in X, {compression or 'plain'}, two cores"
    if not bench.wants(work):
        return
    write_input("in.h5ad", millions * 1_000_000, compression)
    ours = Program(["slice", "in.h5ad", "--split-by", "obs.sample"], threads=2, output="parts", summary=entries_in)
    copy = Program(["slice", "in.h5ad"], name="a full copy", threads=2, output="ours.h5ad", summary=entries_in)
    bench.race(work, ours, [copy], Within(2), repeats=3)


def races(bench: Bench) -> None:
    millions = bench.size(100, quick=5)
    for compression in (None, "gzip"):
        race_half(bench, millions, compression)
    race_memory(bench, bench.size(100, quick=30))
    race_split(bench, millions, None)
    race_split(bench, bench.size(20, quick=5), "gzip")
