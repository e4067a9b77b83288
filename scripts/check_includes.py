"""Checks that the C sources keep to the layout in docs/architecture.md. Usage: check_includes.py [ROOT]"""

import graphlib
import itertools
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# A folder may include itself and those before it. "X/*" stands for all other sub-folders of X, which share one place.
ORDER = (
    *(f"core/{name}" for name in ("base", "algo", "batch", "text", "slice", "tree", "sample", "embedding", "events")),
    "core/generate",
    "include",  # before core/api, which implements it
    "core/api",
    *(
        f"io/{name}"
        for name in ("fs", "text", "hdf5", "output", "array", "tensor", "cells", "ragged", "embedding", "tree")
    ),
    "io/log",
    "partition/plan",
    "partition/mpi",
    "app/jobs",
    "app/jobs/input",
    "app/jobs/*",
    "app/run",
    "app/cli",
    "app/commands",
)
SUFFIXES = (".c", ".h", ".def")

MPI_CALL = re.compile(r"\bP?MPI_[A-Z][a-z]\w*(?=\s*\()")
MPI_USE = re.compile(r"<mpi\.h>|\bP?MPI_\w+")
HDF5_CALL = re.compile(r"\bH5[A-Z]*[a-z]\w*(?=\s*\()")
FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")
LAUNCHER_FLAGS = {"--mpi", "--map-by", "--bind-to", "--cpus-per-task", "--ntasks", "--oversubscribe"}

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)
COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)


@dataclass(frozen=True)
class Include:
    source: Path
    line: int
    target: Path

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: includes {self.target}"


def rank(folder: Path) -> int | None:
    return next((ORDER.index(name) for name in (str(folder), f"{folder.parent}/*") if name in ORDER), None)


def without(text: str, *openers: str) -> str:
    """Leaves only the line ends of the comments ("/") or literals (a quote) that start with one of the openers."""
    return COMMENT_OR_LITERAL.sub(lambda m: " " + "\n" * m[0].count("\n") if m[0].startswith(openers) else m[0], text)


def line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1


def includes(sources: dict[Path, str]) -> Iterator[Include]:
    """The includes of the project's own files. System and generated headers are not among the sources."""
    for source, text in sources.items():
        for match in INCLUDE.finditer(without(text, "/")):
            places = (Path(os.path.normpath(folder / match[1])) for folder in (source.parent, Path(), Path("include")))
            if target := next((place for place in places if place in sources), None):
                yield Include(source, line_of(match), target)


def order_faults(sources: dict[Path, str]) -> Iterator[str]:
    for folder in sorted({source.parent for source in sources}):
        if rank(folder) is None:
            yield f"{folder}: this folder is not in ORDER, in scripts/check_includes.py"
    for include in includes(sources):
        ours, theirs = include.source.parent, include.target.parent
        our_rank, their_rank = rank(ours), rank(theirs)
        if ours != theirs and our_rank is not None and their_rank is not None and their_rank > our_rank:
            yield f"{include}, but {theirs} comes after {ours}"


def cycle_faults(sources: dict[Path, str]) -> Iterator[str]:
    """NAME.c and NAME.h are one module."""
    graph: dict[Path, dict[Path, Include]] = {}
    for include in includes(sources):
        user, used = include.source.with_suffix(""), include.target.with_suffix("")
        if user != used:
            graph.setdefault(user, {}).setdefault(used, include)
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
        # Taking the cycle's includes out of the graph lets the next pass find another.
        steps = [graph[user].pop(used) for user, used in itertools.pairwise(cycle)]
        yield "\n    ".join(["these includes form a cycle:", *map(str, steps)])


def word_faults(source: Path, text: str) -> Iterator[str]:
    code = without(text, "/", '"', "'")
    if not source.is_relative_to("partition"):
        # Parallel HDF5 takes a communicator, so io/output may name MPI's types and constants.
        for match in (MPI_CALL if source.is_relative_to("io/output") else MPI_USE).finditer(code):
            yield f"{source}:{line_of(match)}: {match[0]} belongs in partition"
    if not source.is_relative_to("io"):
        for match in HDF5_CALL.finditer(code):
            yield f"{source}:{line_of(match)}: {match[0]} belongs in io"
    if not (source.is_relative_to("app/cli") or source.is_relative_to("app/commands")):
        for match in COMMENT_OR_LITERAL.finditer(text):
            for flag in FLAG.findall(match[0]) if match[0].startswith('"') else ():
                if flag not in LAUNCHER_FLAGS:
                    yield f"{source}:{line_of(match)}: {flag} is spelt outside app/cli and app/commands; use TS_PARAM"


def faults(root: Path) -> list[str]:
    tops = dict.fromkeys(Path(folder).parts[0] for folder in ORDER)
    paths = sorted(path for top in tops for path in (root / top).rglob("*") if path.suffix in SUFFIXES)
    if not paths:
        return [f"{root} holds no sources"]
    sources = {path.relative_to(root): path.read_text() for path in paths}
    words = (fault for source, text in sources.items() for fault in word_faults(source, text))
    return [*order_faults(sources), *cycle_faults(sources), *words]


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1])) or None)
