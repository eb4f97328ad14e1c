#pragma once

#include <string>
#include <vector>

#include "clyoke/analysis.h"

namespace clyoke::cli {

/// A finding for each mistake in Oclgrind's log. Those of one line of source have one message,
/// whichever work-item made them.
std::vector<Finding> oclgrind_findings(const std::string& log);

/// Why Oclgrind gave up on a kernel, or "".
std::string oclgrind_failure(const std::string& log);

}  // namespace clyoke::cli
