"""What solvers ask of a job file: 3-D grids, inner iterations, computed arguments, sparse matrices."""

import numpy as np
import pytest
from conftest import WITH_GPU
from numpy.testing import assert_allclose, assert_array_equal

DEVICES = pytest.mark.parametrize("device", ["cpu", "gpu"])
GRID = np.random.default_rng(1).integers(100, size=(3, 4, 5)).astype("f4")

SMOOTH = """
kernel void choose(global const float* u, global float* dt, global int* shift, uint step) {
  *dt = 1 / (4 + u[0] / 50);
  *shift = step + 1;
}
kernel void smooth(global const float* u, global float* u_next, int u_nx, int u_ny, int u_nz,
                   float dt, int reach) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  int i = (z * u_ny + y) * u_nx + x;
  u_next[i] = u[i] + dt * (u[((z + reach) % u_nz * u_ny + y) * u_nx + x] - u[i]);
}
"""
SMOOTH_CUDA = """
__global__ void choose(const float* u, float* dt, int* shift, unsigned step) {
  *dt = 1 / (4 + u[0] / 50);
  *shift = step + 1;
}
__global__ void smooth(const float* u, float* u_next, int u_nx, int u_ny, int u_nz, float dt,
                       int reach) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z, i = (z * u_ny + y) * u_nx + x;
  u_next[i] = u[i] + dt * (u[((z + reach) % u_nz * u_ny + y) * u_nx + x] - u[i]);
}
"""
SMOOTH_JOB = """
[params]
sweeps = 4
steps = 5
[buffers]
u = { role = "state", type = "float", save = true }
u_next = { role = "state", like = "u" }
marks = { role = "state", like = "u_next", type = "uchar", fill = 7, set = [[[1, 2, 3], 9]], save = true }
dt = { role = "state", type = "float", fill = 0 }
shift = { role = "state", type = "int", fill = 0 }
[[run]]
kernel = "choose"
global = [1]
[[run]]
kernel = "smooth"
global = ["u_nx", "u_next_ny", "marks_nz"]
repeat = "sweeps"
swap = [["u", "u_next"]]
args = { reach = "shift" }
[loop]
steps = "steps"
"""


def smoothed(sweeps):
    u = GRID.astype("f8")
    for step in range(5):
        dt = 1 / (4 + u.flat[0] / 50)
        for _ in range(sweeps):
            u = u + dt * (np.roll(u, -(step + 1), axis=0) - u)
    return u


def smoothing(clyoke, old="", new="", source=("k.cl", SMOOTH)):
    assert old in SMOOTH_JOB
    np.save(clyoke.folder / "grid.npy", GRID)
    clyoke.write(*source)
    return clyoke.write("job.toml", SMOOTH_JOB.replace(old, new)), "grid.npy"


@DEVICES
@pytest.mark.parametrize("source", [("k.cl", SMOOTH), ("k.cu", SMOOTH_CUDA)], ids=["cl", "cu"])
def test_a_grid_from_a_file_with_inner_sweeps_and_computed_arguments(clyoke, device, source):
    clyoke.run(*smoothing(clyoke, source=source), "--device", device, "-o", "out/", env=WITH_GPU)
    assert_allclose(np.load(clyoke.folder / "out/u.npy"), smoothed(4), rtol=1e-5)
    marks = np.full(GRID.shape, 7, "u1")
    marks[1, 2, 3] = 9
    assert_array_equal(np.load(clyoke.folder / "out/marks.npy"), marks, strict=True)


def test_the_repeats_may_be_swept_and_are_checked_and_reported_once(clyoke):
    job = smoothing(clyoke)
    clyoke.run(*job, "--sweep", "sweeps=0,2,30", "-o", "out/")
    for member, sweeps in enumerate([0, 2, 30]):
        assert_allclose(np.load(clyoke.folder / f"out/{member}/u.npy"), smoothed(sweeps), rtol=1e-5)
    _, report = clyoke.report(*job, "--device", "0:0", "-o", "one/")
    assert [kernel["name"] for kernel in report["devices"][0]["kernels"]] == ["choose", "smooth"]
    done = clyoke.call("check", *job)
    assert done.returncode == 0, done.stdout + done.stderr


def test_an_index_from_a_state_is_checked_as_it_runs(clyoke):
    job = smoothing(clyoke, source=("k.cl", SMOOTH.replace("(z + reach) % u_nz", "(z * reach)")))
    clyoke.run(*job, "steps=1", "-o", "out/")
    assert "k.cl:10" in clyoke.error(*job, "steps=2", "-o", "out/", status=1)


def test_a_jobs_own_name_outranks_that_of_a_dimension(clyoke):
    clyoke.write(
        "k.cl", "kernel void k(global int* v, int v_nx, int v_ny) { *v = 10 * v_nx + v_ny; }"
    )
    job = """
        params = { v_nx = 7 }
        buffers.v = { role = "state", type = "int", shape = [2], save = true }
        run = [{ kernel = "k", global = [1] }]
    """
    assert clyoke.run(clyoke.write("job.toml", job)) == b"71\n0\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('like = "u" ', 'like = "dt" ', "job.toml:7: 'like' must name a state, table or scratch"),
        ('like = "u" ', 'like = "u", shape = [2] ', "takes no 'shape' or 'width'"),
        ('like = "u" ', 'like = "u", type = "int" ', "are swapped, so they need the same type"),
        ('like = "u" ', 'type = "float", shape = [2] ', "are swapped, so they need the same shape"),
        ("sweeps = 4", "sweeps = 3", "'repeat' is 3, but with a 'swap' it must be even"),
        ("sweeps = 4", "sweeps = 1002", "the limit is 1000"),
        ('repeat = "sweeps"', 'repeat = "step"', "'step' changes during a run"),
        ('repeat = "sweeps"', "", "'swap' belongs in [loop], or in an entry that has a 'repeat'"),
        ('"shift" }', '"shift + 1" }', "'shift' is a state, which can be a whole argument"),
        ('type = "float", fill = 0', 'type = "float", shape = [2]', "'dt' is a buffer"),
        ('"shift" }', '"dt" }', "'dt' holds float; give both the same type"),
    ],
)
def test_refusals(clyoke, old, new, message):
    assert message in clyoke.error(*smoothing(clyoke, old, new), "-o", "out/")


@pytest.mark.parametrize("indices", ["2,:,:", ":,1,:", ":, :, 4", "1,:,3"])
def test_a_slice_is_drawn_as_that_array_would_be(clyoke, indices):
    job, grid = smoothing(clyoke)
    clyoke.run(job, grid, "steps=0", "-o", f"u[{indices}]=slice.png")
    part = GRID[tuple(slice(None) if ":" in it else int(it) for it in indices.split(","))]
    np.save(clyoke.folder / "part.npy", part)
    copy = "kernel void copy(global const float* x, global float* y) { y[get_global_id(0)] = x[get_global_id(0)]; }"
    clyoke.run(clyoke.write("copy.cl", copy), "part.npy", "--chunk", "2", "-o", "part.png")
    clyoke.run("copy.cl", grid, "--chunk", "7", "-o", f"y[{indices}]=streamed.png")
    pictures = {(clyoke.folder / f"{it}.png").read_bytes() for it in ("slice", "part", "streamed")}
    assert len(pictures) == 1


def test_slices_as_snapshots_and_their_refusals(clyoke):
    job = smoothing(clyoke)
    clyoke.run(*job, "--snapshot-every", "2", "-o", "u[0,:,:]=top.png")
    assert sorted(it.name for it in clyoke.folder.glob("*.png")) == [
        "top-2.png",
        "top-4.png",
        "top.png",
    ]
    for output, message in [
        ("u=u.png", "it has 3 dimensions, and a picture has 2; draw a slice, such as -o 'u[1,:,:]"),
        ("u[3,:,:]=u.png", "its shape is (3, 4, 5)"),
        ("u[1,:]=u.png", "each of its 3 dimensions needs an index or a colon"),
        ("u[1,0:2,:]=u.png", "each of its 3 dimensions needs an index or a colon"),
        ("u[1,:,:]=u.npy", "can only go to a .png file"),
    ]:
        assert message in clyoke.error(*job, "-o", output)


SPMV = """
kernel void multiply(global const int* row_ptr, global const int* col_idx,
                     global const double* values, global const double* x, global double* y) {
  int row = get_global_id(0);
  for (int k = row_ptr[row]; k < row_ptr[row + 1]; k++) y[row] += values[k] * x[col_idx[k]];
}
"""
SPMV_JOB = """
[buffers]
a = { role = "table", type = "graph", weights = "double" }
x = { role = "table", type = "double" }
y = { role = "state", like = "x", save = true }
[[run]]
kernel = "multiply"
global = ["a_count"]
args = { row_ptr = "a_offsets", col_idx = "a_neighbors", values = "a_weights" }
"""


@pytest.mark.parametrize(
    ("form", "device"),
    [
        ("real general", "cpu"),
        ("real skew-symmetric", "gpu"),
        ("pattern general", "cpu"),
        ("dense", "cpu"),
        ("csv", "gpu"),
    ],
)
def test_a_sparse_matrix_keeps_every_digit(clyoke, form, device):
    random = np.random.default_rng(2)
    # No float holds these.
    matrix = random.normal(size=(30, 30)) * 1e60 * (random.random((30, 30)) < 0.3)
    matrix = np.tril(matrix, -1) if "skew" in form else matrix
    entries = [
        (i + 1, j + 1, float(matrix[i, j])) for i, j in random.permutation(np.argwhere(matrix))
    ]
    if form == "dense":
        head, rows = "%%MatrixMarket matrix array real general\n30 30", matrix.T.ravel().tolist()
    elif form == "csv":
        head, rows = "source,target,weight", [f'{i},{j},"{value}"' for i, j, value in entries]
    else:
        head = f"%%MatrixMarket matrix coordinate {form}\n30 30 {len(entries)}"
        rows = [f"{i} {j}" if "pattern" in form else f"{i} {j} {value}" for i, j, value in entries]
    clyoke.write("a.txt", "".join(f"{row}\n" for row in [head, *rows]))
    matrix = matrix - matrix.T if "skew" in form else matrix != 0 if "pattern" in form else matrix
    x = random.normal(size=30)
    np.save(clyoke.folder / "x.npy", x)
    clyoke.write("k.cl", SPMV)
    args = ["a=a.txt", "x=x.npy", "--device", device, "-o", "y.npy"]
    clyoke.run(clyoke.write("job.toml", SPMV_JOB), *args, env=WITH_GPU)
    assert_allclose(np.load(clyoke.folder / "y.npy"), matrix @ x, rtol=1e-12)


def test_double_weights_must_be_asked_for(clyoke):
    clyoke.write("k.cl", SPMV)
    args = ["a=" + str(clyoke.write("a.txt", "1 2 0.5\n")), "x=1,2"]
    for weights, message in [("float", 'needs weights = "double"'), ("half", "type of weights")]:
        job = clyoke.write(
            "job.toml", SPMV_JOB.replace('weights = "double"', f'weights = "{weights}"')
        )
        assert message in clyoke.error(job, *args)
