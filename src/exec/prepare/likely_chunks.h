#pragma once

#include <deque>

#include "exec/stream/layout.h"

namespace clyoke::exec {

/// A few chunks, small and large, that between them need what a stream's real ones will.
std::deque<Layout> likely_chunks(const DeviceJob& job);

}  // namespace clyoke::exec
