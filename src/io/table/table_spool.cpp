#include "io/table/table_spool.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "data/rows.h"
#include "io/store/kept_store.h"

namespace clyoke::io {
namespace {

constexpr std::uint64_t table_window_bytes = std::uint64_t{128} << 20;

}  // namespace

TableSpool::TableSpool(std::unique_ptr<TableReader> reader, Open reopen,
                       std::vector<std::size_t> lines, const ReadContext& context)
    : reader_(std::move(reader)),
      reopen_(std::move(reopen)),
      lines_(std::move(lines)),
      context_(context),
      stated_rows_(reader_->rows()) {
  start();
}

TableSpool::~TableSpool() {
  stop();
}

void TableSpool::start() {
  extent_ = {.expected = stated_rows_};
  text_bytes_.assign(lines_.empty() ? 0 : std::ranges::max(lines_) + 1, 0);
  thread_ = std::thread([this] {
    try {
      read_batches();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (is_closing_) return;
      error_ = std::current_exception();
    }
    announce();
  });
}

void TableSpool::stop() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  reader_->stop();
  room_made_.notify_one();
  thread_.join();
}

void TableSpool::read_batches() {
  while (wait_for_room()) {
    skip_released();
    std::optional<RecordBatch> batch = reader_->next();
    if (batch && batch->rows > 0) add(std::move(*batch));
    const std::scoped_lock lock(mutex_);
    if (batch ? extent_.ready > stated_rows_.value_or(UINT64_MAX)
              : extent_.ready < stated_rows_.value_or(0)) {
      throw Error(ErrorKind::input,
                  fmt::format("the table does not have the {} rows that it states", *stated_rows_));
    }
    if (batch) continue;
    extent_.complete = true;
    extent_.expected = extent_.ready;
    return;
  }
}

/// A run that is resumed has no use for the rows that it has done.
void TableSpool::skip_released() {
  std::unique_lock lock(mutex_);
  const std::uint64_t wanted = released_.empty() ? 0 : std::ranges::min(released_);
  // The places of lines follow from all the earlier ones.
  if (wanted <= extent_.ready || !reopen_ || !lines_.empty() || must_keep_) return;
  if (std::exchange(has_tried_to_skip_, true)) return;
  lock.unlock();
  std::unique_ptr<TableReader> reader = reopen_();
  const std::uint64_t skipped = reader->skip(wanted);
  lock.lock();
  if (skipped <= extent_.ready || is_closing_ || must_keep_) return;
  reader_.swap(reader);
  batches_.clear();
  kept_batches_ = window_bytes_ = 0;
  extent_.ready = skipped;
  loss_ = "it was passed over";
  lock.unlock();
  announce();
}

bool TableSpool::has_room() const {
  return window_bytes_ < table_window_bytes || extent_.ready < demanded_;
}

bool TableSpool::wait_for_room() {
  std::unique_lock lock(mutex_);
  room_made_.wait(lock, [this] { return is_closing_ || has_room(); });
  return !is_closing_;
}

void TableSpool::add(RecordBatch batch) {
  std::vector<std::uint64_t> text_bytes = text_bytes_;
  for (const std::size_t index : lines_) {
    const Column column = as_lines(batch.columns[index]);
    for (const LineSpan span : column.spans.view<LineSpan>()) text_bytes[index] += span.length + 1;
  }
  const double share = reader_->share_read();
  {
    const std::scoped_lock lock(mutex_);
    const auto& held = batches_.emplace_back(std::make_shared<const HeldBatch>(
        std::move(batch), extent_.ready, std::exchange(text_bytes_, text_bytes)));
    window_bytes_ += held->bytes();
    extent_.ready = held->end();
    if (share > 0 && !stated_rows_)
      extent_.expected = static_cast<std::uint64_t>(static_cast<double>(extent_.ready) / share);
  }
  announce();
}

void TableSpool::announce() const {
  changed_.notify_all();
  context_.on_change();
}

std::optional<std::uint64_t> TableSpool::rows() const {
  const std::scoped_lock lock(mutex_);
  return extent_.complete ? extent_.ready : stated_rows_;
}

Extent TableSpool::extent() const {
  const std::scoped_lock lock(mutex_);
  if (error_) std::rethrow_exception(error_);
  Extent extent = extent_;
  extent.full = !extent.complete && !has_room();
  return extent;
}

void TableSpool::wait_beyond(std::uint64_t ready) const {
  std::unique_lock lock(mutex_);
  changed_.wait(lock,
                [&] { return extent_.ready > ready || extent_.complete || !has_room() || error_; });
}

void TableSpool::demand(std::uint64_t row) {
  const std::scoped_lock lock(mutex_);
  demanded_ = std::max(demanded_, row);
  room_made_.notify_one();
}

std::vector<TablePart> TableSpool::parts(std::uint64_t first, std::uint64_t count) const {
  const std::scoped_lock lock(mutex_);
  std::vector<TablePart> parts;
  auto held = std::ranges::upper_bound(batches_, first, {}, &HeldBatch::end);
  for (const std::uint64_t end = first + count; first < end; ++held) {
    if (held == batches_.end() || (*held)->first() > first) {
      throw Error(ErrorKind::input, "a read went outside the part of the input that is held");
    }
    parts.push_back({*held, first, std::min(end, (*held)->end()) - first});
    first += parts.back().rows;
  }
  return parts;
}

std::uint64_t TableSpool::text_bytes(std::size_t column) const {
  const std::scoped_lock lock(mutex_);
  return text_bytes_[column];
}

std::string TableSpool::describe_row(std::uint64_t row) const {
  const std::scoped_lock lock(mutex_);
  return reader_->describe_row(row);
}

std::size_t TableSpool::add_reader() {
  const std::scoped_lock lock(mutex_);
  released_.push_back(0);
  return released_.size() - 1;
}

void TableSpool::release_before(std::size_t reader, std::uint64_t row) {
  const std::scoped_lock lock(mutex_);
  released_[reader] = std::max(released_[reader], row);
  const std::uint64_t released = std::ranges::min(released_);
  // Nothing more needs the room.
  if (extent_.complete && (must_keep_ || (most_kept_ > 0 && !loss_))) return;
  while (kept_batches_ < batches_.size() && batches_[kept_batches_]->end() <= released) {
    window_bytes_ -= batches_[kept_batches_]->bytes();
    kept_bytes_ += batches_[kept_batches_++]->bytes();
    try {
      if (!loss_) keep_released();
    } catch (const Error& error) {
      if (must_keep_) throw;
      loss_ = error.what();
      file_.reset();
    }
    for (; loss_ && kept_batches_ > 0; --kept_batches_) batches_.pop_front();
  }
  room_made_.notify_one();
}

void TableSpool::keep_released() {
  if (!must_keep_ && kept_bytes_ > most_kept_) throw InputLost::beyond(most_kept_);
  if (kept_bytes_ <= KeptStore::head_bytes) return;
  if (!file_) file_ = std::make_shared<const Descriptor>(nameless_file());
  if (!must_keep_) check_room_for_copy(*file_, file_bytes_);
  std::shared_ptr<const HeldBatch>& held = batches_[kept_batches_ - 1];
  held = std::make_shared<const HeldBatch>(held->moved_to(file_, file_bytes_));
}

void TableSpool::keep_up_to(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  most_kept_ = reopen_ ? 0 : bytes;
}

void TableSpool::keep_all() {
  {
    const std::scoped_lock lock(mutex_);
    must_keep_ = true;
  }
  if (!loss_) return;
  if (!reopen_) throw InputLost(*loss_);
  stop();
  std::unique_ptr<TableReader> reader = reopen_();
  const std::scoped_lock lock(mutex_);
  reader_ = std::move(reader);
  batches_.clear();
  std::ranges::fill(released_, 0);
  kept_bytes_ = window_bytes_ = demanded_ = 0;
  loss_.reset();
  is_closing_ = false;
  start();
}

void TableSpool::look_through(const std::function<bool(const std::vector<TablePart>&)>& look) {
  if (reopen_ && !must_keep_ && !extent().complete) {
    TableSpool other(reopen_(), {}, {}, context_);
    other.add_reader();
    return other.show(look);
  }
  const bool was_kept = must_keep_;
  keep_all();
  show(look);
  if (was_kept) return;
  // All that was shown is the window again.
  const std::scoped_lock lock(mutex_);
  must_keep_ = false;
  std::ranges::fill(released_, 0);
  window_bytes_ += std::exchange(kept_bytes_, 0);
  kept_batches_ = 0;
}

void TableSpool::show(const std::function<bool(const std::vector<TablePart>&)>& look) {
  for (std::uint64_t seen = 0;;) {
    wait_beyond(seen);
    context_.interrupt->throw_if_raised();
    const Extent now = extent();
    if (!look(parts(seen, now.ready - seen)) || now.complete) return;
    seen = now.ready;
    for (std::size_t reader = 0; reader < released_.size(); ++reader) release_before(reader, seen);
  }
}

}  // namespace clyoke::io
