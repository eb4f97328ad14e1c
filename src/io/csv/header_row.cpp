#include "io/csv/header_row.h"

#include <algorithm>
#include <cctype>
#include <string>

#include "base/letter_case.h"
#include "data/array.h"
#include "io/csv/head.h"
#include "io/csv/number_text.h"
#include "io/file/unpack.h"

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

/// Whether the cells from `first` on are 0, 1, 2 and so on.
bool numbers_the_columns(const TextRow& row, std::size_t first) {
  for (std::size_t cell = first; cell < row.cells.size(); ++cell) {
    if (row.cells[cell] != std::to_string(cell - first)) return false;
  }
  return true;
}

bool is_bare_integer(std::string_view cell) {
  return !cell.empty() && cell.find_first_not_of("-0123456789") == cell.npos;
}

/// Whether the rows go on counting where the first ends, as numpy.arange makes them.
bool counts_on(std::span<const TextRow> rows) {
  std::size_t next = 0;
  return std::ranges::all_of(rows, [&](const TextRow& row) {
    return std::ranges::all_of(
        row.cells, [&](std::string_view cell) { return cell == std::to_string(next++); });
  });
}

/// By default pandas writes every float with a point or an exponent. So a column that also has bare
/// integers is hardly its work, and one that has 2.0 would not have started with a bare integer.
RowKind kind_by_spelling(std::span<const TextRow> rows) {
  RowKind kind = RowKind::either;
  for (std::size_t column = 0; column < rows[0].width; ++column) {
    bool has_integer = false;
    bool has_float = false;
    for (const TextRow& row : rows.subspan(1)) {
      if (column >= row.width || is_missing(row.cells[column])) continue;
      // Joined files repeat their header.
      if (kind == RowKind::header && row.text == rows[0].text) continue;
      const std::string_view cell = row.cells[column];
      (is_bare_integer(cell) ? has_integer : has_float) = true;
      const std::size_t last = cell.find_last_not_of('0');
      if (last != cell.npos && (cell[last] == '.' || cell[last] == ',')) kind = RowKind::header;
    }
    if (has_integer && has_float) return RowKind::data;
  }
  return kind;
}

RowKind kind_above_labels(std::span<const TextRow> rows, bool is_whole_sample) {
  const TextRow& first = rows[0];
  const std::size_t labels = unnamed_cells(first);
  if (std::ranges::any_of(std::span(first.cells).first(first.width).subspan(labels), is_missing)) {
    return RowKind::data;
  }
  if (rows.size() == 1) return is_whole_sample ? RowKind::data : RowKind::needs_more_rows;
  const auto has_margin = [](const TextRow& row) { return row.cells[0].empty(); };
  if (std::ranges::all_of(rows, has_margin)) return RowKind::data;
  const auto has_word = [](const TextRow& row) {
    return !is_missing(row.cells[0]) && !is_number(row.cells[0]);
  };
  const bool is_header = numbers_the_columns(first, labels) || std::ranges::any_of(rows, has_word);
  return is_header ? RowKind::header : RowKind::either;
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
  // pandas gives the labels this name if a file is read back and saved again.
  const auto is_named = [](auto cell) { return !cell.empty() && !cell.starts_with("Unnamed: 0"); };
  const auto cells = std::span(header.cells).first(header.width);
  return std::ranges::find_if(cells, is_named) - cells.begin();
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

RowKind kind_of_first_row(std::span<const TextRow> rows, bool is_whole_sample,
                          std::string_view file) {
  const TextRow& first = rows[0];
  if (first.width == 0) return RowKind::data;
  if (first.cells[0].empty()) return kind_above_labels(rows, is_whole_sample);
  if (!numbers_the_columns(first, 0)) return RowKind::data;
  const RowKind kind = kind_by_spelling(rows);
  // Many series start with 0, and pandas puts no space in its header unless it is told to.
  const bool has_spaces = first.text.find(' ') != std::string_view::npos;
  if (kind == RowKind::data && (first.width == 1 || has_spaces)) return kind;

  const bool is_above_integers =
      rows.size() > 1 && std::ranges::all_of(rows[1].cells, is_bare_integer);
  if (first.width == 1 && is_above_integers) {
    // Only the name tells counts and indices from pandas' work.
    const std::string extension = extension_of(without_archive_extension(file));
    if (extension != ".csv" && extension != ".tsv") return RowKind::data;
  }
  if (first.width > 1 && counts_on(rows) && (rows.size() > 2 || is_whole_sample)) {
    return RowKind::data;
  }
  if (!is_whole_sample) return RowKind::needs_more_rows;
  if (kind == RowKind::header) return kind;
  return rows.size() == 1 || (has_spaces && is_above_integers) ? RowKind::data : RowKind::either;
}

}  // namespace clyoke::io
