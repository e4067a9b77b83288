"""Ragged slices, appends and checksums, beside h5py with NumPy and zlib."""

from operator import itemgetter

import numpy as np
from harness import AtLeast, Bench, Datasets, Peer, Program, Work, treeslice

BAGS = Datasets("indices", "weights", "offsets", "lengths")


def numpy_take(source: str, wanted: str, target: str) -> Work:
    import h5py

    def work() -> None:
        with h5py.File(source) as file, h5py.File(target, "w") as out:
            rows = np.load(wanted)
            offsets = file["offsets"][:]
            starts = offsets[rows]
            lengths = offsets[rows + 1] - starts
            ends = np.cumsum(lengths)
            entries = np.repeat(starts - ends + lengths, lengths) + np.arange(ends[-1])
            out["offsets"] = np.concatenate([[0], ends])
            out["lengths"] = lengths
            for name in ("indices", "weights"):
                out[name] = file[name][:].take(entries)

    return work


def numpy_append(source: str, target: str) -> Work:
    import h5py

    def work() -> None:
        with h5py.File(source) as file, h5py.File(target, "w") as out:
            for name in ("indices", "weights", "lengths"):
                part = file[name]
                joined = out.create_dataset(name, (2 * len(part),), part.dtype)
                for first in (0, len(part)):
                    joined[first : first + len(part)] = part[:]
            offsets = file["offsets"][:]
            out["offsets"] = np.concatenate([offsets, file["offsets"][1:] + offsets[-1]])

    return work


def zlib_verify(source: str) -> Work:
    import zlib

    import h5py

    def work() -> dict[str, int]:
        with h5py.File(source) as file:
            for dataset in file.values():
                crc = 0
                for first in range(0, len(dataset), 1 << 18):
                    crc = zlib.crc32(dataset[first : first + (1 << 18)], crc)
                assert crc == dataset.attrs["crc32"]
            assert np.array_equal(np.diff(file["offsets"][:]), file["lengths"][:])
            return {"bytes": sum(dataset.nbytes for dataset in file.values())}

    return work


def races(bench: Bench) -> None:
    bags = bench.size(2_000_000, quick=200_000)
    treeslice("generate", "bags", "--bags", bags, "--rows", 4_000_000, "--average-length", 20, "-o", "in.h5")

    shuffled = np.random.default_rng(1).permutation(bags)[: bags // 2]
    for order, wanted in [("in order", np.sort(shuffled)), ("shuffled", shuffled)]:
        np.save("wanted.npy", wanted)
        ours = Program(["slice", "in.h5", "--take", "0=wanted.npy"], threads=2, summary=BAGS)
        arguments = ["in.h5", "wanted.npy", "peer.h5"]
        peer = Peer("h5py + NumPy", numpy_take, arguments, threads=2, output="peer.h5", summary=BAGS)
        work = f"`slice` of bags, half of them by a list, {order}, two cores"
        bench.race(work, ours, [peer], AtLeast(1.5))

    ours = Program(["lod", "append", "in.h5", "in.h5"], threads=2, summary=BAGS)
    peer = Peer("h5py + NumPy", numpy_append, ["in.h5", "peer.h5"], threads=2, output="peer.h5", summary=BAGS)
    bench.race("`lod append`, two cores", ours, [peer], AtLeast(1))

    ours = Program(["verify", "in.h5"], output=None, summary=itemgetter("bytes"))
    peer = Peer("h5py + zlib", zlib_verify, ["in.h5"], summary=itemgetter("bytes"))
    bench.race("`verify` of bags, one thread", ours, [peer], AtLeast(1))
