#include <sys/mman.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "../measuring.h"
#include "ceilings.h"

namespace {

/// The time of one launch in a chain.
double launch_seconds(const OpenDevice& on, const cl::Kernel& kernel, std::size_t groups,
                      std::size_t group, int launches) {
  return best_seconds(4,
                      [&] {
                        for (int i = 0; i < launches; ++i) {
                          on.queue.enqueueNDRangeKernel(kernel, cl::NullRange, groups * group,
                                                        group);
                        }
                        on.queue.finish();
                      }) /
         launches;
}

std::string define(const char* name, std::size_t value) {
  return std::string(" -w -D") + name + "=" + std::to_string(value);
}

}  // namespace

void measure_arithmetic(const OpenDevice& on) {
  // Enough independent sums to hide the latency, and few enough to stay in registers.
  constexpr std::size_t chains = 12;
  constexpr std::size_t rounds = 1 << 16;
  const std::size_t lanes =
      on.is_cpu() ? on.device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>() : 1;
  const std::size_t group = on.is_cpu() ? 1 : 256;
  const std::size_t groups = on.units() * (on.is_cpu() ? 512 : 8);
  const cl::Buffer results = on.zeros(groups * group * lanes * sizeof(float));
  const cl::Kernel kernel = on.kernel(
      R"(kernel void work(global VECTOR* out, float a, float b) {
           VECTOR v[CHAINS], sum = 0;
           _Pragma("unroll") for (int c = 0; c < CHAINS; c++) v[c] = out[get_global_id(0)] + c;
           _Pragma("unroll 8") for (int r = 0; r < ROUNDS; r++) {
             _Pragma("unroll") for (int c = 0; c < CHAINS; c++) v[c] = v[c] * a + b;
           }
           _Pragma("unroll") for (int c = 0; c < CHAINS; c++) sum += v[c];
           out[get_global_id(0)] = sum;
         })",
      "-DVECTOR=float" + (lanes > 1 ? std::to_string(lanes) : "") + define("CHAINS", chains) +
          define("ROUNDS", rounds),
      results, 0.5F, 1.0F);
  print_figure("multiply_adds", static_cast<double>(groups * group * lanes * chains * rounds) /
                                    launch_seconds(on, kernel, groups, group, 1));
}

void measure_update(const OpenDevice& on, std::size_t bytes) {
  const std::size_t vector_bytes = on.is_cpu() ? 64 : 16;
  const std::size_t group = on.is_cpu() ? 1 : 128;
  const std::size_t span = on.is_cpu() ? bytes / vector_bytes / on.units() : 1;
  const cl::Buffer state = on.zeros(bytes);
  const cl::Kernel kernel =
      on.kernel(R"(kernel void work(global VECTOR* state) {
                     for (size_t i = 0; i < SPAN; i++) state[get_global_id(0) * SPAN + i] += 1;
                   })",
                "-DVECTOR=float" + std::to_string(vector_bytes / 4) + define("SPAN", span), state);
  print_figure("seconds",
               launch_seconds(on, kernel, bytes / vector_bytes / span / group, group, 1000));
}

void measure_gather(const OpenDevice& on, const std::string& path, std::size_t value_bytes) {
  std::vector<cl_uint> indices(std::filesystem::file_size(path) / sizeof(cl_uint));
  std::ifstream(path).read(reinterpret_cast<char*>(indices.data()),
                           static_cast<std::streamsize>(indices.size() * sizeof(cl_uint)));
  const std::size_t tile = 2048;
  const std::size_t group = on.is_cpu() ? 1 : 256;
  const std::size_t groups = indices.size() / tile - 1;
  const cl::Buffer places(on.context, indices.begin(), indices.end(), true);
  const std::size_t size = (std::ranges::max(indices) + 1) * value_bytes;
  void* const pages = mmap(nullptr, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(pages, size, MADV_HUGEPAGE);
  std::memset(pages, 1, size);
  const cl::Buffer values(on.context, on.is_cpu() ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR,
                          size, pages);
  const cl::Buffer sums = on.zeros(groups * group * value_bytes);
  const cl::Kernel kernel = on.kernel(
      R"(kernel void work(global const uint* places, global const WORD* values, global WORD* sums) {
           WORD sum = 0;
           places += get_group_id(0) * TILE + get_local_id(0);
           for (int i = 0; i < TILE; i += GROUP) {
           #ifdef __x86_64__
             __builtin_prefetch((const void*)(size_t)(values + places[i + 128]), 0, 2);
           #endif
             sum += values[places[i]];
           }
           sums[get_global_id(0)] = sum;
         })",
      (value_bytes == 8 ? "-DWORD=ulong" : "-DWORD=uint") + define("TILE", tile) +
          define("GROUP", group),
      places, values, sums);
  print_figure("seconds", launch_seconds(on, kernel, groups, group, 4));
}

void measure_queues(const OpenDevice& on) {
  constexpr std::size_t items = 1024;
  constexpr std::size_t group = 64;
  std::vector<cl_uint> host(items);
  const cl::Buffer values = on.zeros(items * sizeof(cl_uint));
  cl::Kernel kernel = on.kernel(R"(kernel void work(global uint* values, uint rounds) {
                                     uint v = values[get_global_id(0)];
                                     for (uint k = 0; k < rounds; k++) v = v * 1664525u + k;
                                     values[get_global_id(0)] = v;
                                   })",
                                "", values, 1U);
  constexpr int trips = 500;
  const double seconds = best_seconds(4, [&] {
    for (int trip = 0; trip < trips; ++trip) {
      on.queue.enqueueWriteBuffer(values, CL_FALSE, 0, group, host.data());
      on.queue.enqueueNDRangeKernel(kernel, cl::NullRange, group, group);
      on.queue.enqueueReadBuffer(values, CL_TRUE, 0, group, host.data());
    }
  });
  print_figure("round_trip", seconds / trips);

  double rounds = 1000;
  for (int correction = 0; correction < 4; ++correction) {
    kernel.setArg(1, static_cast<cl_uint>(rounds));
    rounds *= 250e-6 / launch_seconds(on, kernel, items / group, group, 8);
  }
  const auto seconds_on = [&](std::size_t count) {
    std::vector<std::pair<cl::CommandQueue, cl::Buffer>> queues(count);
    for (auto& own : queues) own = {{on.context, on.device}, on.zeros(items * sizeof(cl_uint))};
    on.queue.finish();
    return best_seconds(4, [&] {
      for (std::size_t launch = 0; launch < 256; ++launch) {
        const auto& [queue, buffer] = queues[launch % count];
        kernel.setArg(0, buffer);
        queue.enqueueNDRangeKernel(kernel, cl::NullRange, items, group);
        queue.flush();
      }
      for (const auto& [queue, buffer] : queues) queue.finish();
    });
  };
  print_figure("eight_over_one", seconds_on(1) / seconds_on(8));
}
