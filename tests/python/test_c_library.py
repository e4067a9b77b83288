"""The installed C library: what it needs and defines, and the example built against it in each way."""

import os
import re
import subprocess
from pathlib import Path

from library import ts
from program import PROGRAM, ROOT

EXAMPLE = ROOT / "examples" / "batches.c"
PROJECT = f"""
cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(treeslice 0.1 REQUIRED)
foreach(kind treeslice static)
  add_executable(${{kind}} "{EXAMPLE}")
  target_link_libraries(${{kind}} treeslice::${{kind}})
endforeach()
"""


def output(*words, **env):
    return subprocess.check_output([str(word) for word in words], text=True, env=os.environ | env)


def test_the_installed_library():
    output("cmake", "--install", PROGRAM.parent, "--component", "library", "--prefix", "installed")
    [archive] = Path("installed").resolve().rglob("libtreeslice.a")
    shared, folder = archive.with_suffix(".so"), archive.parent
    declared = set(
        re.findall(r"TREESLICE_API [^;(#]*?(treeslice_\w+)\(", Path("installed/include/treeslice.h").read_text())
    )
    for listing in (output("nm", "-g", "--defined-only", archive), output("nm", "-D", "--defined-only", shared)):
        assert set(re.findall(r" [A-Z] (\S+)", listing)) == declared
    for library in (shared, ts._core.__file__):
        assert set(re.findall(r"NEEDED +(lib\w+)", output("objdump", "-p", library))) == {"libc", "libm"}

    events = ts.Events.from_arrays([1, 1, 1, 1, 1, 2, 2, 2], [10, 11, 12, 13, 14, 15, 11, 10])
    expected = [
        [user, target, *history, *nodes]
        for batch in ts.Batches(events, ts.Tree.by_category(events), 3, 1, 4)
        for user, target, history, nodes in zip(*map(batch.get, ("user", "target", "history", "nodes")), strict=True)
    ]
    flags = output("pkg-config", "--cflags", "--libs", "treeslice", PKG_CONFIG_PATH=f"{folder}/pkgconfig").split()
    output(
        "c++",
        "-Wall",
        "-Wextra",
        "-pedantic",
        "-Werror",
        "-x",
        "c++",
        EXAMPLE,
        *flags,
        f"-Wl,-rpath,{folder}",
        "-o",
        "cxx",
    )
    Path("CMakeLists.txt").write_text(PROJECT)
    output("cmake", "-B", "user", f"-DCMAKE_PREFIX_PATH={Path('installed').resolve()}")
    output("cmake", "--build", "user")
    for program in ("./cxx", "user/treeslice", "user/static"):
        assert [list(map(int, re.findall(r"\d+", line))) for line in output(program).splitlines()] == expected
