#include "exec/split/ownership.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

namespace clyoke::exec::split {
namespace {

class Divider {
 public:
  Divider(const LoopModel& model, std::span<const double> shares)
      : model_(model), shares_(shares), slabs_(shares.size()) {
    for (Ownership& slab : slabs_) slab.ids.resize(model.forms.size());
  }

  std::vector<Ownership> run() {
    std::vector<std::size_t> left(model_.forms.size());
    std::iota(left.begin(), left.end(), 0);
    std::ranges::stable_sort(left, {}, [&](std::size_t i) { return -model_.forms[i].items(); });
    while (!left.empty()) {
      auto next =
          std::ranges::find_if(left, [&](std::size_t i) { return anchor_of(i).has_value(); });
      if (next == left.end()) {
        next = left.begin();
        cut_in_shares(*next);
      } else {
        follow(*next, anchor_of(*next).value());
      }
      for (Ownership& slab : slabs_) {
        for (const auto& [part, bytes] : model_.forms[*next].reach->touches(slab.ids[*next]).writes)
          for (const Range& range : bytes) claim(slab, part, range);
      }
      left.erase(next);
    }
    for (const auto& [part, buffer] : model_.buffers) claim_gaps(part, buffer);
    return std::move(slabs_);
  }

 private:
  /// The largest buffer that the form goes through, and that has owners there.
  std::optional<job::BufferPart> anchor_of(std::size_t form) const {
    Reach& reach = *model_.forms[form].reach;
    Region touched = reach.touches(Range{0, reach.ids()}).all();
    for (std::size_t i = 0; i < reach.accesses().size(); ++i) {
      if (reach.is_wide(i)) touched.erase(reach.accesses()[i].target);
    }
    std::optional<job::BufferPart> anchor;
    std::uint64_t most = 0;
    for (const auto& [part, bytes] : touched) {
      const std::uint64_t owned = (bytes & claimed_.of(part)).count();
      if (owned <= most || 2 * owned < bytes.count()) continue;
      most = owned;
      anchor = part;
    }
    return anchor;
  }

  void cut_in_shares(std::size_t form) {
    const Reach& reach = *model_.forms[form].reach;
    const std::uint64_t units = reach.units();
    std::uint64_t begin = 0;
    double sum = 0;
    for (std::size_t slab = 0; slab < slabs_.size(); ++slab) {
      sum += shares_[slab];
      // Each gets a unit, as far as there are any.
      const std::uint64_t later = slabs_.size() - 1 - slab;
      const auto fair = static_cast<std::uint64_t>(std::llround(sum * static_cast<double>(units)));
      const std::uint64_t end =
          std::max(std::min(later == 0 ? units : fair, units - std::min(later, units)), begin + 1);
      slabs_[slab].ids[form].add({begin * reach.unit(), std::min(end * reach.unit(), reach.ids())});
      begin = end;
    }
  }

  void follow(std::size_t form, const job::BufferPart& anchor) {
    Reach& reach = *model_.forms[form].reach;
    std::size_t owner = 0;
    reach.visit([&](Range ids, const Touches& touched) {
      const RangeSet& written = touched.writes.of(anchor);
      const RangeSet& bytes = written.empty() ? touched.reads.of(anchor) : written;
      std::vector<std::uint64_t> owned;
      owned.reserve(slabs_.size());
      for (const Ownership& slab : slabs_) owned.push_back((bytes & slab.bytes.of(anchor)).count());
      const auto owners = std::ranges::count_if(owned, [](std::uint64_t it) { return it > 0; });
      if (owners > 1 && !reach.is_leaf(ids)) return true;
      if (owners > 0) owner = std::ranges::max_element(owned) - owned.begin();
      slabs_[owner].ids[form].add(ids);
      return false;
    });
  }

  /// Gives the slab whatever elements in that range have no owner yet.
  void claim(Ownership& slab, const job::BufferPart& part, Range range) {
    const LoopModel::Buffer& buffer = model_.buffers.at(part);
    if (!buffer.changes || buffer.reduction) return;
    const std::uint64_t size = buffer.element_bytes;
    const RangeSet free =
        RangeSet({range.begin / size * size, (range.end + size - 1) / size * size}) -
        claimed_.of(part);
    for (const std::size_t member : model_.family_of(part.buffer)) {
      slab.bytes[{member}] += free;
      claimed_[{member}] += free;
    }
  }

  /// Bytes that no kernel writes, such as a fixed boundary, go with their neighbours.
  void claim_gaps(const job::BufferPart& part, const LoopModel::Buffer& buffer) {
    for (const Range& gap : RangeSet({0, buffer.bytes}) - claimed_.of(part)) {
      const RangeSet beside = gap.begin > 0 ? Range{gap.begin - 1, gap.end} : Range{0, gap.end + 1};
      const auto neighbour = std::ranges::find_if(
          slabs_, [&](const Ownership& slab) { return !(beside & slab.bytes.of(part)).empty(); });
      claim(neighbour != slabs_.end() ? *neighbour : slabs_.front(), part, gap);
    }
  }

  const LoopModel& model_;
  std::span<const double> shares_;
  std::vector<Ownership> slabs_;
  Region claimed_;
};

}  // namespace

std::vector<Ownership> divide(const LoopModel& model, std::span<const double> shares) {
  return Divider(model, shares).run();
}

}  // namespace clyoke::exec::split
