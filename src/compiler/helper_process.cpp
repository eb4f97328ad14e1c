#include "compiler/helper_process.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "base/companion.h"
#include "clyoke/error.h"

namespace clyoke::compiler {
namespace {

namespace fs = std::filesystem;

fs::path helper_path() {
  const char* chosen = std::getenv("CLYOKE_COMPILER");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  if (auto path = find_companion("clyoke-compiler")) return std::move(*path);
  throw Error(ErrorKind::job,
              fmt::format("the program clyoke-compiler is not installed with {}; put it into that "
                          "folder, or set CLYOKE_COMPILER to its path",
                          own_folder().string()));
}

[[noreturn]] void fail_to_start(const fs::path& path, int code) {
  throw Error(ErrorKind::job, fmt::format("cannot start the compiler {}: {}", path.string(),
                                          std::generic_category().message(code)));
}

/// Returns the socket that is the new process's standard input.
Descriptor start_helper(pid_t& id) {
  std::string path = helper_path();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail_to_start(path, errno);
  }
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);

  std::string mode = "--serve=" CLYOKE_VERSION;
  const std::array<char*, 3> words = {path.data(), mode.data(), nullptr};
  // Nothing else of the environment may change its answers.
  const char* libraries = std::getenv("LD_LIBRARY_PATH");
  std::string variable = fmt::format("LD_LIBRARY_PATH={}", libraries != nullptr ? libraries : "");
  const std::array<char*, 2> variables = {variable.data(), nullptr};

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, theirs.get(), STDIN_FILENO);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t settings;
  posix_spawnattr_init(&settings);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&settings, &none);
  // In a group of its own it misses the terminal's Ctrl-C, which would look like a crash.
  posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  const int code =
      posix_spawn(&id, path.c_str(), &files, &settings, words.data(), variables.data());
  posix_spawnattr_destroy(&settings);
  posix_spawn_file_actions_destroy(&files);
  if (code != 0) fail_to_start(path, code);
  return ours;
}

/// Its exit status, or -1 if it has none or the caller's program has taken it.
int reap(pid_t id) {
  int status = 0;
  while (waitpid(id, &status, 0) < 0) {
    if (errno != EINTR) return -1;
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void throw_if_explained(int status) {
  const auto fail_if = [status](Exit cause, const std::string& message) {
    if (status == static_cast<int>(cause)) throw Error(ErrorKind::job, message);
  };
  fail_if(Exit::out_of_time,
          fmt::format("the kernel takes the compiler more than {} seconds", most_seconds));
  fail_if(Exit::out_of_memory,
          fmt::format("the kernel takes the compiler more memory than it may have, at most {} GiB",
                      most_bytes >> 30));
  fail_if(Exit::cannot_load, fmt::format("cannot start the compiler {}: a library that it needs is "
                                         "missing; run it to see which",
                                         helper_path().string()));
  fail_if(Exit::other_version, fmt::format("{} belongs to another version than clyoke {}",
                                           helper_path().string(), CLYOKE_VERSION));
}

}  // namespace

Hash helper_identity() {
  const fs::path path = helper_path();
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) fail_to_start(path, errno);
  return Hash().add(CLYOKE_VERSION, file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

HelperProcess::HelperProcess(const Interrupt& interrupt) : channel_(start_helper(id_), interrupt) {}

HelperProcess::~HelperProcess() {
  if (id_ == 0) return;
  // It waits for this, so the id cannot have passed to another process.
  kill(id_, SIGKILL);
  reap(id_);
}

std::optional<Reply> HelperProcess::next_reply() {
  const std::optional<std::string> message = channel_.receive();
  if (!message) {
    throw_if_explained(reap(std::exchange(id_, 0)));
    return std::nullopt;
  }
  auto reply = decode<Reply>(*message);
  if (const auto* failure = std::get_if<Failure>(&reply)) {
    throw Error(ErrorKind::job, failure->message);
  }
  return reply;
}

}  // namespace clyoke::compiler
