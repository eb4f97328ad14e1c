"""Disks that fill up or fail, the order in which files become durable, and names that clash."""

import os
import resource
import subprocess

import numpy as np
import pytest
from conftest import ONE_DEVICE, layer
from jobs import job
from journals import OFTEN, disk, files_in, progress_in

CONTENT = np.random.default_rng(3).bytes(2**18)
COPY = [job("bytes"), "x.bin", "--chunk", 4096, "-o", "y.bin", *ONE_DEVICE]
LOOP = [job("ring"), "steps=60", "--snapshot-every", 2, "-o", "v=v.npy", *ONE_DEVICE]
SLOW = layer(slow=4000)


@pytest.fixture
def copying(clyoke):
    clyoke.write("x.bin", CONTENT)
    clyoke.write("y.bin", "old")
    return clyoke


def disk_calls(clyoke, tmp_path_factory, *args):
    log = tmp_path_factory.mktemp("disk") / "log"
    clyoke.run(*args, env=SLOW | disk(log=log))
    return log.read_text().splitlines()


def test_a_short_run_flushes_nothing(copying, tmp_path_factory):
    calls = disk_calls(copying, tmp_path_factory, *COPY, "--checkpoint-every", 1000)
    assert "rename y.bin.clyoke-partial" in calls
    assert [call for call in calls if "sync" in call or "draft" in call] == []


def test_data_is_durable_before_the_journal_that_vouches_for_it(copying, tmp_path_factory):
    calls = disk_calls(copying, tmp_path_factory, *COPY, *OFTEN)
    steps = [call for call in calls if not call.startswith("close")]
    renames = [at for at, call in enumerate(steps) if call == "rename y.bin.clyoke-draft"]
    assert renames
    for at in renames:
        assert steps[at - 2].startswith("msync")
        assert (steps[at - 1], steps[at + 1]) == ("fsync y.bin.clyoke-draft", "fsync .")
    assert files_in(copying.folder) == {"x.bin": CONTENT, "y.bin": CONTENT}


def test_a_resumed_run_is_durable_before_its_journal_goes(copying, tmp_path_factory):
    copying.error(*COPY, *OFTEN, env=SLOW | disk(fail="rename y.bin.clyoke-partial"), status=1)
    calls = disk_calls(copying, tmp_path_factory, *COPY, "--resume")
    assert [call for call in calls if not call.startswith("close")][-4:] == [
        "fsync y.bin.clyoke-partial",
        "rename y.bin.clyoke-partial",
        "unlink y.bin.clyoke-journal",
        "fsync .",
    ]


def test_snapshots_are_durable_before_the_checkpoint_after_them(clyoke, tmp_path_factory):
    calls = disk_calls(clyoke, tmp_path_factory, *LOOP, *OFTEN)
    assert calls.index("fsync v-02.npy") < calls.index("rename v.npy.clyoke-draft")


@pytest.mark.parametrize(
    "call",
    [
        "msync",
        "fsync y.bin.clyoke-draft",
        "close y.bin.clyoke-draft",
        "close y.bin.clyoke-partial",
        "rename y.bin.clyoke-partial",
    ],
)
def test_a_call_that_fails_ends_the_run_and_spares_the_earlier_file(copying, call):
    message = copying.error(*COPY, *OFTEN, env=SLOW | disk(fail=call), status=1)
    assert "'y.bin': Input/output error" in message
    assert (copying.folder / "y.bin").read_text() == "old"
    if "partial" not in call:
        assert sorted(files_in(copying.folder)) == ["x.bin", "y.bin"]
    copying.run(*COPY, "--resume")
    assert files_in(copying.folder) == {"x.bin": CONTENT, "y.bin": CONTENT}


def test_a_run_that_fills_the_disk_goes_on_once_there_is_room(copying):
    # The limit would also hit the driver's cache, so the kernel is compiled first.
    os.truncate(copying.folder / "x.bin", 2**26)
    args = [job("bytes"), "x.bin", "--chunk", 2**20, "-o", "y.bin", *ONE_DEVICE]
    copying.run(*args[:4], "-o", "/dev/null", *ONE_DEVICE)
    process = copying.start(
        *["run", *args, *OFTEN],
        env=SLOW,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**25 + 5, 2**25 + 5)),
    )
    message = process.communicate(timeout=300)[1]
    assert (process.returncode, (copying.folder / "y.bin").read_text()) == (1, "old")
    assert b"cannot write 'y.bin'" in message and b"--resume" in message
    assert 0 < progress_in(copying.folder / "y.bin.clyoke-journal") <= 2**25
    copying.run(*args, "--resume")
    assert files_in(copying.folder) == dict.fromkeys(
        ["x.bin", "y.bin"], CONTENT.ljust(2**26, b"\0")
    )


@pytest.mark.parametrize("args", [COPY[:2], [job("ring")], [job("ring"), "--sweep", "rows=2,3"]])
def test_a_folder_that_cannot_be_written_is_found_before_any_launch(copying, args):
    log = copying.write("calls.log", "")
    message = copying.error(*args, "-o", "x.bin/out/", *ONE_DEVICE, env=layer(log=log))
    assert "cannot write 'x.bin/out/" in message
    assert "clEnqueueNDRangeKernel" not in log.read_text()


def test_a_link_in_place_of_the_partial_file_is_not_followed(copying):
    (copying.folder / "y.bin.clyoke-partial").symlink_to("x.bin")
    assert "is in the way" in copying.error(*COPY)
    assert (copying.folder / "x.bin").read_bytes() == CONTENT


def test_long_names_that_begin_alike(clyoke):
    names = ["n" * 250 + ending for ending in ("1.tsv", "2.tsv")]
    clyoke.run(job("measure"), "-o", f"size={names[0]}", "-o", f"checksum={names[1]}", stdin=b"a\n")
    assert files_in(clyoke.folder) == {names[0]: b"1\n", names[1]: b"97\n"}


def test_standard_output_must_not_be_the_input(copying):
    with (copying.folder / "x.bin").open("r+b") as file:
        process = copying.start("run", *COPY[:2], stdout=file, stderr=subprocess.PIPE)
        assert b"would change the input 'x.bin'" in process.communicate(timeout=300)[1]
    assert (process.returncode, (copying.folder / "x.bin").read_bytes()) == (2, CONTENT)


def test_a_file_that_replaces_its_input_is_resumed_but_never_done_twice(clyoke):
    path = clyoke.write("x.txt", "abc\n" * 200)
    args = [job("reverse"), "x.txt", "--chunk", 4, "-o", "x.txt", *ONE_DEVICE]
    clyoke.error(*args, *OFTEN, env=SLOW | disk(fail="rename x.txt.clyoke-partial"), status=1)
    clyoke.run(*args, "--resume")
    assert "may hold the results already" in clyoke.error(*args, "--resume")
    assert files_in(clyoke.folder) == {path.name: b"cba\n" * 200}
