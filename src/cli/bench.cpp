#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "cli/exit.h"
#include "cli/json.h"
#include "cli/run_request.h"
#include "cli/text.h"
#include "cli/timed_process.h"

namespace clyoke::cli {
namespace {

/// Unless --repeats is given, devices that have taken this long are not run again.
constexpr double enough_seconds = 20;
constexpr std::uint64_t usual_repeats = 5;

/// The options among `known` that were given and for which `wanted` holds, as arguments.
template <class Predicate>
std::vector<std::string> given_options(const Flags& flags, Predicate wanted) {
  std::vector<std::string> arguments;
  for (const Flag& flag : run_flags()) {
    const std::string name = flag.names.substr(flag.names.find(',') + 1);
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

/// Whether the run would use up a pipe, so that it cannot be repeated.
bool reads_a_pipe(const Flags& flags) {
  const RunOptions options = run_options(flags);
  std::vector<std::string> paths = options.files;
  bool names_a_file = !paths.empty();
  std::error_code ignored;
  for (const auto& [name, value] : options.values) paths.push_back(value);
  if (!names_a_file) {
    Job job = Job::open(flags.words().front());
    if (job.is_bare()) job = Engine(engine_options(flags)).complete(job, options.kernel);
    const std::vector<JobItem> inputs = job.describe().inputs;
    names_a_file = inputs.empty() || std::ranges::any_of(options.values, [&](const auto& named) {
                     return named.first == inputs.front().name;
                   });
  }
  if (!names_a_file) paths.emplace_back("-");
  return std::ranges::any_of(paths, [&](const std::string& path) {
    return std::filesystem::is_other(path == "-" ? "/dev/stdin" : path, ignored);
  });
}

void refuse_rewriting_inputs(const RunOptions& options) {
  std::vector<std::string> inputs = options.files;
  for (const auto& [name, value] : options.values) inputs.push_back(value);
  std::error_code is_absent;
  for (const std::string& input : inputs) {
    const std::filesystem::path folder = std::filesystem::absolute(input, is_absent).parent_path();
    for (const Output& output : options.outputs) {
      const bool may_be_in_folder =
          input.ends_with(".npy") && std::filesystem::equivalent(folder, output.path, is_absent);
      if (!may_be_in_folder && !std::filesystem::equivalent(input, output.path, is_absent))
        continue;
      throw Error(
          ErrorKind::arguments,
          fmt::format("each of the runs could replace the input '{}': choose another -o", input));
    }
  }
}

class Bench {
 public:
  explicit Bench(const Flags& flags)
      : flags_(flags),
        repeats_(flags.count("repeats", 1000)),
        input_start_(lseek(0, 0, SEEK_CUR)) {}

  Comparison measure() const {
    refuse_rewriting_inputs(run_options(flags_));
    Comparison comparison;
    const std::vector<DeviceInfo> devices = Engine(engine_options(flags_)).devices();
    Series together{devices.size() > 1 ? "together" : devices.front().id,
                    given_options(flags_, selects_devices)};
    if (reads_a_pipe(flags_)) {
      tell_user("clyoke: a pipe can be read only once, so this is one run with no warm-up\n");
      together.add(run(together));
      return {{together}};
    }
    // First, so that a fault of the job's is reported once.
    run(together);
    for (const DeviceInfo& device : devices) {
      if (devices.size() > 1) comparison.series.push_back(warmed_up(device));
    }
    comparison.series.push_back(together);
    // In turns, so that a machine whose speed drifts treats all alike.
    for (std::uint64_t round = 0; round < repeats_.value_or(usual_repeats); ++round) {
      for (Series& series : comparison.series) {
        const double spent = round == 0 || !series.failure.empty()
                                 ? 0
                                 : series.runs.front().total_s * static_cast<double>(round);
        if (series.failure.empty() && (repeats_ || spent < enough_seconds)) series.add(run(series));
      }
    }
    return comparison;
  }

 private:
  Series warmed_up(const DeviceInfo& device) const {
    Series series{device.id, {"--device", device.id}};
    try {
      run(series);
    } catch (const ProcessFailed& failure) {
      const std::string message = failure.what();
      series.failure =
          fmt::format("{} (status {})", message.substr(0, message.find('\n')), failure.status);
    }
    return series;
  }

  TimedRun run(const Series& series) const {
    std::vector<std::string> arguments = given_options(flags_, std::not_fn(selects_devices));
    arguments.insert(arguments.end(), series.selection.begin(), series.selection.end());
    arguments.emplace_back("--");
    arguments.insert(arguments.end(), flags_.words().begin(), flags_.words().end());
    if (input_start_ >= 0) lseek(STDIN_FILENO, input_start_, SEEK_SET);
    return time_process(arguments);
  }

  const Flags& flags_;
  std::optional<std::uint64_t> repeats_;
  off_t input_start_;
};

}  // namespace

void bench_command(Arguments arguments) {
  std::vector<Flag> known = run_flags();
  known.push_back({"repeats", "N", "timed runs of each (default 5, or fewer if they are long)"});
  known.push_back({"json", "", "print JSON rather than a table"});
  const Flags flags(arguments, "JOB [FILE...] [NAME=VALUE...] [OPTION...]",
                    "Time a job on each device alone and on all together, and say what limits it.",
                    known);
  if (flags.show_help()) return;
  flags.expect_words(1, flags.words().size());
  try {
    const Comparison comparison = Bench(flags).measure();
    fmt::print("{}", flags.has("json") ? to_json(comparison) : comparison.table());
  } catch (const ProcessFailed& failure) {
    tell_user(failure.what());
    exit_now(failure.status);
  }
}

}  // namespace clyoke::cli
