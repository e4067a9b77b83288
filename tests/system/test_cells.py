"""Slicing whole single-cell files, selecting by name and by value, and splitting."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse
from cells import TYPES, Categorical, Frame, assert_equal, example, load, mark, put, save, sliced, texts
from program import PARTITIONS, command_line, read, refused, run, write

DATA = example()
OBS = DATA["obs"]
SHUFFLED = [80, 3, 3, 41, 0, 89, 17]


@pytest.fixture
def source():
    return save("in.h5ad", DATA)


def cut(*arguments, **options):
    run("slice", *arguments, "-o", "out.h5ad", "--force", **options)
    return load("out.h5ad")


def refusal(*arguments, status=1, output="no.h5ad"):
    return refused("slice", *arguments, "-o", output, status=status)


def lines(path, words):
    Path(path).write_text("".join(f"{word}\n" for word in words))
    return path


@pytest.mark.parametrize(("ranks", "options"), PARTITIONS)
def test_every_element_is_sliced_on_any_partition(source, ranks, options):
    np.save("rows.npy", rows := np.random.default_rng(0).integers(0, 90, 70))
    np.save("columns.npy", columns := [22, 1, 1, 9, 4])
    part = cut(source, "--take", "obs=rows.npy", "--take", "var=columns.npy", *options, ranks=ranks)
    assert_equal(part, sliced(DATA, rows, columns))
    run("verify", "out.h5ad")


@pytest.mark.parametrize(
    ("select", "key"),
    [
        (":", np.s_[:, :]),
        ("5:6,::4", np.s_[5:6, ::4]),
        ("::40", np.s_[::40, :]),
        (":0", np.s_[:0, :]),
        (":,:0", np.s_[:, :0]),
    ],
)
def test_ranges(source, select, key):
    assert_equal(cut(source, "--select", select), sliced(DATA, *key))
    run("verify", "out.h5ad")


@pytest.mark.parametrize("x", [{}, {"X": None}, {"X": DATA["layers"]["dense"]}])
def test_x_may_be_absent_null_or_dense(x):
    data = {"obs": OBS, "var": DATA["var"], **x}
    assert_equal(cut(save("in.h5ad", data), "--select", "2::3,1:"), sliced(data, np.s_[2::3], np.s_[1:]))
    run("verify", "out.h5ad")


@pytest.mark.parametrize("compression", [None, "gzip", "lzf"])
def test_compressed_in_gives_compressed_out(compression):
    assert_equal(cut(save("in.h5ad", DATA, compression), "--select", "::2"), sliced(DATA, np.s_[::2]))
    with h5py.File("out.h5ad") as file:
        found = {file[name].compression for name in ("X/data", "obsm/pca", "obs/mito", "obs/type/codes")}
    assert found == {compression and "gzip"}


def test_columns_longer_than_a_block():
    count = 150_000
    obs = Frame(_index=texts(map(str, range(count))), type=Categorical(np.arange(count) // 40_000, TYPES))
    data = {"obs": obs, "var": Frame(_index=texts("a"))}
    np.save("rows.npy", rows := np.random.default_rng(0).permutation(count)[:70_000])
    assert_equal(cut(save("in.h5ad", data, "gzip"), "--take", "obs=rows.npy"), sliced(data, rows))


def test_attributes_and_records_are_kept(source):
    records = np.array([("a", 1.5), ("é", 2)], [("name", h5py.string_dtype()), ("score", "f4")])
    with h5py.File(source, "a") as file:
        file["uns/records"] = records
        for name in ("/", "X", "obs", "var/_index", "uns/nested"):
            file[name].attrs["note"] = name
    cut(source, "--select", ":9")
    with h5py.File("out.h5ad") as file:
        assert all(file[name].attrs["note"] == name for name in ("/", "X", "obs", "var/_index", "uns/nested"))
        assert file["uns/records"][()].tolist() == [(b"a", 1.5), ("é".encode(), 2)]
    run("verify", "out.h5ad")


def test_version_0_7_gets_todays_categoricals():
    data = {"X": DATA["X"], "obs": Frame(barcode=OBS["barcode"], stage=OBS["stage"]), "var": DATA["var"]}
    with h5py.File(save("in.h5ad", data), "a") as file:
        file.move("obs/stage", "old")
        file["obs/stage"], file["obs/__categories/stage"] = file["old/codes"], file["old/categories"]
        file["obs/stage"].attrs["categories"] = file["obs/__categories/stage"].ref
        file["obs/__categories/stage"].attrs["ordered"] = True
        del file["old"]
    assert_equal(cut("in.h5ad", "--select", ":3"), sliced(data, np.s_[:3]))
    assert "categorical" in refusal("in.h5ad", "--take", "0=in.h5ad:/obs/stage")


def test_version_0_5_gets_todays_encodings():
    pca, graph = DATA["obsm"]["pca"], DATA["obsp"]["csr"]
    obs = np.rec.fromarrays([np.arange(90).astype("S"), OBS["type"].codes], names="index,type")
    with h5py.File("in.h5ad", "w") as file:
        file.update(
            X=DATA["layers"]["dense"], obs=obs, var=np.rec.fromarrays([np.arange(23).astype("S")], names="index")
        )
        file["obsm"] = np.array([(row,) for row in pca], [("pca", "f4", 5)])
        file["uns/type_categories"] = TYPES.astype("S")
        file["raw.var"] = file["var"]
        for name, matrix in [("raw.X", DATA["X"]), ("uns/neighbors/distances", graph)]:
            file.create_group(name).update(data=matrix.data, indices=matrix.indices, indptr=matrix.indptr)
            file[name].attrs.update(h5sparse_format="csr", h5sparse_shape=matrix.shape)
    var = Frame(index=texts(map(str, range(23))))
    data = {"X": DATA["layers"]["dense"], "obs": Frame(index=texts(map(str, range(90))), type=OBS["type"]), "var": var}
    data |= {"obsm": {"pca": pca}, "obsp": {"distances": graph}, "raw": {"X": DATA["X"], "var": var}}
    assert_equal(cut("in.h5ad", "--select", ":4,2:"), sliced(data | {"uns": {"neighbors": {}}}, np.s_[:4], np.s_[2:]))


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("obsm/odd", lambda file, name: mark(file.create_group(name), "awkward-array"), "'awkward-array'"),
        ("obsm/odd", lambda file, name: put(file, name, np.zeros(7)), "has 7 rows"),
        ("layers/odd", lambda file, name: put(file, name, np.zeros((90, 7))), "has length 7"),
        ("odd", lambda file, name: put(file, name, np.zeros(90)), "cannot be sliced there"),
        ("uns/odd", lambda file, name: file.create_dataset(name, data=[file.ref], dtype=h5py.ref_dtype), "references"),
        ("uns/odd", lambda file, name: file.update({name: h5py.SoftLink("/gone")}), "cannot open"),
    ],
)
def test_what_cannot_be_sliced_is_refused_by_name_until_it_is_dropped(source, name, make, cause):
    with h5py.File(source, "a") as file:
        make(file, name)
    message = refusal(source)
    assert f"in.h5ad:/{name}: " in message and cause in message and f"--drop '{name}'" in message
    assert_equal(cut(source, "--drop", name), sliced(DATA))


def test_dropping(source):
    part = cut(source, "--drop", "raw", "--drop", "/obs/site", "--where", "obs.site=gut")
    assert "raw" not in part and list(part["obs"]) == list(OBS)[:-1]
    assert "'obsm/pca'" in refusal(source, "--drop", "obsm/PCA", status=2)
    assert "cannot do without" in refusal(source, "--drop", "obs/barcode", status=2)


def test_damage_is_refused(source):
    with h5py.File(source, "a") as file:
        file["obs/type/codes"][7] = 5
    assert "/obs/type/codes: row 7 has code 5, but there are 5 categories" in refusal(source)
    with h5py.File(source, "a") as file:
        file["uns/loop"] = h5py.SoftLink("/uns")
    assert "loop?" in refusal(source)


def test_a_path_takes_one_matrix_with_its_names(source):
    barcodes, symbols = Frame(barcode=OBS["barcode"]), Frame(_index=DATA["var"]["_index"])
    gut = OBS["site"] == "gut"
    for path, matrix, var, columns in [
        ("layers/csc", DATA["layers"]["csc"], symbols, np.s_[:]),
        ("raw/X", DATA["raw"]["X"], Frame(_index=DATA["raw"]["var"]["_index"]), np.s_[:]),
        ("obsm/pca", DATA["obsm"]["pca"], Frame(_index=texts("01234")), np.s_[:]),
        ("obsp/csr", DATA["obsp"]["csr"], barcodes, gut),
    ]:
        expected = sliced({"X": matrix, "obs": barcodes, "var": var}, gut, columns)
        assert_equal(cut(f"{source}:/{path}", "--where", "obs.site=gut"), expected)
    done = run("slice", source, "--where", "obs.site=gut", "-o", "x.h5")
    assert "only the matrix in.h5ad:/X is written" in done.stderr
    assert_equal(load("x.h5"), DATA["X"][gut])


def test_a_modality_and_a_nested_anndata(source):
    with h5py.File("in.h5mu", "w") as file, h5py.File(source) as whole:
        for name in ("obs", "var"):
            file.copy(whole[name], name)
        file.copy(whole["/"], "mod/rna")
    assert_equal(cut("in.h5mu:/mod/rna", "--select", "4:"), sliced(DATA, np.s_[4:]))
    assert list(cut("in.h5mu:/mod/rna/X")["obs"]["barcode"]) == list(OBS["barcode"])
    assert "in.h5mu:/mod/rna" in refusal("in.h5mu")
    with h5py.File("nested.h5", "w") as file, h5py.File(source) as whole:
        file.copy(whole["/"], "tables/first")
    assert_equal(cut("nested.h5"), sliced(DATA))


def has(column, *values):
    return (column.codes >= 0) & np.isin(column.categories[column.codes], values)


@pytest.mark.parametrize(
    ("test", "kept"),
    [
        ("obs.type=B,NK", has(OBS["type"], "B", "NK")),
        ("obs.type = B, 'T cell'", has(OBS["type"], "B", "T cell")),
        ("obs.type=T cell, activated,NK", has(OBS["type"], "T cell, activated", "NK")),
        ("obs.type!=B", ~has(OBS["type"], "B")),
        ("obs.stage<=middle", has(OBS["stage"], "early", "middle")),
        ("obs.dose=5", has(OBS["dose"], 5)),
        ("obs.dose>5", has(OBS["dose"], 10, 20)),
        ("obs.mito<=0.1", OBS["mito"] <= 0.1),
        ("obs.mito=0.2,7", OBS["mito"] == 0.2),
        (f"obs.count>{2**60 + 80}", np.arange(90) > 80),
        ("obs.good=True", OBS["good"]),
        ("obs.age<2", (OBS["age"].values < 2) & ~OBS["age"].mask),
        ("obs.barcode=célula 7", np.arange(90) == 7),
    ],
)
def test_where(source, test, kept):
    assert kept.any()
    assert list(cut(f"{source}:/X", "--where", test)["obs"]["barcode"]) == list(OBS["barcode"][kept])


def test_options_combine(source):
    rows = np.random.default_rng(2).permutation(90)
    mask = np.arange(90) % 3 > 0
    part = cut(
        source,
        *("--names", "obs=" + lines("cells.txt", ["barcode", *OBS["barcode"][rows]]), "--select", "10:"),
        *("--mask", "obs=" + lines("mask.txt", mask.astype(int)), "--where", "obs.good=1", "--where", "obs.site=gut"),
        *("--take", "var=" + lines("genes.txt", [9, 2, 5, 20]), "--mask", "1=" + lines("odd.txt", np.arange(23) % 2)),
    )
    kept = mask & OBS["good"] & (OBS["site"] == "gut") & (np.arange(90) >= 10)
    assert_equal(part, sliced(DATA, rows[kept[rows]], [9, 5]))


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--where", "obs.typ=B"], 2, "no column 'obs.typ'; the nearest are 'obs.type'"),
        (["--where", "type=B"], 2, "the nearest are 'obs.type'"),
        (["--where", "obs.type=B,nk"], 2, "no category 'nk'; the nearest are 'NK'"),
        (["--where", "obs.type=1"], 2, "no category '1'"),
        (["--where", "obs.site=lungs"], 2, "no value 'lungs'; the nearest are 'lung', 'gut'"),
        (["--where", "obs.type<B"], 2, "without an order"),
        (["--where", "obs.mito<low"], 2, "'low' is not a number"),
        (["--names", "var=names.txt"], 1, "names.txt: line 2: no row of var is named 'g17'; the nearest are 'G17'"),
        (["--names", "var=names.txt", "--take", "1=list.txt"], 2, "two lists"),
        (["--take", "obs=in.h5ad:/obs/type/codes"], 1, "is a categorical column"),
        (["--mask", "obs=in.h5ad:/obs/type"], 1, "is a categorical column"),
    ],
)
def test_a_wrong_selection_says_what_is_near(source, options, status, message):
    lines("names.txt", ["G3", "g17"])
    lines("list.txt", [3])
    assert message in refusal(source, *options, status=status)


@pytest.mark.parametrize(
    "text",
    ["0\nG3\nG1", "Gene\nG3\nG1", ",symbol\n0,G3\n1,G1", '# top\n"";"x"\n"1";"G3"\n"2";"G1"', "\t0\n4\tG3\n9\tG1"],
)
def test_names_as_pandas_and_r_save_them(source, text):
    assert_equal(cut(source, "--names", "var=" + lines("names.txt", [text])), sliced(DATA, columns=[3, 1]))


@pytest.mark.parametrize("text", ["# G3", "name", ",symbol", ",partner\nG3,G1", "0\n1"])
def test_a_file_of_names_loses_no_line(source, text):
    assert "names.txt: line" in refusal(source, "--names", "var=" + lines("names.txt", [text]))


def test_where_compares_float16_as_numpy_does():
    save("in.h5ad", {"obs": Frame(_index=texts("abc"), score=np.array([0.1, 0.3, 0.7], "f2")), "var": DATA["var"]})
    assert list(cut("in.h5ad", "--where", "obs.score<=0.3")["obs"]["_index"]) == list("ab")
    assert list(cut("in.h5ad", "--where", "obs.score=0.1")["obs"]["_index"]) == list("a")


def test_sample_knows_obs_and_var(source):
    run("generate", "tree", "--items", 90, "-o", "tree.h5")
    write("10x.h5", **{f"m/{name}": value for name, value in ARRAYS.items()})
    with h5py.File("10x.h5", "a") as file:
        file["m"].update(shape=[23, 90], barcodes=BARCODES.astype("S"), genes=SYMBOLS.astype("S"))
    cells, genes = lines("cells.txt", SHUFFLED), lines("genes.txt", np.arange(23) % 2)

    def drawn(file, obs, var):
        selection = ["--take", f"{obs}={cells}", "--mask", f"{var}={genes}"]
        run("sample", file, "--tree", "tree.h5", "--negatives", 1, *selection, "-o", "out.h5", "--force")
        return read("out.h5")["out"].tolist()

    assert drawn(source, "obs", "var") == drawn(source, 0, 1) != []
    assert drawn("10x.h5", "obs", "var") == drawn("10x.h5", 1, 0) != []


def test_a_repeated_name_is_ambiguous():
    save("in.h5ad", {"obs": Frame(_index=texts("abac")), "var": DATA["var"]})
    assert list(cut("in.h5ad", "--names", "0=" + lines("names.txt", "cbc"))["obs"]["_index"]) == list("cbc")
    assert "several rows of obs are named 'a'" in refusal("in.h5ad", "--names", "obs=" + lines("names.txt", "a"))


@pytest.mark.parametrize(
    "options", [["--where", "obs.a=1"], ["--take", "var=x"], ["--split-by", "obs.a"], ["--names", "0=x"]]
)
def test_a_plain_tensor_has_no_cells(options):
    assert "plain.h5:/m" in refusal(write("plain.h5", m=np.eye(3)), *options, status=2)


@pytest.mark.parametrize("name", ["a.npz", "a.mtx", "a.mtx.gz", "a.zarr", "a.LOOM", "a.biom", "a.csv"])
def test_an_output_named_for_another_format_is_refused(source, name):
    assert "does not write" in refusal(source, output=name, status=2)
    assert "does not write" in refused("generate", "tensor", "--shape", "3,3", "-o", name, status=2)


COUNTS = DATA["X"].astype("i4")
BARCODES, SYMBOLS = texts(f"AC-{i}" for i in range(90)), texts(f"G{i}" for i in range(23))
ARRAYS = {"data": COUNTS.data, "indices": COUNTS.indices, "indptr": COUNTS.indptr}


def assert_converts(source, data):
    """Numbered axes are the input's, genes by cells; obs and var are cells and genes."""
    np.save("rows.npy", SHUFFLED)
    assert_equal(cut(source, "--batch-size", "1K"), sliced(data))
    assert_equal(cut(source, "--select", "2::3", "--take", "obs=rows.npy"), sliced(data, SHUFFLED, np.s_[2::3]))
    run("verify", "out.h5ad")


def test_10x():
    fixed = {"barcodes": BARCODES.astype("S"), "shape": [23, 90], **ARRAYS}
    ids, names = ("E" + SYMBOLS).astype("S"), SYMBOLS.astype("S")
    with h5py.File("in.h5", "w") as file:
        file.create_group("v2").update(fixed, genes=ids, gene_names=names)
        file.create_group("v3").update(fixed)
        file.create_group("v3/features").update(
            id=ids, name=names, feature_type=ids, genome=names, _all_tag_keys=[b"x"]
        )
    var = Frame(_index=SYMBOLS, gene_ids="E" + SYMBOLS)
    data = {"X": COUNTS, "obs": Frame(_index=BARCODES), "var": var}
    assert_converts("in.h5:/v2", data)
    assert_converts("in.h5:/v3", data | {"var": Frame(var, feature_types="E" + SYMBOLS, genome=SYMBOLS)})
    assert "in.h5:/v2\n  in.h5:/v3" in refusal("in.h5")
    run("slice", "in.h5:/v3", "--names", "var=" + lines("genes.txt", ["G4", "G2"]), "-o", "stored.h5")
    assert_equal(load("stored.h5"), COUNTS[:, [4, 2]].T)


def test_biom():
    by_gene = COUNTS.tocsc()
    with h5py.File(write("in.biom", {"shape": [23, 90]}), "a") as file:
        file.create_group("sample/matrix").update(ARRAYS)
        file.create_group("observation/matrix").update(
            data=by_gene.data, indices=by_gene.indices, indptr=by_gene.indptr
        )
        for name, value in [
            ("sample/ids", BARCODES),
            ("observation/ids", SYMBOLS),
            ("sample/metadata/site", OBS["site"]),
        ]:
            put(file, name, value)
        put(file, "observation/metadata/taxonomy", np.stack(["k" + SYMBOLS, "p" + SYMBOLS], 1))
    var = Frame(_index=SYMBOLS, taxonomy_0="k" + SYMBOLS, taxonomy_1="p" + SYMBOLS)
    assert_converts("in.biom", {"X": COUNTS, "obs": Frame(_index=BARCODES, site=OBS["site"]), "var": var})


def test_loom():
    spliced, pca = DATA["layers"]["dense"], DATA["obsm"]["pca"]
    with h5py.File("in.loom", "w") as file:
        file.create_dataset("matrix", data=COUNTS.toarray().T, chunks=(16, 64), compression="gzip")
        file.update({"layers/spliced": spliced.T, "row_attrs/Gene": SYMBOLS.astype("S"), "col_graphs/KNN/a": [0]})
        file.create_group("col_attrs").update(CellID=BARCODES.astype("S"), good=OBS["good"], pca=pca)
    data = {"X": COUNTS, "obs": Frame(CellID=BARCODES, good=OBS["good"]), "var": Frame(Gene=SYMBOLS), "varm": {}}
    data |= {"layers": {"spliced": scipy.sparse.csr_array(spliced)}, "obsm": {"pca": pca}}
    assert_converts("in.loom", data)
    assert "col_graphs/KNN" in run("slice", "in.loom", "--split-by", "obs.good", "-o", "parts").stderr
    assert_equal(load("parts/False.h5ad"), sliced(data, ~OBS["good"]))


@pytest.mark.parametrize("kind", ["S", h5py.string_dtype()])
def test_loom_names_lose_their_escapes(kind):
    stored = ["IFN-&#947;", "&#38;#233;", "&#128512;&#233;", "R&D &#; &#0; &#55296; &#99999999999; &#65"]
    with h5py.File("in.loom", "w") as file:
        file.update({"matrix": np.eye(4), "row_attrs/Gene": np.array(stored, kind), "col_attrs/n": np.arange(4)})
    names = cut("in.loom", "--take", "var=" + lines("genes.txt", [0, 1, 1, 2, 3]))["var"]["Gene"]
    assert list(names) == ["IFN-γ", "&#233;", "&#233;", "😀é", stored[3]]  # noqa: RUF001
    assert list(cut("in.loom", "--names", "var=" + lines("names.txt", ["😀é"]))["var"]["Gene"]) == ["😀é"]


def test_h5seurat():
    codes = OBS["type"].codes.astype("i4")
    with h5py.File("in.h5seurat", "w") as file:
        file.create_group("assays/RNA/counts").update(ARRAYS)
        file["assays/RNA/counts"].attrs["dims"] = [23, 90]
        for name, value in [
            ("cell.names", BARCODES),
            ("assays/RNA/features", SYMBOLS),
            ("meta.data/type/levels", TYPES),
        ]:
            put(file, name, value)
        file["meta.data/type/values"] = np.where(codes < 0, -(2**31), codes + 1).astype("i4")
    obs = Frame(_index=BARCODES, type=Categorical(codes, TYPES))
    assert_converts("in.h5seurat:/assays/RNA/counts", {"X": COUNTS, "obs": obs, "var": Frame(_index=SYMBOLS)})


@pytest.mark.parametrize(("ranks", "options"), PARTITIONS)
def test_a_split_is_a_slice_for_each_value(source, ranks, options):
    np.save("rows.npy", rows := np.random.default_rng(0).integers(0, 90, 120))
    selection = ["--take", "obs=rows.npy", "--select", ":,1:"]
    run("slice", source, "--split-by", "obs.type", *selection, "-o", "parts", *options, ranks=ranks)
    names = {f"{name}.h5ad": code for code, name in enumerate(["%missing", *TYPES[:4]], -1)}
    assert sorted(os.listdir("parts")) == sorted(names)
    for name, code in names.items():
        assert_equal(load(f"parts/{name}"), sliced(DATA, rows[OBS["type"].codes[rows] == code], np.s_[1:]))
    run("verify", "parts/B.h5ad")


def test_a_split_by_genes_or_by_numbers(source):
    run("slice", source, "--split-by", "var.kind", "--batch-size", "1K", "-o", "genes")
    assert_equal(load("genes/b.h5ad"), sliced(DATA, np.s_[:], has(DATA["var"]["kind"], "b")))
    run("slice", source, "--split-by", "obs.mito", "-o", "numbers")
    assert sorted(os.listdir("numbers")) == [f"{name}.h5ad" for name in ("%missing", "0.0", "0.1", "0.2", "0.3")]
    assert_equal(load("numbers/0.1.h5ad"), sliced(DATA, OBS["mito"] == 0.1))


def test_a_value_is_never_a_path():
    values = ["../up", "/", "..", "-rf", "a/b", "a%2Fb", "b", "B", "", "%missing", "naïve\n", "é" * 200, "é" * 201]
    save("in.h5ad", {"obs": Frame(_index=texts(values), by=texts(values)), "var": DATA["var"]})
    run("slice", "in.h5ad", "--split-by", "obs.by", "-o", "parts")
    assert sorted(os.listdir()) == ["in.h5ad", "parts"]
    names = {load(f"parts/{name}")["obs"]["by"].item(): name for name in os.listdir("parts")}
    assert sorted(names) == sorted(values) and len({name.lower() for name in names.values()}) == len(values)
    stems = ["%2E.%2Fup", "%2F", "%2E.", "%2Drf", "a%2Fb", "a%252Fb", "b~71beeff9", "B~4ad0cf31", "%empty"]
    assert [names[value] for value in values[:9]] == [f"{stem}.h5ad" for stem in stems]
    assert max(len(name.encode()) for name in names.values()) < 150


def test_a_split_is_all_or_none_and_replaces_only_a_split(source):
    split = ["--split-by", "obs.site"]
    run("slice", source, "--split-by", "obs.good", "-o", "parts")
    run("slice", source, *split, "-o", "parts", "--force")
    assert sorted(os.listdir("parts")) == ["gut.h5ad", "lung.h5ad"]
    for own in (source, "parts/gut.h5ad"):
        shutil.copy(own, "parts/mine.h5ad")
        assert "mine.h5ad" in refusal(source, *split, "--force", output="parts")
    assert "nothing is selected" in refusal(source, *split, "--select", ":0", output="none")
    with h5py.File(source, "a") as file:
        file["varp/csr/indices"][3] = 99
    assert "varp/csr/indices" in refusal(source, *split, output="none")


def test_a_split_has_a_limit():
    save("in.h5ad", {"obs": Frame(_index=texts(map(str, range(1001)))), "var": DATA["var"]})
    assert "1001 values, and the limit is 1000" in refusal("in.h5ad", "--split-by", "obs._index", output="parts")


def test_info_shows_what_to_select_by(source):
    found = json.loads(run("info", source, "--json").stdout)["objects"][-1]
    assert (found["kind"], found["cells"], found["genes"]) == ("cells", 90, 23)
    assert [column["column"] for column in found["obs"]] == list(OBS)
    assert found["obs"][1] == {"column": "type", "dtype": "category", "values": list(TYPES)}
    assert "[early, middle, late, last]" in run("info", source).stdout


@pytest.mark.parametrize("split", [[], ["--split-by", "obs.good"]])
def test_a_stopped_run_resumes(split):
    obs = Frame(_index=texts(map(str, range(8000))), good=np.arange(8000) % 3 > 0)
    matrix = np.random.default_rng(0).integers(0, 2, (8000, 200), "i1")
    layers = {"sparse": scipy.sparse.csr_array(matrix)}
    data = {"X": matrix, "layers": layers, "obs": obs, "var": Frame(_index=texts(map(str, range(200))))}
    output = "parts" if split else "out.h5ad"
    job = ["slice", save("in.h5ad", data), *split, "--batch-size", "1K", "-o", output]
    with subprocess.Popen(command_line(*job, "--threads", 1, "--checkpoint-every", 0.001)) as process:
        while process.poll() is None and not list(Path().glob("*.checkpoint")):
            time.sleep(0.001)
        process.terminate()
    assert process.returncode == 75 and not Path(output).exists()
    assert json.loads(run(*job, "--resume", "--json").stdout)["resumed_batches"] > 0
    assert_equal(load("parts/True.h5ad" if split else output), sliced(data, obs["good"] if split else np.s_[:]))
