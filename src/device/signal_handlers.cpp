#include "device/signal_handlers.h"

#include <dlfcn.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>

#include "device/quirks.h"

namespace clyoke::device {
namespace {

class Handlers {
 public:
  /// Never destroyed, since a driver may hold a thread beyond the exit.
  static Handlers& of_process() {
    static auto* const handlers = new Handlers;
    return *handlers;
  }

  void settle() {
    const std::scoped_lock lock(mutex_);
    settle_all();
  }

  void add_kernels(int change) {
    const std::scoped_lock lock(mutex_);
    const bool was_idle = kernels_ == 0;
    kernels_ += change;
    // A driver that compiles at a launch shows here first.
    if ((was_idle || kernels_ == 0) && settle(SIGFPE) == quirks::HandlerOwner::compiler)
      settle_all();
  }

 private:
  using Action = struct sigaction;

  void settle_all() {
    for (int number = 1; number < std::ssize(hosts_); ++number) settle(number);
  }

  /// Returns whose handler it found.
  quirks::HandlerOwner settle(int number) {
    Action found{};
    sigaction(number, nullptr, &found);
    const quirks::HandlerOwner owner = owner_of(found);
    if (owner == quirks::HandlerOwner::host) hosts_.at(number) = found;
    if (owner == quirks::HandlerOwner::runtime && number == SIGFPE) for_division_ = found;
    const bool may_divide = number == SIGFPE && kernels_ > 0 && for_division_;
    const Action& wanted = may_divide ? *for_division_ : hosts_.at(number);
    if (wanted.sa_handler != found.sa_handler) sigaction(number, &wanted, nullptr);
    return owner;
  }

  quirks::HandlerOwner owner_of(const Action& action) {
    void* const code = reinterpret_cast<void*>(action.sa_handler);
    const auto [known, is_new] = owners_.try_emplace(code, quirks::HandlerOwner::host);
    if (Dl_info place{}; is_new && dladdr(code, &place) != 0) {
      known->second =
          quirks::handler_owner(std::filesystem::path(place.dli_fname).filename().native());
    }
    return known->second;
  }

  std::mutex mutex_;
  /// For each standard signal, the latest action that was not a driver's.
  std::array<Action, 32> hosts_{};
  std::optional<Action> for_division_;
  std::map<void*, quirks::HandlerOwner> owners_;
  int kernels_ = 0;
};

}  // namespace

HandlerGuard::HandlerGuard() {
  Handlers::of_process().settle();
}

HandlerGuard::~HandlerGuard() {
  Handlers::of_process().settle();
}

std::shared_ptr<void> allow_division_by_zero() {
  Handlers::of_process().add_kernels(1);
  return {&Handlers::of_process(), [](Handlers* handlers) { handlers->add_kernels(-1); }};
}

}  // namespace clyoke::device
