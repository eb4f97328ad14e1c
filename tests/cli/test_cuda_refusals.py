"""What a CUDA file may hold that clyoke cannot run, and that it matters only where it is used."""

import json

import numpy as np
import pytest

FLOATS = np.arange(2048, dtype=np.float32)

# Each kernel's name, what stands on its line, and what the message says.
REFUSED = {
    "textures": ("y[0] = tex2D<float>(image, 0, 0);", "does not support textures"),
    "tensor_cores": ("nvcuda::wmma::fill_fragment(y, 0);", "does not support tensor cores"),
    "launches": ("fine<<<1, 1>>>(x, y);", "does not support launches from a kernel"),
    "pointers": ("y[0] = **(float**)x;", "does not support a pointer that is kept in a buffer"),
    "cub": ("y[0] = cub::Sum()(1, 2);", "does not support the library CUB"),
    "thrust": ("y[0] = thrust::reduce(x, x + 4);", "does not support the library Thrust"),
    "heap": ("y[0] = *(float*)malloc(4);", "does not support allocating memory"),
    "ptx_load": ('asm("ld.f32 %0, [%1];" : "=f"(y[0]) : "l"(x));', "PTX that touches memory"),
    "undefined": ("y[0] = elsewhere(1);", "elsewhere(int) is declared but not defined"),
    "typo": ("y[0] = z[0];", "undeclared identifier 'z'; if that is in a header that was not"),
}
SOURCE = """#include <cub/cub.cuh>
__device__ float elsewhere(int);
__global__ void fine(const float* x, float* y) { INDEX y[i] = x[i] + 1; }
""" + "".join(
    f"__global__ void with_{name}(const float* x, float* y) {{ {line} }}\n"
    for name, (line, _) in REFUSED.items()
)


def test_other_kernels_do_not_matter(cuda):
    assert np.array_equal(cuda(SOURCE, "--kernel", "fine", x=FLOATS), FLOATS + 1)


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_its_line(clyoke, name):
    clyoke.write("k.cu", SOURCE.replace("INDEX", "int i = 0;"))
    message = clyoke.error("k.cu", "--kernel", f"with_{name}")
    assert f"k.cu:{4 + list(REFUSED).index(name)}: " in message
    assert REFUSED[name][1] in message


KERNEL = "\n__global__ void f(const float* x, float* y) { y[0] = g(x[0]); }"


@pytest.mark.parametrize(
    ("before", "cause"),
    [
        ("__device__ float g(int n) { return n > 0 ? g(n - 1) + g(n - 2) : 1; }", "recursion"),
        ("const int size = MISSING;\n__device__ int g(float) { return size; }", "'MISSING'"),
        (
            "typedef missing_t real;\n__device__ int g(float x) { real y = x; return y; }",
            "missing_t",
        ),
        ("struct S { Gone a; int b; };\n__device__ int g(float) { return sizeof(S); }", "'Gone'"),
        # In each of these, leaving out what is broken would pick something else in silence.
        (
            "__device__ int g(float) { return gone(); }\n__device__ int g(double) { return 0; }",
            "gone",
        ),
        (
            "__device__ Gone g(float) { return 1; }\n__device__ int g(double) { return 0; }",
            "'Gone'",
        ),
        (
            "template <class> struct S { int n = 0; }; template <> struct S<float> { Gone n; };"
            + "\n__device__ int g(float) { return S<float>().n; }",
            "'Gone'",
        ),
        (
            "const int n = 1; const int n = 2;\n__device__ int g(float) { return n; }",
            "redefinition",
        ),
    ],
)
def test_what_a_kernel_depends_on_must_compile(clyoke, before, cause):
    clyoke.write("k.cu", before + KERNEL)
    message = clyoke.error("k.cu")
    assert cause in message
    assert "k.cu:1: " in message


def test_a_kernel_with_a_parameter_of_a_library_is_still_listed(clyoke):
    clyoke.write("k.cu", "namespace rng {\n__global__ void f(curandState* states) {}\n}")
    message = clyoke.error("k.cu")
    assert (
        "kernel 'rng::f' cannot run: k.cu:2: clyoke does not support the library cuRAND" in message
    )


@pytest.mark.parametrize("source", ["int x = (" + KERNEL, KERNEL[:-1], "namespace a {" + KERNEL])
def test_an_open_bracket_is_an_error_with_a_line(clyoke, source):
    clyoke.write("k.cu", source.replace("g(x[0])", "1"))
    assert "k.cu:2: " in clyoke.error("k.cu")


def test_a_file_without_a_kernel_says_how_one_begins(clyoke):
    clyoke.write("k.cu", "int main() { return 0; }")
    assert "'__global__ void NAME(...)'" in clyoke.error("k.cu")


PTX = """
    __global__ void f(const int* x, int* y) {
      INDEX
      int low, high = 5;
      asm("{ .reg .u32 t; mov.u32 t, %laneid; and.b32 %0, %2, 255; add.s32 %1, %1, t; }"
          : "=&r"(low), "+r"(high) : "r"(x[i]));
      y[i] = low + high;
    }"""


def test_inline_ptx_takes_an_nvidia_gpu(cuda, clyoke):
    x = np.arange(1024, dtype=np.int32)
    devices = json.loads(clyoke.call("devices", "--json").stdout)
    if any("NVIDIA" in device["platform"] for device in devices):
        assert np.array_equal(cuda(PTX, x=x), x % 256 + 5 + x % 32)
    else:
        with pytest.raises(AssertionError, match=r"k\.cu:5: this needs PTX"):
            cuda(PTX, x=x)
