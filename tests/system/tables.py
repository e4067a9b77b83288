"""Generated tables and bags, and what PyTorch makes of them."""

import numpy as np
from program import read, run

ROWS = 300

# CRC-32 of PyTorch's results for the default table and bags below, by bits. tests/peers/test_pytorch.py checks them.
KNOWN_SUMS = {32: 2601541477, 16: 3873776653, 8: 2749072435, 4: 877454379, 2: 3018820361}
KNOWN_ROWS = {8: 3778400282, 4: 3395985988, 2: 3765775437}


def generate_table(bits, dim=44, path="table.h5"):
    run("generate", "table", "-o", path, "--rows", ROWS, "--dim", dim, "--bits", bits, "--seed", 1, "--force")
    return read(path)


def generate_bags(*options):
    run("generate", "bags", "-o", "bags.h5", "--bags", 60, "--rows", ROWS, "--average-length", 25, "--force", *options)
    return read("bags.h5")


def unpack(rows, bits):
    """The codes, scales and biases of fused rows, as float32."""
    tail, dtype = (8, np.float32) if bits == 8 else (4, np.float16)
    codes = rows[:, :-tail, None] >> np.arange(0, 8, bits) & (1 << bits) - 1
    scales, biases = rows[:, -tail:].copy().view(dtype).astype(np.float32).T
    return codes.reshape(len(rows), -1).astype(np.float32), scales, biases
