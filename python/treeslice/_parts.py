"""A folder of parts, as the program's --parts writes it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import h5py
import numpy as np

MANIFEST_FORMAT = 1
OWN_ATTRIBUTES = {"crc32", "treeslice_text_crc32", "treeslice_command", "treeslice_part"}
ADDED_ATTRIBUTES = {"shape", "coalesced", "binsparse"}  # of tensors, which the library does not read


def _describe(path: str) -> tuple[dict[str, Any], list[int], dict[str, str]]:
    """What a manifest says of a part, the place that it claims, and the attributes that all parts share."""
    datasets, shared = {}, {}

    def add(name: str, node: h5py.HLObject) -> None:
        for key in node.attrs.keys() - OWN_ATTRIBUTES - ADDED_ATTRIBUTES:
            shared[f"{name}/{key}".lstrip("/")] = repr(np.asarray(node.attrs[key]).tolist())
        if isinstance(node, h5py.Dataset):
            crc = node.attrs.get("crc32")
            datasets[name] = {"shape": list(node.shape), "crc32": None if crc is None else int(crc)}

    with h5py.File(path, "r") as file:
        add("", file)
        file.visititems(add)
        place = list(file.attrs.get("treeslice_part", []))
    return {"file": os.path.basename(path), "datasets": datasets}, place, shared


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Says which of a folder's files a fault is in."""
    try:
        yield
    except (ValueError, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise ValueError(f"{os.path.basename(path)}: {error}") from None


def list_parts(folder: str) -> list[str]:
    """The parts' paths, once each is known to be the one that the manifest lists."""
    with naming("manifest.json"), open(os.path.join(folder, "manifest.json"), "rb") as text:
        manifest = json.load(text)
    if not isinstance(manifest, dict) or manifest.get("treeslice_manifest") != MANIFEST_FORMAT or not manifest["parts"]:
        raise ValueError("manifest.json: is damaged, or is from a newer treeslice")
    paths = [os.path.join(folder, f"part-{index:05}.h5") for index in range(len(manifest["parts"]))]
    first: dict[str, str] = {}
    for index, (path, listed) in enumerate(zip(paths, manifest["parts"], strict=True)):
        with naming(path):
            found, place, shared = _describe(path)
            if place != [index, len(paths)] or found != listed:
                raise ValueError("is not the part that manifest.json lists")
            first = first or shared
            if odd := [name for name in first if shared.get(name) != first[name]]:
                raise ValueError(f"its attribute {odd[0]} is not the first part's, so the parts are not of one run")
    return paths
