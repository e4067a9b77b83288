"""`windows` against a plain Python oracle."""

import h5py
import numpy as np
import pytest
from program import on_every_partition, read, refused, run, write

LENGTHS = [0, 3, 1, 700, 0, 0, 2, 6, *range(40), 0]


def make_events(lengths=LENGTHS, dtype=np.int32):
    """Writes events.h5 and returns each user's items."""
    offsets = np.cumsum([0, *lengths])
    values = np.random.default_rng(1).integers(1, np.iinfo(dtype).max, offsets[-1]).astype(dtype)
    users = np.arange(len(lengths)) * 10**11 + 5
    write("events.h5", values=values, offsets_0=offsets, user_ids=users)
    return {int(user): values[offsets[i] : offsets[i + 1]].tolist() for i, user in enumerate(users)}


def sequences(datasets, group):
    return [part.tolist() for part in np.split(datasets[f"{group}/values"], datasets[f"{group}/offsets_0"])[1:-1]]


def examples_in(datasets):
    return list(zip(datasets["user"], datasets["target"], sequences(datasets, "history"), strict=True))


def oracle(users, history, fewest):
    return [
        (user, items[at], items[max(at - history, 0) : at])
        for user, items in users.items()
        for at in range(fewest, len(items))
    ]


def test_on_every_partition():
    users = make_events()
    examples = on_every_partition("windows", "events.h5", "--history", 69, "--min-history", 5)
    assert examples_in(examples) == oracle(users, 69, 5)


@pytest.mark.parametrize(
    ("history", "fewest", "dtype"),
    [(1, 0, np.int64), (3, 7, np.uint16), (17, 1, np.uint32), (2**31 - 1, 2, np.int32), (4, 1000, np.int32)],
)
def test_rules_and_types(history, fewest, dtype):
    users = make_events(dtype=dtype)
    run("windows", "events.h5", "--history", history, "--min-history", fewest, "--batch-size", "1K", "-o", "out.h5")
    assert examples_in(read("out.h5")) == oracle(users, history, fewest)


def test_any_ragged_list_of_items():
    with h5py.File("lists.h5", "w") as file:
        file.create_dataset("values", data=np.array([7, 8, 9, 5, 6], ">i2"), compression="gzip")
        file["lengths_0"] = [3, 2]
    run("windows", "lists.h5", "--history", 5, "-o", "out.h5")
    assert examples_in(read("out.h5")) == [(0, 8, [7]), (0, 9, [7, 8]), (1, 6, [5])]


def test_bad_events():
    write("bad.h5", values=[1, 2, 3], offsets_0=[0, 2, 1, 3])
    assert "offsets_0" in refused("windows", "bad.h5", "--history", 2, "-o", "out.h5")
    write("bad.h5", values=[1.5], offsets_0=[0, 1])
    assert "is not a list of whole-number item ids" in refused("windows", "bad.h5", "--history", 2, "-o", "out.h5")


def test_examples_are_not_taken_for_events():
    make_events()
    run("windows", "events.h5", "--history", 3, "-o", "train.h5")
    assert "holds examples, not events" in refused("windows", "train.h5", "--history", 3, "-o", "x.h5")
    run("windows", "train.h5:/history", "--history", 3, "-o", "named.h5")
