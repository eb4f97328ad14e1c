#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <future>
#include <list>

#include "cli/batch_line.h"
#include "cli/exit.h"
#include "cli/output_order.h"
#include "cli/run.h"
#include "cli/run_ending.h"
#include "cli/run_records.h"
#include "cli/run_request.h"
#include "cli/signals.h"
#include "cli/streams.h"

namespace clyoke::cli {
namespace {

constexpr std::uint64_t most_parallel = 64;
constexpr std::size_t longest_batch_line = std::size_t{1} << 20;

[[noreturn]] void fail_to_read(const std::string& name) {
  throw Error(ErrorKind::input,
              fmt::format("cannot read {}: {}", name, std::generic_category().message(errno)));
}

Flags flags_of_line(std::vector<std::string> words) {
  // A line may have been pasted from a terminal.
  if (words.front() == "clyoke") words.erase(words.begin());
  if (words.empty() || words.front() != "run") words.insert(words.begin(), "run");
  std::vector<const char*> arguments(words.size());
  std::ranges::transform(words, arguments.begin(), &std::string::c_str);
  std::vector<Flag> known = run_command_flags();
  known.push_back({"share", "N", ""});
  Flags flags(arguments, run_usage, "", known);
  flags.expect_words(1);
  if (flags.has("cpu-threads")) {
    throw Error(ErrorKind::arguments, "--cpu-threads holds for all lines: give it to `batch`");
  }
  return flags;
}

/// Makes the runs of a file of lines. Each of several threads takes the next line when it is free.
class Batch {
 public:
  Batch(std::FILE* lines, Engine& engine, int standard_output)
      : lines_(lines), engine_(engine), order_(standard_output) {}

  /// Returns the highest status of the lines that it took.
  int work() {
    int status = 0;
    while (const auto line = next_line()) {
      const auto& [number, text] = *line;
      OutputOrder::Printed printed;
      try {
        const std::vector<std::string> words = split_words(text);
        if (!words.empty()) {
          printed = order_.open(number);
          status = std::max(status, run_line(flags_of_line(words), number, printed));
        }
      } catch (const std::exception& error) {
        if (is_stopping_) break;
        tell_of_run(number, message_of(error));
        status = std::max(status, std::min(status_for(error), 2));
        printed = nullptr;
      }
      order_.finish(number, std::move(printed));
    }
    return status;
  }

  /// Returns the runs that it stopped, by their lines.
  std::map<std::uint64_t, Run> stop() {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
    std::vector<Run> runs;
    runs.reserve(runs_.size());
    for (const auto& [number, run] : runs_) runs.push_back(run);
    stop_runs(runs);
    return runs_;
  }

 private:
  std::optional<std::pair<std::uint64_t, std::string>> next_line() {
    const std::scoped_lock lock(reading_);
    std::string text;
    int letter = 0;
    while (!is_stopping_ && (letter = std::fgetc(lines_)) != EOF && letter != '\n') {
      text += static_cast<char>(letter);
      if (letter != 0 && text.size() <= longest_batch_line) continue;
      throw Error(ErrorKind::input,
                  fmt::format("line {} is longer than 1 MiB, or is not UTF-8", lines_read_ + 1));
    }
    if (std::ferror(lines_) != 0) fail_to_read("the batch");
    if (is_stopping_ || (letter == EOF && text.empty())) return std::nullopt;
    if (++lines_read_ == 1 && text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    return {{lines_read_, text}};
  }

  int run_line(const Flags& flags, std::uint64_t number, const OutputOrder::Printed& printed) {
    RunOptions options = run_options(flags);
    const EngineOptions selection = engine_options(flags);
    options.platform = selection.platform;
    options.device = selection.device;
    options.share = flags.positive("share").value_or(1);
    options.standard_output = fileno(printed.get());
    // One file that shrinks must not end the other lines.
    options.map_files = false;
    RunRecords records(flags, options);

    const Run run = submit(flags.words().front(), std::move(options), number);
    while (!run.wait_for(std::chrono::hours(1))) {
    }
    std::unique_lock lock(mutex_);
    runs_.erase(number);
    lock.unlock();
    const Report report = report_of(run, number);
    records.save(report);
    return report.converged ? 0 : 1;
  }

  Run submit(const std::string& name, RunOptions options, std::uint64_t number) {
    constexpr std::size_t most_kept_jobs = 1024;
    const std::scoped_lock lock(mutex_);
    if (is_stopping_) throw Error(ErrorKind::cancelled, "cancelled");
    if (jobs_.size() >= most_kept_jobs) jobs_.clear();
    if (!jobs_.contains(name)) jobs_.emplace(name, Job::open(name));
    return runs_.emplace(number, engine_.submit(jobs_.at(name), std::move(options))).first->second;
  }

  std::mutex reading_;
  std::FILE* lines_;
  std::uint64_t lines_read_ = 0;

  Engine& engine_;
  OutputOrder order_;
  std::atomic<bool> is_stopping_ = false;
  std::mutex mutex_;
  /// The Engine keeps what it has built by the Job.
  std::map<std::string, Job> jobs_;
  std::map<std::uint64_t, Run> runs_;
};

/// Returns the exit status once every worker has ended.
int supervise(Batch& batch, std::list<std::future<int>>& workers) {
  int status = 0;
  while (!workers.empty()) {
    catch_faults();
    if (const auto error = fault()) throw with_advice(*error);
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
  std::vector<Flag> known = device_flags();
  known.push_back({"parallel", "N", "how many lines run at once (default 8)"});
  const Flags flags(arguments, "FILE [OPTION...]",
                    "Make many runs at once, on devices that they share fairly. Each line of FILE, "
                    "or of -,\nholds the arguments of one `clyoke run`, and perhaps --share N.",
                    known);
  if (flags.show_help()) return;
  flags.expect_words(1, 1);
  const std::string& path = flags.words().front();
  std::FILE* const lines =
      path == "-" ? fdopen(dup(STDIN_FILENO), "r") : std::fopen(path.c_str(), "re");
  if (lines == nullptr) fail_to_read(path);
  // Lines cannot share standard input, so for them reading it fails.
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDIN_FILENO);

  EngineOptions options = engine_options(flags);
  options.most_runs = flags.count("parallel", most_parallel).value_or(8);
  const int standard_output = set_standard_output_aside();
  hold_stop_signals();
  std::signal(SIGPIPE, SIG_IGN);
  Engine engine(options);
  Batch batch(lines, engine, standard_output);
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
