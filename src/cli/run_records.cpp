#include "cli/run_records.h"

#include <fmt/core.h>

#include <filesystem>

#include "cli/json.h"
#include "cli/trace.h"
#include "clyoke/error.h"

namespace clyoke::cli {
namespace {

/// These files are written last, and would replace one of the same name.
void claim_path(const std::string& flag, const std::string& path, std::vector<std::string>& taken) {
  std::error_code ignored;
  const auto resolved = [&](const std::string& name) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(name, ignored), ignored);
  };
  // The link of a descriptor whose file has no name resolves to nothing.
  if (path == "-" || std::filesystem::is_other(path, ignored) || resolved(path).empty()) return;
  for (const std::string& other : taken) {
    if (resolved(other) != resolved(path)) continue;
    throw Error(ErrorKind::arguments, fmt::format("--{} would replace '{}'", flag, other));
  }
  taken.push_back(path);
}

}  // namespace

std::vector<Flag> RunRecords::flags() {
  return {{"report", "FILE", "write what each device did, as JSON"},
          {"trace", "FILE", "write a timeline that Perfetto opens"}};
}

RunRecords::RunRecords(const Flags& flags, RunOptions& options) {
  std::vector<std::string> taken = options.files;
  for (const auto& [name, value] : options.values) {
    std::error_code ignored;
    if (std::filesystem::exists(value, ignored)) taken.push_back(value);
  }
  for (const Output& output : options.outputs) taken.push_back(output.path);
  for (const auto& [flag, file] : {std::pair("report", &report_), std::pair("trace", &trace_)}) {
    if (!flags.has(flag)) continue;
    claim_path(flag, flags.text(flag), taken);
    file->emplace(flags.text(flag), options.standard_output);
  }
  options.trace = trace_.has_value();
}

void RunRecords::save(const Report& report) {
  if (report_) report_->save(to_json(report));
  if (trace_) trace_->save(trace_of(report));
}

}  // namespace clyoke::cli
