#include "io/source/graph/edges.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace clyoke::io {
namespace {

struct EdgeLine {
  std::uint64_t source = 0;
  std::uint64_t target = 0;
  float weight = 0;
};

const char* after_blanks(const char* at, char separator) {
  while (*at == ' ' || (*at == '\t' && separator != '\t')) ++at;
  return at;
}

/// Returns the end of the digits, or null if there are none or they might overflow.
const char* read_short_id(const char* start, std::uint64_t& id) {
  const char* at = start;
  std::uint64_t value = 0;
  for (unsigned digit = 0; (digit = static_cast<unsigned char>(*at) - '0') < 10; ++at) {
    value = 10 * value + digit;
  }
  id = value;
  constexpr int safe_digits = std::numeric_limits<std::uint64_t>::digits10;
  if (at - start > safe_digits && std::from_chars(start, at, id).ec != std::errc()) return nullptr;
  return at == start ? nullptr : at;
}

class EdgeParser {
 public:
  explicit EdgeParser(const GraphLayout& layout)
      : layout_(layout), splitter_(layout.separator, true) {}

  EdgePiece parse(std::string_view text) && {
    const auto lines = static_cast<std::size_t>(std::ranges::count(text, '\n'));
    piece_.ends.reserve(2 * lines);
    if (layout_.weight) piece_.weights.reserve(lines);
    while (!text.empty()) {
      EdgeLine edge;
      const bool is_read = take_plain_line(text, edge) ? add(edge) : take_any_line(text);
      if (!is_read) break;
      ++piece_.lines;
    }
    // Blank lines and comments must not hold memory.
    if (piece_.edges() < lines / 2) {
      piece_.ends.shrink_to_fit();
      piece_.weights.shrink_to_fit();
    }
    return std::move(piece_);
  }

 private:
  /// The quick way, for lines as programs write them. False, leaving `text`, for any other.
  bool take_plain_line(std::string_view& text, EdgeLine& edge) const {
    const char separator = layout_.separator;
    const char* at = after_blanks(text.begin(), separator);
    for (std::size_t cell = 0;;) {
      const char* const end = read_plain_cell(cell, at, text.end(), edge);
      if (end == nullptr) return false;
      at = after_blanks(end, separator);
      if (++cell == layout_.width) break;
      if (separator == blank_separator ? at == end : *at++ != separator) return false;
      at = after_blanks(at, separator);
    }
    at += *at == '\r';
    if (*at != '\n') return false;
    text = {at + 1, text.end()};
    return true;
  }

  const char* read_plain_cell(std::size_t cell, const char* at, const char* limit,
                              EdgeLine& edge) const {
    if (cell == layout_.source) return read_short_id(at, edge.source);
    if (cell == layout_.target) return read_short_id(at, edge.target);
    if (cell == layout_.weight) {
      const auto [end, error] = std::from_chars(at, limit, edge.weight);
      return error == std::errc() && !layout_.style.comma.as_decimal_mark ? end : nullptr;
    }
    // An unused cell ends at the latest where a quote or comment could begin.
    const char* const start = at;
    while (*at > '%' && *at != layout_.separator) ++at;
    return at == start ? nullptr : at;
  }

  bool take_any_line(std::string_view& text) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size() + 1);
    if (is_percent_comment(line)) return true;
    if (!splitter_.take_row(line, row_)) return fail("a quote is not closed");
    if (line.find_first_not_of('\r') != line.npos) return fail("a line ends with CR alone");
    if (row_.width == 0) return true;

    const std::size_t needed =
        std::max({layout_.source, layout_.target, layout_.weight.value_or(0)}) + 1;
    if (row_.width < needed || row_.width > layout_.width) {
      return fail(fmt::format("{} has {} value{}, but this file's edges have {}",
                              quote_cell(row_.text), row_.width, row_.width == 1 ? "" : "s",
                              layout_.width));
    }
    EdgeLine edge;
    return read_id(layout_.source, edge.source) && read_id(layout_.target, edge.target) &&
           (!layout_.weight || read_weight(edge.weight)) && add(edge);
  }

  bool read_id(std::size_t cell, std::uint64_t& id) {
    return read_cell(cell, Scalar::u64, &id, "a vertex id, a whole number from 0 to 2^64 - 1");
  }

  bool read_weight(float& weight) {
    return read_cell(*layout_.weight, Scalar::f32, &weight, "a weight, a number that fits a float");
  }

  bool read_cell(std::size_t cell, Scalar type, void* into, std::string_view wanted) {
    const std::string_view text = row_.cells[cell];
    const NumberStatus status =
        parse_number(text, layout_.style, type, static_cast<std::byte*>(into));
    if (status == NumberStatus::parsed) return true;
    if (status == NumberStatus::ambiguous) {
      return fail(
          fmt::format("{} could hold a decimal mark or a thousands separator; write it "
                      "with a decimal point and no separator",
                      quote_cell(text)));
    }
    return fail(
        fmt::format("{} is not {}", text.empty() ? "an empty cell" : quote_cell(text), wanted));
  }

  bool add(const EdgeLine& edge) {
    const auto [least, greatest] = std::minmax(edge.source, edge.target);
    if (layout_.matrix) {
      if (least == 0 || greatest > layout_.matrix->vertices) return fail_as_outside(edge);
      if (!piece_.first_above && edge.source < edge.target) piece_.first_above = piece_.lines;
      if (!piece_.first_below && edge.source > edge.target) piece_.first_below = piece_.lines;
    }
    piece_.least_id = std::min(piece_.least_id, least);
    piece_.greatest_id = std::max(piece_.greatest_id, greatest);
    piece_.self_loops += least == greatest;
    if (piece_.greatest_id >> 32 != 0) {
      piece_.upper_halves.reserve(piece_.ends.capacity());
      piece_.upper_halves.resize(piece_.ends.size());
      piece_.upper_halves.push_back(static_cast<std::uint32_t>(edge.source >> 32));
      piece_.upper_halves.push_back(static_cast<std::uint32_t>(edge.target >> 32));
    }
    piece_.ends.push_back(static_cast<std::uint32_t>(edge.source));
    piece_.ends.push_back(static_cast<std::uint32_t>(edge.target));
    if (layout_.weight) piece_.weights.push_back(edge.weight);
    return true;
  }

  bool fail_as_outside(const EdgeLine& edge) {
    return fail(
        fmt::format("the entry ({}, {}) is outside the matrix, whose indices run from 1 to {}",
                    edge.source, edge.target, layout_.matrix->vertices));
  }

  bool fail(std::string problem) {
    piece_.problem = std::move(problem);
    return false;
  }

  const GraphLayout layout_;
  const RowSplitter splitter_;
  TextRow row_;
  EdgePiece piece_;
};

}  // namespace

EdgePiece parse_edges(std::string_view text, const GraphLayout& layout) {
  return EdgeParser(layout).parse(text);
}

}  // namespace clyoke::io
