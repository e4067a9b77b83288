"""A folder of parts, as the program's --parts writes it."""

import json
import os
from typing import Any

import h5py

MANIFEST_FORMAT = 1


def _describe(name: str, file: h5py.File) -> dict[str, Any]:
    datasets = {}

    def add(path: str, node: h5py.HLObject) -> None:
        if isinstance(node, h5py.Dataset):
            crc = node.attrs.get("crc32")
            datasets[path] = {"shape": list(node.shape), "crc32": None if crc is None else int(crc)}

    file.visititems(add)
    return {"file": name, "datasets": datasets}


def list_parts(folder: str) -> list[str]:
    """The parts' paths, once each is known to be the one that the manifest lists."""
    with open(os.path.join(folder, "manifest.json"), "rb") as text:
        manifest = json.load(text)
    if not isinstance(manifest, dict) or manifest.get("treeslice_manifest") != MANIFEST_FORMAT or not manifest["parts"]:
        raise ValueError("manifest.json: is damaged, or is from a newer treeslice")
    paths = []
    for index, listed in enumerate(manifest["parts"]):
        name = f"part-{index:05}.h5"
        paths.append(os.path.join(folder, name))
        with h5py.File(paths[-1], "r") as file:
            said = list(file.attrs.get("treeslice_part", []))
            if said != [index, len(manifest["parts"])] or _describe(name, file) != listed:
                raise ValueError(f"{name}: is not the part that manifest.json lists")
    return paths
