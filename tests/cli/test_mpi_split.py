"""Slabs that span ranks, and ranks that freeze."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from conftest import layer
from grids import FDTD, JACOBI
from jobs import job
from journals import OFTEN, files_in
from test_mpi import call, start
from test_split import ALWAYS, assert_same_as_alone, slabs

INTO = ("-o", "split/", "--report", "report.json")


def report_of(clyoke):
    return json.loads((clyoke.folder / "report.json").read_text())


@contextmanager
def frozen_rank(clyoke, args, launches):
    """Two ranks, the second of which is stopped after so many launches. Gives the launcher, and the
    process of that rank."""
    log = clyoke.write("launches.log", "")
    ranks = [(layer(slow=3000), []), (layer(slow=3000, launch_log=log), [])]
    with start(clyoke, ranks, *args, stderr=subprocess.DEVNULL) as launcher:
        try:
            while log.read_text().count("\n") < launches:
                assert launcher.poll() is None
                time.sleep(0.01)
            tasks = Path(f"/proc/{launcher.pid}/task").glob("*/children")
            children = [child for task in tasks for child in task.read_text().split()]
            (rank,) = [
                it for it in children if b"LAUNCH_LOG" in Path(f"/proc/{it}/environ").read_bytes()
            ]
            os.kill(int(rank), signal.SIGSTOP)
            yield launcher, int(rank)
        finally:
            launcher.terminate()


def thaw_after(clyoke, name, launcher, rank):
    """The rank would otherwise be given ten seconds at the end."""
    while not (clyoke.folder / name).exists():
        assert launcher.poll() is None
        time.sleep(0.01)
    os.kill(rank, signal.SIGCONT)
    assert launcher.wait(60) == 0


def test_slabs_with_reductions_span_three_ranks(clyoke):
    np.save(clyoke.folder / "f.npy", np.random.default_rng(5).uniform(-1, 1, (90, 23)))
    args = [JACOBI, "f.npy", "--probe", "a[80,4]"]
    status, _, errors = call(clyoke, 3, *args, *ALWAYS, *INTO)
    assert status == 0, errors
    assert_same_as_alone(clyoke, *args)
    assert min(slabs(report_of(clyoke))) > 0


def test_a_rank_with_other_values_gets_no_slab(clyoke):
    status, _, errors = call(clyoke, [({}, []), ({}, ["nx=22"])], FDTD, *ALWAYS, *INTO)
    assert status == 0, errors
    assert_same_as_alone(clyoke, FDTD)
    assert "parameter nx" in report_of(clyoke)["devices"][1]["note"]


def test_a_split_run_outlives_a_frozen_rank(clyoke):
    with frozen_rank(clyoke, [FDTD, *ALWAYS, *OFTEN, "--timeout", 2, *INTO], 60) as processes:
        thaw_after(clyoke, "split/ez.npy", *processes)
    assert_same_as_alone(clyoke, FDTD)
    assert slabs(report_of(clyoke)) == [1, 0]


def test_a_sweep_outlives_a_frozen_rank(clyoke):
    args = [job("ring"), "steps=200", "--sweep", "factor=1:4:4", "--probe", "v[1,2]"]
    with frozen_rank(clyoke, [*args, *OFTEN, "--timeout", 3, *INTO], 40) as processes:
        thaw_after(clyoke, "split/members.tsv", *processes)
    clyoke.run(*args, "-o", "alone/")
    assert files_in(clyoke.folder / "split") == files_in(clyoke.folder / "alone")
    assert "has not answered" in report_of(clyoke)["devices"][1]["note"]
