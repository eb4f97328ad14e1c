#include <algorithm>
#include <atomic>
#include <bit>
#include <iterator>
#include <limits>
#include <numeric>

#include "io/graph/compressed_rows.h"

namespace clyoke::io {
namespace {

using IdList = std::vector<std::uint64_t>;
using CheckCount = std::function<void(std::uint64_t)>;

template <class NumberOf>
void replace_ids(std::span<EdgePiece> pieces, const ReadContext& context,
                 const NumberOf& number_of) {
  context.for_each(pieces.size(), [&](std::size_t index) {
    EdgePiece& piece = pieces[index];
    for (std::size_t end = 0; end < piece.ends.size(); ++end) {
      piece.ends[end] = static_cast<std::uint32_t>(number_of(piece.id(end)));
    }
    piece.upper_halves = std::vector<std::uint32_t>();
  });
}

/// For ids that lie close together: a bit for each possible one.
IdList number_by_marking(std::span<EdgePiece> pieces, std::uint64_t least, std::uint64_t range,
                         const CheckCount& check_count, const ReadContext& context) {
  std::vector<std::uint64_t> marks(range / 64 + 1);
  context.for_each(pieces.size(), [&](std::size_t index) {
    const EdgePiece& piece = pieces[index];
    for (std::size_t end = 0; end < piece.ends.size(); ++end) {
      const std::uint64_t place = piece.id(end) - least;
      const std::uint64_t bit = std::uint64_t{1} << place % 64;
      const std::atomic_ref word(marks[place / 64]);
      // Looking first lets the cores share the cache lines of ids that recur.
      if ((word.load(std::memory_order_relaxed) & bit) == 0) {
        word.fetch_or(bit, std::memory_order_relaxed);
      }
    }
  });
  std::vector<std::uint32_t> marks_before(marks.size());
  std::uint64_t count = 0;
  for (std::size_t word = 0; word < marks.size(); ++word) {
    marks_before[word] = static_cast<std::uint32_t>(count);
    count += std::popcount(marks[word]);
  }
  check_count(count);

  replace_ids(pieces, context, [&](std::uint64_t id) {
    const std::uint64_t place = id - least;
    const std::uint64_t lower_bits = (std::uint64_t{1} << place % 64) - 1;
    return marks_before[place / 64] + std::popcount(marks[place / 64] & lower_bits);
  });
  IdList ids;
  ids.reserve(count);
  for (std::size_t word = 0; word < marks.size(); ++word) {
    for (std::uint64_t bits = marks[word]; bits != 0; bits &= bits - 1) {
      ids.push_back(least + 64 * word + std::countr_zero(bits));
    }
  }
  return ids;
}

IdList sort_distinct_ids(std::span<const EdgePiece> pieces, const ReadContext& context) {
  std::vector<IdList> lists(pieces.size());
  context.for_each(pieces.size(), [&](std::size_t index) {
    IdList ids(pieces[index].ends.size());
    for (std::size_t end = 0; end < ids.size(); ++end) ids[end] = pieces[index].id(end);
    std::ranges::sort(ids);
    lists[index].assign(ids.begin(), std::unique(ids.begin(), ids.end()));
  });
  while (lists.size() > 1) {
    const std::size_t kept = (lists.size() + 1) / 2;
    context.for_each(lists.size() - kept, [&](std::size_t index) {
      const IdList first = std::move(lists[index]);
      const IdList second = std::move(lists[kept + index]);
      IdList both;
      both.reserve(first.size() + second.size());
      std::ranges::set_union(first, second, std::back_inserter(both));
      lists[index] = std::move(both);
    });
    lists.resize(kept);
  }
  return std::move(lists[0]);
}

/// For ids that are far apart, such as hashes. Their leading bits narrow a binary search down.
IdList number_by_sorting(std::span<EdgePiece> pieces, std::uint64_t least, std::uint64_t range,
                         const CheckCount& check_count, const ReadContext& context) {
  IdList ids = sort_distinct_ids(pieces, context);
  check_count(ids.size());
  const int shift = std::min(63, static_cast<int>(std::bit_width(range / ids.size())));
  std::vector<std::uint32_t> starts((range >> shift) + 2);
  for (const std::uint64_t id : ids) ++starts[((id - least) >> shift) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  replace_ids(pieces, context, [&](std::uint64_t id) {
    const std::uint32_t* const start = &starts[(id - least) >> shift];
    return std::lower_bound(ids.begin() + start[0], ids.begin() + start[1], id) - ids.begin();
  });
  return ids;
}

}  // namespace

IdList number_vertices(std::span<EdgePiece> pieces, const CheckCount& check_count,
                       const ReadContext& context) {
  std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t greatest = 0;
  std::uint64_t edges = 0;
  for (const EdgePiece& piece : pieces) {
    least = std::min(least, piece.least_id);
    greatest = std::max(greatest, piece.greatest_id);
    edges += piece.edges();
  }
  if (edges == 0) return {};
  const std::uint64_t range = greatest - least;
  // The marks may take as much memory as the edges do.
  const auto number = range / 64 <= edges ? number_by_marking : number_by_sorting;
  return number(pieces, least, range, check_count, context);
}

IdList number_matrix_rows(std::span<EdgePiece> pieces, std::uint64_t vertices,
                          const ReadContext& context) {
  replace_ids(pieces, context, [](std::uint64_t id) { return id - 1; });
  IdList ids(vertices);
  std::iota(ids.begin(), ids.end(), 1);
  return ids;
}

}  // namespace clyoke::io
