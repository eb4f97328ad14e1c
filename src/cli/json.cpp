#include "cli/json.h"

#include <nlohmann/json.hpp>

#include "cli/progress.h"

namespace clyoke::cli {
namespace {

using Json = nlohmann::ordered_json;

/// File names, lines of the input and compiler logs need not be UTF-8.
std::string dumped(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

template <class Value>
Json value_or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json candidate_json(const Candidate& candidate) {
  Json values = Json::object();
  for (const auto& [name, value] : candidate.values) values[name] = value;
  return {{"values", values},
          {"seconds", value_or_null(candidate.seconds)},
          {"why_dropped", candidate.why_dropped}};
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
    Json kernels = Json::array();
    for (const KernelReport& kernel : device.kernels) {
      kernels.push_back({{"name", kernel.name},
                         {"lanes", kernel.lanes},
                         {"widened", kernel.is_widened},
                         {"gain", value_or_null(kernel.gain)},
                         {"obstacle", kernel.obstacle}});
    }
    devices.push_back({{"id", device.id},
                       {"name", device.name},
                       {"type", name_of(device.type)},
                       {"host", device.host},
                       {"records", device.records},
                       {"chunks", device.chunks},
                       {"steps", device.steps},
                       {"slab", device.slab},
                       {"ready_s", value_or_null(device.ready_s)},
                       {"open_s", device.open_s},
                       {"compile_s", device.compile_s},
                       {"upload_s", device.upload_s},
                       {"kernel_s", device.kernel_s},
                       {"download_s", device.download_s},
                       {"fused_steps", device.fused_steps},
                       {"fused_s", device.fused_s},
                       {"fusion_obstacle", device.fusion_obstacle},
                       {"launches", device.launches},
                       {"occupancy", device.occupancy},
                       {"kernels", kernels},
                       {"note", device.note}});
  }
  return dumped({{"job", report.job},
                 {"wall_s", report.wall_s},
                 {"discovery_s", report.discovery_s},
                 {"records", report.records},
                 {"resumed_records", report.resumed_records},
                 {"steps", report.steps.value_or(0)},
                 {"stepping_s", report.stepping_s},
                 {"resumed_steps", report.resumed_steps},
                 {"read_s", report.read_s},
                 {"write_s", report.write_s},
                 {"limit", name_of(report.limit)},
                 {"advice", report.advice},
                 {"whole_reason", report.whole_reason},
                 {"length_parameter", report.length_parameter},
                 {"converged", report.converged},
                 {"devices", devices},
                 {"warnings", report.warnings}});
}

Report report_from_json(const std::string& text) {
  const Json json = Json::parse(text);
  Report report{.job = json.at("job"),
                .wall_s = json.at("wall_s"),
                .discovery_s = json.at("discovery_s"),
                .records = json.at("records"),
                .read_s = json.at("read_s"),
                .write_s = json.at("write_s"),
                .advice = json.at("advice")};
  if (json.at("steps") != 0) report.steps = json.at("steps").get<std::uint64_t>();
  while (name_of(report.limit) != json.at("limit").get<std::string>() &&
         report.limit != Limit::kernel) {
    report.limit = static_cast<Limit>(static_cast<int>(report.limit) + 1);
  }
  for (const Json& device : json.at("devices")) {
    report.devices.push_back({.id = device.at("id"),
                              .name = device.at("name"),
                              .records = device.at("records"),
                              .upload_s = device.at("upload_s"),
                              .kernel_s = device.at("kernel_s"),
                              .download_s = device.at("download_s"),
                              .open_s = device.at("open_s"),
                              .compile_s = device.at("compile_s"),
                              .note = device.at("note")});
    if (!device.at("ready_s").is_null())
      report.devices.back().ready_s = device.at("ready_s").get<double>();
    for (const Json& kernel : device.at("kernels")) {
      const Json& gain = kernel.at("gain");
      report.devices.back().kernels.push_back(
          {kernel.at("name"), kernel.at("lanes"), kernel.at("widened"),
           gain.is_null() ? std::nullopt : std::optional(gain.get<double>()),
           kernel.at("obstacle")});
    }
  }
  return report;
}

std::string to_json(const Comparison& comparison) {
  Json rows = Json::array();
  for (const Series& series : comparison.series) {
    Json& row = rows.emplace_back(Json{{"devices", series.name}, {"repeats", series.runs.size()}});
    if (series.runs.empty()) {
      row["error"] = series.failure;
      continue;
    }
    row["total_s"] = {{"median", series.median(&TimedRun::total_s)},
                      {"min", series.runs.front().total_s},
                      {"max", series.runs.back().total_s}};
    for (const Phase& phase : phases()) row[phase.key] = series.median(phase.seconds);
    row["rate"] = series.median(&TimedRun::rate);
    for (const DeviceReport& device : series.typical().devices) {
      row["shares"][device.id] = share_of(device, series.typical());
    }
    row["limit"] = name_of(series.typical().limit);
  }
  const Report& typical = comparison.series.back().typical();
  return dumped({{"job", typical.job},
                 {"records", typical.records},
                 {"runs", rows},
                 {"efficiency", value_or_null(comparison.efficiency())},
                 {"limit", name_of(typical.limit)},
                 {"advice", typical.advice}});
}

std::string to_json(const CheckReport& report) {
  Json devices = Json::array();
  for (const DeviceInfo& device : report.devices)
    devices.push_back({{"id", device.id}, {"name", device.name}});
  Json patterns = Json::object();
  for (const auto& [buffer, text] : report.patterns) patterns[buffer] = text;
  Json findings = Json::array();
  for (const Finding& finding : report.findings) {
    findings.push_back({{"kind", finding.kind},
                        {"message", finding.message},
                        {"advice", finding.advice},
                        {"buffer", finding.buffer},
                        {"record", value_or_null(finding.record)},
                        {"devices", finding.devices}});
  }
  return dumped({{"sample", report.sample},
                 {"unit", report.is_resident ? "steps" : "records"},
                 {"devices", devices},
                 {"patterns", patterns},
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
  return dumped({{"unit", report.is_resident ? "steps" : "records"}, {"devices", devices}});
}

std::string json_string(const std::string& text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace clyoke::cli
