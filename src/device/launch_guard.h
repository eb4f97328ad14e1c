#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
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

  /// `enqueue` queues the launch behind the events that it is given, and sets `event`.
  template <class Enqueue>
  cl_int launch(const void* queue, const Size& global, const std::optional<Size>& local,
                cl::Event* event, const Enqueue& enqueue) {
    const std::scoped_lock lock(mutex_);
    History& history = by_local_size_[local];
    const std::size_t width = std::max(global[0], global[1]);
    // A work-group size that the driver picks may be one that has only been narrower so far.
    const bool is_widest = width > history.widest || !local;

    std::vector<cl_event> waits;
    const auto wait_for = [&](const cl::Event& other) {
      if (other.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE)
        waits.push_back(other());
    };
    if (is_widest) {
      for (const auto& [other_queue, latest] : history.latest_by_queue) wait_for(latest);
    } else {
      wait_for(history.widest_launch);
    }

    const cl_int status = enqueue(waits, event);
    if (status != CL_SUCCESS) return status;
    history.latest_by_queue[queue] = *event;
    if (is_widest) {
      history.widest = width;
      history.widest_launch = *event;
    }
    return CL_SUCCESS;
  }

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
