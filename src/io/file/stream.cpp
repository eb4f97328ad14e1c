#include "io/file/stream.h"

#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace clyoke::io {
namespace {

constexpr std::size_t most_peek_bytes = std::size_t{256} << 10;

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

void StopSignal::check() const {
  own_.throw_if_raised();
  run_->throw_if_raised();
}

void StopSignal::wait_for(int descriptor) const {
  if (!is_readable_now(descriptor)) own_.wait_for(descriptor, POLLIN, run_.get());
}

FileStream::FileStream(std::shared_ptr<const InputFile> file, const StopSignal* stop)
    : Stream(file->name()), file_(std::move(file)), stop_(stop) {
  if (file_->is_plain()) return;
  descriptor_ = file_->open();
  widen_pipe(descriptor_->get());
}

std::size_t FileStream::fetch(std::span<std::byte> into) {
  if (stop_ != nullptr) stop_->check();
  if (file_->is_plain()) {
    const std::uint64_t offset = file_->begin() + fetched_;
    into = into.first(std::min<std::uint64_t>(into.size(), file_->end() - offset));
    constexpr std::size_t piece_bytes = std::size_t{256} << 10;
    const auto read_piece = [&](std::size_t piece) {
      const std::size_t at = piece * piece_bytes;
      file_->read(offset + at, into.subspan(at, std::min(piece_bytes, into.size() - at)));
    };
    pool_ != nullptr ? pool_->for_each((into.size() + piece_bytes - 1) / piece_bytes, read_piece)
                     : file_->read(offset, into);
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
