#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "compiler/bounds.h"

namespace clyoke::compiler {

/// Bounds a kernel's accesses for launch after launch, where `bounds_of` could take longer than the
/// launches do. It keeps the bounds of a set of launches that holds all those so far, and refines
/// only the ones that will not do. Any thread may use it.
class BoundsCache {
 public:
  /// Whether the caller needs no closer bounds than these for that access.
  using Suffices = std::function<bool(std::uint32_t access, const AccessBounds&)>;

  explicit BoundsCache(std::shared_ptr<const Footprint> footprint)
      : footprint_(std::move(footprint)) {}

  std::vector<AccessBounds> bounds(const LaunchValues& launch, const Suffices& suffices);

 private:
  struct Entry {
    LaunchValues launch;
    std::vector<AccessBounds> bounds;
    /// The accesses that refining would not help.
    std::vector<bool> is_final;
  };

  Entry& general_for(const LaunchValues& launch);
  Entry& entry_for(const LaunchValues& launch);

  std::shared_ptr<const Footprint> footprint_;
  std::mutex mutex_;
  std::optional<Entry> general_;
  /// Most chunks of arrays, and most runs of a library's caller, are like one just before.
  std::deque<Entry> recent_;
};

}  // namespace clyoke::compiler
