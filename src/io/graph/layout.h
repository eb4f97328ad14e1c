#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/array/request.h"
#include "io/csv/number_text.h"
#include "io/csv/rows.h"

namespace clyoke::io {

enum class Symmetry : std::uint8_t { general, symmetric, skew };

enum class LineForm : std::uint8_t {
  edge,
  /// An edge and then a Python dict, as NetworkX writes it.
  edge_with_attributes,
  /// A vertex and all its targets.
  adjacency,
  /// The next value of a dense matrix, column by column.
  matrix_value,
};

struct GraphSizes {
  std::uint64_t vertices = 0;
  std::uint64_t entries = 0;
};

/// What a Matrix Market file says about itself.
struct MatrixHeader : GraphSizes {
  Symmetry symmetry = Symmetry::general;
  /// The line that gives the sizes.
  std::uint64_t line = 0;
};

struct LineProblem {
  std::uint64_t line = 0;
  std::string cause;
};

/// Where the edges are in a text file.
struct GraphLayout {
  LineForm form = LineForm::edge;
  char separator = blank_separator;
  NumberStyle style;
  /// The cells in a row, and those that matter.
  std::size_t width = 2;
  std::size_t least_width = 2;
  std::size_t source = 0;
  std::size_t target = 1;
  std::optional<std::size_t> weight;
  Scalar weight_type = Scalar::f32;
  /// Why the file's weights cannot be used.
  std::optional<LineProblem> weight_problem;
  std::optional<MatrixHeader> matrix;
  /// What the first edge says, should the rest show it to be a line of sizes.
  std::optional<GraphSizes> first_as_sizes;
  /// The file's own header says so.
  bool is_undirected = false;
  /// The offset and line number at which the edges start.
  std::size_t start = 0;
  std::uint64_t first_line = 1;
};

/// Works the layout out from `head`, the first whole lines of the file `name`. Nothing if more are
/// needed, which is never so when `is_whole_file`. Throws ErrorKind::input where it is unclear.
std::optional<GraphLayout> find_graph_layout(std::string_view head, bool is_whole_file,
                                             std::string_view name, FirstRow first_row);

/// Whether the first line of `text` is a comment in the style of Matrix Market and KONECT.
inline bool is_percent_comment(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first != std::string_view::npos && text[first] == '%';
}

}  // namespace clyoke::io
