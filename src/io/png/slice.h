#pragma once

#include <cstdint>
#include <string>

#include "data/array.h"

namespace clyoke::io {

/// The values of an array that a picture shows, by their flat indices, which ascend.
struct Slice {
  /// Reads text such as "[5,:,:]". Empty text takes the whole array. Throws ErrorKind::arguments.
  Slice(const std::string& name, const std::string& text, const Shape& shape);

  std::uint64_t cells() const { return rows.size * columns.size; }
  std::uint64_t index_of(std::uint64_t cell) const {
    return first + cell / columns.size * rows.stride + cell % columns.size * columns.stride;
  }

  struct Axis {
    std::uint64_t size = 1;
    std::uint64_t stride = 1;
  };
  std::uint64_t first = 0;
  Axis rows;
  Axis columns;
};

}  // namespace clyoke::io
