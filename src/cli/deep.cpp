#include "cli/deep.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "cli/exit.h"
#include "cli/oclgrind_log.h"
#include "cli/signals.h"
#include "clyoke/error.h"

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
  throw Error(ErrorKind::arguments,
              "--deep needs Oclgrind, which is not on the PATH (apt install oclgrind)");
}

std::vector<char*> as_c_strings(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// A file with no name, which a child inherits.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("clyoke", 0)) {
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "memfd_create");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }
  std::string text() const { return (std::ostringstream() << std::ifstream(path()).rdbuf()).str(); }

 private:
  int descriptor_;
};

/// Standard input from `offset`, for one reader alone, or -1 if it cannot be read again.
int reopen_standard_input(off_t offset) {
  const int descriptor = offset < 0 ? -1 : open("/proc/self/fd/0", O_RDONLY | O_CLOEXEC);
  if (descriptor >= 0) lseek(descriptor, offset, SEEK_SET);
  return descriptor;
}

/// One run under Oclgrind. It is killed if it is dropped before its end.
class Simulation {
 public:
  Simulation(const DeepCheck::Command& command, DeviceType role)
      : label_(fmt::format("Oclgrind as a {}", role == DeviceType::cpu ? "CPU" : "GPU")) {
    // Optimised code loses its lines, and holds instructions that Oclgrind does not know.
    std::vector<std::string> words = {command.oclgrind,
                                      "--data-races",
                                      "--build-options",
                                      "-cl-opt-disable",
                                      "--global-mem-size",
                                      "4000000000",
                                      "--local-mem-size",
                                      "49152",
                                      "--log",
                                      log_.path(),
                                      std::filesystem::read_symlink("/proc/self/exe")};
    words.insert(words.end(), command.arguments.begin(), command.arguments.end());
    std::vector<std::string> variables = {fmt::format("{}={}", role_variable, name_of(role))};
    for (char** variable = environ; *variable != nullptr; ++variable)
      variables.emplace_back(*variable);

    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
      posix_spawn_file_actions_adddup2(&streams, printed_.descriptor(), stream);
    const int input = reopen_standard_input(command.input_offset);
    if (input >= 0) posix_spawn_file_actions_adddup2(&streams, input, STDIN_FILENO);
    const int failure = posix_spawn(&process_, command.oclgrind.c_str(), &streams, nullptr,
                                    as_c_strings(words).data(), as_c_strings(variables).data());
    posix_spawn_file_actions_destroy(&streams);
    if (input >= 0) close(input);
    if (failure != 0) throw std::system_error(failure, std::generic_category(), command.oclgrind);
  }
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation() { stop(); }

  void stop() {
    if (!has_ended()) kill(process_, SIGKILL);
  }

  bool has_ended() {
    has_ended_ = has_ended_ || waitpid(process_, &status_, WNOHANG) != 0;
    return has_ended_;
  }

  /// Why it did not get through the sample, or "".
  std::string failure() const {
    if (WIFSIGNALED(status_))
      return fmt::format("it crashed with SIG{}", sigabbrev_np(WTERMSIG(status_)));
    if (WEXITSTATUS(status_) == 0) return oclgrind_failure(log_.text());
    constexpr std::string_view prefix = "clyoke: ";
    std::string text = printed_.text();
    if (text.find(prefix) != std::string::npos) text.erase(0, text.find(prefix) + prefix.size());
    text.erase(text.find_last_not_of('\n') + 1);
    return text.empty() ? fmt::format("it ended with status {}", WEXITSTATUS(status_)) : text;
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
  MemoryFile printed_;
  pid_t process_ = 0;
  int status_ = 0;
  bool has_ended_ = false;
};

}  // namespace

DeepCheck::DeepCheck(Arguments arguments)
    : command_{find_oclgrind(),
               {arguments.begin(), arguments.end()},
               lseek(STDIN_FILENO, 0, SEEK_CUR)} {}

bool DeepCheck::add_to(CheckReport& report) const {
  Simulation cpu(command_, DeviceType::cpu);
  Simulation gpu(command_, DeviceType::gpu);
  while (!cpu.has_ended() || !gpu.has_ended()) {
    if (const auto signal = stop_signal()) {
      cpu.stop();
      gpu.stop();
      exit_now(128 + *signal);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
  }
  cpu.add_to(report);
  gpu.add_to(report);
  // Pinned values may suit only one of the two, but a check that saw nothing must not pass.
  if (cpu.failure().empty() || gpu.failure().empty()) return true;
  if (!report.findings.empty()) return false;
  throw Error(ErrorKind::arguments,
              "--deep could not run the job under Oclgrind: " + gpu.failure());
}

std::optional<DeviceType> DeepCheck::role_of_this_process() {
  const char* role = std::getenv(role_variable);
  if (role == nullptr) return std::nullopt;
  return role == name_of(DeviceType::cpu) ? DeviceType::cpu : DeviceType::gpu;
}

}  // namespace clyoke::cli
