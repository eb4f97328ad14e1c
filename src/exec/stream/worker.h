#pragma once

#include <exception>
#include <functional>

#include "exec/stream/chunk.h"
#include "exec/stream/source.h"
#include "schedule/capacity.h"

namespace clyoke::exec {

/// One attempt at one range, as a worker gets it. Its functions are called from other threads,
/// perhaps after the run has ended, and must not throw. Exactly one of the last two is, unless the
/// device never answers.
struct ChunkTask {
  Range range;
  /// The range may not be cut short to suit the device.
  bool is_exact = false;
  bool may_map = false;
  /// Gets the size of the range as loaded. It is not called for a range that holds no record.
  std::function<void(std::uint64_t)> on_start;
  std::function<void(Chunk)> on_result;
  std::function<void(std::exception_ptr)> on_error;
  /// It is so small that loading it takes less time than waking a thread would.
  bool is_brief = false;
  /// From `Source::locate`.
  LinePlace lines;
};

using schedule::Capacity;

/// Anything that chunks can be dispatched to.
class Worker {
 public:
  virtual ~Worker() = default;
  virtual Capacity capacity(double units_per_record) const = 0;
  /// Does not wait for the device.
  virtual void start(ChunkTask task) = 0;
};

}  // namespace clyoke::exec
