"""Slices of ragged tensors, against nested Python lists."""

import json

import h5py
import numpy as np
import pytest
from nests import EXAMPLE, FORMS, datasets_of, random_nest, result
from program import assert_same_datasets, on_every_partition, refused, run, write


@pytest.mark.parametrize("form", FORMS)
def test_slices_rebase_the_inner_levels(form):
    forms = [form] * 3
    nest = random_nest(2, 900, 3, shortest=int(form == "absolute"))
    write("in.h5", **datasets_of(nest, forms))
    for text, part in [("100:-7", nest[100:-7]), ("3::7", nest[3::7]), ("-1", nest[-1:]), ("9:4", [])]:
        assert_same_datasets(result("slice", "in.h5", "--select", text), datasets_of(part, forms))
    wanted = np.random.default_rng(3).integers(900, size=1200)
    np.save("wanted.npy", wanted)
    taken = result("slice", "in.h5", "--take", "0=wanted.npy")
    assert_same_datasets(taken, datasets_of([nest[i] for i in wanted], forms))
    np.save("few.npy", [899, 4, 4, 70])
    few = [nest[i] for i in [899, 4, 4, 70]]
    assert_same_datasets(result("slice", "in.h5", "--take", "0=few.npy"), datasets_of(few, forms))
    np.save("mask.npy", np.arange(900) % 3 > 0)
    masked = result("slice", "in.h5", "--take", "0=mask.npy")
    assert_same_datasets(masked, datasets_of([nest[i] for i in range(900) if i % 3], forms))


def test_ranks_share_one_sequence_that_holds_half_the_values():
    nest = random_nest(4, 500, 2)
    nest[200] = [[1] * 2000] + [[2]] * 1000
    forms = ["lengths", "offsets"]
    with h5py.File("in.h5", "w") as file:
        for name, data in datasets_of(nest, forms).items():
            file.create_dataset(name, data=data, compression="gzip", chunks=(100, *data.shape[1:]))
    assert_same_datasets(on_every_partition("slice", "in.h5", "--select", "::2"), datasets_of(nest[::2], forms))
    report = run("slice", "in.h5", "--select", "200", "-o", "one.h5", "--batch-size", "1K", "--json")
    assert json.loads(report.stdout)["batches"] > 90


def test_a_slice_of_bags_keeps_their_names_and_widens_offsets_that_would_overflow():
    offsets = np.array([0, 100, 100, 120], np.int8)
    indices = np.arange(120).astype(">u2")
    write("in.h5", indices=indices, offsets=offsets, lengths=np.diff(offsets), weights=indices / 2)
    np.save("wanted.npy", [2, 0, 1, 0])
    kept = np.concatenate([indices[100:], indices[:100], indices[:100]]).astype(">u2")
    expected = {
        "indices": kept,
        "weights": kept / 2,
        "offsets": np.array([0, 20, 120, 120, 220], np.int32),
        "lengths": np.array([20, 100, 0, 100], np.int8),
    }
    assert_same_datasets(result("slice", "in.h5", "--take", "0=wanted.npy"), expected)


def test_a_slice_of_events_keeps_times_and_user_ids():
    write("in.h5", values=[5, 6, 7], offsets_0=[0, 1, 3], times=[50, 60, 70], user_ids=[11, 12])
    found = {name: value.tolist() for name, value in result("slice", "in.h5", "--select", "1:").items()}
    assert found == {"values": [6, 7], "offsets_0": [0, 2], "times": [60, 70], "user_ids": [12]}


def test_only_the_outermost_level_can_be_selected():
    write("in.h5", **EXAMPLE)
    assert "outermost" in refused("slice", "in.h5", "--select", "0:1,0:1", "-o", "out.h5", status=2)


def test_ambiguous_absolute_offsets_stop_only_a_slice_that_cuts_there():
    vague = [[[1]], [[2], []], [[3]], [[4]]]
    write("vague.h5", **datasets_of(vague, ["absolute"] * 2))
    assert_same_datasets(result("slice", "vague.h5", "--select", "1:3"), datasets_of(vague[1:3], ["absolute"] * 2))
    assert "is ambiguous" in refused("slice", "vague.h5", "--select", "2:", "-o", "out.h5")
