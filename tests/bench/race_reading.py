"""What reading costs: checking checksums, and chunks that run down the columns."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from tempfile import TemporaryDirectory

import h5py
import numpy as np
from harness import AtMost, Bench, Program, Within, treeslice
from race_engine import checksums

CHECKED = "`{}`, two cores, with its inputs' checksums checked"


def race_checksums(bench: Bench, work: str, command: str, options: Sequence[object]) -> None:
    """Both files are copies, so that the page cache holds them alike."""
    shutil.copy("made.h5", "checked.h5")
    with h5py.File(shutil.copy("made.h5", "bare.h5"), "r+") as file:
        for dataset in file.values():
            del dataset.attrs["crc32"]
    os.remove("made.h5")
    ours = Program([*command.split(), "checked.h5", *options], threads=2, summary=checksums)
    bare = replace(ours, arguments=[*command.split(), "bare.h5", *options], name="no checksums", output="other.h5")
    bench.race(work, ours, [bare], Within(1.05), repeats=11)


def checksum_races(bench: Bench) -> None:
    entries = bench.size(50_000_000, quick=10_000_000)
    tensor = ["tensor", "--format", "csr", "--shape", f"{entries // 100},100000", "--nnz", entries]
    half = ["--select", ":,:50000"]
    cases: list[tuple[str, Sequence[object], str, Sequence[object]]] = [
        ("slice", tensor, "slice", half),
        ("slice --compress", [*tensor, "--compress"], "slice", [*half, "--compress"]),
        ("table quantize", ["table", "--rows", entries // 32, "--dim", 64], "table quantize", ["--bits", 8]),
    ]
    for name, made, command, options in cases:
        if bench.wants(CHECKED.format(name)):
            treeslice("generate", *made, "-o", "made.h5")
            race_checksums(bench, CHECKED.format(name), command, options)


def write_by_columns(path: str, rows: int, columns: int) -> None:
    random = np.random.default_rng(0)
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("a", (rows, columns), "f4", chunks=(rows, 1), compression=1)
        for column in range(columns):
            dataset[:, column] = random.poisson(1, rows)


def by_columns(bench: Bench) -> None:
    rows = bench.size(50_000, quick=20_000)
    for more, shape in [("rows", (10 * rows, 200)), ("columns", (rows, 2000))]:
        work = f"`slice`, two cores, gzip chunked by columns, ten times the {more}"
        if not bench.wants(work):
            continue
        write_by_columns("small.h5", rows, 200)
        write_by_columns("large.h5", *shape)
        whole = Program(["slice", "large.h5"], threads=2, summary=os.path.getsize)
        part = replace(whole, arguments=["slice", "small.h5"], output="tenth.h5")
        (large, large_bytes), (small, small_bytes) = bench.measure([whole, part], repeats=3)
        assert 9 < large_bytes / small_bytes < 11
        bench.figure(f"{work}: time", large.median / small.median, "x", AtMost(15))
        bench.figure(f"{work}: peak memory", large.peak_mib, "MiB", AtMost(256))


def compressed_samples(bench: Bench) -> None:
    work = "`sample --compress`, two cores, in a RAM disk"
    if not bench.wants(work):
        return
    treeslice("generate", "tree", "--items", 1 << 22, "-o", "tree.h5")
    treeslice("generate", "items", "--count", bench.size(400_000, quick=200_000), "--items", 1 << 22, "-o", "items.h5")
    with TemporaryDirectory(dir="/dev/shm") as folder:
        arguments = ["sample", "items.h5", "--tree", "tree.h5", "--negatives", 6]
        plain = Program(arguments, name="uncompressed", output=f"{folder}/plain.h5", threads=2, summary=checksums)
        ours = replace(plain, arguments=[*arguments, "--compress"], name="treeslice", output=f"{folder}/ours.h5")
        bench.race(work, ours, [plain], Within(2.5))


def races(bench: Bench) -> None:
    checksum_races(bench)
    by_columns(bench)
    compressed_samples(bench)
