"""The process behind a Peer: answers pickled requests on standard input until that closes."""

import os
import pickle
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sides import Peer, Usage, sync

SPIN_SECONDS = 0.25  # OpenMP runtimes keep idle threads spinning for up to 0.2 s, which would slow the next side


def requests() -> Iterator[Any]:
    with open(0, "rb") as channel:
        while channel.peek(1):
            yield pickle.load(channel)


def peak_bytes() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def answers(incoming: Iterator[Any]) -> Iterator[object]:
    work: Any
    for request in incoming:
        if isinstance(request, Peer):
            peer, work, result = request, None, None
            Path("/proc/self/clear_refs").write_text("5")  # forgets the last peer's peak
            try:
                work = peer.prepare(*peer.arguments)
            except ImportError as error:
                yield str(error)
            else:
                yield None
            continue
        if request == "summarize":
            yield peer.summary(peer.output or result)
            continue
        result = None
        started, processor_started = time.perf_counter(), time.process_time()
        result = work()
        if peer.output:
            sync(peer.output)
        seconds = time.perf_counter() - started
        cores = (time.process_time() - processor_started) / seconds
        if peer.threads > 1:
            time.sleep(SPIN_SECONDS)
        yield Usage(seconds, peak_bytes(), cores)


def main() -> None:
    # Whatever a library prints goes to standard error, away from the answers.
    with os.fdopen(os.dup(1), "wb") as channel:
        os.dup2(2, 1)
        for answer in answers(requests()):
            pickle.dump(answer, channel)
            channel.flush()


if __name__ == "__main__":
    main()
