#include "cli/job_help.h"

#include <fmt/core.h>

#include "cli/text.h"

namespace clyoke::cli {
namespace {

std::string section(const char* title, const std::vector<JobItem>& items) {
  Table table;
  for (const JobItem& item : items) table.push_back({item.name, item.detail, item.about});
  return items.empty() ? "" : fmt::format("\n{}:\n{}", title, aligned(table, "  "));
}

}  // namespace

std::string job_help(const JobDescription& job, const std::string& typed) {
  return fmt::format(
      "{}{}{}\n\n  clyoke run {} {}\n{}{}{}{}\nFor the options of every job: clyoke run --help\n",
      job.name, job.about.empty() ? "" : ": ", job.about, shell_quoted(typed),
      job.example.empty() ? "[FILE...] [NAME=VALUE...] [-o OUTPUT]" : job.example,
      section("Inputs (FILE... feed the first, NAME=FILE any)", job.inputs),
      section("Parameters (NAME=VALUE)", job.parameters), section("Outputs", job.outputs),
      section("Tuning values (chosen for each device unless set by NAME=VALUE)", job.tuning));
}

}  // namespace clyoke::cli
