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

// Which cells of a text file's rows are read. Each function takes a layout whose separator and
// width are known.

namespace clyoke::io {

struct Header {
  TextRow row;
  std::uint64_t line = 0;
};

/// The comment that names the columns, as numpy.savetxt writes it.
std::optional<Header> header_in_comments(const TextHead& head, const NumberLayout& layout,
                                         const std::vector<std::string>& columns);

/// The cell of each of `columns`. Throws MissingColumns if one has none.
std::vector<std::size_t> cells_for(const Header& header, const std::vector<std::string>& columns,
                                   std::string_view file);

/// Picks `columns`, or with none all but the row labels and those with neither a name nor values.
void pick_by_header(const Header& header, std::span<const TextRow> samples,
                    const std::vector<std::string>& columns, std::string_view file,
                    NumberLayout& layout);

/// Picks all but an empty margin, from rows that start on `line` and have no header.
void pick_by_place(std::span<const TextRow> samples, std::uint64_t line,
                   const ArrayRequest& request, std::string_view file, NumberLayout& layout);

}  // namespace clyoke::io
