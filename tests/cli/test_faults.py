"""Drivers that fail: a run ends with exactly the right output, or with an error and none."""

import collections
import os
import random
import re
import subprocess
import zlib

import pytest
from conftest import ONE_DEVICE, layer
from jobs import bare, column_of, job

ROWS = [b"x" * (n % 23) for n in range(120)]
VALUES = [(n * 7919) % 1000 for n in range(120)]
# Arguments, input, and the right output.
CASES = {
    "rows": ([job("measure"), "--columns", "size"], b"\n".join(ROWS), column_of(map(len, ROWS))),
    "totals": (
        [job("summary"), "--columns", "sum,high_at"],
        column_of(VALUES),
        f"{sum(VALUES)}\t{VALUES.index(max(VALUES))}\n".encode(),
    ),
}
STATUSES = {-5: "CL_OUT_OF_RESOURCES", -6: "CL_OUT_OF_HOST_MEMORY", -36: "CL_INVALID_COMMAND_QUEUE"}


def attempt(clyoke, case, *options, **settings):
    """The finished process, and what is at the output's name."""
    args, text, _ = CASES[case]
    output = clyoke.folder / "out.tsv"
    output.unlink(missing_ok=True)
    path = clyoke.write("in.txt", text)
    done = clyoke.call("run", *args, path, *options, "-o", output, env=layer(**settings))
    return done, output.read_bytes() if output.exists() else None


def faults(clyoke, case, gpu, *options):
    """For each kind of call that a clean run makes: an early, a middle and a late failure."""
    args, text, _ = CASES[case]
    settings = {"device": 0, "gpu": gpu}
    counts = collections.Counter(clyoke.calls(*args, *options, stdin=text, settings=settings))
    counts["event"] = counts["clEnqueueNDRangeKernel"]
    assert len(counts) > 15
    for call, count in sorted(counts.items()):
        rng = random.Random(zlib.crc32(f"{case} {call}".encode()))
        # How often events are polled depends on timing.
        count = min(count, 60) if call == "clGetEventInfo" else count
        for position in sorted({1, rng.randint(1, count), max(count * 3 // 4, 1)}):
            manner = rng.choice([{}, {"fail_count": 1}, {"context_lost": True}])
            status = rng.choice(list(STATUSES))
            yield (
                settings | manner | {"fail_call": call, "fail_at": position, "fail_status": status}
            )


@pytest.mark.parametrize(("case", "gpu"), [("rows", False), ("totals", True)])
def test_any_call_may_fail_on_one_of_two_devices(clyoke, case, gpu):
    retired = 0
    for fault in faults(clyoke, case, gpu, "--chunk", 8):
        done, output = attempt(clyoke, case, "--device", "all", "--chunk", 8, **fault)
        assert (done.returncode, output) == (0, CASES[case][2]), (fault, done.stderr)
        retired += b"warning: 0:0" in done.stderr
    assert retired > 15


def test_any_call_may_fail_on_the_only_device(clyoke):
    options = [*ONE_DEVICE, "--chunk", 8]
    failed = 0
    for fault in faults(clyoke, "rows", True, *options):
        done, output = attempt(clyoke, "rows", *options, **fault)
        # Some calls, such as those for profiling times, do not matter to the result.
        assert (done.returncode, output) in [(0, CASES["rows"][2]), (1, None)], (fault, done.stderr)
        if done.returncode == 1:
            failed += 1
            assert STATUSES[fault["fail_status"]].encode() in done.stderr, fault
    assert failed > 20


def test_the_last_failure_names_error_device_kernel_and_records(clyoke):
    done, _ = attempt(clyoke, "totals", *ONE_DEVICE, "--chunk", 8, fail_at=3)
    pattern = rb"0:0.*'summarize'.*CL_OUT_OF_RESOURCES.*records \d+ to \d+.*clyoke check"
    assert re.search(pattern, done.stderr)


def test_a_chunk_that_fails_on_two_devices_fails_the_run(clyoke):
    clyoke.env["POCL_DEVICES"] += " " + clyoke.env["POCL_DEVICES"].split()[0]
    done, output = attempt(clyoke, "totals", "--chunk", 1000, fail_at=1, fail_count=2)
    assert (done.returncode, output) == (1, None)
    assert b"failed on two devices" in done.stderr


def test_a_timeout_ends_a_kernel_that_never_does(clyoke):
    done, output = attempt(clyoke, "totals", *ONE_DEVICE, "--timeout", 0.3, hang_at=1)
    assert (done.returncode, output) == (1, None)
    assert b"timeout of 0.3 s" in done.stderr


@pytest.mark.parametrize("memory", [900_000, 200_000])
def test_refused_memory_leads_to_smaller_chunks(clyoke, memory):
    lines = b"0123456789\n" * 400_000
    path = clyoke.write("in.log", lines)
    env = layer(gpu=True, total_memory=memory, no_pinning=True)
    output, report = clyoke.report(*CASES["rows"][0], path, *ONE_DEVICE, env=env)
    assert output == b"10\n" * 400_000
    assert "smaller chunks" in report["devices"][0]["note"]


def test_memory_that_is_refused_for_a_moment_does_not_end_the_run(clyoke):
    fault = {"fail_call": "clCreateBuffer", "fail_at": 1, "fail_count": 15, "fail_status": -4}
    done, output = attempt(clyoke, "rows", *ONE_DEVICE, **fault)
    assert (done.returncode, output) == (0, CASES["rows"][2]), done.stderr


def test_a_line_that_never_fits_ends_the_run_although_others_do(clyoke):
    path = clyoke.write("in.log", b"x" * 1_000_000 + b"\n" + b"0123456789\n" * 400_000)
    env = layer(gpu=True, total_memory=900_000, no_pinning=True)
    message = clyoke.error(*CASES["rows"][0], path, *ONE_DEVICE, env=env, status=1)
    assert "CL_MEM_OBJECT_ALLOCATION_FAILURE" in message
    assert "at bytes 0 to" in message


def test_a_kernel_that_crashes_the_driver_gets_advice(clyoke):
    kernel = "kernel void wild(global const long* x, global long* y) { y[x[0]] = 1; }"
    args = [clyoke.write("wild.cl", kernel), *ONE_DEVICE, "-o", "out.txt", "--unchecked"]
    assert "clyoke check" in clyoke.error(*args, stdin=b"1000000000000000\n", status=1)
    assert not (clyoke.folder / "out.txt").exists()


def test_a_rewritten_kernel_fails_under_its_own_name_and_goes_on_elsewhere(clyoke):
    path = clyoke.write("x.txt", column_of(range(1, 900)))
    args = *bare("subtract_previous"), path, "--chunk", 100
    done = clyoke.call("run", *args, env=layer(fail_at=1, fail_count=1))
    assert (done.returncode, done.stdout) == (0, b"1\n" * 899)
    assert b"kernel 'subtract_previous' failed" in done.stderr


def test_queues_that_are_always_refused_end_the_run(clyoke):
    fault = {"fail_call": "clCreateCommandQueue", "fail_at": 1, "fail_status": -6}
    path = clyoke.write("in.log", b"0123456789\n" * 100_000)
    message = clyoke.error(*CASES["rows"][0], path, *ONE_DEVICE, env=layer(**fault), status=1)
    assert "CL_OUT_OF_HOST_MEMORY" in message


COUNTER = """
    source = "count.cl"
    run = [{ kernel = "add", global = [2] }]
    loop = { steps = 40 }
    buffers.v = { role = "state", type = "int", shape = [2], fill = 0, save = true }
"""


def counter(clyoke):
    clyoke.write("count.cl", "kernel void add(global int* v) { v[get_global_id(0)] += 1; }")
    return clyoke.write("count.toml", COUNTER)


@pytest.mark.parametrize("launch", [1, 17, 40])
def test_a_step_that_fails_before_others_that_succeed_is_not_lost(clyoke, launch):
    fault = {"device": 0, "fail_call": "event", "fail_at": launch, "fail_count": 1}
    message = clyoke.error(counter(clyoke), *ONE_DEVICE, env=layer(**fault), status=1)
    assert "kernel 'add'" in message
    assert clyoke.run(counter(clyoke), "--device", "all", env=layer(**fault)) == b"40\n40\n"


def test_a_setup_kernel_that_fails_ends_the_run(clyoke):
    env = layer(fail_call="event", fail_at=1, fail_count=1)
    message = clyoke.error("xor", "key=1", *ONE_DEVICE, stdin=b"abc", env=env, status=1)
    assert "kernel 'repeat_key'" in message


def test_a_reset_that_only_a_wait_reports_ends_the_run(clyoke):
    done, output = attempt(clyoke, "totals", *ONE_DEVICE, "--chunk", 8, gpu=True, reset_at=3)
    assert (done.returncode, output) == (1, None)
    assert b"CL_OUT_OF_RESOURCES" in done.stderr
    env = layer(gpu=True, reset_at=5)
    assert "CL_OUT_OF_RESOURCES" in clyoke.error(counter(clyoke), *ONE_DEVICE, env=env, status=1)


@pytest.mark.parametrize("parallel", [1, 3])
def test_a_kernel_that_timed_out_does_not_hang_later_runs(clyoke, parallel):
    endless = "volatile int k = x[get_global_id(0)]; while (k > 0) {} y[0] = k;"
    copy = "y[get_global_id(0)] = x[get_global_id(0)];"
    for name, body in {"endless": endless, "copy": copy}.items():
        clyoke.write(f"{name}.cl", f"kernel void k(global const int* x, global int* y) {{{body}}}")
    clyoke.write("x.txt", column_of(range(1, 1000)))
    # The pipe keeps the second line waiting until the first has the device.
    os.mkfifo(clyoke.folder / "late.txt")
    clyoke.write("runs.txt", "endless.cl x.txt --timeout 1\ncopy.cl late.txt\n")
    args = ["batch", "runs.txt", "--parallel", parallel, *ONE_DEVICE, "--cpu-threads", 1]
    env = {"POCL_MAX_PTHREAD_COUNT": "1"}
    with clyoke.start(*args, env=env, stderr=subprocess.PIPE) as batch:
        try:
            assert b"timeout of 1 s" in batch.stderr.readline()
            clyoke.write("late.txt", "1\n")
            assert batch.wait(timeout=60) == 1
            assert b"timed out still runs" in batch.stderr.read()
        finally:
            batch.kill()
