#include "base/interrupt.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "clyoke/error.h"

namespace clyoke {

void Interrupt::raise() {
  const std::scoped_lock lock(mutex_);
  raised_ = true;
  if (event_) eventfd_write(event_.get(), 1);
}

int Interrupt::event() const {
  const std::scoped_lock lock(mutex_);
  if (raised_) throw Error(ErrorKind::cancelled, "cancelled");
  if (!event_) event_ = Descriptor(eventfd(0, EFD_CLOEXEC));
  if (!event_) throw std::system_error(errno, std::generic_category(), "eventfd");
  return event_.get();
}

void Interrupt::wait_for(int descriptor, short events, const Interrupt* other) const {
  if (other == nullptr) other = this;
  std::array<pollfd, 3> watched = {
      {{descriptor, events, 0}, {event(), POLLIN, 0}, {other->event(), POLLIN, 0}}};
  const int patience =
      watching_thread_ == std::this_thread::get_id() ? int{watch_period.count()} : -1;
  for (int ready = 0; ready <= 0;) {
    ready = poll(watched.data(), watched.size(), patience);
    if (ready < 0 && errno != EINTR)
      throw std::system_error(errno, std::generic_category(), "poll");
    throw_if_raised();
    other->throw_if_raised();
  }
}

void Interrupt::watch_here(std::function<void()> watcher) {
  watching_thread_ = std::this_thread::get_id();
  watcher_ = std::move(watcher);
  next_watch_ = std::chrono::steady_clock::now() + watch_period;
}

void Interrupt::watch_if_due() const {
  if (watching_thread_ != std::this_thread::get_id() ||
      std::chrono::steady_clock::now() < next_watch_)
    return;
  watcher_();
  next_watch_ = std::chrono::steady_clock::now() + watch_period;
}

void Interrupt::throw_if_raised() const {
  if (!raised_) watch_if_due();
  if (raised_) throw Error(ErrorKind::cancelled, "cancelled");
}

}  // namespace clyoke
