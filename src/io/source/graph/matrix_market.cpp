#include "io/source/graph/matrix_market.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <string>
#include <vector>

#include "io/letter_case.h"

namespace clyoke::io {

GraphLayout read_matrix_banner(const HeadRow& banner, std::string_view name) {
  const std::string text = in_lower_case(banner.text);
  const std::vector<std::string_view> words = split_row(text, blank_separator).cells;
  const auto choose = [&](std::size_t index, std::initializer_list<std::string_view> known,
                          std::string_view wanted) {
    const std::string_view word = index < words.size() ? words[index] : "";
    const auto* const found = std::ranges::find(known, word);
    if (found == known.end()) {
      refuse_line(name, banner.line,
                  fmt::format("the Matrix Market banner has {} where a graph needs {}",
                              word.empty() ? "nothing" : quote_cell(word), wanted));
    }
    return found - known.begin();
  };
  choose(1, {"matrix"}, "matrix");
  choose(2, {"coordinate"}, "coordinate");
  const bool has_values =
      choose(3, {"pattern", "integer", "real", "double"}, "pattern, integer or real") > 0;
  const auto symmetry = static_cast<Symmetry>(choose(4, {"general", "symmetric", "skew-symmetric"},
                                                     "general, symmetric or skew-symmetric"));
  return {.width = has_values ? 3U : 2U,
          .weight = has_values ? std::optional<std::size_t>(2) : std::nullopt,
          .matrix = MatrixHeader{.symmetry = symmetry}};
}

void read_matrix_sizes(std::string_view text, std::string_view name, MatrixHeader& matrix) {
  const TextRow row = split_row(text, blank_separator);
  std::uint64_t columns = 0;
  const auto read = [&](std::size_t cell, std::uint64_t& size) {
    return parse_number(row.cells[cell], {}, Scalar::u64, reinterpret_cast<std::byte*>(&size)) ==
           NumberStatus::parsed;
  };
  if (row.width != 3 || !read(0, matrix.vertices) || !read(1, columns) ||
      !read(2, matrix.entries)) {
    refuse_line(name, matrix.line,
                fmt::format("{} is not the matrix's numbers of rows, columns and entries",
                            quote_cell(row.text)));
  }
  if (columns != matrix.vertices) {
    refuse_line(name, matrix.line,
                fmt::format("a graph needs a square matrix, but this one is {} x {}",
                            matrix.vertices, columns));
  }
}

}  // namespace clyoke::io
