"""The library holds out users, not rows, as the program does."""

import numpy as np
import pytest
from library import ts
from program import run
from test_splits import HISTORY, MIDNIGHT, SPLITS, check_split, import_log, split
from test_windows import sequences


@pytest.mark.parametrize(("kind", "rule"), [("users", {"users": 9}), ("last", {"last": 3}), ("time", {"at": MIDNIGHT})])
def test_the_library_splits_users_with_two_rows_alike(kind, rule):
    import_log("first.h5", 1)
    import_log("second.h5", 2)
    run("lod", "append", "first.h5", "second.h5", "-o", "events.h5")
    examples, expected, report = split(*SPLITS[kind])
    train, test = ts.Events.load("events.h5").split(**rule, history=HISTORY)
    assert train.values.tolist() == check_split(kind, examples, expected, report).tolist()
    assert test.user.tolist() == expected["user"].tolist()
    for group in ("history", "truth", "seen"):
        values, offsets = getattr(test, group)
        assert [part.tolist() for part in np.split(values, offsets[1:-1])] == sequences(expected, group)
