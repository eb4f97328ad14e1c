#pragma once

#include <string_view>

#include "io/source/graph/layout.h"
#include "io/source/table/head.h"

namespace clyoke::io {

/// The layout that a Matrix Market banner, without its %%, announces. The sizes are left at 0.
GraphLayout read_matrix_banner(const HeadRow& banner, std::string_view name);

/// Fills in the sizes from `text`, the line `matrix.line` of the file `name`.
void read_matrix_sizes(std::string_view text, std::string_view name, MatrixHeader& matrix);

}  // namespace clyoke::io
