#pragma once

#include <cstdint>

#include "job/launch_range.h"

namespace clyoke::job {

/// The part of a kernel's range that goes with the chunk which `enter_chunk` has set in `scope`.
struct ChunkIds {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t whole_size = 0;
  /// The kernel must be rewritten to see them.
  bool is_shifted = false;
  /// Further work-items would do nothing.
  bool may_round_up = false;
};

/// How that chunk was cut.
Cutting cutting_of(const Scope& scope);

/// `size` is the range that the job states in the dimension that is cut.
ChunkIds chunk_ids(const KernelCut& cut, std::uint64_t size, const Scope& scope);

}  // namespace clyoke::job
