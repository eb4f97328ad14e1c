#pragma once

#include <string>

#include "analyze/trial.h"

// How each mistake is put to the user.
namespace clyoke::analyze {

inline constexpr const char* rounding_advice =
    "If that is only rounding, allow it with --rtol or --atol.";

Finding failed_check_finding(const Workload& workload, const exec::AccessFault& fault);

Finding stray_write_finding(const Workload& workload, const StrayWrite& write);

/// `gap` counts the values that were never written.
Finding unwritten_finding(const Workload& workload, const Answer& answer, const Difference& gap);

/// For an answer that changes with the poison in `spot`, or in several if it is empty.
Finding stray_read_finding(const Workload& workload, const Answer& answer,
                           const Difference& difference, const std::optional<Spot>& spot);

/// One of two ways to run a sample, and what it gave.
struct Side {
  const Answers& answers;
  /// Follows a value, as in "3 on 0:1".
  std::string how;
};

Finding disagreement(std::string kind, const Side& one, const Side& other,
                     const Difference& difference, std::string advice);

}  // namespace clyoke::analyze
