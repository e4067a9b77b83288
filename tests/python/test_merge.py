"""`Events.merge` gives what `import` gives for the same two files."""

import h5py
import pytest
from library import ts
from numpy.testing import assert_array_equal
from program import assert_same_datasets, read, run
from test_import import HEADER, lines, make_rows, save
from test_import_merge import TEXT


@pytest.mark.parametrize("ids", [{}, TEXT], ids=["numbers", "text"])
def test_as_the_program_merges(ids):
    run("import", save(lines([HEADER, *make_rows(300, 1, **ids)])), "-o", "old.h5")
    in_ms = [(*row[:4], row[4] * 1000) for row in make_rows(900, 2, **ids)]
    run("import", save(lines([HEADER, *in_ms])), "-o", "new.h5")
    run("import", "old.h5", "new.h5", "-o", "theirs.h5")
    ts.Events.load("old.h5").merge(ts.Events.load("new.h5")).save("ours.h5")
    assert_same_datasets(read("ours.h5"), read("theirs.h5"))
    with h5py.File("ours.h5") as ours, h5py.File("theirs.h5") as theirs:
        assert ours["times"].attrs["unit"] == "ms"
        for noun in ("user", "item", "category"):
            assert_array_equal(ours.attrs[f"{noun}_numbering"], theirs.attrs[f"{noun}_numbering"])


def test_without_times_the_later_events_follow():
    merged = ts.Events.from_arrays([2, 1], [5, 6]).merge(ts.Events.from_arrays([1, 3], [4, 2**40]))
    assert (merged.values.tolist(), merged.offsets.tolist(), merged.times) == ([6, 4, 5, 2**40], [0, 2, 3, 4], None)
    with pytest.raises(ValueError, match="have times"):
        merged.merge(ts.Events.from_arrays([1], [1], [1]))
