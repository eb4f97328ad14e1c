#include "base/lru_cache.h"

#include <doctest/doctest.h>

#include <map>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "base/hash.h"

namespace clyoke {

TEST_CASE("the cache keeps what a list in order of use would") {
  constexpr std::size_t capacity = 5;
  LruCache<int, int> cache(capacity);
  std::vector<std::pair<int, int>> by_use;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  for (int value = 1; value < 2000; ++value) {
    const int key = static_cast<int>(random() % 9);
    int expected = 0;
    std::erase_if(by_use, [&](const auto& entry) {
      if (entry.first == key) expected = entry.second;
      return entry.first == key;
    });
    const bool keeps = random() % 2 == 0;
    if (keeps && expected == 0) expected = value;
    REQUIRE((keeps ? cache.keep(key, value) : cache.find(key)) == expected);
    if (expected != 0) by_use.emplace_back(key, expected);
    if (by_use.size() > capacity) by_use.erase(by_use.begin());
  }
}

TEST_CASE("an evicted value is destroyed outside the cache's lock") {
  LruCache<int, std::shared_ptr<void>> cache(1);
  bool saw_successor = false;
  cache.keep(1, {nullptr, [&](void*) { saw_successor = cache.find(2) != nullptr; }});
  cache.keep(2, std::make_shared<int>());
  CHECK(saw_successor);
}

TEST_CASE("a hash depends on the content, order and bounds of its values") {
  using Words = std::vector<std::string>;
  using Either = std::variant<std::int64_t, std::uint64_t>;
  const std::vector<Hash> hashes = {Hash(),
                                    Hash().add(""),
                                    Hash().add("", ""),
                                    Hash().add("a", "bc"),
                                    Hash().add("ab", "c"),
                                    Hash().add("bc", "a"),
                                    Hash().add(Words{"a"}, Words{"b"}),
                                    Hash().add(Words{"a", "b"}, Words{}),
                                    Hash().add(Either(std::int64_t{1})),
                                    Hash().add(Either(std::uint64_t{1})),
                                    Hash().add(std::map<std::string, int>{{"a", 1}}),
                                    Hash().add(std::map<std::string, int>{{"a", 2}}),
                                    Hash().add(0.0),
                                    Hash().add(-0.0)};
  CHECK(std::set(hashes.begin(), hashes.end()).size() == hashes.size());
  CHECK((Key<int>::of(std::string("a"), 1) == Key<int>{Hash().add("a").add(1)}));
}

}  // namespace clyoke
