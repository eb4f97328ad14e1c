#include "cli/json.h"

#include <nlohmann/json.hpp>

namespace clyoke::cli {
namespace {

using Json = nlohmann::ordered_json;

/// File names and compiler logs need not be UTF-8.
std::string dumped(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string to_json(const std::vector<DeviceInfo>& devices) {
  Json list = Json::array();
  for (const DeviceInfo& device : devices) {
    list.push_back({{"id", device.id},
                    {"name", device.name},
                    {"type", name_of(device.type)},
                    {"platform", device.platform},
                    {"driver", device.driver},
                    {"units", device.units},
                    {"memory_bytes", device.memory_bytes},
                    {"fp64", device.fp64},
                    {"default", device.is_default}});
  }
  return dumped(list);
}

std::string to_json(const Report& report) {
  Json devices = Json::array();
  for (const DeviceReport& device : report.devices) {
    devices.push_back({{"id", device.id},
                       {"name", device.name},
                       {"records", device.records},
                       {"chunks", device.chunks},
                       {"steps", device.steps},
                       {"ready_s", device.ready_s ? Json(*device.ready_s) : Json()},
                       {"upload_s", device.upload_s},
                       {"kernel_s", device.kernel_s},
                       {"download_s", device.download_s},
                       {"note", device.note}});
  }
  return dumped({{"job", report.job},
                 {"wall_s", report.wall_s},
                 {"records", report.records},
                 {"steps", report.steps.value_or(0)},
                 {"stepping_s", report.stepping_s},
                 {"converged", report.converged},
                 {"devices", devices},
                 {"warnings", report.warnings}});
}

}  // namespace clyoke::cli
