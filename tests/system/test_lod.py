"""lod convert and lod append, against nested Python lists."""

import json
import resource
from pathlib import Path

import h5py
import numpy as np
import pytest
from nests import EXAMPLE, FORMS, datasets_of, levels_of, random_nest, result
from program import assert_same_datasets, on_every_partition, read, refused, run, write


def test_the_textbook_examples():
    write("a.h5", **EXAMPLE)
    absolute = result("lod", "convert", "a.h5", "--to", "absolute")
    assert levels_of(absolute) == {"absolute_0": [0, 5, 9], "absolute_1": [0, 2, 5, 9]}
    lengths = result("lod", "convert", "a.h5", "--to", "lengths")
    assert levels_of(lengths) == {"lengths_0": [2, 1], "lengths_1": [2, 3, 4]}
    write("b.h5", values=np.arange(5), offsets_0=[0, 2], offsets_1=[0, 2, 5])
    write("c.h5", values=np.arange(5, 9), lengths_0=[1], lengths_1=[4])
    assert_same_datasets(result("lod", "append", "b.h5", "c.h5"), read("a.h5"))


@pytest.mark.parametrize("to", FORMS)
@pytest.mark.parametrize("forms", [[form] * 3 for form in FORMS] + [FORMS, FORMS[::-1]], ids="-".join)
def test_every_form_converts_to_every_other(forms, to):
    nest = random_nest(1, 700, 3, shortest=int("absolute" in forms[:-1]))
    nest[5:5] = [[], []]
    write("in.h5", **datasets_of(nest, forms))
    assert_same_datasets(result("lod", "convert", "in.h5", "--to", to), datasets_of(nest, [to] * 3))


def test_the_deepest_tensor_converts_and_a_deeper_one_is_refused():
    write("in.h5", values=[7, 8], **{f"lengths_{level}": [1, 1] for level in range(32)})
    assert levels_of(result("lod", "convert", "in.h5", "--to", "absolute")) == {
        f"absolute_{level}": [0, 1, 2] for level in range(32)
    }
    write("in.h5", values=[7, 8], **{f"lengths_{level}": [1, 1] for level in range(33)})
    assert "more than 32 levels" in refused("lod", "convert", "in.h5", "--to", "offsets", "-o", "out.h5")


def test_absolute_offsets_are_refused_only_where_ambiguous():
    # Empty sequences at either end, and inside an outer one, have only one possible owner.
    clear = [[[], [1]], [], [[2], [], [3]], [[4], []]]
    write("clear.h5", **datasets_of(clear, ["absolute"] * 2))
    assert_same_datasets(result("lod", "convert", "clear.h5", "--to", "offsets"), datasets_of(clear, ["offsets"] * 2))

    vague = [[[1]], [[2], []], [[3]], [[4]]]
    write("vague.h5", **datasets_of(vague, ["absolute"] * 2))
    message = refused("lod", "convert", "vague.h5", "--to", "lengths", "-o", "out.h5")
    assert "vague.h5:/absolute_0: is ambiguous: offset 2 is 2, where sequence 2 of level 1 is empty" in message
    assert_same_datasets(result("lod", "convert", "vague.h5", "--to", "absolute"), read("vague.h5"))


def test_append_keeps_the_unit_of_times_and_refuses_two():
    for unit in ["s", "ms"]:
        with h5py.File(write(f"{unit}.h5", values=[1], offsets_0=[0, 1], times=[5]), "r+") as file:
            file["times"].attrs["unit"] = unit
    run("lod", "append", "ms.h5", "ms.h5", "-o", "both.h5")
    message = refused("lod", "append", "s.h5", "both.h5", "-o", "out.h5")
    assert "both.h5:/times: has the unit ms, but s.h5:/times has s" in message


def test_what_is_not_copied_is_named():
    write("in.h5", **EXAMPLE, lengths_0=[2, 1], weights=np.ones(9), item_ids=[1], **{"notes/weights": [1]})
    assert (
        "in.h5:/: not carried over: item_ids notes\n"
        in run("lod", "convert", "in.h5", "--to", "lengths", "-o", "a.h5").stderr
    )
    assert "not carried over" not in run("lod", "convert", "a.h5", "--to", "offsets", "-o", "b.h5").stderr


def test_append_joins_any_forms_and_skips_empty_inputs():
    nests = [random_nest(5, 300, 2), random_nest(6, 200, 2, shortest=1), [[], [[]]], random_nest(7, 100, 2)]
    for i, (nest, form) in enumerate(zip(nests, ["offsets", "absolute", "lengths", "lengths"], strict=True)):
        write(f"{i}.h5", **datasets_of(nest, [form] * 2))
    write("none.h5", values=[])
    write("deep.h5", values=[], lengths_0=[], lengths_1=[], offsets_2=[0])
    inputs = ["none.h5", "0.h5", "1.h5", "deep.h5", "2.h5", "3.h5"]
    whole = [sequence for nest in nests for sequence in nest]
    assert_same_datasets(on_every_partition("lod", "append", *inputs), datasets_of(whole, ["offsets"] * 2))
    assert_same_datasets(result("lod", "append", *inputs, "--to", "absolute"), datasets_of(whole, ["absolute"] * 2))
    assert levels_of(result("lod", "append", "none.h5", "deep.h5", "--to", "offsets")) == {
        f"offsets_{level}": [0] for level in range(3)
    }


def test_append_widens_integers_of_different_types():
    write("a.h5", indices=np.array([1, 2], ">i2"), lengths=np.array([2], np.uint8))
    write("b.h5", indices=[2**40], offsets=[0, 0, 1])
    expected = {"indices": np.array([1, 2, 2**40]), "lengths": np.array([2, 0, 1])}
    assert_same_datasets(result("lod", "append", "a.h5", "b.h5"), expected)


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ({"values": [1], "lengths_0": [1]}, "b.h5:/: has depth 1, but a.h5:/ has depth 2"),
        ({"values": [1]}, "b.h5:/: has no level"),
        (EXAMPLE | {"values": np.ones(9)}, "b.h5:/values: holds float64, but a.h5:/values holds int64"),
        (EXAMPLE | {"values": np.ones((9, 2), np.int64)}, "b.h5:/values: the shape of its rows"),
        (EXAMPLE | {"weights": np.ones(9)}, "a.h5:/: has no weights to go with b.h5:/weights"),
    ],
)
def test_append_refuses_inputs_that_differ(other, words):
    assert words in refused("lod", "append", write("a.h5", **EXAMPLE), write("b.h5", **other), "-o", "out.h5")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"offsets_0": [1, 2, 3]}, "/offsets_0: offset 0 is 1, but offsets must start at 0"),
        ({"offsets_0": None}, "has level 1, but none of offsets_0"),
        ({"offsets_0": []}, "/offsets_0: is empty"),
        ({"offsets_0": [0, 2, 4]}, "is 4, but there are 3 entries (level 0 must nest the sequences of level 1)"),
        ({"offsets_1": [0, 5, 2, 9]}, "/offsets_1: offsets decrease: offset 2 is 2, after 5"),
        ({"offsets_1": [0, 2, 5, 8]}, "/offsets_1: offset 3, the last, is 8, but there are 9 entries"),
        ({"offsets_1": [0.0, 2, 5, 9]}, "/offsets_1: holds float64, not integers"),
        ({"offsets_1": None, "offsets_2": [0, 2, 5, 9]}, "has level 2, but none of offsets_1"),
        ({"offsets_1": None, "lengths_1": [2, 3, 3]}, "/lengths_1: its 3 lengths add up to 8, but there are 9"),
        ({"offsets_1": None, "lengths_1": [6, -1, 4]}, "/lengths_1: sequence 1 has length -1, which is negative"),
        ({"offsets_1": None, "lengths_1": [2, 8, 0]}, "/lengths_1: sequence 1 has length 8, and with it the lengths"),
        ({"offsets_1": [0, 2, 5]}, "the start of each sequence, and a last one for the end of in.h5:/values"),
        ({"lengths_1": [2, 4, 3]}, "/lengths_1: sequence 1 has length 4, but its offsets in in.h5:/offsets_1 are 2"),
        ({"lengths_1": [2, 7]}, "/lengths_1: has 2 lengths, but in.h5:/offsets_1 has 4 offsets"),
        ({"absolute_0": [0, 2, 9]}, "/absolute_0: offset 1 is 2, but in.h5:/offsets_0 makes it 5"),
        ({"offsets_0": None, "absolute_0": [0, 4, 9]}, "do not nest: offset 1 is 4, which is inside sequence 1 of"),
        ({"weights": np.ones(8)}, "/weights: has length 8, but in.h5:/values calls for 9"),
        ({"values": 3}, "/values: is a scalar"),
    ],
)
def test_bad_levels_are_refused(change, words):
    write("in.h5", **{name: data for name, data in (EXAMPLE | change).items() if data is not None})
    assert words in refused("lod", "convert", "in.h5", "--to", "absolute", "-o", "out.h5")


def test_a_small_file_that_declares_huge_values_is_refused():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("values", shape=(10**15,), dtype=np.int32, chunks=(1024,))
        file["offsets_0"] = [0, 10**15]
    assert "the file does not hold them" in refused("lod", "convert", "in.h5", "--to", "lengths", "-o", "out.h5")


def test_info_shows_the_lengths_at_each_level():
    write("in.h5", **datasets_of([[[1, 2], []], [], [[3, 4, 5, 6]]], ["lengths", "offsets"]))
    assert json.loads(run("info", "in.h5", "--json").stdout)["objects"][0]["levels"] == [
        {"level": 0, "form": "lengths", "sequences": 3, "shortest": 0, "mean": 1, "longest": 2, "empty": 1},
        {"level": 1, "form": "offsets", "sequences": 3, "shortest": 0, "mean": 2, "longest": 4, "empty": 1},
    ]


def test_too_many_inputs_are_refused_at_once():
    assert "16384" in refused("lod", "append", *[write("a.h5", **EXAMPLE)] * 16385, "-o", "out.h5", status=2)


def test_append_takes_more_inputs_than_there_are_descriptors():
    nests = [random_nest(seed, 3, 2) for seed in range(40)]
    for i, nest in enumerate(nests):
        write(f"{i}.h5", **datasets_of(nest, [FORMS[i % 2]] * 2))
    inputs = [f"{i}.h5" for i in range(40)]
    whole = [sequence for nest in nests for sequence in nest]
    assert_same_datasets(on_every_partition("lod", "append", *inputs), datasets_of(whole, ["offsets"] * 2))

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))

    run("lod", "append", *inputs * 15, "-o", "out.h5", preexec_fn=limit)
    assert_same_datasets(read("out.h5"), datasets_of(whole * 15, ["offsets"] * 2))


def test_uint64_appends_to_other_integers_wherever_the_values_fit():
    for name, value, dtype in [("a", -1, "i4"), ("b", 2**63 - 1, "u8"), ("c", 2**63, "u8"), ("d", 7, "u1")]:
        write(f"{name}.h5", values=np.array([value], dtype), lengths=[1])
    np.testing.assert_array_equal(result("lod", "append", "a.h5", "b.h5")["values"], [-1, 2**63 - 1], strict=True)
    assert result("lod", "append", "d.h5", "c.h5")["values"].tolist() == [7, 2**63]
    message = refused("lod", "append", "c.h5", "d.h5", "a.h5", "-o", "none.h5")
    assert f"c.h5:/values: has the value {2**63}, which does not fit in int64" in message


def test_events_append_only_under_one_numbering_of_their_items():
    Path("monday.csv").write_text("user,item,time\n1,hat,1\n2,shoe,2\n")
    Path("tuesday.csv").write_text("user,item,time\n3,shoe,3\n")
    run("import", "monday.csv", "-o", "monday.h5")
    run("import", "tuesday.csv", "-o", "tuesday.h5")
    append = ["lod", "append", "monday.h5", "tuesday.h5", "-o", "both.h5"]
    assert "1 is 'hat' in the first and 'shoe' in the second" in refused(*append)
    run("import", "tuesday.csv", "-o", "tuesday.h5", "--ids-from", "monday.h5", "--force")
    run(*append)
    assert read("both.h5")["values"].tolist() == [1, 2, 2]


@pytest.mark.parametrize("level", [{"offsets": [0, 1, 1, 3]}, {"lengths": [1, 0, 2]}])
def test_a_single_level_needs_no_number(level):
    run("lod", "convert", write("in.h5", values=[0.5, 6, 7], **level), "--to", "offsets", "-o", "out.h5")
    assert_same_datasets(read("out.h5"), {"values": np.array([0.5, 6, 7]), "offsets_0": np.array([0, 1, 1, 3])})


def test_values_saved_as_an_empty_list_are_items_and_row_numbers():
    write("in.h5", values=[], offsets_0=[0, 0, 0])
    run("pool", "in.h5", "--table", write("table.h5", rows=np.ones((3, 1))), "-o", "pooled.h5")
    assert read("pooled.h5")["out"].tolist() == [[0], [0]]
    run("generate", "tree", "--items", 4, "-o", "tree.h5")
    run("sample", "in.h5", "--tree", "tree.h5", "--negatives", 1, "-o", "samples.h5")
    assert levels_of(read("samples.h5")) == {"offsets_0": [0, 0, 0]}
