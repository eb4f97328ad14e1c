#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "device/opencl.h"

namespace clyoke::device {

/// Orders the launches of one built kernel for drivers with `quirks::aborts_on_wider_launch`: one
/// that is wider than any before it runs alone, and all others overlap as usual.
class LaunchGuard {
 public:
  using Size = std::array<std::size_t, 3>;
  /// Queues the launch behind the given events, and sets its own event.
  using Enqueue = std::function<cl_int(const std::vector<cl_event>&, cl::Event*)>;

  cl_int launch(const void* queue, const Size& global, const std::optional<Size>& local,
                cl::Event* event, const Enqueue& enqueue);

 private:
  struct History {
    std::size_t widest = 0;
    cl::Event widest_launch;
    std::map<const void*, cl::Event> latest_by_queue;
  };

  std::mutex mutex_;
  std::map<std::optional<Size>, History> by_local_size_;
};

}  // namespace clyoke::device
