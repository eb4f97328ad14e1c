#pragma once

#include <cstddef>

#include "io/source/stream.h"

namespace clyoke::io {

/// Skips a UTF-8 byte-order mark and returns the bytes skipped. Throws for UTF-16 and UTF-32.
std::size_t begin_text(Stream& stream);

}  // namespace clyoke::io
