#include "cli/deep.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <thread>

#include "cli/flags.h"
#include "cli/oclgrind_log.h"
#include "cli/signals.h"

namespace clyoke::cli {
namespace {

constexpr const char* role_variable = "CLYOKE_POSE_AS";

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
                            const MemoryFile& log) {
  // Optimised code loses its lines, and holds instructions that Oclgrind does not know.
  check.words.insert(check.words.begin(), {oclgrind, "--data-races", "--build-options",
                                           "-cl-opt-disable", "--global-mem-size", "4000000000",
                                           "--local-mem-size", "49152", "--log", log.path()});
  check.variables = {fmt::format("{}={}", role_variable, name_of(role))};
  return check;
}

/// One run under Oclgrind.
class Simulation {
 public:
  Simulation(const ChildCommand& check, const std::string& oclgrind, DeviceType role)
      : label_(fmt::format("Oclgrind as a {}", role == DeviceType::cpu ? "CPU" : "GPU")),
        process_(under_oclgrind(check, oclgrind, role, log_)) {}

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
      auto known = std::ranges::find(report.findings, finding.message, &Finding::message);
      if (known == report.findings.end()) known = report.findings.insert(known, std::move(finding));
      if (std::ranges::count(known->devices, label_) == 0) known->devices.push_back(label_);
    }
    if (!failure().empty())
      report.notes.push_back(fmt::format("{} did not finish: {}", label_, failure()));
  }

 private:
  std::string label_;
  MemoryFile log_;
  ChildProcess process_;
};

}  // namespace

DeepCheck::DeepCheck(Arguments arguments)
    : oclgrind_(find_oclgrind()),
      check_{.words = {arguments.begin(), arguments.end()},
             .input_offset = standard_input_offset(),
             .stop_signal = SIGKILL} {
  check_.words.insert(check_.words.begin(), std::filesystem::read_symlink("/proc/self/exe"));
}

bool DeepCheck::add_to(CheckReport& report) const {
  Simulation cpu(check_, oclgrind_, DeviceType::cpu);
  Simulation gpu(check_, oclgrind_, DeviceType::gpu);
  while (!cpu.has_ended() || !gpu.has_ended()) {
    exit_if_stopped();
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
  }
  cpu.add_to(report);
  gpu.add_to(report);
  // Pinned values may suit only one of the two, but a check that saw nothing must not pass.
  if (cpu.failure().empty() || gpu.failure().empty()) return true;
  if (!report.findings.empty()) return false;
  refuse("--deep could not run the job under Oclgrind: {}", gpu.failure());
}

std::optional<DeviceType> DeepCheck::role_of_this_process() {
  const char* role = std::getenv(role_variable);
  if (role == nullptr) return std::nullopt;
  return role == name_of(DeviceType::cpu) ? DeviceType::cpu : DeviceType::gpu;
}

}  // namespace clyoke::cli
