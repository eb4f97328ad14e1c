#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "job/binding.h"
#include "schedule/types.h"

namespace clyoke::exec::split {

using schedule::Range;

/// A set of bytes or ids, as ranges in order that neither overlap nor touch.
class RangeSet {
 public:
  RangeSet() = default;
  RangeSet(Range range) { add(range); }

  auto begin() const { return ranges_.begin(); }
  auto end() const { return ranges_.end(); }
  bool empty() const { return ranges_.empty(); }
  std::uint64_t count() const;
  Range hull() const;

  void add(Range range);
  RangeSet& operator+=(const RangeSet& other);
  RangeSet operator-(const RangeSet& other) const;
  RangeSet operator&(const RangeSet& other) const { return *this - (*this - other); }

 private:
  std::vector<Range> ranges_;
};

/// Some bytes of some buffers.
class Region : public std::map<job::BufferPart, RangeSet> {
 public:
  const RangeSet& of(const job::BufferPart& part) const;
  bool meets(const Region& other) const;
  bool covers(const Region& other) const;
  Region& operator+=(const Region& other);
};

}  // namespace clyoke::exec::split
