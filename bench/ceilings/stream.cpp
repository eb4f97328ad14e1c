#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "../measuring.h"
#include "ceilings.h"

namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 20;
constexpr std::size_t transfer_bytes = std::size_t{16} << 20;

std::size_t cores() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof(allowed), &allowed);
  return CPU_COUNT(&allowed);
}

/// Each thread reads blocks into its own `room` bytes of `memory`, in turn, and calls `use` on
/// them.
template <class Use>
double read_rate(const std::string& path, unsigned char* memory, std::size_t room, Use use) {
  const std::size_t blocks = std::filesystem::file_size(path) / block_bytes;
  const int file = open(path.c_str(), O_RDONLY);
  const double seconds = best_seconds(3, [&] {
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
  return static_cast<double>(blocks * block_bytes) / seconds;
}

void measure_threads(const std::string& path) {
  const int null = open("/dev/null", O_WRONLY);
  auto* memory = static_cast<unsigned char*>(aligned_alloc(4096, cores() * block_bytes));
  print_figure("threads", read_rate(path, memory, block_bytes, [&](unsigned char* block) {
                 for (std::size_t i = 0; i < block_bytes; ++i) block[i] ^= 0x5a;
                 if (write(null, block, block_bytes) < 0) abort();
               }));
  free(memory);
  close(null);
}

void measure_bus(const OpenDevice& on, const std::string& path) {
  const cl::CommandQueue& up = on.queue;
  const cl::CommandQueue down(on.context, on.device);
  constexpr std::size_t room = 4 * block_bytes;
  const std::size_t size = std::max(cores() * room, 2 * transfer_bytes);
  const cl::Buffer pinning(on.context, CL_MEM_ALLOC_HOST_PTR, size);
  auto* pinned =
      static_cast<unsigned char*>(up.enqueueMapBuffer(pinning, CL_TRUE, CL_MAP_WRITE, 0, size));
  print_figure("pinned_read", read_rate(path, pinned, room, [](unsigned char*) {}));

  const cl::Buffer arriving = on.zeros(transfer_bytes);
  const cl::Buffer leaving = on.zeros(transfer_bytes);
  constexpr std::size_t transfers = 256;
  const double seconds = best_seconds(3, [&] {
    for (std::size_t i = 0; i < transfers; ++i) {
      up.enqueueWriteBuffer(arriving, CL_FALSE, 0, transfer_bytes, pinned);
      down.enqueueReadBuffer(leaving, CL_FALSE, 0, transfer_bytes, pinned + transfer_bytes);
    }
    up.flush();
    down.finish();
    up.finish();
  });
  print_figure("two_way_bus", transfers * transfer_bytes / seconds);
}

}  // namespace

void measure_stream(const OpenDevice& on, const std::string& path) {
  if (on.is_cpu()) return measure_threads(path);
  measure_bus(on, path);
}
