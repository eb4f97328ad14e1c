"""Resident jobs against NumPy: loops, watching them, sweeps and refusals."""

import itertools
import os
import re
import struct
import time
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from conftest import WITH_GPU, layer
from jobs import FOLDER, job, text_of

RING = job("ring")
SETTLE = job("settle")
START = np.array([[3, 1000, 0], [8, 40, 1]], np.float32)


def ring(steps, factor=3, rows=3, v=None):
    """The states of ring.toml, from its first to its last."""
    if v is None:
        v = np.ones((rows, 4), np.uint32)
        v[1, 2], v[0, 0] = 7, 5
    states = [v]
    for step in range(steps):
        v = np.uint32(factor) * np.roll(v, -1, axis=1) + v + np.uint32(2 * step + 1)
        states.append(v)
    return states


def assert_saved(clyoke, name, expected):
    np.testing.assert_array_equal(np.load(clyoke.folder / name), expected, strict=True)


def variant(clyoke, original, old, new):
    text = original.read_text().replace("resident.cl", str(FOLDER / "resident.cl"))
    assert old in text
    return clyoke.write("variant.toml", text.replace(old, new))


@pytest.fixture
def start(clyoke):
    np.save(clyoke.folder / "start.npy", START)
    return "start.npy"


@pytest.mark.parametrize(("steps", "device"), [(0, "all"), (1, "cpu"), (6, "gpu"), (701, "all")])
def test_a_loop_with_set_swap_step_and_finish(clyoke, steps, device):
    args = [RING, f"steps={steps}", "--device", device, "-o", "out/"]
    _, report = clyoke.report(*args, env=WITH_GPU)
    expected = ring(steps)[-1]
    assert_saved(clyoke, "out/v.npy", expected)
    assert np.load(clyoke.folder / "out/sum.npy").item() == expected.sum(dtype=np.uint64)
    assert sorted(os.listdir(clyoke.folder / "out")) == ["sum.npy", "v.npy"]
    assert (report["steps"], report["records"]) == (steps, 1)


@pytest.mark.parametrize(("every", "last"), [(1, 10), (4, 12), (10, 10), (64, 64), (500, 100)])
def test_until_is_tested_every_so_many_steps_and_at_the_end(clyoke, start, every, last):
    _, report = clyoke.report(SETTLE, start, f"every={every}", "-o", "x.npy")
    assert (report["steps"], report["converged"]) == (last, True)
    assert_saved(clyoke, "x.npy", START * np.float32(0.5**last))


@pytest.mark.parametrize(("strict", "status"), [("true", 1), ("false", 0)])
def test_running_out_of_steps_saves_the_state(clyoke, start, strict, status):
    done = clyoke.call("run", SETTLE, start, "steps=9", f"strict={strict}", "-o", "x.npy")
    assert done.returncode == status
    assert (b"'largest < 1' did not hold within 9 steps (largest = " in done.stderr) == (
        status == 1
    )
    assert_saved(clyoke, "x.npy", START / 512)


@pytest.mark.parametrize("name", ["v.npy", "v.csv", "v.bin"])
def test_a_file_replaces_the_fill_of_a_state(clyoke, name):
    v = np.arange(12, dtype=np.uint32).reshape(3, 4)
    np.save(clyoke.folder / "v.npy", v.astype(">i8"))
    np.savetxt(clyoke.folder / "v.csv", v, "%d", ",")
    v.tofile(clyoke.folder / "v.bin")
    assert clyoke.run(RING, f"v={name}", "--columns", "v") == text_of(ring(5, v=v)[-1])


def test_probes_give_a_row_for_each_step(clyoke):
    args = [RING, "steps=700", "--probe", "v[1,2]", "--probe", "v[2, 0]"]
    rows = [(step, v[1, 2], v[2, 0]) for step, v in enumerate(ring(700))][1:]
    assert clyoke.run(*args, env=WITH_GPU) == text_of(rows)
    clyoke.run(*args, "-o", "out/")
    header = ("step", "v[1,2]", "v[2,0]")
    assert (clyoke.folder / "out/probes.tsv").read_bytes() == text_of([header, *rows])
    assert_saved(clyoke, "out/v.npy", ring(700)[-1])


def test_snapshots_are_numbered_by_step(clyoke):
    clyoke.run(RING, "steps=11", "--snapshot-every", 3, "-o", "v=v.npy", env=WITH_GPU)
    states = ring(11)
    expected = {f"v-{step:02}.npy": states[step] for step in (3, 6, 9)} | {"v.npy": states[11]}
    assert sorted(os.listdir(clyoke.folder)) == sorted(expected)
    for name, state in expected.items():
        assert_saved(clyoke, name, state)


def top_row_of(png):
    """The size of an 8-bit RGB picture, and its first row of pixels."""
    assert png[:8] + png[12:16] == b"\x89PNG\r\n\x1a\nIHDR"
    width, height, depth, colour = struct.unpack(">IIBB", png[16:26])
    assert (depth, colour) == (8, 2)
    data = zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :])
    assert len(data) == height * (1 + 3 * width)
    # The filter that stores each pixel as its difference from the one before.
    assert data[0] == 1
    row = np.frombuffer(data, np.uint8, 3 * width, 1).reshape(width, 3)
    return (height, width), row.cumsum(axis=0, dtype=np.uint8)


def test_a_picture_is_brighter_where_values_are_higher(clyoke):
    values = np.random.default_rng(1).permutation(16).reshape(2, 8)
    np.save(clyoke.folder / "x.npy", values)
    clyoke.run(SETTLE, "x.npy", "-o", "x=x.png")
    size, pixels = top_row_of((clyoke.folder / "x.png").read_bytes())
    assert size == (128, 512)
    brightness = pixels[::64] @ [0.3, 0.59, 0.11]
    assert list(brightness.argsort()) == list(values[0].argsort())


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinite")])
def test_a_result_that_is_not_finite_is_reported_with_its_place(clyoke, value, word):
    x = START.copy()
    x[1, 1:] = value
    np.save(clyoke.folder / "x.npy", x)
    _, report = clyoke.report(SETTLE, "x.npy", "-o", "out.npy")
    assert report["warnings"] == [f"x[1,1] is {word}; 2 of its 6 values are not finite"]
    assert_saved(clyoke, "out.npy", x / 1024)


def test_the_members_of_a_sweep_equal_single_runs(clyoke):
    grid = ["--sweep", "factor=1:7:4", "--sweep", "rows=2,5,3"]
    args = [RING, "steps=40", *grid, "--chunk", 1, "-o", "out/"]
    _, report = clyoke.report(*args, env=WITH_GPU)
    members = [
        (f"{number:02}", *values)
        for number, values in enumerate(itertools.product([1, 3, 5, 7], [2, 5, 3]))
    ]
    listed = (clyoke.folder / "out/members.tsv").read_bytes()
    assert listed == text_of([("member", "factor", "rows"), *members])
    for name, factor, rows in members:
        assert_saved(clyoke, f"out/{name}/v.npy", ring(40, factor, rows)[-1])
    assert sum(device["records"] for device in report["devices"]) == report["records"] == 12

    clyoke.run(RING, "steps=40", "factor=5", "rows=5", "-o", "alone/")
    for name in ("v.npy", "sum.npy"):
        alone, member = (clyoke.folder / folder / name for folder in ("alone", "out/07"))
        assert alone.read_bytes() == member.read_bytes()


def test_a_member_that_does_not_converge_is_named(clyoke, start):
    message = clyoke.error(SETTLE, start, "--sweep", "steps=20,3,30", "-o", "out/", status=1)
    assert "member 1: " in message
    for member, steps in enumerate([10, 3, 10]):
        assert_saved(clyoke, f"out/{member}/x.npy", START / 2**steps)


def test_a_single_run_does_not_wait_for_a_slow_device(clyoke):
    env = layer(device=0, slow=1_000_000)
    output, report = clyoke.report(RING, "steps=500", "--columns", "v", env=env)
    assert output == text_of(ring(500)[-1])
    assert [device["records"] for device in report["devices"]] == [0, 1]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ([RING, "rows=1e12"], ["'v'", "16000000000000 bytes"]),
        ([RING, "rows=1"], ["'v'", "[1,2]", "(1, 4)"]),
        ([RING, "rows=2.5"], ["2.5"]),
        ([RING, "v=start.npy"], ["start.npy", "(2, 3)", "(3, 4)"]),
        ([RING, "--sweep", "rows=3,1e12"], ["member 1", "16000000000000 bytes"]),
        ([RING, "--sweep", "rows=1:2"], ["from:to:count"]),
        ([RING, "--sweep", "rows=2:9:1000", "--sweep", "factor=1:9:1000"], ["1000000", "limit"]),
        ([RING, "--probe", "v[3,0]"], ["v[3,0]", "(3, 4)"]),
        ([RING, "--probe", "w[0,0]"], ["no state 'w'"]),
        ([SETTLE, "start.npy", "every=0"], ["check_every"]),
        (["pagerank", "edges.txt"], ["edges.txt, line 3"]),
    ],
)
def test_refusals_come_before_any_step(clyoke, start, args, words):
    clyoke.write("edges.txt", "1 2\n2 3\n3 x\n")
    log = clyoke.write("calls.log", "")
    message = clyoke.error(*args, "-o", "out/", env=layer(log=log))
    assert [word for word in words if word not in message] == [], message
    assert "clEnqueueNDRangeKernel" not in log.read_text()
    assert not (clyoke.folder / "out").exists()


def test_swapped_buffers_must_be_of_one_size(clyoke):
    path = variant(clyoke, RING, '["rows", 4], fill = 0', '["rows", 5], fill = 0')
    assert "48 and 60 bytes" in clyoke.error(path, "-o", "out/")


def test_steps_need_no_transfers_and_few_waits(clyoke):
    steps = 4000
    args = [RING, f"steps={steps}", "--device", "gpu", "-o", "out/"]
    calls = clyoke.calls(*args, settings={"device": 1, "gpu": True, "lazy": True})
    launches = [place for place, name in enumerate(calls) if name == "clEnqueueNDRangeKernel"]
    assert len(launches) == steps + 1
    between = Counter(calls[launches[0] : launches[-1]])
    transfers = [f"clEnqueue{kind}Buffer" for kind in ("Read", "Write", "Copy", "Fill")]
    assert [between[name] for name in transfers] == [0, 0, 0, 0]
    # Pinning memory for the results takes a mapping for each.
    assert between["clEnqueueMapBuffer"] <= 2
    assert 0 < between["clWaitForEvents"] + between["clFinish"] < steps / 100
    assert_saved(clyoke, "out/v.npy", ring(steps)[-1])


@pytest.mark.parametrize("fuse", ["never", "always"])
def test_memory_does_not_grow_with_the_steps(clyoke, fuse):
    # By default, timing decides which of the runs compiles the fused kernel.
    clyoke.env["CLYOKE_FUSE"] = fuse

    def peak_kib(steps):
        # Sampled, since a child's reported peak starts from its parent's.
        process = clyoke.start("run", RING, f"steps={steps}", "--device", "0:0", "-o", "out/")
        peak = 0
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *map(int, re.findall(r"VmRSS:\s*(\d+)", status))])
            time.sleep(0.01)
        assert process.returncode == 0
        return peak

    # The first run compiles, which takes memory.
    _, short, long = map(peak_kib, [1, 20_000, 200_000])
    assert 0 < long < short + 4096


def test_a_timeout_ends_a_step_that_never_does(clyoke):
    args = [RING, "--timeout", 0.3, "--device", "0:0", "-o", "out/"]
    assert "timeout of 0.3 s" in clyoke.error(*args, status=1, env=layer(hang_at=3))
    assert not (clyoke.folder / "out").exists()


@pytest.mark.skipif("TEST_DRIVER" in os.environ, reason="only PoCL shows three devices")
def test_a_member_that_fails_on_two_of_three_devices_fails_the_run(clyoke):
    clyoke.env["POCL_DEVICES"] += " " + clyoke.env["POCL_DEVICES"].split()[0]
    failing = layer(fail_call="clEnqueueNDRangeKernel", fail_at=1)
    assert "failed on two devices" in clyoke.error(RING, "-o", "out/", status=1, env=failing)


def test_a_file_starts_the_saved_half_of_a_swapped_pair(clyoke):
    clyoke.write(
        "k.cl",
        """kernel void k(global const int* u, global int* spare) {
          spare[get_global_id(0)] = u[get_global_id(0)] + 1;
        }""",
    )
    clyoke.write(
        "job.toml",
        """source = "k.cl"
        buffers.u = { role = "state", type = "int", shape = [3], fill = 0, save = true }
        buffers.spare = { role = "state", like = "u" }
        run = [{ kernel = "k", global = 3 }]
        loop = { steps = 5, swap = [["u", "spare"]] }""",
    )
    assert clyoke.run("job.toml", clyoke.write("u.txt", "10\n20\n30\n")) == b"15\n25\n35\n"
