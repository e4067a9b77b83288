"""`retrieve`, against brute force and a plain beam search."""

import json
from pathlib import Path

import numpy as np
import pytest
from program import PARTITIONS, on_every_partition, read, refused, run, write
from trees import UNEVEN, build_tree, children_of, leaves_of, random_vectors

COMMAND = ["retrieve", "queries.npy", "--tree", "tree.h5"]


def retrieve(*options):
    run(*COMMAND, *options, "-o", "out.h5", "--force")
    return read("out.h5")


def beam_search(tree, query, beam, top, excluded=()):
    scores = dict(zip(tree["layer"], tree["embeddings"][1:] @ query, strict=True))
    children, items = children_of(tree), {leaf: item for item, leaf in leaves_of(tree).items()}

    def left(node):
        return items[node] not in excluded if node in items else sum(left(child) for child in children[node])

    nodes, leaves = [0], []
    while nodes:
        below = [child for node in nodes for child in children[node] if left(child)]
        leaves += [node for node in below if node in items]
        waiting, nodes = sorted((node for node in below if node not in items), key=scores.get), []
        while waiting and (len(nodes) < beam or len(leaves) + sum(map(left, nodes)) < top):
            nodes.append(waiting.pop())
    found = [items[leaf] for leaf in sorted(leaves, key=lambda leaf: -scores[leaf])]
    return (found + [-1] * top)[:top]


@pytest.mark.parametrize("metric", ["dot", "distance"])
@pytest.mark.parametrize("branch", [2, 7])
def test_a_beam_as_wide_as_the_tree_equals_brute_force(metric, branch):
    # Small whole numbers make every score exact, and many of them equal.
    vectors, queries = np.round(random_vectors(300, 11)), np.round(random_vectors(40, 11, seed=2))
    ids = np.random.default_rng(3).permutation(300) * 10**10
    run("tree", "build", write("v.h5", v=vectors, item_ids=ids), "--method=kmeans", "--branch", branch, "-o", "tree.h5")
    np.save("queries.npy", queries)
    found = retrieve("--top", 25, "--beam", 300, "--metric", metric)
    scores = queries @ vectors.T if metric == "dot" else ((queries[:, None] - vectors) ** 2).sum(2)
    best = np.array([np.lexsort((ids, -row if metric == "dot" else row))[:25] for row in scores])
    np.testing.assert_array_equal(found["items"], ids[best])
    np.testing.assert_array_equal(found["scores"], np.take_along_axis(scores, best, 1))


@pytest.mark.parametrize("beam", [1, 2, 5])
@pytest.mark.parametrize("uneven", [False, True])
def test_a_narrow_beam_equals_the_plain_search(beam, uneven):
    if uneven:
        tree = read(write("tree.h5", **UNEVEN, embeddings=random_vectors(10, 6)))
    else:
        tree, _ = build_tree(branch=3)
    queries = random_vectors(20, 6, seed=2)
    np.save("queries.npy", queries)
    found = retrieve("--top", 6, "--beam", beam)
    assert found["items"].tolist() == [beam_search(tree, query, beam, 6) for query in queries]
    np.testing.assert_array_equal(found["scores"] == -np.inf, found["items"] == -1)


def test_excluded_items_are_left_out_and_others_take_their_places():
    tree, _ = build_tree(branch=3)
    queries, count = random_vectors(30, 6, seed=2), len(tree["item_ids"])
    np.save("queries.npy", queries)
    ranked = retrieve("--top", count)["items"]
    lengths = np.linspace(0, count, len(queries)).astype(int)
    seen = [[*items[:length], 10**15] for items, length in zip(ranked, lengths, strict=True)]
    offsets = np.cumsum([0, *map(len, seen)])
    write("test.h5", **{"truth/values": [1], "seen/values": np.concatenate(seen), "seen/offsets_0": offsets})
    found = on_every_partition(*COMMAND, "--top", 6, "--beam", 2, "--exclude", "test.h5", partitions=PARTITIONS[:2])
    assert found["items"].tolist() == [beam_search(tree, queries[i], 2, 6, set(seen[i])) for i in range(len(seen))]
    assert (found["items"] != -1).sum(1).tolist() == np.minimum(count - lengths, 6).tolist()


def test_the_measures_count_distinct_items_and_skip_queries_without_any():
    write("tree.h5", travel=[[1], [2], [3]], layer=[1, 2, 3], layer_offset=[0, 3], item_ids=[10, 20, 30])
    np.save("nodes.npy", [[0.0], [1], [2], [3]])
    np.save("queries.npy", [[1.0], [-1], [1]])
    write("test.h5", **{"truth/values": [30, 30, 10, 99, 20, 10], "truth/offsets_0": [0, 4, 6, 6]})
    np.save("padded.npy", [[30, 10, 99], [20, 10, -1], [-1, -1, -1]])
    for truth in ("test.h5", "test.h5:/truth", "padded.npy"):
        options = ["--top", 2, "--embeddings", "nodes.npy", "--truth", truth, "-o", "out.h5", "--force", "--json"]
        report, found = json.loads(run(*COMMAND, *options).stdout), read("out.h5")
        assert found["items"].tolist() == [[30, 20], [10, 20], [30, 20]]
        np.testing.assert_array_equal(found["recall"], [1 / 3, 1, np.nan])
        np.testing.assert_array_equal(found["precision"], [0.5, 1, np.nan])
        assert (report["recall"], report["precision"], report["judged_queries"]) == pytest.approx((2 / 3, 0.75, 2))
        ndcg = 1 / (1 + 1 / np.log2(3))
        np.testing.assert_allclose(found["ndcg"], [ndcg, 1, np.nan])
        assert (report["ndcg"], report["hit_rate"]) == pytest.approx(((ndcg + 1) / 2, 1))


def test_every_partition_gives_the_same_items_and_recall():
    tree, _ = build_tree()
    np.save("queries.npy", random_vectors(200, 6, seed=2))
    np.save("truth.npy", np.random.default_rng(4).choice(tree["item_ids"], (200, 7)))
    command = [*COMMAND, "--top", 10, "--truth", "truth.npy"]
    found = on_every_partition(*command, partitions=PARTITIONS[::2])
    parallel = run(*command, "--io", "parallel", "--batch-size", "2K", "-o", "out.h5", "--json", ranks=2)
    alone = run(*command, "-o", "alone.h5", "--json")
    means = {name: found[name].mean() for name in ("recall", "precision", "ndcg")} | {
        "hit_rate": (found["hits"] > 0).mean()
    }
    for name, mean in means.items():
        assert json.loads(parallel.stdout)[name] == json.loads(alone.stdout)[name] == pytest.approx(mean)
    np.testing.assert_array_equal(read("out.h5")["items"], found["items"])


def test_no_queries_give_an_empty_result():
    build_tree()
    np.save("queries.npy", np.ones((0, 6)))
    assert retrieve("--top", 3)["items"].shape == (0, 3)


def test_inputs_that_do_not_fit_are_refused():
    command = [*COMMAND, "--top", 3, "-o", "out.h5"]
    np.save("queries.npy", [[1, 2], [3, np.nan]])
    np.save("truth.npy", [1, 2, 3])
    write("tree.h5", **UNEVEN)
    assert "has no embeddings" in refused(*command)
    write("tree.h5", **UNEVEN, embeddings=np.ones((10, 3)))
    assert "have 2 columns, but the tree's embeddings have 3" in refused(*command)
    write("tree.h5", **UNEVEN, embeddings=np.full((10, 2), np.nan))
    assert "node 70 has NaN" in refused(*command)
    write("tree.h5", **UNEVEN, embeddings=np.ones((10, 2)))
    assert "query 1 has NaN in column 1" in refused(*command)
    assert "3 queries, but queries.npy has 2" in refused(*command, "--truth", "truth.npy")
    assert "3 queries, but queries.npy has 2" in refused(*command, "--exclude", "truth.npy")
    write("test.h5", **{"truth/values": [1, 2], "truth/offsets_0": [0, 1, 2]})
    assert "has no group 'seen'" in refused(*command, "--exclude", "test.h5")
    Path("truth.txt").write_text("1 2\n3\n")
    assert "truth.txt: line 2 is not as long as the first" in refused(*command, "--truth", "truth.txt")
