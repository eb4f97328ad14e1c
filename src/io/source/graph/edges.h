#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/source/graph/layout.h"

namespace clyoke::io {

/// The edges in one piece of a file.
struct EdgePiece {
  std::size_t edges() const { return ends.size() / 2; }

  std::uint64_t id(std::size_t end) const {
    return ends[end] | (upper_halves.empty() ? 0 : std::uint64_t{upper_halves[end]} << 32);
  }

  /// Source and target in turn: the lower halves of their ids, until vertex numbers replace them.
  std::vector<std::uint32_t> ends;
  /// Empty if every id fits 32 bits.
  std::vector<std::uint32_t> upper_halves;
  std::vector<float> weights;
  std::uint64_t least_id = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t greatest_id = 0;
  std::uint64_t self_loops = 0;

  /// The lines that were read without a problem.
  std::uint64_t lines = 0;
  /// Why the next line cannot be read, if that ended the parsing.
  std::string problem;
  /// The first lines, counted from 0, with a matrix's entry on either side of the diagonal.
  std::optional<std::uint64_t> first_above;
  std::optional<std::uint64_t> first_below;
};

/// `text` holds whole lines, each with its line feed.
EdgePiece parse_edges(std::string_view text, const GraphLayout& layout);

}  // namespace clyoke::io
