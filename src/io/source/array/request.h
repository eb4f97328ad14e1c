#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/array.h"

namespace clyoke::io {

/// What a buffer asks of an array file.
struct ArrayRequest {
  /// Values are converted to this. One that it cannot hold is an error that says where.
  Scalar type = Scalar::f32;
  /// Overrides the extension.
  std::optional<ArrayFormat> format;
  /// Picks and orders the columns of a text file by header name. Empty takes them all.
  std::vector<std::string> columns;
};

}  // namespace clyoke::io
