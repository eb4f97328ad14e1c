#include "cli/child_process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <system_error>

namespace clyoke::cli {
namespace {

[[noreturn]] void fail_to_start() {
  throw std::system_error(errno, std::generic_category(), "cannot start a process");
}

std::vector<char*> as_c_strings(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

void reopen(int stream, const char* path, int mode) {
  const int descriptor = open(path, mode | O_CLOEXEC);
  if (descriptor >= 0) dup2(descriptor, stream);
}

/// Between fork and exec nothing may allocate, since another thread may have held the heap's lock.
[[noreturn]] void become(const ChildCommand& command, char* const* words, char* const* variables,
                         const char* messages) {
  prctl(PR_SET_PDEATHSIG, command.stop_signal);
  reopen(STDOUT_FILENO, "/dev/null", O_WRONLY);
  reopen(STDERR_FILENO, messages, O_WRONLY);
  if (command.input_offset) {
    // Opened anew, it has a position that no other child moves.
    reopen(STDIN_FILENO, "/proc/self/fd/0", O_RDONLY);
    lseek(STDIN_FILENO, *command.input_offset, SEEK_SET);
  }
  execve(words[0], words, variables);
  constexpr int cannot_execute = 126;
  _exit(cannot_execute);
}

}  // namespace

MemoryFile::MemoryFile() : descriptor_(memfd_create("clyoke", 0)) {
  if (descriptor_ < 0) fail_to_start();
}

MemoryFile::~MemoryFile() {
  close(descriptor_);
}

std::string MemoryFile::path() const {
  return "/proc/self/fd/" + std::to_string(descriptor_);
}

std::string MemoryFile::text() const {
  return (std::ostringstream() << std::ifstream(path()).rdbuf()).str();
}

ChildProcess::ChildProcess(ChildCommand command) : stop_signal_(command.stop_signal) {
  for (char** variable = environ; *variable != nullptr; ++variable)
    command.variables.emplace_back(*variable);
  const std::vector<char*> words = as_c_strings(command.words);
  const std::vector<char*> variables = as_c_strings(command.variables);
  const std::string messages = messages_.path();
  id_ = fork();
  if (id_ < 0) fail_to_start();
  if (id_ == 0) become(command, words.data(), variables.data(), messages.c_str());
}

ChildProcess::~ChildProcess() {
  if (!has_ended()) kill(id_, stop_signal_);
}

bool ChildProcess::has_ended() {
  has_ended_ = has_ended_ || waitpid(id_, &wait_status_, WNOHANG) != 0;
  return has_ended_;
}

void ChildProcess::wait() {
  while (!has_ended_) has_ended_ = waitpid(id_, &wait_status_, 0) >= 0 || errno != EINTR;
}

int ChildProcess::status() const {
  return WIFSIGNALED(wait_status_) ? 128 + WTERMSIG(wait_status_) : WEXITSTATUS(wait_status_);
}

std::optional<off_t> standard_input_offset() {
  const off_t offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
  const bool is_readable = (fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) != O_WRONLY;
  return offset >= 0 && is_readable ? std::optional(offset) : std::nullopt;
}

}  // namespace clyoke::cli
