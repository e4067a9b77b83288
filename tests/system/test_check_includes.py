"""The lint's check of the layout, on small made-up source trees."""

import sys
from pathlib import Path

import pytest
from program import ROOT, launch


def check(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return launch(sys.executable, ROOT / "scripts" / "check_includes.py", ".")


def test_what_the_layout_allows_passes():
    done = check(
        {
            "include/treeslice.h": "",
            "core/base/a.h": '/* H5Fopen(), MPI_Init() and "--force".\n#include "io/hdf5/h5.h" */',
            "core/base/a.c": '#include "core/base/a.h"\n#include <stdio.h>\nchar c = \'"\'; int f() { --n; g(""); }',
            "core/api/api.c": '#include "treeslice.h"\n#include "core/base/a.h"',
            "io/hdf5/h5.h": "H5Fopen(name);",
            "io/output/file.c": "#include <mpi.h>\nMPI_Comm comm; H5Pset_fapl_mpio(list, comm, MPI_INFO_NULL);",
            "partition/mpi/comm.c": '#include <mpi.h>\nMPI_Init(0, 0); say("give srun --mpi=pmix");',
            "app/jobs/job.h": '#include "io/hdf5/h5.h"',
            "app/jobs/input/items.h": '#include "app/jobs/job.h"',
            "app/jobs/sample/sample.c": '#include "app/jobs/input/items.h"',
            "app/commands/sample.c": '"--force"',
        }
    )
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        ({}, "holds no sources"),
        ({"core/misc/a.c": ""}, "core/misc: this folder is not in ORDER"),
        ({"core/a.c": ""}, "core: this folder is not in ORDER"),
        ({"io/fs/a.c": '\n#include "io/log/b.h"', "io/log/b.h": ""}, "io/fs/a.c:2: includes io/log/b.h, but"),
        ({"io/fs/a.c": '#include "../log/b.h"', "io/log/b.h": ""}, "io/log comes after io/fs"),
        ({"core/tree/a.c": "#include <treeslice.h>", "include/treeslice.h": ""}, "include comes after core/tree"),
        ({"app/jobs/a.h": '#include "input/b.h"', "app/jobs/input/b.h": ""}, "app/jobs/input comes after app/jobs"),
        ({"app/jobs/input/a.c": '#include "app/jobs/tree/b.h"', "app/jobs/tree/b.h": ""}, "app/jobs/tree comes after"),
        (
            {"io/fs/a.c": '#include "b.h"', "io/fs/a.h": "", "io/fs/b.c": '#include "a.h"', "io/fs/b.h": ""},
            "io/fs/b.c:1: includes io/fs/a.h",
        ),
        ({"app/run/a.c": "#include <mpi.h>"}, "app/run/a.c:1: <mpi.h> belongs in partition"),
        ({"io/output/a.c": "/*\n*/ MPI_Barrier(comm);"}, "io/output/a.c:2: MPI_Barrier belongs in partition"),
        ({"app/run/a.c": "H5Dread(dataset);"}, "H5Dread belongs in io"),
        ({"io/fs/a.c": 'fail("it exists; pass --force");'}, "--force is spelt outside"),
    ],
)
def test_each_fault_is_named(files, fault):
    done = check(files)
    assert done.returncode == 1
    assert fault in done.stderr
