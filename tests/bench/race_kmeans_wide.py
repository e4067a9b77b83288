"""Wide k-means trees beside faiss's unbalanced k-means, applied node by node."""

import h5py
import numpy as np
from harness import AtLeast, AtMost, Bench, Peer, Program, Work

DIM = 64


def write_embeddings(path: str, items: int, clusters: int) -> None:
    """Unit vectors around centres whose shares are drawn from a flat Dirichlet, and so are very unequal."""
    random = np.random.default_rng(1)
    centres = random.standard_normal((clusters, DIM), np.float32) * np.geomspace(2, 0.5, DIM, dtype="f4")
    vectors = random.standard_normal((items, DIM), np.float32)
    vectors += centres[random.choice(clusters, items, p=random.dirichlet(np.ones(clusters)))]
    np.save(path, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def recursive_faiss(source: str, branch: int, output: str) -> Work:
    """faiss's defaults, in as many layers as the balanced tree clusters. Its last layer, of single items, is free."""
    import faiss

    def work() -> None:
        vectors = np.load(source)
        layers = next(layers for layers in range(1, 30) if branch ** (layers + 1) >= len(vectors))
        travel = np.zeros((len(vectors), layers), np.int32)
        pending, centres = [(0, 0, np.arange(len(vectors)))], []
        while pending:
            code, layer, rows = pending.pop()
            if len(rows) <= branch:
                travel[rows, layer] = code * branch + 1 + np.arange(len(rows))
                continue
            points = vectors[rows]
            means = faiss.Kmeans(DIM, branch, min_points_per_centroid=1)
            means.train(points)
            labels = means.assign(points)[1]
            travel[rows, layer] = code * branch + 1 + labels
            centres.append(means.centroids)
            if layer + 1 < layers:
                parts = np.split(rows[np.argsort(labels)], np.bincount(labels, minlength=branch).cumsum()[:-1])
                pending += [(code * branch + 1 + child, layer + 1, part) for child, part in enumerate(parts)]
        with h5py.File(output, "w") as file:
            file["travel"], file["embeddings"] = travel, np.concatenate([*centres, vectors])

    return work


class FirstLayer:
    """The mean squared distance from an item to the centre of its node in the first layer, and the range of sizes."""

    def __init__(self, source: str) -> None:
        self.source = source

    def __call__(self, path: str) -> tuple[float, int]:
        vectors = np.load(self.source).astype(np.float64)
        with h5py.File(path) as file:
            _, nodes, sizes = np.unique(file["travel"][:, 0], return_inverse=True, return_counts=True)
        explained = sum((np.bincount(nodes, column) ** 2 / sizes).sum() for column in vectors.T)
        return ((vectors**2).sum() - explained) / len(vectors), int(np.ptp(sizes))


def against_faiss(bench: Bench, items: int, clusters: int, branch: int, bound: AtMost | None) -> None:
    work = f"`tree build`, k-means with {branch} children on {items:,} x {DIM} in {clusters:,} clusters, one core"
    if not bench.wants(work):
        return
    write_embeddings("items.npy", items, clusters)
    summary = FirstLayer("items.npy")
    ours = Program(["tree", "build", "items.npy", "--method", "kmeans", "--branch", branch], summary=summary)
    peer = Peer("faiss", recursive_faiss, ["items.npy", branch, "peer.h5"], output="peer.h5", summary=summary)
    ratios = []

    def compare(our: tuple[float, int], its: tuple[float, int]) -> bool:
        ratios.append(our[0] / its[0])
        return our[1] <= 1 and ratios[-1] < 1.2

    bench.race(work, ours, [peer], AtLeast(1.5), same=compare, repeats=3, published=branch == 256 and bool(bound))
    for ratio in ratios:
        bench.figure("The same: the first layer's squared distances, against faiss's unbalanced", ratio, "x", bound)


def races(bench: Bench) -> None:
    items = bench.size(200_000, quick=30_000)
    for branch in (16, 64, 256):
        against_faiss(bench, items, 2000, branch, AtMost(1.02))
    # With one natural cluster to a child, equal sizes must cut through clusters. This shows what balance then costs.
    against_faiss(bench, items, 256, 256, None)
