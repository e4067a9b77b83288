"""`import` beside DuckDB, and beside itself: merging, spilling, and on two ranks.

DuckDB only parses the log and orders it into a table in memory, with ties in any order. treeslice also keeps ties in
file order, lists the items with their counts and categories, and writes and syncs a file.
"""

import csv
import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import h5py
import numpy as np
from harness import AtLeast, AtMost, Bench, Datasets, Peer, Program, Work, digest, treeslice

COLUMNS = ["--user", 1, "--item", 2, "--category", 3, "--time", 5]
EVENTS = Datasets("values", "times", "offsets_0", "user_ids", "item_ids", "item_counts", "item_categories")


def fingerprint(users: Any, times: Any, items: Any) -> tuple[int, int]:
    """The same for two orders that differ only among one user's events at one time."""
    starts = np.flatnonzero(np.r_[True, (np.diff(users) != 0) | (np.diff(times) != 0)])
    return digest(users, times), digest(np.add.reduceat(items.astype(np.int64), starts))


def our_events(path: str) -> tuple[int, int]:
    with h5py.File(path) as file:
        users = np.repeat(file["user_ids"][:], np.diff(file["offsets_0"][:]))
        return fingerprint(users, file["times"][:], file["values"][:])


def duckdb_order(log: str, id_type: str) -> Work:
    import duckdb

    columns = {"user": id_type, "item": id_type, "category": "BIGINT", "behaviour": "VARCHAR", "time": "BIGINT"}

    def work() -> Any:
        database = duckdb.connect(config={"threads": 2})
        return database.execute(
            "CREATE TABLE events AS SELECT user, item, time "
            "FROM read_csv($log, header = false, auto_detect = false, columns = $columns) ORDER BY user, time",
            {"log": log, "columns": columns},
        )

    return work


def write_reviews(log: str, path: str) -> None:
    """The rows of a log in the form of Amazon's reviews."""
    with Path(log).open() as rows, Path(path).open("w") as file:
        for user, item, _, _, time in csv.reader(rows):
            text = 'Does what it \\"says\\", and came on time. ' * (1 + int(time) % 7)
            file.write(
                f'{{"rating": 5.0, "title": "Good", "text": "{text}", "images": [], "parent_asin": "B{item:0>9}", '
                f'"user_id": "AE{user:0>26}", "timestamp": {time}000, "helpful_vote": 0, "verified_purchase": true}}\n'
            )


def duckdb_order_json(log: str) -> Work:
    import duckdb

    columns = {"user_id": "VARCHAR", "parent_asin": "VARCHAR", "timestamp": "BIGINT"}

    def work() -> Any:
        database = duckdb.connect(config={"threads": 2})
        return database.execute(
            "CREATE TABLE events AS SELECT user_id AS user, parent_asin AS item, timestamp AS time "
            "FROM read_json($log, format = 'newline_delimited', columns = $columns) ORDER BY user, time",
            {"log": log, "columns": columns},
        )

    return work


def duckdb_numbers(database: Any) -> tuple[int, int]:
    return fingerprint(*database.execute("SELECT user, time, item FROM events").fetchnumpy().values())


def duckdb_text(database: Any) -> tuple[int, int]:
    query = (
        "SELECT dense_rank() OVER (ORDER BY user) AS u, time, dense_rank() OVER (ORDER BY item) AS i "
        "FROM events ORDER BY rowid"
    )
    return fingerprint(*database.execute(query).fetchnumpy().values())


def race_merge(bench: Bench, rows: int) -> None:
    work = f"`import`, adding 1% to {rows // 10**6} M events, two cores"
    if not bench.wants(work):
        return
    treeslice("import", "log.csv", *COLUMNS, "-o", "earlier.h5")
    shape = ["--users", rows // 99, "--items", rows // 23]
    treeslice("generate", "log", "--rows", rows // 100, *shape, "--seed", 1, "-o", "today.csv")
    ours = Program(["import", "earlier.h5", "today.csv", *COLUMNS], threads=2, summary=EVENTS)
    again = Program(["import", "log.csv", "today.csv", *COLUMNS], threads=2, summary=EVENTS)
    bench.race(work, ours, [replace(again, name="importing it all", output="all.h5")], AtLeast(3), published=True)


def race_ranks(bench: Bench, rows: int) -> None:
    work = f"`import`, {rows // 10**6} M rows, two ranks, RAM disk, after `MPI_Init`"
    if not bench.wants(work):
        return
    start = Path.cwd()
    with TemporaryDirectory(dir="/dev/shm") as folder:
        os.chdir(folder)
        treeslice("generate", "log", "--rows", rows, "-o", "log.csv")
        two = Program(["import", "log.csv", *COLUMNS], ranks=2, after_init=True, summary=EVENTS)
        one = replace(two, ranks=1, name="one rank", output="one.h5")
        for row in bench.race(work, two, [one], AtLeast(1.6), published=True):
            share = row.ours.peak_bytes / row.theirs.peak_bytes
            bench.figure(f"{work}: a rank's peak memory", share, "of one rank's", None if bench.quick else AtMost(0.6))
        os.chdir(start)


def race_spilling(bench: Bench) -> None:
    rows, memory = bench.size(100_000_000, quick=2_000_000), bench.size(512, quick=10)
    work = f"`import --memory {memory}M`, {rows // 10**6} M rows, two cores"
    if not bench.wants(work):
        return
    treeslice("generate", "log", "--rows", rows, "-o", "large.csv")
    ours = Program(["import", "large.csv", *COLUMNS, "--memory", f"{memory}M"], threads=2, summary=EVENTS)
    whole = Program(["import", "large.csv", *COLUMNS, "--memory", "16G"], threads=2, summary=EVENTS)
    whole = replace(whole, name="in memory", output="all.h5")
    for row in bench.race(work, ours, [whole], AtLeast(0.5), repeats=3, published=True):
        bench.figure(f"{work}: peak memory", row.ours.peak_bytes / 1e6, "MB", AtMost(700))
    Path("large.csv").unlink()


def races(bench: Bench) -> None:
    rows = bench.size(10_000_000, quick=2_000_000)
    memory = None if bench.quick else AtMost(64)  # on few rows, what any process takes would count
    treeslice("generate", "log", "--rows", rows, "-o", "log.csv")
    for ids, options, id_type, summary in (
        ("whole-number", [], "BIGINT", duckdb_numbers),
        ("text", ["--text", "user,item"], "VARCHAR", duckdb_text),
    ):
        work = f"`import`, {rows // 10**6} M rows with {ids} ids, two cores"
        ours = Program(["import", "log.csv", *COLUMNS, *options], threads=2, summary=our_events)
        peer = Peer("DuckDB", duckdb_order, ["log.csv", id_type], threads=2, summary=summary)
        for row in bench.race(work, ours, [peer], AtLeast(3), repeats=bench.size(5, quick=2), published=True):
            bench.figure(f"{work}: peak memory", row.ours.peak_bytes / rows, "bytes a row", memory)
    race_merge(bench, rows)
    race_ranks(bench, rows)
    race_spilling(bench)

    rows = bench.size(2_000_000, quick=500_000)
    treeslice("generate", "log", "--rows", rows, "-o", "rows.csv")
    write_reviews("rows.csv", "reviews.jsonl")
    ours = Program(["import", "reviews.jsonl"], threads=2, summary=our_events)
    peer = Peer("DuckDB", duckdb_order_json, ["reviews.jsonl"], threads=2, summary=duckdb_text)
    work = f"`import`, {rows / 10**6:g} M reviews in JSON Lines, two cores"
    bench.race(work, ours, [peer], AtLeast(1), repeats=bench.size(5, quick=2), published=True)
