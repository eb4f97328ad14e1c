#include "io/csv/text_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/letter_case.h"
#include "io/csv/header_row.h"

namespace clyoke::io {
namespace {

bool has_values_in(std::span<const TextRow> samples, std::size_t cell) {
  return std::ranges::any_of(
      samples, [&](const TextRow& row) { return cell < row.width && !row.cells[cell].empty(); });
}

/// A comment's separator need not be that of the rows, and "columns:" before the names is no name.
TextRow split_comment(const TextHead& head, HeadRow comment, const NumberLayout& layout) {
  const std::size_t colon = comment.text.find(": ");
  if (colon < comment.text.find_first_of(",;|\t")) comment.text.remove_prefix(colon + 2);
  TextRow row = comment.split(layout.separator, false);
  if (row.width > 1 && row.width == layout.width) return row;
  const auto any_row = [](const TextRow&) { return true; };
  return comment.split(head.find_separator(comment.text, false, any_row).value_or(','), false);
}

/// pandas writes a row for each level of a pivot table's columns, so the top one repeats its names.
/// The next has no label, or else the name of the labels follows in a row of its own.
bool has_several_levels(const TextRow& header, std::span<const TextRow> samples) {
  const std::size_t labels = unnamed_cells(header);
  if (labels == 0 || labels == header.width || samples.size() < 2) return false;
  return cells_named(header, header.cells[labels]).size() > 1 &&
         (unnamed_cells(samples[0]) > 0 || samples[1].width <= labels);
}

}  // namespace

std::optional<TextRow> header_in_comments(const TextHead& head, const NumberLayout& layout,
                                          const std::vector<std::string>& columns) {
  // A single column has no order to get wrong.
  if (layout.width == 1 && columns.empty()) return std::nullopt;
  std::optional<TextRow> found;
  for (const HeadRow& comment : head.comments) {
    TextRow row = split_comment(head, comment, layout);
    if (row.width != layout.width || std::ranges::any_of(row.cells, is_number)) continue;
    const std::size_t names = count_names(row, columns);
    // With none of the names, it is a note if it is not laid out like the rows, or is "units: m s".
    const bool is_note = names == 0 && !columns.empty() &&
                         (row.text.size() < comment.text.size() ||
                          comment.split(layout.separator, false).width != layout.width);
    if (is_note || (found && names < count_names(*found, columns))) continue;
    found = std::move(row);
  }
  return found;
}

std::vector<std::size_t> cells_for(const TextRow& header, const std::vector<std::string>& columns,
                                   std::string_view file) {
  const auto lacks = [&](std::string_view how_many, const std::string& column) {
    return fmt::format("{}, line {}: the header {} has {} column named '{}'", file, header.line,
                       quote_cell(header.text), how_many, column);
  };
  std::vector<std::size_t> picks;
  std::vector<std::string> missing;
  for (const std::string& column : columns) {
    const std::vector<std::size_t> cells = cells_named(header, column);
    if (cells.size() > 1) throw Error(ErrorKind::input, lacks("more than one", column));
    if (cells.empty()) missing.push_back(column);
    picks.insert(picks.end(), cells.begin(), cells.end());
  }
  if (!missing.empty()) throw MissingColumns(lacks("no", missing[0]), missing);
  return picks;
}

bool holds_only_text(std::span<const TextRow> samples, std::size_t cell) {
  bool has_text = false;
  for (const TextRow& row : samples) {
    if (cell >= row.width || is_missing(row.cells[cell])) continue;
    if (is_number(row.cells[cell])) return false;
    has_text = true;
  }
  return has_text;
}

std::string name_in(const TextRow& header, std::size_t cell) {
  const std::string_view spelled = trim_cell(header.spellings[cell]);
  if (!spelled.starts_with('"')) return std::string(header.cells[cell]);
  std::string name(spelled.size(), '\0');
  name.resize(copy_unquoted(spelled, name.data()) - name.data());
  return std::string(trim_cell(name));
}

void pick_by_header(const TextRow& header, std::span<const TextRow> samples,
                    const std::vector<std::string>& columns, std::string_view file,
                    NumberLayout& layout) {
  if (!columns.empty()) {
    layout.picks = cells_for(header, columns, file);
    layout.names = columns;
    layout.has_other_columns = layout.width > columns.size();
    return;
  }
  if (has_several_levels(header, samples)) {
    refuse_line(
        file, samples[0].line,
        "this could be data or a second row of the header; give each column one name of its own");
  }
  const std::size_t labels = layout.has_header ? unnamed_cells(header) : 0;
  layout.has_other_columns = labels > 0;
  for (std::size_t cell = labels; cell < layout.width; ++cell) {
    const bool is_unnamed = layout.width > 1 && header.cells[cell].empty();
    if (is_unnamed && !has_values_in(samples, cell)) continue;
    layout.picks.push_back(cell);
    layout.names.emplace_back(header.cells[cell]);
  }
}

void pick_by_place(std::span<const TextRow> samples, const ArrayRequest& request,
                   std::string_view file, NumberLayout& layout) {
  for (std::size_t cell = 0; cell < layout.width; ++cell) {
    const bool is_margin = layout.picks.empty() && cell + 1 < layout.width;
    if (!is_margin || has_values_in(samples, cell)) layout.picks.push_back(cell);
  }
  const std::vector<std::string>& columns = request.columns;
  if (columns.empty() || (layout.picks.size() == columns.size() && !request.is_table)) {
    return;
  }
  throw MissingColumns(
      fmt::format("{}, line {}: the row has {} {} and no header, but the job needs the columns {}",
                  file, samples[0].line, layout.picks.size(),
                  layout.picks.size() == 1 ? "value" : "values", fmt::join(columns, ", ")),
      columns);
}

void ColumnOrder::apply(NumberLayout& layout, const std::string& file) {
  if (layout.names.empty()) {
    if (layout.picks.empty() || reordered_.empty()) return;
    refuse_input(file,
                 "has no header, and the columns of {} are in another order than "
                 "the job takes; give this file a header too",
                 reordered_);
  }
  if (names_.empty()) {
    names_ = layout.names;
    named_by_ = file;
  }
  // Rows of another size are refused with their shape.
  if (layout.names != names_ && layout.names.size() == names_.size()) {
    std::multimap<std::string, std::size_t> cells;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      cells.emplace(in_lower_case(layout.names[i]), layout.picks[i]);
    }
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const std::string name = in_lower_case(names_[i]);
      if (cells.count(name) != 1) {
        refuse_input(file, "its header has {} column named {}, which {} has",
                     cells.contains(name) ? "more than one" : "no", quote_cell(names_[i]),
                     named_by_);
      }
      layout.picks[i] = cells.extract(name).mapped();
    }
  }
  if (!std::ranges::is_sorted(layout.picks)) reordered_ = file;
}

}  // namespace clyoke::io
