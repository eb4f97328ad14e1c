#include "cli/timed_process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <memory>
#include <system_error>

#include "cli/json.h"

namespace clyoke::cli {
namespace {

using OpenStream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

OpenStream stream_of(int descriptor, const char* mode) {
  OpenStream stream(fdopen(descriptor, mode), std::fclose);
  if (!stream) throw std::system_error(errno, std::generic_category(), "cannot start a run");
  return stream;
}

std::string rest_of(std::FILE* stream) {
  std::string text;
  for (int letter = 0; (letter = std::fgetc(stream)) != EOF;) text += static_cast<char>(letter);
  return text;
}

[[noreturn]] void become_run(char* const* arguments, int report, int messages) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  fcntl(report, F_SETFD, 0);
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  dup2(messages, STDERR_FILENO);
  execv("/proc/self/exe", arguments);
  _exit(1);
}

}  // namespace

TimedRun time_process(const std::vector<std::string>& arguments) {
  std::array<int, 2> ends{-1, -1};
  [[maybe_unused]] const int shown_by_stream_of = pipe2(ends.data(), O_CLOEXEC);
  const OpenStream report = stream_of(ends[0], "r");
  OpenStream childs_end = stream_of(ends[1], "w");
  const OpenStream messages = stream_of(memfd_create("messages", MFD_CLOEXEC), "r");

  std::vector<std::string> words{"clyoke", "run", "--quiet", "--report",
                                 "/dev/fd/" + std::to_string(ends[1])};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();

  const int messages_descriptor = fileno(messages.get());
  const auto began = std::chrono::steady_clock::now();
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a run");
  if (child == 0) become_run(pointers.data(), ends[1], messages_descriptor);
  childs_end.reset();
  const std::string json = rest_of(report.get());
  int status = 0;
  waitpid(child, &status, 0);
  const std::chrono::duration<double> total = std::chrono::steady_clock::now() - began;

  // A loop that does not converge has status 1, and still a time.
  if (!json.empty()) return {total.count(), report_from_json(json)};
  std::fseek(messages.get(), 0, SEEK_SET);
  throw ProcessFailed(WIFEXITED(status) ? std::max(WEXITSTATUS(status), 1) : 128 + WTERMSIG(status),
                      rest_of(messages.get()));
}

}  // namespace clyoke::cli
