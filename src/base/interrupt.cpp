#include "base/interrupt.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "clyoke/error.h"

namespace clyoke {

void Interrupt::raise() {
  const std::scoped_lock lock(mutex_);
  raised_ = true;
  if (event_) eventfd_write(event_.get(), 1);
}

int Interrupt::event() const {
  const std::scoped_lock lock(mutex_);
  throw_if_raised();
  if (!event_) event_ = Descriptor(eventfd(0, EFD_CLOEXEC));
  if (!event_) throw std::system_error(errno, std::generic_category(), "eventfd");
  return event_.get();
}

void Interrupt::wait_for(int descriptor, short events, const Interrupt* other) const {
  if (other == nullptr) other = this;
  std::array<pollfd, 3> watched = {
      {{descriptor, events, 0}, {event(), POLLIN, 0}, {other->event(), POLLIN, 0}}};
  while (poll(watched.data(), watched.size(), -1) < 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "poll");
  }
  throw_if_raised();
  other->throw_if_raised();
}

void Interrupt::throw_if_raised() const {
  if (raised_) throw Error(ErrorKind::cancelled, "cancelled");
}

}  // namespace clyoke
