#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/hash.h"

namespace clyoke::io {

/// One entry of a cache that outlasts the process. A cache is a folder with a file for
/// each key. A file begins with a checksum, since damage could turn one valid value into another,
/// and is replaced in one step, so processes may share the folder.
class CacheFile {
 public:
  /// One that is never found.
  CacheFile() = default;
  template <class Tag>
  CacheFile(const std::filesystem::path& folder, Key<Tag> key) : path_(folder / key.hash.hex()) {}

  const std::filesystem::path& path() const { return path_; }
  /// Nothing if the file is missing or damaged.
  std::optional<std::string> load() const;
  /// A new entry evicts those beyond `capacity` that were saved longest ago. Throws if the file
  /// cannot be written.
  void save(const std::string& text, std::size_t capacity = 1024) const;
  /// The same for what is only nice to keep.
  void try_to_save(const std::string& text) const;

 private:
  std::string with_checksum(const std::string& text) const;

  std::filesystem::path path_;
};

}  // namespace clyoke::io
