#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "clyoke/device_info.h"
#include "clyoke/run_options.h"

namespace clyoke {

/// Where a job's kernels touch one of its buffers.
struct BufferPattern {
  std::string buffer;
  /// Such as "reads i-100 to i+99".
  std::string text;
};

/// Two floats agree if they differ by at most `absolute` plus `relative` times the larger.
struct Tolerance {
  /// By default 1e-4 for float, 1e-9 for double and 1e-2 for half.
  std::optional<double> relative;
  /// By default `relative` times the median size of the output's values other than 0.
  std::optional<double> absolute;
};

/// Told of each kernel just before it runs, so that a caller can say which one crashed.
using OnLaunch = std::function<void(const DeviceInfo& device, const std::string& kernel)>;

struct CheckOptions {
  Tolerance tolerance;
  /// Files of known answers, named as outputs are.
  std::vector<Output> expected;
  /// How many records to run, or steps of a resident job.
  std::optional<std::uint64_t> sample;
  OnLaunch on_launch;
  /// Also fills the report's `rehearsals`.
  bool rehearses = false;
};

/// What a sample that is small enough for a simulator gave on one device.
struct Rehearsal {
  /// What findings call the device.
  std::string device;
  DeviceType type = DeviceType::cpu;
  /// In a form that only `Analyzer::compare` reads.
  std::string values;
};

/// A mistake that `check` found.
struct Finding {
  /// One of the words that docs/check.md lists, such as "unwritten".
  std::string kind;
  std::string message;
  /// The usual cause and its cure.
  std::string advice;
  /// The buffer and the first record, where the mistake has them.
  std::string buffer;
  std::optional<std::uint64_t> record;
  /// The ids of the devices that showed it.
  std::vector<std::string> devices;
};

struct CheckReport {
  /// The size of the sample, in records or steps.
  std::uint64_t sample = 0;
  bool is_resident = false;
  /// Those that ran it, or tried to.
  std::vector<DeviceInfo> devices;
  std::vector<BufferPattern> patterns;
  std::vector<Finding> findings;
  /// What could not be checked, and why.
  std::vector<std::string> notes;
  /// Of the devices that showed no mistake.
  std::vector<Rehearsal> rehearsals;
};

/// Tuning values by name, or "local" for the work-group size, where 0 is clyoke's own choice.
using TuningValues = std::vector<std::pair<std::string, std::int64_t>>;

/// One setting that `tune` tried.
struct Candidate {
  TuningValues values;
  /// The kernels' time for the sample. Empty if it was dropped.
  std::optional<double> seconds;
  std::string why_dropped;
};

struct DeviceTuning {
  DeviceInfo device;
  /// The size of the sample, in records or steps.
  std::uint64_t sample = 0;
  /// In the order they were tried. The first is the job's default, or the nearest allowed.
  std::vector<Candidate> candidates;
  /// An index into them. Empty if there was nothing to tune, or nothing worked.
  std::optional<std::size_t> winner;
  /// The budget did not cut the search short.
  bool is_complete = false;
  /// The file that `run` will find the winner in, or empty if it could not be kept.
  std::string kept_in;
  std::vector<std::string> notes;
  double wall_s = 0;
};

struct TuneOptions {
  /// For all the devices together, in seconds.
  std::optional<double> budget = 30;
  /// Tries every combination, rather than moving from the defaults towards faster ones.
  bool is_exhaustive = false;
  Tolerance tolerance;
  /// How many records to time, or steps of a resident job.
  std::optional<std::uint64_t> sample;
  OnLaunch on_launch;
  /// Told of each setting before it runs, and of each candidate once it has joined the device's
  /// list.
  std::function<void(const TuningValues&)> on_attempt;
  std::function<void(const DeviceTuning&)> on_candidate;
};

struct TuneReport {
  bool is_resident = false;
  std::vector<DeviceTuning> devices;
};

}  // namespace clyoke
