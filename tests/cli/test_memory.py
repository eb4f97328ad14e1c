"""What a kernel finds in its memory, and how much of it a kernel may take."""

import numpy as np
import pytest
from conftest import ONE_DEVICE, WITH_GPU, layer
from jobs import column_of

SPARSE = """
kernel void mark(global const int* x, global int* seen) {
  size_t i = get_global_id(0);
  if (x[i] > 0) seen[i] += x[i];
}
kernel void copy(global const int* seen, global int* y) {
  size_t i = get_global_id(0);
  if (seen[i] != 0) y[i] = seen[i];
}
"""
SPARSE_JOB = """
    source = "sparse.cl"
    run = [{ kernel = "mark" }, { kernel = "copy" }]
    [buffers]
    x = { role = "input", type = "int" }
    y = { role = "output", type = "int" }
    seen = { role = "scratch", type = "int", shape = ["count"] }
"""


def sparse_job(clyoke, text=SPARSE_JOB):
    clyoke.write("sparse.cl", SPARSE)
    return clyoke.write("sparse.toml", text)


def test_outputs_and_scratch_start_as_zeros_in_every_chunk(clyoke):
    x = np.random.default_rng(1).integers(-9, 9, 60_000, dtype="i4")
    np.save(clyoke.folder / "x.npy", x)
    args = [sparse_job(clyoke), "x.npy", "--chunk", 1024, "-o", "y.npy"]
    _, report = clyoke.report(*args, env=WITH_GPU)
    assert all(device["chunks"] > 0 for device in report["devices"])
    assert np.array_equal(np.load(clyoke.folder / "y.npy"), np.maximum(x, 0))


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_a_run_never_shows_the_data_of_another(clyoke, device):
    job = sparse_job(clyoke)
    clyoke.write("secret.txt", column_of([123456789] * 5000))
    clyoke.write("blank.txt", column_of([-1] * 5000))
    lines = [f"{job} secret.txt -o s{n}.txt\n{job} blank.txt -o b{n}.txt\n" for n in range(4)]
    batch = ["batch", clyoke.write("runs.txt", "".join(lines)), "--parallel", 1]
    assert clyoke.call(*batch, "--device", device, env=WITH_GPU).returncode == 0
    for n in range(4):
        assert (clyoke.folder / f"b{n}.txt").read_bytes() == b"0\n" * 5000


def test_check_holds_a_job_to_its_no_init(clyoke):
    clyoke.write("x.txt", column_of(range(-5, 5)))
    job = sparse_job(clyoke, SPARSE_JOB.replace('["count"]', '["count"], no_init = true'))
    assert b"uninitialized" in clyoke.call("check", job, "x.txt", *ONE_DEVICE).stdout
    job = sparse_job(clyoke, SPARSE_JOB.replace('["count"]', '["count"], no_init = true, fill = 1'))
    assert "'fill' or 'no_init'" in clyoke.error(job, "x.txt")


def test_large_private_arrays_fit_the_default_work_group(clyoke):
    kernel = """
    kernel void f(global const int* x, global int* y) {
      size_t i = get_global_id(0);
      int work[100000];
      for (int k = 0; k <= (x[i] & 7); k++) work[k * 14000] = k;
      barrier(CLK_LOCAL_MEM_FENCE);
      y[i] = work[(x[i] & 7) * 14000];
    }"""
    x = np.arange((1 << 17) + 5, dtype="i4")
    np.save(clyoke.folder / "x.npy", x)
    clyoke.run(clyoke.write("f.cl", kernel), "x.npy", "--chunk", 1 << 16, "-o", "y.npy")
    assert np.array_equal(np.load(clyoke.folder / "y.npy"), x & 7)


@pytest.mark.parametrize(("reported", "group"), [(1024, 256), (40_000, 16), (3_000_000, 1)])
def test_the_default_work_group_follows_reported_private_memory(clyoke, reported, group):
    clyoke.write("size.cl", "kernel void size(global int* v) { v[0] = get_local_size(0); }")
    job = """
        source = "size.cl"
        run = [{ kernel = "size", global = [65536] }]
        buffers.v = { role = "state", type = "int", fill = 0, save = true }
    """
    env = layer(private_memory=reported)
    assert int(clyoke.run(clyoke.write("size.toml", job), *ONE_DEVICE, env=env)) == group


def staging_job(clyoke, size):
    kernel = """
    kernel void stage(global const int* x, global int* y, local int* tile, uint count) {
      for (uint i = 0; i < count; i++) tile[i] = x[i];
      for (uint i = 0; i < count; i++) y[i] = tile[i];
    }"""
    clyoke.write("stage.cl", kernel)
    job = f"""
        source = "stage.cl"
        buffers.x = {{ role = "input", type = "int" }}
        buffers.y = {{ role = "output", type = "int" }}
        [[run]]
        kernel = "stage"
        global = [1]
        local = [1]
        args.tile.local_bytes = "{size}"
    """
    return clyoke.write("stage.toml", job)


@pytest.mark.parametrize("command", ["run", "check"])
def test_too_much_local_memory_is_refused_with_both_sizes(clyoke, command):
    done = clyoke.call(command, staging_job(clyoke, 1 << 30), clyoke.write("x.txt", "1\n2\n"))
    assert done.returncode == 2
    assert b"takes 1073741824 bytes of local memory, and the device has " in done.stderr


def test_a_local_array_that_is_too_large_is_refused(clyoke):
    kernel = """
    kernel void f(global const int* x, global int* y) {
      local int all[1 << 26];
      all[x[0]] = 1;
      y[get_global_id(0)] = all[x[1]];
    }"""
    assert "268435456 bytes of local" in clyoke.error(clyoke.write("f.cl", kernel), stdin=b"1\n1\n")


def test_chunks_stay_within_local_memory_that_grows_with_them(clyoke):
    x = np.arange(300_000, dtype="i4")
    np.save(clyoke.folder / "x.npy", x)
    clyoke.run(staging_job(clyoke, "1024 * count"), "x.npy", "-o", "y.npy")
    assert np.array_equal(np.load(clyoke.folder / "y.npy"), x)
