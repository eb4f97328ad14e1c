#include "io/csv/header_row.h"

#include <algorithm>
#include <cctype>

#include "base/letter_case.h"
#include "io/csv/head.h"
#include "io/csv/number_text.h"

namespace clyoke::io {
namespace {

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  return left.size() == right.size() && in_lower_case(left) == in_lower_case(right);
}

bool stands_for_no_value(std::string_view cell) {
  constexpr std::array<std::string_view, 9> words = {"na",   "n/a",  "n.a.", "nd", "n.d.",
                                                     "null", "none", "-",    "?"};
  return std::ranges::any_of(words, [&](auto word) { return equal_ignoring_case(cell, word); });
}

/// True for 1.5x, O.5, $3 and #N/A, and false for names such as x1, 2nd or 2024 results.
bool resembles_number(std::string_view cell) {
  if (is_number(cell) || starts_with_formula_error(cell)) return true;
  const auto is_letter = [](unsigned char byte) { return std::isalpha(byte) != 0; };
  const auto digits = std::ranges::count_if(cell, [](char c) { return c >= '0' && c <= '9'; });
  const auto letters = std::ranges::count_if(cell, is_letter);
  if (digits == 0 || letters > digits) return false;
  return !is_letter(cell[0]) || (letters == 1 && cell.find('.') != std::string_view::npos);
}

}  // namespace

bool holds_only_numbers(const TextRow& row) {
  return row.width > 0 && std::ranges::all_of(row.cells, [](std::string_view cell) {
           return cell.empty() || is_number(cell);
         });
}

bool resembles_data(const TextRow& row, std::size_t width) {
  if (row.width == 0) return width == 1 && row.text == quoted_empty_cell;
  const std::size_t alike = std::ranges::count_if(row.cells, resembles_number);
  const std::size_t missing = std::ranges::count_if(row.cells, stands_for_no_value);
  return row.width == width ? alike > 0 || missing == width : 2 * alike > row.width;
}

bool mentions_value(const TextRow& row, bool has_row_above) {
  return row.width == 1 &&
         std::ranges::any_of(split_row(row.cells[0], blank_separator).cells, [&](auto word) {
           return is_number(word) && (has_row_above || word.find_first_of(".,") != word.npos);
         });
}

std::size_t unnamed_cells(const TextRow& header) {
  std::size_t count = 0;
  while (count < header.width && header.cells[count].empty()) ++count;
  return count;
}

bool lacks_label_cell(const TextRow& header, const TextRow& row) {
  // Where every cell is quoted but the line above is not, that line is no header of R's.
  return header.width > 0 && header.width + 1 == row.width && row.text.starts_with('"') &&
         (header.text.starts_with('"') || !row.text.ends_with('"'));
}

std::vector<std::size_t> cells_named(const TextRow& header, std::string_view name) {
  while (name.starts_with(' ')) name.remove_prefix(1);
  while (name.ends_with(' ')) name.remove_suffix(1);
  std::vector<std::size_t> found;
  for (std::size_t cell = 0; cell < header.width; ++cell) {
    if (equal_ignoring_case(header.cells[cell], name)) found.push_back(cell);
  }
  return found;
}

std::size_t count_names(const TextRow& header, const std::vector<std::string>& names) {
  return std::ranges::count_if(
      names, [&](const auto& name) { return !cells_named(header, name).empty(); });
}

}  // namespace clyoke::io
