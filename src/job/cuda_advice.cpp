#include "job/cuda_advice.h"

#include <fmt/core.h>

#include <array>

namespace clyoke::job {
namespace {

struct Counterpart {
  std::string_view cuda;
  std::string_view opencl;
};

constexpr auto counterparts = std::to_array<Counterpart>({
    {"__global__", "kernel, with global before each pointer: kernel void f(global const float* x)"},
    {"__device__", "left out"},
    {"__shared__", "local"},
    {"__constant__", "constant"},
    {"threadIdx", "get_local_id(0), and blockIdx.x * blockDim.x + threadIdx.x is get_global_id(0)"},
    {"blockIdx", "get_group_id(0)"},
    {"blockDim", "get_local_size(0)"},
    {"gridDim", "get_num_groups(0)"},
    {"__syncthreads", "barrier(CLK_LOCAL_MEM_FENCE)"},
    {"atomicAdd", "atomic_add, for integers only"},
    {"atomicMin", "atomic_min, for integers only"},
    {"atomicMax", "atomic_max, for integers only"},
    {"atomicCAS", "atomic_cmpxchg"},
    {"make_float4", "(float4)(a, b, c, d)"},
    {"normcdff", "0.5f * erfc(-x * M_SQRT1_2_F)"},
});

constexpr auto float_functions =
    std::to_array<std::string_view>({"ceil", "cos", "erf", "exp", "fabs", "floor", "fmax", "fmin",
                                     "log", "pow", "rsqrt", "sin", "sqrt", "tanh"});

bool quotes(std::string_view log, std::string_view word) {
  return log.find(fmt::format("'{}'", word)) != std::string_view::npos;
}

}  // namespace

std::string cuda_advice(std::string_view log) {
  std::string advice;
  for (const auto& [cuda, opencl] : counterparts) {
    if (quotes(log, cuda)) advice += fmt::format("\n  CUDA's {} is {}", cuda, opencl);
  }
  for (const std::string_view function : float_functions) {
    if (quotes(log, fmt::format("{}f", function)))
      advice += fmt::format("\n  CUDA's {0}f is {0}", function);
  }
  return advice;
}

}  // namespace clyoke::job
