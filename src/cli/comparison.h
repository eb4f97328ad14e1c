#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clyoke/report.h"

namespace clyoke::cli {

/// One whole process of `clyoke run`.
struct TimedRun {
  /// By the clock of the process that waited for it.
  double total_s = 0;
  Report report;

  /// Records, or steps, a second from when the first device was ready.
  double rate() const;
};

/// A part of a run. Those after compiling overlap.
struct Phase {
  const char* key;
  const char* heading;
  double (*seconds)(const TimedRun&);
};

std::span<const Phase> phases();

/// The runs of one choice of devices.
struct Series {
  std::string name;
  /// The options that make the choice.
  std::vector<std::string> selection;
  /// From the fastest to the slowest. Empty if it failed.
  std::vector<TimedRun> runs;
  std::string failure;

  void add(TimedRun run);
  double median(const std::function<double(const TimedRun&)>& measure) const;
  const Report& typical() const { return runs[(runs.size() - 1) / 2].report; }
};

/// Each device alone, and last all of them together.
struct Comparison {
  std::vector<Series> series;

  /// The rate together over the sum of the rates alone.
  std::optional<double> efficiency() const;
  std::string text() const;
};

}  // namespace clyoke::cli
