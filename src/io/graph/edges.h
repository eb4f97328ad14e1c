#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/graph/layout.h"

namespace clyoke::io {

/// The edges in one piece of a file.
struct EdgePiece {
  std::size_t edges() const { return ends.size() / 2; }

  std::uint64_t id(std::size_t end) const {
    return ends[end] | (upper_halves.empty() ? 0 : std::uint64_t{upper_halves[end]} << 32);
  }

  void add(std::uint64_t source, std::uint64_t target) {
    least_id = std::min({least_id, source, target});
    greatest_id = std::max({greatest_id, source, target});
    self_loops += source == target;
    if (greatest_id >> 32 != 0) {
      upper_halves.reserve(ends.capacity());
      upper_halves.resize(ends.size());
      upper_halves.push_back(static_cast<std::uint32_t>(source >> 32));
      upper_halves.push_back(static_cast<std::uint32_t>(target >> 32));
    }
    ends.push_back(static_cast<std::uint32_t>(source));
    ends.push_back(static_cast<std::uint32_t>(target));
  }

  /// Source and target in turn: the lower halves of their ids, until vertex numbers replace them.
  std::vector<std::uint32_t> ends;
  /// Empty if every id fits 32 bits.
  std::vector<std::uint32_t> upper_halves;
  /// One of these, by the layout's `weight_type`.
  std::vector<float> weights;
  std::vector<double> wide_weights;
  std::uint64_t least_id = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t greatest_id = 0;
  std::uint64_t self_loops = 0;
  /// The vertices that an adjacency list gives no targets.
  std::vector<std::uint64_t> lone_ids;
  /// The zeros of a dense matrix, which are no edges.
  std::uint64_t zeros = 0;

  /// The lines that were read without a problem.
  std::uint64_t lines = 0;
  /// Why the next line cannot be read, if that ended the parsing.
  std::string problem;
  /// The first weight that cannot be read, with its line counted from 0. No later one was tried.
  std::optional<LineProblem> weight_problem;
  /// The first lines, counted from 0, with a matrix's entry on either side of the diagonal.
  std::optional<std::uint64_t> first_above;
  std::optional<std::uint64_t> first_below;
};

/// `text` holds whole lines, each with its line feed.
EdgePiece parse_edges(std::string_view text, const GraphLayout& layout);

}  // namespace clyoke::io
