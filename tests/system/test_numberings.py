"""Text ids keep their names and numbering through every command, and two numberings are never mixed."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import on_every_partition, read, refused, run, write

STORED = Path(__file__).with_name("format1")
MONDAY = ["ann,fig", "ann,kiwi", "bob,plum", "bob,fig", "cy,kiwi", "cy,fig"]
SAMPLE = ["--negatives", 1, "--seed", 1]


def imported(name, rows, *options):
    Path("log.csv").write_text("user,item\n" + "\n".join(rows) + "\n")
    run("import", "log.csv", *options, "-o", name)
    return name


def names(path, noun):
    file = read(path)
    return list(zip(file[f"{noun}_ids"].tolist(), map(bytes.decode, file[f"{noun}_names"]), strict=True))


def numbering(path, noun="item"):
    with h5py.File(path) as file:
        return file.attrs[f"{noun}_numbering"].tolist()


@pytest.fixture
def tree():
    run("tree", "build", imported("monday.h5", MONDAY), "--method", "category", "-o", "tree.h5")
    return "tree.h5"


def test_the_numbering_is_the_manuals_hash():
    def mix(x):
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
        return x ^ x >> 31

    total = 0
    for number, name in names(imported("monday.h5", MONDAY), "item"):
        fnv = 0xCBF29CE484222325
        for byte in name.encode():
            fnv = (fnv ^ byte) * 0x100000001B3 % 2**64
        total += mix(mix(number + 0x9E3779B97F4A7C15) ^ fnv)
    assert [value % 2**64 for value in numbering("monday.h5")] == [3, total % 2**64]
    assert numbering(imported("whole.h5", ["1,2"])) == [0, 0]


def test_every_command_keeps_the_items_names(tree):
    run("slice", "monday.h5", "--select", "1:", "-o", "slice.h5")
    run("lod", "convert", "slice.h5", "--to", "lengths", "-o", "lengths.h5")
    run("lod", "append", "lengths.h5", "monday.h5", "-o", "both.h5")
    run("windows", "both.h5", "--history", 2, "-o", "examples.h5")
    run("slice", "examples.h5:/history", "--select", ":2", "-o", "history.h5")
    run("tree", "import", tree, "-o", "again.h5")
    run("slice", imported("counts.h5", MONDAY, "--counts"), "--select", "2:", "-o", "some_users.h5")
    for path in ("slice.h5", "lengths.h5", "both.h5", "examples.h5", "history.h5", tree, "again.h5", "some_users.h5"):
        assert names(path, "item") == [(1, "fig"), (2, "kiwi"), (3, "plum")], path
        assert numbering(path) == numbering("monday.h5")
        run("verify", path)
    assert f'"text:3:{numbering(tree)[1] % 2**64:016x}"' in run("info", tree, "--json").stdout
    assert "user_names" not in read("some_users.h5")
    run("sample", "examples.h5:/target", "--tree", tree, *SAMPLE, "-o", "samples.h5")
    assert numbering("samples.h5") == numbering("monday.h5")
    run("verify", "samples.h5", "--tree", tree)
    alike = imported("alike.h5", [row + "s" for row in MONDAY])  # so its tree has the same fingerprint
    run("tree", "build", alike, "--method", "category", "-o", "alike_tree.h5")
    assert "separate imports" in refused("verify", "samples.h5", "--tree", "alike_tree.h5")


def test_users_names_follow_their_rows():
    Path("order.txt").write_text("2 0 2")
    on_every_partition("slice", imported("monday.h5", MONDAY), "--take", "0=order.txt")
    assert names("whole.h5", "user") == [(3, "cy"), (1, "ann"), (3, "cy")]
    assert "names" not in run("slice", "monday.h5", "-o", "all.h5").stderr


@pytest.mark.parametrize("command", [["sample", *SAMPLE], ["tree", "map"]], ids=lambda words: words[0])
def test_a_tree_refuses_the_items_of_another_import(tree, command):
    other = ["di,date", "di,fig", "di,kiwi"]
    run("windows", imported("other.h5", other), "--history", 2, "-o", "examples.h5")
    imported("counts.h5", other, "--counts")
    for source in ("other.h5", "other.h5:/values", "examples.h5:/target", "examples.h5:/history/values", "counts.h5"):
        message = refused(*command, source, "--tree", tree, "-o", "out.h5")
        assert "number their item ids differently: 1 is 'date' in the first and 'fig' in the second" in message
    assert "whole numbers" in refused(*command, imported("whole.h5", ["1,1", "1,2"]), "--tree", tree, "-o", "out.h5")


def test_what_agrees_with_a_tree_is_taken(tree):
    Path("list.txt").write_text("1 3")
    later = imported("later.h5", ["di,plum"], "--ids-from", "monday.h5")
    for source in ("list.txt", write("list.h5", items=[1, 3]), later, imported("same.h5", ["di,fig", "di,kiwi"])):
        run("sample", source, "--tree", tree, *SAMPLE, "-o", "out.h5", "--force")


def test_a_later_import_extends_the_users_and_two_extensions_must_agree():
    imported("monday.h5", MONDAY)
    imported("tuesday.h5", ["ann,fig", "di,fig"], "--ids-from", "monday.h5")
    imported("agrees.h5", ["bob,fig", "di,fig", "ed,fig"], "--ids-from", "monday.h5")
    imported("differs.h5", ["ed,fig"], "--ids-from", "monday.h5")
    run("lod", "append", "monday.h5", "tuesday.h5", "agrees.h5", "-o", "all.h5")
    assert names("all.h5", "user")[3:] == [(1, "ann"), (4, "di"), (2, "bob"), (4, "di"), (5, "ed")]
    run("verify", "all.h5")
    message = refused("lod", "append", "monday.h5", "tuesday.h5", "differs.h5", "-o", "out.h5")
    assert "user ids differently: 4 is 'di' in the first and 'ed' in the second" in message


def test_a_new_user_never_takes_the_number_of_an_absent_one():
    imported("tuesday.h5", ["ann,fig"], "--ids-from", imported("monday.h5", MONDAY))
    imported("wednesday.h5", ["di,fig", "cy,fig"], "--ids-from", "tuesday.h5")
    assert names("wednesday.h5", "user") == [(4, "cy"), (5, "di")]
    assert "'cy' is 3 in the first and 4" in refused("lod", "append", "monday.h5", "wednesday.h5", "-o", "out.h5")


def test_format_1_is_judged_by_its_names(tree):
    old = STORED / "text_events.h5"
    run("import", STORED / "text_log.csv", "--user", 1, "--item", 2, "-o", "new.h5")
    run("slice", old, "-o", "slice.h5")
    assert numbering("slice.h5") == numbering("new.h5")
    run("lod", "append", old, STORED / "later_events.h5", "-o", "both.h5")
    assert "'i1' in the first and 'fig'" in refused("tree", "map", old, "--tree", tree, "-o", "out.h5")
    assert "whole numbers" in refused("lod", "append", old, STORED / "events.h5", "-o", "out.h5")


@pytest.mark.parametrize("form", ["paddle", "paddle-pb", "xdl-pb"])
def test_an_export_says_that_it_loses_the_names(tree, form):
    assert "cannot hold the items' names" in run("tree", "export", tree, "--format", form, "-o", "out").stderr


def test_verify_notices_a_numbering_that_is_not_the_names():
    with h5py.File(imported("monday.h5", MONDAY), "r+") as file:
        file.attrs["item_numbering"] += [0, 1]
    assert "item_numbering: its names are not" in refused("verify", "monday.h5")


class TestItemAxis:
    TREE = ("--tree", STORED / "category_tree.h5")

    @pytest.fixture(params=["new", "format 1"])
    def counts(self, request):
        if request.param == "format 1":
            return shutil.copy(STORED / "daily_counts.h5", "counts.h5")
        columns = ["--user", 1, "--item", 2, "--time", 5]
        run("import", STORED / "log.csv", *columns, "--counts", "--bucket", "1d", "-o", "counts.h5")
        return "counts.h5"

    def sampled_items(self, path, *options):
        run("sample", path, *self.TREE, *SAMPLE, *options, "-o", "samples.h5", "--force")
        return read("samples.h5")["items"]

    def test_counts_by_time_and_their_slices_give_their_items(self, counts):
        run("slice", counts, "--select", "2:,:9,-3:", "-o", "part.h5")
        run("slice", "part.h5", "--layout", "binsparse", "-o", "binsparse.h5")
        for path, like in [(counts, counts), ("part.h5", "part.h5"), ("binsparse.h5", "part.h5")]:
            items = read(like)["indices"][1]
            np.testing.assert_array_equal(self.sampled_items(path), items)
            run("tree", "map", path, *self.TREE, "-o", "leaves.h5", "--force")
            run("tree", "map", write("items.h5", items=items), *self.TREE, "-o", "expected.h5", "--force")
            np.testing.assert_array_equal(read("leaves.h5")["values"], read("expected.h5")["values"])

    @pytest.mark.parametrize("select", [":,1:", ":,::2"])
    def test_renumbered_items_are_refused(self, counts, select):
        run("slice", counts, "--select", select, "-o", "part.h5")
        run("slice", "part.h5", "-o", "again.h5")
        for options in ([], ["--item-axis", 1]):
            assert "no longer item ids" in refused("sample", "again.h5", *self.TREE, *SAMPLE, *options, "-o", "out.h5")

    def test_a_slice_of_format_1_needs_the_option(self, counts):
        indices = read(counts)["indices"]
        attributes = {"shape": (7, 13, 4), "treeslice_kind": "tensor", "treeslice_command": "treeslice slice c.h5"}
        write("old.h5", attributes, indices=indices, values=read(counts)["values"])
        run("slice", "old.h5", "-o", "still_old.h5")
        for path in ("old.h5", "still_old.h5"):
            assert "--item-axis" in refused("tree", "map", path, *self.TREE, "-o", "out.h5")
            np.testing.assert_array_equal(self.sampled_items(path, "--item-axis", 1), indices[1])
        run("tree", "map", "old.h5", *self.TREE, "--item-axis", 1, "-o", "out.h5")

    def test_a_slice_of_any_other_tensor_has_its_items_last(self):
        write("mine.h5", {"shape": (2, 2, 9)}, indices=[[0, 1], [1, 1], [5, 8]], values=[1, 1])
        run("slice", "mine.h5", "-o", "part.h5")
        assert self.sampled_items("part.h5").tolist() == [5, 8]
