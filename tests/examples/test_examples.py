"""The scripts of the tutorial run, and learn, on a small log of users with clear tastes."""

import os
import re

import numpy as np
import pytest
from library import ts
from program import ROOT, launch

GROUPS, ITEMS_A_GROUP, USERS, EVENTS_A_USER = 12, 60, 400, 24


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """Each user keeps to one group of items, so knowing the group gives a recall@50 of 1."""
    random = np.random.default_rng(0)
    groups = random.permutation(GROUPS * ITEMS_A_GROUP).reshape(GROUPS, -1) + 1
    items = [random.choice(groups[user % GROUPS], EVENTS_A_USER, replace=False) for user in range(USERS)]
    path = tmp_path_factory.mktemp("examples") / "events.h5"
    ts.Events.from_arrays(np.repeat(np.arange(USERS), EVENTS_A_USER), np.concatenate(items)).save(path)
    return path


def recalls(script, *arguments):
    done = launch(os.environ["TREESLICE_TORCH_PYTHON"], "-B", ROOT / "examples" / script, *arguments)
    assert done.returncode == 0, done.stderr
    return {name: float(recall) for name, recall in re.findall(r"^(.+): recall ([\d.]+)", done.stdout, re.MULTILINE)}


@pytest.mark.parametrize(
    ("script", "names"),
    [("tutorial.py", ["tree model"]), ("attention.py", ["attention"]), ("reassign.py", ["same tree", "reassigned"])],
)
def test_a_model_learns_the_groups(events, script, names):
    found = recalls(script, events, "--epochs", 2)
    assert list(found) == names
    assert min(found.values()) > 0.8


def test_item_knn_finds_the_groups_and_popularity_does_not(events):
    found = recalls("baselines.py", events)
    assert found["most popular"] < 0.2
    assert found["item kNN"] > 0.8
