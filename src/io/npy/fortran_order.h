#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/thread_pool.h"
#include "data/array.h"
#include "io/file/input_file.h"

namespace clyoke::io {

/// An array that lies in a plain file with its first index running fastest.
struct FortranArray {
  const InputFile* file;
  std::uint64_t file_offset;
  Shape shape;
  /// 1, 2, 4, 8 or 16.
  std::size_t value_size;

  /// Fills `into` with whole rows in row-major order. Each column costs a read, so many rows at a
  /// time are much cheaper than few.
  void read_rows(std::uint64_t first_row, std::span<std::byte> into, ThreadPool& pool) const;
};

}  // namespace clyoke::io
