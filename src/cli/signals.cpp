#include "cli/signals.h"

#include <array>
#include <csignal>

#include "cli/process.h"

namespace clyoke::cli {
namespace {

constexpr std::array all_stop_signals = {SIGINT, SIGTERM, SIGHUP};

/// One that the caller ignores, as nohup does, stays ignored.
const sigset_t& stop_signals() {
  static const sigset_t signals = [] {
    sigset_t heeded;
    sigemptyset(&heeded);
    for (const int number : all_stop_signals) {
      struct sigaction inherited{};
      sigaction(number, nullptr, &inherited);
      if (inherited.sa_handler != SIG_IGN) sigaddset(&heeded, number);
    }
    return heeded;
  }();
  return signals;
}

}  // namespace

void hold_stop_signals() {
  sigset_t held;
  sigemptyset(&held);
  for (const int number : all_stop_signals) sigaddset(&held, number);
  stop_signals();
  pthread_sigmask(SIG_BLOCK, &held, nullptr);
}

std::optional<int> stop_signal() {
  const timespec no_wait{};
  const int number = sigtimedwait(&stop_signals(), nullptr, &no_wait);
  return number > 0 ? std::optional(number) : std::nullopt;
}

void exit_if_stopped() {
  if (const auto signal = stop_signal()) exit_now(128 + *signal);
}

}  // namespace clyoke::cli
