#pragma once

#include <vector>

#include "exec/split/crew.h"
#include "exec/split/sliced_loop.h"

namespace clyoke::exec::split {

SlabTerms terms_of(const SlicedLoop& loop);

/// Gives the hands slabs in proportion to their rates, as far as their memory allows. Exchanges can
/// be `depth` steps apart, and the first device has `taken` bytes less room. Throws TooLarge.
Partition lay_out(const SlicedLoop& loop, const Crew& crew, const std::vector<Hand>& hands,
                  std::uint64_t depth, std::uint64_t taken);

}  // namespace clyoke::exec::split
