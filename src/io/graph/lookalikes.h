#pragma once

// Files that would parse as an edge list, but mean something else.

#include <cstddef>
#include <span>
#include <string_view>

#include "io/graph/edges.h"

namespace clyoke::io {

/// Throws if the first lines of the file `name` are those of another format, such as Pajek's.
void check_no_other_format(std::string_view head, std::string_view name);

/// Whether `rows`, a whole file's, hold a square matrix from the cell `first` on that is likelier
/// an adjacency matrix than a few edges.
bool resembles_dense_matrix(std::span<const TextRow> rows, std::size_t first);

/// Whether the first column counts the rows, from 0 or 1.
bool counts_rows(std::span<const TextRow> rows);

/// Whether rows with no header could as well be edges behind their row numbers.
bool resembles_numbered_rows(std::span<const TextRow> rows, char separator);

/// Whether each row could be a vertex and its neighbours.
bool resembles_adjacency_list(std::span<const TextRow> rows);

/// Whether the first row is pandas' header 0,1 or 0,1,2 rather than an edge: it alone is spelled
/// with integers, or the edge comes again, or neither of its ends does.
bool resembles_default_header(std::span<const TextRow> rows);

/// The numbers of vertices and edges, if the row could be a line of sizes.
std::optional<GraphSizes> as_sizes(const TextRow& row);

/// Whether no edge after the first has an id above `vertices`.
bool later_ids_fit(std::span<const EdgePiece> pieces, std::uint64_t vertices);

}  // namespace clyoke::io
