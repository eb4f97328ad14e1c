"""`clyoke bench` and `--trace`. No test here depends on how fast the machine is."""

import collections
import itertools
import json
import subprocess
from pathlib import Path

import pytest
from conftest import ONE_DEVICE, WITH_GPU, layer
from jobs import SCALE, job

MEASURE = [job("measure"), "--columns", "size"]
LINES = b"abc\n" * 200


def bench(clyoke, *args, **options):
    done = clyoke.call("bench", *args, "--repeats", 2, "--json", **options)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def test_each_device_is_timed_alone_and_then_all(clyoke):
    result = bench(clyoke, *MEASURE, clyoke.write("a b.log", LINES), "--chunk", 10)
    first, second, together = result["runs"]
    assert [row["devices"] for row in result["runs"]] == ["0:0", "0:1", "together"]
    assert (first["shares"], second["shares"]) == ({"0:0": 1}, {"0:1": 1})
    assert sum(together["shares"].values()) == pytest.approx(1)
    assert result["records"] == 200
    assert result["efficiency"] == pytest.approx(
        together["rate"] / (first["rate"] + second["rate"])
    )
    total = together["total_s"]
    assert together["repeats"] == 2
    assert 0 < together["compile_s"] < total["median"]
    assert total["min"] <= total["median"] <= total["max"]


def test_a_loop_with_results_of_unequal_length_needs_no_output(clyoke):
    result = bench(clyoke, "fiber-tissue", "nx=16", "ny=16", "steps=3", *ONE_DEVICE)
    assert result["runs"][0]["repeats"] == 2


def test_the_table_ends_with_a_sentence_and_a_pipe_runs_once(clyoke):
    done = clyoke.call("bench", *MEASURE, stdin=LINES)
    assert b"only once" in done.stderr
    lines = done.stdout.decode().splitlines()
    assert lines[2].split()[:2] == ["together", "1"]
    assert " this run: " in lines[-1]


def test_the_timing_process_keeps_no_driver_loaded(clyoke):
    pipe = subprocess.PIPE
    with clyoke.start("bench", *MEASURE, stdin=pipe, stdout=pipe, stderr=pipe) as timer:
        # More than a pipe holds, so the timed run is reading by the time that this returns.
        timer.stdin.write(LINES * 4000)
        libraries = Path(f"/proc/{timer.pid}/maps").read_text()
        timer.communicate()
    assert timer.returncode == 0
    assert "libOpenCL" in libraries
    assert "libpocl" not in libraries


def test_a_pipe_runs_once_behind_a_table_that_is_named(clyoke):
    clyoke.write("k.cl", SCALE.read_text())
    path = clyoke.write(
        "job.toml",
        """format = 1
        source = "k.cl"
        params.factor = { default = 2 }
        buffers.spare = { role = "table", type = "int", default = [1] }
        buffers.x = { role = "input", type = "float" }
        buffers.y = { role = "output", type = "float" }
        run = [{ kernel = "scale", global = ["count"] }]""",
    )
    result = bench(clyoke, path, "spare=1,2", *ONE_DEVICE, stdin=b"1\n2\n3\n")
    assert (result["records"], result["runs"][0]["repeats"]) == (3, 1)


def test_each_run_reads_a_redirected_file_from_where_it_stood(clyoke):
    args = "bench", *MEASURE, *ONE_DEVICE, "--repeats", 2, "--json"
    with clyoke.write("a.log", LINES).open("rb", buffering=0) as file:
        file.read(40)
        result = json.loads(
            clyoke.start(*args, stdin=file, stdout=subprocess.PIPE).communicate()[0]
        )
    assert (result["records"], result["runs"][0]["repeats"]) == (190, 2)


def test_a_resident_job_needs_no_input_and_a_failing_device_is_named(clyoke):
    env = layer(device=1, fail_call="clCreateContext", fail_at=1)
    result = bench(clyoke, job("ring"), "--columns", "sum", env=env)
    assert [row["repeats"] for row in result["runs"]] == [2, 0, 2]
    assert "clCreateContext" in result["runs"][1]["error"]


def test_a_bad_run_gives_its_own_message(clyoke):
    done = clyoke.call("bench", SCALE, "absent.npy", "factor=1")
    assert (done.returncode, done.stderr.count(b"absent.npy")) == (2, 1)


def traced(clyoke, *args, **options):
    """The spans by process and row, and the report."""
    _, report = clyoke.report(*args, "--trace", "trace.json", **options)
    events = json.loads((clyoke.folder / "trace.json").read_text())["traceEvents"]
    rows = collections.defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            rows[event["pid"], event["tid"]].append(event)
    for row in rows.values():
        assert all(a["ts"] + a["dur"] <= b["ts"] + 0.002 for a, b in itertools.pairwise(row))
    return [span for row in rows.values() for span in row], report


def test_a_trace_has_every_step_of_every_chunk(clyoke):
    # Clearing the record of a failed check would be an upload, even on a CPU.
    args = *MEASURE, "--chunk", 10, "--unchecked"
    spans, report = traced(clyoke, *args, stdin=LINES, env=WITH_GPU)
    kinds = collections.Counter((span["pid"], span["cat"]) for span in spans)
    for process, device in enumerate(report["devices"], 1):
        assert kinds[process, "kernel"] >= device["chunks"] > 0
        assert kinds[process, "read"] >= device["chunks"]
    assert kinds[2, "download"] >= report["devices"][1]["chunks"]
    assert kinds[2, "upload"] > kinds[1, "upload"] == 0
    assert kinds[0, "write"] >= 20
    first = {
        kind: min(s["ts"] for s in spans if s["cat"] == kind) for kind in ("kernel", "compile")
    }
    assert first["compile"] < first["kernel"] < report["wall_s"] * 1e6


def test_a_trace_has_each_launch_of_a_loop(clyoke):
    spans, _ = traced(clyoke, job("ring"), "--columns", "sum", "steps=7", "--device", "0:0")
    assert sum("turn" in span["name"] for span in spans) == 7


def test_a_trace_does_not_replace_the_report(clyoke):
    assert "would replace" in clyoke.error(*MEASURE, "--report", "a", "--trace", "./a")


def test_bench_does_not_apply_a_job_to_its_own_results(clyoke):
    path = clyoke.write("x.txt", "1\n")
    assert clyoke.call("bench", SCALE, "x.txt", "factor=2", "-o", "./x.txt").returncode == 2
    assert path.read_text() == "1\n"


def test_bench_does_not_replace_its_input_through_a_folder(clyoke):
    path = clyoke.write("y.csv", "1\n")
    into_folder = ("-o", "./", "--output-format", "csv")
    refused = clyoke.call("bench", SCALE, "y.csv", "factor=2", *into_folder)
    assert (refused.returncode, path.read_text()) == (2, "1\n")
