"""Runs in the peers' environment: makes an .h5ad with anndata, or compares slices with anndata's own."""

import json
import sys
import warnings

import anndata
import numpy as np
import pandas as pd
import scipy.sparse


def make(path):
    random = np.random.default_rng(0)

    def sparse(rows, columns, form="csr"):
        return scipy.sparse.random(rows, columns, 0.2, form, "f4", random)

    def frame(prefix, count):
        missing = random.random(count) < 0.2
        columns = {
            "type": pd.Categorical.from_codes(random.integers(-1, 6, count), list("fedcba")),
            f"{prefix}_stage": pd.Categorical(random.integers(0, 9, count), ordered=True),
            "number": pd.arrays.IntegerArray(random.integers(0, 9, count), missing),
            "flag": pd.arrays.BooleanArray(random.random(count) < 0.5, missing),
            "note": pd.array([None if gone else f"é{i}" for i, gone in enumerate(missing)], "string"),
            "half": random.random(count).astype("f2"),
        }
        return pd.DataFrame(columns, pd.Index([f"{prefix}{i}" for i in range(count)], name=prefix))

    obs, var = frame("cell", 40), frame("gene", 25)
    obs["cell"] = obs.index
    data = anndata.AnnData(sparse(40, 25), obs, var, layers={"csc": sparse(40, 25, "csc")})
    data.raw = data.copy()
    data.obsm.update(frame=obs, cube=random.random((40, 2, 3)), sparse=sparse(40, 7))
    data.obsp["graph"], data.varp["dense"] = sparse(40, 40), random.random((25, 25))
    stages = [f"#{i}" for i in obs["cell_stage"].cat.categories]
    data.uns.update(type_colors=list("uvwxyz"), cell_stage_colors=stages, gene_stage_colors="red", none=None, frame=var)
    anndata.settings.allow_write_nullable_strings = True
    data.write_h5ad(path, convert_strings_to_categoricals=False)


def assert_same(actual, expected, path):
    if isinstance(expected, anndata.AnnData | anndata.Raw):
        names = ["X", "var", "varm"]
        if isinstance(expected, anndata.AnnData):
            names += ["obs", "obsm", "obsp", "varp", "layers", "uns", "raw"]
        for name in names:
            assert_same(getattr(actual, name), getattr(expected, name), f"{path}/{name}")
    elif isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(actual, expected, check_exact=True, obj=path)
    elif isinstance(expected, pd.api.extensions.ExtensionArray):
        pd.testing.assert_extension_array_equal(actual, expected, obj=path)
    elif scipy.sparse.issparse(expected):
        assert actual.format == expected.format, path
        np.testing.assert_array_equal(actual.toarray(), expected.toarray(), path, strict=True)
    elif hasattr(expected, "keys"):
        assert sorted(actual) == sorted(expected), (path, sorted(actual), sorted(expected))
        for name in expected:
            assert_same(actual[name], expected[name], f"{path}/{name}")
    else:
        text = np.asarray(expected).dtype.kind == "U"  # which anndata itself reads back as objects
        np.testing.assert_array_equal(actual, expected, path, strict=not text)


def compare(source, slices):
    whole = anndata.read_h5ad(source)
    for path, (rows, columns) in json.loads(slices).items():
        assert_same(anndata.read_h5ad(path), whole[np.array(rows, int), np.array(columns, int)].copy(), path)


def describe(path):
    data = anndata.read_h5ad(path)
    frames = {name: frame.reset_index().to_dict("list") for name, frame in [("obs", data.obs), ("var", data.var)]}
    print(json.dumps(frames | {"format": data.X.format, "sums": np.ravel(data.X.sum(1)).tolist()}))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"make": make, "compare": compare, "describe": describe}[sys.argv[1]](*sys.argv[2:])
