#pragma once

#include <span>
#include <vector>

#include "exec/split/loop_model.h"

namespace clyoke::exec::split {

/// What one slab answers for. Together the slabs have each byte that changes, and each id, once.
struct Ownership {
  /// The bytes that it holds right after every action. Reductions belong to none.
  Region bytes;
  /// By form: the ids whose sums it counts.
  std::vector<RangeSet> ids;
};

/// Cuts the largest launch in those shares, which add up to 1. Any other launch that touches what
/// has been given out follows it, so that a small coupled buffer lies where its partner does.
std::vector<Ownership> divide(const LoopModel& model, std::span<const double> shares);

}  // namespace clyoke::exec::split
