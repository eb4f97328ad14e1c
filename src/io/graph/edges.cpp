#include "io/graph/edges.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/letter_case.h"

namespace clyoke::io {
namespace {

struct EdgeLine {
  std::uint64_t source = 0;
  std::uint64_t target = 0;
  float weight = 0;
  double wide_weight = 0;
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

/// The value of the key 'weight' in a Python dict's text, or "1" as in NetworkX. Nothing if the
/// brackets or quotes do not close.
std::optional<std::string_view> weight_in_dict(std::string_view dict) {
  std::string_view weight = "1";
  int depth = 0;
  char quote = 0;
  for (std::size_t at = 0; at < dict.size(); ++at) {
    const char letter = dict[at];
    if (quote != 0) {
      at += letter == '\\';
      if (letter == quote) quote = 0;
    } else if (letter == '\'' || letter == '"') {
      quote = letter;
      const std::string_view rest = dict.substr(at);
      if (depth == 1 && (rest.starts_with("'weight':") || rest.starts_with("\"weight\":"))) {
        weight = rest.substr(rest.find(':') + 1);
      }
    } else if (letter == '{') {
      ++depth;
    } else if (letter == '}' && --depth == 0) {
      weight.remove_prefix(std::min(weight.find_first_not_of(' '), weight.size()));
      // NumPy's numbers print as np.float64(2.5).
      if (weight.starts_with("np.")) weight.remove_prefix(weight.find('(') + 1);
      return weight.substr(0, weight.find_first_of(",)}"));
    }
  }
  return std::nullopt;
}

/// Whether a row's first cell marks it as a spreadsheet's sums.
bool labels_sums(std::string_view cell) {
  if (cell.empty() || cell[0] < 'A') return false;
  const std::string word = in_lower_case(cell.substr(0, 12));
  return word == "total" || word == "totals" || word == "sum" || word == "grand total";
}

class EdgeParser {
 public:
  explicit EdgeParser(const GraphLayout& layout)
      : layout_(layout), splitter_(layout.separator, true) {}

  EdgePiece parse(std::string_view text) && {
    const auto lines = static_cast<std::size_t>(std::ranges::count(text, '\n'));
    piece_.ends.reserve(2 * lines);
    if (layout_.weight)
      is_wide() ? piece_.wide_weights.reserve(lines) : piece_.weights.reserve(lines);
    const bool has_edge_lines = layout_.form == LineForm::edge;
    while (!text.empty()) {
      EdgeLine edge;
      const bool is_read =
          has_edge_lines && take_plain_line(text, edge) ? add(edge) : take_any_line(text);
      if (!is_read) break;
      ++piece_.lines;
    }
    // Blank lines and comments must not hold memory.
    if (piece_.edges() < lines / 2) {
      piece_.ends.shrink_to_fit();
      piece_.weights.shrink_to_fit();
      piece_.wide_weights.shrink_to_fit();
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
      const auto [end, error] = is_wide() ? std::from_chars(at, limit, edge.wide_weight)
                                          : std::from_chars(at, limit, edge.weight);
      return error == std::errc() && !layout_.style.comma.as_decimal_mark ? end : nullptr;
    }
    // An unused cell ends at the latest where a quote or comment could begin.
    const char* const start = at;
    while (*at > '%' && *at != layout_.separator) ++at;
    return at == start || (cell == 0 && labels_sums({start, at})) ? nullptr : at;
  }

  bool take_any_line(std::string_view& text) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size() + 1);
    if (has_label_like_comment(line))
      return fail("the line could be a comment or an edge; remove it, or quote its first cell");
    if (is_percent_comment(line)) return true;
    const bool has_attributes = layout_.form == LineForm::edge_with_attributes;
    const std::string_view dict =
        line.substr(has_attributes ? std::min(line.find('{'), line.size()) : line.size());
    line.remove_suffix(dict.size());
    if (!splitter_.take_row(line, row_)) return fail("a quote is not closed");
    if (line.find_first_not_of('\r') != line.npos) return fail("a line ends with CR alone");
    if (row_.width == 0 && (dict.empty() || row_.is_comment)) return true;
    if (layout_.form == LineForm::adjacency) return add_adjacency();
    if (row_.width < layout_.least_width || row_.width > layout_.width) return fail_by_width();
    if (layout_.form == LineForm::matrix_value) return add_matrix_value();
    if (labels_sums(row_.cells[0])) return fail("this is a row of totals, not an edge; remove it");

    EdgeLine edge;
    if (!read_id(layout_.source, edge.source) || !read_id(layout_.target, edge.target))
      return false;
    if (has_attributes) {
      const auto weight = dict.empty() ? "1" : weight_in_dict(dict);
      if (!weight) return fail(fmt::format("the attributes {} are not closed", quote_cell(dict)));
      read_weight(*weight, edge);
    } else if (layout_.weight) {
      read_weight(*layout_.weight < row_.width ? row_.cells[*layout_.weight] : "", edge);
    }
    return add(edge);
  }

  /// As in #general,1,2, where the first column holds text.
  bool has_label_like_comment(std::string_view line) {
    if (layout_.source == 0 || layout_.target == 0 || line.size() < 2 || line[1] == ' ')
      return false;
    if (line[0] != '#' && line[0] != '%') return false;
    line.remove_prefix(1);
    return splitter_.take_row(line, row_) && row_.width >= layout_.least_width &&
           is_number(row_.cells[layout_.source]) && is_number(row_.cells[layout_.target]);
  }

  bool add_adjacency() {
    EdgeLine edge;
    if (!read_id(0, edge.source)) return false;
    if (row_.width == 1) piece_.lone_ids.push_back(edge.source);
    for (std::size_t cell = 1; cell < row_.width; ++cell) {
      if (!read_id(cell, edge.target) || !add(edge)) return false;
    }
    return true;
  }

  /// The edge's source is its place among the piece's values, until a DenseCursor replaces it.
  bool add_matrix_value() {
    bool is_zero = true;
    for (std::size_t cell = 0; cell < row_.width; ++cell) {
      double value = 0;
      piece_.problem = read_cell(row_.cells[cell], Scalar::f64, &value, "a number");
      if (!piece_.problem.empty()) return false;
      is_zero &= value == 0;
    }
    piece_.zeros += is_zero;
    if (is_zero) return true;
    EdgeLine edge;
    read_weight(row_.cells[0], edge);
    piece_.add(piece_.edges() + piece_.zeros, 0);
    keep_weight(edge);
    return true;
  }

  bool read_id(std::size_t cell, std::uint64_t& id) {
    piece_.problem = read_cell(row_.cells[cell], Scalar::u64, &id,
                               "a vertex id, a whole number from 0 to 2^64 - 1");
    return piece_.problem.empty();
  }

  bool is_wide() const { return layout_.weight_type == Scalar::f64; }

  void keep_weight(const EdgeLine& edge) {
    if (!layout_.weight) return;
    is_wide() ? piece_.wide_weights.push_back(edge.wide_weight)
              : piece_.weights.push_back(edge.weight);
  }

  void read_weight(std::string_view text, EdgeLine& edge) {
    if (!layout_.weight) return;
    std::string problem = is_wide() ? read_cell(text, Scalar::f64, &edge.wide_weight,
                                                "a weight, a number that fits a double")
                                    : read_cell(text, Scalar::f32, &edge.weight,
                                                "a weight, a number that fits a float");
    if (problem.empty()) return;
    piece_.weight_problem = {piece_.lines, std::move(problem)};
    layout_.weight.reset();
  }

  /// Returns why it cannot, or an empty string.
  std::string read_cell(std::string_view text, Scalar type, void* into,
                        std::string_view wanted) const {
    const NumberStatus status =
        parse_number(text, layout_.style, type, static_cast<std::byte*>(into));
    if (status == NumberStatus::parsed) return "";
    if (status == NumberStatus::ambiguous) {
      return fmt::format(
          "{} could hold a decimal mark or a thousands separator; write it "
          "with a decimal point and no separator",
          quote_cell(text));
    }
    return fmt::format("{} is not {}", text.empty() ? "an empty cell" : quote_cell(text), wanted);
  }

  bool add(const EdgeLine& edge) {
    if (layout_.matrix) {
      const auto [least, greatest] = std::minmax(edge.source, edge.target);
      if (least == 0 || greatest > layout_.matrix->vertices) return fail_as_outside(edge);
      if (!piece_.first_above && edge.source < edge.target) piece_.first_above = piece_.lines;
      if (!piece_.first_below && edge.source > edge.target) piece_.first_below = piece_.lines;
    }
    piece_.add(edge.source, edge.target);
    keep_weight(edge);
    return true;
  }

  bool fail_by_width() {
    return fail(fmt::format(
        "{} has {} value{}, but this file's {} have {}{}", quote_cell(row_.text), row_.width,
        row_.width == 1 ? "" : "s", layout_.matrix ? "entries" : "edges", layout_.width,
        layout_.matrix || layout_.separator != blank_separator
            ? ""
            : "; write one edge on each line, or end the name of an adjacency list with .adjlist"));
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

  /// A copy, which loses its weight at the first that cannot be read.
  GraphLayout layout_;
  const RowSplitter splitter_;
  TextRow row_;
  EdgePiece piece_;
};

}  // namespace

EdgePiece parse_edges(std::string_view text, const GraphLayout& layout) {
  return EdgeParser(layout).parse(text);
}

}  // namespace clyoke::io
