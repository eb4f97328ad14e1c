#pragma once

#include <cstdint>
#include <string_view>

#include "io/csv/head.h"
#include "io/graph/edges.h"

namespace clyoke::io {

/// The layout that a Matrix Market banner, without its %%, announces. The sizes are left at 0.
GraphLayout read_matrix_banner(const HeadRow& banner, std::string_view name);

/// Fills in the sizes from `text`, the line `layout.matrix->line` of the file `name`.
void read_matrix_sizes(std::string_view text, std::string_view name, GraphLayout& layout);

/// Follows a dense matrix's values, which come column by column, through the pieces of its file.
class DenseCursor {
 public:
  /// Turns each edge's place among the piece's values into its row and column.
  void place(const MatrixHeader& matrix, std::uint64_t values_before, EdgePiece& piece);

 private:
  std::uint64_t column_ = 0;
  std::uint64_t column_start_ = 0;
};

}  // namespace clyoke::io
