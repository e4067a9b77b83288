"""The engine: scaling, memory and start-up."""

import json
import os
import statistics
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import h5py
from harness import AtLeast, AtMost, Bench, Program, Within, make_room, treeslice

ITEMS = 1 << 16
SAMPLE = ["sample", "items.h5", "--tree", "tree.h5", "--negatives", 6]
SLICE = ["slice", "tensor.h5", "--select", f":,:{ITEMS // 2}"]


def checksums(path: str) -> dict[str, int]:
    """Both sides of every race here are treeslice, which stores each dataset's CRC-32."""
    with h5py.File(path) as file:
        return {name: int(dataset.attrs["crc32"]) for name, dataset in file.items()}


def generate_items(path: str, count: int) -> None:
    treeslice("generate", "items", "--count", count, "--items", ITEMS, "-o", path)


def generate_tensor(path: str, entries: int) -> None:
    shape = f"{entries // 100},{ITEMS}"
    treeslice("generate", "tensor", "--format", "csr", "--shape", shape, "--nnz", entries, "-o", path)


def busy_percent(report: dict[str, Any]) -> float:
    """Of the ranks' time, what went to reading, computing and writing batches. The rest is the engine's."""
    steps = sum(report["seconds"][step] for step in ("read", "compute", "write"))
    return float(100 * steps / (report["ranks"] * report["seconds"]["total"]))


def two_ranks_against_one(bench: Bench) -> None:
    """Beam search reads and writes next to nothing, so it shows what the engine itself loses."""
    work = "`retrieve`, two ranks, `--io {}`, after `MPI_Init`"
    modes = [mode for mode in ("root", "parallel") if bench.wants(work.format(mode))]
    if not modes:
        return
    treeslice("generate", "table", "--rows", 4096, "--dim", 32, "-o", "embeddings.h5")
    treeslice("tree", "build", "embeddings.h5", "--method", "kmeans", "-o", "index.h5")
    queries = bench.size(100_000, quick=15_000)
    treeslice("generate", "table", "--rows", queries, "--dim", 32, "--seed", 1, "-o", "queries.h5")
    for mode in modes:
        arguments = ["retrieve", "queries.h5", "--tree", "index.h5", "--top", 10, "--beam", 200, "--io", mode]
        two = Program(arguments, ranks=2, after_init=True, summary=checksums)
        one = replace(two, ranks=1, name="one rank", output="one.h5")
        bench.race(work.format(mode), two, [one], AtLeast(1.8))
        reported = replace(two, arguments=[*arguments, "-o", "ours.h5", "--force"], output=None, summary=busy_percent)
        ((_, percent),) = bench.measure([reported], repeats=1)
        bench.figure(f"{work.format(mode)}: share of the time at work", percent, "%")


def ranks_against_threads(bench: Bench, arguments: Sequence[object]) -> None:
    for mode in ("root", "parallel"):
        ranks = Program([*arguments, "--io", mode], ranks=2, after_init=True, summary=checksums)
        threads = replace(ranks, ranks=1, threads=2, name="one rank of two threads", output="threads.h5")
        work = f"`{arguments[0]}`, two ranks, `--io {mode}`, after `MPI_Init`"
        bench.race(work, ranks, [threads], Within(1.2), published=arguments is SAMPLE and mode == "root")


def ten_times_the_input(bench: Bench, arguments: Sequence[object], tenth: str) -> None:
    """The outputs differ in size, so only their sizes are compared."""
    for mode in ("root", "parallel"):
        work = f"`{arguments[0]}`, two ranks, `--io {mode}`, ten times the input"
        if not bench.wants(f"{work}: time and peak memory"):
            continue
        whole = Program([*arguments, "--io", mode], ranks=2, after_init=True, summary=os.path.getsize)
        part = replace(whole, arguments=[arguments[0], tenth, *whole.arguments[2:]], output="tenth.h5")
        (large, large_bytes), (small, small_bytes) = bench.measure([whole, part], repeats=3)
        assert 9 < large_bytes / small_bytes < 11
        bench.figure(f"{work}: time", large.median / small.median, "x", AtMost(11))
        bench.figure(f"{work}: peak memory of a rank", large.peak_mib, "MiB", AtMost(256))
        # Only in full is a tenth of the input enough to fill every buffer.
        if not bench.quick:
            bench.figure(f"{work}: growth in that peak", large.peak_mib / small.peak_mib, "x", AtMost(1.05))


def costs_per_byte(bench: Bench, name: str, arguments: Sequence[object], steps: Sequence[str]) -> None:
    """What the model in docs/cluster.md starts from. Bytes are counted before compression."""
    work = f"`{name}`, one thread, cost of a byte of output"
    if not bench.wants(work):
        return
    runs = []
    for _ in range(3):
        make_room(Program(arguments, summary=checksums), 0)
        runs.append(json.loads(treeslice(*arguments, "--threads", 1, "--json", "-o", "ours.h5")))
    size = sum(dataset["bytes"] for dataset in runs[0]["datasets"])
    for step in steps:
        bench.figure(f"{work}: {step}", 1e9 * statistics.median(run["seconds"][step] for run in runs) / size, "ns")


def start_up(bench: Bench) -> None:
    generate_tensor("tiny.h5", 1000)
    alone = Program(["slice", "tiny.h5", *SLICE[2:]], threads=2, summary=checksums)
    work = "`slice` of 1,000 entries, whole process, no launcher"
    if bench.wants(work):
        ((timing, _),) = bench.measure([alone], repeats=11)
        bench.figure(work, 1000 * timing.median, "ms", AtMost(100))


def races(bench: Bench) -> None:
    start_up(bench)
    two_ranks_against_one(bench)

    items, entries = bench.size(2_500_000, quick=250_000), bench.size(150_000_000, quick=15_000_000)
    treeslice("generate", "tree", "--items", ITEMS, "-o", "tree.h5")
    generate_items("items.h5", items)
    generate_items("fewer-items.h5", items // 10)
    generate_tensor("tensor.h5", entries)
    generate_tensor("smaller-tensor.h5", entries // 10)

    ranks_against_threads(bench, SAMPLE)
    ranks_against_threads(bench, SLICE)
    costs_per_byte(bench, "sample", SAMPLE, ["compute", "write"])
    compressed = ["sample", "fewer-items.h5", *SAMPLE[2:], "--compress"]
    costs_per_byte(bench, "sample --compress", compressed, ["compute", "write"])
    costs_per_byte(bench, "slice", SLICE, ["read", "compute", "write"])
    ten_times_the_input(bench, SAMPLE, "fewer-items.h5")
    ten_times_the_input(bench, SLICE, "smaller-tensor.h5")
