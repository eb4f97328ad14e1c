#include "device/large_stacks.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <thread>

namespace clyoke::device {
namespace {

/// As much as the system will surely give to a thread for each core.
std::size_t affordable_stack() {
  // A default work-group then has a usual stack, 8 MiB, for each work-item.
  constexpr std::size_t ample = std::size_t{2} << 30;
  constexpr int strict_accounting = 2;
  const std::size_t cores = std::max(std::thread::hardware_concurrency(), 1U);
  const std::size_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  rlimit address_space{};
  rlimit data{};
  getrlimit(RLIMIT_AS, &address_space);
  getrlimit(RLIMIT_DATA, &data);
  std::size_t for_all = std::min(address_space.rlim_cur, data.rlim_cur);
  int overcommit = 0;
  std::ifstream("/proc/sys/vm/overcommit_memory") >> overcommit;
  if (overcommit == strict_accounting) for_all = std::min(for_all, memory);
  return std::bit_floor(std::min({ample, memory / 4, for_all / 32 / cores}));
}

}  // namespace

LargeStacks::LargeStacks() {
  pthread_getattr_default_np(&usual_);
  std::size_t usual_size = 0;
  pthread_attr_getstacksize(&usual_, &usual_size);
  const std::size_t size = affordable_stack();
  if (size <= usual_size) return;
  pthread_attr_t large;
  pthread_getattr_default_np(&large);
  pthread_attr_setstacksize(&large, size);
  pthread_attr_setguardsize(&large, size);
  pthread_setattr_default_np(&large);
  pthread_attr_destroy(&large);
}

LargeStacks::~LargeStacks() {
  pthread_setattr_default_np(&usual_);
  pthread_attr_destroy(&usual_);
}

}  // namespace clyoke::device
