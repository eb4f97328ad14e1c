#pragma once

#include <cstddef>
#include <functional>

#include "base/thread_pool.h"

namespace clyoke {

/// Calls `make` for 0 .. count-1 in parallel, and `take` for each in order on this thread. No
/// more than `ahead` are made and not yet taken.
void make_in_order(ThreadPool& pool, std::size_t count, std::size_t ahead,
                   const std::function<void(std::size_t)>& make,
                   const std::function<void(std::size_t)>& take);

}  // namespace clyoke
