#pragma once

#include <vector>

#include "io/graph/edges.h"
#include "io/graph/graph.h"

namespace clyoke::io {

/// Fills the offsets, neighbours and weights of a graph that has its ids. `pieces` hold vertex
/// numbers, and the rows' total length must fit 32 bits.
void build_rows(std::vector<EdgePiece> pieces, Neighbors neighbors, Symmetry symmetry, Graph& graph,
                const ReadContext& context);

}  // namespace clyoke::io
