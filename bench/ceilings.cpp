// What the hardware allows a stream of bytes, measured without any of clyoke's code.
// usage: ceilings FILE. Prints a name and a rate in bytes a second on each line.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <CL/opencl.hpp>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 20;
constexpr std::size_t transfer_bytes = std::size_t{16} << 20;

/// The best of three, since a ceiling should flatter the hardware.
template <class Work>
double best_rate(std::size_t bytes, Work work) {
  double best = 0;
  for (int round = 0; round < 3; ++round) {
    const auto began = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - began;
    best = std::max(best, static_cast<double>(bytes) / time.count());
  }
  return best;
}

std::size_t cores() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof(allowed), &allowed);
  return CPU_COUNT(&allowed);
}

/// Each thread reads blocks into its own `room` bytes of `memory`, in turn, and calls `use` on
/// them.
template <class Use>
double read_rate(const char* path, unsigned char* memory, std::size_t room, Use use) {
  const std::size_t blocks = std::filesystem::file_size(path) / block_bytes;
  const int file = open(path, O_RDONLY);
  const double rate = best_rate(blocks * block_bytes, [&] {
    std::atomic<std::size_t> next = 0;
    std::vector<std::jthread> threads(cores());
    for (std::size_t started = 0; std::jthread & thread : threads) {
      thread = std::jthread([&, own = memory + started++ * room] {
        for (std::size_t at = 0, block = next++; block < blocks; block = next++) {
          if (pread(file, own + at, block_bytes, static_cast<off_t>(block * block_bytes)) < 0)
            abort();
          use(own + at);
          at = (at + block_bytes) % room;
        }
      });
    }
  });
  close(file);
  return rate;
}

void measure_threads(const char* path) {
  const int null = open("/dev/null", O_WRONLY);
  auto* memory = static_cast<unsigned char*>(aligned_alloc(4096, cores() * block_bytes));
  std::printf("threads %.0f\n", read_rate(path, memory, block_bytes, [&](unsigned char* block) {
                for (std::size_t i = 0; i < block_bytes; ++i) block[i] ^= 0x5a;
                if (write(null, block, block_bytes) < 0) abort();
              }));
  free(memory);
  close(null);
}

std::optional<cl::Device> first_gpu() {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_GPU, &devices);
    if (!devices.empty()) return devices.front();
  }
  return std::nullopt;
}

void measure_gpu(const char* path, const cl::Device& gpu) {
  const cl::Context context(gpu);
  const cl::CommandQueue up(context, gpu);
  const cl::CommandQueue down(context, gpu);
  constexpr std::size_t room = 4 * block_bytes;
  const std::size_t size = std::max(cores() * room, 2 * transfer_bytes);
  const cl::Buffer pinning(context, CL_MEM_ALLOC_HOST_PTR, size);
  auto* pinned =
      static_cast<unsigned char*>(up.enqueueMapBuffer(pinning, CL_TRUE, CL_MAP_WRITE, 0, size));
  std::printf("pinned_read %.0f\n", read_rate(path, pinned, room, [](unsigned char*) {}));

  const cl::Buffer arriving(context, CL_MEM_READ_WRITE, transfer_bytes);
  const cl::Buffer leaving(context, CL_MEM_READ_WRITE, transfer_bytes);
  constexpr std::size_t transfers = 256;
  std::printf("two_way_bus %.0f\n", best_rate(transfers * transfer_bytes, [&] {
                for (std::size_t i = 0; i < transfers; ++i) {
                  up.enqueueWriteBuffer(arriving, CL_FALSE, 0, transfer_bytes, pinned);
                  down.enqueueReadBuffer(leaving, CL_FALSE, 0, transfer_bytes,
                                         pinned + transfer_bytes);
                }
                up.flush();
                down.finish();
                up.finish();
              }));
}

}  // namespace

int main(int argc, const char* const* argv) {
  try {
    if (argc != 2) throw std::invalid_argument("usage: ceilings FILE");
    measure_threads(argv[1]);
    if (const auto gpu = first_gpu()) measure_gpu(argv[1], *gpu);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ceilings: %s\n", error.what());
    return 1;
  }
}
