#include "io/interrupt.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "clyoke/error.h"

namespace clyoke::io {

Interrupt::Interrupt() : event_(eventfd(0, EFD_CLOEXEC)) {
  if (!event_) throw std::system_error(errno, std::generic_category(), "eventfd");
}

void Interrupt::raise() {
  raised_ = true;
  eventfd_write(event_.get(), 1);
}

void Interrupt::wait_for(int descriptor, short events) const {
  std::array<pollfd, 2> watched = {{{descriptor, events, 0}, {event_.get(), POLLIN, 0}}};
  while (poll(watched.data(), watched.size(), -1) < 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "poll");
  }
  throw_if_raised();
}

void Interrupt::throw_if_raised() const {
  if (raised_) throw Error(ErrorKind::cancelled, "cancelled");
}

}  // namespace clyoke::io
