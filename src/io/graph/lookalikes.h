#pragma once

// Files that would parse as an edge list, but mean something else.

#include <cstddef>
#include <span>
#include <string_view>

#include "io/graph/edges.h"

namespace clyoke::io {

inline constexpr std::string_view remedy_for_matrix =
    "save a matrix in Matrix Market format, as scipy.io.mmwrite does, or give edges a header that "
    "names source and target";

/// Throws if the first lines of the file `name` are those of another format, such as Pajek's.
void check_no_other_format(std::string_view head, std::string_view name);

/// Throws if `rows`, a whole file's, could be an adjacency matrix from the cell `first` on.
void check_no_small_matrix(std::span<const TextRow> rows, std::size_t first,
                           bool has_default_header, std::string_view name,
                           const GraphLayout& layout);

/// For rows with neither a header nor a margin, whose values alone tell what they are.
void settle_bare_rows(std::span<const TextRow> edges, FirstRow first_row, std::string_view name,
                      GraphLayout& layout);

/// Whether the first column counts the rows, from 0 or 1.
bool counts_rows(std::span<const TextRow> rows);

/// Whether the first row could be pandas' header: it is 0,1,2, or else it is 0,1 and alone is
/// spelled with integers, comes again, or has no end in common with the next.
bool resembles_default_header(std::span<const TextRow> rows);

/// Whether no edge after the first has an id above `vertices`.
bool later_ids_fit(std::span<const EdgePiece> pieces, std::uint64_t vertices);

}  // namespace clyoke::io
