#include "io/source/array/text_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <type_traits>
#include <utility>

#include "io/source/table/head.h"

namespace clyoke::io {
namespace {

/// Takes a row of bare numbers without splitting it first. False, leaving `text`, for any other.
/// `places` holds each cell's place among the values.
template <class Number>
bool take_bare_row(std::string_view& text, const NumberLayout& layout, const std::size_t* places,
                   std::byte* into) {
  const char* at = text.begin();
  const char* const end = text.end();
  const bool doubts_points = layout.style.doubts_points();
  for (std::size_t cell = 0; cell < layout.width; ++cell) {
    if (cell > 0) {
      if (at == end || *at != layout.separator) return false;
      ++at;
    }
    while (at != end && *at == ' ') ++at;
    Number number{};
    const auto [after, error] = std::from_chars(at, end, number);
    if (error != std::errc() || (doubts_points && has_three_decimals({at, after}))) return false;
    std::memcpy(into + places[cell] * sizeof number, &number, sizeof number);
    at = after;
  }
  const std::size_t line_end = line_end_size({at, end});
  if (line_end == 0) return false;
  text = {at + line_end, end};
  return true;
}

using TakeBareRow = decltype(&take_bare_row<float>);

/// The place of each cell among the values, or nothing unless each cell is picked once.
std::vector<std::size_t> places_of_cells(const NumberLayout& layout) {
  if (layout.picks.size() != layout.width) return {};
  std::vector<std::size_t> places(layout.width, layout.width);
  for (std::size_t place = 0; place < layout.width; ++place) places[layout.picks[place]] = place;
  return std::ranges::count(places, layout.width) == 0 ? places : std::vector<std::size_t>();
}

/// Null where no row can be bare.
TakeBareRow bare_row_taker(const NumberLayout& layout) {
  if (layout.style.comma.as_decimal_mark ||
      std::ranges::count(layout.types, layout.types[0]) != std::ssize(layout.types)) {
    return nullptr;
  }
  return visit_scalar(layout.types[0], []<class Number>(Number) -> TakeBareRow {
    if constexpr (std::is_same_v<Number, Half>) {
      return nullptr;
    } else {
      return take_bare_row<Number>;
    }
  });
}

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
      !is_number(full.cells[layout.picks[0]])) {
    return "";
  }
  if (has_space || !layout.has_other_columns || std::ranges::count(layout.picks, 0) > 0) {
    return "the line could be a comment or a row; remove it, or quote its first cell";
  }
  full.width = layout.width;
  row = std::move(full);
  return "";
}

bool starts_with_line(std::string_view text, std::string_view line) {
  return text.starts_with(line) && line_end_size(text.substr(line.size())) > 0;
}

void note_empty_row(ParsedRows& parsed, std::size_t offset, std::uint64_t line) {
  std::vector<EmptyRun>& runs = parsed.empty_runs;
  if (runs.empty() || runs.back().offset != offset) runs.push_back({offset, line, 0});
  ++runs.back().rows;
}

}  // namespace

std::string parse_cells(const TextRow& row, const NumberLayout& layout, std::byte* into) {
  if (row.width > layout.width || row.cells.size() < layout.width) {
    const std::size_t cells = row.width > layout.width ? row.width : row.cells.size();
    return fmt::format("the row has {} {}, but the first has {}", cells,
                       cells == 1 ? "cell" : "cells", layout.width);
  }
  for (std::size_t place = 0; place < layout.picks.size(); ++place) {
    const std::string_view cell = row.cells[layout.picks[place]];
    const Scalar type = layout.types[place];
    NumberStatus status = parse_number(cell, layout.style, type, into);
    if (status != NumberStatus::parsed && is_missing(cell)) {
      status = parse_number("nan", {}, type, into);
    }
    if (status != NumberStatus::parsed) {
      return describe_cell(cell, layout.picks[place], status, type);
    }
    into += size_of(type);
  }
  if (layout.has_other_columns || layout.picks.size() >= layout.width) return "";
  const auto is_filled = [&](std::size_t cell) { return !row.cells[cell].empty(); };
  const auto filled = std::ssize(row.cells) - std::ranges::count(row.cells, "");
  return filled > std::ranges::count_if(layout.picks, is_filled)
             ? "the row has a value in a column that is empty above"
             : "";
}

void parse_rows(std::string_view text, std::size_t bytes, const NumberLayout& layout,
                ParsedRows& parsed) {
  const std::vector<std::size_t> places = places_of_cells(layout);
  const TakeBareRow take_bare = places.empty() ? nullptr : bare_row_taker(layout);
  const RowSplitter splitter(layout.separator, !layout.has_other_columns);
  const std::size_t row_bytes = layout.row_bytes();
  const std::string_view header = layout.numeric_header;
  parsed = {.values = std::move(parsed.values)};
  TextRow row;
  std::size_t filled = 0;
  std::uint64_t lines = 0;
  std::string_view rest = text;
  while (text.size() - rest.size() < bytes) {
    if (parsed.values.size() < filled + row_bytes) parsed.values.resize(2 * filled + row_bytes);
    std::byte* const into = parsed.values.data() + filled;
    if (!header.empty() && starts_with_line(rest, header)) {
      parsed.problem = "the row repeats the header; give the files one by one";
      break;
    }
    if (take_bare != nullptr && take_bare(rest, layout, places.data(), into)) {
      filled += row_bytes;
      ++lines;
      continue;
    }
    if (!splitter.take_row(rest, row)) {
      parsed.has_open_quote = true;
      break;
    }
    if (row.is_comment && layout.has_header) parsed.problem = check_comment(row, layout);
    if (row.width > 0 || (layout.width == 1 && row.text == quoted_empty_cell)) {
      parsed.problem = parse_cells(row, layout, into);
      filled += row_bytes;
    } else if (!row.is_comment && (layout.width == 1 || row.cells.size() > 1)) {
      note_empty_row(parsed, filled, lines);
    }
    if (!parsed.problem.empty()) break;
    lines += row.lines;
  }
  parsed.values.resize(filled);
  parsed.bytes = text.size() - rest.size();
  parsed.lines = lines;
}

}  // namespace clyoke::io
