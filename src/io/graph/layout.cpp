#include "io/graph/layout.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/letter_case.h"
#include "data/array.h"
#include "io/csv/head.h"
#include "io/csv/header_row.h"
#include "io/file/unpack.h"
#include "io/graph/columns.h"
#include "io/graph/lookalikes.h"
#include "io/graph/matrix_market.h"

namespace clyoke::io {
namespace {

/// The comments and blank lines that a file starts with.
struct Preamble {
  explicit Preamble(std::string_view text) : rest(text) {
    for (; !rest.empty(); ++next_line) {
      const std::string_view line = first_line();
      const std::size_t first = line.find_first_not_of(" \t\r");
      if (first != line.npos && line[first] != '%' && line[first] != '#') break;
      if (first != line.npos && starts_with_formula_error(line.substr(first))) break;
      const std::size_t word = std::min(line.find_first_not_of(" \t%"), line.size());
      if (banner.text.empty() && in_lower_case(line.substr(word, 12)) == "matrixmarket") {
        banner = {line.substr(word), next_line};
      }
      if (first != line.npos) {
        const std::size_t text_start = std::min(line.find_first_not_of(" \t%#"), line.size());
        comments.push_back({line.substr(text_start), next_line});
        if (comments.size() > most_title_rows) comments.erase(comments.end() - 2);
      }
      rest.remove_prefix(line.size() + 1);
    }
  }

  std::string_view first_line() const { return rest.substr(0, rest.find('\n')); }

  bool comment_starts_with(std::size_t index, std::string_view words) const {
    return index < comments.size() && comments[index].text.starts_with(words);
  }

  HeadRow banner;
  /// The first ones and the last, without their marks.
  std::vector<HeadRow> comments;
  std::string_view rest;
  std::uint64_t next_line = 1;
};

bool could_be_edge(const TextRow& row) {
  return std::ranges::count_if(row.cells, is_number) >= 2;
}

std::string_view without_attributes(std::string_view row) {
  const std::size_t brace = row.find('{');
  const bool is_dict = brace != row.npos && brace > 0 && row[brace - 1] != '"';
  return is_dict ? row.substr(0, brace) : row;
}

/// R quotes its row names, and not the numbers beside them.
bool has_quoted_row_name(const TextRow& row) {
  return row.width > 2 && row.text.starts_with('"') && !row.cells[1].empty() &&
         row.cells[1].data()[-1] != '"';
}

/// The empty cells of a margin, or those over the row labels that pandas and R write.
std::size_t count_margin(const TextRow& row) {
  std::size_t cells = 0;
  while (cells + 2 < row.width && row.cells[cells].empty()) ++cells;
  return cells;
}

class EdgeListHead {
 public:
  EdgeListHead(const Preamble& preamble, bool is_whole_file, std::string_view name,
               FirstRow first_row)
      : preamble_(preamble),
        head_(preamble.rest, preamble.next_line, false),
        is_whole_file_(is_whole_file),
        name_(name),
        first_row_(first_row) {
    std::erase_if(head_.rows, [](const HeadRow& row) { return is_percent_comment(row.text); });
  }

  /// The layout's start is counted from the end of the preamble.
  std::optional<GraphLayout> find_layout() const {
    const std::size_t searched = std::min(head_.rows.size(), most_title_rows + 1);
    for (std::size_t index = 0; index < searched; ++index) {
      if (const auto separator = separator_of_edge(index))
        return from_first_edge(index, *separator);
    }
    if (!is_whole_file_ && searched <= most_title_rows) return std::nullopt;
    if (head_.has_open_quote) refuse_line(name_, head_.next_line, "a quote is not closed");
    // Only a header that names the ends shows that the file is an edge list with no edges.
    if (searched == 0) return std::make_optional<GraphLayout>();
    if (!separator_of_header(0)) refuse_as_no_edge(head_.rows[0]);
    if (searched > 1) refuse_as_no_edge(head_.rows[1]);
    return no_edges_below(head_.rows[0]);
  }

 private:
  std::size_t offset_of(const char* place) const { return place - preamble_.rest.data(); }

  GraphLayout no_edges_below(const HeadRow& header) const {
    return {.start = offset_of(header.text.end()), .first_line = header.line};
  }

  std::optional<char> separator_of_header(std::size_t index) const {
    return head_.find_separator(head_.rows[index].text, true,
                                [](const TextRow& row) { return count_named_ends(row) == 2; });
  }

  std::optional<char> separator_of_edge(std::size_t index) const {
    const std::string_view text = without_attributes(head_.rows[index].text);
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
    std::vector<TextRow> edges;
    for (const HeadRow& sample : std::span(head_.rows).subspan(index)) {
      edges.push_back(split_row(without_attributes(sample.text), separator));
    }
    check_rows_above(index, edges[0], separator);
    std::optional<TextRow> header;
    if (edges.size() > 1 && edges[0].cells[0].empty() && !edges[1].cells.empty() &&
        !edges[1].cells[0].empty()) {
      // The columns' names are numbers, and the row labels have none.
      header = edges[0];
      header->line = head_.rows[index++].line;
      edges.erase(edges.begin());
    } else {
      header = find_header(index, separator, edges);
    }
    const bool is_told_header =
        first_row_ == FirstRow::header ||
        (first_row_ == FirstRow::header_if_in_doubt && resembles_default_header(edges));
    if (!header && is_told_header) {
      if (edges.size() == 1) return no_edges_below(head_.rows[index]);
      edges.erase(edges.begin());
      ++index;
    }
    const HeadRow& start = head_.rows[index];
    GraphLayout layout = {
        .separator = separator, .start = offset_of(start.text.begin()), .first_line = start.line};
    pick_columns(header, edges, layout);
    if (edges[0].text.size() < start.text.size() && layout.width == 2) {
      layout.form = LineForm::edge_with_attributes;
      layout.weight = 2;
    } else if (edges[0].text.size() < start.text.size()) {
      refuse_line(name_, start.line, "attributes in braces may follow only a source and a target");
    }
    learn_spelling(edges, layout);
    if (header && header->line >= preamble_.next_line) {
      // Only a rule may be passed over below a header. The parser judges all else.
      const std::string_view gap(header->text.end(), start.text.begin());
      if (gap.find_first_not_of("-=:+|,; \t\r\n") != gap.npos) {
        layout.start = offset_of(gap.begin());
        layout.first_line = header->line;
      }
    }
    return layout;
  }

  static void learn_spelling(std::span<const TextRow> edges, GraphLayout& layout) {
    // Files that are edited by hand mix tabs and spaces.
    if (layout.separator == '\t' && layout.width <= (layout.weight ? 3 : 2) &&
        layout.source + layout.target == 1 &&
        split_row(edges[0].text, blank_separator).cells == edges[0].cells) {
      layout.separator = blank_separator;
    }
    for (const TextRow& edge : edges) {
      for (const std::string_view cell : split_row(edge.text, layout.separator).cells) {
        learn_style(cell, layout.style);
      }
    }
  }

  void pick_columns(const std::optional<TextRow>& header, std::span<const TextRow> edges,
                    GraphLayout& layout) const {
    const TextRow& first = edges[0];
    std::size_t margin = count_margin(header ? *header : first);
    if (!header && margin == 0 && has_quoted_row_name(first)) margin = 1;
    layout.width = header ? header->width : first.width;
    const bool has_names = header && !only_numbers_columns(*header, margin);
    if (is_whole_file_ && (!header || count_named_ends(*header) < 2)) {
      check_no_small_matrix(edges, margin, header && !has_names, name_, layout);
    }
    if (has_names) {
      pick_columns_by_name(*header, margin, edges, name_, layout);
      layout.least_width = std::max(layout.source, layout.target) + 1;
      return;
    }
    // Wider rows with no names are likely a dense matrix.
    if (layout.width - margin > 4) {
      refuse_line(name_, layout.first_line,
                  "the row has {} values, but an edge has a source, a target and "
                  "perhaps a weight and a time; {}",
                  first.width, remedy_for_matrix);
    }
    layout.source = margin;
    layout.target = margin + 1;
    layout.least_width = margin + 2;
    if (!header && margin == 0) settle_bare_rows(edges, first_row_, name_, layout);
    if (layout.width > margin + 2) layout.weight = margin + 2;
  }

  /// The nearest row above that names both ends, else the topmost full row, else the last comment.
  std::optional<TextRow> find_header(std::size_t index, char separator,
                                     std::span<const TextRow> edges) const {
    for (std::size_t above = index; above-- > 0;) {
      const std::optional<char> own = separator_of_header(above);
      if (!own) continue;
      if (auto header = header_in(head_.rows[above], *own, edges)) return header;
    }
    while (index > 1 && separator != blank_separator &&
           head_.rows[index - 2].split(separator).width == edges[0].width) {
      --index;
    }
    if (index > 0) return header_in(head_.rows[index - 1], separator, edges);
    if (preamble_.comments.empty()) return std::nullopt;
    const HeadRow& comment = preamble_.comments.back();
    for (const char own : {separator, blank_separator, ','}) {
      TextRow row = comment.split(own);
      // Words that spaces separate may be a sentence.
      const bool names_ends = count_named_ends(row) >= (own == blank_separator ? 2 : 1);
      if (names_ends && row.width == edges[0].width && !row.cells[0].ends_with(':')) return row;
    }
    return std::nullopt;
  }

  /// Nothing if `row` is only a title.
  std::optional<TextRow> header_in(const HeadRow& row, char separator,
                                   std::span<const TextRow> edges) const {
    const TextRow& first = edges[0];
    TextRow header = row.split(separator);
    const bool is_one_short = header.width > 1 && header.width + 1 == first.width;
    // R's write.table gives the row names no cell in the header.
    if (is_one_short && row.text.starts_with('"') && first.text.starts_with('"')) {
      header.cells.insert(header.cells.begin(), "");
      ++header.width;
    }
    if (header.width >= first.width && header.width <= first.cells.size()) return header;
    // Passing over such a header could swap the ends. A longer row of words may be a sentence.
    const bool is_words = separator == blank_separator;
    const bool names_ends = count_named_ends(header) >= (is_words || header.width < 2 ? 2 : 1);
    if ((names_ends && (header.width < first.width || !is_words)) ||
        (is_one_short && (!is_words || counts_rows(edges)))) {
      refuse_line(name_, row.line,
                  "the header names {} columns, but the first edge has {} values; name "
                  "every column, or remove the line if it is a title",
                  header.width, first.width);
    }
    return std::nullopt;
  }

  /// A mistyped first edge must not pass for a title or header.
  void check_rows_above(std::size_t index, const TextRow& first, char separator) const {
    for (std::size_t above = index; above-- > 0;) {
      const TextRow row = head_.rows[above].split(separator);
      if (resembles_data(row, first.width) || (row.width > 0 && is_number(row.cells[0]))) {
        refuse_as_no_edge(head_.rows[above]);
      }
      if (row.width == first.width) break;
    }
  }

  [[noreturn]] void refuse_as_no_edge(const HeadRow& row) const {
    refuse_line(name_, row.line,
                "{} is not an edge, which starts with two numeric vertex ids; if the "
                "line is a title or header, start it with #",
                quote_cell(row.text));
  }

  const Preamble& preamble_;
  TextHead head_;
  bool is_whole_file_;
  std::string_view name_;
  FirstRow first_row_;
};

/// Taking a misplaced banner for a title would make an edge of the matrix's sizes.
void check_no_banner_in(std::string_view titles, std::string_view name) {
  const std::size_t banner = in_lower_case(titles).find("%%matrixmarket matrix");
  if (banner == std::string::npos) return;
  refuse_line(name, 1 + std::ranges::count(titles.substr(0, banner), '\n'),
              "a Matrix Market banner must begin the file; remove what stands before it");
}

/// The first line of a KONECT or SNAP file tells its kind.
bool calls_itself_undirected(const Preamble& preamble, std::string_view name) {
  if (preamble.comment_starts_with(0, "bip ")) {
    refuse_line(name, preamble.comments[0].line,
                "the two sides of this bipartite graph both count from 1; give one side other ids, "
                "and remove this line");
  }
  return preamble.comment_starts_with(0, "sym ") ||
         preamble.comment_starts_with(0, "Undirected graph");
}

/// NetworkX's write_adjlist puts the time on the second of three lines of comment.
bool is_adjacency_list(const Preamble& preamble, std::string_view name) {
  const bool is_from_networkx =
      preamble.comments.size() == 3 && preamble.comment_starts_with(1, "GMT ");
  if (is_from_networkx && preamble.rest.find('{') != std::string_view::npos) {
    refuse_input(name, "is a multiline adjacency list; save the graph with write_edgelist");
  }
  return is_from_networkx || extension_of(without_archive_extension(name)) == ".adjlist";
}

}  // namespace

std::optional<GraphLayout> find_graph_layout(std::string_view head, bool is_whole_file,
                                             std::string_view name, FirstRow first_row) {
  const Preamble preamble(head);
  const std::size_t skipped = head.size() - preamble.rest.size();
  if (preamble.banner.text.empty()) {
    if (is_adjacency_list(preamble, name)) {
      return GraphLayout{.form = LineForm::adjacency, .separator = any_separator};
    }
    check_no_other_format(head, name);
    std::optional<GraphLayout> layout =
        EdgeListHead(preamble, is_whole_file, name, first_row).find_layout();
    if (!layout) return std::nullopt;
    layout->is_undirected = calls_itself_undirected(preamble, name);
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
  read_matrix_sizes(preamble.first_line(), name, layout);
  layout.start = skipped + preamble.first_line().size() + 1;
  layout.first_line = preamble.next_line + 1;
  return layout;
}

}  // namespace clyoke::io
