#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "cli/child_process.h"
#include "cli/json.h"
#include "cli/process.h"
#include "cli/run_files.h"
#include "cli/run_request.h"
#include "cli/text.h"

namespace clyoke::cli {
namespace {

/// Unless --repeats is given, devices that have taken this long are not run again.
constexpr double enough_seconds = 20;
constexpr std::uint64_t usual_repeats = 5;

/// The options of `run` that were given and whose names are `wanted`, as arguments.
template <class Predicate>
std::vector<std::string> given_options(const Flags& flags, Predicate wanted) {
  std::vector<std::string> arguments;
  for (const Flag& flag : run_flags()) {
    const std::string name = flag.long_name();
    if (!wanted(name)) continue;
    for (const std::string& value : flags.all(name)) {
      arguments.push_back("--" + name);
      if (!flag.value_name.empty()) arguments.push_back(value);
    }
  }
  return arguments;
}

bool selects_devices(const std::string& flag) {
  return flag == "platform" || flag == "device";
}

/// A required input that nothing names can come only from there.
bool falls_back_on_standard_input(const Flags& flags, const RunOptions& options) {
  if (!options.files.empty()) return false;
  return std::ranges::any_of(described_job(flags).inputs, [&](const JobItem& input) {
    const auto names_it = [&](const auto& named) { return named.first == input.name; };
    return input.is_required && std::ranges::none_of(options.values, names_it) &&
           std::ranges::none_of(options.sweep, names_it);
  });
}

/// Whether the run would use up a pipe, so that it cannot be repeated.
bool reads_a_pipe(const Flags& flags, const RunOptions& options) {
  const auto is_pipe = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_other(path == "-" ? "/dev/stdin" : path, ignored);
  };
  return std::ranges::any_of(input_paths(options), is_pipe) ||
         (is_pipe("-") && falls_back_on_standard_input(flags, options));
}

void refuse_rewriting_inputs(const RunFiles& files) {
  for (const FileId& input : files.reads) {
    if (input.first_overlap(files.writes) == nullptr) continue;
    refuse("each of the runs could replace the input '{}': choose another -o", input.name);
  }
}

/// A run that gave no report. The message is what it printed.
struct RunFailed : std::runtime_error {
  explicit RunFailed(const ChildProcess& run)
      : std::runtime_error(run.messages()), status(std::max(run.status(), 1)) {}
  int status;
};

class Bench {
 public:
  explicit Bench(const Flags& flags)
      : flags_(flags),
        repeats_(flags.count("repeats", 1000)),
        input_offset_(standard_input_offset()),
        options_(run_options(flags)),
        job_(Job::open(flags.words().at(0))),
        discards_unformatted_(options_.outputs.empty() && job_.describe().is_resident) {}

  Comparison measure() const {
    refuse_rewriting_inputs(RunFiles(flags_, options_, job_));
    const bool runs_once = reads_a_pipe(flags_, options_);
    if (runs_once) {
      tell_user("clyoke: a pipe can be read only once, so this is one run with no warm-up\n");
    }
    Series together{"together", given_options(flags_, selects_devices)};
    // First, so that a fault of the job's is reported once. Its report names the devices: to ask
    // the drivers here would keep them loaded, which could spare the timed runs part of their
    // start.
    const TimedRun first = run(together);
    const std::vector<DeviceReport>& devices = first.report.devices;
    if (devices.size() == 1) together.name = devices.front().id;
    if (runs_once) {
      together.add(first);
      return {{together}};
    }
    Comparison comparison;
    for (const DeviceReport& device : devices) {
      if (devices.size() > 1) comparison.series.push_back(warmed_up(device));
    }
    comparison.series.push_back(together);
    // In turns, so that a machine whose speed drifts treats all alike.
    for (std::uint64_t round = 0; round < repeats_.value_or(usual_repeats); ++round) {
      for (Series& series : comparison.series) {
        if (!series.failure.empty()) continue;
        const double spent =
            round == 0 ? 0 : series.runs.front().total_s * static_cast<double>(round);
        if (repeats_ || spent < enough_seconds) series.add(run(series));
      }
    }
    return comparison;
  }

 private:
  Series warmed_up(const DeviceReport& device) const {
    Series series{device.id, {"--device", device.id}};
    try {
      run(series);
    } catch (const RunFailed& failure) {
      series.failure = fmt::format("{} (status {})", first_line(failure.what()), failure.status);
    }
    return series;
  }

  /// In a process of its own, since start-up is part of what users wait for.
  TimedRun run(const Series& series) const {
    const MemoryFile report;
    std::vector<std::string> words{"/proc/self/exe", "run", "--quiet", "--report", report.path()};
    std::ranges::move(given_options(flags_, std::not_fn(selects_devices)),
                      std::back_inserter(words));
    std::ranges::copy(series.selection, std::back_inserter(words));
    // A resident job's results seldom fit the same rows, which standard output would demand.
    if (discards_unformatted_) words.insert(words.end(), {"-o", "/dev/null"});
    words.emplace_back("--");
    std::ranges::copy(flags_.words(), std::back_inserter(words));

    const auto began = std::chrono::steady_clock::now();
    ChildProcess child({.words = std::move(words), .input_offset = input_offset_});
    child.wait();
    const std::chrono::duration<double> total = std::chrono::steady_clock::now() - began;
    // A loop that does not converge has status 1, and still a report.
    const std::string json = report.text();
    if (json.empty()) throw RunFailed(child);
    return {total.count(), report_from_json(json)};
  }

  const Flags& flags_;
  std::optional<std::uint64_t> repeats_;
  std::optional<off_t> input_offset_;
  RunOptions options_;
  Job job_;
  bool discards_unformatted_;
};

}  // namespace

void bench_command(Arguments arguments) {
  const std::vector<Flag> own = {
      {"repeats", "N", "timed runs of each (default 5, or fewer if they are long)"},
      {"json", "", "print JSON rather than a table"}};
  const Flags flags(arguments, run_usage,
                    "Time a job on each device alone and on all together, and say what limits it.",
                    {run_flags(), own});
  flags.help_or_expect_words(1);
  try {
    const Comparison comparison = Bench(flags).measure();
    fmt::print("{}", flags.has("json") ? to_json(comparison) : comparison.text());
  } catch (const RunFailed& failure) {
    tell_user(failure.what());
    exit_now(failure.status);
  }
}

}  // namespace clyoke::cli
