#pragma once

#include <optional>
#include <string_view>

#include "data/array.h"

namespace clyoke::io {

/// A list such as "1,2,0x5a", or nothing if `text` is not a list of numbers. Throws
/// ErrorKind::arguments, naming `name`, for a number that `type` cannot hold.
std::optional<Array> parse_inline_list(std::string_view text, Scalar type, std::string_view name);

}  // namespace clyoke::io
