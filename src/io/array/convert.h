#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "data/array.h"

namespace clyoke::io {

/// How a binary file stores each value.
struct StoredType {
  /// Without meaning for a long double.
  Scalar scalar = Scalar::u8;
  bool is_long_double = false;
  /// The bytes are in the opposite order to this machine's.
  bool is_swapped = false;

  std::size_t size() const { return is_long_double ? sizeof(long double) : size_of(scalar); }
};

/// Turns the values of one file into a buffer's type.
struct Converter {
  std::size_t stored_size() const { return from.size(); }
  std::size_t converted_size() const { return size_of(to); }
  /// Not so for `bool`, since its bytes must be looked at.
  bool changes_nothing() const {
    const bool is_byte = from.scalar == Scalar::boolean && to == Scalar::u8;
    return (from.scalar == to || is_byte) && to != Scalar::boolean && !from.is_long_double &&
           !from.is_swapped;
  }

  /// Converts the whole values in `stored`, which it may overwrite. `first` is the row-major index
  /// of the first one. Throws ErrorKind::input for a value that the type cannot hold.
  void convert(std::span<std::byte> stored, std::byte* into, std::uint64_t first) const;

  /// The same for values in this machine's byte order. Returns the index of the first that the type
  /// cannot hold, or else their count.
  std::size_t convert_fitting(std::span<const std::byte> stored, std::byte* into) const;
  std::string value_text(std::span<const std::byte> stored, std::size_t index) const;

  StoredType from;
  Scalar to;
  /// The file's, for messages.
  std::string name;
  Shape shape;
};

}  // namespace clyoke::io
