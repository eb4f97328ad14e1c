#include "io/store/spool.h"

#include <algorithm>
#include <cstring>

#include "clyoke/error.h"

namespace clyoke::io {

Spool::Spool(InputFiles files, Produce produce, const ReadContext& context, std::uint64_t lookback)
    : Spool(std::bind_front(&Spool::read_files, this, std::move(files), std::move(produce)),
            context, lookback) {}

Spool::Spool(std::function<void(SpoolWriter&)> fill, const ReadContext& context,
             std::uint64_t lookback)
    : on_change_(context.on_change), lookback_(lookback), stop_(context.interrupt) {
  thread_ = std::thread([this, fill = std::move(fill)] {
    try {
      SpoolWriter writer(*this);
      fill(writer);
      const std::scoped_lock lock(mutex_);
      extent_.complete = true;
      extent_.expected = extent_.ready;
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (closing_) return;
      error_ = std::current_exception();
    }
    announce();
  });
}

Spool::~Spool() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  stop_.raise();
  room_made_.notify_one();
  thread_.join();
}

Extent Spool::extent() const {
  const std::scoped_lock lock(mutex_);
  if (error_) std::rethrow_exception(error_);
  Extent extent = extent_;
  extent.full = is_full();
  return extent;
}

void Spool::read(std::uint64_t offset, std::span<std::byte> into) const {
  std::unique_lock lock(mutex_);
  while (!into.empty()) {
    if (offset + lookback_ < released_ || offset + into.size() > extent_.ready) {
      throw Error(ErrorKind::input, "a read went outside the part of the input that is held");
    }
    // The reference is taken and dropped under the lock, so that release_before can trust the
    // count.
    const Block block = blocks_[offset / block_bytes - first_block_];
    const std::size_t within = offset % block_bytes;
    const std::size_t size = std::min(into.size(), block_bytes - within);
    lock.unlock();
    std::memcpy(into.data(), block->data() + within, size);
    lock.lock();
    offset += size;
    into = into.subspan(size);
  }
}

void Spool::release_before(std::uint64_t offset) {
  const std::scoped_lock lock(mutex_);
  released_ = std::max(released_, std::min(offset, extent_.ready));
  while ((first_block_ + 1) * block_bytes + lookback_ <= released_) {
    if (blocks_.front().use_count() == 1 && !extent_.complete) {
      spare_blocks_.push_back(std::move(blocks_.front()));
    }
    blocks_.pop_front();
    ++first_block_;
  }
  room_made_.notify_one();
}

void Spool::demand(std::uint64_t offset) {
  const std::scoped_lock lock(mutex_);
  demanded_ = std::max(demanded_, offset);
  room_made_.notify_one();
}

void Spool::wait_beyond(std::uint64_t ready) const {
  std::unique_lock lock(mutex_);
  changed_.wait(lock,
                [&] { return extent_.ready > ready || extent_.complete || is_full() || error_; });
}

void Spool::read_files(const InputFiles& files, const Produce& produce, SpoolWriter& writer) {
  std::uint64_t total_bytes = 0;
  for (const auto& file : files) total_bytes += file->size();
  const bool sizes_are_known = all_plain(files) && total_bytes > 0;

  std::uint64_t earlier_bytes = 0;
  for (const auto& file : files) {
    FileStream stream(file, &stop_);
    if (sizes_are_known) {
      writer.share_read_ = [&] {
        return static_cast<double>(earlier_bytes + stream.fetched()) /
               static_cast<double>(total_bytes);
      };
    }
    writer.expected_.reset();
    produce(*file, stream, writer);
    earlier_bytes += file->size();
  }
}

bool Spool::has_room() const {
  // With nothing ready, nothing could be released: one record may outgrow the window.
  return blocks_.size() * block_bytes < window_bytes || extent_.ready < demanded_ ||
         extent_.ready == released_;
}

std::span<std::byte> Spool::add_block() {
  std::unique_lock lock(mutex_);
  if (!has_room()) {
    awaits_room_ = true;
    lock.unlock();
    announce();
    lock.lock();
    room_made_.wait(lock, [this] { return closing_ || has_room(); });
    awaits_room_ = false;
  }
  if (closing_) throw Error(ErrorKind::cancelled, "cancelled");
  stop_.check();
  if (spare_blocks_.empty()) {
    blocks_.push_back(std::make_unique_for_overwrite<Block::element_type>());
  } else {
    blocks_.push_back(std::move(spare_blocks_.back()));
    spare_blocks_.pop_back();
  }
  return *blocks_.back();
}

void Spool::announce() const {
  changed_.notify_all();
  on_change_();
}

std::span<const std::byte> SpoolWriter::append_some(Stream& stream) {
  const std::span<std::byte> into = room();
  const std::size_t got = stream.read_some(into);
  advance(got);
  return into.first(got);
}

void SpoolWriter::append(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const std::size_t size = std::min(bytes.size(), room().size());
    std::memcpy(room_.data(), bytes.data(), size);
    advance(size);
    bytes = bytes.subspan(size);
  }
}

void SpoolWriter::publish(std::uint64_t offset) {
  std::optional<std::uint64_t> expected = expected_;
  if (const double share = share_read_ ? share_read_() : 0; share > 0 && !expected) {
    expected = static_cast<std::uint64_t>(static_cast<double>(written_) / share);
  }
  std::unique_lock lock(spool_.mutex_);
  if (offset <= spool_.extent_.ready) return;
  spool_.extent_.ready = offset;
  spool_.extent_.expected = expected;
  lock.unlock();
  spool_.announce();
}

std::span<std::byte> SpoolWriter::room() {
  if (room_.empty()) room_ = spool_.add_block();
  return room_;
}

void SpoolWriter::advance(std::size_t size) {
  room_ = room_.subspan(size);
  written_ += size;
}

}  // namespace clyoke::io
