#pragma once

#include <string>

#include "clyoke/job.h"

namespace clyoke::cli {

/// The answer to `clyoke run JOB --help`. `typed` is JOB as the user gave it.
std::string job_help(const JobDescription& job, const std::string& typed);

}  // namespace clyoke::cli
