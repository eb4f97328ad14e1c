#pragma once

#include <filesystem>
#include <memory>

#include "exec/iterate/loop.h"
#include "exec/iterate/sweep.h"
#include "exec/journal/identity.h"
#include "job/plan.h"

namespace clyoke::exec {

/// The plans of a sweep's members. Any thread may load one.
class Members {
 public:
  /// Reads the first member's files, and checks every member's values and sizes as far as they are
  /// known, so that a mistake in the last is not found after hours. A device allows `most_bytes` in
  /// a buffer, and the run may be split among so many `slabs`.
  Members(std::shared_ptr<const job::Spec> spec, const RunOptions& options,
          std::uint64_t most_bytes, io::ReadContext context, std::size_t slabs = 1);

  const Sweep& sweep() const { return sweep_; }
  const job::Spec& spec() const { return *spec_; }
  /// Of the whole sweep.
  std::shared_ptr<const Identity> identity() const { return identity_; }
  /// With a `start`, the job is tuned as its checkpoint was.
  std::shared_ptr<const job::Plan> load(std::size_t member, const LoopStart* start = nullptr) const;
  /// What a message about that member begins with.
  std::string prefix(std::size_t member) const;

 private:
  job::Plan plan_of(std::size_t member) const;
  void check(const job::Plan& plan) const;

  std::shared_ptr<const job::Spec> spec_;
  Sweep sweep_;
  std::uint64_t most_bytes_;
  std::size_t slabs_;
  io::ReadContext context_;
  std::shared_ptr<Identity> identity_;
  std::shared_ptr<const job::Plan> first_;
};

/// What an earlier sweep, finished or stopped, has left in the sweep's folder. The two must never
/// mix, and nothing may be deleted that is not replaced, so this throws for a result that would
/// stay. If the sweep `is_resumed`, its members' folders are its own.
std::vector<std::filesystem::path> earlier_results(const Members& members,
                                                   const RunOptions& options, bool is_resumed);
/// Keeps those under other names until their successors are complete.
void set_aside(const std::vector<std::filesystem::path>& earlier);

}  // namespace clyoke::exec
