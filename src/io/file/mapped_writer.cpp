#include "io/file/mapped_writer.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <sstream>
#include <tuple>
#include <utility>

#include "base/descriptor.h"

namespace clyoke::io {
namespace {

constexpr std::uint64_t least_mapped_file = std::uint64_t{32} << 20;
constexpr std::size_t reserved_at_once = std::size_t{256} << 20;
/// A page that is faulted in is cleared first, so each thread has half the speed of a plain write.
constexpr std::size_t least_writing_threads = 4;
constexpr std::size_t most_writing_threads = 16;
/// MADV_COLLAPSE, which older headers lack.
constexpr int collapse_advice = 25;

/// Small pages cost more to fault in than to write, so the file system must cache huge ones. It
/// must also overwrite in place, or a page that is written back would need room once more.
bool takes_huge_pages(const struct statfs& file_system) {
  utsname system{};
  uname(&system);
  std::pair<int, int> version;
  char dot = 0;
  std::istringstream(system.release) >> version.first >> dot >> version.second;
  return (file_system.f_type == TMPFS_MAGIC && version >= std::pair(6, 1)) ||
         (file_system.f_type == EXT4_SUPER_MAGIC && version >= std::pair(6, 16));
}

}  // namespace

std::unique_ptr<MappedWriter> MappedWriter::if_faster(int descriptor, std::uint64_t final_size,
                                                      std::size_t threads) {
  struct statfs file_system{};
  if (final_size < least_mapped_file || threads < least_writing_threads ||
      fstatfs(descriptor, &file_system) != 0 || !takes_huge_pages(file_system)) {
    return nullptr;
  }
  return std::unique_ptr<MappedWriter>(new MappedWriter(descriptor, final_size,
                                                        std::min(threads, most_writing_threads),
                                                        file_system.f_type == TMPFS_MAGIC));
}

int MappedWriter::write(std::uint64_t offset, const Bytes& bytes) {
  // Borrowed bytes may be gone once this call has ended, in whichever way.
  const bool is_borrowed = bytes.memory.use_count() == 0;
  try {
    hand_over(offset, bytes);
  } catch (...) {
    wait();
    throw;
  }
  return wait_until(is_borrowed ? 0 : SIZE_MAX);
}

void MappedWriter::hand_over(std::uint64_t offset, const Bytes& bytes) {
  std::size_t done = 0;
  while (done < bytes.size && bytes.size >= huge_page_bytes / 8) {
    const std::uint64_t at = offset + done;
    const Bytes piece =
        bytes.part(done, std::min(bytes.size - done, huge_page_bytes - at % huge_page_bytes));
    if (!can_map(at, piece.size)) break;
    // Each thread has its next piece waiting.
    if (wait_until(2 * threads_.size() * huge_page_bytes) != 0) return;
    const std::scoped_lock lock(mutex_);
    threads_.post([this, mapping = mapping_, at, piece] {
      piece_ended(piece.size, write_piece(*mapping, at, piece));
    });
    pending_bytes_ += piece.size;
    done += piece.size;
  }
  piece_ended(0, write_at(descriptor_, offset + done, bytes.view().subspan(done)));
}

bool MappedWriter::can_map(std::uint64_t offset, std::size_t size) {
  if (mapping_ && mapping_->covers(offset, size)) return true;
  if (has_given_up_ || offset + size > final_size_) return false;
  const std::uint64_t end =
      std::min(offset - offset % huge_page_bytes + reserved_at_once, final_size_);
  // In tmpfs, reserving would allocate every page on this thread, and a fault does as well.
  const int status = is_in_memory_ ? ftruncate(descriptor_, static_cast<off_t>(end))
                                   : fallocate(descriptor_, 0, static_cast<off_t>(offset),
                                               static_cast<off_t>(end - offset));
  mapping_ =
      status == 0 ? Mapping::of(descriptor_, offset, end - offset, PageUse::writing) : nullptr;
  has_given_up_ = !mapping_;
  // A reservation that fails keeps what it got, which would leave no room for a journal.
  if (has_given_up_) std::ignore = ftruncate(descriptor_, static_cast<off_t>(offset));
  return !has_given_up_;
}

int MappedWriter::write_piece(const Mapping& mapping, std::uint64_t offset,
                              const Bytes& piece) const {
  const std::span<std::byte> place = mapping.at(offset, piece.size);
  const std::size_t lead = offset % huge_page_bytes;
  const bool holds_middle = lead <= huge_page_bytes / 2 && lead + piece.size > huge_page_bytes / 2;
  // As tmpfs is usually mounted, it makes a huge page only on request, and only around a small one.
  if (is_in_memory_ && holds_middle && mapping.covers(offset - lead, huge_page_bytes) &&
      fault_in(place.first(1), PageUse::writing)) {
    madvise(place.data() - lead, huge_page_bytes, collapse_advice);
  }
  if (!fault_in(place, PageUse::writing)) return write_at(descriptor_, offset, piece.view());
  std::memcpy(place.data(), piece.memory.get(), piece.size);
  mapping.drop(offset, piece.size);
  return 0;
}

void MappedWriter::piece_ended(std::size_t size, int error) {
  const std::scoped_lock lock(mutex_);
  pending_bytes_ -= size;
  if (error_ == 0) error_ = error;
  changed_.notify_one();
}

int MappedWriter::wait_until(std::size_t most_pending) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return pending_bytes_ <= most_pending; });
  return error_;
}

}  // namespace clyoke::io
