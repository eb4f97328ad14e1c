#pragma once

#include <optional>

#include "io/array/convert.h"
#include "io/array/request.h"
#include "io/npy/npy_header.h"
#include "io/store/bytes.h"
#include "io/store/spool.h"

namespace clyoke::io {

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
