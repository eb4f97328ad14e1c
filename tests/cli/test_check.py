"""`clyoke check` on planted mistakes and on sound jobs."""

import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from conftest import ONE_DEVICE, WITH_GPU, layer
from jobs import FOLDER, column_of, job

MISTAKES = FOLDER / "mistakes.cl"
RECORDS = 100
PATTERNS = b"x: reads i\ny: writes i\n"
OPAQUE = ("-D", "OPAQUE")
needs_oclgrind = pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs Oclgrind")


def check(clyoke, *args, **options):
    done = clyoke.call("check", *args, "--json", **options)
    assert done.stdout, done.stderr.decode()
    report = json.loads(done.stdout)
    assert done.returncode == (1 if report["findings"] else 0)
    return report


def planted(clyoke, kernel):
    return MISTAKES, "--kernel", kernel, clyoke.write("x.txt", column_of(range(RECORDS)))


def findings(clyoke, kernel, *args, devices=ONE_DEVICE, **options):
    report = check(clyoke, *planted(clyoke, kernel), *devices, *args, **options)
    return {finding["kind"]: finding for finding in report["findings"]}


def line_of(text):
    lines = MISTAKES.read_text().splitlines()
    return f"mistakes.cl:{next(n for n, line in enumerate(lines, 1) if text in line)}"


@pytest.mark.parametrize(
    ("options", "message"),
    [((), line_of("x[i + 1]") + ": kernel 'no_halo' reads x["), (OPAQUE, "past the end of 'x'")],
)
def test_a_neighbour_read_with_no_halo(clyoke, options, message):
    found = findings(clyoke, "no_halo", *options)
    assert found.keys() == {"read-out-of-bounds"}
    assert message in found["read-out-of-bounds"]["message"]
    assert "halo" in found["read-out-of-bounds"]["advice"]


def test_the_index_taken_for_a_position_in_the_file(clyoke):
    ((kind, finding),) = findings(clyoke, "id_as_position").items()
    cut = finding["record"]
    assert (kind, finding["buffer"]) == ("chunking", "y")
    assert f"is {2 * cut} in one chunk, but {cut} in chunks of {cut}," in finding["message"]
    assert "ulong first" in finding["advice"]


@pytest.mark.parametrize("options", [(), OPAQUE])
def test_no_count_guard(clyoke, options):
    assert "i >= count" in findings(clyoke, "no_guard", *options)["write-out-of-bounds"]["advice"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--unchecked",), b"writes y[1], and 'y' has 1 value"),
        (OPAQUE, b"writes past the end of 'y': to y[1], where it has 1 element"),
    ],
)
def test_one_element_past_the_end(clyoke, options, message):
    args = MISTAKES, "--kernel", "one_past_the_end", *ONE_DEVICE, *options
    done = clyoke.call("check", *args, stdin=b"5\n")
    assert done.returncode == 1
    assert message in done.stdout
    assert done.stdout.endswith(b"1 finding in 1 record on 1 device\n")


def test_outputs_that_are_never_written(clyoke):
    ((kind, finding),) = findings(clyoke, "skips_sevens").items()
    assert (kind, finding["record"]) == ("unwritten", 7)
    assert "(10 of 100 values)" in finding["message"]


def test_devices_that_disagree_beyond_the_tolerance(clyoke):
    def found(*args):
        return findings(clyoke, "differs_on_a_gpu", *args, devices=(), env=WITH_GPU)

    finding = found()["devices"]
    assert (finding["record"], finding["devices"]) == (42, ["0:0", "0:1"])
    assert found("--rtol", 0.002) == {}
    assert found("--rtol", 0, "--atol", 0.0705)["devices"]["record"] == 71


def test_a_crash_names_its_kernel(clyoke):
    found = findings(clyoke, "wild_write", *OPAQUE)
    assert "kernel 'wild_write' crashed" in found["crash"]["message"]


def test_a_device_that_fails_is_a_finding(clyoke):
    failing = layer(device=1, gpu=True, fail_call="clEnqueueNDRangeKernel", fail_at=1)
    found = findings(clyoke, "sound", "shift=1", devices=(), env=failing)
    assert found["failure"]["devices"] == ["0:1"]


def test_mistakes_of_a_resident_job(clyoke):
    shutil.copy(MISTAKES, clyoke.folder)
    drift = """
        source = "mistakes.cl"
        run = [{ kernel = "drift", global = [8], local = [1] }]
        loop = { steps = 1000000, swap = [["v", "v_next"]] }
        [buffers]
        v = { role = "state", type = "int", shape = [8], fill = 1, save = true }
        v_next = { role = "state", type = "int", shape = [8], fill = 0 }
        extra = { role = "scratch", type = "int", shape = [8], no_init = true }
    """
    args = clyoke.write("drift.toml", drift), *ONE_DEVICE
    for steps, kind in [(3, "uninitialized"), (4, "write-out-of-bounds")]:
        assert [it["kind"] for it in check(clyoke, *args, "--sample", steps)["findings"]] == [kind]
    report = check(clyoke, *args, *OPAQUE)
    found = {finding["kind"]: finding["message"] for finding in report["findings"]}
    assert found.keys() == {"write-out-of-bounds", "uninitialized"}
    assert "v_next[-1]" in found["write-out-of-bounds"]
    assert "'extra'" in found["uninitialized"]
    assert (report["sample"], report["unit"]) == (16, "steps")


@pytest.mark.parametrize("options", [(), OPAQUE])
@pytest.mark.parametrize("when", [100, 299])
def test_a_stray_write_in_a_late_step(clyoke, when, options):
    shutil.copy(MISTAKES, clyoke.folder)
    slip = f"""
        source = "mistakes.cl"
        run = [{{ kernel = "slip", global = [8], local = [1], args = {{ when = {when} }} }}]
        loop = {{ steps = 300 }}
        buffers.v = {{ role = "state", type = "int", shape = [8], fill = 0, save = true }}
    """
    report = check(clyoke, clyoke.write("slip.toml", slip), *ONE_DEVICE, "--sample", 1000, *options)
    assert [" v[8]" in finding["message"] for finding in report["findings"]] == [True]
    assert when < report["sample"] <= 300
    assert report["sample"] == 300 or not options


@pytest.mark.parametrize(("every", "steps"), [(1, 7), (5, 10)])
def test_a_loop_ends_where_a_run_would(clyoke, every, steps):
    clyoke.write("x.txt", "100\n")
    clyoke.write("known.txt", f"{100 / 2**steps}\n")
    ignored = "--probe", "nothing", "--snapshot-every", 3
    args = job("settle"), "x=x.txt", f"every={every}", "--expect", "known.txt", *ignored
    report = check(clyoke, *args, *ONE_DEVICE)
    assert (report["findings"], report["sample"]) == ([], steps)


@pytest.mark.parametrize("name", ["window", "summary", "reverse", "ring"])
def test_sound_jobs_pass_and_write_nothing(clyoke, name):
    numbers = column_of(range(-50, 50))
    report = check(clyoke, job(name), *ONE_DEVICE, "-o", "out/", stdin=numbers)
    assert (report["findings"], report["notes"]) == ([], [])
    assert not list(clyoke.folder.iterdir())


CUTS = """
kernel void shifted(global const int* x, global int* y) {
  size_t i = get_global_id(0);
  y[i] = x[i] - (i > 0 ? x[i - 1] : 0) + i;
}
kernel void gather(global const int* x, global int* y) {
  y[get_global_id(0)] = x[get_global_id(0)] + x[x[get_global_id(0)]];
}
kernel void scatter(global const int* x, global int* y) {
  y[x[get_global_id(0)]] = get_global_id(0);
}"""


@pytest.mark.parametrize(
    ("kernel", "answer", "whole_at"),
    [
        ("shifted", lambda x: np.diff(x, prepend=0) + np.arange(len(x)), []),
        ("gather", lambda x: x + x[x], ["k.cl:7"]),
        ("scatter", np.argsort, ["k.cl:10"]),
    ],
)
def test_every_way_of_cutting_gives_the_known_answers(clyoke, kernel, answer, whole_at):
    x = np.random.default_rng(5).permutation(3001)
    np.save(clyoke.folder / "y.npy", answer(x).astype("i4"))
    args = clyoke.write("k.cl", CUTS), "--kernel", kernel, "--expect", "y.npy", *ONE_DEVICE
    report = check(clyoke, *args, stdin=column_of(x))
    assert (report["findings"], report["sample"]) == ([], 3001)
    assert re.findall(r"runs whole, because of \S*(k\.cl:\d+)", str(report["notes"])) == whole_at


def test_only_a_sample_of_a_long_pipe_is_run(clyoke):
    numbers = column_of(range(50_000))
    args = MISTAKES, "--kernel", "sound", "shift=1"
    done = clyoke.call("check", *args, stdin=numbers, env=WITH_GPU)
    assert (done.returncode, done.stdout) == (
        0,
        PATTERNS + b"no mistake found in 10007 records on 2 devices\n",
    )


@pytest.mark.parametrize("name", ["y.npy", "y.txt"])
def test_known_answers(clyoke, name):
    def found(values):
        (np.save if name.endswith("npy") else np.savetxt)(clyoke.folder / name, values)
        return findings(clyoke, "sound", "shift=0.5", "--expect", name)

    right = np.arange(RECORDS) + 0.5
    assert found(right) == {}
    assert "has 100 values, but 99 are expected" in found(right[:-1])["expected"]["message"]
    right[63] = 7
    assert "record 63 is 63.5 from the kernel, but 7 is" in found(right)["expected"]["message"]


def test_known_lines(clyoke):
    def found(known):
        args = job("reverse"), *ONE_DEVICE, "--expect", clyoke.write("known.txt", known)
        return check(clyoke, *args, stdin=b"abc\na\tb\nxy\n")["findings"]

    assert found("cba\nb\ta\nyx\n") == []
    assert [finding["record"] for finding in found("cba\nb\ta\nxy\n")] == [2]


def test_known_states_after_every_step(clyoke):
    clyoke.run(job("ring"), "steps=40", *ONE_DEVICE, "-o", "known/")
    for steps, buffers in [(40, []), (41, ["v", "sum"])]:
        report = check(clyoke, job("ring"), f"steps={steps}", *ONE_DEVICE, "--expect", "known/")
        assert [finding["buffer"] for finding in report["findings"]] == buffers


@pytest.mark.parametrize(
    ("args", "stdin", "message"),
    [
        ([], b"", "the input is empty"),
        (["--rtol", "-1"], b"1\n", "--rtol takes a number"),
        (["--sweep", "shift=1,2"], b"1\n", "for resident jobs"),
        (["--expect", "missing.npy"], b"1\n", "missing.npy"),
    ],
)
def test_bad_requests(clyoke, args, stdin, message):
    sound = MISTAKES, "--kernel", "sound", "shift=1"
    done = clyoke.call("check", *sound, *ONE_DEVICE, *args, stdin=stdin)
    assert done.returncode == 2
    assert message in done.stderr.decode()


@needs_oclgrind
@pytest.mark.parametrize(
    ("kernel", "kind", "lines"),
    [
        ("no_halo", "read-out-of-bounds", ["x[i + 1] - x[i]"]),
        ("wild_write", "write-out-of-bounds", ["<< 38"]),
        ("no_barrier", "race", ["shared = 5", "y[i] = shared"]),
    ],
)
def test_deep_gives_the_lines(clyoke, kernel, kind, lines):
    report = check(clyoke, *planted(clyoke, kernel), *ONE_DEVICE, "--deep")
    (finding,) = [it for it in report["findings"] if it["kind"] == kind]
    assert all(line_of(text) in finding["message"] for text in lines)
    assert "Oclgrind as a GPU" in finding["devices"]


@needs_oclgrind
def test_deep_passes_a_sound_kernel_but_not_one_that_it_could_not_run(clyoke):
    args = "check", MISTAKES, "--kernel", "sound", "shift=1", "--deep", *ONE_DEVICE
    with clyoke.write("x.txt", column_of(range(RECORDS))).open() as redirected:
        printed, _ = clyoke.start(*args, stdin=redirected, stdout=subprocess.PIPE).communicate()
    assert (
        printed == PATTERNS + b"no mistake found in 100 records on 1 device, and under Oclgrind\n"
    )
    piped = clyoke.call(*args, stdin=b"1\n2\n")
    assert piped.returncode == 2
    assert b"comes from a pipe" in piped.stderr


def test_deep_says_what_to_install(clyoke):
    done = clyoke.call("check", *planted(clyoke, "no_halo"), "--deep", env={"PATH": "/nowhere"})
    assert done.returncode == 2
    assert b"apt install oclgrind" in done.stderr
