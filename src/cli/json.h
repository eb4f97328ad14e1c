#pragma once

#include <string>
#include <vector>

#include "clyoke/device_info.h"
#include "clyoke/report.h"

namespace clyoke::cli {

std::string to_json(const std::vector<DeviceInfo>& devices);
std::string to_json(const Report& report);

}  // namespace clyoke::cli
