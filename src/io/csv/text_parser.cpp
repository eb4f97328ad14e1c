#include "io/csv/text_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "io/csv/head.h"

namespace clyoke::io {
namespace {

constexpr std::size_t not_picked = -1;

/// How to take rows of bare numbers without splitting them first.
struct BareRows {
  /// Each cell's place among the values.
  std::span<const std::size_t> places;
  char separator = ',';
  bool doubts_points = false;
};

/// Stops at the separator, or at whatever would need the splitter, such as a doubled quote.
const char* skip_bare_cell(const char* at, const char* end, char separator) {
  const auto is_plain = [](unsigned char letter) { return letter >= ' ' && letter != '"'; };
  if (at != end && *at == '"') {
    const char* const closing = std::find_if_not(at + 1, end, is_plain);
    return closing != end && *closing == '"' ? closing + 1 : at;
  }
  while (at != end && *at != separator && *at != '#' && is_plain(*at)) ++at;
  return at;
}

/// Returns the start of the next row, or null if this one is not bare.
template <class Number>
const char* take_bare_row(const char* at, const char* end, BareRows bare, std::byte* into) {
  for (const std::size_t& place : bare.places) {
    if (&place != bare.places.data()) {
      if (at == end || *at != bare.separator) return nullptr;
      ++at;
    }
    while (at != end && *at == ' ') ++at;
    if (place == not_picked) {
      at = skip_bare_cell(at, end, bare.separator);
      continue;
    }
    Number number{};
    const auto [after, error] = std::from_chars(at, end, number);
    if (error != std::errc() || (bare.doubts_points && has_three_decimals({at, after}))) {
      return nullptr;
    }
    std::memcpy(into + place * sizeof number, &number, sizeof number);
    at = after;
  }
  const std::size_t line_end = line_end_size({at, end});
  return line_end == 0 ? nullptr : at + line_end;
}

bool starts_with_line(std::string_view text, std::string_view line) {
  return !line.empty() && text.starts_with(line) && line_end_size(text.substr(line.size())) > 0;
}

/// Moves the bare rows at the start of `text` to `room`, as far as they fit, and counts them.
template <class Number>
std::size_t take_bare_rows(std::string_view& text, const NumberLayout& layout, BareRows bare,
                           std::span<std::byte> room) {
  const std::size_t row_bytes = layout.picks.size() * sizeof(Number);
  const std::string_view header = layout.numeric_header;
  const char* at = text.begin();
  const char* const end = text.end();
  std::size_t rows = 0;
  for (; room.size() >= row_bytes && !starts_with_line({at, end}, header); ++rows) {
    const char* const next = take_bare_row<Number>(at, end, bare, room.data());
    if (next == nullptr) break;
    at = next;
    room = room.subspan(row_bytes);
  }
  text = {at, end};
  return rows;
}

using TakeBareRows = decltype(&take_bare_rows<float>);

std::vector<std::size_t> places_of_cells(const NumberLayout& layout) {
  std::vector<std::size_t> places(layout.width, not_picked);
  for (std::size_t place = 0; place < layout.picks.size(); ++place) {
    places[layout.picks[place]] = place;
  }
  return places;
}

/// Null where no row can be bare.
TakeBareRows bare_row_taker(const NumberLayout& layout, std::span<const std::size_t> places) {
  const std::size_t skipped = std::ranges::count(places, not_picked);
  const bool picks_twice = skipped + layout.picks.size() > layout.width;
  if (layout.picks.empty() || picks_twice || (skipped > 0 && !layout.has_other_columns) ||
      layout.style.comma.as_decimal_mark || layout.types[0] == Scalar::boolean ||
      std::ranges::count(layout.types, layout.types[0]) != std::ssize(layout.types)) {
    return nullptr;
  }
  return visit_scalar(layout.types[0], []<class Number>(Number) -> TakeBareRows {
    if constexpr (std::is_same_v<Number, Half>) {
      return nullptr;
    } else {
      return take_bare_rows<Number>;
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

bool is_data(const TextRow& row, const NumberLayout& layout) {
  return row.width > 0 || (layout.width == 1 && row.text == quoted_empty_cell);
}

bool could_be_missing_data(const TextRow& empty, const NumberLayout& layout) {
  return !empty.is_comment && (layout.width == 1 || empty.cells.size() > 1);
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
  const Scalar* next_type = layout.types.data();
  for (const std::size_t index : layout.picks) {
    const std::string_view cell = row.cells[index];
    const Scalar type = *next_type++;
    NumberStatus status = parse_number(cell, layout.style, type, into);
    if (status != NumberStatus::parsed && is_missing(cell)) {
      status = parse_number("nan", {}, type, into);
    }
    if (status != NumberStatus::parsed) return describe_cell(cell, index, status, type);
    into += size_of(type);
  }
  if (layout.has_other_columns || layout.picks.size() >= layout.width) return "";
  const auto is_filled = [&](std::size_t cell) { return !row.cells[cell].empty(); };
  return std::cmp_greater(row.filled_cells(), std::ranges::count_if(layout.picks, is_filled))
             ? "the row has a value in a column that is empty above"
             : "";
}

void parse_rows(std::string_view text, std::size_t bytes, const NumberLayout& layout,
                ParsedRows& parsed) {
  const std::vector<std::size_t> places = places_of_cells(layout);
  TakeBareRows take_bare = bare_row_taker(layout, places);
  const BareRows bare = {
      places, layout.separator,
      layout.style.doubts_points() && text.substr(0, bytes).find('.') != text.npos};
  const RowSplitter splitter(layout.separator, !layout.has_other_columns);
  const std::size_t row_bytes = layout.row_bytes();
  parsed = {.values = std::move(parsed.values)};
  TextRow row;
  std::size_t filled = 0;
  std::uint64_t lines = 0;
  std::uint64_t split_rows = 0;
  std::string_view rest = text;
  while (text.size() - rest.size() < bytes) {
    if (parsed.values.size() < filled + row_bytes) parsed.values.resize(2 * filled + row_bytes);
    const std::span room = std::span(parsed.values).subspan(filled);
    std::string_view own = rest.substr(0, bytes - (text.size() - rest.size()));
    if (const std::size_t rows = take_bare == nullptr ? 0 : take_bare(own, layout, bare, room)) {
      rest = {own.begin(), text.end()};
      filled += rows * row_bytes;
      lines += rows;
      continue;
    }
    // Where most rows are not bare, trying costs more than it saves.
    if (++split_rows > 16 + lines / 2) take_bare = nullptr;
    if (starts_with_line(rest, layout.numeric_header)) {
      parsed.problem = "the row repeats the header; give the files one by one";
      break;
    }
    if (!splitter.take_row(rest, row)) {
      parsed.has_open_quote = true;
      break;
    }
    if (row.is_comment && layout.has_header) parsed.problem = check_comment(row, layout);
    if (is_data(row, layout)) {
      std::string problem = parse_cells(row, layout, room.data());
      if (!problem.empty()) parsed.problem = std::move(problem);
      filled += row_bytes;
    } else if (could_be_missing_data(row, layout)) {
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
