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

/// Part of the work. A range of bytes owns the lines that start in it.
struct Range {
  Size begin = 0;
  Size end = 0;

  Size size() const { return end - begin; }
};

struct WorkerTraits {
  /// A size to try first: about one record for each work-item that the device runs at once.
  Size first_size = 1;
  /// The chunks that it runs at once.
  unsigned queues = 2;
  /// The most chunks that it holds: those in its queues, and those being read for it.
  unsigned depth = 4;
  /// It is a GPU, whose chunks the cores of a CPU worker must read and hand over.
  bool needs_feeding = false;
};

/// The state of the run when a worker asks for work.
struct Supply {
  /// What can be dispatched at once.
  Size ready = 0;
  /// All that is not yet dispatched, if known or guessed.
  std::optional<Size> remaining;
  /// Whether more input is on its way, so that a short chunk might grow by waiting.
  bool growing = false;
  /// The memory of all that is dispatched and not yet committed.
  std::uint64_t held_bytes = 0;
  /// Nothing can be committed, and so no memory freed, until what is ready has run.
  bool blocks_commits = false;
  /// The runs that share the machine, with this one.
  std::size_t runs = 1;
};

}  // namespace clyoke::schedule
