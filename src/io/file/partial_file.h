#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"

namespace clyoke::io {

/// An output until it is complete: NAME.clyoke-partial, perhaps with NAME.clyoke-journal to say how
/// much of it is sound. It is locked, so only one run writes NAME. What a stopped run left is not
/// touched until `start_afresh` or `go_on_from`. Any thread may call the const members.
class PartialFile {
 public:
  static constexpr const char* suffix = ".clyoke-partial";

  /// `name` is what messages call it. Throws ErrorKind::arguments, and the others
  /// ErrorKind::output.
  PartialFile(std::filesystem::path target, std::string name);
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  /// Removes the file, unless it has been published or has a journal.
  ~PartialFile();

  /// Removes the names of the partial files and journals in a folder. A frozen process that holds
  /// one then locks nobody out, and can no longer publish it.
  static void disown_all_in(const std::filesystem::path& folder);

  int descriptor() const { return file_.get(); }
  const std::filesystem::path& target() const { return target_; }
  std::filesystem::path path() const { return stem_ + suffix; }
  std::filesystem::path journal_path() const { return stem_ + ".clyoke-journal"; }
  /// What it held when it was opened.
  std::uint64_t found_size() const { return found_size_; }

  /// Discards a stopped run's bytes and journal. Does nothing after either of these two.
  void start_afresh();
  void go_on_from(std::uint64_t size);

  /// Returns when those bytes are on the disk, without waiting for any written after them.
  void flush(std::uint64_t begin, std::uint64_t end) const;
  void flush_all() const;
  /// Puts a journal of these pieces in place of the last, durably and in one step.
  void replace_journal(const std::vector<std::string_view>& pieces) const;

  /// Renames it to its target, and removes the journal. If a new file cannot stand in for the old,
  /// because of its owner, its other names, a mount or its folder, the bytes are copied into that.
  void publish();

 private:
  void open_and_lock(mode_t mode);
  void copy_into_target();
  /// Whether `path` still leads to the open file.
  bool has_its_name() const;
  std::filesystem::path draft_path() const { return stem_ + ".clyoke-draft"; }
  [[noreturn]] void fail() const;

  std::filesystem::path target_;
  std::string name_;
  std::string stem_;
  Descriptor file_;
  std::uint64_t found_size_ = 0;
  bool has_started_ = false;
  bool is_only_copy_ = false;
};

/// Where an old file may be set aside. Its successor takes its attributes, and then removes it.
std::filesystem::path earlier_path(const std::filesystem::path& target);

/// Returns when a file's content, or a folder's names, are on the disk.
void flush_path(const std::filesystem::path& path);

std::string cannot_write(const std::string& name, int error_number);

}  // namespace clyoke::io
