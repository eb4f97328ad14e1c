#include "io/source/array/text_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <type_traits>

#include "io/source/table/rows.h"

namespace clyoke::io {
namespace {

/// Takes a row of bare numbers without splitting it first. False, leaving `text`, for any other.
template <class Number>
bool take_bare_row(std::string_view& text, const NumberLayout& layout, std::byte* into) {
  const char* at = text.begin();
  const char* const end = text.end();
  for (std::size_t cell = 0; cell < layout.width; ++cell) {
    if (cell > 0) {
      if (at == end || *at != layout.separator) return false;
      ++at;
    }
    while (at != end && *at == ' ') ++at;
    Number number{};
    const auto [after, error] = std::from_chars(at, end, number);
    if (error != std::errc()) return false;
    std::memcpy(into + cell * sizeof number, &number, sizeof number);
    at = after;
  }
  const std::size_t line_end = line_end_size({at, end});
  if (line_end == 0) return false;
  text = {at + line_end, end};
  return true;
}

using TakeBareRow = bool (*)(std::string_view&, const NumberLayout&, std::byte*);

/// Null where no row can be bare.
TakeBareRow bare_row_taker(const NumberLayout& layout, Scalar type) {
  if (layout.style.comma.as_decimal_mark || layout.picks.size() != layout.width ||
      layout.has_other_columns || !std::ranges::is_sorted(layout.picks)) {
    return nullptr;
  }
  return visit_scalar(type, []<class Number>(Number) -> TakeBareRow {
    if constexpr (std::is_same_v<Number, Half>) {
      return nullptr;
    } else {
      return take_bare_row<Number>;
    }
  });
}

std::string describe_cell(std::string_view cell, std::size_t index, NumberStatus status,
                          Scalar type) {
  if (cell.empty()) return fmt::format("column {} is empty", index + 1);
  const std::string where = fmt::format("{} in column {}", quote_cell(cell), index + 1);
  if (status == NumberStatus::does_not_fit) {
    return fmt::format("{} does not fit the type {}", where, name_of(type));
  }
  if (status == NumberStatus::ambiguous) {
    return where + " is ambiguous: its mark could set off decimals or thousands; save the file " +
           "with decimal points and no thousands separators";
  }
  return where + " is not a number";
}

/// Returns what is wrong with the row, or an empty string.
std::string parse_cells(const TextRow& row, const NumberLayout& layout, Scalar type,
                        std::byte* into) {
  if (row.width > layout.width || row.cells.size() < layout.width) {
    return fmt::format("the row has {} {}, but the first has {}", row.width,
                       row.width == 1 ? "cell" : "cells", layout.width);
  }
  for (const std::size_t cell : layout.picks) {
    const NumberStatus status = parse_number(row.cells[cell], layout.style, type, into);
    if (status != NumberStatus::parsed) return describe_cell(row.cells[cell], cell, status, type);
    into += size_of(type);
  }
  if (layout.has_other_columns || layout.picks.size() == layout.width) return "";
  const std::size_t filled = row.cells.size() - std::ranges::count(row.cells, "");
  return filled > layout.picks.size() ? "the row has a value in a column that is empty above" : "";
}

/// Whether a comment such as "#1,5,7" is also a valid row, because the first column holds text.
bool could_be_row(std::string_view comment, const NumberLayout& layout, Scalar type,
                  std::byte* into) {
  if (!layout.has_other_columns || std::ranges::count(layout.picks, 0) > 0) return false;
  comment.remove_prefix(comment.find('#') + 1);
  TextRow row;
  return !comment.starts_with(' ') && RowSplitter(layout.separator, false).take_row(comment, row) &&
         parse_cells(row, layout, type, into).empty();
}

}  // namespace

void parse_rows(std::string_view text, std::size_t bytes, const NumberLayout& layout, Scalar type,
                ParsedRows& parsed) {
  const TakeBareRow take_bare = bare_row_taker(layout, type);
  const RowSplitter splitter(layout.separator, !layout.has_other_columns);
  const std::size_t row_bytes = layout.picks.size() * size_of(type);
  parsed = {.values = std::move(parsed.values)};
  TextRow row;
  std::size_t filled = 0;
  std::uint64_t lines = 0;
  std::string_view rest = text;
  while (text.size() - rest.size() < bytes) {
    if (parsed.values.size() < filled + row_bytes) parsed.values.resize(2 * filled + row_bytes);
    std::byte* const into = parsed.values.data() + filled;
    if (take_bare != nullptr && take_bare(rest, layout, into)) {
      filled += row_bytes;
      ++lines;
      continue;
    }
    if (!splitter.take_row(rest, row)) {
      parsed.has_open_quote = true;
      break;
    }
    if (row.width > 0 || (layout.width == 1 && row.text == quoted_empty_cell)) {
      parsed.problem = parse_cells(row, layout, type, into);
    } else if (row.is_comment && could_be_row(row.text, layout, type, into)) {
      parsed.problem =
          "the line could be a comment or a row; put a space after #, or quote the cell";
    }
    if (!parsed.problem.empty()) break;
    if (row.width > 0) filled += row_bytes;
    lines += row.lines;
  }
  parsed.values.resize(filled);
  parsed.bytes = text.size() - rest.size();
  parsed.lines = lines;
}

}  // namespace clyoke::io
