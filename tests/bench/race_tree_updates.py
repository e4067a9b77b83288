"""`tree insert` beside a tree built afresh, and `tree reassign` at the size of Taobao's catalogue."""

import json
from operator import itemgetter

import h5py
import numpy as np
from harness import AtLeast, AtMost, Bench, Program, treeslice
from race_kmeans import DIM, write_embeddings

TOP, QUERIES = 10, 1000


def build(source: str, branch: int, output: str) -> None:
    treeslice("tree", "build", source, "--method", "kmeans", "--branch", branch, "-o", output, "--force")


def write_queries(source: str) -> None:
    """Queries near some items, with each one's nearest items by brute force."""
    vectors, random = np.load(source), np.random.default_rng(2)
    queries = random.choice(vectors, QUERIES) + 0.5 * random.standard_normal((QUERIES, DIM), np.float32)
    lengths = (vectors**2).sum(1)
    np.save("queries.npy", queries)
    np.save("truth.npy", [np.argpartition(lengths - 2 * (vectors @ query), TOP)[:TOP].copy() for query in queries])


def recall(tree: str) -> float:
    search = ["--top", TOP, "--beam", 50, "--metric", "distance", "--truth", "truth.npy"]
    report = treeslice("retrieve", "queries.npy", "--tree", tree, *search, "-o", "found.h5", "--force", "--json")
    return float(json.loads(report)["recall"])


def count_items(path: str) -> int:
    with h5py.File(path) as file:
        return len(file["travel"])


def count_samples(path: str) -> tuple[int, ...]:
    with h5py.File(path) as file:
        return tuple(file["out"].shape)


def insertion(bench: Bench) -> None:
    old = bench.size(200_000, quick=40_000)
    work = f"`tree insert`, 10% more items into {old:,} x {DIM}"
    if not bench.wants(work):
        return
    write_embeddings("all.npy", old + old // 10)
    np.save("old.npy", np.load("all.npy")[:old])
    np.save("items.npy", np.random.default_rng(3).integers(0, old, 5 * old))
    write_queries("all.npy")
    for branch in (2, 16):
        build("old.npy", branch, "old.h5")
        ours = Program(["tree", "insert", "all.npy", "--tree", "old.h5"], output="grown.h5", summary=count_items)
        building = ["tree", "build", "all.npy", "--method", "kmeans", "--branch", branch]
        afresh = Program(building, name="`tree build`", output="fresh.h5", summary=count_items)
        bench.race(f"{work}, {branch} children, one core", ours, [afresh], repeats=2)
        lost = recall("fresh.h5") - recall("grown.h5")
        bench.figure(f"{work}, {branch} children: recall@10 lost against a tree built afresh", lost, "", AtMost(0.05))

        sampling = ["sample", "items.npy", "--negatives", 1, "--compact", "--tree"]
        grown = Program([*sampling, "grown.h5"], summary=count_samples)
        before = Program([*sampling, "old.h5"], name="the tree before", output="before.h5", summary=count_samples)
        bench.race(f"{work}, {branch} children: `sample` on the result", grown, [before], AtLeast(0.9))


def reassignment(bench: Bench) -> None:
    items = bench.size(4_200_000, quick=200_000)
    work = f"`tree reassign`, {items:,} x {DIM}, two cores"
    if not bench.wants(work):
        return
    write_embeddings("vectors.npy", items)
    build("vectors.npy", 2, "tree.h5")
    # Half the items belong elsewhere. Queries that share a direction, as trained ones do, make many want one node.
    sums = np.load("vectors.npy") + np.float32(1)
    sums[::2] = np.random.default_rng(4).permutation(sums[::2])
    np.save("sums.npy", sums)
    objectives = itemgetter("objective_before", "objective_after")
    learning = ["tree", "reassign", "sums.npy", "--tree", "tree.h5", "-o", "learned.h5"]
    [(timing, (before, after))] = bench.measure([Program(learning, output=None, threads=2, summary=objectives)], 1)
    if after <= before:
        raise AssertionError(f"{work}: the objective went from {before} to {after}")
    bench.figure(work, timing.seconds[0], "s", AtMost(60))
    bench.figure("The same: peak memory", timing.peak_bytes / 2**20, "MiB")


def races(bench: Bench) -> None:
    insertion(bench)
    reassignment(bench)
