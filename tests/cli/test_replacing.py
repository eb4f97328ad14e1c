"""What a run may replace, and what stays of a file or a sweep that it does replace."""

import os
import shlex
import stat
import subprocess
import time

import numpy as np
import pytest
from conftest import ONE_DEVICE, PROGRAM
from jobs import COMMAS, job
from journals import disk, files_in

RING = [job("ring"), *ONE_DEVICE]
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def content_of(path):
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def shell(clyoke, prefix, script):
    """Runs `script` under the command `prefix`, with `count` for a run that writes 1 and 0."""
    if subprocess.run([*prefix, "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip(f"{prefix[0]} is not allowed here")
    clyoke.write("x.txt", "a,b\nc\n")
    count = f'count() {{ {shlex.join([str(PROGRAM), "run", str(COMMAS)])} "$@"; }}\n'
    return subprocess.run(
        [*prefix, "sh", "-ec", count + script],
        cwd=clyoke.folder,
        env=clyoke.env,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


@pytest.mark.parametrize("option", ["--report", "--trace", "-o"])
def test_no_file_of_the_job_is_replaced(clyoke, option):
    clyoke.write(
        "copy/job.toml",
        """source = "{way}.cl"
        params.way = { default = "plain", choices = ["plain", "other"] }
        buffers.x = { role = "input", type = "int" }
        buffers.y = { role = "output", type = "int" }
        run = [{ kernel = "k" }]""",
    )
    clyoke.write("copy/plain.cl", '#include "parts/k.h"')
    clyoke.write("copy/other.cl", '#include "parts/k.h"')
    clyoke.write("copy/parts/k.h", '#include "n.txt"')
    clyoke.write("copy/parts/n.txt", "kernel void k(global const int* x, global int* y) {*y = *x;}")
    (clyoke.folder / "link").symlink_to("copy/parts/k.h")
    before = files_in(clyoke.folder)
    for path in before:
        message = clyoke.error("copy", option, path, "--output-format", "tsv", stdin=b"1\n")
        assert f"{option} would replace" in message
    assert files_in(clyoke.folder) == before
    assert clyoke.run("copy", stdin=b"1\n") == b"1\n"


def test_a_report_does_not_replace_a_redirected_input(clyoke):
    done = shell(clyoke, ["env"], "count --report x.txt < x.txt")
    assert "--report would replace" in done.stderr
    assert (clyoke.folder / "x.txt").read_text() == "a,b\nc\n"


@as_root
@pytest.mark.parametrize("prefix", [["env"], ["setpriv", "--bounding-set", "-chown"]])
def test_a_file_keeps_its_owner_group_and_mode(clyoke, prefix):
    path = clyoke.write("y.txt", "longer than the result")
    os.chown(path, 1234, 4321)
    path.chmod(0o640)
    assert shell(clyoke, prefix, "count x.txt -o y.txt").returncode == 0
    status = path.stat()
    assert (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (1234, 4321, 0o640)
    assert files_in(clyoke.folder) == {"x.txt": b"a,b\nc\n", "y.txt": b"1\n0\n"}


def test_a_file_keeps_its_extended_attributes(clyoke):
    path = clyoke.write("y.txt", "old")
    try:
        os.setxattr(path, "user.origin", b"lab")
    except OSError:
        pytest.skip("the file system has none")
    clyoke.run(COMMAS, "-o", path, stdin=b"a,b\n")
    assert (path.read_text(), os.getxattr(path, "user.origin")) == ("1\n", b"lab")


def test_a_file_keeps_its_other_names_and_a_failed_copy_keeps_the_result(clyoke):
    os.link(clyoke.write("y.txt", "old"), clyoke.folder / "same.txt")
    args = [COMMAS, "-o", "y.txt"]
    message = clyoke.error(*args, stdin=b"a\n", env=disk(fail="fsync y.txt\n"), status=1)
    assert "the whole result is in" in message
    assert (clyoke.folder / "y.txt.clyoke-partial").read_text() == "0\n"
    clyoke.run(*args, stdin=b"a,b\n")
    assert files_in(clyoke.folder) == {"y.txt": b"1\n", "same.txt": b"1\n"}


@as_root
@pytest.mark.parametrize("folder", ["", "mount --bind -o ro out out"])
def test_a_bind_mounted_file_is_written(clyoke, folder):
    host = clyoke.write("host.txt", "longer than the result")
    clyoke.write("out/y.txt", "")
    script = f"{folder}\nmount --bind host.txt out/y.txt\ncount x.txt -o out/y.txt"
    done = shell(clyoke, ["unshare", "-m"], script)
    assert (done.returncode, host.read_text()) == (0, "1\n0\n"), done.stderr
    assert os.listdir(clyoke.folder / "out") == ["y.txt"]


@as_root
def test_a_mounted_file_on_a_full_disk_stays_as_it_was(clyoke):
    clyoke.write("long.txt", "a\n" * 50000)
    script = """mkdir small; mount -t tmpfs -o size=16k none small; echo old > small/host.txt
        touch y.txt; mount --bind small/host.txt y.txt; count long.txt -o y.txt || cat y.txt"""
    done = shell(clyoke, ["unshare", "-m"], script)
    assert done.stdout == "old\n"
    assert "No space left" in done.stderr


@pytest.mark.parametrize(
    "later",
    [
        ["--sweep", "factor=1,2"],
        ["--sweep", "factor=1:11:11"],
        ["--sweep", "factor=1,2,3", "--columns", "v"],
        ["--sweep", "factor=1,2,3", "--resume"],
    ],
)
def test_a_sweep_refuses_a_folder_with_results_that_it_would_not_replace(clyoke, later):
    clyoke.run(*RING, "--sweep", "factor=4,5,6", "--snapshot-every", 2, "-o", "out/")
    before = files_in(clyoke.folder)
    assert "from an earlier sweep" in clyoke.error(*RING, *later, "-o", "out/")
    assert files_in(clyoke.folder) == before


def test_a_stopped_sweep_leaves_no_earlier_member_among_its_own(clyoke):
    out = clyoke.folder / "out"
    clyoke.run(*RING, "--sweep", "steps=5,6", "-o", "out/")
    clyoke.write("out/1/notes.txt", "mine")
    (out / "1/v.npy").chmod(0o640)
    old = files_in(out)
    with clyoke.start("run", *RING, "--sweep", "steps=1,1000000000000", "-o", "out/") as process:
        while process.poll() is None and content_of(out / "0/v.npy") in (None, old["0/v.npy"]):
            time.sleep(0.02)
        process.terminate()
    assert not (out / "members.tsv").exists() and not (out / "1/v.npy").exists()
    assert (out / "1/v.npy.clyoke-earlier").read_bytes() == old["1/v.npy"]

    clyoke.run(*RING, "--sweep", "steps=2,3", "-o", "out/")
    clyoke.run(*RING, "steps=3", "-o", "single/")
    assert files_in(out).keys() == old.keys()
    assert np.array_equal(np.load(out / "1/v.npy"), np.load(clyoke.folder / "single/v.npy"))
    assert stat.S_IMODE((out / "1/v.npy").stat().st_mode) == 0o640


def test_a_sweep_does_not_set_its_own_input_aside(clyoke):
    clyoke.run(*RING, "--sweep", "steps=5,6", "-o", "out/")
    message = clyoke.error(*RING, "--sweep", "v=out/0/v.npy,out/1/v.npy", "-o", "out/")
    assert "is an input" in message
