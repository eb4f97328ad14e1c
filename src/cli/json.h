#pragma once

#include <string>
#include <vector>

#include "cli/comparison.h"
#include "clyoke/analysis.h"
#include "clyoke/report.h"

namespace clyoke::cli {

std::string to_json(const std::vector<DeviceInfo>& devices);
std::string to_json(const Report& report);
std::string to_json(const Comparison& comparison);
std::string to_json(const CheckReport& report);
std::string to_json(const TuneReport& report);
/// Reads back the times and records that `to_json` wrote.
Report report_from_json(const std::string& text);

/// `text` in quotes, with escapes.
std::string json_string(const std::string& text);

/// The report's timeline in the Trace Event format, with a process for the host and each device.
std::string trace_of(const Report& report);

}  // namespace clyoke::cli
