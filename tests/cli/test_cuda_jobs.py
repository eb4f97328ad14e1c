"""A CUDA source in job files, and under the commands and options that any job has."""

import numpy as np
import pytest
import test_mpi as mpi
from conftest import ONE_DEVICE
from numpy.testing import assert_array_equal
from one_launch import X, npy, numbers
from test_resuming_cuts import stop_part_way

PAIRS = """
    __constant__ int gain;
    __global__ void pairs(const int* x, int* y, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = gain * x[i] + (i > 0 ? x[i - 1] : 0);
    }"""
PAIRED = 3 * X + np.concatenate([[0], X[:-1]])


@pytest.fixture
def pairs(clyoke):
    return [clyoke.write("k.cu", PAIRS), clyoke.write("x.npy", npy(X)), "gain=3"]


def test_help_lists_what_a_kernel_takes(clyoke, pairs):
    text = clyoke.run("k.cu", "--help").decode()
    assert "gain" in text
    assert "default: the number of records" in text


@pytest.mark.parametrize(
    ("command", "says"),
    [(["check"], "no mistake"), (["bench"], "pairs"), (["tune", "--budget", 1], "local=")],
)
def test_the_commands_that_analyse(clyoke, pairs, command, says):
    done = clyoke.call(command[0], *pairs, *command[1:], *ONE_DEVICE)
    assert done.returncode == 0, done.stderr.decode()
    assert says in (done.stdout + done.stderr).decode()


def test_a_run_resumes(clyoke, pairs):
    args = [*pairs, "-o", "y.npy"]
    done = stop_part_way(clyoke, args)
    assert clyoke.report(*args, "--resume")[1]["resumed_records"] == done
    assert_array_equal(np.load(clyoke.folder / "y.npy"), PAIRED)


def test_ranks_share_a_run(clyoke, pairs):
    output, records = mpi.run(clyoke, 2, *pairs, "--chunk", 37)
    assert min(records) > 0
    assert_array_equal(numbers(output), PAIRED)


STREAM = """
    source = ["shapes.cu", "kernels.cu"]
    params.type = { choices = ["float", "double"], default = "float" }
    tune.BLOCK = { values = [32, 64], gpu = 64, cpu = 32 }
    buffers.points = { role = "input", type = "float3" }
    buffers.turned = { role = "output", type = "float3" }
    buffers.sums = { role = "output", type = "{type}" }
    run = [{ kernel = "turn", block = "BLOCK", args = { n = "count" } },
           { kernel = "add<{type}>", block = 32, shared_bytes = "32 * 12", args = { n = "count" } }]
"""


def test_a_stream_of_several_files_and_kernels(clyoke):
    clyoke.write("job.toml", STREAM)
    clyoke.write("shapes.cu", "__device__ float3 turned_once(float3 p) { return {p.y, p.z, p.x}; }")
    clyoke.write(
        "kernels.cu",
        """__device__ float3 turned_once(float3 p);
           __global__ void turn(const float3* points, float3* turned, int n) {
             int i = blockIdx.x * BLOCK + threadIdx.x;
             if (i < n) turned[i] = turned_once(points[i]);
           }
           template <class T> __global__ void add(const float3* turned, T* sums, int n) {
             extern __shared__ float3 own[];
             int i = blockIdx.x * blockDim.x + threadIdx.x;
             if (i >= n) return;
             own[threadIdx.x] = turned[i];
             sums[i] = T(own[threadIdx.x].x) + own[threadIdx.x].y;
           }""",
    )
    points = np.arange(3000, dtype=np.float32).reshape(-1, 3)
    args = ["-o", "turned=turned.npy", "-o", "sums=sums.npy", "--chunk", 128, "type=double"]
    clyoke.run("job.toml", clyoke.write("x.npy", npy(points)), *args)
    assert_array_equal(np.load(clyoke.folder / "turned.npy"), np.roll(points, -1, axis=1))
    assert_array_equal(np.load(clyoke.folder / "sums.npy"), points[:, 1] + points[:, 2])


LOOP = """
    params.rate = 1
    buffers.u = { role = "state", type = "int", save = true }
    buffers.v = { role = "state", type = "int", shape = ["u_count"] }
    buffers.turns = { role = "state", type = "int", fill = 10, save = true }
    run = [{ kernel = "spread", grid = "ceil(u_count / 64)", block = 64, args = { n = "u_count" } }]
    loop = { steps = 4, swap = [["u", "v"]] }
"""
SPREAD = """
    __constant__ int rate = 100;
    __device__ int turns = 10;
    __global__ void spread(const int* u, int* v, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) v[i] = u[i] + rate * u[(i + 1) % n];
      if (i == 0) ++turns;
    }"""


def test_a_loop_and_its_sweep(clyoke):
    clyoke.write("job.toml", LOOP)
    clyoke.write("spread.cu", SPREAD)
    clyoke.run("job.toml", clyoke.write("x.npy", npy(X)), "--sweep", "rate=1,2", "-o", "out/")
    saved = sorted((clyoke.folder / "out").rglob("u.npy"))
    for rate, path in zip((1, 2), saved, strict=True):
        u = X
        for _ in range(4):
            u = u + rate * np.roll(u, -1)
        assert_array_equal(np.load(path), u)
        assert np.load(path.with_name("turns.npy")).tolist() == [14]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("block = 64", "local = 64", "'grid' and 'block' cannot be mixed with 'global' or 'local'"),
        ("fill = 10", "shape = [1]", "has an initialiser, but the buffer 'turns' would start as"),
        ("params", 'source = ["spread.cu", "a.cl"]\nparams', "all CUDA or all OpenCL C"),
    ],
)
def test_mistakes_in_a_job_file(clyoke, old, new, message):
    clyoke.write("job.toml", LOOP.replace(old, new))
    clyoke.write("spread.cu", SPREAD)
    assert message in clyoke.error("job.toml", clyoke.write("x.npy", npy(X)), "-o", "out/")
