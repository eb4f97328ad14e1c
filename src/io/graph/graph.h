#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clyoke/error.h"
#include "io/array/request.h"
#include "io/store/byte_store.h"

namespace clyoke::io {

/// Whose neighbours a vertex's row lists. With `both`, an edge appears in the rows of both its
/// ends, so a self-loop appears once. A symmetric matrix, or a file that calls itself undirected,
/// already lists both, and is not doubled.
enum class Neighbors : std::uint8_t { sources, targets, both };

/// A graph in compressed rows. Vertices are numbered from 0 in the order of their ids in the file.
/// Each row is in ascending order, whatever the order of the file's lines. Repeated edges and
/// self-loops are kept.
struct Graph {
  /// One more than there are vertices.
  std::vector<std::uint32_t> offsets;
  std::vector<std::uint32_t> neighbors;
  /// Empty if the file gives none, which makes every weight 1.
  std::vector<float> weights;
  /// Takes its place if doubles are asked for.
  std::vector<double> wide_weights;
  std::vector<std::uint64_t> ids;
  /// Set if the file's weights cannot be read, for whoever needs them to throw.
  std::optional<Error> weights_error;
};

/// Reads an edge list, an adjacency list or a Matrix Market file. "-" is standard input. Throws
/// ErrorKind::input, with the line, for a malformed one, and as soon as one of its arrays is known
/// to exceed `most_bytes`.
Graph read_graph(const std::string& path, Neighbors neighbors, std::uint64_t most_bytes,
                 const ReadContext& context, FirstRow first_row = FirstRow::detect,
                 Scalar weight_type = Scalar::f32);

}  // namespace clyoke::io
