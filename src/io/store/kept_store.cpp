#include "io/store/kept_store.h"

#include <fmt/core.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <mutex>
#include <system_error>

#include "clyoke/error.h"

namespace clyoke::io {
namespace {

std::string temporary_folder() {
  const char* named = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
  return named != nullptr && *named != '\0' ? named : "/tmp";
}

}  // namespace

void fail_to_keep(int error_number) {
  throw Error(ErrorKind::input,
              fmt::format("cannot keep a copy of the input in {}: {}; set TMPDIR to a folder with "
                          "room for it, or give the input as a plain file",
                          temporary_folder(), std::generic_category().message(error_number)));
}

Descriptor nameless_file() {
  std::string path = temporary_folder() + "/clyoke-input-XXXXXX";
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file) fail_to_keep(errno);
  unlink(path.c_str());
  return file;
}

void append_to_copy(const Descriptor& file, std::span<const std::byte> bytes) {
  if (const int error = write_at(file.get(), lseek(file.get(), 0, SEEK_END), bytes))
    fail_to_keep(error);
}

void check_room_for_copy(const Descriptor& file, std::uint64_t copied_bytes) {
  struct statvfs disk{};
  if (fstatvfs(file.get(), &disk) == 0 && disk.f_blocks > 0 &&
      disk.f_bavail * disk.f_frsize < copied_bytes) {
    fail_to_keep(ENOSPC);
  }
}

InputLost InputLost::beyond(std::uint64_t kept_bytes) {
  return InputLost(
      fmt::format("the input is read only once, and no more than its first {} MiB are kept; give "
                  "it as a plain file",
                  kept_bytes >> 20));
}

void KeptStore::keep_up_to(std::uint64_t bytes) {
  if (!is_required_) most_bytes_ = bytes;
}

void KeptStore::keep_all() {
  if (loss_) throw InputLost(*loss_);
  is_required_ = true;
  most_bytes_ = UINT64_MAX;
}

void KeptStore::read(std::uint64_t offset, std::span<std::byte> into) const {
  if (offset >= kept_) return store_->read(offset, into);
  const std::shared_lock lock(mutex_);
  while (!into.empty() && offset < kept_) {
    std::size_t size = std::min<std::uint64_t>(into.size(), kept_ - offset);
    if (offset < head_.size()) {
      size = std::min(size, head_.size() - offset);
      std::copy_n(&head_[offset], size, into.begin());
    } else {
      const ssize_t got =
          pread(file_.get(), into.data(), size, static_cast<off_t>(offset - head_.size()));
      if (got < 0 && errno == EINTR) continue;
      if (got <= 0) fail_to_keep(got < 0 ? errno : EIO);
      size = static_cast<std::size_t>(got);
    }
    offset += size;
    into = into.subspan(size);
  }
  store_->read(offset, into);
}

void KeptStore::release_before(std::uint64_t offset) {
  if (!is_spooled() || loss_) return store_->release_before(offset);
  if (offset > most_bytes_) {
    forget(InputLost::beyond(most_bytes_).what());
    return store_->release_before(offset);
  }
  const Extent extent = store_->extent();
  // Nothing more needs the room.
  if (extent.complete) return;
  try {
    keep_before(std::min(offset, extent.ready));
  } catch (const Error& error) {
    if (is_required_) throw;
    forget(error.what());
  }
  store_->release_before(offset);
}

void KeptStore::keep_before(std::uint64_t offset) {
  constexpr std::uint64_t piece_bytes = std::uint64_t{1} << 20;
  const std::scoped_lock lock(mutex_);
  if (kept_ < std::min(offset, head_bytes)) {
    head_.reserve(head_bytes);
    head_.resize(std::min(offset, head_bytes));
    store_->read(kept_, std::span(head_).subspan(kept_));
    kept_ = head_.size();
  }
  for (std::vector<std::byte> piece; kept_ < offset; kept_ += piece.size()) {
    piece.resize(std::min(piece_bytes, offset - kept_));
    store_->read(kept_, piece);
    append_to_file(piece);
  }
}

void KeptStore::append_to_file(std::span<const std::byte> bytes) {
  if (!file_) file_ = nameless_file();
  if (!is_required_) check_room_for_copy(file_, kept_ - head_.size());
  append_to_copy(file_, bytes);
}

void KeptStore::forget(std::string why) {
  const std::scoped_lock lock(mutex_);
  loss_ = std::move(why);
  kept_ = 0;
  head_ = std::vector<std::byte>();
  file_ = Descriptor();
}

}  // namespace clyoke::io
