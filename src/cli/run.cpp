#include "cli/run.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cli/process.h"
#include "cli/progress.h"
#include "cli/run_ending.h"
#include "cli/run_files.h"
#include "cli/run_request.h"
#include "cli/signals.h"
#include "cli/text.h"

namespace clyoke::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

std::string section(const char* title, const std::vector<JobItem>& items) {
  Grid rows;
  for (const JobItem& item : items) {
    rows.push_back({item.name, item.detail + (item.is_optional ? ", optional" : ""), item.about});
  }
  return items.empty() ? "" : fmt::format("\n{}:\n{}", title, aligned(rows, "  "));
}

/// The rest of the help must not depend on a kernel that compiles.
std::string patterns_section(const Flags& flags) {
  try {
    const std::string lines = patterns_text(described_patterns(flags), "  ");
    return lines.empty() ? "" : "\nAccess patterns (i is the work-item's id):\n" + lines;
  } catch (const Error&) {
    return "";
  }
}

/// The answer to `clyoke run JOB --help`.
std::string job_help(const Flags& flags) {
  const JobDescription job = described_job(flags);
  return fmt::format(
      "{}{}{}\n\n  clyoke run {} {}\n{}{}{}{}{}\nFor the options of every job: clyoke run --help\n",
      job.name, job.about.empty() ? "" : ": ", job.about, shell_quoted(flags.words().front()),
      job.example.empty() ? "[FILE...] [NAME=VALUE...] [-o OUTPUT]" : job.example,
      section("Inputs (FILE... feed the first, NAME=FILE any)", job.inputs),
      section("Parameters (NAME=VALUE)", job.parameters), section("Outputs", job.outputs),
      patterns_section(flags),
      section("Tuning values (chosen for each device unless set by NAME=VALUE)", job.tuning));
}

/// Returns when the run has ended, or with the signal that stopped it.
std::optional<int> watch(const Run& run, const RunSite& site, bool shows_bar) {
  constexpr int ticks_per_drawing = 8;
  ProgressBar bar;
  for (int tick = 1; !run.wait_for(25ms); ++tick) {
    catch_faults();
    try {
      if (const auto error = fault()) throw with_advice(*error);
      site.check();
    } catch (const Error&) {
      stop_runs({run});
      throw;
    }
    if (const auto signal = stop_signal()) {
      stop_runs({run});
      return signal;
    }
    if (shows_bar && tick % ticks_per_drawing == 0) bar.draw(run.progress());
  }
  return std::nullopt;
}

/// Returns the exit status.
int carry_out(const RunSite& site, Engine& engine, const Job& job, RunOptions options,
              const Flags& flags, RunRecords records, Clock::time_point began) {
  const bool is_watched =
      !flags.has("quiet") && (flags.has("progress") || isatty(STDERR_FILENO) != 0);
  // A bar would tear rows that go to the same screen.
  const bool rows_share_screen = options.outputs.empty() && isatty(options.standard_output) != 0;

  catch_faults();
  site.prepare(engine, job, options);
  const std::chrono::duration<double> start_up = Clock::now() - began;
  const Run run = engine.submit(job, std::move(options));
  if (const auto signal = watch(run, site, is_watched && !rows_share_screen)) {
    advise_resuming(run);
    return 128 + *signal;
  }
  Report report = report_of(run);

  // To the user, finding the drivers is part of the run.
  count_earlier_start(report, start_up.count());
  if (is_watched) tell_user(summary_of(report));
  records.save(report);
  return report.converged ? 0 : 1;
}

}  // namespace

Flags read_run_command(Arguments arguments) {
  return Flags(
      arguments, run_usage,
      "Run a job: a ready one, a .toml file, a folder with job.toml, or a .cl or .cu file.\n"
      "For a job's own inputs and parameters: clyoke run JOB --help",
      {run_flags(), reporting_flags()});
}

void run_command(Arguments arguments) {
  run_at({.is_whole_process = true}, arguments);
}

void run_at(const RunSite& site, Arguments arguments) {
  const Clock::time_point began = Clock::now();
  const Flags flags = read_run_command(arguments);
  if (flags.has("help") && !flags.words().empty()) {
    return fmt::print("{}", job_help(flags));
  }
  flags.help_or_expect_words(1);

  const Job job = Job::open(flags.words().front());
  RunOptions options = run_options(flags);
  RunFiles files(flags, options, job);
  std::ranges::move(standard_input_file(), std::back_inserter(files.reads));
  files.refuse_clashes(sources_of(job));
  options.standard_output = set_standard_output_aside();
  // Before signals are held, since opening a FIFO waits for its reader.
  RunRecords records(flags, options);
  hold_stop_signals();
  EngineOptions devices = engine_options(flags);
  devices.loads_drivers_on_demand = site.is_whole_process;
  Engine engine(devices);
  // Either way the process ends here, before the Engine would wait for its drivers.
  try {
    // A statement of its own, so that an unsaved report has been removed before the exit.
    const int status =
        carry_out(site, engine, job, std::move(options), flags, std::move(records), began);
    exit_now(status);
  } catch (const std::exception& error) {
    exit_with(error);
  }
}

}  // namespace clyoke::cli
