"""What a second rank gains when each writes parts of its own."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from harness import AtLeast, Bench, Program, treeslice

ITEMS = 1 << 16


def manifest(folder: str) -> Any:
    """It lists the shape and CRC-32 of every part's datasets."""
    return json.loads(Path(folder, "manifest.json").read_text())


def two_ranks_against_one(bench: Bench, arguments: Sequence[object], *inputs: Sequence[object]) -> None:
    work = f"`{arguments[0]} --parts 2`, two ranks, RAM disk, after `MPI_Init`"
    if not bench.wants(work):
        return
    for making in inputs:
        treeslice(*making)
    two = Program([*arguments, "--parts", 2], ranks=2, output="two", after_init=True, summary=manifest)
    one = replace(two, ranks=1, name="one rank", output="one")
    bench.race(work, two, [one], AtLeast(1.7), repeats=11, published=True)


def races(bench: Bench) -> None:
    items, entries = bench.size(2_000_000, quick=200_000), bench.size(150_000_000, quick=10_000_000)
    events = bench.size(5_000_000, quick=500_000)
    jobs: list[list[list[object]]] = [
        [
            ["sample", "items.h5", "--tree", "tree.h5", "--negatives", 6],
            ["generate", "tree", "--items", ITEMS, "-o", "tree.h5"],
            ["generate", "items", "--count", items, "--items", ITEMS, "-o", "items.h5"],
        ],
        [
            ["slice", "in.h5", "--select", f":,:{ITEMS // 2}"],
            [
                "generate",
                "tensor",
                "--format=csr",
                f"--shape={entries // 100},{ITEMS}",
                "--nnz",
                entries,
                "-o",
                "in.h5",
            ],
        ],
        [
            ["windows", "events.h5", "--history", 69],
            ["generate", "log", "--rows", events, "--users", events // 100, "--items", ITEMS, "-o", "log.csv"],
            ["import", "log.csv", "--user", 1, "--item", 2, "--time", 5, "-o", "events.h5"],
        ],
    ]
    start = Path.cwd()
    for job in jobs:
        with TemporaryDirectory(dir="/dev/shm") as folder:
            os.chdir(folder)
            two_ranks_against_one(bench, *job)
            os.chdir(start)
