"""`import` of earlier events and new logs, against importing all the logs at once."""

import json
import shutil

import h5py
import numpy as np
import pytest
from program import assert_same_datasets, on_every_partition, read, refused, run
from test_import import HEADER, NUMBERED, as_lists, imported, lines, make_rows, oracle, save

TEXT = {"user": lambda n: f"u{n}", "item": lambda n: f"i{n}", "category": lambda n: f"c{n}"}


def days(**ids):
    """Three logs that share times, and each bring new users and items. Returns their rows and their names."""
    rows = [make_rows(count, seed, **ids) for seed, count in enumerate((300, 600, 900))]
    return rows, [save(lines([HEADER, *each]), f"{day}.csv") for day, each in enumerate(rows)]


def by_name(events):
    """What events say, whatever numbers their text ids have."""
    item = dict(zip(events["item_ids"], events["item_names"], strict=True))
    pairs = [(time, item[value]) for time, value in zip(events["times"], events["values"], strict=True)]
    bounds = events["offsets_0"]
    categories = [events["category_names"][number - 1] for number in events["item_categories"]]
    return (
        {name: pairs[bounds[i] : bounds[i + 1]] for i, name in enumerate(events["user_names"])},
        dict(zip(events["item_names"], zip(events["item_counts"], categories, strict=True), strict=True)),
    )


def test_on_every_partition():
    rows, logs = days()
    imported(logs[0], output="0.h5")
    assert as_lists(on_every_partition("import", "0.h5", *logs[1:])) == oracle(rows[0] + rows[1] + rows[2])


@pytest.mark.parametrize("order", ["0.h5 1.csv 2.csv", "0.h5 1.h5 2.h5", "2.csv 0.h5 1.csv", "1.h5 2.csv 0.h5", "0.h5"])
def test_whole_numbers_merge_as_their_logs_would(order):
    _, logs = days()
    for log in logs:
        run("import", log, "-o", log.replace("csv", "h5"), *["--compress"] * (log == "1.csv"))
    for options in ([], ["--min-events", 9, "--max-events", 30], ["--counts", "--bucket", "1d"]):
        run("import", *order.replace("h5", "csv").split(), *options, "-o", "once.h5", "--force")
        run("import", *order.split(), *options, "--batch-size", 200, "--memory", "8K", "-o", "merged.h5", "--force")
        assert_same_datasets(read("merged.h5"), read("once.h5"))


@pytest.mark.parametrize("later", ["1.csv", "1.h5"])
def test_text_ids_keep_their_numbers_and_older_trees_match(later):
    _, logs = days(**TEXT)
    first = imported(logs[0], output="0.h5")
    imported(logs[1], output="1.h5")
    merged = imported("0.h5", later, output="merged.h5")
    assert by_name(merged) == by_name(imported(*logs[:2]))
    for noun in ("user", "item"):
        old, names = first[f"{noun}_names"], merged[f"{noun}_names"]
        assert len(names) > len(old) and names == old + sorted(set(names) - set(old))
        assert merged[f"{noun}_ids"] == list(range(1, len(names) + 1))
    run("tree", "build", "0.h5", "--method", "category", "-o", "tree.h5")
    run("tree", "insert", "merged.h5", "--tree", "tree.h5", "-o", "grown.h5")
    run("tree", "map", "0.h5", "--tree", "grown.h5", "-o", "leaves.h5")
    assert "differently" in refused("tree", "map", "events.h5", "--tree", "grown.h5", "-o", "no.h5")


def test_the_number_of_a_dropped_text_id_is_never_given_again():
    imported(save("user,item\na,x\na,x\nb,y\n"), output="0.h5")
    assert imported("0.h5", "--min-events", 2, output="1.h5")["item_ids"] == [1]
    merged = imported("1.h5", save("user,item\nc,z\na,z\n"))
    assert (merged["user_ids"], merged["item_ids"], merged["values"]) == ([1, 3], [1, 3], [1, 1, 3, 3])


@pytest.mark.parametrize("times", [("1600000001", "1600000000500"), ("1600000001000", "2020-09-13T12:26:40.5")])
def test_times_take_the_finer_unit(times):
    imported(save(f"user,item,time\n1,5,{times[0]}\n"), output="0.h5")
    merged = imported("0.h5", save(f"user,item,time\n1,{2**40},{times[1]}\n"))
    assert (merged["values"], merged["times"]) == ([2**40, 5], [1600000000500, 1600000001000])
    with h5py.File("events.h5") as file:
        assert file["times"].attrs["unit"] == "ms"


def test_categories_come_from_the_file_or_else_the_first_input_that_has_one():
    imported(save("user,item,category\n1,1,7\n1,2,\n1,3,7\n"), output="0.h5")
    log = save("user,item,category\n1,1,8\n1,2,8\n1,4,\n")
    assert imported("0.h5", log)["item_categories"] == [7, 8, 7, -1]
    listed = save("item,category\n3,9\n4,9\n", "items.csv")
    assert imported("0.h5", log, "--categories", listed)["item_categories"] == [7, -1, 9, 9]


@pytest.mark.parametrize("spacing", [1, 1000], ids=["close", "scattered"])
def test_the_first_category_wins_among_threads_and_runs(spacing):
    rows = [(*row[:1], row[1] % 499 * spacing, *row[2:]) for row in make_rows(40_000)]
    blank = [(*row[:2], "", *row[3:]) for row in rows[:2000]]
    log = save(lines([HEADER, *blank, *rows]))
    expected = oracle(rows + rows[:2000])
    for options in (["--threads", 3], ["--memory", "100K", "--batch-size", "8K"]):
        events = imported(log, *options)
        assert (events["item_categories"], events["item_counts"]) == (
            expected["item_categories"],
            expected["item_counts"],
        )


def test_where_tests_only_the_logs():
    rows, logs = days()
    imported(logs[0], output="0.h5")
    done = run("import", "0.h5", logs[1], "--where", "behavior=buy", "--json", "-o", "merged.h5")
    bought = [row for row in rows[1] if row[3] == "buy"]
    assert as_lists(read("merged.h5")) == oracle(rows[0] + bought)
    assert json.loads(done.stdout)["filtered_rows"] == len(rows[1]) - len(bought)


@pytest.mark.parametrize("parts", [[], ["--parts", 3]])
def test_a_slice_of_events_is_sorted_and_counted_afresh(parts):
    rows, logs = days()
    users = imported(logs[0], output="0.h5")["user_ids"]
    taken = [9, 2, 17, 4, 5]
    run("slice", "0.h5", "--take", f"0={save(str(taken), 'taken.txt')}", *parts, "-o", "some")
    kept = [row for row in rows[0] if users.index(row[0]) in taken]
    merged, expected = imported("some", logs[1]), oracle(kept + rows[1])
    for name in expected.keys() - {"item_categories"}:
        assert merged[name] == expected[name], name


def test_refusals():
    _, logs = days()
    imported(logs[0], output="0.h5")
    imported(save("user,item,time\nann,pen,1600000000\n"), output="text.h5")
    run("import", logs[0], "--counts", "-o", "counts.h5")
    with h5py.File(shutil.copy("0.h5", "reversed.h5"), "r+") as file:
        file["times"][:] = np.flip(file["times"][:])
        del file["times"].attrs["crc32"]
    for inputs, words in [
        (["0.h5", "text.h5"], "its user ids are text"),
        (["text.h5", "0.h5"], "its user ids are whole numbers"),
        (["0.h5", logs[1], "--time", "none"], "no time column"),
        (["0.h5", save("1,2,3,pv,45123\n", "days.csv"), *NUMBERED], "--time-unit"),
        (["counts.h5", logs[1]], "holds nothing that is events"),
        (["reversed.h5", logs[1]], "not in time order"),
    ]:
        assert words in refused("import", *inputs, "-o", "no.h5")
    assert "--ids-from" in refused("import", "0.h5", logs[1], "--ids-from", "0.h5", "-o", "no.h5", status=2)
