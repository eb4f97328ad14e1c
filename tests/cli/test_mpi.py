"""clyoke-mpi, with ranks that talk through shared memory, against `clyoke run`."""

import contextlib
import gzip
import json
import os
import random
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
from conftest import PROGRAM, layer
from jobs import COMMAS, column_of, job

MPI_PROGRAM = PROGRAM.with_name("clyoke-mpi")
LAUNCHER = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--quiet"]
LOCAL_ONLY = ["--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
LOCAL_ONLY += ["--mca", "oob_tcp_if_include", "lo"]
HOST = socket.gethostname().split(".")[0]
RANDOM = random.Random(8)
LINES = b"".join(bytes(RANDOM.choices(b"ab,", k=RANDOM.randrange(60))) + b"\n" for _ in range(3000))
VALUES = column_of(RANDOM.randrange(-999, 999) for _ in range(3000))
ONE_EACH = ["--device", "0:0"]


def start(clyoke, ranks, *args, **streams):
    """`ranks` is a number, or for each rank its own environment and further arguments."""
    command = [*LAUNCHER, *LOCAL_ONLY]
    for env, own in [({}, [])] * ranks if isinstance(ranks, int) else ranks:
        settings = [f"{name}={value}" for name, value in env.items()]
        command += ["-n", 1, "env", *settings, MPI_PROGRAM, "run", *args, *own, *ONE_EACH, ":"]
    return subprocess.Popen(
        list(map(str, command[:-1])), cwd=clyoke.folder, env=clyoke.env, **streams
    )


def call(clyoke, ranks, *args, stdin=b""):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with start(clyoke, ranks, *args, **pipes) as process:
        try:
            output, errors = process.communicate(stdin, timeout=200)
        finally:
            process.terminate()
    return process.returncode, output, errors.decode()


def run(clyoke, ranks, *args, **options):
    """The output, and the records that each rank did."""
    status, output, errors = call(clyoke, ranks, *args, "--report", "mpi.json", **options)
    assert status == 0, errors
    devices = json.loads((clyoke.folder / "mpi.json").read_text())["devices"]
    assert all(
        d["id"] == f"{rank}/0:0" and d["host"].startswith(HOST) for rank, d in enumerate(devices)
    )
    return output, [device["records"] for device in devices]


@pytest.mark.parametrize("ranks", [1, 2, 4])
def test_lines_of_several_files_with_a_filter(clyoke, ranks):
    files = [clyoke.write("a.log", LINES).name, clyoke.write("b.log", LINES[:-1]).name]
    args = [job("measure"), *files, "--columns", "file,line,size,text", "--where", "size > 30"]
    output, records = run(clyoke, ranks, *args, "--chunk", 100)
    assert output == clyoke.run(*args)
    assert (len(records), sum(records)) == (ranks, 6000)
    assert min(records) > 0


def test_the_top_rows_with_those_of_a_table(clyoke):
    log = clyoke.write("a.log", b"".join(LINES.splitlines(keepends=True)[:400]))
    args = ["nearest", log, f"entries={log}", "k=3", "ignore_case=true", "skip_same_line=true"]
    args += ["--top", 30, "--by", "1 - similarity_0", "--columns", "line,text,match", "--chunk", 9]
    output, records = run(clyoke, 2, *args)
    assert output == clyoke.run(*args, *ONE_EACH)
    assert len(output.splitlines()) == 30
    assert min(records) > 0


def test_halos_from_a_plain_file_and_from_a_pipe(clyoke):
    args = [job("window"), "before=70", "--chunk", 50]
    expected = clyoke.run(*args, stdin=VALUES)
    raw = b"".join(int(value).to_bytes(4, "little", signed=True) for value in VALUES.split())
    for output, records in (
        run(clyoke, 2, *args, clyoke.write("x.raw", raw)),
        run(clyoke, 2, *args, stdin=VALUES),
    ):
        assert output == expected
        assert min(records) > 0


def test_totals(clyoke):
    args = [job("summary"), clyoke.write("x.txt", VALUES), "--columns", "sum,low_at,high_at"]
    assert run(clyoke, 4, *args, "--chunk", 100)[0] == clyoke.run(*args)


def test_a_bare_kernel_on_an_archive_with_progress(clyoke):
    path = clyoke.write("a.log.gz", gzip.compress(LINES * 20))
    status, output, errors = call(clyoke, 2, COMMAS, path, "--progress")
    assert (status, output) == (0, column_of(line.count(b",") for line in LINES.splitlines()) * 20)
    assert "1/0:0" in errors


def test_a_rank_that_is_ten_times_slower_gets_less(clyoke):
    args = [job("measure"), clyoke.write("a.log", LINES), "--chunk", 15]
    ranks = [(layer(slow=delay), []) for delay in (20_000, 200_000, 20_000)]
    output, records = run(clyoke, ranks, *args)
    assert output == clyoke.run(*args)
    assert 0 < 2 * records[1] < max(records)


def test_a_rank_whose_device_fails_is_made_up_for(clyoke):
    args = [job("measure"), clyoke.write("a.log", LINES), "--chunk", 100]
    status, output, errors = call(clyoke, [({}, []), (layer(fail_at=2), [])], *args)
    assert (status, output) == (0, clyoke.run(*args))
    assert "1/0:0" in errors
    assert HOST in errors


def files_in(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_a_sweep(clyoke):
    args = [job("ring"), "--sweep", "factor=1:12:12", "--probe", "v[1,2]", "--chunk", 1]
    _, members = run(clyoke, 3, *args, "-o", "mpi/")
    clyoke.run(*args, "-o", "alone/")
    assert files_in(clyoke.folder / "mpi") == files_in(clyoke.folder / "alone")
    assert min(members) > 0


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        (["before=3"], "parameter before"),
        (["absent.raw"], "absent.raw"),
        (["--nonsense"], "nonsense"),
    ],
)
def test_a_rank_that_sees_something_else_ends_the_run(clyoke, own, cause):
    args = [job("window"), clyoke.write("x.raw", bytes(400)), "-o", "y.txt"]
    status, _, errors = call(clyoke, [({}, []), ({}, []), ({}, own)], *args)
    assert (status, errors.count("clyoke:")) == (2, 1)
    assert f"rank 2 on {HOST}" in errors
    assert cause in errors
    assert not (clyoke.folder / "y.txt").exists()


def test_a_mistake_that_all_ranks_share_is_told_once(clyoke):
    status, _, errors = call(clyoke, 3, "no-such-job")
    assert (status, errors.count("no-such-job")) == (2, 1)


def children_of(process):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(path.read_text().rpartition(")")[2].split()[1]) == process.pid:
                found.append(int(path.parent.name))
    return sorted(found)


@pytest.mark.parametrize("shape", ["stream", "sweep"])
def test_a_killed_rank_and_then_another_number_of_ranks(clyoke, shape):
    args = [job("measure"), clyoke.write("a.log", LINES), "--chunk", 10, "-o", "out/"]
    if shape == "sweep":
        args = [job("ring"), "steps=40", "--sweep", "factor=1:9:9", "-o", "out/"]
    out = clyoke.folder / "out"
    slowed = [(layer(slow=100_000), [])] * 3
    with start(
        clyoke, slowed, *args, "--checkpoint-every", 0.01, stderr=subprocess.DEVNULL
    ) as first:
        while not list(out.rglob("*journal")) and first.poll() is None:
            time.sleep(0.01)
        os.kill(children_of(first)[-1], signal.SIGKILL)
    assert first.returncode != 0

    _, records = run(clyoke, 2, *args, "--resume")
    assert shape == "sweep" or sum(records) < 3000
    resumed = files_in(out)
    clyoke.run(*args[:-1], "alone/")
    assert resumed == files_in(clyoke.folder / "alone")


def test_the_members_of_a_rank_that_hangs_run_elsewhere(clyoke):
    args = [job("ring"), "--sweep", "factor=1:6:6", "--chunk", 1]
    clyoke.run(*args, "-o", "alone/")
    ranks = [({}, []), (layer(hang_at=2), [])]
    status, _, errors = call(clyoke, ranks, *args, "--timeout", 4, "-o", "mpi/")
    assert status == 0, errors
    assert files_in(clyoke.folder / "mpi") == files_in(clyoke.folder / "alone")


def test_a_rank_that_would_write_a_sweep_elsewhere_ends_the_run(clyoke):
    (clyoke.folder / "elsewhere").mkdir()
    ranks = [({}, []), ({"--chdir": "elsewhere"}, [])]
    status, _, errors = call(clyoke, ranks, job("ring"), "--sweep", "factor=1,2,3", "-o", "out/")
    assert status == 1
    assert f"rank 1 on {HOST}" in errors


def test_a_bare_kernel_outlives_a_rank_whose_device_does_not_open(clyoke):
    ranks = [({}, []), (layer(fail_call="clCreateContext", fail_at=1), [])]
    status, output, errors = call(
        clyoke, ranks, COMMAS, clyoke.write("a.log", "a,b\n"), "--chunk", 1
    )
    assert (status, output) == (0, b"1\n")
    assert "clCreateContext" in errors


@pytest.mark.parametrize("options", [[], ["--bind-to", "core"]])
def test_the_default_binding_of_open_mpi_5_is_undone(clyoke, options):
    cores = os.sched_getaffinity(0)
    os.mkfifo(clyoke.folder / "lines")
    # A shell plays the launcher, which tells its ranks no more than this.
    script = f'PRTE_LAUNCHED=1 taskset -c {min(cores)} "$RANK" run "$JOB" lines & echo $!; wait'
    env = clyoke.env | {"RANK": str(MPI_PROGRAM), "JOB": str(COMMAS)}
    env |= {"OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self"}
    with subprocess.Popen(
        ["sh", "-c", script, *options], cwd=clyoke.folder, env=env, stdout=subprocess.PIPE
    ) as launcher:
        rank = int(launcher.stdout.readline())
        with (clyoke.folder / "lines").open("w") as lines:
            allowed = os.sched_getaffinity(rank)
            lines.write("a,b\n")
        assert launcher.stdout.read() == b"1\n"
    assert allowed == ({min(cores)} if options else cores)
