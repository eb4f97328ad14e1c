#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>

namespace clyoke {

/// Keeps the most recently used of some values that are slow to make and cheap to copy, such as
/// shared pointers. Values with equal keys must be interchangeable. Any thread may use it.
template <class Key, class Value>
class LruCache {
 public:
  explicit LruCache(std::size_t capacity = 32) : capacity_(capacity) {}

  /// An empty Value if there is none.
  Value find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(key);
    if (found == entries_.end()) return {};
    found->second.last_use = ++uses_;
    return found->second.value;
  }

  /// Keeps `value` unless the key has one already, and returns the one that is kept.
  Value keep(const Key& key, const Value& value) {
    // What is evicted goes after the lock, since destroying it may call a driver.
    typename decltype(entries_)::node_type evicted;
    const std::scoped_lock lock(mutex_);
    Entry& entry = entries_.try_emplace(key, Entry{value}).first->second;
    entry.last_use = ++uses_;
    if (entries_.size() > capacity_) {
      evicted = entries_.extract(std::ranges::min_element(
          entries_, {}, [](const auto& other) { return other.second.last_use; }));
    }
    return entry.value;
  }

 private:
  struct Entry {
    Value value;
    std::uint64_t last_use = 0;
  };

  const std::size_t capacity_;
  std::mutex mutex_;
  std::map<Key, Entry> entries_;
  std::uint64_t uses_ = 0;
};

}  // namespace clyoke
