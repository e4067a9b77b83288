"""`tree build`: balanced trees by category and by k-means."""

import json
from pathlib import Path

import numpy as np
import pytest
from program import assert_same_datasets, on_every_partition, read, refused, run, write
from trees import build_tree, children_of, groups_of, random_vectors

KMEANS = ["--method", "kmeans"]


def build(*arguments):
    run("tree", "build", *arguments, "-o", "out.h5", "--force")
    return read("out.h5")


def write_events(item_ids, **more):
    return write("events.h5", values=item_ids, offsets_0=[0, len(item_ids)], item_ids=item_ids, **more)


@pytest.mark.parametrize(("items", "branch"), [(1, 2), (2, 2), (3, 2), (64, 2), (65, 2), (100, 3), (257, 16), (5, 9)])
def test_a_tree_is_balanced_and_dense_and_its_nodes_sum_up_their_items(items, branch):
    tree, vectors = build_tree(items, branch=branch)
    travel = tree["travel"]
    assert travel.shape == (items, next(layers for layers in range(1, 9) if branch**layers >= items))
    assert travel.all()
    assert len(set(travel[:, -1])) == items
    np.testing.assert_array_equal(tree["layer"], np.arange(1, tree["layer_offset"][-1] + 1))
    np.testing.assert_array_equal(tree["item_ids"], read("items.h5")["item_ids"])

    paths = np.column_stack([np.zeros(items, int), travel])
    sizes = np.bincount(paths.ravel())
    np.testing.assert_array_equal(tree["weights"], sizes)
    for node, children in children_of(tree).items():
        np.testing.assert_allclose(tree["embeddings"][node], vectors[(paths == node).any(1)].mean(0), atol=1e-5)
        assert not children or (len(children) <= branch and np.ptp(sizes[children]) <= 1)
        assert list(tree["codes"][children]) == [tree["codes"][node] * branch + 1 + i for i in range(len(children))]
    distances = ((tree["embeddings"][paths] - vectors[:, None]) ** 2).sum(2).mean(0)
    np.testing.assert_allclose(tree["mean_squared_distance"], distances, rtol=1e-4, atol=1e-6)


def test_kmeans_finds_planted_clusters_and_reports_each_layer():
    cluster = np.arange(400) % 4
    np.save("items.npy", random_vectors(400, 8) + 30 * random_vectors(4, 8, seed=5)[cluster])
    done = run("tree", "build", "items.npy", *KMEANS, "--branch", 4, "-o", "out.h5", "--json")
    tree = read("out.h5")
    assert len(set(zip(cluster, tree["travel"][:, 0], strict=True))) == 4
    assert "mean squared distance" in done.stderr
    assert json.loads(done.stdout)["mean_squared_distance_1"] == pytest.approx(8, rel=0.1)


def test_kmeans_is_the_same_on_any_ranks_threads_and_instruction_set():
    np.save("items.npy", random_vectors(20_000, 5))
    partitions = [(None, ["--threads", 1]), (None, ["--threads", 5]), (2, ["--threads", 2, "--compress"])]
    expected = on_every_partition("tree", "build", "items.npy", *KMEANS, partitions=partitions)
    run("tree", "build", "items.npy", *KMEANS, "-o", "out.h5", env={"TREESLICE_ISA": "portable"})
    assert_same_datasets(read("out.h5"), expected)


@pytest.mark.parametrize("scale", [0, 1e-40, 1e38])
def test_duplicate_tiny_and_huge_vectors_work(scale):
    np.save("items.npy", np.sign(random_vectors(37, 3)) * np.float32(scale))
    tree = build("items.npy", *KMEANS)
    assert len(set(tree["travel"][:, -1])) == 37
    assert np.isfinite(tree["embeddings"]).all()


def test_every_form_of_embeddings_gives_the_same_tree():
    expected, vectors = build_tree(30)
    ids = expected["item_ids"]
    np.save("ids.npy", ids)
    np.save("turned.npy", np.asfortranarray(vectors, ">f8"))
    lines = [",".join(map(str, [item, *vector])) for item, vector in zip(ids, vectors, strict=True)]
    Path("plain.txt").write_text("\n".join(lines))
    Path("saved.csv").write_text("\ufeffid;a;b;c;d;e;f\r\n" + "\r\n\r\n".join(lines).replace(",", ";"))
    Path("indexed.csv").write_text("\n".join([",0,1,2,3,4,5", *lines]))
    Path("numbered.csv").write_text("\n".join(["0,1,2,3,4,5,6", *lines]))
    Path("word2vec.txt").write_text("\n".join(["30 6", *lines]).replace(",", " "))
    Path("quoted.csv").write_text("".join(line.replace(",", ',"', 1) + '"\n' for line in lines))
    run("tree", "export", "tree.h5", "--format", "paddle", "-o", "paddle")
    for source in ("plain.txt", "saved.csv", "indexed.csv", "numbered.csv", "word2vec.txt", "quoted.csv", "paddle"):
        assert_same_datasets(build(source, *KMEANS), expected)
    assert_same_datasets(build("turned.npy", "--ids", "ids.npy", *KMEANS), expected)
    assert_same_datasets(build("tree.h5", *KMEANS), expected)
    run("tree", "export", "tree.h5", "--format", "xdl-pb", "-o", "xdl.pb")
    assert groups_of(build("xdl.pb", *KMEANS))[0] == groups_of(expected)[0]


def test_a_first_line_that_only_resembles_a_header_is_an_item():
    Path("items.txt").write_text("0,1,2\n1,3,4.5\n")
    assert build("items.txt", *KMEANS)["item_ids"].tolist() == [0, 1]


def test_a_category_tree_keeps_categories_together_and_sums_counts():
    write_events([5, 8, 9, 20, 21, 30], item_categories=[7, 2, 7, 2, 2, 7], item_counts=[1, 2, 4, 8, 16, 32])
    tree = build("events.h5", "--method", "category")
    assert groups_of(tree)[0] == {frozenset([8, 20, 21]), frozenset([5, 9, 30])}
    assert list(tree["weights"][:3]) == [63, 26, 37]
    assert "embeddings" not in tree


def test_counts_and_embeddings_are_matched_by_id():
    write_events([5, 8, 9], item_counts=[1, 2, 4])
    Path("vectors.txt").write_text("9,0.5\n4,7\n5,1.5\n8,4\n")
    tree = build("events.h5", "--method", "category", "--embeddings", "vectors.txt")
    assert list(tree["embeddings"][tree["travel"][:, -1], 0]) == [1.5, 4, 0.5]
    tree = build("vectors.txt", *KMEANS, "--counts", "events.h5")
    assert list(tree["weights"][tree["travel"][:, -1]]) == [4, 0, 1, 2]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty"),
        ("1,2,3\n2,4\n", "line 2 has 1 values after its id"),
        ("1,2,3\n2,nan,1\n", "line 2 has NaN in field 2"),
        ("1,2,3\n2,1,1e39\n", "line 2 has an infinite value"),
        ("1,2,5,3\n2,1,,4\n", "line 2, field 3 is empty"),
        ("1,2\n1,3\n", "item 1 twice"),
        ("1\n2\n", "needs an id and then a vector"),
        ("0.5,2\n", "line 1"),
        ("B001,0.5,0.25\nB001,0.5,1\n", "item 'B001' twice"),
        (",id,x\n0,17,0.5\n1,12,0.25\n", "its first column seems to number the rows"),
    ],
)
def test_bad_text_is_refused(text, words):
    Path("items.txt").write_text(text)
    assert words in refused("tree", "build", "items.txt", *KMEANS, "-o", "out.h5")


def test_bad_arrays_and_options_are_refused():
    command = ["tree", "build", "items.npy", *KMEANS, "-o", "out.h5"]
    for vectors, words in [(np.ones((0, 3)), "empty"), (np.ones((3, 0)), "empty"), ([[1], [np.nan]], "row 1 (item 1)")]:
        np.save("items.npy", vectors)
        assert words in refused(*command)
    np.save("items.npy", np.ones((3, 2)))
    np.save("ids.npy", [1, 2])
    assert "has 2 ids, but items.npy has 3 rows" in refused(*command, "--ids", "ids.npy")
    assert "--branch" in refused(*command, "--branch", 1, status=2)
    assert "none of the items" in refused(*command, "--counts", write_events([7], item_counts=[1]))
