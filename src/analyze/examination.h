#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "analyze/findings.h"

namespace clyoke::analyze {

/// A CPU would run a small sample in groups of 1, and so never round a range up as a GPU does.
inline constexpr std::uint64_t awkward_group = 64;

/// The same records in as few chunks as may be, and in chunks of awkward sizes.
struct Chunkings {
  Sample plain;
  Sample uneven;
};

Chunkings cut_two_ways(Workload& workload, std::uint64_t size, const ChunkRules& rules);

/// Looks for the mistakes that one device can show on its own.
class Examination {
 public:
  Examination(const Workload& workload, std::shared_ptr<device::Device> device,
              const Chunkings& samples, const CheckOptions& options);

  /// Returns the answers in plain chunks. What was found stands even if it throws.
  Answers carry_out();

  const std::vector<Finding>& findings() const { return findings_; }
  std::uint64_t steps_done() const { return steps_done_; }

 private:
  Answers run(const Sample& sample, Conditions conditions);
  Answers run_uneven(const Poison& poison, bool poisons_every_output = false);
  /// `low` and `high` had every output poisoned, and `usual` those that a run leaves as they are.
  void find_unwritten(const Answers& low, const Answers& high, const Answers& usual);
  void explain(const Answers& low, const Answers& high);
  void compare_chunkings(const Answers& plain, const Answers& uneven);

  const Workload& workload_;
  std::shared_ptr<device::Device> device_;
  const Chunkings& samples_;
  const CheckOptions& options_;

  std::vector<Finding> findings_;
  std::vector<Spot> spots_;
  std::vector<Spot> overrun_spots_;
  /// Answers, by index, with gaps, and those that differ with the poison or from run to run.
  std::set<std::size_t> unwritten_;
  std::set<std::size_t> unsteady_;
  std::uint64_t steps_done_ = 0;
};

}  // namespace clyoke::analyze
