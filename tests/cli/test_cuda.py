"""CUDA files as they come from real programs, each feature against NumPy."""

import numpy as np
import pytest

RANDOM = np.random.default_rng(18)
FLOATS = RANDOM.uniform(-4, 4, 2048).astype(np.float32)


@pytest.fixture
def cuda(clyoke):
    """Runs a source on arrays, given by name, and returns the outputs that are asked for."""

    def run(source, *args, outputs="y", env=None, **inputs):
        clyoke.write("k.cu", source)
        for name, values in inputs.items():
            np.save(clyoke.folder / f"{name}.npy", values)
        given = [f"{name}={name}.npy" for name in inputs]
        wanted = [word for name in outputs.split() for word in ("-o", f"{name}=out-{name}.npy")]
        clyoke.run("k.cu", *given, *wanted, *args, env=env)
        found = [np.load(clyoke.folder / f"out-{name}.npy") for name in outputs.split()]
        return found if len(found) > 1 else found[0]

    return run


def test_a_whole_program_runs_as_it_is(cuda):
    source = """
        #include <cuda_runtime.h>
        #include <iostream>
        #include <vector>
        #include "helpers_that_are_missing.h"

        static std::vector<float> load(const std::string& path);
        __global__ void saxpy(const float* x, float* y, float a, int n) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < n) y[i] = a * x[i] + 1;
        }
        int main(int argc, char** argv) {
          std::vector<float> x = load(argv[1]);
          float *in, *out;
          CHECK(cudaMalloc(&in, 4 * x.size()));
          saxpy<<<(x.size() + 255) / 256, 256>>>(in, out, 2, x.size());
          std::cout << "done" << std::endl;
        }"""
    assert np.array_equal(cuda(source, "a=2", "--chunk", 500, x=FLOATS), 2 * FLOATS + 1)


def test_a_block_shares_memory(cuda):
    source = """
        __global__ void reverse(const float* x, float* y) {
          __shared__ float tile[64];
          tile[threadIdx.x] = x[blockIdx.x * 64 + threadIdx.x];
          __syncthreads();
          y[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x];
        }"""
    y = cuda(source, "--block", 64, "--chunk", 512, x=FLOATS)
    assert np.array_equal(y, FLOATS.reshape(-1, 64)[:, ::-1].ravel())
