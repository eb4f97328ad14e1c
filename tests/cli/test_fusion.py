"""Many steps in one launch give the bits of a launch for each kernel."""

import json
import os

import numpy as np
import pytest
from conftest import ONE_DEVICE, ROOT, layer
from numpy.testing import assert_allclose, assert_array_equal

FORMS = {"cpu": {}, "gpu": layer(device=0, gpu=True)}
on_each_device = pytest.mark.parametrize("device", FORMS)

# Three buffers take turns, and the second kernel reads what the first has written in the same step.
WAVE = """kernel void wave(global const float* old, global const float* now, global float* next,
                           constant float* speed, float kick, int step) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), i = (z * 5 + y) * 21 + x;
  float sum = now[i - (x > 0)] + now[i + (x < 20)] + now[(i + 21) % 315] + now[(i + 105) % 315];
  float change = speed[z] * (sum - 4 * now[i]);
  next[i] = change + 1.5f * now[i] - 0.625f * old[i] + (i == step % 315 ? kick : 0);
}
kernel void damp(global float* next, global uint* marks) {
  size_t i = get_global_id(0);
  next[314 - i] *= 0.5f;
  marks[i % 3] = 7;
}"""
WAVE_JOB = """source = "k.cl"
params.steps = 250
[buffers]
speed = { role = "table", type = "float" }
old = { role = "state", type = "float", shape = [315], fill = 0, save = true }
now = { role = "state", type = "float", shape = [315], fill = 0, save = true }
next = { role = "state", type = "float", shape = [315], fill = 0 }
marks = { role = "state", type = "uint", shape = [5], fill = 2, set = [[4, 9]], save = true }
[[run]]
kernel = "wave"
global = [21, 5, 3]
args = { kick = "step / 8" }
[[run]]
kernel = "damp"
global = [100]
if = "step % 7 == 3"
[loop]
steps = "steps"
reset = ["marks"]
swap = [["old", "now"], ["now", "next"]]
"""

RELAX = """kernel void relax(global const float* v, global float* v_next, global uint* moved) {
  size_t i = get_global_id(0);
  v_next[i] = i == 0 || i == 19 ? v[i] : (v[i - 1] + v[i + 1]) / 2;
  if (fabs(v_next[i] - v[i]) > 1e-3f) atomic_inc(moved);
}"""
RELAX_JOB = """source = "k.cl"
[buffers]
v = {{ role = "state", type = "float", shape = [20], fill = 0, set = [[0, 3]], save = true }}
v_next = {{ role = "state", type = "float", shape = [20] }}
moved = {{ role = "state", type = "uint", fill = 0 }}
[[run]]
kernel = "relax"
global = [20]
[loop]
steps = 100000
swap = [["v", "v_next"]]
reset = ["moved"]
until = "{until}"
check_every = {every}
"""

ONE_BUFFER_JOB = """source = "k.{language}"
buffers.x = {{ role = "state", type = "uint", shape = [192], fill = 1, save = true }}
loop.steps = 150
[[run]]
kernel = "k"
{launch}
"""


def run(clyoke, *args, fuse="always", device="cpu"):
    """The files that it saves, and what the device did."""
    env = FORMS[device] | {"CLYOKE_FUSE": fuse}
    _, report = clyoke.report(*args, *ONE_DEVICE, "-o", f"{fuse or 'timed'}/", env=env)
    saved = {path.name: path.read_bytes() for path in (clyoke.folder / (fuse or "timed")).iterdir()}
    return saved, report["devices"][0] | {"steps": report["steps"]}


def both_ways(clyoke, *args, device="cpu"):
    plain, unfused = run(clyoke, *args, fuse="never", device=device)
    fused, ran = run(clyoke, *args, device=device)
    assert ran["fusion_obstacle"] == ""
    assert unfused["fused_steps"] == unfused["fused_s"] == 0 < ran["fused_s"]
    assert ran["fused_steps"] == ran["steps"] == unfused["steps"]
    assert fused == plain
    return ran


def saved(clyoke, name):
    return np.load(clyoke.folder / "always" / f"{name}.npy")


def wave(steps):
    old, now, i = np.zeros(315), np.zeros(315), np.arange(315)
    for step in range(steps):
        around = now[i - (i % 21 > 0)] + now[i + (i % 21 < 20)] + now[(i + 21) % 315]
        change = np.repeat([0.1, 0.2, 0.15], 105) * (around + now[(i + 105) % 315] - 4 * now)
        old, now = now, change + 1.5 * now - 0.625 * old + (i == step % 315) * step / 8
        now[215:] *= 0.5 if step % 7 == 3 else 1
    return now


@on_each_device
def test_swaps_resets_conditions_probes_and_snapshots(clyoke, device):
    clyoke.write("k.cl", WAVE)
    job = [clyoke.write("job.toml", WAVE_JOB), "speed=0.1,0.2,0.15", "--snapshot-every", 130]
    probes = ["--probe", "now[7]", "--probe", "marks[1]", "--probe", "marks[4]"]
    ran = both_ways(clyoke, *job, *probes, device=device)
    assert ran["launches"] < 100
    assert_allclose(saved(clyoke, "now"), wave(250), atol=1e-3)
    assert_allclose(saved(clyoke, "now-130"), wave(130), atol=1e-3)
    series = np.loadtxt(clyoke.folder / "always" / "probes.tsv", skiprows=1)
    assert_array_equal(series[:, 2], np.where(np.arange(250) % 7 == 3, 7, 2))
    assert_array_equal(series[:, 3], 9)


def relaxed(holds, every):
    v = np.zeros(20, "f4")
    v[0] = 3
    for step in range(1, 100_000):
        before = v.copy()
        v[1:-1] = (before[:-2] + before[2:]) / 2
        if step % every == 0 and holds((abs(v - before) > np.float32(1e-3)).sum(), step - 1):
            return v, step
    raise AssertionError


@pytest.mark.parametrize(
    ("device", "until", "holds", "every", "most_launches"),
    [
        ("cpu", "moved == 0", lambda moved, _: moved == 0, 1, 10),
        ("gpu", "2 > sqrt(moved) && step > 30", lambda moved, step: moved < 4 and step > 30, 7, 80),
        ("cpu", "!moved && step % 5 == 4", lambda moved, step: moved == 0 and step % 5 == 4, 3, 15),
        ("cpu", "moved * 2 < 1 || step > 999", lambda moved, _: moved == 0, 16, 100),
    ],
)
def test_until_ends_the_loop_at_the_same_step(clyoke, device, until, holds, every, most_launches):
    clyoke.write("k.cl", RELAX)
    job = clyoke.write("job.toml", RELAX_JOB.format(until=until, every=every))
    ran = both_ways(clyoke, job, "--probe", "moved", device=device)
    v, steps = relaxed(holds, every)
    assert ran["steps"] == steps
    assert ran["launches"] <= most_launches
    assert_array_equal(saved(clyoke, "v"), v)


@on_each_device
def test_groups_with_local_memory_and_warps(clyoke, device):
    clyoke.write(
        "k.cu",
        """__global__ void k(unsigned* x, int step) {
             __shared__ unsigned tile[64];
             int t = threadIdx.y * 16 + threadIdx.x, i = blockIdx.x * 64 + t;
             tile[t] = x[i] * 3 + i;
             __syncthreads();
             x[i] = __shfl_xor_sync(~0u, tile[63 - t], 1) + step;
           }""",
    )
    launch = "grid = [3]\nblock = [16, 4]"
    job = clyoke.write("job.toml", ONE_BUFFER_JOB.format(language="cu", launch=launch))
    both_ways(clyoke, job, device=device)
    x, i = np.ones(192, "u4"), np.arange(192, dtype="u4")
    for step in range(150):
        x = (x * 3 + i)[i ^ 63 ^ 1] + np.uint32(step)
    assert_array_equal(saved(clyoke, "x"), x)


@pytest.mark.parametrize(
    "job", [["loop", "nx=33"], ["fiber-tissue", "nx=37", "ny=20", "precision=float"]], ids=str
)
def test_the_ready_jobs(clyoke, job):
    both_ways(clyoke, *job, "steps=900")


def test_a_failed_check_names_its_line(clyoke):
    source = (
        "kernel void k(global uint* x) {\n size_t i = get_global_id(0);\n x[i + x[i] / 120]++;}"
    )
    clyoke.write("k.cl", source)
    job = clyoke.write("job.toml", ONE_BUFFER_JOB.format(language="cl", launch="global = [192]"))
    for device in FORMS.values():
        message = clyoke.error(job, *ONE_DEVICE, env=device | {"CLYOKE_FUSE": "always"}, status=1)
        assert "k.cl:3: kernel 'k' reads x[192]" in message


def test_a_step_that_outgrows_its_argument_is_an_error_only_once_it_is_reached(clyoke):
    clyoke.write("k.cl", RELAX.replace("moved)", "moved, char step)", 1))
    for until, status in ("step == 120", 0), ("step == 130", 2):
        job = clyoke.write("job.toml", RELAX_JOB.format(until=f"moved < 99 && {until}", every=1))
        done = clyoke.call("run", job, *ONE_DEVICE, env={"CLYOKE_FUSE": "always"})
        assert done.returncode == status
        assert (b"128" in done.stderr) == (status == 2)


@pytest.mark.parametrize(
    ("device", "body", "launch", "obstacle"),
    [
        ("cpu", "", 'global = ["1 + step"]', "job.toml:5: kernel 'k' has a range that changes"),
        ("cpu", 'if (x[i] == 999) printf("?");', "global = [192]", "k.cl:2: printf"),
        ("gpu", 'if (x[i] == 999) printf("?");', "global = [192]", "k.cl:2: printf"),
    ],
)
def test_what_is_not_fused_runs_as_before(clyoke, device, body, launch, obstacle):
    clyoke.write(
        "k.cl", f"kernel void k(global uint* x) {{\n size_t i = get_global_id(0); x[i]++; {body} }}"
    )
    job = clyoke.write("job.toml", ONE_BUFFER_JOB.format(language="cl", launch=launch))
    _, ran = run(clyoke, job, device=device)
    assert obstacle in ran["fusion_obstacle"]
    assert ran["fused_steps"] == 0
    assert saved(clyoke, "x")[0] == 151


def test_timing_moves_among_the_forms_and_changes_no_bit(clyoke):
    job = [ROOT / "bench" / "jobs" / "coupled", "n=24", "steps=30000", "--probe", "v[12,1]"]
    # With the build at hand, the loop outlasts it.
    run(clyoke, *job)
    timed, ran = run(clyoke, *job, fuse="")
    assert 0 < ran["fused_steps"] < 30_000
    assert timed == run(clyoke, *job, fuse="never")[0]


@on_each_device
def test_members_that_never_run_together_do_not_hang(clyoke, device):
    """Eight threads on one core take a time slice for each meeting."""
    job = [ROOT / "bench" / "jobs" / "coupled", "n=48", "steps=40", *ONE_DEVICE, "-o"]
    env = FORMS[device] | {"CLYOKE_FUSE": "always", "POCL_MAX_PTHREAD_COUNT": "8"}
    core = {min(os.sched_getaffinity(0))}
    process = clyoke.start(
        *["run", *job, "always/", "--report", "report.json"],
        env=env,
        preexec_fn=lambda: os.sched_setaffinity(0, core),
    )
    assert process.wait(200) == 0
    assert (
        json.loads((clyoke.folder / "report.json").read_text())["devices"][0]["fused_steps"] == 40
    )
    clyoke.run(*job, "never/", env=FORMS[device] | {"CLYOKE_FUSE": "never"})
    assert_array_equal(saved(clyoke, "v"), np.load(clyoke.folder / "never" / "v.npy"))
