"""The package loads a folder of parts as the program does."""

import pickle
import shutil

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


def test_a_foreign_or_damaged_part_is_refused():
    with h5py.File("parts/part-00001.h5", "r+") as file:
        file["values"][0] += 1
    with pytest.raises(ValueError, match=r"part-00001\.h5: values: is damaged"):
        ts.Events.load("parts")
    shutil.copy("parts/part-00002.h5", "parts/part-00001.h5")
    with pytest.raises(ValueError, match=r"part-00001\.h5: is not the part"):
        ts.Events.load("parts")
