"""generate bags: FBGEMM's workloads, seeded."""

import numpy as np
import pytest
from program import on_every_partition, read, refused, run
from scipy import stats

BAGS = ["generate", "bags", "--bags", 2000, "--rows", 50, "--average-length", 4]


def generate(*options):
    run(*BAGS, *options, "-o", "bags.h5", "--force")
    return read("bags.h5")


def test_bags_follow_their_distributions_on_every_partition():
    bags = on_every_partition(*BAGS, "--seed", 1)
    np.testing.assert_array_equal(bags["offsets"], np.concatenate([[0], np.cumsum(bags["lengths"])]))
    assert len(bags["lengths"]) == 2000
    assert bags["offsets"][-1] == len(bags["indices"]) == len(bags["weights"])
    assert bags["indices"][0] == 49
    for numbers, allowed in [(bags["lengths"], range(1, 10)), (bags["indices"], range(50))]:
        seen, counts = np.unique(numbers, return_counts=True)
        assert seen.tolist() == list(allowed)
        assert stats.chisquare(counts).pvalue > 1e-3
    assert bags["weights"].dtype == np.float32
    assert stats.kstest(bags["weights"], "norm").pvalue > 1e-3
    assert generate("--seed", 2)["lengths"].tolist() != bags["lengths"].tolist()


def test_a_bag_is_no_longer_than_the_table():
    run("generate", "bags", "--bags", 100, "--rows", 3, "--average-length", 50, "-o", "bags.h5")
    assert set(read("bags.h5")["lengths"]) == {1, 2, 3}


def test_widths_change_the_types_alone():
    wide, narrow, mixed = generate(), generate("--dtype", "int32"), generate("--offset-dtype", "int32")
    for name in ["indices", "offsets", "lengths"]:
        assert (wide[name].dtype, narrow[name].dtype) == (np.int64, np.int32)
        assert mixed[name].dtype == (np.int64 if name == "indices" else np.int32)
        np.testing.assert_array_equal(wide[name], narrow[name])


def test_skew_favours_the_first_rows():
    counts = np.bincount(generate("--skew", 1)["indices"])
    assert counts[0] > 10 * counts[-1]


def test_empty_bags():
    bags = generate("--corner-case", "empty")
    assert bags["offsets"].tolist() == [0] * 2001
    assert bags["lengths"].tolist() == [0] * 2000
    assert bags["indices"].size == bags["weights"].size == 0


def test_one_index_is_out_of_bound():
    good, bad = generate(), generate("--corner-case", "out-of-bound", "--batch-size", "1K")
    assert bad["indices"][bad["indices"] != good["indices"]].tolist() == [50]


def test_the_last_length_is_off_by_one_either_way():
    errors = set()
    for seed in range(6):
        bags = generate("--corner-case", "unmatched-lengths", "--seed", seed)
        errors.add(bags["lengths"].sum() - len(bags["indices"]))
        message = refused("lod", "convert", "bags.h5", "--to", "offsets", "-o", "out.h5")
        assert f"add up to {bags['lengths'].sum()}, but there are {len(bags['indices'])}" in message
    assert errors == {-1, 1}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--bags", 1, "--rows", 2**31 + 1, "--dtype", "int32"], "the indices reach 2147483648"),
        (["--bags", 0, "--rows", 5, "--corner-case", "out-of-bound"], "needs at least one bag"),
    ],
)
def test_impossible_requests_are_refused(options, words):
    assert words in refused("generate", "bags", "--average-length", 1, *options, "-o", "out.h5", status=2)
