"""How time and memory grow at ten times the size, for lists that are shuffled or repeat an index."""

import h5py
import numpy as np
from harness import AtMost, Bench, Datasets, Program, treeslice


def shuffled_bags(name: str, size: int) -> tuple[np.ndarray, int]:
    treeslice("generate", "bags", "--bags", size, "--rows", 10**6, "--average-length", 20, "--compress", "-o", name)
    with h5py.File(name) as file:
        return np.random.default_rng(1).permutation(size), len(file["weights"])


def shuffled_dense(name: str, size: int) -> tuple[np.ndarray, int]:
    rng = np.random.default_rng(1)
    with h5py.File(name, "w") as file:
        values = rng.integers(0, 256, (size, 64), np.int32)
        file.create_dataset("values", data=values, chunks=(1024, 64), compression=1, shuffle=True)
    return rng.permutation(size), size


def repeated_index(name: str, size: int) -> tuple[np.ndarray, int]:
    with h5py.File(name, "w") as file:
        file["indices"] = np.divmod(np.arange(size * 10), 10)
        file["values"] = np.ones(size * 10, np.float32)
        file.attrs["shape"] = [size, 10]
    return np.full(size, 7), size * 10


def races(bench: Bench) -> None:
    size = bench.size(200_000, quick=30_000)
    for work, make, dataset in [
        ("A shuffled `--take` of gzip bags", shuffled_bags, "weights"),
        ("A shuffled `--take` of gzip dense rows", shuffled_dense, "values"),
        ("One index repeated throughout a `--take` of COO", repeated_index, "values"),
    ]:
        if not bench.wants(work):
            continue
        sides, lengths = [], []
        for scale in (1, 10):
            name = f"{make.__name__}{scale}"
            wanted, length = make(f"{name}.h5", size * scale)
            np.save(f"{name}.npy", wanted)
            arguments = ["slice", f"{name}.h5", "--take", f"0={name}.npy"]
            sides.append(
                Program(arguments, output=f"{scale}.h5", threads=2, after_init=True, summary=Datasets(dataset))
            )
            lengths.append(length)
        (small, first), (large, second) = bench.measure(sides, repeats=3)
        assert [first[0][0][0], second[0][0][0]] == lengths
        bench.figure(f"{work}: time at ten times the size", large.median / small.median, "x", AtMost(15))
        bench.figure(f"{work}: peak memory at that size", large.peak_mib, "MiB", AtMost(400))
