#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/csv/head.h"
#include "io/csv/text_layout.h"

// Which cells of a text file's rows are read, given a layout whose separator and width are known.
namespace clyoke::io {

/// The comment that names the columns, as numpy.savetxt writes it.
std::optional<TextRow> header_in_comments(const TextHead& head, const NumberLayout& layout,
                                          const std::vector<std::string>& columns);

/// The cell of each of `columns`. Throws MissingColumns if one has none.
std::vector<std::size_t> cells_for(const TextRow& header, const std::vector<std::string>& columns,
                                   std::string_view file);

/// Whether some of the rows have text in that cell, and none a number.
bool holds_only_text(std::span<const TextRow> samples, std::size_t cell);

/// Without quotes and surrounding space.
std::string name_in(const TextRow& header, std::size_t cell);

/// Picks `columns`, or with none all but the row labels and those with neither a name nor values.
void pick_by_header(const TextRow& header, std::span<const TextRow> samples,
                    const std::vector<std::string>& columns, std::string_view file,
                    NumberLayout& layout);

/// Picks all but an empty margin, from rows that have no header.
void pick_by_place(std::span<const TextRow> samples, const ArrayRequest& request,
                   std::string_view file, NumberLayout& layout);

/// Keeps the columns of an input's files in the order of the first header.
class ColumnOrder {
 public:
  /// Orders the picks of the next file. Throws ErrorKind::input if its columns are others.
  void apply(NumberLayout& layout, const std::string& file);

 private:
  std::vector<std::string> names_;
  std::string named_by_;
  /// A file whose columns were not in that order, which a file with no header might continue.
  std::string reordered_;
};

}  // namespace clyoke::io
