"""Fixtures for the tests that run the real program. Each test starts in an empty folder of its own."""

import os
from pathlib import Path

import pytest
from program import ROOT


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def real_data():
    """The folder of other people's files, which is not part of the project."""
    folder = Path(os.environ.get("TREESLICE_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real data in {folder}")
    return folder
