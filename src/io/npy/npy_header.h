#pragma once

#include <cstdint>

#include "data/array.h"
#include "io/array/convert.h"
#include "io/file/stream.h"

namespace clyoke::io {

struct NpyHeader {
  StoredType type;
  Shape shape;
  /// False too where both orders lay the values out alike.
  bool is_fortran_order = false;
  /// The product of the shape. Multiplying it by a value's size cannot overflow.
  std::uint64_t values = 0;
  /// Where the values begin.
  std::uint64_t size = 0;
};

/// Takes the header from the start of `stream`.
NpyHeader read_npy_header(Stream& stream);

}  // namespace clyoke::io
