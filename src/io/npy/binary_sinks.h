#pragma once

#include <memory>
#include <optional>

#include "io/file/output_file.h"
#include "io/sink.h"

namespace clyoke::io {

/// Writes the values of `column`, which has that `index` in the rows, as they lie in memory.
std::unique_ptr<Sink> make_raw_sink(OutputFile& file, const Column& column, std::size_t index);

/// How records make up a NumPy array.
struct NpyLayout {
  /// The one record is the whole array, which then has no first dimension.
  bool is_single_record = false;
  /// Needed if the file is a pipe, whose header cannot be put right afterwards.
  std::optional<std::uint64_t> records;
};

std::unique_ptr<Sink> make_npy_sink(OutputFile& file, const Column& column, std::size_t index,
                                    NpyLayout layout);

}  // namespace clyoke::io
