"""The three things that can run in a race.

Every side has a `summary`: a function, called once after the timed runs, that reduces what the side made to a small
value for comparing with the other side's. Output files are removed before each run, outside the timing.
"""

import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import KW_ONLY, dataclass, field, replace
from operator import itemgetter
from pathlib import Path
from typing import Any, Literal, NamedTuple

sys.path.append(str(Path(__file__).resolve().parents[1] / "system"))
from program import LOOPBACK, PROGRAM, command_line

ENVIRONMENTS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "treeslice"
THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")

Work = Callable[[], Any]
Summary = Callable[[Any], Any]
Ask = Callable[[object], Any]


class MissingPeer(Exception):
    pass


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int  # resident, of the largest process
    cores: float  # processor time over wall time


@dataclass
class Runner:
    run: Callable[[], Usage]
    summarize: Callable[[], Any]


def execute(words: Sequence[object], env: Mapping[str, str]) -> tuple[str, Usage]:
    """Returns a command's output, and what it took."""
    # A child forked from here would inherit this process's peak, so GNU time stands between.
    with tempfile.NamedTemporaryFile("r") as used:
        command = ["time", "--format=%M %U %S", f"--output={used.name}", *map(str, words)]
        started = time.perf_counter()
        done = subprocess.run(
            command, env={**os.environ, **env}, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
        seconds = time.perf_counter() - started
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(command[3:])} exited with {done.returncode}:\n{done.stderr}")
        kibibytes, user, system = used.read().split()
        return done.stdout, Usage(seconds, int(kibibytes) * 1024, (float(user) + float(system)) / seconds)


def treeslice(*arguments: object) -> str:
    """Runs the program outside any timing, as for making an input, and returns its standard output."""
    return execute(command_line(*arguments), {})[0]


@dataclass
class Program:
    """The whole treeslice process, launcher included. -o and --threads are added.

    `summary` gets the output's path or, for a command whose `output` is None, its --json object.
    """

    arguments: Sequence[object]
    _: KW_ONLY
    summary: Summary
    name: str = "treeslice"
    output: str | None = "ours.h5"  # two Programs in one race need two names
    threads: int = 1  # of each rank
    ranks: int | None = None  # None runs without a launcher
    after_init: bool = False  # take the time from --json's seconds.total, which starts after MPI_Init
    env: Mapping[str, str] = field(default_factory=dict)
    amount: float = 1

    @contextmanager
    def start(self) -> Iterator[Runner]:
        options = [*(["-o", self.output] if self.output else []), "--threads", self.threads, "--quiet", "--json"]
        words = command_line(*self.arguments, *options, ranks=self.ranks)
        env = {**(LOOPBACK if self.ranks else {}), **self.env}
        report: dict[str, Any] = {}

        def run() -> Usage:
            printed, usage = execute(words, env)
            report.update(json.loads(printed))
            return usage._replace(seconds=report["seconds"]["total"]) if self.after_init else usage

        yield Runner(run, lambda: self.summary(self.output or report))


@dataclass
class Kernel:
    """The timer built from tests/bench/TIMER.c. It prints one JSON object with "seconds", which `summary` gets."""

    timer: str
    arguments: Sequence[object] = ()
    _: KW_ONLY
    summary: Summary = itemgetter("digest")
    name: str = "treeslice"
    threads: int = 1
    env: Mapping[str, str] = field(default_factory=dict)  # such as TREESLICE_ISA
    amount: float = 1

    @contextmanager
    def start(self) -> Iterator[Runner]:
        words = [PROGRAM.with_name(f"bench_{self.timer}"), *self.arguments]
        report: dict[str, Any] = {}

        def run() -> Usage:
            printed, usage = execute(words, {"OMP_NUM_THREADS": str(self.threads), **self.env})
            report.update(json.loads(printed))
            return usage._replace(seconds=report["seconds"])

        yield Runner(run, lambda: self.summary(report))


@contextmanager
def peer_process(environment: str, threads: int = 1) -> Iterator[Ask]:
    """Runs peer.py, which serves one Peer after another, and gives a function that sends it a request."""
    python = ENVIRONMENTS / environment / "bin" / "python"
    if not python.exists():
        yield lambda _: f"no {environment} environment"
        return
    command = [python, Path(__file__).with_name("peer.py")]
    env = os.environ | dict.fromkeys(THREAD_VARIABLES, str(threads))
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log) as process,
    ):

        def ask(request: object) -> Any:
            assert process.stdin and process.stdout
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            try:
                return pickle.load(process.stdout)
            except EOFError:
                process.wait()
                log.seek(0)
                raise RuntimeError(f"a peer in the {environment} environment failed:\n{log.read()}") from None

        yield ask


@dataclass
class Peer:
    """Python in a process and environment of its own, which lasts for the race.

    `prepare(*arguments)` does the imports and the set-up, and returns the work to time. An ImportError there makes
    the peer missing. With an `output`, that file is synced within the timing, as treeslice's is, and `summary` gets
    its path; without one it gets what the work returned. `prepare` and `summary` are pickled, so no lambdas.
    """

    name: str
    prepare: Callable[..., Work]
    arguments: Sequence[object] = ()
    _: KW_ONLY
    summary: Summary
    output: str | None = None
    threads: int = 1
    environment: Literal["peers", "torch", "tools"] = "peers"
    process: Ask | None = None  # from peer_process, for many short races after one slow import
    amount: float = 1

    @contextmanager
    def start(self) -> Iterator[Runner]:
        with nullcontext(self.process) if self.process else peer_process(self.environment, self.threads) as ask:
            if missing := ask(replace(self, process=None)):
                raise MissingPeer(missing)
            yield Runner(lambda: ask("run"), lambda: ask("summarize"))


Side = Program | Kernel | Peer


def sync(path: str | Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove(path: str) -> None:
    """Removes an earlier run's output and commits that, so that freeing its blocks is not charged to the next."""
    if Path(path).is_dir():
        shutil.rmtree(path)
    Path(path).unlink(missing_ok=True)
    sync(Path(path).parent)
