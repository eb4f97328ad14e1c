#include "cli/signals.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>

#include "cli/exit.h"

namespace clyoke::cli {
namespace {

constexpr std::array all_stop_signals = {SIGINT, SIGTERM, SIGHUP};

std::atomic<int> fault_signal = 0;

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

void on_fault(int number) {
  if (gettid() == getpid()) {
    std::signal(number, SIG_DFL);
    return;
  }
  fault_signal = number;
  // Returning would fault again. The main thread cleans up and exits.
  while (true) pause();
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

void catch_faults() {
  for (const int number : {SIGBUS, SIGSEGV, SIGILL}) std::signal(number, on_fault);
}

std::optional<Error> fault() {
  if (fault_signal == 0) return std::nullopt;
  if (fault_signal == SIGBUS)
    return Error(ErrorKind::input, "an input file shrank while it was being read");
  return Error(ErrorKind::device, std::string("crashed with SIG") + sigabbrev_np(fault_signal) +
                                      "; most likely a kernel on the CPU read or wrote outside its "
                                      "buffers");
}

Error with_advice(const Error& fault) {
  if (fault.kind() != ErrorKind::device) return fault;
  return {fault.kind(), std::string(fault.what()) + ": try `clyoke check`"};
}

}  // namespace clyoke::cli
