"""Races treeslice against its peers. Exits with 1 if a race failed or two sides disagreed, not for a missed target."""

import argparse
import importlib
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

from harness import Bench
from publish import publish
from results import Results
from sides import PROGRAM

HERE = Path(__file__).resolve().parent
PAGE = HERE.parents[1] / "docs" / "performance.md"
MODULES = sorted(path.stem.removeprefix("race_") for path in HERE.glob("race_*.py"))


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, env=os.environ | {"LC_ALL": "C"})


def hardware(folder: Path) -> str:
    processor = dict(re.findall(r"^\s*([^:\n]+):\s*(.*)$", output_of("lscpu"), re.MULTILINE))
    flags = processor.get("Flags", "").split()
    vectors = "AVX-512" if "avx512f" in flags else "AVX2" if "avx2" in flags else platform.machine()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    file_system = output_of("df", "--output=fstype", folder).split()[-1]
    return (
        f"{len(os.sched_getaffinity(0))} logical CPUs of {processor['Model name']} "
        f"({vectors}, threads per core: {processor['Thread(s) per core']}), {memory:.0f} GiB of memory, "
        f"files on {file_system}, {platform.freedesktop_os_release()['PRETTY_NAME']}"
    )


def run_module(name: str, options: argparse.Namespace) -> Results:
    """The first line of a module's docstring is its title."""
    module = importlib.import_module(f"race_{name}")
    title = (module.__doc__ or name).splitlines()[0].rstrip(".")
    print(f"\n== {name}: {title}", flush=True)
    bench = Bench(options.quick, options.only)
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="treeslice-bench-", dir=options.folder) as folder:
        os.chdir(folder)
        try:
            module.races(bench)
        finally:
            os.chdir(HERE)
    print(f"-- {name} took {time.monotonic() - started:.0f} s; {sum(line.missed for line in bench.lines)} missed")
    return Results(hardware(options.folder), [line.cells() for line in bench.lines if line.published])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"from {', '.join(MODULES)}; all by default")
    parser.add_argument("--quick", action="store_true", help="small inputs and fewer runs")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the rows that hold TEXT")
    parser.add_argument("--folder", type=Path, default=PROGRAM.parent, help="where the files go; build/ by default")
    parser.add_argument("--publish", action="store_true", help="replace these modules' rows in docs/performance.md")
    options = parser.parse_intermixed_args()
    options.folder = options.folder.resolve()
    if unknown := [name for name in options.names if name not in MODULES]:
        parser.error(f"no module {unknown[0]}; there are {', '.join(MODULES)}")
    if options.publish and (options.quick or options.only):
        parser.error("--publish takes full runs only")
    return options


def main() -> None:
    options = parse_options()
    os.environ["TREESLICE"] = str(PROGRAM)
    print(hardware(options.folder))
    measured, failed = {}, []
    for name in options.names or MODULES:
        try:
            measured[name] = run_module(name, options)
        except Exception:  # one broken module should not cost the others their run
            traceback.print_exc()
            failed.append(name)
    if options.publish and measured:
        publish(PAGE, measured, MODULES)
        print(f"\nReplaced the rows of {', '.join(measured)} in {PAGE}")
    if failed:
        sys.exit(f"\nFailed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
