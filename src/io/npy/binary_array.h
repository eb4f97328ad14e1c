#pragma once

#include <optional>

#include "io/array/convert.h"
#include "io/array/request.h"
#include "io/store/bytes.h"
#include "io/store/spool.h"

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

/// The header for a row-major array. Without `rows` it is a single row. Its size does not depend on
/// them.
std::string npy_header(Scalar type, std::optional<std::uint64_t> rows, const Shape& row_shape);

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

/// The values of one .npy or raw file.
class BinaryArray {
 public:
  /// Takes the header from `stream`, or checks that raw values are nothing else in disguise.
  BinaryArray(Stream& stream, ArrayFormat format, const ArrayRequest& request);

  /// Nothing for raw values.
  const std::optional<NpyHeader>& header() const { return header_; }

  /// The values where they lie, or nothing if they have to be reordered. `file` is plain and not
  /// compressed. Throws if it has the wrong size.
  std::optional<Segment> in_place(const std::shared_ptr<const InputFile>& file) const;

  /// Writes the rest of `stream`. `plain` is the file if it is plain and not compressed, else null.
  void spool(Stream& stream, const InputFile* plain, SpoolWriter& writer, ThreadPool& pool) const;

 private:
  void check_size(std::uint64_t stored_bytes) const;
  void spool_in_order(Stream& stream, SpoolWriter& writer) const;
  void spool_reordered(const InputFile& file, std::uint64_t offset, SpoolWriter& writer,
                       ThreadPool& pool) const;
  void append(std::span<std::byte> stored, std::uint64_t first, SpoolWriter& writer) const;
  std::uint64_t row_values() const;

  std::optional<NpyHeader> header_;
  Converter converter_;
};

}  // namespace clyoke::io
