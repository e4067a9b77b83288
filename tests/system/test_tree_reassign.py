"""`tree reassign` against JTM's algorithm, written out plainly."""

import json

import numpy as np
import pytest
from program import assert_same_datasets, read, refused, run, write
from trees import UNEVEN, build_tree, children_of, leaves_of


def reassign(*options):
    done = run("tree", "reassign", "queries.h5", "--tree", "tree.h5", *options, "-o", "out.h5", "--force", "--json")
    return read("out.h5"), json.loads(done.stdout)


def paths_of(tree):
    return [[node for node in path if node] for path in tree["travel"].tolist()]


def share_out(rows, targets, weight, was_under, capacity):
    """Each row takes its best target, and then the fullest targets keep their old rows and the heaviest."""
    held, closed = {target: [] for target in targets}, set()
    while True:
        for row in rows:
            choices = (target for target in targets if target not in closed)
            held[max(choices, key=lambda target, row=row: (weight(row, target), was_under(row, target)))].append(row)
        fullest = max(targets, key=lambda target: len(held[target]) - capacity[target])
        if len(held[fullest]) <= capacity[fullest]:
            return held
        closed.add(fullest)
        ranked = sorted(held[fullest], key=lambda row: (not was_under(row, fullest), -weight(row, fullest), row))
        held[fullest], rows = ranked[: capacity[fullest]], ranked[capacity[fullest] :]


def jtm(tree, score, gap, free):
    """A new path for each of the free rows, from among their own."""
    children, old = children_of(tree), paths_of(tree)
    capacity = {node: sum(node in path for path in map(old.__getitem__, free)) for node in children}
    new, pending = {}, [([], free)]
    while pending:
        above, rows = pending.pop()
        below, frontier = {}, [[child] for child in children[above[-1] if above else 0]]
        if not frontier:
            new[rows[0]] = above
            continue
        for depth in range(1, gap + 1):
            below |= {path[-1]: path for path in frontier if depth == gap or not children[path[-1]]}
            frontier = [[*path, child] for path in frontier for child in children[path[-1]]]
        weight = lambda row, target, below=below: sum(score[row][node] for node in below[target])  # noqa: E731
        held = share_out(
            rows, [node for node in below if capacity[node]], weight, lambda row, target: target in old[row], capacity
        )
        pending += [(above + below[target], held[target]) for target in held]
    return new


def keep_gains(tree, score, gap, value):
    """Moves the cycles that gain, and lets the gainers of the others try again."""
    old = paths_of(tree)
    owner = {path[-1]: row for row, path in enumerate(old)}
    kept, free = list(old), list(range(len(old)))
    for _ in range(8):
        new = jtm(tree, score, gap, free) if free else {}
        gains = {row: value(row, new[row]) - value(row, old[row]) for row in free}
        free = []
        for start, gain in gains.items():
            cycle = [start]
            while (row := owner[new[cycle[-1]][-1]]) != start:
                cycle.append(row)
            if sum(gains[row] for row in cycle) > 0:
                kept[start] = new[start]
            elif gain > 0:
                free.append(start)
    return kept


def test_a_few_misplaced_items_move_although_moving_all_would_lose():
    """Each item's query is its leaf's vector, which JTM's choice of the upper layers does not see."""
    old, vectors = build_tree(2000, dim=24)
    vectors[:200] = vectors[:200][::-1].copy()
    write("queries.h5", sums=vectors, item_ids=old["item_ids"])
    _, report = reassign()
    assert report["moved"] > 150
    assert report["objective_after"] > report["objective_before"]


@pytest.mark.parametrize(
    ("items", "branch", "gap"), [(0, 0, 1), (0, 0, 2), (1, 2, 1), (50, 2, 1), (90, 2, 5), (100, 3, 2), (60, 99, 1)]
)
@pytest.mark.parametrize("shared_taste", [0, 9])
def test_it_is_jtm_and_never_lowers_the_objective(items, branch, gap, shared_taste):
    """Whole numbers add up exactly and often tie. A shared taste makes every item want the same nodes."""
    old = build_tree(items, branch=branch)[0] if items else read(write("tree.h5", **UNEVEN))
    random = np.random.default_rng(items + gap)
    embeddings = random.integers(-3, 4, (1 + len(old["layer"]), 5)).astype("f4")
    queries = (random.integers(-2, 3, (len(old["travel"]), 5)) + shared_taste).astype("f4")
    queries[1::7] = 0
    given = np.arange(len(queries)) % 7 != 1
    write("queries.h5", sums=queries[given][::-1], item_ids=old["item_ids"][given][::-1])
    np.save("nodes.npy", embeddings)
    tree, report = reassign("--gap", gap, "--embeddings", "nodes.npy")

    score = [dict(zip(old["layer"].tolist(), row, strict=True)) for row in (queries @ embeddings[1:].T).tolist()]

    def value(row, path):
        return sum(score[row][node] for node in path)

    before = paths_of(old)
    after = keep_gains(old, score, gap, value)
    assert paths_of(tree) == after
    assert report["moved"] == sum(a != b for a, b in zip(before, after, strict=True))
    assert report["objective_before"] == sum(value(*each) for each in enumerate(before))
    assert report["objective_after"] == sum(value(*each) for each in enumerate(after)) >= report["objective_before"]
    np.testing.assert_array_equal(tree["embeddings"], embeddings)
    assert children_of(tree) == children_of(old)


def test_shuffled_items_find_their_way_back_with_their_weights():
    home, _ = build_tree(200, branch=3)
    random = np.random.default_rng(0)
    embeddings = random.standard_normal((len(home["weights"]), 512), np.float32)
    counts, order = random.integers(0, 9, 200), random.permutation(200)
    weights = np.zeros(len(embeddings))
    weights[home["travel"][order, -1]] = counts
    write("tree.h5", **home | {"travel": home["travel"][order], "embeddings": embeddings, "weights": weights})
    write("queries.h5", sums=embeddings[home["travel"]].sum(1), item_ids=home["item_ids"])
    tree, report = reassign()
    assert leaves_of(tree) == leaves_of(home)
    assert report["moved"] == (order != np.arange(200)).sum()
    paths = np.column_stack([np.zeros(200, int), home["travel"]])
    np.testing.assert_array_equal(tree["weights"], np.bincount(paths.ravel(), counts.repeat(paths.shape[1])))


def test_the_result_is_the_same_on_any_threads():
    old, vectors = build_tree(5000)
    write("queries.h5", sums=vectors + 2, item_ids=old["item_ids"])
    assert_same_datasets(reassign("--threads", 3)[0], reassign("--threads", 1)[0])


@pytest.mark.parametrize(
    ("sums", "ids", "words"),
    [
        (np.ones((1, 6), "f4"), [4], "entry 0 has item 4"),
        (np.ones((1, 5), "f4"), [3], "has 5 columns, but the nodes' embeddings have 6"),
        (np.full((1, 6), 3e38, "f4"), [3], "the score of item 3 on the path to node"),
    ],
)
def test_queries_that_do_not_fit_are_refused(sums, ids, words):
    build_tree()
    write("queries.h5", sums=sums, item_ids=ids)
    assert words in refused("tree", "reassign", "queries.h5", "--tree", "tree.h5", "-o", "out.h5")
