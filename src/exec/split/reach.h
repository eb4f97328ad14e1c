#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "exec/split/range_set.h"

namespace clyoke::exec::split {

/// What some work-items may read and write. It is never too little.
struct Touches {
  Region reads;
  Region writes;

  Region all() const { return Region(reads) += writes; }
  Touches& operator+=(const Touches& other);
};

/// Which bytes the ids of one launch touch, along the dimension in which it is sliced. Evaluating a
/// footprint is slow, so the ids form a binary tree whose nodes are evaluated once, and only where
/// a question needs them. A leaf is a **unit**, the fewest ids that are launched.
class Reach {
 public:
  struct Access {
    job::BufferPart target;
    std::uint64_t buffer_bytes = 0;
    bool reads = false;
    bool writes = false;
  };
  /// Gives the bytes of each access for a range of ids.
  using Evaluate = std::function<std::vector<Range>(Range)>;
  /// Gets a node, and returns whether to visit its halves, if it has any.
  using Visitor = std::function<bool(Range ids, const Touches&)>;

  Reach(std::vector<Access> accesses, std::uint64_t ids, std::uint64_t unit, Evaluate evaluate);

  std::uint64_t ids() const { return ids_; }
  std::uint64_t unit() const { return unit_; }
  std::uint64_t units() const { return (ids_ + unit_ - 1) / unit_; }
  bool is_leaf(Range ids) const { return ids.size() <= unit_; }

  const std::vector<Access>& accesses() const { return accesses_; }
  /// Whether, by that access, a typical unit may touch most of the buffer.
  bool is_wide(std::size_t access) const;
  /// Leaves a buffer out of all answers. Call it before any question.
  void ignore(const job::BufferPart& buffer);

  /// In the order of the ids.
  void visit(const Visitor& visitor) { visit({0, ids_}, visitor); }
  Touches touches(const RangeSet& ids);
  /// Holds every unit that may write some of `region`.
  RangeSet writers_of(const Region& region);

 private:
  void visit(Range ids, const Visitor& visitor);
  std::uint64_t middle_of(Range ids) const;
  const Touches& node(Range ids);
  bool is_loose(Range ids, const std::vector<Range>& bytes) const;

  std::vector<Access> accesses_;
  std::uint64_t ids_;
  std::uint64_t unit_;
  Evaluate evaluate_;
  /// For the middle unit.
  std::vector<Range> typical_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Touches> nodes_;
  std::uint64_t refinements_ = 0;
};

}  // namespace clyoke::exec::split
