#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/hash.h"
#include "compiler/source.h"

namespace clyoke::job {

/// Where a job's files lie: on disk, in memory, or under cl_kernels/ as embedded in the library.
class Folder {
 public:
  Folder();
  static Folder on_disk(std::filesystem::path path);
  static Folder embedded(std::string name);
  /// Takes the text of each file by its name.
  static Folder in_memory(std::map<std::string, std::string> files);

  /// A file on disk is read once, so that a job stays the same from run to run. An absolute path
  /// is on disk, wherever the folder is.
  std::optional<std::string> read(const std::string& name) const;
  /// The same for the compiler, which may also want one of clyoke's headers.
  std::optional<compiler::SourceFile> include(const compiler::FileName& name) const;
  /// What `include` has been asked for, found or not.
  std::vector<compiler::FileName> included() const;
  /// How messages and compiler logs call the file.
  std::string display_name(const std::string& name) const;
  /// The files of a folder that is not on disk, with those of its subfolders.
  std::vector<std::string> list() const;
  /// The .cl files that lie in the folder itself, or else its .cu files.
  std::vector<std::string> kernel_files() const;

  bool is_on_disk() const { return !is_embedded_ && !texts_; }
  /// The files on disk that a name with `{placeholders}` could stand for.
  std::vector<std::string> matching(const std::string& name) const;
  /// The paths on disk that `read` has tried, found or not.
  std::vector<std::filesystem::path> paths_tried() const;
  /// Of all the files that it has given, or can give without the disk.
  Hash hash() const;

 private:
  struct Remembered;

  std::filesystem::path path_;
  std::shared_ptr<Remembered> remembered_;
  bool is_embedded_ = false;
  std::shared_ptr<const std::map<std::string, std::string>> texts_;
  /// Of the files that are not on disk.
  Hash hash_;
};

}  // namespace clyoke::job
