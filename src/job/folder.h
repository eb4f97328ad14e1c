#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace clyoke::job {

/// Where a job's files lie: on disk, or under cl_kernels/ as embedded in the library.
class Folder {
 public:
  Folder() = default;
  static Folder on_disk(std::filesystem::path path);
  static Folder embedded(std::string name);

  std::optional<std::string> read(const std::string& name) const;
  /// How messages and compiler logs call the file.
  std::string display_name(const std::string& name) const;
  /// The files of an embedded folder, with those of its subfolders.
  std::vector<std::string> list() const;
  /// The .cl files that lie in the folder itself.
  std::vector<std::string> kernel_files() const;

 private:
  std::filesystem::path path_;
  bool is_embedded_ = false;
};

}  // namespace clyoke::job
