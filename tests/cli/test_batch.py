"""Many runs in one process."""

import json
import signal
import subprocess
import time

import pytest
from conftest import ONE_DEVICE, layer
from jobs import COMMAS, KERNELS, SCALE, column_of, job
from journals import wait_for_progress


def batch(clyoke, lines, *options):
    return clyoke.call("batch", clyoke.write("runs.txt", "\n".join(lines)), *options)


def test_each_line_gives_what_its_run_would(clyoke):
    clyoke.write("x.txt", column_of(range(3000)))
    lines = [
        f"'{SCALE}' x.txt factor={n} -o y{n}.txt --share {n} --chunk 500" for n in range(1, 21)
    ]
    assert batch(clyoke, lines, "--parallel", 6).returncode == 0
    for n in range(1, 21):
        assert (clyoke.folder / f"y{n}.txt").read_bytes() == column_of(range(0, 3000 * n, n))


def test_printed_results_keep_the_order_of_the_lines(clyoke):
    clyoke.write("long.txt", column_of(range(9000)))
    clyoke.write("short.txt", "7\n")
    text = f"'{SCALE}' long.txt factor=1 --chunk 50\n'{SCALE}' short.txt factor=2\n"
    done = clyoke.call("batch", "-", stdin=text.encode())
    assert (done.returncode, done.stdout) == (0, column_of([*range(9000), 14]))


def test_a_failed_line_is_named_and_the_rest_finish(clyoke):
    clyoke.write("x.txt", "1\n")
    clyoke.write("broken.cl", "kernel void broken(global int* y) { y[0] = z; }")
    good = f"'{SCALE}' x.txt factor=3"
    lines = [good, "broken.cl x.txt", "", f"'{SCALE}' absent.txt factor=1", "'open", good]
    done = batch(clyoke, [*lines, good + " --cpu-threads 1", f"'{SCALE}' factor=1"])
    assert (done.returncode, done.stdout) == (2, b"3\n3\n")
    message = done.stderr.decode()
    assert [n for n in range(1, 9) if f"clyoke: line {n}:" in message] == [2, 4, 5, 7, 8]
    assert "absent.txt" in message


def test_lines_as_people_save_them_and_no_shell(clyoke):
    name = 'a "b" $(touch c);*.log'
    clyoke.write(name, "1,2,3\n")
    quoted = [f"'{name}'", r'"a \"b\" \$(touch c);*.log"', r"a\ \"b\"\ $(touch\ c);*.log"]
    starts = ["", "run ", "\tclyoke run "]
    lines = [
        f"{start}'{COMMAS}' {word} # two\r" for start, word in zip(starts, quoted, strict=True)
    ]
    done = batch(clyoke, ["\ufeff# a title\r", "\r", *lines])
    assert (done.returncode, done.stdout) == (0, b"2\n2\n2\n")
    assert not (clyoke.folder / "c").exists()


def test_a_line_picks_its_devices_and_keeps_a_report(clyoke):
    clyoke.write("x.txt", "1\n2\n")
    done = batch(clyoke, [f"'{SCALE}' x.txt factor=2 --device 0:1 --report r.json"])
    assert done.stdout == b"2\n4\n"
    devices = json.loads((clyoke.folder / "r.json").read_text())["devices"]
    assert [(device["id"], device["records"]) for device in devices] == [("0:1", 2)]


def test_a_file_that_is_no_batch_is_refused(clyoke):
    assert b"absent" in clyoke.call("batch", "absent").stderr
    done = clyoke.call("batch", clyoke.write("wide.txt", "nearest".encode("utf-16")))
    assert done.returncode == 2
    assert b"UTF-8" in done.stderr


def test_a_short_line_ends_beside_an_endless_one_and_a_signal_stops_that(clyoke):
    clyoke.write("x.txt", "1\n")
    endless = f"'{job('ring')}' steps=1000000000000 -o v=v.npy"
    clyoke.write("runs.txt", f"{endless}\n'{SCALE}' x.txt factor=5 -o y.txt\n")
    with clyoke.start("batch", "runs.txt", stderr=subprocess.DEVNULL) as process:
        while not (clyoke.folder / "y.txt").exists() and process.poll() is None:
            time.sleep(0.02)
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    assert (clyoke.folder / "y.txt").read_text() == "5\n"
    assert not (clyoke.folder / "v.npy").exists()


def test_a_stopped_batch_says_which_lines_can_go_on(clyoke):
    endless = f"'{job('ring')}' steps=1000000000000 -o v=v.npy --checkpoint-every 0.001"
    clyoke.write("runs.txt", f"# the first line\n{endless}\n")
    with clyoke.start("batch", "runs.txt", *ONE_DEVICE, stderr=subprocess.PIPE) as process:
        try:
            wait_for_progress(process, clyoke.folder / "v.npy.clyoke-journal")
        finally:
            process.terminate()
        assert b"add --resume to line 2" in process.stderr.read()


def test_a_sample_of_zeros_vouches_for_no_later_line(clyoke):
    clyoke.write("zeros.txt", column_of([0] * 900))
    clyoke.write("x.txt", column_of(range(900)))
    lines = [
        f"'{KERNELS}' --kernel subtract_previous {name}.txt -o y.txt" for name in ("zeros", "x")
    ]
    done = batch(clyoke, lines, "--parallel", 1)
    assert b"line 2: the kernel's results depend on how the input is cut" in done.stderr


@pytest.mark.parametrize("call", ["clBuildProgram", "clEnqueueNDRangeKernel"])
def test_a_lost_device_is_opened_again_for_the_next_line(clyoke, call):
    clyoke.write("x.txt", "1\n2\n")
    path = clyoke.write("runs.txt", f"'{SCALE}' x.txt factor=2\n" * 2)
    env = layer(fail_call=call, fail_at=1, context_lost=True)
    done = clyoke.call("batch", path, "--parallel", 1, *ONE_DEVICE, env=env)
    assert (done.returncode, done.stdout) == (1, b"2\n4\n")
    assert b"line 1:" in done.stderr
