#include "io/graph/matrix_market.h"

#include <algorithm>
#include <initializer_list>
#include <string>
#include <vector>

#include "base/letter_case.h"

namespace clyoke::io {

GraphLayout read_matrix_banner(const HeadRow& banner, std::string_view name) {
  const std::string text = in_lower_case(banner.text);
  const std::vector<std::string_view> words = split_row(text, blank_separator).cells;
  const auto choose = [&](std::size_t index, std::initializer_list<std::string_view> known,
                          std::string_view wanted) {
    const std::string_view word = index < words.size() ? words[index] : "";
    const auto* const found = std::ranges::find(known, word);
    if (found == known.end()) {
      refuse_line(name, banner.line, "the Matrix Market banner has {} where a graph needs {}",
                  word.empty() ? "nothing" : quote_cell(word), wanted);
    }
    return found - known.begin();
  };
  choose(1, {"matrix"}, "matrix");
  const bool is_dense = choose(2, {"coordinate", "array"}, "coordinate or array") == 1;
  const auto field =
      choose(3, {"pattern", "complex", "integer", "unsigned-integer", "real", "double"},
             "pattern, integer, real or complex");
  const auto symmetry = choose(4, {"general", "symmetric", "skew-symmetric", "hermitian"},
                               "general, symmetric, skew-symmetric or hermitian");
  if (is_dense && field == 0) refuse_line(name, banner.line, "an array cannot be a pattern");

  GraphLayout layout = {.form = is_dense ? LineForm::matrix_value : LineForm::edge,
                        .width = is_dense ? 0U : 2U,
                        .matrix = MatrixHeader()};
  layout.matrix->symmetry = symmetry == 3 ? Symmetry::symmetric : static_cast<Symmetry>(symmetry);
  if (field == 1) {
    layout.width += 2;
    layout.weight_problem = {banner.line,
                             "complex values cannot be weights; save their real parts or sizes"};
  } else if (field > 1) {
    layout.weight = layout.width++;
  }
  layout.least_width = layout.width;
  return layout;
}

void read_matrix_sizes(std::string_view text, std::string_view name, GraphLayout& layout) {
  MatrixHeader& matrix = *layout.matrix;
  const bool is_dense = layout.form == LineForm::matrix_value;
  const TextRow row = split_row(text, blank_separator);
  std::uint64_t columns = 0;
  const auto read = [&](std::size_t cell, std::uint64_t& size) {
    return parse_number(row.cells[cell], {}, Scalar::u64, reinterpret_cast<std::byte*>(&size)) ==
           NumberStatus::parsed;
  };
  if (row.width != (is_dense ? 2 : 3) || !read(0, matrix.vertices) || !read(1, columns) ||
      (!is_dense && !read(2, matrix.entries))) {
    refuse_line(name, matrix.line, "{} is not the matrix's numbers of {}", quote_cell(row.text),
                is_dense ? "rows and columns" : "rows, columns and entries");
  }
  if (columns != matrix.vertices) {
    refuse_line(name, matrix.line, "a graph needs a square matrix, but this one is {} x {}",
                matrix.vertices, columns);
  }
  if (!is_dense) return;
  const std::uint64_t below = columns * (columns - 1) / 2;
  matrix.entries = below + (matrix.symmetry == Symmetry::skew ? 0 : columns) +
                   (matrix.symmetry == Symmetry::general ? below : 0);
}

void DenseCursor::place(const MatrixHeader& matrix, std::uint64_t values_before, EdgePiece& piece) {
  const auto first_row = [&] {
    if (matrix.symmetry == Symmetry::general) return std::uint64_t{0};
    return matrix.symmetry == Symmetry::skew ? column_ + 1 : column_;
  };
  piece.self_loops = 0;
  for (std::size_t end = 0; end < piece.ends.size(); end += 2) {
    const std::uint64_t value = values_before + piece.ends[end];
    for (; value - column_start_ >= matrix.vertices - first_row(); ++column_) {
      column_start_ += matrix.vertices - first_row();
    }
    piece.ends[end] = static_cast<std::uint32_t>(first_row() + value - column_start_ + 1);
    piece.ends[end + 1] = static_cast<std::uint32_t>(column_ + 1);
    piece.self_loops += piece.ends[end] == piece.ends[end + 1];
  }
}

}  // namespace clyoke::io
