"""CUDA's atomic functions. Each result is the same in any order."""

import numpy as np
import pytest
from conftest import ONE_DEVICE, WITH_GPU
from numpy.testing import assert_array_equal
from one_launch import X, npy, streamed


def source(clyoke, parameters, body):
    clyoke.write("x.npy", npy(X))
    head = f"__global__ void k(const int* in, {parameters}, int n)"
    start = (
        "int i = blockIdx.x * blockDim.x + threadIdx.x;\n  if (i >= n) return;\n  int x = in[i];"
    )
    return clyoke.write("k.cu", f"#include <cuda_fp16.h>\n{head} {{\n  {start}\n  {body}\n}}")


def results(clyoke, job, names, *options, **more):
    clyoke.run(job, "x.npy", *options, "-o", "out/", **more)
    return {name: np.load(clyoke.folder / "out" / f"{name}.npy").tolist() for name in names}


def test_buffers_that_one_atomic_changes_are_totals(clyoke):
    parameters = """int* sum, float* halves, double* bins, unsigned long long* wide, int* least,
      long long* most, unsigned* flips"""
    body = """atomicAdd(sum, x);
    atomicSub_block(sum, 1);
    atomicAdd(halves, x * 0.5f);
    atomicAdd_system(&bins[x & 3], x);
    atomicAdd(wide, 1ull << 40);
    atomicMin(least, x);
    atomicMax(most, x * (1ll << 33));
    atomicXor(flips, x & 255);"""
    expected = {
        "sum": [X.sum() - len(X)],
        "halves": [X.sum() / 2],
        "bins": np.bincount(X & 3, weights=X).tolist(),
        "wide": [len(X) << 40],
        "least": [X.min()],
        "most": [int(X.max()) << 33],
        "flips": [np.bitwise_xor.reduce(X & 255)],
    }
    job = source(clyoke, parameters, body)
    streamed(clyoke, job, "x.npy", "-o", "out/", chunk=256, env=WITH_GPU)
    for name, values in expected.items():
        assert np.load(clyoke.folder / "out" / f"{name}.npy").ravel().tolist() == values, name


@pytest.mark.parametrize("device", [ONE_DEVICE, ("--device", "gpu")], ids=["cpu", "gpu"])
def test_atomics_that_wrap_exchange_and_swap(clyoke, device):
    parameters = "unsigned* counts, float* last, unsigned short* shorts, __half* halves"
    body = """atomicInc(&counts[0], 99);
    atomicDec(&counts[1], 99);
    atomicOr(&counts[2], 1u << i % 20);
    if (atomicCAS(&counts[3], 0, 7) == 0) atomicAdd(&counts[4], 1);
    if (atomicExch(last, 2.5f) == 0) atomicAdd(&counts[5], 1);
    unsigned short seen = 0, expected;
    do seen = atomicCAS(&shorts[x & 3], expected = seen, (unsigned short)(seen + 1));
    while (seen != expected);
    atomicAdd(&halves[x & 1], __float2half(1));"""
    expected = {
        "counts": [len(X) % 100, -len(X) % 100, 2**20 - 1, 7, 1, 1],
        "last": [2.5],
        "shorts": np.bincount(X & 3).tolist(),
        "halves": np.bincount(X & 1).tolist(),
    }
    lengths = [f"--length={name}={len(values)}" for name, values in expected.items()]
    job = source(clyoke, parameters, body)
    assert results(clyoke, job, expected, *lengths, *device, env=WITH_GPU) == expected


def test_atomics_in_shared_memory(clyoke):
    text = """__global__ void k(const int* x, double* bins, int n) {
      __shared__ float small[4];
      __shared__ double large[4];
      __shared__ unsigned ticket;
      if (threadIdx.x < 4) large[threadIdx.x] = small[threadIdx.x] = ticket = 0;
      __syncthreads();
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) atomicAdd(&small[x[i] & 3], x[i]), atomicAdd(&large[x[i] & 3], x[i]);
      unsigned own = atomicInc(&ticket, 1000);
      __syncthreads();
      if (own < 4) atomicAdd(&bins[own & 3], small[own] + large[own]);
    }"""
    job = clyoke.write("k.cu", text), clyoke.write("x.npy", npy(X))
    output = streamed(clyoke, *job, chunk=256, env=WITH_GPU)
    assert_array_equal(np.array(output.split(), "f8"), 2 * np.bincount(X & 3, weights=X))
