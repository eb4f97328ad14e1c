#pragma once

#include <cstddef>
#include <string_view>

#include "io/file/stream.h"

namespace clyoke::io {

/// Skips a UTF-8 byte-order mark and returns the bytes skipped. Throws for UTF-16 and UTF-32.
std::size_t begin_text(Stream& stream);

/// Whether `text` holds control characters that no text file has.
bool looks_binary(std::string_view text);

/// Whether the bytes ahead are lines of text or a row of numbers. Binary values seldom pass.
bool looks_like_text(Stream& stream);

}  // namespace clyoke::io
