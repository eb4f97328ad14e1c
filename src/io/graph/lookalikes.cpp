#include "io/graph/lookalikes.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/letter_case.h"
#include "io/file/input_file.h"
#include "io/graph/columns.h"

namespace clyoke::io {
namespace {

/// Nothing unless the cell is there and holds only digits.
std::optional<std::uint64_t> digits_in(const TextRow& row, std::size_t cell) {
  if (cell >= row.width) return std::nullopt;
  const std::string_view text = row.cells[cell];
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

/// Empty unless the rows hold a square of numbers.
std::vector<double> square_in(std::span<const TextRow> rows, std::size_t first) {
  std::vector<double> values;
  for (const TextRow& row : rows) {
    if (row.width != first + rows.size()) return {};
    for (std::size_t cell = first; cell < row.width; ++cell) {
      NumberStyle style;
      learn_style(row.cells[cell], style);
      auto* const value = reinterpret_cast<std::byte*>(&values.emplace_back());
      if (parse_number(row.cells[cell], style, Scalar::f64, value) != NumberStatus::parsed)
        return {};
    }
  }
  return values;
}

/// igraph's LGL lists a vertex's neighbours under a line such as "# 7".
bool resembles_lgl(std::string_view head) {
  int vertices = 0;
  const RowSplitter splitter(blank_separator, true);
  TextRow row;
  for (int line = 0; line < 1000 && !head.empty() && splitter.take_row(head, row); ++line) {
    const bool is_vertex = row.text.starts_with("# ") && is_number(row.text.substr(2));
    if (!is_vertex && (line == 0 || row.width == 0 || row.width > 2)) return false;
    vertices += is_vertex;
  }
  return vertices > 1;
}

/// Whether the rows are a square that is likelier an adjacency matrix than a few edges.
bool resembles_dense_matrix(std::span<const TextRow> rows, std::size_t first) {
  const std::size_t size = rows.size();
  const std::vector<double> values = square_in(rows, first);
  if (size < 2 || values.empty()) return false;
  // Programs write a matrix's values as floats, and ids as integers. Few edges have a time.
  if (size > 3 || !digits_in(rows[0], first)) return true;
  // This one is the same graph either way.
  if (values == std::vector<double>{0, 1, 1, 0}) return false;
  const std::size_t zeros = std::ranges::count(values, 0);
  if (zeros + std::ranges::count(values, 1) == values.size()) return true;
  if (size == 2) return values[0] == 0 && values[3] == 0;
  const bool lacks_a_weight = values[2] == 0 || values[5] == 0 || values[8] == 0;
  const bool is_symmetric =
      values[1] == values[3] && values[2] == values[6] && values[5] == values[7];
  return lacks_a_weight || is_symmetric || zeros > 3;
}

/// Whether rows with no header could as well be edges behind their row numbers.
bool resembles_numbered_rows(std::span<const TextRow> rows, char separator) {
  // A few edges that are typed by hand may count up by chance.
  const bool is_like_pandas = separator != blank_separator && rows[0].cells[0] == "0";
  if (rows.size() < (is_like_pandas ? 3 : 8) || !counts_rows(rows)) return false;
  bool is_path = true;
  for (const TextRow& row : rows) {
    if (!digits_in(row, 2)) return false;
    const bool closes_ring = &row == &rows.back() && row.cells[1] == rows[0].cells[0];
    is_path &= closes_ring || digits_in(row, 1) == digits_in(row, 0).value_or(0) + 1;
  }
  const auto has_first_weight = [&](const TextRow& row) {
    return row.cells[2] == rows[0].cells[2];
  };
  return !is_path && (is_like_pandas || !std::ranges::all_of(rows, has_first_weight));
}

/// Whether each row could be a vertex and its neighbours.
bool resembles_adjacency_list(std::span<const TextRow> rows) {
  std::set<std::string_view> sources;
  return std::ranges::all_of(rows, [&](const TextRow& row) {
    return row.width == 0 || (sources.insert(row.cells[0]).second && digits_in(row, row.width - 1));
  });
}

/// The numbers of vertices and edges, if the row could be a line of sizes.
std::optional<GraphSizes> as_sizes(const TextRow& row) {
  if (row.width != 2 && row.width != 3) return std::nullopt;
  const auto rows = digits_in(row, 0);
  const auto columns = digits_in(row, row.width - 2);
  const auto edges = digits_in(row, row.width - 1);
  if (!rows || !columns || !edges) return std::nullopt;
  // Among very few edges, the first fits by chance.
  const bool is_square_matrix = row.width == 3 && rows == columns;
  if (*edges < (is_square_matrix ? 1 : 3)) return std::nullopt;
  return GraphSizes{std::max(*rows, *columns), *edges};
}

}  // namespace

void check_no_other_format(std::string_view head, std::string_view name) {
  using Mark = std::pair<std::string_view, std::string_view>;
  constexpr auto marks = std::to_array<Mark>({{"\n*vertices ", "Pajek"},
                                              {"\n<?xml ", "XML"},
                                              {"\ngraph [", "GML"},
                                              {"\ngraph\n[", "GML"},
                                              {"\ndigraph {", "DOT"},
                                              {"\ngraph {", "DOT"},
                                              {"\nleda.graph", "LEDA"},
                                              {"\ndl n=", "UCINET"}});
  const std::string start = "\n" + in_lower_case(head.substr(0, 1024));
  std::string_view format = resembles_lgl(head) ? "LGL" : "";
  for (const auto& [mark, marked] : marks) {
    if (start.find(mark) != start.npos) format = marked;
  }
  if (format.empty()) return;
  refuse_input(name,
               "is in {} format; save the graph as an edge list or a Matrix "
               "Market file",
               format);
}

bool counts_rows(std::span<const TextRow> rows) {
  std::uint64_t next = digits_in(rows[0], 0) == 1 ? 1 : 0;
  return std::ranges::all_of(rows, [&](const TextRow& row) { return digits_in(row, 0) == next++; });
}

bool resembles_default_header(std::span<const TextRow> rows) {
  const auto is_zero_one = [](const TextRow& row) {
    return digits_in(row, 0) == 0 && digits_in(row, 1) == 1;
  };
  const TextRow& first = rows[0];
  if (rows.size() < 3 || !is_zero_one(first) || first.text[1] == ' ') return false;
  if (first.width > 2) return digits_in(first, 2) == 2;
  const auto rest = rows.subspan(1);
  if (std::ranges::none_of(rest, [](auto& row) { return digits_in(row, 1).has_value(); }))
    return true;
  const bool goes_on =
      digits_in(rest[0], 0).value_or(2) < 2 || digits_in(rest[0], 1).value_or(2) < 2;
  // Published lists have tabs, and may well repeat an edge.
  return first.text[1] != '\t' && (!goes_on || std::ranges::any_of(rest, is_zero_one));
}

void check_no_small_matrix(std::span<const TextRow> rows, std::size_t first,
                           bool has_default_header, std::string_view name,
                           const GraphLayout& layout) {
  const bool could_have_header =
      layout.separator != blank_separator && only_numbers_columns(rows[0], first);
  if ((has_default_header && !square_in(rows, first).empty()) ||
      resembles_dense_matrix(rows, first) ||
      (could_have_header && resembles_dense_matrix(rows.subspan(1), first))) {
    refuse_line(name, layout.first_line, "the rows could be an adjacency matrix or edges; {}",
                remedy_for_matrix);
  }
}

void settle_bare_rows(std::span<const TextRow> edges, FirstRow first_row, std::string_view name,
                      GraphLayout& layout) {
  if (resembles_numbered_rows(edges, layout.separator)) {
    refuse_line(name, layout.first_line,
                "the first column could be row numbers or sources; add a header that names each "
                "column, with source and target among them");
  }
  if (first_row == FirstRow::detect && resembles_default_header(edges)) {
    refuse_line(name, layout.first_line,
                "this could be an edge or pandas' default header; pass --first-row data or "
                "--first-row header");
  }
  layout.first_as_sizes = as_sizes(edges[0]);
  // Edges may lack their weights, as long as those cannot be further vertices.
  if (std::ranges::any_of(edges, [](auto& row) {
        return row.width > 2 &&
               row.cells[2].find_first_not_of("0123456789") != std::string_view::npos;
      })) {
    layout.width = std::max<std::size_t>(layout.width, 3);
  } else {
    layout.least_width =
        resembles_adjacency_list(edges) ? layout.width : std::min<std::size_t>(layout.width, 3);
  }
}

bool later_ids_fit(std::span<const EdgePiece> pieces, std::uint64_t vertices) {
  std::size_t end = 2;
  for (const EdgePiece& piece : pieces) {
    for (; end < piece.ends.size(); ++end) {
      if (piece.id(end) > vertices) return false;
    }
    end = 0;
  }
  return true;
}

}  // namespace clyoke::io
