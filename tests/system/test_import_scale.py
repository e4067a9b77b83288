"""`import` on several ranks and in little memory gives what one rank gives in memory."""

import gzip
import json
import os
import resource
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from jobs import kill_rank, process_of, status_of, strace, under_way, wait_for
from program import LOOPBACK, PROGRAM, assert_same_datasets, command_line, launch, preloading, read, refused, run
from test_import import HEADER, NUMBERED, as_lists, imported, lines, make_rows, oracle, save
from test_import_merge import TEXT

ROWS = 50_000  # past the first MiB, below which one rank reads a whole file
LITTLE = ["--memory", "300K", "--batch-size", "20K"]
GRACE = {"OMPI_MCA_odls_base_sigkill_timeout": "1"}  # between TERM and KILL, as by default


def skewed(count=ROWS, **ids):
    """Rows of which one user has half."""
    rows = make_rows(count, **ids)
    return [(rows[1][0], *row[1:]) if i % 2 else row for i, row in enumerate(rows)]


def assert_same_everywhere(*arguments, ranks=3):
    whole = json.loads(run("import", *arguments, "--json", "-o", "whole.h5", "--force").stdout)
    assert whole["spilled_bytes"] == 0
    for launched in (None, ranks):
        cut = json.loads(run("import", *arguments, *LITTLE, "--json", "-o", "cut.h5", "--force", ranks=launched).stdout)
        assert_same_datasets(read("cut.h5"), read("whole.h5"))
        assert cut["spilled_bytes"] > 0
        for key in ("files", "filtered_rows", "skipped_lines", "first_time", "last_time"):
            assert cut.get(key) == whole.get(key)
    return as_lists(read("whole.h5"))


@pytest.mark.parametrize("ids", [{}, TEXT], ids=["numbers", "text"])
def test_one_user_with_half_the_rows(ids):
    rows = skewed(**ids)
    log = save(lines([HEADER, *rows]))
    assert assert_same_everywhere(log, "--min-events", 6) == oracle(rows, 6)
    assert_same_everywhere(log, "--counts", "--bucket", "1d", "--max-events", 7, "--where", "4!=cart", ranks=2)


def test_files_of_every_form_after_earlier_events():
    rows = skewed(2 * ROWS, **TEXT)
    imported(save(lines([HEADER, *rows[:900]])), output="earlier.h5")
    logs = [
        save(gzip.compress(lines([HEADER, *rows[900:9000]]).encode()), "a.csv.gz"),
        save(lines([HEADER, *((*row[:4], row[4] * 1000) for row in rows[9000:-50])], ";", "\r\n"), "b.csv"),
        save(lines([HEADER, *rows[-50:]]), "c.csv"),
    ]
    assert len(assert_same_everywhere("earlier.h5", *logs, ranks=4)["values"]) == len(rows)
    Path("whole.h5").rename("all.h5")
    assert_same_everywhere(logs[1], "--time", "none", "--ids-from", "all.h5")


@pytest.mark.parametrize("ids", [{}, TEXT], ids=["numbers", "text"])
def test_ranks_that_have_no_rows(ids):
    rows = make_rows(**ids)
    log = save(lines([HEADER, *rows]))
    run("import", log, "--min-events", 6, "--batch-size", 500, "-o", "events.h5", ranks=3)
    assert as_lists(read("events.h5")) == oracle(rows, 6)


def test_shares_that_begin_inside_quotes():
    """Most lines of the file look like rows, but lie in a quoted field."""
    rows = make_rows(900)
    remark = '"' + "\n1,2,3,pv,1511539200" * 70 + '\n"'
    log = save(lines([HEADER, *((*row[:3], remark, row[4]) for row in rows)]))
    run("import", log, "--quotes", "yes", "-o", "events.h5", ranks=4)
    assert as_lists(read("events.h5")) == oracle(rows)


def test_the_first_bad_line_has_its_number_on_any_rank():
    rows = make_rows(ROWS)
    rows[40_000] = rows[49_000] = (1, "", 1, "pv", 1511539200)
    logs = save(lines(make_rows()), "first.csv"), save(lines(rows)), save("PK\x03\x04 and so on", "last.zip")
    assert "log.csv: line 40001: the item is empty" in refused("import", *logs, *NUMBERED, "-o", "no.h5", ranks=3)
    done = run("import", *logs[:2], *NUMBERED, "--skip-bad-lines", "-o", "events.h5", ranks=3)
    assert "skipped 2 bad lines, the first at log.csv: line 40001:" in done.stderr
    assert "last.zip: is a zip" in refused("import", *logs, *NUMBERED, "--skip-bad-lines", "-o", "no.h5", ranks=2)


def test_a_log_that_only_the_root_has():
    rows = make_rows(ROWS)
    Path("elsewhere").mkdir()
    command = [PROGRAM, "import", save(lines(rows)), *NUMBERED, "-o", Path("events.h5").resolve()]
    done = launch("mpirun", "--oversubscribe", "-n", 1, *command, ":", "-n", 1, "--wdir", "elsewhere", *command)
    assert done.returncode == 0, done.stderr
    assert as_lists(read("events.h5")) == oracle(rows)


@pytest.mark.parametrize("ids", [{}, TEXT], ids=["numbers", "text"])
def test_no_room_to_spill_leaves_nothing_behind(ids):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    log = save(lines(make_rows(ROWS, **ids)))
    assert "temporary file" in refused("import", log, *NUMBERED, *LITTLE, "-o", "no.h5", preexec_fn=limit_files)
    assert os.listdir() == [log]


@pytest.mark.parametrize("order", ["by user", "by time", "one time"])
def test_a_sorted_log_on_several_ranks(order):
    """Sorted logs give a batch's rows to one rank, and ties make a cut depend on the order of the ranks."""
    rows = skewed()
    rows = [(*row[:4], 1511539200) for row in rows] if order == "one time" else rows
    rows.sort(key=lambda row: row[0 if order == "by user" else 4])
    log = save(lines(rows))
    run("import", log, *NUMBERED, *LITTLE, "-o", "events.h5", ranks=4)
    assert as_lists(read("events.h5")) == oracle(rows)


def test_a_stopped_import_goes_on_with_other_ranks_and_memory():
    rows = skewed()
    job = ["import", save(lines(rows)), *NUMBERED]
    with under_way(job, "--batch-size", 999, ranks=3) as process:
        process.send_signal(signal.SIGUSR1)
        assert status_of(process) == 75
    done = run(*job, "--memory", "300K", "--resume", "--json", "-o", "out.h5", ranks=2)
    assert json.loads(done.stdout)["resumed_batches"] > 0
    assert as_lists(read("out.h5")) == oracle(rows)


@pytest.mark.parametrize("older", [False, True], ids=["new", "replacing"])
def test_an_import_that_another_has_overtaken_fails(older):
    rows = make_rows(300)
    job = [*NUMBERED, "-o", "out.h5", "--force"]
    if older:
        run("import", save(lines(rows[:50])), *job)
    os.mkfifo("pipe")
    with subprocess.Popen(command_line("import", "pipe", *job), stderr=subprocess.PIPE, text=True) as first:
        with open("pipe", "w") as pipe:
            run("import", save(lines(rows)), *job)
            pipe.write(lines(rows[:100]))
        assert "out.h5: another job has written it" in first.communicate(timeout=100)[1]
    assert first.returncode == 1
    assert as_lists(read("out.h5")) == oracle(rows)
    assert not Path("out.h5.partial").exists()


@pytest.mark.parametrize(
    "fault",
    [["-e", "trace=unlink", "-e", "inject=unlink:error=EIO"], ["-P", ".", "-e", "inject=openat:error=EOPNOTSUPP"]],
    ids=["never-named", "as-on-nfs"],
)
def test_spilled_runs_leave_no_name(fault):
    rows = make_rows(ROWS)
    log = save(lines(rows))
    job = command_line("import", log, *NUMBERED, *LITTLE, "--json", "-o", "out.h5")
    done = launch(*strace("-f", *fault), *job)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["spilled_bytes"] > 0
    assert as_lists(read("out.h5")) == oracle(rows)
    assert sorted(os.listdir()) == [log, "out.h5"]


def has_spilled(launcher):
    with suppress(OSError, StopIteration):
        links = Path(f"/proc/{process_of(launcher, 1)}/fd").iterdir()
        return any(link.readlink().match(f"{Path.cwd()}/* (deleted)") for link in links)


def test_a_full_disk_under_one_rank_ends_all_and_leaves_nothing_behind():
    log = save(lines(make_rows(ROWS)) * 8)
    command = command_line("import", log, *NUMBERED, "--memory", "1K", "-o", "out.h5", ranks=2)
    with subprocess.Popen(
        command, env=os.environ | LOOPBACK, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        wait_for(lambda: has_spilled(process))
        resource.prlimit(process_of(process, 1), resource.RLIMIT_FSIZE, (1, 1))
        assert b"cannot write a temporary file" in process.communicate(timeout=100)[1]
    assert (process.returncode, os.listdir()) == (1, [log])


@pytest.mark.parametrize("victim", [0, 1])
def test_a_rank_killed_while_sorting_leaves_nothing_behind(victim):
    log = save(lines(make_rows(ROWS)) * 8)
    command = command_line("import", log, *NUMBERED, "--memory", "1K", "-o", "out.h5", ranks=2)
    with subprocess.Popen(command, env=os.environ | LOOPBACK | GRACE, stdin=subprocess.DEVNULL) as process:
        wait_for(lambda: has_spilled(process))
        assert kill_rank(process, victim) != 0
    assert os.listdir() == [log]


def test_a_worker_killed_while_the_root_writes_leaves_nothing_behind():
    stalled = preloading(
        '#include <sys/stat.h>\nint pause(void);\nvoid pwrite(void) { mkdir("writing", 0700); for (;;) pause(); }\n'
    )
    command = command_line("import", save(lines(make_rows(ROWS))), *NUMBERED, "-o", "out.h5", ranks=2)
    before = os.listdir()
    with subprocess.Popen(command, env=os.environ | LOOPBACK | GRACE | stalled, stdin=subprocess.DEVNULL) as process:
        wait_for(lambda: Path("writing").exists() or process.poll() is not None)
        began = Path("out.h5.partial").exists()
        assert kill_rank(process, 1) != 0
    assert began
    assert set(os.listdir()) == {*before, "writing"}
