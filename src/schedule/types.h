#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>

namespace clyoke::schedule {

/// Seconds since any fixed moment. The policy has no clock of its own.
using Time = double;
inline constexpr Time never = std::numeric_limits<Time>::infinity();
/// Sizes are in the source's own unit: bytes of text, array records, or members of a sweep.
using Size = std::uint64_t;
using WorkerId = std::size_t;
/// Names one attempt at one chunk.
using Ticket = std::uint64_t;

struct WorkerTraits {
  /// A size to try first: about one record for each work-item that the device runs at once.
  Size first_size = 1;
  /// The chunks that it runs at once.
  unsigned queues = 2;
  /// The most chunks that it holds: those in its queues, and those being read for it.
  unsigned depth = 4;
};

/// The state of the run when a worker asks for work.
struct Supply {
  /// What can be dispatched at once.
  Size ready = 0;
  /// All that is not yet dispatched, if known or guessed.
  std::optional<Size> remaining;
  /// Whether more input is on its way, so that a short chunk might grow by waiting.
  bool growing = false;
  /// The largest chunk that this worker may have.
  Size largest = 1;
  /// The byte budget: how much may be dispatched and uncommitted at once, and how much of that is
  /// free.
  Size window = 1;
  Size room = 0;
  /// The size that suits a device that other runs use too, or else 0.
  double shared_size = 0;
};

}  // namespace clyoke::schedule
