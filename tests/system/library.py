"""Imports the Python package from the build folder of the program under test, here and in child processes."""

import os
import sys

from program import PROGRAM

FOLDER = str(PROGRAM.parent / "python")
sys.path.insert(0, FOLDER)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [FOLDER, os.environ.get("PYTHONPATH")]))

import treeslice as ts  # noqa: E402

__all__ = ["ts"]
