"""`clyoke tune`, and how `run` uses what it keeps."""

import json
import re
import shutil
from pathlib import Path

import pytest
from conftest import ONE_DEVICE, WITH_GPU, Clyoke, layer
from jobs import FOLDER, bare, column_of, job

TUNABLE = job("tunable")
NUMBERS = column_of(range(1024))


@pytest.fixture
def clyoke(tmp_path, two_devices):
    return Clyoke(tmp_path, two_devices | {"CLYOKE_CACHE": str(tmp_path / "cache")})


def tune(clyoke, *args, budget=600, **options):
    done = clyoke.call("tune", *args, "--budget", budget, "--json", stdin=NUMBERS, **options)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)["devices"]


def mode_of_a_run(clyoke, *args, source=TUNABLE, **options):
    """The kernel prints the value that it was built with."""
    done = clyoke.call("run", source, *ONE_DEVICE, *args, stdin=b"1\n2\n", **options)
    assert (done.returncode, done.stdout) == (0, b"3\n6\n"), done.stderr.decode()
    return int(done.stderr.split(b"mode ")[1].split()[0])


def test_the_fastest_sound_candidate_wins(clyoke):
    # The two devices are alike, so one stands for both.
    (tuning,) = tune(clyoke, TUNABLE)
    dropped = {it["values"]["MODE"]: it["why_dropped"] for it in tuning["candidates"]}
    assert dropped.keys() == {1, 2, 3, 4, 6}
    assert dropped[1] == dropped[2] == ""
    assert "changes the result: 'y' at record 9 is 28 here, but 27" in dropped[3]
    assert "this mode does not build" in dropped[4]
    assert "cut in another way" in dropped[6]
    assert (tuning["winner"]["values"], tuning["complete"]) == ({"MODE": 2}, True)


def test_run_uses_the_winner_for_that_source_and_device_only(clyoke):
    assert mode_of_a_run(clyoke) == 1
    printed = clyoke.call("tune", TUNABLE, "--budget", 600, stdin=NUMBERS).stdout.decode()
    assert " ms  MODE=1\n" in printed
    assert "dropped  MODE=3: changes the result" in printed
    assert "times as fast as the default" in printed
    assert mode_of_a_run(clyoke) == 2
    assert mode_of_a_run(clyoke, "MODE=1") == 1
    assert mode_of_a_run(clyoke, env=layer(gpu=True)) == 1
    clyoke.write("tunable.cl", (FOLDER / "tunable.cl").read_text() + "// changed\n")
    assert mode_of_a_run(clyoke, source=shutil.copy(TUNABLE, clyoke.folder)) == 1


def test_a_damaged_cache_gives_the_defaults(clyoke):
    kept = Path(tune(clyoke, TUNABLE)[0]["kept_in"])
    whole = kept.read_bytes()
    for damaged in [b"", whole[:-5], whole.replace(b"MODE 2", b"MODE 3"), bytes(range(256)) * 999]:
        assert damaged != whole
        kept.write_bytes(damaged)
        assert mode_of_a_run(clyoke) == 1
    kept.unlink()
    kept.mkdir()
    assert mode_of_a_run(clyoke) == 1


def test_a_cache_that_cannot_be_written_stops_nothing(clyoke):
    # Unlike a folder without write permission, this also stops root.
    unwritable = {"CLYOKE_CACHE": str(clyoke.write("file", "") / "cache")}
    (tuning,) = tune(clyoke, TUNABLE, env=unwritable)
    assert (tuning["winner"]["values"], tuning["kept_in"]) == ({"MODE": 2}, "")
    assert "not kept" in tuning["notes"][-1]
    assert mode_of_a_run(clyoke, env=unwritable) == 1


def test_a_spent_budget_leaves_the_default(clyoke):
    (tuning,) = tune(clyoke, TUNABLE, budget=1e-9)
    assert [it["values"] for it in tuning["candidates"]] == [{"MODE": 1}]
    assert (tuning["winner"]["values"], tuning["complete"]) == ({"MODE": 1}, False)


def test_the_search_outlives_a_default_that_loses_the_context(clyoke):
    once = layer(fail_call="clEnqueueNDRangeKernel", fail_at=1, context_lost=True)
    (tuning,) = tune(clyoke, TUNABLE, *ONE_DEVICE, env=once)
    assert "CL_OUT_OF_RESOURCES" in tuning["candidates"][0]["why_dropped"]
    assert tuning["winner"]["values"] == {"MODE": 2}


def test_with_no_values_the_work_group_size_is_tuned(clyoke):
    cpu, gpu = tune(clyoke, *bare("copy"), env=WITH_GPU)
    assert {it["values"]["local"] for it in cpu["candidates"]} == {0, 1, 16, 64, 256, 1024}
    timed = {it["values"]["local"] for it in gpu["candidates"] if it["seconds"]}
    assert timed == {0, 32, 64, 128, 256, 512, 1024}
    assert cpu["kept_in"] != gpu["kept_in"]
    # No tuned size divides this input.
    numbers = column_of(range(3001))
    assert clyoke.run(*bare("copy"), "--chunk", 2048, stdin=numbers, env=WITH_GPU) == numbers


REACH = """
kernel void k(global const int* x, global int* y, int n) {
  int i = get_global_id(0);
  if (i < n) y[i] = min(x[i], x[min(i + REACH, n - 1)]);
}"""
REACH_JOB = """
run = [{ kernel = "k", args = { n = "count" } }]
tune.REACH = { values = [1, 2, 8], cpu = 2, gpu = 2 }
buffers = { x = { role = "input", type = "int" }, y = { role = "output", type = "int" } }
"""


def test_a_value_that_needs_a_wider_halo_is_dropped(clyoke):
    clyoke.write("reach.cl", REACH)
    path = clyoke.write("job.toml", REACH_JOB)
    (tuning,) = tune(clyoke, path)
    dropped = {it["values"]["REACH"]: it["why_dropped"] for it in tuning["candidates"]}
    assert dropped[1] == dropped[2] == ""
    assert "cut in another way" in dropped[8]
    assert clyoke.run(path, "REACH=8", "--chunk", 100, stdin=NUMBERS) == NUMBERS


@pytest.mark.parametrize(
    ("arguments", "body", "timed"),
    [
        (", uint count", "if (i < count) y[i] = x[i];", {16, 48, 256}),
        (", uint count", "if (i < count) y[i] = max(x[i], x[i - (i > 0)]);", {16, 48, 256}),
        # A wider group would not divide every input that the default does.
        ("", "y[i] = x[i];", {16}),
    ],
)
def test_a_tuned_group_may_be_wider_than_the_default(clyoke, arguments, body, timed):
    head = f"kernel void k(global const int* x, global int* y{arguments})"
    clyoke.write("k.cl", f"{head} {{ size_t i = get_global_id(0); {body} }}")
    text = REACH_JOB.replace('args = { n = "count" }', 'local = ["GROUP"]')
    text = re.sub("tune.*", "tune.GROUP = { values = [16, 48, 256], cpu = 16, gpu = 16 }", text)
    (tuning,) = tune(clyoke, clyoke.write("job.toml", text), "--exhaustive")
    assert {it["values"]["GROUP"] for it in tuning["candidates"] if it["seconds"]} == timed
    assert clyoke.run("job.toml", "--chunk", 100, stdin=NUMBERS) == NUMBERS


def test_a_read_that_leaves_the_sample_makes_it_the_whole_input(clyoke):
    source = """kernel void k(global const int* x, global int* y) {
      y[get_global_id(0)] = x[1023 - x[get_global_id(0)]];
    }"""
    (tuning,) = tune(clyoke, clyoke.write("k.cl", source), "--sample", 1, "--local", 1)
    assert (tuning["sample"], tuning["candidates"][0]["why_dropped"]) == (1024, "")


COUNT_ODD = """kernel void k(global const int* x, global int* odd, int n) {
  int own = 0;
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) own += x[i] & 1;
  // One work-item on its own is slow, so a larger grid wins by far.
  if (get_num_groups(0) == 1) for (volatile int wait = 0; wait < 100000; wait++) {}
  atomic_add(odd, own);
}"""

BLOCK_SUMS = """kernel void k(global const int* x, global int* y, local int* own) {
  own[get_local_id(0)] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  y[get_global_id(0)] = own[get_local_id(0) ^ (get_local_size(0) > 128 ? 2 : 1)];
}"""


def test_a_bare_kernels_grid_is_searched_and_the_winner_is_spelled_out(clyoke):
    job = clyoke.write("k.cl", COUNT_ODD), clyoke.write("x.txt", NUMBERS), *ONE_DEVICE
    (tuning,) = tune(clyoke, *job, "--grid", 1, "--block", 32)
    assert tuning["candidates"][0]["values"] == {"block": 32, "grid": 1}
    assert all(it["why_dropped"] == "" for it in tuning["candidates"])
    assert tuning["winner"]["values"]["grid"] > 1
    assert not tuning["kept_in"]
    flags = re.search("run with (.*);", tuning["notes"][-1])[1].split()
    assert flags[::2] == ["--grid", "--block"]
    assert clyoke.run(*job, *flags) == b"512\n"


def test_a_block_that_changes_the_result_is_dropped(clyoke):
    job = clyoke.write("k.cl", BLOCK_SUMS), "--block", 64, "--shared-bytes", 256
    (tuning,) = tune(clyoke, *job, clyoke.write("x.txt", NUMBERS))
    dropped = {it["values"]["block"]: it["why_dropped"] for it in tuning["candidates"]}
    assert {size for size, why in dropped.items() if not why} == {32, 64, 128}
    assert "changes the result" in dropped[1024]
    (piped,) = tune(clyoke, *job)
    assert "give it as a file" in piped["notes"][0]


def test_a_block_of_two_dimensions_keeps_its_range(clyoke):
    source = """kernel void k(global const int* x, global int* y) {
      int column = get_global_id(0), row = get_global_id(1);
      if (column < 64 && row < 16) y[column * 16 + row] = x[row * 64 + column];
    }"""
    job = clyoke.write("k.cl", source), clyoke.write("x.txt", NUMBERS)
    (tuning,) = tune(clyoke, *job, "--grid", "4,1", "--block", "16,16")
    assert tuning["candidates"][0]["values"] == {"block_x": 16, "block_y": 16}
    assert len(tuning["candidates"]) > 2
    assert all(it["why_dropped"] == "" for it in tuning["candidates"])


def test_a_resident_job(clyoke):
    shutil.copy(FOLDER / "resident.cl", clyoke.folder)
    free = clyoke.write("ring.toml", job("ring").read_text().replace("local = [1, 1]\n", ""))
    (tuning,) = tune(clyoke, free, "steps=40", "rows=1000", *ONE_DEVICE)
    timed = {it["values"]["local"] for it in tuning["candidates"] if it["seconds"]}
    assert timed == {0, 1}, "no larger group divides rows of 4"
    assert 1 <= tuning["sample"] <= 40
    (fixed,) = tune(clyoke, job("ring"), *ONE_DEVICE)
    assert fixed["winner"] is None
    assert "nothing to tune" in fixed["notes"][0]


@pytest.mark.parametrize(
    ("args", "message"),
    [(["MODE=4"], "this mode does not build"), (["--budget", 0], "--budget takes a number")],
)
def test_bad_requests(clyoke, args, message):
    done = clyoke.call("tune", TUNABLE, *args, stdin=NUMBERS)
    assert done.returncode == 2
    assert message in done.stderr.decode()
