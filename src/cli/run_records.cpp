#include "cli/run_records.h"

#include "cli/json.h"
#include "cli/trace.h"

namespace clyoke::cli {

std::vector<Flag> RunRecords::flags() {
  return {{"report", "FILE", "write what each device did, as JSON"},
          {"trace", "FILE", "write a timeline that Perfetto opens"}};
}

RunRecords::RunRecords(const Flags& flags, RunOptions& options) {
  if (flags.has("report")) report_.emplace(flags.text("report"), options.standard_output);
  if (flags.has("trace")) trace_.emplace(flags.text("trace"), options.standard_output);
  options.trace = trace_.has_value();
}

void RunRecords::save(const Report& report) {
  if (report_) report_->save(to_json(report));
  if (trace_) trace_->save(trace_of(report));
}

}  // namespace clyoke::cli
