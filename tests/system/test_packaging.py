"""The manual page and the bash completion, both of which are derived from --help."""

import re
import subprocess
from pathlib import Path

import pytest
from program import PROGRAM, ROOT, run

COMPLETE = """
source "$1"
COMP_WORDS=("${@:2}")
COMP_CWORD=$(($# - 2))
_treeslice "$2" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[@]}"
"""


def complete(*words):
    script = ROOT / "packaging" / "completion.bash"
    return subprocess.check_output(["bash", "-c", COMPLETE, "-", script, PROGRAM, *words], text=True).split()


@pytest.mark.parametrize(
    ("words", "offers"),
    [
        (["sl"], ["slice"]),
        (["lod", ""], ["convert", "append"]),
        (["slice", "in.h5", "--sel"], ["--select"]),
        (["lod", "convert", "--ou"], ["--output"]),
        (["slice", "--io", ""], ["root", "parallel"]),
        (["lod", "convert", "--to", "=", "l"], ["lengths"]),
        (["slice", ""], []),
        (["slice", "-o", ""], []),
        (["nonsense", "--"], []),
    ],
)
def test_completion(words, offers):
    assert complete(*words) == offers


def test_the_manual_page_has_every_command_and_option():
    subprocess.run(["bash", ROOT / "packaging" / "manual.sh", PROGRAM, "page"], check=True)
    page = Path("page").read_text().replace(r"\-", "-")
    common = page[page.index(".SH OPTIONS") :]
    sections = dict(re.findall(r'^\.SS "(.*?)"$(.*?)^\.EE', page, re.MULTILINE | re.DOTALL))
    listed = run("--help").stdout.split("Commands:\n")[1].split("\n\n")[0].splitlines()
    assert list(sections) == [line.split("  ")[1] for line in listed]
    for command, section in sections.items():
        for option in re.findall(r"^ {2,6}((?:-., )?--\S+)", run(*command.split(), "--help").stdout, re.MULTILINE):
            assert f"\n.B {option}\n" in section + common, command
