#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstring>
#include <memory>
#include <new>

#include "cli/signals.h"

namespace clyoke::cli {
namespace {

std::atomic<int> fault_signal = 0;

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

void catch_faults() {
  struct sigaction action{};
  action.sa_handler = on_fault;
  action.sa_flags = SA_ONSTACK;
  for (const int number : {SIGBUS, SIGSEGV, SIGILL}) sigaction(number, &action, nullptr);
}

std::optional<Error> fault() {
  if (fault_signal == 0) return std::nullopt;
  if (fault_signal == SIGBUS)
    return Error(ErrorKind::input, "an input file shrank while it was being read");
  return Error(ErrorKind::device, std::string("crashed with SIG") + sigabbrev_np(fault_signal) +
                                      "; most likely a kernel on the CPU read or wrote outside its "
                                      "buffers, or overflowed the stack");
}

Error with_advice(const Error& fault) {
  if (fault.kind() != ErrorKind::device) return fault;
  return {fault.kind(), std::string(fault.what()) + ": try `clyoke check`"};
}

}  // namespace clyoke::cli

// A thread that overflows its stack needs another on which to run the handler for SIGSEGV. Only the
// thread itself can set one up, and kernels run on threads that drivers start. So the program puts
// its own pthread_create before the C library's. Sanitizers do the same, and must not be displaced.
#ifndef __has_feature
#define __has_feature(name) 0
#endif

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) && \
    !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)

namespace {

struct ThreadStart {
  void* (*routine)(void*);
  void* argument;
  std::array<std::byte, std::size_t{64} << 10> signal_stack;
};

void* run_with_signal_stack(void* pointer) {
  const auto release = [](ThreadStart* start) {
    const stack_t none{.ss_flags = SS_DISABLE};
    sigaltstack(&none, nullptr);
    delete start;
  };
  const std::unique_ptr<ThreadStart, decltype(release)> start(static_cast<ThreadStart*>(pointer));
  const stack_t stack{.ss_sp = start->signal_stack.data(), .ss_size = start->signal_stack.size()};
  sigaltstack(&stack, nullptr);
  return start->routine(start->argument);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int pthread_create(pthread_t* thread,
                                                             const pthread_attr_t* attr,
                                                             void* (*routine)(void*),
                                                             void* arg) noexcept {
  static const auto create =
      reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  // Not zeroed, so that its pages cost nothing until a signal comes.
  auto* const start = new (std::nothrow) ThreadStart;
  if (start == nullptr) return EAGAIN;
  start->routine = routine;
  start->argument = arg;
  const int status = create(thread, attr, run_with_signal_stack, start);
  if (status != 0) delete start;
  return status;
}

#endif
