"""`tree build --method kmeans` beside recursive scikit-learn, and alone at the size of Taobao's catalogue."""

import h5py
import numpy as np
from harness import AtLeast, AtMost, Bench, Peer, Program, Work
from numpy.typing import NDArray

DIM = 24


def write_embeddings(path: str, items: int) -> None:
    """Overlapping clusters of unequal size, with more variance in some columns than in others, as learned ones have."""
    random = np.random.default_rng(1)
    centres = random.standard_normal((max(8, items // 400), DIM), np.float32) * np.geomspace(2, 0.5, DIM, dtype="f4")
    shares = random.dirichlet(np.ones(len(centres)))
    vectors = random.standard_normal((items, DIM), np.float32)
    vectors += centres[random.choice(len(centres), items, p=shares)]
    np.save(path, vectors)


def recursive_two_means(source: str, output: str) -> Work:
    """2-means at every node, with the items then split at the median of their difference in distance."""
    from sklearn.cluster import KMeans

    def work() -> None:
        vectors = np.load(source)
        travel = np.empty((len(vectors), (len(vectors) - 1).bit_length()), np.int32)
        pending = [(0, 0, np.arange(len(vectors)))]
        while pending:
            code, layer, rows = pending.pop()
            if len(rows) > 2:
                first, second = KMeans(2, n_init=1, random_state=0).fit(vectors[rows]).cluster_centers_
                rows = rows[np.argsort(vectors[rows] @ (second - first))]
            half = (len(rows) + 1) // 2
            for child, part in enumerate((rows[:half], rows[half:]), 2 * code + 1):
                travel[part, layer] = child
                if len(part) and layer + 1 < travel.shape[1]:
                    pending.append((child, layer + 1, part))
        with h5py.File(output, "w") as file:
            file["travel"] = travel

    return work


class Spread:
    """A tree's mean squared distance from an item to its node's centre, summed over the layers below the root."""

    def __init__(self, source: str) -> None:
        self.source = source

    def __call__(self, path: str) -> float:
        vectors: NDArray[np.float64] = np.load(self.source).astype(np.float64)
        with h5py.File(path) as file:
            travel = file["travel"][:]
        squares, total = (vectors**2).sum(), 0.0
        for nodes in travel.T:
            sizes = np.maximum(np.bincount(nodes), 1)
            total += squares - sum((np.bincount(nodes, column) ** 2 / sizes).sum() for column in vectors.T)
        return total / len(vectors)


def recorded_spread(path: str) -> float:
    with h5py.File(path) as file:
        return float(file["mean_squared_distance"][1:].sum())


def against_scikit_learn(bench: Bench) -> None:
    items = bench.size(20_000, quick=4_000)
    work = f"`tree build`, k-means on {items:,} x {DIM}, one core"
    if not bench.wants(work):
        return
    write_embeddings("small.npy", items)
    spread = Spread("small.npy")
    ours = Program(["tree", "build", "small.npy", "--method", "kmeans"], summary=spread)
    peer = Peer("scikit-learn", recursive_two_means, ["small.npy", "peer.h5"], output="peer.h5", summary=spread)
    ratios = []

    def compare(our_spread: float, its_spread: float) -> bool:
        ratios.append(our_spread / its_spread)
        return ratios[-1] < 1.1

    # The target is set for 20,000 items. With the quick run's few, start-up and syncing are much of our time.
    bench.race(work, ours, [peer], None if bench.quick else AtLeast(100), same=compare, repeats=3)
    for ratio in ratios:
        bench.figure("The same: squared distances over all layers, against scikit-learn's", ratio, "x", AtMost(1.02))


def at_full_size(bench: Bench) -> None:
    items = bench.size(4_200_000, quick=200_000)
    work = f"`tree build`, k-means at catalogue size, {items:,} x {DIM}, two cores"
    if not bench.wants(work):
        return
    write_embeddings("large.npy", items)
    ours = Program(["tree", "build", "large.npy", "--method", "kmeans"], threads=2, summary=recorded_spread)
    [(timing, _)] = bench.measure([ours], repeats=1)
    bench.figure(work, timing.seconds[0], "s", AtMost(60))
    bench.figure("The same: peak memory", timing.peak_bytes / 2**20, "MiB")


def races(bench: Bench) -> None:
    against_scikit_learn(bench)
    at_full_size(bench)
