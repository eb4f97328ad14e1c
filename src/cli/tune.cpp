#include <fmt/core.h>

#include "cli/analysis.h"
#include "cli/json.h"
#include "cli/process.h"
#include "cli/run_request.h"
#include "cli/text.h"

namespace clyoke::cli {
namespace {

std::string setting_text(const TuningValues& values) {
  std::string text;
  for (const auto& [name, value] : values) {
    const bool is_own_choice = (name == "local" || name == "grid") && value == 0;
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name,
                        is_own_choice ? "auto" : std::to_string(value));
  }
  return text;
}

/// One line of it. Of a compiler's log, that is its first error.
std::string gist_of(const std::string& message) {
  const std::size_t error = message.find("error", message.find('\n'));
  if (error == std::string::npos) return first_line(message);
  return first_line(message) + " " + first_line(message.substr(message.rfind('\n', error) + 1));
}

/// The latest candidate's row, under a heading if it is the device's first.
std::string candidate_row(const DeviceTuning& tuning) {
  const Candidate& candidate = tuning.candidates.back();
  const std::string heading = tuning.candidates.size() == 1
                                  ? fmt::format("{} {}\n", tuning.device.id, tuning.device.name)
                                  : "";
  if (!candidate.seconds) {
    return fmt::format("{}{:>13}  {}: {}\n", heading, "dropped", setting_text(candidate.values),
                       gist_of(candidate.why_dropped));
  }
  return fmt::format("{}{:>10.3f} ms  {}\n", heading, 1e3 * *candidate.seconds,
                     setting_text(candidate.values));
}

std::string outcome_text(const DeviceTuning& tuning, bool is_resident) {
  std::string text;
  const std::string& id = tuning.device.id;
  if (tuning.winner) {
    const Candidate& winner = tuning.candidates[*tuning.winner];
    text =
        fmt::format("{}: {} takes {:.3f} ms for {}", id, setting_text(winner.values),
                    1e3 * *winner.seconds, counted(tuning.sample, is_resident ? "step" : "record"));
    const std::optional<double> usual = tuning.candidates.front().seconds;
    if (*tuning.winner == 0) {
      text += "; nothing beat the default";
    } else if (usual) {
      text += fmt::format(", {:.2f} times as fast as the default", *usual / *winner.seconds);
    }
    text += "\n";
  }
  if (!tuning.kept_in.empty()) text += fmt::format("{}: kept in {}\n", id, tuning.kept_in);
  if (!tuning.is_complete)
    text += id + ": the budget ran out; tune again to go on from the winner, or raise --budget\n";
  for (const std::string& note : tuning.notes) text += fmt::format("{}: {}\n", id, note);
  return text;
}

int tune_job(Analysis& analysis, TuneOptions options, bool is_json) {
  std::mutex mutex;
  TuningValues attempt;
  options.on_launch = analysis.launch_recorder();
  options.on_attempt = [&](const TuningValues& values) {
    const std::scoped_lock lock(mutex);
    attempt = values;
  };
  if (!is_json)
    options.on_candidate = [&](const DeviceTuning& tuning) {
      analysis.print(candidate_row(tuning));
    };

  TuneReport report;
  const auto crash = analysis.supervise(
      [&] { report = analysis.analyzer().tune(analysis.job(), analysis.run(), options); });
  if (crash) {
    const std::scoped_lock lock(mutex);
    exit_with(Error(ErrorKind::device, fmt::format("with {}, {}; {}", setting_text(attempt),
                                                   crash->message, crash->advice)));
  }
  if (is_json) {
    analysis.print(to_json(report));
    return 0;
  }
  analysis.print("\n");
  for (const DeviceTuning& tuning : report.devices)
    analysis.print(outcome_text(tuning, report.is_resident));
  return 0;
}

}  // namespace

void tune_command(Arguments arguments) {
  const std::vector<Flag> own = {
      {"budget", "SECONDS", "the time to spend on all devices together (default 30)"},
      {"exhaustive", "", "try every combination, however long it takes unless --budget is given"},
  };
  const Flags flags(
      arguments, run_usage,
      "Find a job's fastest [tune] values, or else its work-group size, on each device.\n"
      "It takes the arguments of run, and keeps the winners for later runs.",
      {own, analysis_flags(), run_flags()});
  flags.help_or_expect_words(1);

  TuneOptions options{.is_exhaustive = flags.has("exhaustive"),
                      .tolerance = tolerance_of(flags),
                      .sample = sample_of(flags)};
  if (flags.has("budget") || options.is_exhaustive) options.budget = flags.positive("budget");
  Analysis::conduct(flags, engine_options(flags), [&](Analysis& analysis) {
    return tune_job(analysis, options, flags.has("json"));
  });
}

}  // namespace clyoke::cli
