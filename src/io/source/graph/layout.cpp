#include "io/source/graph/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "io/letter_case.h"
#include "io/source/graph/matrix_market.h"
#include "io/source/table/head.h"
#include "io/source/table/header_row.h"

namespace clyoke::io {
namespace {

/// Source, target, weight and time. Wider rows with no header are likely a dense matrix.
constexpr std::size_t most_unnamed_columns = 4;

/// The comments and blank lines that a file starts with.
struct Preamble {
  explicit Preamble(std::string_view text) : rest(text) {
    for (; !rest.empty(); ++next_line) {
      const std::string_view line = first_line();
      const std::size_t first = line.find_first_not_of(" \t\r");
      if (first != line.npos && line[first] != '%' && line[first] != '#') break;
      const std::size_t word = std::min(line.find_first_not_of(" \t%"), line.size());
      if (banner.text.empty() && in_lower_case(line.substr(word, 12)) == "matrixmarket") {
        banner = {line.substr(word), next_line};
      }
      rest.remove_prefix(line.size() + 1);
    }
  }

  std::string_view first_line() const { return rest.substr(0, rest.find('\n')); }

  HeadRow banner;
  std::string_view rest;
  std::uint64_t next_line = 1;
};

std::optional<std::size_t> column_called(const TextRow& header,
                                         std::initializer_list<std::string_view> names) {
  for (std::size_t cell = 0; cell < header.width; ++cell) {
    if (std::ranges::count(names, in_lower_case(header.cells[cell])) > 0) return cell;
  }
  return std::nullopt;
}

/// The columns of the source and the target, if the header names both.
std::optional<std::pair<std::size_t, std::size_t>> find_named_ends(const TextRow& header) {
  const auto source = column_called(header, {"source", "src", "from", "fromnodeid"});
  const auto target = column_called(header, {"target", "dst", "destination", "to", "tonodeid"});
  if (!source || !target) return std::nullopt;
  return std::pair(*source, *target);
}

bool could_be_edge(const TextRow& row) {
  return std::ranges::count_if(row.cells, is_number) >= 2;
}

/// A first value that is missing must not turn weights into a column of text.
bool holds_numbers(std::span<const TextRow> rows, std::size_t cell) {
  const auto has_number = [&](const TextRow& row) {
    return cell < row.width && is_number(row.cells[cell]);
  };
  return has_number(rows[0]) || 2 * std::ranges::count_if(rows, has_number) >= std::ssize(rows);
}

/// `header` is empty if there is none. `edges` are the first rows below it.
void pick_edge_columns(const TextRow& header, std::span<const TextRow> edges, GraphLayout& layout) {
  const TextRow& first = edges[0];
  const bool has_header = header.width > 0;
  layout.width = has_header ? header.width : first.width;
  if (const auto ends = find_named_ends(header)) {
    std::tie(layout.source, layout.target) = *ends;
  } else {
    // An empty margin, or the row numbers that pandas and R write.
    const TextRow& named = has_header ? header : first;
    while (layout.source + 2 < first.width && named.cells[layout.source].empty()) ++layout.source;
    layout.target = layout.source + 1;
  }
  layout.weight = column_called(header, {"weight"});
  const std::size_t next = std::max(layout.source, layout.target) + 1;
  if (layout.weight || next >= layout.width) return;
  // NetworkX writes {} after an edge that has no attributes.
  if (has_header ? holds_numbers(edges, next) : first.cells[next] != "{}") layout.weight = next;
}

class EdgeListHead {
 public:
  EdgeListHead(const Preamble& preamble, std::string_view name)
      : text_(preamble.rest), head_(text_), name_(name), next_line_(preamble.next_line) {
    std::erase_if(head_.rows, [](const HeadRow& row) { return is_percent_comment(row.text); });
    for (HeadRow& row : head_.rows) row.line += next_line_ - 1;
  }

  /// The layout's start is counted from the end of the preamble.
  std::optional<GraphLayout> find_layout(bool is_whole_file) const {
    const std::size_t searched = std::min(head_.rows.size(), most_title_rows + 1);
    for (std::size_t index = 0; index < searched; ++index) {
      if (const auto separator = separator_of_edge(index))
        return from_first_edge(index, *separator);
    }
    if (!is_whole_file && searched <= most_title_rows) return std::nullopt;
    if (head_.has_open_quote) {
      refuse_line(name_, next_line_ + head_.next_line - 1, "a quote is not closed");
    }
    // Only a header that names the ends shows that the file is an edge list with no edges.
    if (searched == 0) return std::make_optional<GraphLayout>();
    if (!separator_of_header(0)) refuse_as_no_edge(head_.rows[0]);
    if (searched > 1) refuse_as_no_edge(head_.rows[1]);
    return GraphLayout{.start = offset_of(head_.rows[0].text.end()),
                       .first_line = head_.rows[0].line};
  }

 private:
  std::size_t offset_of(const char* place) const { return place - text_.data(); }

  std::optional<char> separator_of_header(std::size_t index) const {
    return head_.find_separator(head_.rows[index].text, true, [](const TextRow& row) {
      return find_named_ends(row).has_value();
    });
  }

  std::optional<char> separator_of_edge(std::size_t index) const {
    const std::string_view text = head_.rows[index].text;
    const std::optional<char> named = index > 0 ? separator_of_header(index - 1) : std::nullopt;
    if (named && could_be_edge(split_row(text, *named))) return named;
    return head_.find_separator(text, true, starts_edges);
  }

  /// A title may hold numbers too, but not side by side at its start.
  static bool starts_edges(const TextRow& row) {
    const auto first = std::ranges::find_if(row.cells, [](auto cell) { return !cell.empty(); });
    return could_be_edge(row) && is_number(first[0]) && is_number(first[1]);
  }

  GraphLayout from_first_edge(std::size_t index, char separator) const {
    const HeadRow& start = head_.rows[index];
    const std::span samples = std::span(head_.rows).subspan(index);
    std::vector<TextRow> edges;
    for (const HeadRow& sample : samples) edges.push_back(split_row(sample.text, separator));
    const TextRow& first = edges[0];
    check_rows_above(index, first, separator);
    const TextRow header =
        index > 0 ? header_in(head_.rows[index - 1], separator, first) : TextRow();
    GraphLayout layout = {
        .separator = separator, .start = offset_of(start.text.begin()), .first_line = start.line};
    pick_edge_columns(header, edges, layout);
    if (header.width == 0 && first.width - layout.source > most_unnamed_columns) {
      refuse_line(name_, start.line,
                  fmt::format("the row has {} values, but an edge has a source, a target and "
                              "perhaps a weight and a time",
                              first.width));
    }
    // Files that are edited by hand mix tabs and spaces.
    if (separator == '\t' && layout.width <= (layout.weight ? 3 : 2) &&
        split_row(start.text, blank_separator).cells == first.cells) {
      layout.separator = blank_separator;
    }
    for (const HeadRow& sample : samples) {
      for (const std::string_view cell : split_row(sample.text, layout.separator).cells) {
        layout.style.learn_from(cell);
      }
    }
    return layout;
  }

  /// Empty if `row` is only a title.
  TextRow header_in(const HeadRow& row, char separator, const TextRow& first) const {
    TextRow header = split_header(row.text, separator, first);
    if (header.width >= first.width && header.width <= first.cells.size()) return header;
    // Passing over such a header could swap the ends. A longer row of words may be a sentence.
    if (find_named_ends(header) && (header.width < first.width || separator != blank_separator)) {
      refuse_line(name_, row.line,
                  fmt::format("the header names {} columns, but the first edge has {} values",
                              header.width, first.width));
    }
    return {};
  }

  /// A mistyped first edge must not pass for a title or header.
  void check_rows_above(std::size_t index, const TextRow& first, char separator) const {
    for (std::size_t above = index; above-- > 0;) {
      const TextRow row = split_row(head_.rows[above].text, separator);
      if (resembles_data(row, first.width) || (row.width > 0 && is_number(row.cells[0]))) {
        refuse_as_no_edge(head_.rows[above]);
      }
      if (row.width == first.width) break;
    }
  }

  [[noreturn]] void refuse_as_no_edge(const HeadRow& row) const {
    refuse_line(name_, row.line,
                fmt::format("{} is not an edge, which starts with two numeric vertex ids; if the "
                            "line is a title or header, start it with #",
                            quote_cell(row.text)));
  }

  std::string_view text_;
  TextHead head_;
  std::string_view name_;
  std::uint64_t next_line_;
};

/// Taking a misplaced banner for a title would make an edge of the matrix's sizes.
void check_no_banner_in(std::string_view titles, std::string_view name) {
  const std::size_t banner = in_lower_case(titles).find("%%matrixmarket matrix");
  if (banner == std::string::npos) return;
  refuse_line(name, 1 + std::ranges::count(titles.substr(0, banner), '\n'),
              "a Matrix Market banner must begin the file; remove what stands before it");
}

}  // namespace

std::optional<GraphLayout> find_graph_layout(std::string_view head, bool is_whole_file,
                                             std::string_view name) {
  const Preamble preamble(head);
  const std::size_t skipped = head.size() - preamble.rest.size();
  if (preamble.banner.text.empty()) {
    std::optional<GraphLayout> layout = EdgeListHead(preamble, name).find_layout(is_whole_file);
    if (!layout) return std::nullopt;
    layout->start += skipped;
    check_no_banner_in(head.substr(0, layout->start), name);
    return layout;
  }
  GraphLayout layout = read_matrix_banner(preamble.banner, name);
  if (preamble.rest.empty()) {
    if (!is_whole_file) return std::nullopt;
    refuse_line(name, preamble.next_line - 1, "the file ends before the matrix's sizes");
  }
  layout.matrix->line = preamble.next_line;
  read_matrix_sizes(preamble.first_line(), name, *layout.matrix);
  layout.start = skipped + preamble.first_line().size() + 1;
  layout.first_line = preamble.next_line + 1;
  return layout;
}

}  // namespace clyoke::io
