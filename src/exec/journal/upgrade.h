#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "clyoke/run_options.h"
#include "job/plan.h"

// What it takes to go on from the journals of release 0.1.
namespace clyoke::exec {

/// The checksum that a ready job's file has today, if it had `checksum` when it gave the same
/// results in an earlier release. Any other text is returned as it is.
std::string_view current_checksum(std::string_view checksum);

/// The part of this job that 0.1 got wrong, if any.
std::optional<std::string> wrong_in_first_release(const job::Plan& plan, const RunOptions& options);

}  // namespace clyoke::exec
