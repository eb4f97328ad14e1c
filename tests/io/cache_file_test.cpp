#include "io/file/cache_file.h"

#include <doctest/doctest.h>

#include <chrono>

#include "support.h"

namespace clyoke::io {

TEST_CASE("a cache file gives back its text, and nothing once it is damaged or renamed") {
  const test::TempFolder folder;
  const CacheFile file(folder.path(), Key<int>::of(1));
  CHECK(!file.load());
  file.save("old");
  file.save("one\ntwo");
  CHECK(file.load().value_or("") == "one\ntwo");

  const std::string name = file.path().filename();
  const std::string whole = folder.read(name);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 1;
    for (const std::string& damaged : {changed, whole.substr(0, at)}) {
      folder.write(name, damaged);
      CHECK(!file.load());
    }
  }
  const CacheFile other(folder.path(), Key<int>::of(2));
  folder.write(other.path().filename(), whole);
  CHECK(!other.load());
}

TEST_CASE("a full cache evicts its oldest entries, and no other file") {
  const test::TempFolder folder;
  const auto entry = [&](int number) { return CacheFile(folder.path(), Key<int>::of(number)); };
  const auto backdate = [](const std::filesystem::path& file, int hours) {
    last_write_time(file, last_write_time(file) - std::chrono::hours(hours));
  };
  backdate(folder.write("notes", "mine"), 100);
  const CacheFile of_another_cache(folder.path() / "other", Key<int>::of(0));
  of_another_cache.save("kept");
  backdate(of_another_cache.path(), 100);
  for (int number = 0; number < 6; ++number) {
    entry(number).save("text", 3);
    backdate(entry(number).path(), 10 - number);
  }
  for (int number = 0; number < 6; ++number)
    CHECK(entry(number).load().has_value() == (number >= 3));
  CHECK(folder.read("notes") == "mine");
  CHECK(of_another_cache.load().has_value());
}

}  // namespace clyoke::io
