"""The package loads a folder of parts as the program does."""

import os
import pickle
import shutil
from pathlib import Path

import h5py
import pytest
from library import ts
from program import assert_same_datasets, read, run


@pytest.fixture(autouse=True)
def folders(in_own_folder):
    run("generate", "log", "--rows", 500, "--users", 30, "-o", "log.csv")
    run("import", "log.csv", "--user", 1, "--item", 2, "--time", 5, "--text", "user,item", "-o", "events.h5")
    run("slice", "events.h5", "--select", "2:", "-o", "whole.h5")
    run("slice", "events.h5", "--select", "2:", "-o", "parts", "--parts", 3)


def test_events_in_parts_are_the_one_file_s():
    pickle.loads(pickle.dumps(ts.Events.load("parts"))).save("a.h5")
    ts.Events.load("whole.h5").save("b.h5")
    assert_same_datasets(read("a.h5"), read("b.h5"))


def test_a_part_with_the_same_numbers_in_another_unit_is_refused():
    Path("short.csv").write_text("user,item,time\n1,5,100\n2,6,200\n")
    for unit in ("s", "ms"):
        run("import", "short.csv", "--time-unit", unit, "-o", f"{unit}.h5")
        run("slice", f"{unit}.h5", "--parts", 2, "-o", unit)
    shutil.copy("ms/part-00001.h5", "s")
    with pytest.raises(ValueError, match=r"part-00001\.h5: its attribute times/unit"):
        ts.Events.load("s")


@pytest.mark.parametrize("name", ["manifest.json", "part-00002.h5"])
def test_a_file_that_is_cut_short_is_named(name):
    os.truncate(f"parts/{name}", 100)
    with pytest.raises(ValueError, match=f"parts: {name}: "):
        ts.Events.load("parts")


def test_a_foreign_or_damaged_part_is_refused():
    with h5py.File("parts/part-00001.h5", "r+") as file:
        file["values"][0] += 1
    with pytest.raises(ValueError, match=r"part-00001\.h5: values: is damaged"):
        ts.Events.load("parts")
    shutil.copy("parts/part-00002.h5", "parts/part-00001.h5")
    with pytest.raises(ValueError, match=r"part-00001\.h5: is not the part"):
        ts.Events.load("parts")
