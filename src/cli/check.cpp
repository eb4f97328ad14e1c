#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "cli/analysis.h"
#include "cli/child_process.h"
#include "cli/json.h"
#include "cli/oclgrind_log.h"
#include "cli/run_request.h"
#include "cli/signals.h"
#include "cli/text.h"

namespace clyoke::cli {
namespace {

constexpr const char* role_variable = "CLYOKE_POSE_AS";
constexpr const char* values_variable = "CLYOKE_VALUES_TO";

std::string find_oclgrind() {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (!folder.empty() && access((folder + "/oclgrind").c_str(), X_OK) == 0)
      return folder + "/oclgrind";
  }
  refuse("--deep needs Oclgrind, which is not on the PATH (apt install oclgrind)");
}

ChildCommand under_oclgrind(ChildCommand check, const std::string& oclgrind, DeviceType role,
                            const MemoryFile& log, const MemoryFile& values) {
  // Optimised code loses its lines, and holds instructions that Oclgrind does not know.
  check.words.insert(check.words.begin(), {oclgrind, "--data-races", "--build-options",
                                           "-cl-opt-disable", "--global-mem-size", "4000000000",
                                           "--local-mem-size", "49152", "--log", log.path()});
  check.variables = {fmt::format("{}={}", role_variable, name_of(role)),
                     fmt::format("{}={}", values_variable, values.path())};
  return check;
}

/// A failed check and Oclgrind's complaint begin with the same line and kernel, and go on in words
/// of their own. Oclgrind may leave out the start of the file's path.
bool is_same_mistake(const Finding& known, const Finding& simulated) {
  const auto place_of = [](const Finding& it) {
    return it.message.substr(0, it.message.find("' "));
  };
  return known.kind == simulated.kind &&
         (known.kind.ends_with("out-of-bounds") ? place_of(known).ends_with(place_of(simulated))
                                                : known.message == simulated.message);
}

/// One run under Oclgrind.
class Simulation {
 public:
  Simulation(const ChildCommand& check, const std::string& oclgrind, DeviceType role)
      : label_(fmt::format("Oclgrind as a {}", role == DeviceType::cpu ? "CPU" : "GPU")),
        role_(role),
        process_(under_oclgrind(check, oclgrind, role, log_, values_)) {}

  bool has_ended() { return process_.has_ended(); }

  /// Why it did not get through the sample, or "".
  std::string failure() const {
    const int status = process_.status();
    if (status == 0) return oclgrind_failure(log_.text());
    if (const char* signal = status > 128 ? sigabbrev_np(status - 128) : nullptr)
      return fmt::format("it crashed with SIG{}", signal);
    constexpr std::string_view prefix = "clyoke: ";
    std::string text = process_.messages();
    if (text.find(prefix) != std::string::npos) text.erase(0, text.find(prefix) + prefix.size());
    text.erase(text.find_last_not_of('\n') + 1);
    return text.empty() ? fmt::format("it ended with status {}", status) : text;
  }

  void add_to(CheckReport& report) const {
    for (Finding& finding : oclgrind_findings(log_.text())) {
      auto known = std::ranges::find_if(
          report.findings, [&](const Finding& it) { return is_same_mistake(it, finding); });
      if (known == report.findings.end()) known = report.findings.insert(known, std::move(finding));
      if (std::ranges::count(known->devices, label_) == 0) known->devices.push_back(label_);
    }
    if (!failure().empty())
      report.notes.push_back(fmt::format("{} did not finish: {}", label_, failure()));
  }

  /// With the devices of its own kind, which are given the same source.
  void compare_values(CheckReport& report, const Tolerance& tolerance) const {
    // Values that are wrong already would differ for the same reason.
    if (!failure().empty() || !oclgrind_findings(log_.text()).empty()) return;
    const Rehearsal simulated{"Oclgrind", role_, values_.text()};
    for (const Rehearsal& real : report.rehearsals) {
      if ((real.type == DeviceType::cpu) != (role_ == DeviceType::cpu)) continue;
      for (Finding& finding : Analyzer::compare(real, simulated, tolerance))
        report.findings.push_back(std::move(finding));
    }
  }

 private:
  std::string label_;
  DeviceType role_;
  MemoryFile log_;
  MemoryFile values_;
  ChildProcess process_;
};

/// Runs this `check` command again under Oclgrind, once as for a CPU and once as for a GPU. Those
/// are processes of their own, since Oclgrind replaces the drivers, and since they must still work
/// after a kernel has crashed this one.
class DeepCheck {
 public:
  /// Throws ErrorKind::arguments if Oclgrind is not installed.
  explicit DeepCheck(Arguments arguments)
      : oclgrind_(find_oclgrind()),
        check_{.words = {arguments.begin(), arguments.end()},
               .input_offset = standard_input_offset(),
               .stop_signal = SIGKILL} {
    check_.words.insert(check_.words.begin(), std::filesystem::read_symlink("/proc/self/exe"));
  }

  /// Blocks until both have ended, and returns whether either got through. A stop signal ends them
  /// and this process.
  bool add_to(CheckReport& report, const Tolerance& tolerance) const {
    Simulation cpu(check_, oclgrind_, DeviceType::cpu);
    Simulation gpu(check_, oclgrind_, DeviceType::gpu);
    while (!cpu.has_ended() || !gpu.has_ended()) {
      exit_if_stopped();
      std::this_thread::sleep_for(std::chrono::milliseconds(25));
    }
    cpu.add_to(report);
    gpu.add_to(report);
    cpu.compare_values(report, tolerance);
    gpu.compare_values(report, tolerance);
    // Pinned values may suit only one of the two, but a check that saw nothing must not pass.
    if (cpu.failure().empty() || gpu.failure().empty()) return true;
    if (!report.findings.empty()) return false;
    refuse("--deep could not run the job under Oclgrind: {}", gpu.failure());
  }

  /// What this process is to pose as, if it is one of the two.
  static std::optional<DeviceType> role_of_this_process() {
    const char* role = std::getenv(role_variable);
    if (role == nullptr) return std::nullopt;
    return role == name_of(DeviceType::cpu) ? DeviceType::cpu : DeviceType::gpu;
  }

 private:
  std::string oclgrind_;
  /// This program's, with standard input as it stood before the check read it.
  ChildCommand check_;
};

std::string findings_text(std::span<const Finding> findings) {
  std::string text;
  for (const Finding& finding : findings) {
    text += fmt::format("{}: {} [{}]\n", finding.kind, finding.message,
                        fmt::join(finding.devices, ", "));
    if (!finding.advice.empty()) text += "  " + finding.advice + "\n";
  }
  return text;
}

std::string verdict_text(const CheckReport& report, bool is_deep) {
  std::string text;
  for (const std::string& note : report.notes) text += "note: " + note + "\n";
  text += report.findings.empty() ? "no mistake found" : counted(report.findings.size(), "finding");
  // A crash leaves no more than its finding.
  if (report.devices.empty()) return text + "\n";
  return text + fmt::format(" in {} on {}{}\n",
                            counted(report.sample, report.is_resident ? "step" : "record"),
                            counted(report.devices.size(), "device"),
                            is_deep ? ", and under Oclgrind" : "");
}

int check_job(Analysis& analysis, const Flags& flags, CheckOptions options,
              const std::optional<DeepCheck>& deep) {
  options.on_launch = analysis.launch_recorder();
  options.rehearses = deep.has_value();
  CheckReport report;
  const auto crash = analysis.supervise(
      [&] { report = analysis.analyzer().check(analysis.job(), analysis.run(), options); });
  if (crash) report.findings = {*crash};

  // Oclgrind is slow, so what is known already is not held back.
  const bool is_json = flags.has("json");
  const std::size_t shown = report.findings.size();
  if (!is_json) analysis.print(patterns_text(report.patterns) + findings_text(report.findings));
  const bool was_deep = deep && deep->add_to(report, options.tolerance);
  analysis.print(is_json ? to_json(report)
                         : findings_text(std::span(report.findings).subspan(shown)) +
                               verdict_text(report, was_deep));
  return report.findings.empty() ? 0 : 1;
}

}  // namespace

void check_command(Arguments arguments) {
  const std::vector<Flag> own = {
      {"expect", "OUTPUT", "compare with known answers, named and laid out as for -o (repeatable)"},
      {"deep", "", "also run under Oclgrind, for races and to compare its values"},
  };
  const Flags flags(
      arguments, run_usage,
      "Run a sample of a job in several ways on each device, and report its mistakes.\n"
      "It takes the arguments of run, and writes no output.",
      {own, analysis_flags(), run_flags()});
  flags.help_or_expect_words(1);

  if (const auto role = DeepCheck::role_of_this_process()) {
    Analysis::conduct(flags, {}, [&](const Analysis& analysis) {
      const Rehearsal rehearsal =
          analysis.analyzer().rehearse(analysis.job(), analysis.run(), *role, sample_of(flags));
      if (const char* path = std::getenv(values_variable)) std::ofstream(path) << rehearsal.values;
      return 0;
    });
  }
  const CheckOptions options{tolerance_of(flags), outputs_named(flags.all("expect")),
                             sample_of(flags)};
  const auto deep = flags.has("deep") ? std::optional(DeepCheck(arguments)) : std::nullopt;
  Analysis::conduct(flags, engine_options(flags),
                    [&](Analysis& analysis) { return check_job(analysis, flags, options, deep); });
}

}  // namespace clyoke::cli
