#include "io/interrupt.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "clyoke/error.h"

namespace clyoke::io {

void Interrupt::raise() {
  const std::scoped_lock lock(mutex_);
  raised_ = true;
  if (event_) eventfd_write(event_->get(), 1);
}

void Interrupt::wait_for(int descriptor, short events) const {
  std::unique_lock lock(mutex_);
  throw_if_raised();
  if (!event_) {
    Descriptor made(eventfd(0, EFD_CLOEXEC));
    if (!made) throw std::system_error(errno, std::generic_category(), "eventfd");
    event_.emplace(std::move(made));
  }
  std::array<pollfd, 2> watched = {{{descriptor, events, 0}, {event_->get(), POLLIN, 0}}};
  lock.unlock();
  while (poll(watched.data(), watched.size(), -1) < 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "poll");
  }
  throw_if_raised();
}

void Interrupt::throw_if_raised() const {
  if (raised_) throw Error(ErrorKind::cancelled, "cancelled");
}

}  // namespace clyoke::io
