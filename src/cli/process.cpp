#include "cli/process.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "cli/teardown.h"
#include "clyoke/document.h"
#include "clyoke/error.h"

namespace clyoke::cli {
namespace {

std::function<void(int)> act_before_exit;
std::string origin_of_errors;

}  // namespace

void plug_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

void tell_user(const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

int set_standard_output_aside() {
  const int real = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return real;
}

void print_to(int standard_output, std::string_view text) {
  Document("-", standard_output).save(text);
}

void before_exit(std::function<void(int)> last_act) {
  act_before_exit = std::move(last_act);
}

void name_origin_of_errors(std::string origin) {
  origin_of_errors = std::move(origin);
}

void exit_now(int status) {
  const bool is_flushed = std::fflush(nullptr) == 0;
  if (status == 0 && !is_flushed) {
    std::perror("clyoke: cannot write standard output");
    status = 1;
  }
  if (act_before_exit) act_before_exit(status);
  close_gpus_in_background();
  std::_Exit(status);
}

int status_for(const std::exception& error) {
  const auto* own = dynamic_cast<const Error*>(&error);
  const ErrorKind kind = own != nullptr ? own->kind() : ErrorKind::device;
  if (kind == ErrorKind::output_closed) return 128 + SIGPIPE;
  const bool is_users_to_fix =
      kind == ErrorKind::arguments || kind == ErrorKind::job || kind == ErrorKind::input;
  return is_users_to_fix ? 2 : 1;
}

const char* message_of(const std::exception& error) {
  const bool is_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  return is_memory ? "the host is out of memory" : error.what();
}

void exit_with(const std::exception& error) {
  const int status = status_for(error);
  const bool has_origin = std::string_view(error.what()).starts_with("rank ");
  // A filter whose reader has had enough ends in silence.
  if (status != 128 + SIGPIPE) {
    std::fprintf(stderr, "clyoke: %s%s\n", has_origin ? "" : origin_of_errors.c_str(),
                 message_of(error));
  }
  exit_now(status);
}

}  // namespace clyoke::cli
