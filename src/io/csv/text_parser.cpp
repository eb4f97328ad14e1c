#include "io/csv/text_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "io/csv/bare_rows.h"
#include "io/csv/head.h"

namespace clyoke::io {
namespace {

std::string describe_cell(std::string_view cell, std::size_t index, NumberStatus status,
                          Scalar type) {
  const std::string where = fmt::format("{} in column {}", quote_cell(cell), index + 1);
  if (is_missing(cell)) {
    return fmt::format("{}, and a missing value does not fit the type {}",
                       cell.empty() ? fmt::format("column {} is empty", index + 1)
                                    : where + " stands for no value",
                       name_of(type));
  }
  if (status == NumberStatus::does_not_fit) {
    return fmt::format("{} does not fit the type {}", where, name_of(type));
  }
  if (status == NumberStatus::ambiguous) {
    return where + " is ambiguous: the first rows do not show which mark sets off decimals and " +
           "which thousands; save the file with decimal points, no thousands separators, and " +
           "commas or tabs between cells";
  }
  return where + " is not a number";
}

/// Below a header, a line that starts with # and has a cell for each column is not passed over.
/// Returns what is wrong with it. If it is a row whose first cell is text, `row` gets its cells.
std::string check_comment(TextRow& row, const NumberLayout& layout) {
  std::string_view text = row.text.substr(row.text.find('#'));
  while (text.starts_with('#')) text.remove_prefix(1);
  TextRow full = split_row(text, layout.separator, false);
  if (full.width > layout.width || full.cells.size() < layout.width) return "";
  const bool has_space = text.starts_with(' ') || row.text == "#";
  // Any remark has the cells of a row if there is one column, or if spaces separate them.
  if (has_space && (layout.width == 1 || layout.separator == blank_separator) &&
      !layout.picks.empty() && !is_number(full.cells[layout.picks[0]])) {
    return "";
  }
  if (has_space || !layout.has_other_columns || std::ranges::count(layout.picks, 0) > 0) {
    return "the line could be a comment or a row; remove it, or quote its first cell";
  }
  full.width = layout.width;
  full.spellings[0] = {row.text.begin(), full.spellings[0].end()};
  row = std::move(full);
  return "";
}

bool is_data(const TextRow& row, const NumberLayout& layout) {
  return row.width > 0 || (layout.width == 1 && row.text == quoted_empty_cell);
}

bool could_be_missing_data(const TextRow& empty, const NumberLayout& layout) {
  return !empty.is_comment && (layout.width == 1 || empty.cells.size() > 1);
}

void note_empty_row(ParsedRows& parsed) {
  std::vector<EmptyRun>& runs = parsed.empty_runs;
  if (runs.empty() || runs.back().rows_before != parsed.rows)
    runs.push_back({parsed.rows, parsed.lines, 0});
  ++runs.back().rows;
}

void make_room(ParsedRows& parsed, const NumberLayout& layout, std::uint64_t rows) {
  parsed.values.resize(std::max(parsed.values.size(), rows * layout.row_bytes()));
  parsed.cells.resize(std::max(parsed.cells.size(), rows * layout.texts.size()));
}

std::string describe_width(const TextRow& row, const NumberLayout& layout) {
  const std::size_t cells = row.width > layout.width ? row.width : row.cells.size();
  return fmt::format("the row has {} {}, but the first has {}", cells,
                     cells == 1 ? "cell" : "cells", layout.width);
}

/// Writes the next row's values. Returns what is wrong with it, or an empty string.
std::string parse_cells(const TextRow& row, const NumberLayout& layout, ParsedRows& parsed) {
  if (row.width > layout.width || row.cells.size() < layout.width)
    return describe_width(row, layout);
  std::byte* into = parsed.values.data() + parsed.rows * layout.row_bytes();
  for (std::size_t pick = 0; pick < layout.picks.size(); ++pick) {
    const std::string_view cell = row.cells[layout.picks[pick]];
    const Scalar type = layout.types[pick];
    NumberStatus status = parse_number(cell, layout.style, type, into);
    const bool may_miss = layout.is_table && layout.may_miss[pick];
    if ((status != NumberStatus::parsed || may_miss) && is_missing(cell)) {
      status = parse_number(may_miss ? "0" : "nan", {}, type, into);
      if (may_miss) parsed.missing.emplace_back(parsed.rows, pick);
    }
    if (status != NumberStatus::parsed) {
      const bool may_allow = layout.is_table && is_missing(cell);
      return describe_cell(cell, layout.picks[pick], status, type) +
             (may_allow ? "; to allow that, take the input's NAME_valid too" : "");
    }
    into += size_of(type);
  }
  if (layout.has_other_columns || layout.picks.size() >= layout.width) return "";
  const auto is_filled = [&](std::size_t cell) { return !row.cells[cell].empty(); };
  return std::cmp_greater(row.filled_cells(), std::ranges::count_if(layout.picks, is_filled))
             ? "the row has a value in a column that is empty above"
             : "";
}

/// `text` is where spans count from.
void add_row(const TextRow& row, std::string_view text, const NumberLayout& layout,
             ParsedRows& parsed) {
  if (std::string problem = parse_cells(row, layout, parsed); !problem.empty()) {
    parsed.problem = std::move(problem);
    std::erase_if(parsed.missing, [&](const auto& it) { return it.first == parsed.rows; });
    return;
  }
  LineSpan* into = parsed.cells.data() + parsed.rows++ * layout.texts.size();
  for (const std::size_t cell : layout.texts) *into++ = span_within(text, row.spellings[cell]);
}

}  // namespace

ParsedRows parse_empty_row(const NumberLayout& layout) {
  ParsedRows parsed;
  make_room(parsed, layout, 1);
  const std::vector<std::string_view> cells(layout.width);
  add_row({.cells = cells, .spellings = cells}, {}, layout, parsed);
  return parsed;
}

void parse_rows(std::string_view text, std::size_t bytes, const NumberLayout& layout,
                ParsedRows& parsed) {
  const BareRows bare(layout, text, bytes);
  bool tries_bare = bare.are_possible();
  const RowSplitter splitter(layout.separator, !layout.has_other_columns);
  parsed = {.values = std::move(parsed.values), .cells = std::move(parsed.cells)};
  TextRow row;
  std::uint64_t room = 0;
  std::uint64_t split_rows = 0;
  while (parsed.bytes < bytes) {
    if (parsed.rows == room) make_room(parsed, layout, room = 2 * room + 1);
    if (tries_bare && bare.take(room, parsed)) continue;
    // Where most rows are not bare, trying costs more than it saves.
    if (++split_rows > 16 + parsed.lines / 2) tries_bare = false;
    std::string_view rest = text.substr(parsed.bytes);
    if (starts_with_line(rest, layout.numeric_header)) {
      parsed.problem = "the row repeats the header; give the files one by one";
      break;
    }
    if (!splitter.take_row(rest, row)) {
      parsed.has_open_quote = true;
      break;
    }
    parsed.bytes = text.size() - rest.size();
    if (row.is_comment && layout.has_header) parsed.problem = check_comment(row, layout);
    if (is_data(row, layout)) {
      add_row(row, text, layout, parsed);
    } else if (could_be_missing_data(row, layout)) {
      note_empty_row(parsed);
    }
    if (!parsed.problem.empty()) break;
    parsed.lines += row.lines;
  }
}

}  // namespace clyoke::io
