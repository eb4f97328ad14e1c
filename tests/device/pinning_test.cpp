#include <doctest/doctest.h>

#include <algorithm>

#include "device/device.h"

namespace clyoke::device {
namespace {

/// Sends `value` up from one block of host memory and down into another.
bool survives_round_trip(Device& device, std::size_t size, std::byte value) {
  const HostMemory from = device.borrow_host_memory(size);
  const HostMemory to = device.borrow_host_memory(size);
  const std::span arrived(to.get(), size);
  std::fill_n(from.get(), size, value);
  std::ranges::fill(arrived, ~value);

  const Memory memory = device.borrow_memory(size);
  const auto queue = device.borrow_queue(QueueMode::untimed);
  queue->upload(memory, {from.get(), size});
  queue->download(memory, arrived);
  queue->send().collect();
  return std::ranges::all_of(arrived, [&](std::byte byte) { return byte == value; });
}

TEST_CASE("each kind of pinned memory carries data, even where freed blocks were") {
  for (Info info : discover()) {
    if (info.type == DeviceType::accelerator) continue;
    info.type = DeviceType::gpu;
    for (const char* platform : {"NVIDIA CUDA", "another"}) {
      CAPTURE(info.name);
      CAPTURE(platform);
      info.platform = platform;
      Device device(info, 0);
      for (unsigned round = 1; round <= 12; ++round) {
        CHECK(survives_round_trip(device, std::size_t{round % 3 + 1} << 20, std::byte(round)));
        device.clear_pools();
      }
    }
  }
}

}  // namespace
}  // namespace clyoke::device
