#include "io/csv/first_row.h"

#include <algorithm>
#include <string>

#include "data/array.h"
#include "io/csv/header_row.h"
#include "io/csv/number_text.h"
#include "io/file/unpack.h"

namespace clyoke::io {
namespace {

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

/// pandas writes every float with a point or an exponent. So a column that also has bare integers
/// is not its work, and one that has 2.0 would not have started with a bare integer.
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

RowKind kind_of_first_row(std::span<const TextRow> rows, bool is_whole_sample,
                          std::string_view file) {
  const TextRow& first = rows[0];
  if (first.width == 0) return RowKind::data;
  if (first.cells[0].empty()) return kind_above_labels(rows, is_whole_sample);
  if (!numbers_the_columns(first, 0)) return RowKind::data;
  const RowKind kind = kind_by_spelling(rows);
  if (kind == RowKind::data) return kind;

  if (first.width == 1 && rows.size() > 1 && is_bare_integer(rows[1].cells[0])) {
    // Counts and indices often start with 0, and only the name tells them from pandas' work.
    const std::string extension = extension_of(without_archive_extension(file));
    if (extension != ".csv" && extension != ".tsv") return RowKind::data;
  }
  if (first.width > 1 && counts_on(rows) && (rows.size() > 2 || is_whole_sample)) {
    return RowKind::data;
  }
  if (!is_whole_sample) return RowKind::needs_more_rows;
  // pandas puts no space in its header, unless it is told to.
  const bool has_spaces = first.text.find(' ') != std::string_view::npos;
  return rows.size() == 1 || (has_spaces && kind == RowKind::either) ? RowKind::data : kind;
}

}  // namespace clyoke::io
