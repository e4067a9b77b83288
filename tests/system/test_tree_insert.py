"""`tree insert`: new items join a tree, and nothing that a model has learned moves."""

import json
from pathlib import Path

import numpy as np
import pytest
from program import assert_same_datasets, read, refused, run, write
from trees import UNEVEN, build_tree, children_of, leaves_of, random_vectors


def insert(source, *options, tree="tree.h5", output="grown.h5"):
    done = run("tree", "insert", source, "--tree", tree, *options, "-o", output, "--force", "--json")
    return read(output), json.loads(done.stdout)


def write_events(ids, categories, counts, path="events.h5"):
    return write(
        path, values=ids, offsets_0=[0, len(ids)], item_ids=ids, item_categories=categories, item_counts=counts
    )


def assert_only_grew(tree, old):
    for name in ("travel", "layer", "item_ids", "embeddings"):
        if name in old:
            np.testing.assert_array_equal(tree[name][: len(old[name])], old[name], err_msg=name)
    added = len(tree["start_rows"])
    np.testing.assert_array_equal(tree["layer"][len(old["layer"]) :], max(old["layer"]) + 1 + np.arange(added))
    np.testing.assert_array_equal(tree["layer_offset"], [*old["layer_offset"][:-1], len(old["layer"]) + added])
    parents = {child: node for node, below in children_of(tree).items() for child in below}
    for leaf, row in zip(tree["layer"][len(old["layer"]) :], tree["start_rows"], strict=True):
        assert parents[leaf] == parents[old["layer"][row - 1]]


def assert_weights_add_up(tree):
    for node, children in children_of(tree).items():
        assert not children or tree["weights"][node] == tree["weights"][children].sum()


@pytest.mark.parametrize(("items", "branch"), [(1, 2), (5, 9), (100, 2), (300, 7)])
def test_new_items_join_their_nearest_old_ones_and_every_old_node_stays(items, branch):
    old, vectors = build_tree(items, branch=branch)
    twins = np.arange(0, items, 25)
    write("new.h5", vectors=vectors[twins] + 0.01, item_ids=9000 - twins)
    tree, report = insert("new.h5")
    assert_only_grew(tree, old)
    assert_weights_add_up(tree)
    assert (report["added"], report["first_new_row"]) == (len(twins), len(old["weights"]))
    np.testing.assert_array_equal(tree["item_ids"][items:], 9000 - twins[::-1])
    np.testing.assert_array_equal(tree["embeddings"][len(old["weights"]) :], vectors[twins[::-1]] + 0.01)
    assert np.mean(tree["start_rows"] == old["travel"][twins[::-1], -1]) > 0.7
    assert tree["weights"][0] == items + len(twins)

    again, report = insert("new.h5", tree="grown.h5", output="again.h5")
    assert report["added"] == 0
    assert_same_datasets(again, tree | {"start_rows": np.empty(0, np.int64)})


def test_old_items_in_another_space_are_found_there_or_refused():
    old, vectors = build_tree(64)
    turned = 5 - vectors[:, ::-1]
    write("all.h5", vectors=np.vstack([turned, turned[:3]]), item_ids=[*old["item_ids"], 901, 902, 903])
    tree, _ = insert("all.h5")
    np.testing.assert_array_equal(tree["start_rows"], old["travel"][:3, -1])
    np.testing.assert_array_equal(tree["embeddings"][-3:], old["embeddings"][tree["start_rows"]])

    write("few.h5", vectors=turned[:9], item_ids=[*old["item_ids"][:8], 901])
    assert "only 8 of the tree's 64 items, and they differ" in refused(
        "tree", "insert", "few.h5", "--tree", "tree.h5", "-o", "out.h5"
    )
    write("wide.h5", vectors=random_vectors(2, 7), item_ids=[901, 902])
    assert "7 columns where its embeddings have 6" in refused(
        "tree", "insert", "wide.h5", "--tree", "tree.h5", "-o", "out.h5"
    )
    np.save("rows.npy", np.vstack([vectors] * 9))
    assert "name the rows with --ids" in refused("tree", "insert", "rows.npy", "--tree", "tree.h5", "-o", "out.h5")


def test_equal_items_do_not_pile_up_day_after_day_and_the_drift_says_so():
    build_tree(256)
    drifts = []
    for day in range(3):
        write("new.h5", vectors=np.ones((20, 6), "f4"), item_ids=5000 + 20 * day + np.arange(20))
        tree, report = insert("new.h5", tree=f"day{day - 1}.h5" if day else "tree.h5", output=f"day{day}.h5")
        assert report["most_children"] == np.bincount(tree["travel"][:, -2]).max() == 5
        sizes = [np.unique(nodes, return_counts=True)[1] for nodes in tree["travel"].T]
        excess = max(np.maximum(size - np.ceil(size.mean()), 0).sum() for size in sizes)
        assert report["drift"] == pytest.approx(excess / len(tree["travel"]))
        drifts.append(report["drift"])
    assert 0 < drifts[0] < drifts[1] < drifts[2]


def test_by_category_items_join_their_own_and_take_their_counts():
    ids = np.arange(1, 65)
    run("tree", "build", write_events(ids, ids % 4, ids, "old.h5"), "--method", "category", "-o", "tree.h5")
    old, ids = read("tree.h5"), np.arange(1, 100)
    categories = np.where(ids > 96, 9, ids % 4)
    tree, _ = insert(write_events(ids, categories, 2 * ids))
    assert_only_grew(tree, old)
    assert_weights_add_up(tree)
    assert len(set(zip(categories[:96], tree["travel"][:96, 1], strict=True))) == 4
    assert len(set(tree["travel"][64:96, -2])) == 32
    np.testing.assert_array_equal(tree["weights"][tree["travel"][:, -1]], np.where(ids > 64, 2 * ids, ids))

    tree, _ = insert("events.h5", "--reweight")
    assert_weights_add_up(tree)
    np.testing.assert_array_equal(tree["weights"][tree["travel"][:, -1]], 2 * ids)


def test_a_foreign_tree_keeps_its_shallow_leaves_and_an_absent_item_gets_its_row():
    old = UNEVEN | {"travel": [*UNEVEN["travel"], [0, 0, 0]], "item_ids": [*UNEVEN["item_ids"], 6]}
    write("tree.h5", **old)
    tree, _ = insert(write_events([500, 12, 6, 4], [1, 2, 2, 1], [1] * 4))
    assert_only_grew(tree, UNEVEN)
    assert list(tree["item_ids"][5:]) == [6, 4]
    assert list(tree["travel"][5]) == [40, 33, 92]
    assert leaves_of(tree)[4] == 91


def test_a_grown_tree_works_everywhere_or_its_export_says_why():
    build_tree(100)
    write("new.h5", vectors=np.zeros((20, 6), "f4"), item_ids=1000 + np.arange(20))
    tree, _ = insert("new.h5")
    assert "codes" not in tree
    np.save("ids.npy", tree["item_ids"])
    run("sample", "ids.npy", "--tree", "grown.h5", "--negatives", 2, "-o", "samples.h5")
    run("verify", "grown.h5")
    run("retrieve", "new.h5:/vectors", "--tree", "grown.h5", "--top", 20, "--beam", 200, "--metric=distance", "-of.h5")
    assert list(read("f.h5")["items"][0]) == list(range(1000, 1020))
    for form in ("paddle", "paddle-pb"):
        run("tree", "export", "grown.h5", "--format", form, "-o", form)
        run("tree", "import", form, "-o", "back.h5", "--force")
        assert leaves_of(read("back.h5")) == leaves_of(tree)
    assert "XDL's trees are binary" in refused("tree", "export", "grown.h5", "--format", "xdl-pb", "-o", "x.pb")

    tree, _ = insert("new.h5", "--max-children", 2)
    for node, children in children_of(tree).items():
        assert list(tree["codes"][children]) == [2 * tree["codes"][node] + 1 + i for i in range(len(children))]
    run("tree", "export", "grown.h5", "--format", "xdl-pb", "-o", "x.pb")
    write("more.h5", vectors=np.zeros((9, 6), "f4"), item_ids=2000 + np.arange(9))
    assert "has 9 new items, but with --max-children 2 the tree has room for 8" in refused(
        "tree", "insert", "more.h5", "--tree", "grown.h5", "--max-children", 2, "-o", "out.h5"
    )


def test_the_result_is_the_same_on_any_threads():
    build_tree(3000, branch=4)
    write("new.h5", vectors=random_vectors(5000, 6, seed=3), item_ids=10**6 + np.arange(5000))
    assert_same_datasets(insert("new.h5", "--threads", 3)[0], insert("new.h5", "--threads", 1)[0])


def test_names_are_kept_and_extended_and_another_numbering_is_refused():
    Path("monday.csv").write_text("user,item,time\nu,pear,1\nu,plum,2\nv,quince,3\n")
    Path("tuesday.csv").write_text("user,item,time\nu,apple,4\nu,plum,5\n")
    run("import", "monday.csv", "-o", "monday.h5")
    write("tuesday.h5", values=[4, 2], offsets_0=[0, 2], item_ids=[2, 4], item_names=["plum", "apple"])
    run("import", "tuesday.csv", "-o", "afresh.h5")
    run("tree", "build", "monday.h5", "--method", "category", "-o", "tree.h5")
    names = {1: b"pear", 2: b"plum", 3: b"quince", 4: b"apple"}
    tree, _ = insert("tuesday.h5")
    assert dict(zip(tree["item_ids"], tree["item_names"], strict=True)) == names

    np.save("nodes.npy", random_vectors(len(tree["weights"]), 2))
    write("sums.h5", sums=random_vectors(2, 2), item_ids=[1, 4])
    learning = ("tree", "reassign", "sums.h5", "--tree", "grown.h5", "--embeddings", "nodes.npy", "-o", "learned.h5")
    assert "number their item ids differently" in refused(*learning, "--ids", "afresh.h5:/item_ids")
    run(*learning)
    assert list(read("learned.h5")["item_names"]) == list(names.values())

    assert "number their item ids differently" in refused("tree", "insert", "afresh.h5", "--tree=tree.h5", "-o", "x.h5")
    write("new.h5", vectors=random_vectors(1, 2), item_ids=[5])
    assert "item 5 has no name" in refused("tree", "insert", "new.h5", "--tree", "learned.h5", "-o", "x.h5")
