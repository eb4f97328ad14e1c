#include "cli/run.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cli/exit.h"
#include "cli/job_help.h"

#include "cli/progress.h"
#include "cli/run_records.h"
#include "cli/run_request.h"
#include "cli/signals.h"
#include "cli/text.h"

namespace clyoke::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

void show_job_help(const Flags& flags) {
  const std::string& typed = flags.words().front();
  Job job = Job::open(typed);
  if (job.is_bare()) job = Engine(engine_options(flags)).complete(job, flags.text("kernel"));
  fmt::print("{}", job_help(job.describe(), typed));
}

/// Lets the run remove its partial files, unless it is stuck.
void stop(const Run& run) {
  run.cancel();
  run.wait_for(2s);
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
      stop(run);
      throw;
    }
    if (const auto signal = stop_signal()) {
      stop(run);
      return signal;
    }
    if (shows_bar && tick % ticks_per_drawing == 0) bar.draw(run.progress());
  }
  return std::nullopt;
}

constexpr std::string_view resume_advice =
    "the work so far is kept: to go on, add --resume to the same command";

/// Other failures need a change that `--resume` would refuse.
Report report_of(const Run& run) {
  try {
    return run.wait();
  } catch (const Error& error) {
    const bool may_pass = error.kind() == ErrorKind::device || error.kind() == ErrorKind::output;
    if (!may_pass || !run.progress().can_resume) throw;
    throw Error(error.kind(), fmt::format("{}\nclyoke: {}", error.what(), resume_advice));
  }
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
    if (run.progress().can_resume) tell_user(fmt::format("clyoke: stopped; {}\n", resume_advice));
    return 128 + *signal;
  }
  Report report = report_of(run);

  // To the user, finding the drivers is part of the run.
  count_earlier_start(report, start_up.count());
  for (const std::string& warning : report.warnings) {
    tell_user(fmt::format("clyoke: warning: {}\n", warning));
  }
  if (is_watched) tell_user(summary_of(report));
  records.save(report);
  return report.converged ? 0 : 1;
}

}  // namespace

Flags read_run_command(Arguments arguments) {
  std::vector<Flag> known = run_flags();
  std::ranges::copy(RunRecords::flags(), std::back_inserter(known));
  known.push_back({"q,quiet", "", "show neither the progress bar nor the summary"});
  known.push_back({"progress", "", "show them even if standard error is not a terminal"});
  return Flags(arguments, "JOB [FILE...] [NAME=VALUE...] [OPTION...]",
               "Run a job: a ready one, a .toml file, a folder with job.toml, or a .cl file.\n"
               "For a job's own inputs and parameters: clyoke run JOB --help",
               known);
}

void run_command(Arguments arguments) {
  run_at({}, arguments);
}

void run_at(const RunSite& site, Arguments arguments) {
  const Clock::time_point began = Clock::now();
  const Flags flags = read_run_command(arguments);
  if (flags.has("help") && !flags.words().empty()) return show_job_help(flags);
  if (flags.show_help()) return;
  flags.expect_words(1, flags.words().size());

  const Job job = Job::open(flags.words().front());
  RunOptions options = run_options(flags);
  options.standard_output = set_standard_output_aside();
  // Before signals are held, since opening a FIFO waits for its reader.
  RunRecords records(flags, options);
  hold_stop_signals();
  Engine engine(engine_options(flags));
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
