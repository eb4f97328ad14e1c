#include <nlohmann/json.hpp>

#include "cli/analysis.h"

namespace clyoke::cli {
namespace {

using Json = nlohmann::ordered_json;

template <class Value>
Json value_or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

/// Lines of the input and compiler logs need not be UTF-8.
std::string analysis_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json candidate_json(const Candidate& candidate) {
  Json values = Json::object();
  for (const auto& [name, value] : candidate.values) values[name] = value;
  return {{"values", values},
          {"seconds", value_or_null(candidate.seconds)},
          {"why_dropped", candidate.why_dropped}};
}

}  // namespace

std::string to_json(const CheckReport& report) {
  Json devices = Json::array();
  for (const DeviceInfo& device : report.devices)
    devices.push_back({{"id", device.id}, {"name", device.name}});
  Json findings = Json::array();
  for (const Finding& finding : report.findings) {
    findings.push_back({{"kind", finding.kind},
                        {"message", finding.message},
                        {"advice", finding.advice},
                        {"buffer", finding.buffer},
                        {"record", value_or_null(finding.record)},
                        {"devices", finding.devices}});
  }
  return analysis_text({{"sample", report.sample},
                        {"unit", report.is_resident ? "steps" : "records"},
                        {"devices", devices},
                        {"findings", findings},
                        {"notes", report.notes}});
}

std::string to_json(const TuneReport& report) {
  Json devices = Json::array();
  for (const DeviceTuning& tuning : report.devices) {
    Json candidates = Json::array();
    for (const Candidate& candidate : tuning.candidates)
      candidates.push_back(candidate_json(candidate));
    devices.push_back({{"id", tuning.device.id},
                       {"name", tuning.device.name},
                       {"sample", tuning.sample},
                       {"candidates", candidates},
                       {"winner", tuning.winner ? candidates[*tuning.winner] : Json()},
                       {"complete", tuning.is_complete},
                       {"kept_in", tuning.kept_in},
                       {"notes", tuning.notes},
                       {"wall_s", tuning.wall_s}});
  }
  return analysis_text({{"unit", report.is_resident ? "steps" : "records"}, {"devices", devices}});
}

}  // namespace clyoke::cli
