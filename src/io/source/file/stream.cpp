#include "io/source/file/stream.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "clyoke/error.h"

namespace clyoke::io {
namespace {

constexpr std::size_t most_peek_bytes = std::size_t{256} << 10;
/// The most that Linux grants without privileges.
constexpr int pipe_buffer_bytes = 1 << 20;

bool is_readable_now(int descriptor) {
  pollfd watched = {descriptor, POLLIN, 0};
  return poll(&watched, 1, 0) > 0;
}

}  // namespace

std::size_t Stream::read_some(std::span<std::byte> into) {
  if (taken_ == ahead_.size()) {
    const std::size_t got = ended_ ? 0 : fetch(into);
    ended_ = got == 0;
    return got;
  }
  const std::size_t size = std::min(into.size(), ahead_.size() - taken_);
  std::memcpy(into.data(), ahead_.data() + taken_, size);
  taken_ += size;
  return size;
}

std::string_view Stream::peek(std::size_t size) {
  while (ahead_.size() - taken_ < size && !ended_) {
    ahead_.erase(0, std::exchange(taken_, 0));
    const std::size_t held = ahead_.size();
    ahead_.resize(held + peek_bytes_);
    const std::size_t got = fetch(std::as_writable_bytes(std::span(ahead_)).subspan(held));
    ahead_.resize(held + got);
    ended_ = got == 0;
    if (got == peek_bytes_) peek_bytes_ = std::min(2 * peek_bytes_, most_peek_bytes);
  }
  return std::string_view(ahead_).substr(taken_);
}

bool Stream::starts_with(std::string_view prefix) {
  for (std::size_t size = 1; size <= prefix.size(); ++size) {
    if (!peek(size).starts_with(prefix.substr(0, size))) return false;
  }
  return true;
}

StopSignal::StopSignal(std::shared_ptr<Interrupt> run)
    : run_(run ? std::move(run) : std::make_shared<Interrupt>()), event_(eventfd(0, EFD_CLOEXEC)) {
  if (!event_) throw std::system_error(errno, std::generic_category(), "eventfd");
}

void StopSignal::raise() {
  raised_ = true;
  eventfd_write(event_.get(), 1);
}

void StopSignal::check() const {
  if (raised_ || run_->raised()) throw Error(ErrorKind::cancelled, "cancelled");
}

void StopSignal::wait_for(int descriptor) const {
  if (is_readable_now(descriptor)) return;
  // The interrupt watches one descriptor, so ours are joined into one.
  const Descriptor either(epoll_create1(EPOLL_CLOEXEC));
  if (!either) throw std::system_error(errno, std::generic_category(), "epoll_create1");
  for (const int watched : {descriptor, event_.get()}) {
    epoll_event readable = {.events = EPOLLIN};
    if (epoll_ctl(either.get(), EPOLL_CTL_ADD, watched, &readable) != 0) {
      throw std::system_error(errno, std::generic_category(), "epoll_ctl");
    }
  }
  run_->wait_for(either.get(), POLLIN);
  check();
}

FileStream::FileStream(std::shared_ptr<const InputFile> file, const StopSignal* stop)
    : Stream(file->name()), file_(std::move(file)), stop_(stop) {
  if (file_->is_plain()) return;
  descriptor_ = file_->open();
  // Fails harmlessly on anything but a pipe.
  fcntl(descriptor_->get(), F_SETPIPE_SZ, pipe_buffer_bytes);
}

std::size_t FileStream::fetch(std::span<std::byte> into) {
  if (stop_ != nullptr) stop_->check();
  if (file_->is_plain()) {
    const std::uint64_t offset = file_->begin() + fetched_;
    into = into.first(std::min<std::uint64_t>(into.size(), file_->end() - offset));
    file_->read(offset, into);
    fetched_ += into.size();
    return into.size();
  }
  while (true) {
    stop_->wait_for(descriptor_->get());
    const ssize_t got = read(descriptor_->get(), into.data(), into.size());
    if (got >= 0) {
      fetched_ += got;
      return got;
    }
    if (errno != EINTR && errno != EAGAIN) file_->fail_to_read();
  }
}

bool FileStream::can_fetch() const {
  return file_->is_plain() || is_readable_now(descriptor_->get());
}

}  // namespace clyoke::io
