#include "exec/split/range_set.h"

#include <algorithm>
#include <functional>

namespace clyoke::exec::split {

std::uint64_t RangeSet::count() const {
  std::uint64_t sum = 0;
  for (const Range& range : ranges_) sum += range.size();
  return sum;
}

Range RangeSet::hull() const {
  return empty() ? Range{} : Range{ranges_.front().begin, ranges_.back().end};
}

void RangeSet::add(Range range) {
  if (range.begin >= range.end) return;
  const auto first = std::ranges::lower_bound(ranges_, range.begin, std::less(), &Range::end);
  auto last = first;
  for (; last != ranges_.end() && last->begin <= range.end; ++last)
    range = {std::min(range.begin, last->begin), std::max(range.end, last->end)};
  ranges_.insert(ranges_.erase(first, last), range);
}

RangeSet& RangeSet::operator+=(const RangeSet& other) {
  for (const Range& range : other) add(range);
  return *this;
}

RangeSet RangeSet::operator-(const RangeSet& other) const {
  RangeSet rest;
  for (Range range : ranges_) {
    for (const Range& hole : other) {
      if (hole.end <= range.begin || hole.begin >= range.end) continue;
      rest.add({range.begin, hole.begin});
      range.begin = hole.end;
    }
    rest.add(range);
  }
  return rest;
}

const RangeSet& Region::of(const job::BufferPart& part) const {
  static const RangeSet nothing;
  const auto found = find(part);
  return found != end() ? found->second : nothing;
}

bool Region::meets(const Region& other) const {
  return std::ranges::any_of(other,
                             [this](auto& it) { return !(it.second & of(it.first)).empty(); });
}

bool Region::covers(const Region& other) const {
  return std::ranges::all_of(other,
                             [this](auto& it) { return (it.second - of(it.first)).empty(); });
}

Region& Region::operator+=(const Region& other) {
  for (const auto& [part, bytes] : other) (*this)[part] += bytes;
  return *this;
}

}  // namespace clyoke::exec::split
