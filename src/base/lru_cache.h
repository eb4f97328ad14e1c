#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace clyoke {

/// Keeps the most recently used of some things that are slow to make. Any thread may use it.
template <class Thing>
class LruCache {
 public:
  /// Null if there is none.
  std::shared_ptr<Thing> find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(key);
    if (found == entries_.end()) return nullptr;
    found->second.last_use = ++uses_;
    return found->second.thing;
  }

  void keep(const std::string& key, std::shared_ptr<Thing> thing) {
    // What is pushed off goes after the lock, since destroying it may call a driver.
    std::shared_ptr<Thing> pushed_off;
    const std::scoped_lock lock(mutex_);
    pushed_off = std::exchange(entries_[key], {std::move(thing), ++uses_}).thing;
    if (entries_.size() <= most_entries) return;
    const auto oldest = std::ranges::min_element(
        entries_, {}, [](const auto& entry) { return entry.second.last_use; });
    pushed_off = entries_.extract(oldest).mapped().thing;
  }

 private:
  static constexpr std::size_t most_entries = 32;
  struct Entry {
    std::shared_ptr<Thing> thing;
    std::uint64_t last_use = 0;
  };

  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::uint64_t uses_ = 0;
};

}  // namespace clyoke
