"""A pytest plugin for all the test folders: with TREESLICE_NO_SKIPS set, a skipped test fails."""

import os

import pytest

# Other people's data is not part of the project, so no machine is bound to have it.
ALLOWED = "Skipped: no real data"


def fail_if_skipped(report):
    if report.skipped and os.environ.get("TREESLICE_NO_SKIPS") and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        if not reason.startswith(ALLOWED):
            report.outcome = "failed"
            report.longrepr = f"{reason}. TREESLICE_NO_SKIPS is set, so this is a failure."
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    """A whole module is skipped here, as by `importorskip`."""
    return fail_if_skipped((yield))
