"""Outputs of known size that are large enough for several threads to write through a mapping."""

import shlex
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from conftest import ONE_DEVICE, PROGRAM, WITH_GPU
from journals import OFTEN, disk, stalled
from numpy.testing import assert_array_equal

KERNEL = """kernel void add(global const uint* x, global uint* y) {
  y[get_global_id(0)] = x[get_global_id(0)] + 1;
}"""
# It ends within a page.
COUNT = 12_000_001


@pytest.fixture
def expected(clyoke):
    many_cores = disk(cores=8)
    many_cores["LD_PRELOAD"] += " " + clyoke.env.get("LD_PRELOAD", "")
    clyoke.env |= many_cores
    clyoke.write("add.cl", KERNEL)
    values = np.arange(COUNT, dtype="u4")
    np.save(clyoke.folder / "x.npy", values)
    return values + 1


@pytest.fixture(params=["disk", "memory"])
def folder(request, clyoke):
    with tempfile.TemporaryDirectory(
        dir=clyoke.folder if request.param == "disk" else "/dev/shm"
    ) as name:
        yield Path(name)


@pytest.mark.parametrize("cuts", [[], ["--chunk", 100_003], ["--chunk", 3_000_001]])
def test_every_value_lands_in_its_place(clyoke, expected, folder, cuts):
    (folder / "y.npy").write_text("old")
    for name in ("y.npy", "y.bin"):
        clyoke.run("add.cl", "x.npy", *cuts, "-o", folder / name, env=WITH_GPU)
    assert_array_equal(np.load(folder / "y.npy"), expected)
    assert (folder / "y.npy").stat().st_size == (clyoke.folder / "x.npy").stat().st_size
    assert_array_equal(np.fromfile(folder / "y.bin", "u4"), expected)


def test_files_of_several_mappings(clyoke, expected, folder):
    clyoke.run("add.cl", *["x.npy"] * 6, "-o", folder / "y.npy")
    for copy in np.load(folder / "y.npy", mmap_mode="r").reshape(6, -1):
        assert_array_equal(copy, expected)


def test_a_killed_run_goes_on_within_its_reserved_room(clyoke, expected, folder):
    args = ["add.cl", "x.npy", "--chunk", 300_001, "-o", folder / "y.npy"]
    with stalled(clyoke, args, folder / "y.npy.clyoke-journal", launch=20):
        pass
    _, report = clyoke.report(*args, "--resume")
    assert 0 < report["resumed_records"] < COUNT
    assert_array_equal(np.load(folder / "y.npy"), expected)


def with_small_disk(clyoke, mount, commands):
    """Runs shell commands while `mount` provides the folder `small`, which only they see."""
    script = f"mkdir small; {mount} || exit 77\n{commands}"
    done = subprocess.run(
        ["sh", "-c", 'unshare -m true || exit 77; unshare -m sh -c "$1"', "sh", script],
        cwd=clyoke.folder,
        env=clyoke.env,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode == 77:
        pytest.skip("that cannot be mounted here")
    return done


@pytest.mark.parametrize(
    "mount",
    [
        "mount -t tmpfs -o size=80m none small",
        "truncate -s 90m image && mkfs.ext4 -q -b 4096 image && mount -o loop image small",
    ],
)
def test_a_full_disk_is_an_error_and_loses_nothing(clyoke, expected, mount):
    words = [PROGRAM, "run", "add.cl", "x.npy", "--chunk", 500_000, *ONE_DEVICE, *OFTEN]
    run = shlex.join(map(str, [*words, "-o", "small/y.npy"]))
    commands = f"""echo old > small/y.npy; head -c 50M /dev/urandom > small/other
        {run}; echo $?; cat small/y.npy; rm small/other
        {run} --resume && cp small/y.npy ."""
    done = with_small_disk(clyoke, mount, commands)
    assert done.stdout == "1\nold\n"
    assert "'small/y.npy': No space left" in done.stderr and "--resume" in done.stderr
    assert_array_equal(np.load(clyoke.folder / "y.npy"), expected)


def test_a_full_disk_is_an_error_for_a_column_that_the_run_frees_as_it_fails(clyoke, expected):
    clyoke.env["DISK_CORES"] = "16"
    words = [PROGRAM, "run", "add.cl", "x.npy", "--chunk", COUNT, *ONE_DEVICE]
    run = shlex.join(map(str, [*words, "-o", "line=small/line.npy"]))
    # Whether a writing thread is still at work by then is a race.
    commands = f"for _ in $(seq 20); do {run}; done; ls small"
    done = with_small_disk(clyoke, "mount -t tmpfs -o size=40m none small", commands)
    assert done.stderr.count("'small/line.npy': No space left") == 20, done.stderr
    assert done.stdout == ""
