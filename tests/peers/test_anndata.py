"""A slice of an .h5ad is what anndata makes of it, and anndata reads what other formats become."""

import json
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import run
from test_layouts import PYTHON, REAL, in_own_folder, pytestmark  # noqa: F401


def peer(*arguments):
    command = [PYTHON, Path(__file__).with_name("anndata_peer.py"), *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.parametrize(
    ("name", "column"),
    [("anndata_v0.5.0", "phase"), ("anndata_v0.7.8", "obs_cat"), ("anndataR_example", "leiden"), ("made", "type")],
)
def test_slices_and_splits_equal_anndatas(name, column):
    source = Path("made.h5ad") if name == "made" else REAL / f"{name}.h5ad"
    if name == "made":
        peer("make", source)
    size = json.loads(run("info", source, "--json").stdout)["objects"][-1]
    cells, genes = list(range(size["cells"])), list(range(size["genes"]))
    slices = {"all.h5ad": (cells, genes), "few.h5ad": ([17, 2, 9], [11, 0, 5, 6]), "one.h5ad": ([4], genes[::2])}
    for path, (rows, columns) in slices.items():
        np.save("rows.npy", rows)
        np.save("columns.npy", columns)
        run("slice", source, "--take", "obs=rows.npy", "--take", "var=columns.npy", "-o", path)
        run("verify", path)

    def names(path):
        with h5py.File(path) as file:
            return list(file["obs"][file["obs"].attrs["_index"]].asstr())

    run("slice", source, "--split-by", f"obs.{column}", "-o", "parts")
    parts = {str(path): [names("all.h5ad").index(cell) for cell in names(path)] for path in Path("parts").iterdir()}
    assert sorted(row for rows in parts.values() for row in rows) == cells
    peer("compare", source, json.dumps(slices | {path: (rows, genes) for path, rows in parts.items()}))


@pytest.mark.parametrize(
    ("name", "matrix", "index", "columns"),
    [
        ("10x_v3_filtered_feature_bc_matrix.h5", "matrix", "matrix/barcodes", ["gene_ids", "feature_types", "genome"]),
        ("10x_v2_multiple_genomes.h5:/hg19_chr21", "hg19_chr21", "hg19_chr21/barcodes", ["gene_ids"]),
        ("biom_rich_sparse.biom", "sample/matrix", "sample/ids", [f"taxonomy_{i}" for i in range(7)]),
    ],
)
def test_other_formats_become_cells_by_genes(name, matrix, index, columns):
    run("slice", REAL / name, "-o", "out.h5ad")
    found = json.loads(peer("describe", "out.h5ad"))
    with h5py.File(REAL / name.split(":")[0]) as file:
        assert found["obs"]["index"] == list(file[index].asstr())
        sums = np.diff(np.append(0, np.cumsum(file[matrix]["data"]))[file[matrix]["indptr"]])
    assert (found["format"], found["sums"], list(found["var"])) == ("csr", sums.tolist(), ["index", *columns])
