#include "io/csv/text_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/csv/header_row.h"

namespace clyoke::io {
namespace {

bool has_values_in(std::span<const TextRow> samples, std::size_t cell) {
  return std::ranges::any_of(
      samples, [&](const TextRow& row) { return cell < row.width && !row.cells[cell].empty(); });
}

/// A comment's separator need not be that of the rows, and "columns:" before the names is no name.
TextRow split_comment(const TextHead& head, std::string_view text, const NumberLayout& layout) {
  const std::size_t colon = text.find(": ");
  if (colon < text.find_first_of(",;|\t")) text.remove_prefix(colon + 2);
  TextRow row = split_row(text, layout.separator, false);
  if (row.width > 1 && row.width == layout.width) return row;
  const auto any_row = [](const TextRow&) { return true; };
  return split_row(text, head.find_separator(text, false, any_row).value_or(','), false);
}

}  // namespace

std::optional<Header> header_in_comments(const TextHead& head, const NumberLayout& layout,
                                         const std::vector<std::string>& columns) {
  // A single column has no order to get wrong.
  if (layout.width == 1 && columns.empty()) return std::nullopt;
  std::optional<Header> found;
  for (const HeadRow& comment : head.comments) {
    TextRow row = split_comment(head, comment.text, layout);
    if (row.width != layout.width || std::ranges::any_of(row.cells, is_number)) continue;
    const std::size_t names = count_names(row, columns);
    // With none of the names, a word before a colon marks a note such as "units: m s".
    const bool is_note = names == 0 && row.text.size() < comment.text.size() && !columns.empty();
    if (is_note || (found && names < count_names(found->row, columns))) continue;
    found = {std::move(row), comment.line};
  }
  return found;
}

std::vector<std::size_t> cells_for(const Header& header, const std::vector<std::string>& columns,
                                   std::string_view file) {
  const auto lacks = [&](std::string_view how_many, const std::string& column) {
    return fmt::format("{}, line {}: the header {} has {} column named '{}'", file, header.line,
                       quote_cell(header.row.text), how_many, column);
  };
  std::vector<std::size_t> picks;
  std::vector<std::string> missing;
  for (const std::string& column : columns) {
    const std::vector<std::size_t> cells = cells_named(header.row, column);
    if (cells.size() > 1) throw Error(ErrorKind::input, lacks("more than one", column));
    if (cells.empty()) missing.push_back(column);
    picks.insert(picks.end(), cells.begin(), cells.end());
  }
  if (!missing.empty()) throw MissingColumns(lacks("no", missing[0]), missing);
  return picks;
}

void pick_by_header(const Header& header, std::span<const TextRow> samples,
                    const std::vector<std::string>& columns, std::string_view file,
                    NumberLayout& layout) {
  if (!columns.empty()) {
    layout.picks = cells_for(header, columns, file);
    layout.names = columns;
    layout.has_other_columns = layout.width > columns.size();
    return;
  }
  const std::size_t labels = layout.has_header ? unnamed_cells(header.row) : 0;
  layout.has_other_columns = labels > 0;
  for (std::size_t cell = labels; cell < layout.width; ++cell) {
    const bool is_unnamed = layout.width > 1 && header.row.cells[cell].empty();
    if (is_unnamed && !has_values_in(samples, cell)) continue;
    layout.picks.push_back(cell);
    layout.names.emplace_back(header.row.cells[cell]);
  }
}

void pick_by_place(std::span<const TextRow> samples, std::uint64_t line,
                   const ArrayRequest& request, std::string_view file, NumberLayout& layout) {
  for (std::size_t cell = 0; cell < layout.width; ++cell) {
    const bool is_margin = layout.picks.empty() && cell + 1 < layout.width;
    if (!is_margin || has_values_in(samples, cell)) layout.picks.push_back(cell);
  }
  const std::vector<std::string>& columns = request.columns;
  if (columns.empty() || (layout.picks.size() == columns.size() && request.column_types.empty())) {
    return;
  }
  throw MissingColumns(
      fmt::format("{}, line {}: the row has {} {} and no header, but the job needs the columns {}",
                  file, line, layout.picks.size(), layout.picks.size() == 1 ? "value" : "values",
                  fmt::join(columns, ", ")),
      columns);
}

}  // namespace clyoke::io
