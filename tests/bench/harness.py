"""What a module of races is written with.

Each tests/bench/race_NAME.py defines `races(bench)`. It runs in an empty folder, which is removed afterwards:

    def scipy_slice(source: str) -> Work:        # runs in the peers' environment, so it imports for itself
        import scipy.sparse
        ...                                      # set-up, not timed
        return lambda: ...                       # the work, timed at each call

    def races(bench: Bench) -> None:
        treeslice("generate", "tensor", ..., bench.size(100_000_000, quick=5_000_000), "-o", "in.h5")
        same = Datasets("crows", "cols", "values")
        ours = Program(["slice", "in.h5", "--select", ":,:500"], threads=2, summary=same)
        peer = Peer("h5py + SciPy", scipy_slice, ["in.h5"], threads=2, output="peer.h5", summary=same)
        bench.race("`slice`, file to file, two cores", ours, [peer], AtLeast(4), published=True)

Every row is printed. Only those marked `published` go into docs/performance.md, which keeps to about fifteen.

The sides (Program, Kernel, Peer) are described in sides.py. All modules together must run in about 15 minutes on two
cores, so one has about two minutes in full, inputs included, and about 20 seconds under --quick.

With the program and the timers built, `python tests/bench/main.py --quick NAME --only TEXT` runs some rows alone.
"""

import math
import mmap
import operator
import statistics
import zlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from results import AtLeast, AtMost, Figure, Row, Target, Timing, Within
from sides import Kernel, MissingPeer, Peer, Program, Side, Work, remove, treeslice

__all__ = [
    "AtLeast",
    "AtMost",
    "Bench",
    "Datasets",
    "Kernel",
    "Peer",
    "Program",
    "Within",
    "Work",
    "digest",
    "treeslice",
]

BLOCK_ELEMENTS = 1 << 22


def digest(*arrays: Any) -> int:
    """zlib's CRC-32 of NumPy arrays or HDF5 datasets, end to end in row-major order, with integers as int64."""
    crc = 0
    for array in arrays:
        rows = max(1, BLOCK_ELEMENTS * len(array) // max(1, array.size))
        for first in range(0, len(array), rows):
            block = array[first : first + rows]
            crc = zlib.crc32(np.ascontiguousarray(block, np.int64 if block.dtype.kind in "iu" else None).data, crc)
    return crc


def make_room(side: Side, peak_bytes: int) -> None:
    """Removes the side's last output, and then touches and frees as much memory as that run needed, output included.

    A virtual machine may hand free pages back to its host, and the next run to touch them would pay several times over.
    """
    output = getattr(side, "output", None)
    files = [path for path in (Path(output), *Path(output).glob("*")) if path.is_file()] if output else []
    size = peak_bytes * (getattr(side, "ranks", None) or 1) + sum(path.stat().st_size for path in files)
    if output:
        remove(output)
    with mmap.mmap(-1, size + mmap.PAGESIZE, flags=mmap.MAP_PRIVATE) as block:
        block.madvise(mmap.MADV_HUGEPAGE)
        np.frombuffer(block, np.uint8)[:: mmap.PAGESIZE] = 1


class Datasets:
    """A side's summary: the shape and digest of these datasets in its output file."""

    def __init__(self, *names: str) -> None:
        self.names = names

    def __call__(self, path: str) -> list[tuple[tuple[int, ...], int]]:
        with h5py.File(path) as file:
            return [(file[name].shape, digest(file[name])) for name in self.names]


@dataclass
class Bench:
    quick: bool = False
    only: str = ""
    lines: list[Row | Figure] = field(default_factory=list)

    def size(self, full: int, *, quick: int) -> int:
        return quick if self.quick else full

    def wants(self, work: str) -> bool:
        """False for a row that --only leaves out. race() asks for itself; this is for skipping costly inputs."""
        return self.only.lower() in work.lower()

    def measure(self, sides: Sequence[Side], repeats: int = 5) -> list[tuple[Timing, Any]]:
        """Runs the sides in turn, `repeats` times (at most 3 under --quick), and returns their timings and summaries.

        A missing peer has a timing without seconds.
        """
        timings = [Timing(side.name, amount=side.amount) for side in sides]
        with ExitStack() as stack:
            runners = {}
            for index, side in enumerate(sides):
                try:
                    runners[index] = stack.enter_context(side.start())
                except MissingPeer as reason:
                    timings[index].missing = str(reason)
            for _ in range(min(repeats, 3) if self.quick else repeats):
                for index, runner in runners.items():
                    make_room(sides[index], timings[index].peak_bytes)
                    seconds, peak_bytes, cores = runner.run()
                    timings[index].cores.append(cores)
                    timings[index].seconds.append(seconds)
                    timings[index].peak_bytes = max(timings[index].peak_bytes, peak_bytes)
            summaries = {index: runner.summarize() for index, runner in runners.items()}
        return [(timing, summaries.get(index)) for index, timing in enumerate(timings)]

    def race(
        self,
        work: str,
        ours: Side,
        rivals: Sequence[Side],
        target: Target | None = None,
        *,
        same: Callable[[Any, Any], bool] = operator.eq,
        unit: str = "",
        repeats: int = 5,
        published: bool = False,
    ) -> list[Row]:
        """Adds a row for each rival, and fails unless `same(our summary, its summary)` holds.

        The target applies to every rival, and so to the fastest. With a `unit`, such as "slot", times are shown and
        compared per unit, of which each side does its `amount`. A `published` race shows its fastest rival.
        """
        if not self.wants(work):
            return []
        (our_timing, our_summary), *others = self.measure([ours, *rivals], repeats)
        rows = []
        for timing, summary in others:
            if not timing.missing and (summary is None or not same(our_summary, summary)):
                raise AssertionError(f"{work}: {ours.name} computed {our_summary!r}, but {timing.name} {summary!r}")
            rows.append(Row(work, our_timing, timing, target, unit))
            self.add(rows[-1])
        if published:
            min(rows, key=lambda row: row.ratio or math.inf).published = True
        return rows

    def mean(self, work: str, races: Sequence[Sequence[Row]], target: AtLeast | None = None) -> None:
        """Adds the geometric mean of the races' ratios, each against its fastest rival."""
        ratios = [[row.ratio for row in rows if row.ratio] for rows in races]
        if ratios and all(ratios):
            self.figure(work, statistics.geometric_mean(min(each) for each in ratios), "x", target)

    def figure(
        self, work: str, value: float, unit: str, target: AtLeast | AtMost | None = None, *, published: bool = False
    ) -> None:
        """Adds a measurement that has no rival, such as peak memory or a recall."""
        self.add(Figure(work, value, unit, target, published))

    def add(self, line: Row | Figure) -> None:
        self.lines.append(line)
        print(line.describe(), flush=True)
