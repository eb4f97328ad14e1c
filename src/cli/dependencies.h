#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "cli/run_files.h"

namespace clyoke::cli {

/// Makes the lines of a batch give what they would one after the other. A line waits for an earlier
/// one that writes what it reads, or reads what it writes. Lines are added in order, and wait only
/// for earlier ones, so none waits for ever. Any thread may call any member.
class Dependencies {
 public:
  /// The earlier lines that write a line's inputs, each with the name of such an input.
  using Writers = std::map<std::uint64_t, std::string>;

  struct Earlier {
    Writers writers;
    /// Those that read its outputs, or may make their folder.
    std::set<std::uint64_t> readers;
  };

  Writers writers_of(const FileIds& files) const;
  /// No later line may replace these.
  void protect(const FileIds& sources);
  /// Throws ErrorKind::arguments if the line would replace an earlier one's output, or a source.
  Earlier add(std::uint64_t line, const RunFiles& files);
  /// For a line that cannot run. Later lines will not take the old files for its results.
  void add_failed(std::uint64_t line, const FileIds& outputs);

  /// Throws ErrorKind::cancelled if one of the writers has failed.
  void wait_for(const Earlier& earlier);
  void finish(std::uint64_t line, bool has_succeeded);

 private:
  /// The latest line that has each file, found in a time that does not grow with the batch.
  class Index {
   public:
    void add(const FileIds& files, std::uint64_t line);
    /// 0 if none overlaps `file`.
    std::uint64_t find(const FileId& file) const;

   private:
    std::map<std::string, std::uint64_t> by_key_;
    std::map<std::string, std::uint64_t> by_family_;
  };

  mutable std::mutex mutex_;
  std::condition_variable finished_;
  Index sources_;
  Index outputs_;
  /// Those of lines that could not run, which any later line may still write.
  Index unwritten_;
  /// What the unfinished lines read.
  std::map<std::uint64_t, FileIds> unfinished_;
  std::set<std::uint64_t> failed_;
};

}  // namespace clyoke::cli
