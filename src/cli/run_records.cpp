#include "cli/run_records.h"

#include "cli/json.h"
#include "cli/trace.h"

namespace clyoke::cli {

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
