#pragma once

#include <memory>

#include "io/file/output_file.h"
#include "io/sink.h"

namespace clyoke::io {

/// Draws a column as a PNG heat map, with its first row at the top. Colours run from black at the
/// least finite value through red to pale yellow at the greatest; NaN and infinity are cyan. A
/// small grid is enlarged by a whole factor. Throws ErrorKind::arguments unless the column is a 2D
/// array (or a single row) whose `records` are known and not too many.
std::unique_ptr<Sink> make_picture_sink(OutputFile& file, const Column& column, std::size_t index,
                                        std::optional<std::uint64_t> records);

}  // namespace clyoke::io
