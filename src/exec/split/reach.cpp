#include "exec/split/reach.h"

#include <algorithm>

namespace clyoke::exec::split {
namespace {

constexpr std::uint64_t most_refinements = 256;
/// Of the largest buffer: looser bounds than this are not worth refining.
constexpr double negligible_part = 1.0 / 256;

}  // namespace

Touches& Touches::operator+=(const Touches& other) {
  reads += other.reads;
  writes += other.writes;
  return *this;
}

Reach::Reach(std::vector<Access> accesses, std::uint64_t ids, std::uint64_t unit, Evaluate evaluate)
    : accesses_(std::move(accesses)), ids_(ids), unit_(unit), evaluate_(std::move(evaluate)) {
  const std::uint64_t middle = units() / 2 * unit_;
  typical_ = evaluate_({middle, std::min(middle + unit_, ids_)});
}

bool Reach::is_wide(std::size_t access) const {
  const double most = units() >= 16 ? 0.5 : 0.9;
  return static_cast<double>(typical_[access].size()) >
         most * static_cast<double>(accesses_[access].buffer_bytes);
}

void Reach::ignore(const job::BufferPart& buffer) {
  for (Access& access : accesses_) {
    if (access.target == buffer) access.reads = access.writes = false;
  }
}

std::uint64_t Reach::middle_of(Range ids) const {
  if (is_leaf(ids)) return ids.begin + ids.size() / 2;
  return ids.begin + (ids.size() + unit_ - 1) / unit_ / 2 * unit_;
}

/// An index that wraps around, or takes another path for a few ids, has the whole buffer for its
/// bounds. The two halves then have closer ones.
bool Reach::is_loose(Range ids, const std::vector<Range>& bytes) const {
  const double part = static_cast<double>(ids.size()) / static_cast<double>(ids_);
  std::uint64_t largest = 0;
  for (const Access& access : accesses_) largest = std::max(largest, access.buffer_bytes);
  for (std::size_t i = 0; i < accesses_.size(); ++i) {
    const double expected = 1.125 * part * static_cast<double>(accesses_[i].buffer_bytes) +
                            2 * static_cast<double>(typical_[i].size()) +
                            negligible_part * static_cast<double>(largest);
    if (static_cast<double>(bytes[i].size()) > expected) return true;
  }
  return false;
}

const Touches& Reach::node(Range ids) {
  const std::pair key(ids.begin, ids.end);
  if (const auto found = nodes_.find(key); found != nodes_.end()) return found->second;
  const std::vector<Range> bytes = evaluate_(ids);
  Touches made;
  if (ids.size() > 1 && is_loose(ids, bytes) && ++refinements_ <= most_refinements) {
    made = node({ids.begin, middle_of(ids)});
    made += node({middle_of(ids), ids.end});
  } else {
    for (std::size_t i = 0; i < accesses_.size(); ++i) {
      if (accesses_[i].reads) made.reads[accesses_[i].target].add(bytes[i]);
      if (accesses_[i].writes) made.writes[accesses_[i].target].add(bytes[i]);
    }
  }
  return nodes_[key] = std::move(made);
}

void Reach::visit(Range ids, const Visitor& visitor) {
  if (!visitor(ids, node(ids)) || is_leaf(ids)) return;
  visit({ids.begin, middle_of(ids)}, visitor);
  visit({middle_of(ids), ids.end}, visitor);
}

Touches Reach::touches(const RangeSet& ids) {
  Touches all;
  visit([&](Range some, const Touches& touched) {
    const std::uint64_t wanted = (RangeSet(some) & ids).count();
    const bool is_taken = wanted == some.size() || (wanted > 0 && is_leaf(some));
    if (is_taken) all += touched;
    return wanted > 0 && !is_taken;
  });
  return all;
}

RangeSet Reach::writers_of(const Region& region) {
  RangeSet writers;
  visit([&](Range ids, const Touches& touched) {
    if (!region.meets(touched.writes)) return false;
    const bool is_taken = is_leaf(ids) || region.covers(touched.writes);
    if (is_taken) writers.add(ids);
    return !is_taken;
  });
  return writers;
}

}  // namespace clyoke::exec::split
