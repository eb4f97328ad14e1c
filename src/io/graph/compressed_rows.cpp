#include "io/graph/compressed_rows.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <type_traits>
#include <utility>

namespace clyoke::io {
namespace {

/// Few enough that a core can write to all of them from its cache.
constexpr std::size_t most_bands = 512;

/// Of a Graph or an EdgePiece.
template <class Weight>
auto& weights_of(auto& holder) {
  if constexpr (std::is_same_v<Weight, float>) {
    return holder.weights;
  } else {
    return holder.wide_weights;
  }
}

/// A counting sort in two parallel passes: each piece dispatches its edges to bands of consecutive
/// rows, and each band then sorts its own. No two threads write to the same place.
template <class Weight>
class RowBuilder {
 public:
  RowBuilder(Neighbors neighbors, Symmetry symmetry, Graph& graph)
      : graph_(graph),
        lists_sources_(neighbors == Neighbors::sources),
        is_mirrored_(neighbors == Neighbors::both || symmetry != Symmetry::general),
        is_skew_(symmetry == Symmetry::skew),
        band_bits_(static_cast<int>(std::bit_width(graph.ids.size() / most_bands))),
        bands_((graph.ids.size() >> band_bits_) + 1) {}

  void build(std::vector<EdgePiece> pieces, const ReadContext& context) {
    std::vector<std::vector<std::uint32_t>> places(pieces.size());
    context.for_each(pieces.size(),
                     [&](std::size_t index) { places[index] = count_by_band(pieces[index]); });
    const std::uint32_t entries = turn_counts_into_places(places);

    graph_.offsets.resize(graph_.ids.size() + 1);
    graph_.neighbors.resize(entries);
    if (std::ranges::any_of(
            pieces, [](const EdgePiece& piece) { return !weights_of<Weight>(piece).empty(); })) {
      weights_.resize(entries);
    }
    rows_ = std::make_unique_for_overwrite<std::uint32_t[]>(entries);
    context.for_each(pieces.size(), [&](std::size_t index) {
      dispatch(std::exchange(pieces[index], {}), places[index]);
    });
    context.for_each(bands_, [&](std::size_t band) {
      weights_.empty() ? sort_band<std::uint32_t>(band) : sort_band<WeightedKey>(band);
    });
    graph_.offsets.back() = entries;
  }

 private:
  static constexpr int weight_bits = 8 * sizeof(Weight);
  using Bits = std::conditional_t<weight_bits == 32, std::uint32_t, std::uint64_t>;
  using WeightedKey = std::conditional_t<weight_bits == 32, std::uint64_t, __uint128_t>;

  /// Calls `visit` with the row, the neighbour and the weight of each entry that a piece gives.
  template <class Visit>
  void visit_entries(const EdgePiece& piece, const Visit& visit) const {
    const std::vector<Weight>& weights = weights_of<Weight>(piece);
    for (std::size_t edge = 0; edge < piece.edges(); ++edge) {
      const std::uint32_t row = piece.ends[2 * edge + lists_sources_];
      const std::uint32_t neighbor = piece.ends[2 * edge + !lists_sources_];
      const Weight weight = weights.empty() ? 1 : weights[edge];
      visit(row, neighbor, weight);
      if (is_mirrored_ && row != neighbor) visit(neighbor, row, is_skew_ ? -weight : weight);
    }
  }

  std::vector<std::uint32_t> count_by_band(const EdgePiece& piece) const {
    std::vector<std::uint32_t> counts(bands_);
    visit_entries(piece,
                  [&](std::uint32_t row, std::uint32_t, Weight) { ++counts[row >> band_bits_]; });
    return counts;
  }

  std::uint32_t turn_counts_into_places(std::vector<std::vector<std::uint32_t>>& counts) {
    std::uint32_t total = 0;
    for (std::size_t band = 0; band < bands_; ++band) {
      band_starts_.push_back(total);
      for (std::vector<std::uint32_t>& piece : counts) total += std::exchange(piece[band], total);
    }
    band_starts_.push_back(total);
    return total;
  }

  void dispatch(const EdgePiece& piece, std::vector<std::uint32_t>& places) {
    visit_entries(piece, [&](std::uint32_t row, std::uint32_t neighbor, Weight weight) {
      const std::uint32_t place = places[row >> band_bits_]++;
      rows_[place] = row;
      graph_.neighbors[place] = neighbor;
      if (!weights_.empty()) weights_[place] = weight;
    });
  }

  /// A weighted key carries the weight below the neighbour, which also orders repeated edges.
  template <class Key>
  void sort_band(std::size_t band) {
    constexpr bool has_weights = std::is_same_v<Key, WeightedKey>;
    const std::uint32_t begin = band_starts_[band];
    const std::uint32_t end = band_starts_[band + 1];
    const std::size_t first_row = band << band_bits_;
    std::vector<std::uint32_t> next(
        std::min(std::size_t{1} << band_bits_, graph_.ids.size() - first_row));
    for (std::uint32_t at = begin; at < end; ++at) ++next[rows_[at] - first_row];
    std::uint32_t total = 0;
    for (std::size_t row = 0; row < next.size(); ++row) {
      graph_.offsets[first_row + row] = begin + total;
      total += std::exchange(next[row], total);
    }

    std::vector<Key> keys(total);
    for (std::uint32_t at = begin; at < end; ++at) {
      Key key = graph_.neighbors[at];
      if constexpr (has_weights) key = key << weight_bits | std::bit_cast<Bits>(weights_[at]);
      keys[next[rows_[at] - first_row]++] = key;
    }
    auto row_begin = keys.begin();
    for (const std::uint32_t row_end : next) {
      std::sort(row_begin, keys.begin() + row_end);
      row_begin = keys.begin() + row_end;
    }
    for (std::uint32_t at = begin; at < end; ++at) {
      Key key = keys[at - begin];
      if constexpr (has_weights) {
        weights_[at] = std::bit_cast<Weight>(static_cast<Bits>(key));
        key >>= weight_bits;
      }
      graph_.neighbors[at] = static_cast<std::uint32_t>(key);
    }
  }

  Graph& graph_;
  std::vector<Weight>& weights_ = weights_of<Weight>(graph_);
  const bool lists_sources_;
  const bool is_mirrored_;
  const bool is_skew_;
  const int band_bits_;
  const std::size_t bands_;
  std::vector<std::uint32_t> band_starts_;
  /// Each entry's row, while the entries are in order of band only.
  std::unique_ptr<std::uint32_t[]> rows_;
};

}  // namespace

void build_rows(std::vector<EdgePiece> pieces, Neighbors neighbors, Symmetry symmetry, Graph& graph,
                const ReadContext& context) {
  if (std::ranges::any_of(pieces, [](const EdgePiece& it) { return !it.wide_weights.empty(); })) {
    RowBuilder<double>(neighbors, symmetry, graph).build(std::move(pieces), context);
  } else {
    RowBuilder<float>(neighbors, symmetry, graph).build(std::move(pieces), context);
  }
}

}  // namespace clyoke::io
