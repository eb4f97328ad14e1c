#include "cli/run_ending.h"

#include <fmt/core.h>

#include "cli/json.h"
#include "cli/process.h"

namespace clyoke::cli {
namespace {

std::string resume_advice(BatchLine line) {
  return fmt::format("the work so far is kept: to go on, add --resume to {}",
                     line ? fmt::format("line {}", *line) : "the same command");
}

}  // namespace

void stop_runs(const std::vector<Run>& runs) {
  using std::chrono::steady_clock;
  for (const Run& run : runs) run.cancel();
  const auto deadline = steady_clock::now() + std::chrono::seconds(2);
  for (const Run& run : runs) {
    run.wait_for(std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_clock::now()));
  }
}

void advise_resuming(const Run& run, BatchLine line) {
  if (run.progress().can_resume) tell_of_run({}, "stopped; " + resume_advice(line));
}

Report report_of(const Run& run, BatchLine line) {
  try {
    Report report = run.wait();
    for (const std::string& warning : report.warnings) tell_of_run(line, "warning: " + warning);
    return report;
  } catch (const Error& error) {
    // Other failures need a change that `--resume` would refuse.
    const bool may_pass = error.kind() == ErrorKind::device || error.kind() == ErrorKind::output;
    if (!may_pass || !run.progress().can_resume) throw;
    throw Error(error.kind(), fmt::format("{}\nclyoke: {}", error.what(), resume_advice(line)));
  }
}

void tell_of_run(BatchLine line, const std::string& message) {
  tell_user(fmt::format("clyoke: {}{}\n", line ? fmt::format("line {}: ", *line) : "", message));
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
