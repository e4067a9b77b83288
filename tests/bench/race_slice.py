"""`slice` from file to file on two cores: plain, with uneven rows, and compressed."""

import os
import zlib
from dataclasses import replace
from typing import Any

import h5py
import numpy as np
from harness import AtLeast, AtMost, Bench, Datasets, Peer, Program, Within, Work, digest, treeslice

COLUMNS = 100_000
HALF = ["--select", f":,:{COLUMNS // 2}"]
PLAIN = ("values", "cols", "crows")
ANNDATA = ("X/data", "X/indices", "X/indptr")


def generate(path: str, entries: int, *options: object) -> None:
    shape = f"{entries // 100},{COLUMNS}"
    treeslice("generate", "tensor", "--format", "csr", "--shape", shape, "--nnz", entries, *options, "-o", path)


def key_for(rows: str | None) -> Any:
    return np.load(rows) if rows else np.s_[:, : COLUMNS // 2]


def storage(compression: str | None) -> dict[str, Any]:
    """As `--compress` writes, which is also gzip at its fastest."""
    return {"compression": compression, "compression_opts": 1, "shuffle": True} if compression else {}


def scipy_slice(source: str, rows: str | None = None, compression: str | None = None) -> Work:
    import scipy.sparse

    names, group = (ANNDATA, "X") if source.endswith(".h5ad") else (PLAIN, "/")

    def work() -> None:
        with h5py.File(source) as file:
            shape = tuple(file[group].attrs["shape"])
            kept = scipy.sparse.csr_array(tuple(file[name][()] for name in names), shape=shape)[key_for(rows)]
        with h5py.File("scipy.h5", "w") as file:
            for name, array in zip(names, [kept.data, kept.indices, kept.indptr], strict=True):
                file.create_dataset(name, data=array, **storage(compression))

    return work


def anndata_slice(source: str, rows: str | None, compression: str | None) -> Work:
    import anndata.io

    def work() -> None:
        with h5py.File(source) as file:
            kept = anndata.io.sparse_dataset(file["X"])[key_for(rows)]
        with h5py.File("anndata.h5", "w") as file:
            anndata.io.write_elem(file, "X", kept, dataset_kwargs=storage(compression))

    return work


def plain_copy(source: str, written: int) -> Work:
    """Reads one file and writes as many bytes as the slice has, through a buffer that stays in the cache."""
    buffer = memoryview(bytearray(1 << 20))
    size = os.path.getsize(source)

    def work() -> None:
        with open(source, "rb", buffering=0) as reader, open("copy.bin", "wb", buffering=0) as writer:
            while reader.readinto(buffer):
                writer.write(buffer[: reader.tell() * written // size - writer.tell()])

    return work


def race_plain(bench: Bench, millions: int) -> None:
    work = f"`slice`, file to file, two cores, {millions} M entries"
    if not bench.wants(work):
        return
    generate("plain.h5", millions * 1_000_000)
    ours = Program(["slice", "plain.h5", *HALF], threads=2, summary=Datasets(*PLAIN))
    scipy = Peer("h5py + SciPy", scipy_slice, ["plain.h5"], threads=2, output="scipy.h5", summary=ours.summary)
    bench.race(work, ours, [scipy], AtLeast(4), published=True)
    arguments = ["plain.h5", os.path.getsize("ours.h5")]
    copy = Peer("plain reads and writes", plain_copy, arguments, output="copy.bin", summary=os.path.getsize)
    bench.race(work, replace(ours, summary=os.path.getsize), [copy], Within(1.3))
    os.remove("plain.h5")


def race_uneven(bench: Bench, millions: int) -> None:
    """Both files have the same entries. In one, the middle half of them make a single row."""
    work = f"`slice`, two cores, {millions} M entries, half of them in one row"
    if not bench.wants(work):
        return
    for path in ("even.h5", "uneven.h5"):
        generate(path, millions * 1_000_000)
    with h5py.File("uneven.h5", "r+") as file:
        pointers = file["crows"][()]
        middle = len(pointers) // 2
        file["crows"][:] = np.append(pointers[:middle] // 2, (pointers[middle:] + pointers[-1]) // 2)
        file["crows"].attrs["crc32"] = zlib.crc32(file["crows"][()])
    ours = Program(["slice", "uneven.h5", *HALF], threads=2, summary=Datasets("values", "cols"))
    even = replace(ours, arguments=["slice", "even.h5", *HALF], name="even rows", output="other.h5")
    bench.race(work, ours, [even], Within(1.2))


def write_gzip(entries: int) -> None:
    """Counts, compressed as anndata compresses them: h5py's own chunks and level, without shuffle."""
    generate("made.h5ad", entries)
    treeslice("slice", "made.h5ad", "-o", "gzip.h5ad")
    with h5py.File("gzip.h5ad", "r+") as file:
        for name in ANNDATA:
            array = file.pop(name)[()]
            counts = np.floor(1 - 2 * np.log(array)) if name == "X/data" else array
            file.create_dataset(name, data=counts, compression="gzip", maxshape=(None,))


def race_gzip(bench: Bench, millions: int) -> None:
    rows = millions * 10_000
    tenth = np.random.default_rng(0).permutation(rows)[: rows // 10]
    np.save("shuffled.npy", tenth)
    np.save("sorted.npy", np.sort(tenth))
    cases = [
        ("gzip in and out, half the columns", None, "gzip", 6),
        ("gzip in, a random tenth of the rows", "sorted.npy", None, 3),
        ("gzip in, a random tenth of the rows, shuffled", "shuffled.npy", None, 3),
    ]
    for what, listed, compression, target in cases:
        work = f"`slice`, two cores, {millions} M entries, {what}"
        if not bench.wants(work):
            continue
        if not os.path.exists("gzip.h5ad"):
            write_gzip(millions * 1_000_000)
        options = ["--take", f"0={listed}"] if listed else [*HALF, "--compress"]
        ours = Program(["slice", "gzip.h5ad", *options], threads=2, summary=matrix_digest)
        arguments = ["gzip.h5ad", listed, compression]
        peers = [
            Peer("h5py + SciPy", scipy_slice, arguments, threads=2, output="scipy.h5", summary=matrix_digest),
            Peer("anndata, backed", anndata_slice, arguments, threads=2, output="anndata.h5", summary=matrix_digest),
        ]
        bench.race(work, ours, peers, AtLeast(target), repeats=3, published=not listed)
        sizes = [os.path.getsize(peer.output) for peer in peers if peer.output and os.path.exists(peer.output)]
        if compression and sizes:
            bench.figure(f"{work}: size against the peers'", os.path.getsize("ours.h5") / min(sizes), "x", AtMost(1.1))


def matrix_digest(path: str) -> int:
    with h5py.File(path) as file:
        group = file.get("X", file)
        return digest(group["data"], group["indices"], group["indptr"])


def races(bench: Bench) -> None:
    race_plain(bench, bench.size(100, quick=10))
    race_uneven(bench, bench.size(50, quick=5))
    race_gzip(bench, bench.size(20, quick=2))
