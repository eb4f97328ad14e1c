#pragma once

#include <string>

#include "clyoke/report.h"

namespace clyoke::cli {

/// The report's timeline in the Trace Event format, with a process for the host and each device.
std::string trace_of(const Report& report);

}  // namespace clyoke::cli
