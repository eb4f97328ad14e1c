#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "io/graph/edges.h"
#include "io/graph/graph.h"

// From parsed edges to a Graph: the vertices are numbered, and then the edges sorted into rows.
namespace clyoke::io {

/// Replaces each id in `pieces` by its place among the distinct ids, which are returned in
/// ascending order. `check_count` sees their number first, and must throw unless it fits 32 bits.
std::vector<std::uint64_t> number_vertices(std::span<EdgePiece> pieces,
                                           const std::function<void(std::uint64_t)>& check_count,
                                           const ReadContext& context);

/// The same for the ids 1 to `vertices`, whether or not an edge names them.
std::vector<std::uint64_t> number_matrix_rows(std::span<EdgePiece> pieces, std::uint64_t vertices,
                                              const ReadContext& context);

/// Fills the offsets, neighbours and weights of a graph that has its ids. `pieces` hold vertex
/// numbers, and the rows' total length must fit 32 bits.
void build_rows(std::vector<EdgePiece> pieces, Neighbors neighbors, Symmetry symmetry, Graph& graph,
                const ReadContext& context);

}  // namespace clyoke::io
