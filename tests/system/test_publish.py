"""`./run bench --publish` replaces the rows of the modules that ran, and nothing else."""

import importlib
import shutil
from pathlib import Path

import pytest
from program import ROOT

PAGE, CHART = Path("performance.md"), Path("performance.svg")
MODULES = [path.stem.removeprefix("race_") for path in ROOT.glob("tests/bench/race_*.py")]


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tests" / "bench")
    shutil.copy(ROOT / "docs" / PAGE, PAGE)
    return importlib.import_module("publish")


def test_publishing_nothing_gives_the_manuals_page_and_chart(bench):
    bench.publish(PAGE, {}, MODULES)
    for path in (PAGE, CHART):
        assert path.read_text() == (ROOT / "docs" / path).read_text()


def test_a_module_replaces_its_own_rows_and_names_its_machine(bench):
    old = bench.parse_block(PAGE.read_text())
    rows = [
        bench.Cells("a | b", "1 s", "a peer", "1,500 s", "1,500x", "2.0 / 1.0", "1 / 2"),
        bench.Cells("alone", "3 s"),
    ]
    new = {"slice": bench.Results("another machine", rows)}
    bench.publish(PAGE, new, MODULES)
    assert len(old) > 1
    assert list(bench.parse_block(PAGE.read_text()).items()) == list((old | new).items())
    assert "1,500x" in CHART.read_text()
    assert old["slice"].rows[0].work.replace("`", "") not in CHART.read_text()
