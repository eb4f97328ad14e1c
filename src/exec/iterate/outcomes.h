#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "exec/execute.h"
#include "exec/iterate/members.h"
#include "exec/output/outputs.h"

namespace clyoke::exec {

/// How a member ended.
struct MemberOutcome {
  std::uint64_t steps = 0;
  double stepping_s = 0;
  bool failed_to_converge = false;
  /// What `until` last saw.
  std::string last_test;
  std::vector<std::string> warnings;
  /// Those of its files that may not be on the disk yet.
  std::vector<std::filesystem::path> files;
  bool had_checkpoint = false;
};

/// The members that have finished. For a sweep, it writes their list and keeps them in its journal.
class Outcomes {
 public:
  /// With `options.resume`, it starts with those that the stopped run finished.
  Outcomes(const Members& members, const RunContext& run);
  /// A sweep that stops early saves how far it has come.
  ~Outcomes();

  std::size_t count() const { return count_; }
  bool has(std::size_t member) const { return is_finished_[member]; }

  /// Call it before a member writes anything.
  void begin();
  void add(std::size_t member, const MemberOutcome& outcome);
  /// Saves a checkpoint if one is due.
  void keep_journal();
  void conclude();

 private:
  void restore_from(const io::Checkpoint& checkpoint);
  void record(std::size_t member, const MemberOutcome& outcome);
  void save();

  const Members& members_;
  Monitor& monitor_;
  NewFolders folders_;
  std::shared_ptr<io::OutputFile> list_;
  std::optional<Journal> journal_;
  std::vector<std::filesystem::path> earlier_;
  io::Checkpoint checkpoint_;
  bool has_unsaved_members_ = false;
  std::vector<bool> is_finished_;
  std::size_t count_ = 0;
  /// The steps and the last test of those that did not converge.
  std::map<std::size_t, std::pair<std::uint64_t, std::string>> unconverged_;
};

}  // namespace clyoke::exec
