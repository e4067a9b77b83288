"""`import` against a plain Python oracle, on logs as people save them."""

import csv
import gzip
import json
import os
import random
import threading
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import assert_same_datasets, on_every_partition, read, refused, run

NUMBERED = ["--user", 1, "--item", 2, "--category", 3, "--time", 5]
HEADER = ("user_id", "item_id", "category_id", "behavior", "timestamp")


def make_rows(count=300, seed=1, user=int, item=int, category=int):
    """Rows of Taobao's five columns, with many repeated items and times."""
    draw = random.Random(seed)
    return [
        (
            user(draw.randrange(count // 10) * 7),
            item(draw.randrange(count // 3) * 11),
            category(draw.randrange(9)),
            draw.choice(["pv", "pv", "buy", "cart"]),
            1511539200 + draw.randrange(40) * 9000,
        )
        for _ in range(count)
    ]


def lines(rows, separator=",", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in rows)


def save(text, name="log.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def numbering(ids):
    """Each id's number, and the names in order if the ids are text."""
    distinct = set(ids)
    if not any(isinstance(each, str) for each in distinct):
        return {each: each for each in distinct}, None
    names = sorted(each.encode() for each in distinct)
    return {name.decode(): place + 1 for place, name in enumerate(names)}, names


def oracle(rows, fewest=1, most=10**9):
    categories, category_names = numbering(row[2] for row in rows)
    first_category = {row[1]: categories[row[2]] for row in reversed(rows)}
    lengths = Counter(row[0] for row in rows)
    rows = [row for row in rows if fewest <= lengths[row[0]] <= most]
    users, user_names = numbering(row[0] for row in rows)
    items, item_names = numbering(row[1] for row in rows)
    rows = sorted(rows, key=lambda row: (users[row[0]], row[4]))
    counts = Counter(row[1] for row in rows)
    listed = sorted(items, key=items.get)
    expected = {
        "values": [items[row[1]] for row in rows],
        "times": [row[4] for row in rows],
        "offsets_0": [0, *np.cumsum([lengths[user] for user in sorted(users, key=users.get)])],
        "user_ids": sorted(users.values()),
        "item_ids": sorted(items.values()),
        "item_counts": [counts[item] for item in listed],
        "item_categories": [first_category[item] for item in listed],
        "user_names": user_names,
        "item_names": item_names,
        "category_names": category_names,
    }
    return {name: values for name, values in expected.items() if values is not None}


def as_lists(datasets):
    return {name: values.tolist() for name, values in datasets.items()}


def imported(*arguments, output="events.h5"):
    run("import", *arguments, "-o", output, "--force")
    return as_lists(read(output))


def test_numbers_on_every_partition():
    rows = make_rows(2000)
    assert as_lists(on_every_partition("import", save(lines(rows)), *NUMBERED)) == oracle(rows)


@pytest.mark.parametrize(
    "ids",
    [
        {},
        {"user": lambda n: f"ü{n}", "item": lambda n: f"B00-{'0' * (n % 23)}{n}", "category": lambda n: f"c{n}"},
        {"user": lambda n: n * 0x9E3779B97F4A7C15 % 2**64 - 2**63 + 1, "item": lambda n: n << 40},
    ],
    ids=["numbers", "text", "wide"],
)
def test_a_log_large_enough_for_threads_to_share(ids):
    rows = make_rows(80_000, **ids)
    log = save(lines(rows))
    assert imported(log, *NUMBERED, "--threads", 3, "--min-events", 8, "--max-events", 14) == oracle(rows, 8, 14)
    assert imported(log, *NUMBERED, "--threads", 1, "--batch-size", "5K") == oracle(rows)


def dated(rows, pattern):
    return [(*row[:4], datetime.fromtimestamp(row[4], UTC).strftime(pattern)) for row in rows]


ROWS = make_rows()
SPELLINGS = {
    "header": lines([HEADER, *ROWS]),
    "tabs": lines([HEADER, *ROWS], "\t"),
    "semicolons and CRLF": lines([HEADER, *ROWS], ";", "\r\n"),
    "colons": lines([HEADER, *ROWS], "::"),
    "bars and CR": lines([HEADER, *ROWS], "|", "\r"),
    "blanks": lines([HEADER, *ROWS], "   "),
    "padding": lines([HEADER, *ROWS], " , "),
    "mark and no last line end": "\ufeff" + lines([HEADER, *ROWS]).rstrip(),
    "quotes": lines([[f'"{field}"' for field in row] for row in [HEADER, *ROWS]]),
    "empty rows": lines([HEADER, *ROWS], end="\n\n,,,,\n"),
    "title": "Clicks, November 2017\nExported,2017-12-04,,,\n\n" + lines([HEADER, *ROWS]),
    "other names": lines([("USER ID", "movieId", "Genres", "type", "Time"), *ROWS]),
    "other order": lines([row[::-1] for row in [HEADER, *ROWS]]),
    "joined files": lines([HEADER, *ROWS[:100], HEADER, *ROWS[100:]]),
    "joined files with marks": "".join("\ufeff" + lines([HEADER, *part]) for part in (ROWS[:100], ROWS[100:])),
    "Hive": lines([HEADER, *ROWS], "\x01"),
    "stray quotes": lines([HEADER, *[(*row[:3], ['"a', '12"'][i % 2], row[4]) for i, row in enumerate(ROWS)]], "\t"),
    "empty last fields left out": lines([(*HEADER, "note"), (*ROWS[0], "x"), *ROWS[1:]]),
    "dates as digits": lines([HEADER, *dated(ROWS, "%Y%m%d%H%M%S")]),
    "floats": lines([HEADER, *[(f"{a}.0", f"{b}.0", c, d, f"{e}.0") for a, b, c, d, e in ROWS]]),
    "numpy.savetxt": lines([HEADER, *[(f"{a:.18e}", f"{b:.18e}", c, d, f"{e:.18e}") for a, b, c, d, e in ROWS]]),
    "dates": lines([HEADER, *dated(ROWS, "%Y-%m-%dT%H:%M:%SZ")]),
    "dates with a blank": lines([HEADER, *dated(ROWS, "%Y-%m-%d %H:%M:%S UTC")]),
    "gzip": gzip.compress(lines([HEADER, *ROWS[:9]]).encode()) + gzip.compress(lines(ROWS[9:]).encode()),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_of_one_log(spelling):
    assert imported(save(SPELLINGS[spelling])) == oracle(ROWS)


@pytest.mark.parametrize("top", ["", "Clicks\n\n", "a,b,c,d,e\n", "0,1,2,3,4\n", "# made by hand, 2017\n"])
def test_columns_by_number(top):
    assert imported(save(top + lines(ROWS)), *NUMBERED) == oracle(ROWS)


def test_several_files_each_in_its_own_way():
    first = save(lines([HEADER, *ROWS[:100]]), "a.csv")
    second = save(lines([row[::-1] for row in [HEADER, *dated(ROWS[100:], "%Y-%m-%d %H:%M")]], "\t"), "b.tsv")
    no_rows = save(lines([HEADER, []]), "no_rows.csv")
    assert imported(no_rows, first, save("", "empty.csv"), second) == oracle(ROWS)


def test_a_pipe():
    os.mkfifo("pipe")
    threading.Thread(target=save, args=(SPELLINGS["gzip"], "pipe"), daemon=True).start()
    assert imported("pipe") == oracle(ROWS)


def test_quoted_fields_across_blocks():
    rows = make_rows(12_000, item=lambda n: f'{n}, "the"\r\nsequel')
    with Path("log.csv").open("w", newline="") as file:
        csv.writer(file).writerows([HEADER, *rows, ("x", 1, 1, "pv", 1)])
    for block in ("1K", "64K"):
        assert imported("log.csv", "--skip-bad-lines", "--batch-size", block, "--threads", 3) == oracle(rows)
        assert "line 24002: the user 'x'" in refused("import", "log.csv", "--batch-size", block, "-o", "out.h5")


@pytest.mark.parametrize(
    ("times", "options", "unit", "expected"),
    [
        (["1511539200123", "1511539200000"], [], "ms", [1511539200000, 1511539200123]),
        (["1511539200123456789", "1511539200123456788"], [], "ns", [1511539200123456788, 1511539200123456789]),
        (["1511539200.5", "1511539200.25"], [], "ms", [1511539200250, 1511539200500]),
        (["1970-01-01T08:00:01.000002+08:00", "1969-12-31"], [], "us", [-86400_000000, 1_000002]),
        (["5000", "-7"], ["--time-unit", "ms"], "ms", [-7, 5000]),
        (["03/01/1970 00:01", "02/01/1970 00:00"], ["--time-format", "%d/%m/%Y %H:%M"], "s", [86400, 172860]),
    ],
)
def test_times(times, options, unit, expected):
    events = imported(save(f"user,item,time\n1,10,{times[0]}\n1,20,{times[1]}\n"), *options)
    assert (events["times"], events["values"]) == (expected, [20, 10])
    with h5py.File("events.h5") as file:
        assert file["times"].attrs["unit"] == unit


def test_users_and_times_that_each_take_most_of_64_bits():
    rows = [
        (user, 1 + i, 0, "pv", time)
        for i, (user, time) in enumerate([(2**62, 9), (-(2**62), 2**62), (2**62, -(2**62))])
    ]
    assert imported(save(lines(rows)), *NUMBERED, "--time-unit", "ns") == oracle(rows)


def test_without_times_events_keep_file_order():
    events = imported(save("user,item\n2,9\n1,8\n2,3\n"))
    assert events.keys() == {"values", "offsets_0", "user_ids", "item_ids", "item_counts"}
    assert events["values"] == [8, 9, 3]


def test_ids_that_a_number_would_change_are_text():
    events = imported(save(f"user,item\n7,007\n10,7\n{2**64 - 1},7\n"))
    assert events["item_names"] == [b"007", b"7"]
    assert events["user_names"] == [b"10", str(2**64 - 1).encode(), b"7"]
    assert imported(save("user,item\n1,9\n1,10\n1,x\n"), "--text", "item")["values"] == [2, 1, 3]


@pytest.mark.parametrize(
    ("tests", "keeps"),
    [
        (["behavior=BUY, cart"], lambda row: row[3] != "pv"),
        (["4!=pv", "category_id >= 3.5"], lambda row: row[3] != "pv" and row[2] >= 4),
        (["behavior!='pv'"], lambda row: row[3] != "pv"),
        (["timestamp>=1511654400000"], lambda row: row[4] >= 1511654400),
        (["timestamp<20171126000000"], lambda row: row[4] < 1511654400),
        (["3=2.0"], lambda row: row[2] == 2),
        (["timestamp<2017-11-26", "timestamp>1511539200"], lambda row: 1511539200 < row[4] < 1511654400),
    ],
)
def test_filters(tests, keeps):
    options = [word for test in tests for word in ("--where", test)]
    assert imported(save(SPELLINGS["header"]), *options) == oracle([row for row in ROWS if keeps(row)])


@pytest.mark.parametrize("item", [int, "i{}".format])
def test_categories_from_a_second_file(item):
    log = save(lines([("user", "item"), (1, item(5)), (1, item(6)), (2, item(7))]))
    listed = [("movieId", "title", "genres"), (item(7), '"Up, Down"', "A|B"), (item(5), "X", "C"), (item(9), "Y", "C")]
    events = imported(log, "--categories", save(lines(listed), "movies.csv"))
    assert (events["item_categories"], events["category_names"]) == ([2, -1, 1], [b"A|B", b"C"])
    reordered = save(lines([(4, item(6)), (3, item(5))]), "other.csv")
    events = imported(log, "--categories", reordered, "--categories-item", 2, "--category", 1)
    assert events["item_categories"] == [3, 4, -1]
    assert "gives none of the log's items" in refused(
        "import", log, "--categories", save("item,genre\n", "no.csv"), "-o", "out.h5"
    )


def test_ids_from_an_earlier_import():
    first = imported(save("user,item,genre\nbo,x,g\ndi,y,f\ndi,z,g\n"), output="first.h5")
    later = imported(save("user,item\ned,z\nal,z\ndi,x\n"), "--ids-from", "first.h5")
    assert (later["user_ids"], later["user_names"]) == ([2, 3, 4], [b"di", b"al", b"ed"])
    assert (later["values"], later["item_counts"]) == ([1, 3, 3], [1, 0, 2])
    assert all(later[name] == first[name] for name in ("item_ids", "item_names", "item_categories", "category_names"))
    message = refused("import", save("user,item\nbo,x\nbo,w\n"), "--ids-from", "first.h5", "-o", "out.h5")
    assert "line 3: the item 'w' is not among those of first.h5" in message
    assert "is an input" in refused(
        "import", save("user,item\nbo,x\n"), "--ids-from", "first.h5", "-o", "first.h5", "--force"
    )

    imported(save("user,item\n1,50\n1,70\n"), output="first.h5")
    later = imported(save("user,item\n9,70\n9,60\n"), "--ids-from", "first.h5", "--skip-bad-lines")
    assert (later["values"], later["item_ids"], later["item_counts"]) == ([70], [50, 70], [0, 1])


def test_counts():
    rows = make_rows(2000)
    log = save(lines(rows))
    first_day = min(row[4] for row in rows) // 86400
    by_day = on_every_partition("import", log, *NUMBERED, "--counts", "--bucket", "1d")
    expected = Counter((row[0], row[1], row[4] // 86400 - first_day) for row in rows)
    assert list(zip(map(tuple, by_day["indices"].T), by_day["values"], strict=True)) == sorted(expected.items())
    with h5py.File("whole.h5") as file:
        assert file.attrs["shape"].tolist() == (np.max(list(expected), axis=0) + 1).tolist()
        assert (file.attrs["first_bucket"], file.attrs["bucket_seconds"]) == (first_day, 86400)

    run("import", log, *NUMBERED, "--counts", "--bucket", "24h", "--io", "parallel", "-o", "ranks.h5", ranks=2)
    assert_same_datasets(read("ranks.h5"), by_day)
    flat = imported(log, *NUMBERED, "--counts")
    assert dict(zip(zip(*flat["indices"], strict=True), flat["values"], strict=True)) == Counter(r[:2] for r in rows)


def test_buckets_of_dates_that_look_like_numbers():
    counts = ["--counts", "--bucket", "1d"]
    assert imported(save("user,item,date\n1,1,20171130\n1,1,20171201\n"), *counts)["indices"][2] == [0, 1]
    assert "--time-unit days" in refused("import", save("user,item,date\n1,1,43064\n"), *counts, "-o", "out.h5")


def test_an_absent_category_may_be_a_word():
    assert imported(save("user,item,category\n1,1,\\N\n1,2,7\n1,3,8\n1,4,NA\n"))["item_categories"] == [-1, 7, 8, -1]


BAD_LINES = {
    "1,2": "has 2 fields, but the file has 5 columns",
    "1,2,3,p,v,1511539200": "has 6 fields",
    ",2,3,pv,1511539200": "the user is empty",
    "1,two,3,pv,1511539200": "the item 'two' is not a plain whole number; if these ids are text, give --text item",
    "1,2.27E+06,3,pv,1511539200": "the item '2.27E+06' is not",
    '1,"2,3,pv,1511539200': "has a quote that does not close",
    "1,2,3,pv,01/02/2024": "the time '01/02/2024' is neither",
    "1,2,3,pv,2023-02-29": "the time '2023-02-29' is neither",
    "1,2,3,pv,1511539200000": "give --time-unit",
}


@pytest.mark.parametrize("line", BAD_LINES)
def test_a_bad_line_is_an_error_with_its_number(line):
    log = save("Title\r\n\r\n" + lines([HEADER, *ROWS[:50], [line], *ROWS[50:], ["later"]], end="\r\n"))
    message = refused("import", log, "-o", "out.h5")
    assert "log.csv: line 54: " in message
    assert BAD_LINES[line] in message


@pytest.mark.parametrize("first", ["#DIV/0!,2,3,pv,1511539200", "1,2"])
def test_a_bad_first_row_is_not_taken_for_a_title(first):
    assert "line 1: " in refused("import", save(lines([[first], *ROWS])), *NUMBERED, "-o", "out.h5")


def test_bad_lines_are_skipped_and_counted():
    log = save(lines(ROWS[:7]) + "\n".join(BAD_LINES) + "\n" + lines(ROWS[7:]))
    done = run("import", log, *NUMBERED, "--skip-bad-lines", "--json", "-o", "events.h5")
    assert json.loads(done.stdout)["skipped_lines"] == len(BAD_LINES)
    assert "the first at log.csv: line 8: " in done.stderr
    assert as_lists(read("events.h5")) == oracle(ROWS)


@pytest.mark.parametrize(
    ("content", "options", "status", "words"),
    [
        ("", [], 1, "has no rows"),
        ("user,item\n", [], 1, "has no rows"),
        ("1,2,3\n", [], 1, "has no header, so give its 3 columns by number"),
        ("1,2,3\n", ["--user", 1, "--item", 4], 1, "has no column 4; its columns are 1..3"),
        ("1,2,3\n", ["--user", 1, "--item", 1], 1, "cannot be both"),
        ("who,item\n1,2\n", [], 1, "--user must say which column holds the user; its columns are who, item"),
        ("user,item,Item\n1,2,3\n", [], 1, "columns 2 and 3 are both named"),
        ("user,item\n1,2\n", ["--where", "rating>3"], 1, "has no column 'rating'"),
        ("user,item\n1,2\n", ["--where", "item>3"], 1, "has no rows that pass --where"),
        ("user,item\n1,2\n", ["--where", "item"], 2, "is not a column, one of"),
        ("user,item\n1,2\n", ["--min-events", 2], 1, "leave no user"),
        ("user,item\n1,2\n", ["--counts", "--bucket", "1d"], 2, "needs a --time column"),
        ("user,item\n1,-2\n", ["--counts"], 1, "the item -2 cannot be a coordinate"),
        ("user,item,ts,type\n1,2,1500000000,pv\n1,3,15000", [], 1, "line 3: has 3 fields, but the file has 4"),
        ("user,item,ts\n1,2,1500000000000\n1,3,1500000000\n", [], 1, "line 3: the time 1500000000 is too small"),
        ("user,item,date,time\n1,2,20171125,830\n", [], 1, "dates in column 3 and times of day in column 4"),
        ('[{"user": 1, "item": 2}]\n', [], 1, "is not JSON Lines"),
        ("user,item\n1,2\n".encode("utf-16"), [], 1, "is UTF-16"),
        (SPELLINGS["gzip"][:-30], [], 1, "the gzip data is cut short"),
        (gzip.compress(b"user,item\n1,2\n" + b"9" * (17 << 20), 1), [], 1, "a line longer than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(content, options, status, words):
    assert words in refused("import", save(content), *options, "-o", "out.h5", status=status)


def test_a_generated_log():
    for name, options in {"a": ["--threads", 1], "b": ["--threads", 3], "c": ["--seed", 1]}.items():
        run("generate", "log", "--rows", 40_000, "--users", 50, "--items", 900, "--days", 2, *options, "-o", name)
    text = Path("a").read_text()
    assert text == Path("b").read_text() != Path("c").read_text()
    rows = [(int(a), int(b), int(c), d, int(e)) for a, b, c, d, e in csv.reader(text.splitlines())]
    events = imported("a", *NUMBERED)
    assert events == oracle(rows)
    assert (len(rows), events["user_ids"], events["item_ids"]) == (40_000, [*range(1, 51)], [*range(1, 901)])
    assert len({row[1:3] for row in rows}) == 900
    assert max(events["item_counts"]) > 10 * np.median(events["item_counts"])
    assert 86400 < np.ptp(events["times"]) < 2 * 86400


def test_real_logs(real_data):
    taobao = real_data / "tdm/xdl/mock.dat"
    rows = [(int(a), int(b), int(c), d, int(e)) for a, b, c, d, e in csv.reader(taobao.read_text().splitlines())]
    assert imported(taobao, *NUMBERED) == oracle(rows)

    ratings, movies = (real_data / "tdm/ml-latest-small" / name for name in ("ratings.csv", "movies.csv"))
    genres = {row["movieId"]: row["genres"] for row in csv.DictReader(movies.read_text().splitlines())}
    _, *rated = csv.reader(ratings.read_text().splitlines())
    expected = oracle([(int(a), int(b), genres[b], c, int(d)) for a, b, c, d in rated if float(c) >= 4])
    events = imported(ratings, "--categories", movies, "--where", "rating>=4")
    for side in (events, expected):
        names = side.pop("category_names")
        side["item_categories"] = [names[number - 1] for number in side["item_categories"]]
    assert events == expected
