#include "cli/signals.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace clyoke::cli {
namespace {

std::atomic<bool> file_has_shrunk = false;

/// One that the caller ignores, as nohup does, stays ignored.
const sigset_t& stop_signals() {
  static const sigset_t signals = [] {
    sigset_t heeded;
    sigemptyset(&heeded);
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction inherited{};
      sigaction(number, nullptr, &inherited);
      if (inherited.sa_handler != SIG_IGN) sigaddset(&heeded, number);
    }
    return heeded;
  }();
  return signals;
}

void on_bus_error(int /*number*/) {
  file_has_shrunk = true;
  // Returning would fault again. The main thread cleans up and exits.
  while (true) pause();
}

}  // namespace

void hold_stop_signals() {
  sigset_t held;
  sigemptyset(&held);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&held, number);
  stop_signals();
  pthread_sigmask(SIG_BLOCK, &held, nullptr);
}

std::optional<int> stop_signal() {
  const timespec no_wait{};
  const int number = sigtimedwait(&stop_signals(), nullptr, &no_wait);
  return number > 0 ? std::optional(number) : std::nullopt;
}

void catch_shrinking_files() {
  std::signal(SIGBUS, on_bus_error);
}

bool has_file_shrunk() {
  return file_has_shrunk;
}

}  // namespace clyoke::cli
