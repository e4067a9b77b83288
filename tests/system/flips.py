"""Flipping bytes of a file's metadata, one at a time, and seeing what becomes of a command.

The tests take a sample. For every byte: python tests/system/flips.py FILE COMMAND..., where COMMAND reads FILE.
"""

import os
import sys
from collections import Counter
from pathlib import Path

import h5py
import numpy as np
from program import command_line, launch

SUPPRESSIONS = Path(__file__).resolve().with_suffix(".supp")
SANITIZERS = {
    "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:suppressions='{SUPPRESSIONS}'",
    "LSAN_OPTIONS": "detect_leaks=0",  # HDF5 leaks an object header that fails its checksum
}


def metadata_positions(path):
    """Every byte that is neither a dataset's own nor inside a long run of zeros."""
    stored = np.fromfile(path, "u1")
    wanted = np.convolve(stored != 0, np.ones(17), "same") > 0

    def leave_out(_, node):
        if isinstance(node, h5py.Dataset) and node.chunks:
            for chunk in map(node.id.get_chunk_info, range(node.id.get_num_chunks())):
                wanted[chunk.byte_offset : chunk.byte_offset + chunk.size] = False
        elif isinstance(node, h5py.Dataset) and node.size and node.dtype.kind != "O":
            wanted[node.id.get_offset() : node.id.get_offset() + node.nbytes] = False

    with h5py.File(path) as file:
        file.visititems(leave_out)
    return np.flatnonzero(wanted)


def outcome(path, words, position, mask, expected):
    """'same', 'refused' or 'guarded' if all is well; otherwise 'changed', 'crashed' or 'left a file'."""
    whole = Path(path).read_bytes()
    before = set(Path().iterdir())
    Path(path).write_bytes(whole[:position] + bytes([whole[position] ^ mask]) + whole[position + 1 :])
    done = launch(*command_line(*words, "--threads", 1, "-o", "out.h5"), env=SANITIZERS)
    Path(path).write_bytes(whole)
    if done.returncode == 0:
        try:
            found = contents("out.h5")
        except (KeyError, OSError, TypeError, ValueError):  # h5py cannot read a type that the flip made
            found = None
        Path("out.h5").unlink()
        return "same" if found == expected else "changed"
    if done.returncode != 1 or "treeslice: error: " not in done.stderr:
        return "crashed"
    if set(Path().iterdir()) != before:
        return "left a file"
    return "guarded" if "the HDF5 library" in done.stderr else "refused"


def contents(path):
    with h5py.File(path) as file:
        names = ["/"]
        file.visit(names.append)
        return [
            (name, repr(dict(node.attrs)), isinstance(node, h5py.Dataset) and (node.dtype, repr(node[()].tolist())))
            for name, node in ((name, file[name]) for name in names)
        ]


def campaign(path, words, count=None):
    """The outcome at each of `count` seeded positions, or at all."""
    launch(*command_line(*words, "--threads", 1, "-o", "out.h5")).check_returncode()
    expected = contents("out.h5")
    Path("out.h5").unlink()
    random = np.random.default_rng(1)
    positions = random.permutation(metadata_positions(path))[:count]
    return {int(at): outcome(path, words, at, 1 << int(random.integers(8)), expected) for at in positions}


if __name__ == "__main__":
    print(dict(Counter(campaign(sys.argv[1], sys.argv[2:]).values())))
