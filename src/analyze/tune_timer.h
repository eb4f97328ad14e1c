#pragma once

#include <memory>
#include <optional>

#include "analyze/trial.h"

namespace clyoke::analyze {

/// Times settings of a job on one device. The first that works fixes the sample, and the answers
/// that all the others must give.
class SettingTimer {
 public:
  SettingTimer(Workload& workload, exec::LazyDevice& lazy, const TuneOptions& options)
      : workload_(workload), lazy_(lazy), options_(options) {}

  /// The shortest of a few runs, and of fewer if it is far behind `to_beat`. Throws an Error
  /// that says why, if the setting is of no use.
  double measure(const exec::Tuning& tuning, std::optional<double> to_beat);
  /// The same for a setting that has passed.
  double measure_again(const exec::Tuning& tuning);
  /// The same for another launch of a bare kernel, once the job's own has worked.
  double measure(const RunOptions& launch, std::optional<double> to_beat);

  std::uint64_t sample_size() const { return sample_.size; }
  /// These are known once a setting has worked.
  bool has_free_group() const { return has_free_group_; }
  bool is_repeatable() const { return is_repeatable_; }

 private:
  std::shared_ptr<device::Device> working_device();
  Conditions guarded(const exec::Tuning& tuning) const;
  Answers answers_of(Trial& trial) const;
  void adopt(Trial& trial, bool tunes_group);
  void choose_sample(Trial& trial, const ChunkRules& rules, std::uint64_t step);
  void compare(Trial& trial, const exec::Tuning& tuning) const;
  void compare(const Answers& answers) const;
  double shortest_time(Trial& trial, const Sample& sample, std::optional<double> to_beat) const;

  Workload& workload_;
  exec::LazyDevice& lazy_;
  const TuneOptions& options_;
  Sample sample_;
  std::optional<Answers> reference_;
  /// What the first setting needs the records of a chunk, and of the input, to be a multiple of.
  std::uint64_t required_multiple_ = 1;
  std::uint64_t length_multiple_ = 1;
  bool has_free_group_ = false;
  bool is_repeatable_ = true;
};

}  // namespace clyoke::analyze
