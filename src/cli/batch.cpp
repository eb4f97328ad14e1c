#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <future>
#include <list>

#include "cli/batch_file.h"
#include "cli/dependencies.h"
#include "cli/output_order.h"
#include "cli/process.h"
#include "cli/run_ending.h"
#include "cli/run_request.h"
#include "cli/signals.h"

namespace clyoke::cli {
namespace {

constexpr std::uint64_t most_parallel = 64;

Flags flags_of_line(std::vector<std::string> words) {
  // A line may have been pasted from a terminal.
  if (words.front() == "clyoke") words.erase(words.begin());
  if (words.empty() || words.front() != "run") words.insert(words.begin(), "run");
  std::vector<const char*> arguments(words.size());
  std::ranges::transform(words, arguments.begin(), &std::string::c_str);
  Flags flags(arguments, run_usage, "", {run_flags(), reporting_flags(), {{"share", "N", ""}}});
  flags.expect_words(1);
  if (flags.has("cpu-threads")) refuse("--cpu-threads holds for all lines: give it to `batch`");
  return flags;
}

/// A line that is ready to run once the earlier ones that it depends on have ended.
struct PlannedRun {
  Flags flags;
  RunOptions options;
  Job job;
  Dependencies::Earlier earlier;
};

/// Makes the runs of a file of lines. Each of several threads takes the next line when it is free.
class Batch {
 public:
  Batch(BatchFile lines, const FileIds& own_file, Engine& engine, int standard_output)
      : lines_(std::move(lines)), engine_(engine), order_(standard_output) {
    dependencies_.protect(own_file);
  }

  /// Returns the highest status of the lines that it took.
  int work() {
    int highest = 0;
    while (!is_stopping_) {
      std::unique_lock lock(reading_);
      const std::uint64_t number = ++lines_taken_;
      int status = 0;
      OutputOrder::Printed printed;
      try {
        const std::optional<std::string> text = lines_.next();
        if (!text) break;
        std::optional<PlannedRun> planned = plan(*text, number);
        lock.unlock();
        if (planned) {
          dependencies_.wait_for(planned->earlier);
          printed = order_.open(number);
          status = run_line(std::move(*planned), number, printed);
        }
      } catch (const std::exception& error) {
        if (is_stopping_) break;
        tell_of_run(number, message_of(error));
        status = std::min(status_for(error), 2);
        printed = nullptr;
      }
      if (lock) lock.unlock();
      dependencies_.finish(number, status == 0);
      order_.finish(number, std::move(printed));
      highest = std::max(highest, status);
    }
    return highest;
  }

  /// Returns the runs that it stopped, by their lines.
  std::map<std::uint64_t, Run> stop() {
    const std::scoped_lock lock(mutex_);
    if (is_stopping_.exchange(true)) return {};
    std::vector<Run> runs;
    runs.reserve(runs_.size());
    for (const auto& [number, run] : runs_) runs.push_back(run);
    stop_runs(runs);
    return runs_;
  }

 private:
  /// Nothing for a blank line.
  std::optional<PlannedRun> plan(const std::string& text, std::uint64_t number) try {
    const std::vector<std::string> words = split_words(text);
    if (words.empty()) return std::nullopt;
    Flags flags = flags_of_line(words);
    RunOptions options = run_options(flags);
    const Job job = open_job(flags.words().front());
    // A bare kernel's outputs name the files in a folder, and only the compiler knows them.
    const bool fills_a_folder =
        std::ranges::any_of(options.outputs, is_output_folder, &Output::path);
    const RunFiles files(flags, options, fills_a_folder ? engine_.complete(job, options) : job);
    files.refuse_clashes({});
    Dependencies::Earlier earlier = dependencies_.add(number, files);
    return PlannedRun{std::move(flags), std::move(options), job, std::move(earlier)};
  } catch (const std::exception&) {
    dependencies_.add_failed(number, possible_outputs(outputs_named(apparent_outputs(text))));
    throw;
  }

  /// Earlier lines may write its files, and which it includes is known only once they have.
  Job open_job(const std::string& name) {
    constexpr std::size_t most_kept_jobs = 1024;
    if (jobs_.size() >= most_kept_jobs) jobs_.clear();
    if (jobs_.contains(name)) return jobs_.at(name);
    Dependencies::Writers writers = dependencies_.writers_of(identify({name, name + "/job.toml"}));
    while (true) {
      dependencies_.wait_for({writers});
      const Job job = Job::open(name);
      const FileIds sources = sources_of(job);
      const std::size_t awaited = writers.size();
      writers.merge(dependencies_.writers_of(sources));
      if (writers.size() > awaited) continue;
      dependencies_.protect(sources);
      return jobs_.emplace(name, job).first->second;
    }
  }

  int run_line(PlannedRun planned, std::uint64_t number, const OutputOrder::Printed& printed) {
    const Flags& flags = planned.flags;
    RunOptions& options = planned.options;
    const EngineOptions selection = engine_options(flags);
    options.platform = selection.platform;
    options.device = selection.device;
    options.share = flags.positive("share").value_or(1);
    options.standard_output = fileno(printed.get());
    // One file that shrinks must not end the other lines.
    options.map_files = false;
    RunRecords records(flags, options);

    const Run run = submit(planned.job, std::move(options), number);
    while (!run.wait_for(std::chrono::hours(1))) {
    }
    std::unique_lock lock(mutex_);
    runs_.erase(number);
    lock.unlock();
    const Report report = report_of(run, number);
    records.save(report);
    return report.converged ? 0 : 1;
  }

  Run submit(const Job& job, RunOptions options, std::uint64_t number) {
    const std::scoped_lock lock(mutex_);
    if (is_stopping_) throw Error(ErrorKind::cancelled, "cancelled");
    return runs_.emplace(number, engine_.submit(job, std::move(options))).first->second;
  }

  /// Lines are read and planned one at a time, in order.
  std::mutex reading_;
  BatchFile lines_;
  std::uint64_t lines_taken_ = 0;
  /// The Engine keeps what it has built by the Job.
  std::map<std::string, Job> jobs_;

  Dependencies dependencies_;
  Engine& engine_;
  OutputOrder order_;
  std::atomic<bool> is_stopping_ = false;
  std::mutex mutex_;
  std::map<std::uint64_t, Run> runs_;
};

/// A driver's thread does not say whose kernel it ran, so all that were running are named.
Error crash_among(const std::map<std::uint64_t, Run>& runs, const Error& crash) {
  std::vector<std::string> lines;
  for (const auto& [number, run] : runs) {
    lines.push_back(fmt::format("line {}", number));
    advise_resuming(run, number);
  }
  return {crash.kind(),
          fmt::format("{}{}{}\nclyoke: that ends the batch{}", fmt::join(lines, " or "),
                      lines.empty() ? "" : ": ", crash.what(),
                      lines.size() > 1 ? "; --parallel 1 shows which line it was" : "")};
}

/// Returns the exit status once every worker has ended.
int supervise(Batch& batch, std::list<std::future<int>>& workers) {
  int status = 0;
  while (!workers.empty()) {
    catch_faults();
    if (const auto error = fault()) throw crash_among(batch.stop(), with_advice(*error));
    if (const auto signal = stop_signal()) {
      for (const auto& [number, run] : batch.stop()) advise_resuming(run, number);
      return 128 + *signal;
    }
    workers.front().wait_for(std::chrono::milliseconds(25));
    workers.remove_if([&](std::future<int>& worker) {
      if (worker.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
      status = std::max(status, worker.get());
      return true;
    });
  }
  return status;
}

}  // namespace

void batch_command(Arguments arguments) {
  const Flag parallel = {"parallel", "N", "how many lines run at once (default 8)"};
  const Flags flags(arguments, "FILE [OPTION...]",
                    "Make many runs at once, on devices that they share fairly. Each line of FILE, "
                    "or of -,\nholds the arguments of one `clyoke run`, and perhaps --share N.",
                    {device_flags(), {parallel}});
  flags.help_or_expect_words(1, 1);
  const std::string& path = flags.words().front();
  BatchFile lines(path);
  const bool is_redirected = path == "-" || path == "/dev/stdin";
  const FileIds own_file = is_redirected ? standard_input_file() : identify({path});
  // Lines cannot share standard input, so for them reading it fails.
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDIN_FILENO);

  EngineOptions options = engine_options(flags);
  options.most_runs = flags.count("parallel", most_parallel).value_or(8);
  const int standard_output = set_standard_output_aside();
  hold_stop_signals();
  std::signal(SIGPIPE, SIG_IGN);
  Engine engine(options);
  Batch batch(std::move(lines), own_file, engine, standard_output);
  std::list<std::future<int>> workers;
  // Either way the process ends here, before anything would wait for a worker or a driver.
  try {
    while (workers.size() < options.most_runs) {
      workers.push_back(std::async(std::launch::async, &Batch::work, &batch));
    }
    exit_now(supervise(batch, workers));
  } catch (const std::exception& error) {
    batch.stop();
    exit_with(error);
  }
}

}  // namespace clyoke::cli
