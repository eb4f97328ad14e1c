"""Runs that are killed, and go on with --resume to the results of an independent reference."""

import gzip
import io
import os
import random
import shutil
import signal
from itertools import count

import numpy as np
import pytest
from conftest import ONE_DEVICE, ROOT, WITH_GPU, layer
from jobs import KERNELS, bare, job, text_of
from journals import OFTEN, disk, files_in, kill_and_resume, progress_in, stalled, wait_for_progress
from test_resident import RING, SETTLE, ring

FIXTURES = ROOT / "tests" / "fixtures" / "format-1"
VALUES = np.random.default_rng(7).integers(-(10**6), 10**6, 6400)
CHUNK = ("--chunk", 16)


def expecting(clyoke, expected):
    """A check that out/ holds just these files, as bytes or arrays. It then removes them."""

    def check():
        found = files_in(clyoke.folder / "out")
        assert sorted(found) == sorted(expected)
        for name, wanted in expected.items():
            if isinstance(wanted, bytes):
                assert found[name] == wanted, name
            else:
                assert np.load(io.BytesIO(found[name])).tolist() == np.array(wanted).tolist(), name
            (clyoke.folder / "out" / name).unlink()

    (clyoke.folder / "out").mkdir(exist_ok=True)
    return check


def write_logs(clyoke, rng, names):
    """Each line, with its file and number. No file ends with a line end."""
    rows = []
    for name in names:
        lines = ["".join(rng.choices("abc", k=rng.randint(1, 30))) for _ in range(300)]
        content = "\n".join(lines).encode()
        clyoke.write(name, gzip.compress(content) if name.endswith(".gz") else content)
        rows += [(name, number, line) for number, line in enumerate(lines, 1)]
    return rows


def filtered_lines(clyoke, rng):
    names = ["1.log", "2.log.gz", "3.log", "4.log.gz", "5.log", "6.log"]
    rows = [(name, number, len(line)) for name, number, line in write_logs(clyoke, rng, names)]
    args = [job("measure"), *names, *CHUNK, "-o", "out/long.tsv", "-o", "size=out/size.npy"]
    args += ["--where", "size > 20", "--header", "--columns", "file,line,size"]
    long = text_of([("file", "line", "size"), *(row for row in rows if row[2] > 20)])
    return args, "long.tsv", {"long.tsv": long, "size.npy": [row[2] for row in rows]}


def winning_lines(clyoke, rng):
    names = [f"{number}.log" for number in range(8)]
    rows = write_logs(clyoke, rng, names)
    text = f"""source = "{KERNELS}"
        [buffers]
        text = {{ role = "input", type = "lines" }}
        letters = {{ role = "table", type = "uchar" }}
        most = {{ role = "total", type = "int", shape = ["letters_count"], combine = "argmax" }}
        [[run]]
        kernel = "richest_line"
        global = ["letters_count"]
        local = [1]"""
    args = [clyoke.write("richest.toml", text), *names, "letters=97,98,99", *CHUNK]
    args += ["--columns", "most,most_at,file,line,text", "-o", "out/most.tsv"]
    counts = [[row[2].count(letter) for row in rows] for letter in "abc"]
    best = [(max(each), np.argmax(each), *rows[np.argmax(each)]) for each in counts]
    return args, "most.tsv", {"most.tsv": text_of(best)}


def totals(clyoke, _rng):
    np.save(clyoke.folder / "x.npy", VALUES)
    expected = {"sum": VALUES.sum(), "least": VALUES.min(), "most": VALUES.max()}
    expected |= {"low": VALUES.min(), "low_at": VALUES.argmin()}
    expected |= {"high": VALUES.max(), "high_at": VALUES.argmax()}
    files = {f"{name}.tsv": b"%d\n" % value for name, value in expected.items()}
    files["digits.tsv"] = text_of(zip(np.bincount(abs(VALUES) % 10), strict=True))
    args = [job("summary"), "x.npy", *CHUNK, "-o", "out/", "--output-format", "tsv"]
    return args, "sum.tsv", files


def halo_over_compressed_text(clyoke, _rng):
    clyoke.write("x.txt.gz", gzip.compress(text_of(zip(VALUES, strict=True))))
    padded = np.pad(VALUES, (40, 3))
    args = [job("window"), "x.txt.gz", "before=40", "after=3", *CHUNK, "-o", "out/y.npy"]
    return args, "y.npy", {"y.npy": np.correlate(padded, np.arange(1, 45))}


def bare_kernel_within_rows(clyoke, _rng):
    grid = VALUES.reshape(-1, 25)
    np.save(clyoke.folder / "x.npy", grid)
    args = [*bare("add_position"), "x.npy", *CHUNK, "-o", "out/y.tsv"]
    return args, "y.tsv", {"y.tsv": text_of(grid + np.arange(grid.size).reshape(grid.shape))}


def watched_loop(_clyoke, _rng):
    states = ring(900)
    args = [RING, "steps=900", "--probe", "v[1,2]", "--snapshot-every", 70, "-o", "out/"]
    series = [(step, v[1, 2]) for step, v in enumerate(states)][1:]
    files = {"probes.tsv": text_of([("step", "v[1,2]"), *series])}
    files |= {"v.npy": states[-1], "sum.npy": [states[-1].sum(dtype=np.uint64)]}
    for step in range(70, 900, 70):
        files |= {f"v-{step:03}.npy": states[step], f"sum-{step:03}.npy": [0]}
    return args, "v.npy", files


def converging_loop(clyoke, _rng):
    start = np.float32([2.0**100, 3 * 2.0**90])
    np.save(clyoke.folder / "x.npy", start)
    args = [SETTLE, "x.npy", "steps=120", "every=3", "-o", "out/x.npy"]
    return args, "x.npy", {"x.npy": start / np.float32(2.0**102)}


def sweep(_clyoke, _rng):
    factors = range(1, 41)
    args = [RING, "steps=12", "--sweep", "factor=1:40:40", "-o", "out/"]
    listed = [(f"{number:02}", factor) for number, factor in enumerate(factors)]
    files = {"members.tsv": text_of([("member", "factor"), *listed])}
    for name, factor in listed:
        v = ring(12, factor)[-1]
        files |= {f"{name}/v.npy": v, f"{name}/sum.npy": [v.sum(dtype=np.uint64)]}
    return args, "members.tsv", files


@pytest.mark.parametrize(
    ("case", "kills"),
    [
        (filtered_lines, 30),
        (winning_lines, 15),
        (totals, 15),
        (halo_over_compressed_text, 20),
        (bare_kernel_within_rows, 20),
        (watched_loop, 75),
        (converging_loop, 25),
        (sweep, 8),
    ],
)
def test_kills_at_random_moments(clyoke, case, kills):
    rng = random.Random(case.__name__)
    args, first, expected = case(clyoke, rng)
    journal = f"out/{first}.clyoke-journal"
    kill_and_resume(clyoke, args, journal, kills, rng, expecting(clyoke, expected))


def test_kills_between_the_renames_at_the_end(clyoke):
    args, first, expected = filtered_lines(clyoke, random.Random(1))
    check = expecting(clyoke, expected)
    with stalled(clyoke, args, f"out/{first}.clyoke-journal"):
        pass
    stopped = files_in(clyoke.folder)
    args += ["--resume", *ONE_DEVICE, "--checkpoint-every", 1000]
    for call in count(1):
        for name, content in stopped.items():
            clyoke.write(name, content)
        if clyoke.call("run", *args, env=disk(kill_at=call)).returncode == 0:
            break
        clyoke.run(*args)
        check()
    check()
    assert call > 4


def from_fixture(clyoke, name):
    shutil.copytree(FIXTURES / name, clyoke.folder, dirs_exist_ok=True)


STREAM = ["job.toml", "a.txt", "b.txt", "weight=3", "--chunk", 2, "--columns", "file,line,size"]
STREAM += ["-o", "out/rows.tsv", "-o", "sum=out/sum.tsv", "-o", "most_at=out/most_at.tsv"]
LOOP = ["job.toml", "--probe", "v[3]", "-o", "out/"]


def stream_results(weight=3):
    rows = [
        (name, number, weight * len(line))
        for name in ("a.txt", "b.txt")
        for number, line in enumerate((FIXTURES / "stream" / name).read_text().splitlines(), 1)
    ]
    total = b"%d\n" % sum(row[2] for row in rows)
    return {"rows.tsv": text_of(rows), "sum.tsv": total, "most_at.tsv": b"5\n"}


def test_a_stream_journal_of_format_1(clyoke):
    from_fixture(clyoke, "stream")
    done = progress_in(clyoke.folder / "out/rows.tsv.clyoke-journal")
    _, report = clyoke.report(*STREAM, "--resume", *ONE_DEVICE)
    assert report["records"] == 30 > report["devices"][0]["records"] == 30 - done
    expecting(clyoke, stream_results())()


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_a_loop_checkpoint_of_format_1_brings_its_tuning_to_any_device(clyoke, device):
    from_fixture(clyoke, "loop")
    done = progress_in(clyoke.folder / "out/v.npy.clyoke-journal")
    _, report = clyoke.report(*LOOP, "--resume", "--device", device, env=WITH_GPU)
    assert report["steps"] == 40 > report["devices"][0]["steps"] == 40 - done
    v = (1 + np.outer(np.arange(40).cumsum(), np.arange(4))).cumsum(axis=0)
    probes = text_of([("step", "v[3]"), *enumerate(v[:, 3], 1)])
    expecting(clyoke, {"v.npy": v[-1], "probes.tsv": probes})()


def edited(name, old, new):
    def edit(folder):
        content = (folder / name).read_bytes()
        assert old in content
        (folder / name).write_bytes(content.replace(old, new, 1))

    return edit


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (edited("b.txt", b"bb", b"bc"), "the file 'b.txt' has changed"),
        (edited("job.toml", b"argmax", b"argmin"), "the job file has changed"),
        (edited("lengths.cl", b"+=", b"-="), "source lengths.cl has changed"),
        (["weight=4"], "the parameter weight was '3' and is now '4'"),
        (["a.txt"], "the input text was 'a.txt b.txt' and is now 'a.txt b.txt a.txt'"),
        (["--where", "weight > 1"], "--where was not given and is now 'weight > 1'"),
        (["-o", "most=out/most.tsv"], "-o was"),
        (edited("out/rows.tsv.clyoke-journal", b"a.txt", b"c.txt"), "journal' is damaged"),
        (edited("out/sum.tsv.clyoke-journal", b"journal 1", b"journal 2"), "has format 2"),
        (lambda folder: os.truncate(folder / "out/rows.tsv.clyoke-partial", 5), "shorter"),
    ],
)
def test_a_change_is_refused_by_name_and_nothing_is_lost(clyoke, change, message):
    from_fixture(clyoke, "stream")
    if callable(change):
        change(clyoke.folder)
    before = files_in(clyoke.folder)
    assert message in clyoke.error(*STREAM, *([] if callable(change) else change), "--resume")
    assert files_in(clyoke.folder) == before


def test_a_changed_loop_is_refused(clyoke):
    from_fixture(clyoke, "loop")
    before = files_in(clyoke.folder)
    message = clyoke.error(*LOOP, "steps=50", "--resume", *ONE_DEVICE)
    assert "steps was '40' and is now '50'" in message
    assert files_in(clyoke.folder) == before


def test_a_change_in_the_middle_of_a_large_file_is_refused(clyoke):
    path = clyoke.write("x.bin", bytes(2**20))
    args = [job("bytes"), "x.bin", "--chunk", 4096, "-o", "y.bin"]
    with stalled(clyoke, args, "y.bin.clyoke-journal"):
        pass
    with path.open("r+b") as file:
        os.pwrite(file.fileno(), b"x", 2**19)
    assert "'x.bin' has changed" in clyoke.error(*args, "--resume")


def test_without_resume_a_run_starts_afresh_but_only_once_it_has_results(clyoke):
    from_fixture(clyoke, "stream")
    before = files_in(clyoke.folder)
    args = [*STREAM, "weight=1", *ONE_DEVICE]
    clyoke.error(*args, env=layer(fail_call="clEnqueueNDRangeKernel", fail_at=1), status=1)
    assert files_in(clyoke.folder) == before
    clyoke.run(*args)
    expecting(clyoke, stream_results(weight=1))()


def test_an_output_that_another_run_has_written_since_is_not_trusted(clyoke):
    from_fixture(clyoke, "stream")
    clyoke.run("job.toml", "a.txt", "-o", "sum=out/sum.tsv", *ONE_DEVICE)
    _, report = clyoke.report(*STREAM, "--resume", *ONE_DEVICE)
    assert report["devices"][0]["records"] == 30
    assert "starts afresh" in report["warnings"][0]
    expecting(clyoke, stream_results())()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([job("measure"), "-o", "out.tsv"], "standard input"),
        ([job("measure"), KERNELS], "standard output is not a file"),
        ([job("measure"), KERNELS, "-o", "/dev/null"], "no output is a file"),
        ([RING, "--probe", "v[0,0]", "-o", "v=v.npy", *ONE_DEVICE], "standard output"),
    ],
)
def test_what_cannot_be_resumed_says_so(clyoke, args, message):
    assert message in clyoke.error(*args, "--resume")
    assert files_in(clyoke.folder) == {}


@pytest.mark.parametrize(("case", "number"), [(totals, signal.SIGINT), (sweep, signal.SIGTERM)])
def test_a_signal_keeps_the_work_and_the_earlier_file(clyoke, case, number):
    args, first, expected = case(clyoke, None)
    old = clyoke.write(f"out/{first}", "old")
    journal = f"out/{first}.clyoke-journal"
    with stalled(clyoke, args, journal, launch=200) as process:
        assert "another run is writing it" in clyoke.error(*args, "--resume")
        process.send_signal(number)
        assert b"--resume" in process.communicate(timeout=120)[1]
    assert (process.returncode, old.read_text()) == (128 + number, "old")
    done = progress_in(clyoke.folder / journal)
    _, report = clyoke.report(*args, "--resume")
    assert sum(device["records"] for device in report["devices"]) == report["records"] - done
    expecting(clyoke, expected)()


def test_a_sweep_resumes_within_members_and_remembers_one_that_did_not_converge(clyoke):
    np.save(clyoke.folder / "x.npy", np.float32([2.0**100]))
    args = [SETTLE, "x.npy", "--sweep", "steps=1,120", "-o", "out/"]
    with stalled(clyoke, args, "out/members.tsv.clyoke-journal", launch=90) as process:
        wait_for_progress(process, clyoke.folder / "out/1/x.npy.clyoke-journal")
    done = progress_in(clyoke.folder / "out/1/x.npy.clyoke-journal")
    assert "--sweep was" in clyoke.error(*args[:3], "steps=1,130", "-o", "out/", "--resume")
    calls = clyoke.write("calls.log", "")
    message = clyoke.error(*args, "--resume", *ONE_DEVICE, status=1, env=layer(log=calls))
    assert "member 0: 'largest < 1' did not hold within 1 steps" in message
    assert calls.read_text().count("clEnqueueNDRangeKernel") == 101 - done
    members = text_of([("member", "steps"), (0, 1), (1, 120)])
    expecting(clyoke, {"members.tsv": members, "0/x.npy": [2.0**99], "1/x.npy": [0.5]})()


def test_a_run_whose_device_fails_goes_on_elsewhere(clyoke):
    args, _, expected = halo_over_compressed_text(clyoke, None)
    (clyoke.folder / "out").mkdir()
    failing = layer(slow=1000, fail_call="clEnqueueNDRangeKernel", fail_at=30)
    assert "--resume" in clyoke.error(*args, *OFTEN, *ONE_DEVICE, env=failing, status=1)
    _, report = clyoke.report(*args[:4], "-o", "out/y.npy", "--resume", "--device", "0:1")
    assert report["devices"][0]["records"] < len(VALUES)
    expecting(clyoke, expected)()
