"""CUDA files as they come from real programs, each feature against NumPy."""

import re
import subprocess

import numpy as np
from conftest import PROGRAM, ROOT, WITH_GPU
from one_launch import npy

RANDOM = np.random.default_rng(18)
FLOATS = RANDOM.uniform(-4, 4, 2048).astype(np.float32)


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


def test_a_float4_is_one_access_on_a_gpu(clyoke):
    clyoke.write(
        "k.cu",
        """__global__ void k(const float* x, float* y) {
             __shared__ float tile[64];
             int i = 4 * (blockIdx.x * 16 + threadIdx.x);
             float4 v = *(const float4*)(x + i);
             *(float4*)(tile + 4 * threadIdx.x) = make_float4(v.w, v.z, v.y, v.x);
             __syncthreads();
             v = *(float4*)(tile + 60 - 4 * threadIdx.x);
             v.x *= 2;
             *(float4*)(y + i) = v;
           }""",
    )
    command = [PROGRAM.parent / "clyoke-compiler", "--print", clyoke.folder / "k.cu", "k"]
    text = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert re.findall(r"\*\((?:global|local) any_(\w+)\*\)", text) == ["float4_16"] * 4
    launch = ["--block", 16, "--grid", 32, "--chunk", 256]
    y = clyoke.run("k.cu", clyoke.write("x.npy", npy(FLOATS)), *launch, env=WITH_GPU)
    expected = FLOATS.reshape(-1, 64)[:, ::-1].ravel() * np.tile([2, 1, 1, 1], 512)
    assert np.array_equal(np.array(y.split(), "f4"), expected)


def test_neighbours_are_read_across_chunks(clyoke):
    clyoke.write(
        "k.cu",
        """__global__ void sums(const float* __restrict__ x, float* y, int n) {
             for (int i = threadIdx.x + blockDim.x * blockIdx.x; i < n; i += gridDim.x * blockDim.x)
               y[i] = __ldg(x + max(i - 1, 0)) + __ldg(&x[min(i + 1, n - 1)]);
           }""",
    )
    np.save(clyoke.folder / "x.npy", FLOATS)
    _, report = clyoke.report("k.cu", "x.npy", "--chunk", 256, "-o", "y.npy")
    padded = np.pad(FLOATS, 1, mode="edge")
    assert np.array_equal(np.load(clyoke.folder / "y.npy"), padded[:-2] + padded[2:])
    assert sum(device["chunks"] for device in report["devices"]) >= 8


def test_an_instance_of_a_template_is_picked_by_name(cuda, clyoke):
    source = """
        #define WIDE 3
        template <class T, int times> __global__ void scale(const T* x, T* y) {
          INDEX
          if constexpr (std::is_integral_v<T>) y[i] = x[i] << times; else y[i] = x[i] * times;
        }"""
    whole = np.arange(100, dtype=np.int64)
    assert np.array_equal(cuda(source, "--kernel", "scale<long long,2>", x=whole), 4 * whole)
    assert np.array_equal(cuda(source, "--kernel", "scale<float, WIDE>", x=FLOATS), 3 * FLOATS)
    assert "put its arguments in place of the dots" in clyoke.error("k.cu", "x.npy")
    assert "is not a kernel's name" in clyoke.error("k.cu", "x.npy", "--kernel", 'f<a>; "')
    assert "undeclared identifier 'real'" in clyoke.error("k.cu", "--kernel", "scale<real, 2>")


def test_namespaces_overloads_and_c_linkage_name_kernels(cuda, clyoke):
    source = """
        namespace outer { namespace {
        __global__ void f(const float* x, float* y) { INDEX y[i] = x[i] + 1; }
        __global__ void f(const float* x, float* y, float k) { INDEX y[i] = x[i] + k; }
        } }
        extern "C" { __global__ void exp2d(const float* x, float* y) { INDEX y[i] = -x[i]; } }"""
    y = cuda(source, "--kernel", "outer::f(const float*, float*, float)", "k=2", x=FLOATS)
    assert np.array_equal(y, FLOATS + 2)
    assert np.array_equal(cuda(source, "--kernel", "exp2d", x=FLOATS), -FLOATS)
    assert "outer::f(const float *, float *), " in clyoke.error("k.cu", "x.npy")


def test_classes_references_and_lambdas(cuda):
    source = """
        #include <ostream>
        class Span {
          const float* first_;
          int size_;
         public:
          __host__ __device__ Span(const float* first, int size) : first_{first}, size_(size) {}
          __device__ const float* begin() const { return first_; }
          __device__ const float* end() const { return first_ + size_; }
          void print(std::ostream& out) const { out << size_; }
          friend std::ostream& operator<<(std::ostream& out, Span span) { return out; }
        };
        struct Extremes { float low, high; };
        __device__ void widen(Extremes& it, float value) {
          it = {fminf(it.low, value), fmaxf(it.high, value)};
        }
        __device__ Extremes of(Span span) {
          Extremes it{FLT_MAX, std::numeric_limits<float>::lowest()};
          for (const float& value : span) widen(it, value);
          return it;
        }
        __device__ float clamp(float x, float low, float high) { return 42; }  // OpenCL has one too
        __device__ float twice(float x) { return 2 * x; }
        __device__ float apply(float (*f)(float), float x) { return f(x); }
        __global__ void spread(const float (*x)[4], float* y) {
          INDEX
          const auto width = [&](auto f) { auto [low, high] = of({x[i], 4}); return f(high - low); };
          y[i] = width([](float w) { return apply(twice, w); }) + clamp(0, 0, 0);
        }"""
    x = FLOATS.reshape(-1, 4)
    assert np.array_equal(cuda(source, x=x), 2 * np.ptp(x, axis=1) + np.float32(42))


def test_a_struct_is_given_member_by_member(cuda):
    source = """
        struct Line { float2 through; const float* x; bool flips; double never_read; };
        struct Nothing {};
        __global__ void f(Line line, Nothing, float* y, bool doubles) {
          INDEX
          y[i] = (line.flips ? -1 : 1) * (line.x[i] + line.through.y) * (doubles ? 2 : 1);
        }"""
    y = cuda(source, "line_through_y=3", "line_flips=1", "doubles=1", line_x=FLOATS)
    assert np.array_equal(y, -2 * (FLOATS + 3))


def test_dynamic_shared_arrays_begin_at_one_place(cuda, clyoke):
    source = """
        template <class T> __device__ T* room() { extern __shared__ int words[]; return (T*)words; }
        __global__ void rotate(const float* x, float* y) {
          extern __shared__ float tile[];
          INDEX
          room<float>()[threadIdx.x] = x[i];
          __syncthreads();
          const float* from = threadIdx.x > 0 ? tile + threadIdx.x - 1 : x + i;
          y[i] = *from;
        }"""
    x = FLOATS.reshape(-1, 32)
    y = cuda(source, "--block", 32, "--shared-bytes", 128, x=FLOATS)
    assert np.array_equal(y.reshape(-1, 32), np.hstack([x[:, :1], x[:, :-1]]))
    assert "give its size with --shared-bytes" in clyoke.error("k.cu", "x.npy")


def test_a_barrier_does_not_wait_for_threads_that_have_returned(cuda, clyoke):
    source = """
        __global__ void f(const float* x, float* y, int n) {
          __shared__ float tile[64];
          INDEX
          if (i >= n || x[i] < 0) return;
          tile[threadIdx.x] = x[i];
          __syncthreads();
          y[i] = x[i ^ 1] < 0 ? 1 : tile[threadIdx.x ^ 1];
        }"""
    x = FLOATS[:1000]
    other = x.reshape(-1, 2)[:, ::-1].ravel()
    expected = np.where(x < 0, 0, np.where(other < 0, 1, other))
    assert np.array_equal(cuda(source, "--block", 64, x=x), expected)
    # A GPU that promises no such thing is left out.
    assert np.array_equal(cuda(source, "--block", 64, "--chunk", 64, x=x, env=WITH_GPU), expected)
    message = clyoke.error("k.cu", "x.npy", "--block", 64, "--device", "0:1", env=WITH_GPU)
    assert "k.cu:7: some threads may never reach this barrier" in message


def test_a_tile_in_two_dimensions(cuda):
    source = """
        __global__ void transpose(const float* x, float* y, int width, int height) {
          __shared__ alignas(16) float tile[8][9];
          #pragma unroll
          const dim3 at(blockIdx.x * 8, blockIdx.y * 8);
          const uint3 own = threadIdx;
          tile[own.y][own.x] = x[(at.y + own.y) * width + at.x + own.x];
          __syncthreads();
          y[(at.x + own.y) * height + at.y + own.x] = tile[own.x][own.y];
        }"""
    y = cuda(source, "width=64", "height=32", "--grid", "8,4", "--block", "8,8", x=FLOATS)
    assert np.array_equal(y.ravel(), FLOATS.reshape(32, 64).T.ravel())


def test_launch_bounds_limit_the_default_block(cuda):
    source = """
        __global__ void __launch_bounds__(64, 2) f(const float* x, float* y) {
          INDEX
          y[i] = x[i] + threadIdx.x;
        }"""
    assert np.array_equal(cuda(source, x=FLOATS), FLOATS + np.float32(np.arange(2048) % 64))


VARIABLES = """
    struct Shift { float by; int unused; };
    __constant__ float taps[8];
    __constant__ Shift shift;
    __constant__ float gain = 2;
    __device__ int signs[2] = {1, -1};
    __global__ void f(const float* x, float* y) {
      INDEX
      const int steps[3] = {5, 6, 7};
      y[i] = (x[i] + taps[i % 3] + shift.by) * gain * signs[i % 2] * steps[i % 3];
    }"""


def test_variables_are_filled_by_name_or_keep_their_initialisers(cuda, clyoke):
    x, i = np.float32(np.arange(600)), np.arange(600)
    plain = (x + (1 + i % 3) + 10) * (5 + i % 3)
    y = cuda(VARIABLES, "taps=1,2,3", "shift_by=10", x=x)
    assert np.array_equal(y, plain * 2 * (1 - 2 * (i % 2)))
    y = cuda(VARIABLES, "shift_by=10", "gain=3", "signs=1,1", x=x, taps=np.float32([1, 2, 3]))
    assert np.array_equal(y, plain * 3)
    assert "taps=FILE" in clyoke.error("k.cu", "x.npy", "shift_by=10")


def test_a_pointer_in_a_variable_is_a_buffer(cuda):
    source = """
        __device__ struct { const float* values; int step; } column;
        __global__ void f(float* y) { INDEX y[i] = column.values[i] + column.step; }"""
    assert np.array_equal(cuda(source, "column_step=2", column_values=FLOATS), FLOATS + 2)


def test_a_variable_that_is_written_is_an_output(cuda):
    source = """
        __device__ float firsts[4] = {9, 9, 9, 9};
        __device__ int least = 1000, total = 7;
        __global__ void f(const float* x) {
          INDEX
          if (i < 2) firsts[i] = x[i];
          atomicMin(&least, 2000 + int(x[i]));
          atomicAdd(&total, 1);
        }"""
    firsts, least, total = cuda(source, "--chunk", 256, outputs="firsts least total", x=FLOATS)
    assert np.array_equal(firsts, [*FLOATS[:2], 9, 9])
    assert (least.tolist(), total.tolist()) == ([1000], [7 + 2048])


def test_vectors_have_the_layout_of_cuda(cuda):
    source = """
        static_assert(sizeof(float3) == 12 && alignof(float4) == 16 && alignof(uchar2) == 2);
        __device__ float3 operator*(float3 a, float k) { return {a.x * k, a.y * k, a.z * k}; }
        __global__ void f(const float3* x, const uchar4* colours, float3* y, double2* z, int n) {
          INDEX
          if (i >= n) return;
          y[i] = x[i] * colours[i].w;
          z[i] = make_double2(reinterpret_cast<const float*>(x)[3 * i + 2], colours[i].x);
        }"""
    x, colours = FLOATS[:1500].reshape(-1, 3), RANDOM.integers(0, 256, (500, 4), np.uint8)
    y, z = cuda(source, "--chunk", 128, outputs="y z", x=x, colours=colours)
    assert np.array_equal(y, x * colours[:, 3:])
    assert np.array_equal(z, np.column_stack([x[:, 2], colours[:, 0]]))


def test_printf_takes_the_formats_of_c(clyoke):
    clyoke.write(
        "k.cu",
        r"""__global__ void f(const float* x, float* y) {
              y[threadIdx.x] = x[threadIdx.x];
              if (threadIdx.x == 1)
                printf("%s %5.2f %lld %zu 100%%lld\n", x[1] > 0 ? "up" : "down", x[1], -1LL << 40,
                       sizeof(float3));
            }""",
    )
    np.save(clyoke.folder / "x.npy", np.float32([1, 2.5]))
    done = clyoke.call("run", "k.cu", "x.npy", "--block", 2, "-o", "y.npy")
    assert b"up  2.50 -1099511627776 12 100%lld\n" in done.stdout + done.stderr


def test_an_assertion_that_fails_ends_the_run(cuda, clyoke):
    source = """#include <cassert>
        __global__ void f(const float* x, float* y, float most) {
          INDEX
          assert(x[i] <= most && "too large");
          y[i] = x[i];
        }"""
    assert np.array_equal(cuda(source, "most=4", x=FLOATS), FLOATS)
    message = clyoke.error("k.cu", "x.npy", "most=3.9", status=1)
    assert "k.cu:4: an assertion fails in kernel 'f'" in message
    assert np.array_equal(cuda(source, "most=0", "-D", "NDEBUG", x=FLOATS), FLOATS)


def test_an_access_outside_names_its_line_and_array(clyoke):
    clyoke.write(
        "k.cu",
        """__global__ void f(const int* x, int* y) {
             __shared__ int tile[8];
             tile[x[threadIdx.x]] = 1;
             __syncthreads();
             y[threadIdx.x] = tile[0];
           }""",
    )
    message = clyoke.error("k.cu", "--block", 2, stdin=b"0\n8\n", status=1)
    assert "k.cu:3: kernel 'f' writes tile[8], and 'tile' has 8 values" in message
