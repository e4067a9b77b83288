"""anndata and the binsparse package read and slice what treeslice writes."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from layouts import random_dense, scipy_arrays, write_anndata, write_coo
from program import ROOT, run, write

PYTHON = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "treeslice" / "peers" / "bin" / "python"
REAL = Path(os.environ.get("TREESLICE_DATA", ROOT.parent / "shared" / "data")) / "sparse"
MATRIX = random_dense(9, 7)

pytestmark = pytest.mark.skipif(not PYTHON.exists(), reason="no peers environment; ./run test-peers makes it")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def peer_reads(reader, *paths):
    jobs = [word for i, path in enumerate(paths) for word in (reader, path, f"peer{i}.npz")]
    subprocess.run([PYTHON, Path(__file__).with_name("formats_peer.py"), *jobs], check=True)
    return [np.load(f"peer{i}.npz") for i in range(len(paths))]


def sources():
    """Files of several formats and types, each with its matrix."""

    def indexed_by(dtype):
        return {name: array.astype(dtype) for name, array in scipy_arrays(MATRIX).items() if name != "data"}

    complex_matrix = random_dense(9, 7, dtype=np.complex128)
    return {
        write_anndata("csr.h5", MATRIX): MATRIX,
        write_anndata("csc.h5", MATRIX, "csc"): MATRIX,
        **{
            write_anndata(f"{kind[1:]}.h5", MATRIX, **indexed_by(kind)): MATRIX for kind in ("<u8", "<u4", "<u2", ">i4")
        },
        write_anndata("empty.h5", MATRIX * 0): MATRIX * 0,
        write_coo("coo.h5", MATRIX): MATRIX,
        write_coo("swapped.h5", MATRIX.astype(">f4")): MATRIX,
        write_coo("bool.h5", MATRIX != 0): MATRIX != 0,
        write_coo("complex.h5", complex_matrix): complex_matrix,
    }


@pytest.mark.parametrize("options", [[], ["--compress"]])
@pytest.mark.parametrize(
    ("reader", "layout", "suffix"),
    [("h5ad", "anndata", "h5ad"), ("element", "anndata", "h5"), ("binsparse", "binsparse", "h5")],
)
def test_matrices(reader, layout, suffix, options):
    matrices = sources()
    if reader == "h5ad":
        matrices[write("dense.h5", x=MATRIX)] = MATRIX
    outputs = [f"{source}.{suffix}" for source in matrices]
    for source, output in zip(matrices, outputs, strict=True):
        run("slice", source, "--select", "2:,1::2", "--layout", layout, "-o", output, *options)
    for found, matrix in zip(peer_reads(reader, *outputs), matrices.values(), strict=True):
        np.testing.assert_array_equal(found["whole"], matrix[2:, 1::2], strict=True)
        np.testing.assert_array_equal(found["rows"], matrix[3:5, 1::2])
        assert reader != "h5ad" or found["var"].tolist() == ["1", "3", "5"]


def test_custom_levels():
    cube = random_dense(4, 6, 5)
    rows = scipy_arrays(cube.reshape(24, 5))
    crows = np.concatenate([scipy_arrays(matrix)["indptr"] for matrix in cube])
    write("batch.h5", {"shape": cube.shape}, crows=crows, cols=rows["indices"], values=rows["data"])
    for source in (write_coo("coo.h5", cube), write_coo("hybrid.h5", cube, 2), "batch.h5"):
        run("slice", source, "--select", "2:", "--layout", "binsparse", "-o", f"{source}.bsp")
    for found in peer_reads("binsparse", "coo.h5.bsp", "hybrid.h5.bsp", "batch.h5.bsp"):
        assert found["shape"].tolist() == [2, 6, 5]
        np.testing.assert_array_equal(found["values"][found["values"] != 0], cube[2:][cube[2:] != 0])


@pytest.mark.skipif(not REAL.is_dir(), reason="no real data")
@pytest.mark.parametrize("name", ["anndataR_example.h5ad", "anndata_v0.7.8.h5ad"])
def test_real_names(name):
    np.save("rows.npy", [20, 3, 11, 4])
    run("slice", REAL / name, "--take", "0=rows.npy", "--select", ":,5::3", "-o", "out.h5ad")
    source, ours = peer_reads("h5ad", REAL / name, "out.h5ad")
    np.testing.assert_array_equal(ours["whole"], source["whole"][[20, 3, 11, 4], 5::3])
    np.testing.assert_array_equal(ours["obs"], source["obs"][[20, 3, 11, 4]])
    np.testing.assert_array_equal(ours["var"], source["var"][5::3])
