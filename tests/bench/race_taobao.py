"""From a log of Taobao's size to a tree and training examples. The full run writes about 30 GB."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from harness import AtMost, Bench, Program, treeslice
from race_import import COLUMNS

HISTORY, MIN_HISTORY = 69, 5


def events_summary(path: str) -> dict[str, Any]:
    """What the other two steps must make of these events."""
    with h5py.File(path) as file:
        lengths = np.diff(file["offsets_0"][:])
        last = file["values"][-min(lengths[-1], HISTORY + 1) :].tolist()
        return {
            "events": int(lengths.sum()),
            "items": len(file["item_ids"]),
            "examples": (int(np.maximum(lengths - MIN_HISTORY, 0).sum()), last),
        }


def tree_summary(path: str) -> int:
    with h5py.File(path) as file:
        return len(file["travel"])


def examples_summary(path: str) -> tuple[int, list[int]]:
    """How many there are, and the last one's history and target."""
    with h5py.File(path) as file:
        history = file["history/values"][file["history/offsets_0"][-2] :]
        return len(file["target"]), [*history.tolist(), int(file["target"][-1])]


def races(bench: Bench) -> None:
    rows = bench.size(100_000_000, quick=2_000_000)
    work = f"Taobao's round, {rows // 10**6} M rows, two cores"
    if not bench.wants(work):
        return

    def step(name: str, arguments: list[object], output: str, summary: Any) -> tuple[float, int, Any]:
        [(timing, made)] = bench.measure([Program(arguments, output=output, threads=2, summary=summary)], repeats=1)
        bench.figure(f"{work}: {name}", timing.seconds[0], "s")
        return timing.seconds[0], timing.peak_bytes, made

    memory = None if bench.quick else AtMost(64)  # on few rows, what any process takes would count
    treeslice("generate", "log", "--rows", rows, "-o", "log.csv")
    importing, peak_bytes, events = step("`import`", ["import", "log.csv", *COLUMNS], "events.h5", events_summary)
    Path("log.csv").unlink()
    building, _, items = step(
        "`tree build --method category`",
        ["tree", "build", "events.h5", "--method", "category"],
        "tree.h5",
        tree_summary,
    )
    cutting, _, examples = step(
        f"`windows --history {HISTORY}`",
        ["windows", "events.h5", "--history", HISTORY, "--min-history", MIN_HISTORY],
        "examples.h5",
        examples_summary,
    )
    if events != {"events": rows, "items": items, "examples": examples}:
        raise AssertionError(f"{work}: {rows} rows gave {events}, a tree of {items} and the examples {examples}")
    bench.figure(f"{work}: `windows` writes", Path("examples.h5").stat().st_size / cutting / 1e6, "MB/s")
    bench.figure(f"{work}: peak memory of `import`", peak_bytes / rows, "bytes a row", memory)
    total, target = importing + building + cutting, None if bench.quick else AtMost(120)
    bench.figure(f"{work}: `import`, `tree build` and `windows`", total, "s", target)
