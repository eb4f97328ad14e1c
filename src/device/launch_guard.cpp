#include "device/launch_guard.h"

#include <algorithm>

namespace clyoke::device {

cl_int LaunchGuard::launch(const void* queue, const Size& global, const std::optional<Size>& local,
                           cl::Event* event, const Enqueue& enqueue) {
  const std::scoped_lock lock(mutex_);
  History& history = by_local_size_[local];
  const std::size_t width = std::max(global[0], global[1]);
  // A work-group size that the driver picks may be one that has only been narrower so far.
  const bool is_widest = width > history.widest || !local;

  std::vector<cl_event> waits;
  const auto wait_for = [&](const cl::Event& other) {
    if (other.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE) waits.push_back(other());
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

}  // namespace clyoke::device
