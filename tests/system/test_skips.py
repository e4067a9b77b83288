"""Under the project's pytest settings, TREESLICE_NO_SKIPS turns each kind of skip into a failure."""

import sys
from pathlib import Path

import pytest
from program import ROOT, launch


@pytest.mark.parametrize(
    ("source", "no_skips", "fails"),
    [
        ("def test(): pytest.skip('no tool')", "", False),
        ("def test(): pytest.skip('no real data here')", "1", False),
        ("def test(): pytest.skip('no tool')", "1", True),
        ("pytestmark = pytest.mark.skipif(True, reason='no tool')\ndef test(): pass", "1", True),
        ("pytest.importorskip('an_absent_peer')", "1", True),
    ],
)
def test_a_skip(source, no_skips, fails):
    Path("test_one.py").write_text(f"import pytest\n{source}\n")
    options = ["-c", ROOT / "pyproject.toml", "--rootdir=.", "test_one.py"]
    done = launch(sys.executable, "-m", "pytest", *options, env={"TREESLICE_NO_SKIPS": no_skips})
    assert (done.returncode != 0) == fails, done.stdout + done.stderr
    assert ("so this is a failure" in done.stdout) == fails
