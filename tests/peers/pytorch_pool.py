"""The peer of test_pytorch.py: `pytorch_pool.py BAGS MAPPING TABLE...` writes TABLE.torch for each table."""

import sys

import h5py
import torch

OPERATORS = {8: "byte", 4: "4bit", 2: "2bit"}


def operator(bits, name):
    return getattr(torch.ops.quantized, f"embedding_bag_{OPERATORS[bits]}_{name}")


def results(table, mapping, indices, offsets, weights):
    for bits in OPERATORS:
        if table.shape[1] * bits % 8 == 0:
            rows = operator(bits, "prepack")(table)
            yield f"rows {bits}", rows
            pool = operator(bits, "rowwise_offsets")
            for name, each in (("plain", None), ("weighted", weights)):
                yield f"{name} {bits}", pool(rows, indices, offsets, per_sample_weights=each, include_last_offset=True)
            pruned = {"pruned_weights": True, "compressed_indices_mapping": mapping, "include_last_offset": True}
            yield f"pruned {bits}", pool(rows[mapping >= 0], indices, offsets, per_sample_weights=weights, **pruned)
    for name, rows, each in (
        ("plain 32", table, None),
        ("weighted 32", table, weights),
        ("plain 16", table.half(), None),
    ):
        options = {"mode": "sum", "per_sample_weights": each, "include_last_offset": True}
        yield name, torch.nn.functional.embedding_bag(indices, rows, offsets, **options)


def load(path, *names):
    with h5py.File(path) as file:
        return [torch.from_numpy(file[name][()]) for name in names]


def main(bags, mapping, *tables):
    assert "-DUSE_FBGEMM" in torch.__config__.show()
    common = load(mapping, "mapping") + load(bags, "indices", "offsets", "weights")
    for table in tables:
        with h5py.File(f"{table}.torch", "w") as file:
            file.update({name: result.numpy() for name, result in results(*load(table, "rows"), *common)})


if __name__ == "__main__":
    main(*sys.argv[1:])
