#pragma once

#include <deque>
#include <string>

#include "clyoke/report.h"

namespace clyoke::cli {

/// A bar on standard error, which must be a terminal, with each device's rate and the time left.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  /// Wipes the bar.
  ~ProgressBar();

  void draw(const Progress& progress);

 private:
  /// The last few seconds, over which rates are taken.
  std::deque<Progress> recent_;
};

/// What each device did, or why it did nothing.
std::string summary_of(const Report& report);

/// The device's part, from 0 to 1, of the records that the run did.
double share_of(const DeviceReport& device, const Report& report);

}  // namespace clyoke::cli
