#include "io/graph/graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "io/file/unpack.h"
#include "io/graph/compressed_rows.h"
#include "io/graph/edges.h"
#include "io/graph/layout.h"
#include "io/graph/lookalikes.h"
#include "io/graph/matrix_market.h"
#include "io/lines/lines.h"

namespace clyoke::io {
namespace {

constexpr std::uint64_t edge_piece_bytes = std::uint64_t{1} << 20;
/// Half of what a pipe is read ahead by, so that unpacking goes on while a batch is parsed.
constexpr std::uint64_t edge_batch_bytes = std::uint64_t{64} << 20;
/// Leaves kernels room to round a count up, or to step past its end, in 32 bits.
constexpr std::uint64_t most_graph_items = 4'000'000'000;

/// Whether every edge has its opposite, by a sum of hashes that does not depend on their order.
bool lists_both_ways(std::span<const EdgePiece> pieces) {
  const auto hash = [](std::uint64_t from, std::uint64_t to) {
    std::uint64_t bits = from << 32 | to;
    for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
    return bits;
  };
  std::uint64_t sum = 0;
  for (const EdgePiece& piece : pieces) {
    for (std::size_t end = 0; end < piece.ends.size(); end += 2) {
      sum +=
          hash(piece.ends[end], piece.ends[end + 1]) - hash(piece.ends[end + 1], piece.ends[end]);
    }
  }
  return sum == 0;
}

class GraphReader {
 public:
  GraphReader(const std::string& path, Neighbors neighbors, std::uint64_t most_bytes,
              const ReadContext& context, FirstRow first_row, Scalar weight_type)
      : input_({path}, context),
        context_(context),
        neighbors_(neighbors),
        most_vertices_(std::min(most_graph_items, most_bytes / sizeof(std::uint64_t))),
        most_edges_(std::min(most_graph_items, most_bytes / size_of(weight_type))),
        first_row_(first_row),
        weight_type_(weight_type) {}

  Graph read() && {
    read_layout();
    layout_.weight_type = weight_type_;
    if (layout_.form == LineForm::adjacency || layout_.source > 0 || layout_.target > 1 ||
        layout_.is_undirected) {
      *context_.was_once_misread = true;
    }
    if (layout_.matrix) check_matrix_header();
    for (std::uint64_t at = layout_.start; at < wait_until(at + 1).ready;) at = read_batch(at);

    Graph graph;
    if (layout_.matrix) {
      if (entries_ != layout_.matrix->entries) refuse_entry_count(std::to_string(entries_));
      graph.ids = number_matrix_rows(pieces_, layout_.matrix->vertices, context_);
    } else {
      check_first_edge_is_no_sizes();
      graph.ids = number_listed_vertices();
    }
    if (const auto& problem = layout_.weight_problem) {
      graph.weights_error.emplace(
          ErrorKind::input, fmt::format("{}, line {}: {}", name_, problem->line, problem->cause));
      for (EdgePiece& piece : pieces_) {
        piece.weights = std::vector<float>();
        piece.wide_weights = std::vector<double>();
      }
    }
    if (layout_.is_undirected && !lists_both_ways(pieces_)) neighbors_ = Neighbors::both;
    check_edge_count();
    build_rows(std::move(pieces_), neighbors_, symmetry(), graph, context_);
    return graph;
  }

 private:
  std::vector<std::uint64_t> number_listed_vertices() {
    const auto check = [this](std::uint64_t count) {
      check_count(name_, count, "vertices", most_vertices_);
    };
    // Vertices with no edge are numbered through self-loops that are then dropped.
    EdgePiece loops;
    for (const EdgePiece& piece : pieces_) {
      for (const std::uint64_t id : piece.lone_ids) loops.add(id, id);
    }
    pieces_.push_back(std::move(loops));
    std::vector<std::uint64_t> ids = number_vertices(pieces_, check, context_);
    pieces_.pop_back();
    return ids;
  }

  void check_first_edge_is_no_sizes() const {
    const std::optional<GraphSizes>& sizes = layout_.first_as_sizes;
    const bool is_named_matrix = extension_of(without_archive_extension(name_)) == ".mtx";
    if (!sizes || first_row_ == FirstRow::data ||
        (sizes->entries != edges_ - 1 && !is_named_matrix))
      return;
    if (!later_ids_fit(pieces_, sizes->vertices)) return;
    refuse_line(name_, layout_.first_line,
                "this looks like the numbers of vertices and edges; put a banner such as "
                "'%%MatrixMarket matrix coordinate real general' above a matrix, remove the line "
                "from an edge list, or pass --first-row data if it is an edge");
  }

  Symmetry symmetry() const {
    return layout_.matrix ? layout_.matrix->symmetry : Symmetry::general;
  }

  /// Returns once the text before `offset` is ready, or all of it is.
  Extent wait_until(std::uint64_t offset) {
    store_.demand(offset);
    Extent extent = store_.extent();
    for (; extent.ready < offset && !extent.complete; extent = store_.extent()) {
      store_.wait_beyond(extent.ready);
    }
    return extent;
  }

  std::string read_text(std::uint64_t begin, std::uint64_t end) const {
    std::string text(end - begin, '\0');
    store_.read(begin, std::as_writable_bytes(std::span(text)));
    if (!text.empty() && text.back() != '\n')
      refuse_input(name_, "changed while it was being read");
    return text;
  }

  void read_layout() {
    for (std::uint64_t wanted = std::uint64_t{64} << 10;; wanted *= 4) {
      const Extent extent = wait_until(wanted);
      const std::uint64_t end = input_.next_line_start(wanted, extent.ready);
      if (end > 0) name_ = input_.files_starting_in(0, 1).front().name;
      const bool is_whole_file = extent.complete && end == extent.ready;
      if (const auto layout =
              find_graph_layout(read_text(0, end), is_whole_file, name_, first_row_)) {
        layout_ = *layout;
        line_ = layout_.first_line;
        return;
      }
      if (wanted >= longest_line_bytes) {
        refuse_input(name_, "has no edge in its first {} MiB", wanted >> 20);
      }
    }
  }

  void check_matrix_header() const {
    const MatrixHeader& matrix = *layout_.matrix;
    const std::string place = fmt::format("{}, line {}", name_, matrix.line);
    check_count(place, matrix.vertices, "vertices", most_vertices_);
    if (layout_.form == LineForm::edge) check_count(place, matrix.entries, "edges", most_edges_);
  }

  /// Parses the lines from `begin` in parallel pieces, and returns where it stopped.
  std::uint64_t read_batch(std::uint64_t begin) {
    const std::uint64_t ready = wait_until(begin + edge_batch_bytes).ready;
    std::vector<std::uint64_t> cuts = {begin};
    while (cuts.back() < std::min(ready, begin + edge_batch_bytes)) {
      cuts.push_back(input_.next_line_start(cuts.back() + edge_piece_bytes, ready));
    }
    const std::size_t first = pieces_.size();
    pieces_.resize(first + cuts.size() - 1);
    context_.for_each(cuts.size() - 1, [&](std::size_t index) {
      pieces_[first + index] = parse_edges(read_text(cuts[index], cuts[index + 1]), layout_);
    });
    for (EdgePiece& piece : std::span(pieces_).subspan(first)) accept(piece);
    store_.release_before(cuts.back());
    return cuts.back();
  }

  /// The checks that need the pieces in order.
  void accept(EdgePiece& piece) {
    if (!piece.problem.empty()) refuse_line(name_, line_ + piece.lines, "{}", piece.problem);
    if (symmetry() != Symmetry::general) check_one_triangle(piece);
    if (piece.weight_problem && !layout_.weight_problem) {
      layout_.weight_problem = {line_ + piece.weight_problem->line, piece.weight_problem->cause};
      layout_.weight.reset();
    }
    const std::uint64_t before = std::exchange(entries_, entries_ + piece.edges() + piece.zeros);
    if (layout_.matrix && entries_ > layout_.matrix->entries) refuse_entry_count("more");
    if (layout_.form == LineForm::matrix_value) dense_.place(*layout_.matrix, before, piece);
    line_ += piece.lines;
    edges_ += piece.edges();
    self_loops_ += piece.self_loops;
    check_edge_count();
  }

  void check_edge_count() const {
    const bool is_mirrored = neighbors_ == Neighbors::both || symmetry() != Symmetry::general;
    const std::uint64_t listed = is_mirrored ? 2 * edges_ - self_loops_ : edges_;
    check_count(name_, listed, is_mirrored ? "edges, counting both ways" : "edges", most_edges_);
  }

  /// Mirroring a file that holds both triangles would double its edges.
  void check_one_triangle(const EdgePiece& piece) {
    if (line_above_ == 0 && piece.first_above) line_above_ = line_ + *piece.first_above;
    if (line_below_ == 0 && piece.first_below) line_below_ = line_ + *piece.first_below;
    if (line_above_ == 0 || line_below_ == 0) return;
    refuse_line(name_, std::max(line_above_, line_below_),
                "a symmetric matrix stores one triangle, but this entry and that of line "
                "{} lie in different ones; if both are stored, call it general",
                std::min(line_above_, line_below_));
  }

  [[noreturn]] void refuse_entry_count(std::string_view found) const {
    refuse_line(name_, layout_.matrix->line,
                "the matrix is said to have {} entries, but the file has {}",
                layout_.matrix->entries, found);
  }

  static void check_count(std::string_view place, std::uint64_t count, std::string_view what,
                          std::uint64_t most) {
    if (count <= most) return;
    refuse_input(place, "the graph has at least {} {}, but at most {} fit", count, what, most);
  }

  const LineInput input_;
  ByteStore& store_ = input_.store();
  const ReadContext& context_;
  Neighbors neighbors_;
  const std::uint64_t most_vertices_;
  const std::uint64_t most_edges_;
  const FirstRow first_row_;
  const Scalar weight_type_;
  std::string name_;
  GraphLayout layout_;
  std::vector<EdgePiece> pieces_;
  std::uint64_t line_ = 0;
  DenseCursor dense_;
  /// The edges, and the zeros of a dense matrix.
  std::uint64_t entries_ = 0;
  std::uint64_t edges_ = 0;
  std::uint64_t self_loops_ = 0;
  /// The first lines with an entry on either side of the diagonal, or 0.
  std::uint64_t line_above_ = 0;
  std::uint64_t line_below_ = 0;
};

}  // namespace

Graph read_graph(const std::string& path, Neighbors neighbors, std::uint64_t most_bytes,
                 const ReadContext& context, FirstRow first_row, Scalar weight_type) {
  return GraphReader(path, neighbors, most_bytes, context, first_row, weight_type).read();
}

}  // namespace clyoke::io
