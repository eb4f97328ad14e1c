#include "cli/exit.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "clyoke/error.h"

namespace clyoke::cli {

void exit_now(int status) {
  const bool is_flushed = std::fflush(nullptr) == 0;
  if (status == 0 && !is_flushed) std::perror("clyoke: cannot write standard output");
  std::_Exit(status == 0 && !is_flushed ? 1 : status);
}

int status_for(const std::exception& error) {
  const auto* own = dynamic_cast<const Error*>(&error);
  const ErrorKind kind = own != nullptr ? own->kind() : ErrorKind::device;
  if (kind == ErrorKind::output_closed) return 128 + SIGPIPE;
  const bool is_users_to_fix =
      kind == ErrorKind::arguments || kind == ErrorKind::job || kind == ErrorKind::input;
  return is_users_to_fix ? 2 : 1;
}

void exit_with(const std::exception& error) {
  const int status = status_for(error);
  // A filter whose reader has had enough ends in silence.
  if (status != 128 + SIGPIPE) std::fprintf(stderr, "clyoke: %s\n", error.what());
  exit_now(status);
}

}  // namespace clyoke::cli
