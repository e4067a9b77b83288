"""Events from pandas, Polars, DuckDB, pyarrow and Parquet equal `import` of the same rows."""

from decimal import Decimal

import numpy as np
import pytest
from library import ts
from program import assert_same_datasets, read, run

duckdb, pd, pl, pa, pq = map(pytest.importorskip, ["duckdb", "pandas", "polars", "pyarrow", "pyarrow.parquet"])

ROWS = 20_000
RANDOM = np.random.default_rng(0)
NUMBERS = RANDOM.integers(1, 300, ROWS)
SECONDS = 1_511_600_000 + RANDOM.integers(0, 5000, ROWS)
MOMENTS = pd.to_datetime(SECONDS, unit="s")
NAMES = np.array([f"é{n}" if n % 2 else f"a name too long to be inlined {n}" for n in RANDOM.integers(0, 99, ROWS)])
CATEGORIES = [None if n % 5 == 0 else f"kind {'abc'[n % 3]}" for n in NUMBERS]

FRAMES = {
    "numbers": (NUMBERS.astype("i2"), NUMBERS[::-1] + 2**40, SECONDS * 1000 + 1),
    "text and timestamps": (NAMES, NAMES[::-1], MOMENTS),
    "zones and fractions": (
        NUMBERS * 1.0,
        pd.Categorical(NAMES),
        (MOMENTS + pd.Timedelta("250ms")).tz_localize("Asia/Tokyo"),
    ),
    "digits as text": (NUMBERS.astype(str), np.char.zfill(NUMBERS.astype(str), 4), MOMENTS.astype(str)),
    "huge ids and float times": (NUMBERS.astype("u8") + np.uint64(2**63), NUMBERS[::-1], SECONDS + 0.1),
    "dates and decimals": ([Decimal(int(n)) for n in NUMBERS], NUMBERS[::-1], MOMENTS.date),
}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", FRAMES)
def test_a_table_equals_its_log(name, tmp_path):
    frame = pd.DataFrame(dict(zip("uit", FRAMES[name], strict=True)) | {"c": CATEGORIES})
    frame.to_csv("log.csv", index=False)
    run("import", "log.csv", "--user", "u", "--item", "i", "--time", "t", "--category", "c", "-o", "log.h5")
    imported, table = ts.Events.load("log.h5"), pa.table(frame)
    (tmp_path / "parts").mkdir()
    pq.write_table(table[:7], "parts/0.parquet")
    pq.write_table(table[7:], "parts/1.parquet", row_group_size=999)
    pieces = pa.concat_tables([table[:3], table[3:3], table[3:]])
    made = [
        ts.Events.from_arrow(each, *"uitc") for each in (frame, pieces, pl.from_arrow(table), duckdb.from_arrow(table))
    ]
    for events in [*made, ts.Events.from_parquet("parts", *"uitc")]:
        events.save("table.h5")
        assert_same_datasets(read("table.h5"), read("log.h5"))
        assert events.time_unit == imported.time_unit
        assert events._items.numbering.tolist() == imported._items.numbering.tolist()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"u": [1, 2, None]}, "row 2: the user is null"),
        ({"i": ["a", None, "b"]}, "row 1: the item is null"),
        ({"i": pa.array(["a", "b", None]).dictionary_encode()}, "row 2: the item is null"),
        ({"t": [1.0, float("nan"), 2.0]}, "row 1: the time is null"),
        ({"i": [1.0, 2.5, 3.0]}, "row 1: the item is not a whole number"),
        ({"i": [1.0, 2.0**60, 3.0]}, "row 1: the item is too large"),
        ({"i": [[1], [2], [3]]}, "column 'i' holds neither"),
    ],
)
def test_bad_values_are_refused(columns, message):
    with pytest.raises(ValueError, match=message):
        ts.Events.from_arrow(pa.table({"u": [1, 2, 3], "i": [4, 5, 6], "t": [7, 8, 9]} | columns), *"uit")


def test_a_missing_column_lists_the_others():
    pq.write_table(pa.table({"u": [1], "item": [2]}), "log.parquet")
    with pytest.raises(ValueError, match="no column 'i' for the item; it has 'u', 'item'"):
        ts.Events.from_parquet("log.parquet", "u", "i")


def test_unused_columns_of_pandas_may_hold_anything():
    frame = pd.DataFrame({"u": [1, 1], "i": [5, 6], "notes": [1, "a"]})
    assert ts.Events.from_arrow(frame, "u", "i").values.tolist() == [5, 6]
