#include "exec/journal/journal.h"

#include <fmt/core.h>

#include <algorithm>

#include "clyoke/error.h"

namespace clyoke::exec {
namespace {

std::string size_field(std::size_t output) {
  return fmt::format("output/{}", output);
}

void store_beside(const io::OutputFile& file, const io::Checkpoint& checkpoint) {
  checkpoint.write([&](const auto& pieces) { file.partial()->replace_journal(pieces); });
}

}  // namespace

void Journal::Files::add(const Files& more) {
  open.insert(open.end(), more.open.begin(), more.open.end());
  if (!obstacle) obstacle = more.obstacle;
}

Journal::Journal(std::shared_ptr<const Identity> identity, const Files& files,
                 const RunOptions& options, Monitor& monitor, Scope scope)
    : identity_(std::move(identity)),
      files_(files.open),
      monitor_(monitor),
      obstacle_(identity_->obstacle() ? identity_->obstacle() : files.obstacle),
      interval_(options.checkpoint_every) {
  for (const auto& file : files_) {
    if (file->partial() != nullptr) kept_.push_back(file.get());
  }
  flushed_.resize(kept_.size());
  if (kept_.empty() && !obstacle_) obstacle_ = "no output is a file; name one with -o";
  refuse_writing_to_inputs();
  if (options.resume) resume(scope);
}

Journal::~Journal() {
  if (writer_.valid()) writer_.wait();
}

void Journal::refuse_writing_to_inputs() const {
  for (const auto& file : files_) {
    struct stat status{};
    if (fstat(file->descriptor(), &status) != 0) continue;
    if (const auto input = identity_->name_as_input(status)) {
      throw Error(ErrorKind::arguments,
                  fmt::format("writing {} would change the input '{}' while it is read; to replace "
                              "a file, name it with -o",
                              file->name(), *input));
    }
  }
}

void Journal::resume(Scope scope) {
  if (obstacle_) throw Error(ErrorKind::arguments, "this run cannot use --resume: " + *obstacle_);
  resumed_ = read_checkpoint(scope);
  for (std::size_t i = 0; i < kept_.size(); ++i) {
    struct stat target{};
    if (resumed_) {
      kept_[i]->go_on_from(flushed_[i] = resumed_->number(size_field(i)));
    } else if (stat(kept_[i]->partial()->target().c_str(), &target) == 0 &&
               identity_->name_as_input(target)) {
      io::refuse_to_resume(
          fmt::format("{} is also an input and has no journal, so it may hold the "
                      "results already",
                      kept_[i]->name()));
    }
  }
  was_resumed_ = has_checkpoint_ = are_tied_ = resumed_.has_value();
  if (was_resumed_) monitor_.note_resumable();
}

std::optional<io::Checkpoint> Journal::read_checkpoint(Scope scope) {
  std::vector<std::optional<io::Checkpoint>> found;
  for (const io::OutputFile* file : kept_) {
    const auto& journal = found.emplace_back(io::Checkpoint::read(file->partial()->journal_path()));
    const auto changes = journal ? identity_->changes_since(*journal) : std::nullopt;
    if (changes && scope == Scope::member) return std::nullopt;
    if (changes) io::refuse_to_resume(*changes);
  }
  if (!found.front()) return std::nullopt;
  if (const auto fault = identity_->fault_in(*found.front())) {
    monitor_.warn(
        fmt::format("clyoke 0.1 wrote the journal of {} and may have got {} wrong, so "
                    "the work starts afresh",
                    kept_.front()->name(), *fault));
    return std::nullopt;
  }
  if (!identity_->suits_cut(*found.front())) {
    monitor_.warn(fmt::format("the input was cut otherwise for {}, so the work starts afresh",
                              kept_.front()->name()));
    return std::nullopt;
  }
  for (std::size_t i = 0; i < kept_.size(); ++i) {
    const std::uint64_t size = found.front()->number(size_field(i));
    const io::PartialFile& partial = *kept_[i]->partial();
    if (found[i] && partial.found_size() >= size) continue;
    if (found[i] && partial.found_size() > 0) {
      io::refuse_to_resume(
          fmt::format("'{}' is shorter than its journal says", partial.path().string()));
    }
    monitor_.warn(
        fmt::format("what was written of {} is gone, so the work starts afresh", kept_[i]->name()));
    return std::nullopt;
  }
  return std::move(found.front());
}

void Journal::begin() {
  for (io::OutputFile* file : kept_) file->partial()->start_afresh();
  has_begun_ = true;
}

bool Journal::is_due(std::uint64_t checkpoint_bytes) {
  // Saving this much takes about 1% of the usual interval.
  constexpr double bytes_per_interval = 50e6;
  if (obstacle_ || has_failed_) return false;
  if (writer_.valid() && writer_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    return false;
  }
  wait_for_writer();
  const Clock::time_point now = Clock::now();
  const double intervals =
      std::max(static_cast<double>(checkpoint_bytes) / bytes_per_interval, 1.0);
  if (now - last_due_ < intervals * interval_) return false;
  last_due_ = now;
  return true;
}

bool Journal::wants_final_checkpoint() const {
  const std::chrono::duration<double> usual_interval(RunOptions().checkpoint_every);
  return !obstacle_ && !has_failed_ && !is_ending_ &&
         (has_checkpoint_ || Clock::now() - began_ >= usual_interval);
}

void Journal::rely_on(const std::vector<std::filesystem::path>& paths) {
  if (!obstacle_) relied_on_.insert(relied_on_.end(), paths.begin(), paths.end());
}

void Journal::wait_for_writer() {
  if (!writer_.valid()) return;
  // A flush that has failed may succeed if it is tried again, though the bytes are lost.
  has_failed_ = true;
  writer_.get();
  has_failed_ = false;
}

void Journal::save(io::Checkpoint state) {
  wait_for_writer();
  begin();
  std::vector<std::uint64_t> sizes;
  sizes.reserve(kept_.size());
  for (io::OutputFile* file : kept_) {
    file->flush();
    sizes.push_back(file->size());
  }
  unflushed_ = std::exchange(relied_on_, {});
  has_checkpoint_ = true;
  writer_ = std::async(std::launch::async, [this, state = std::move(state), sizes]() mutable {
    io::block_write_signals();
    write(std::move(state), sizes);
  });
}

void Journal::write(io::Checkpoint state, const std::vector<std::uint64_t>& sizes) {
  // A flush cannot be interrupted, and the end of the run must not wait for a long one.
  constexpr std::uint64_t most_at_once = std::uint64_t{32} << 20;
  for (std::size_t i = 0; i < kept_.size(); ++i) {
    while (flushed_[i] < sizes[i] && !is_ending_) {
      const std::uint64_t end = std::min(flushed_[i] + most_at_once, sizes[i]);
      kept_[i]->partial()->flush(flushed_[i], end);
      flushed_[i] = end;
    }
    state.set(size_field(i), sizes[i]);
  }
  while (!unflushed_.empty() && !is_ending_) flush_one_relied();
  if (is_ending_) return;
  if (!std::exchange(are_tied_, true)) {
    io::Checkpoint tie;
    identity_->save_to(tie);
    for (const io::OutputFile* file : std::span(kept_).subspan(1)) store_beside(*file, tie);
  }
  identity_->save_to(state);
  store_beside(*kept_.front(), state);
  monitor_.note_resumable();
}

void Journal::flush_one_relied() {
  const std::filesystem::path path = std::move(unflushed_.back());
  unflushed_.pop_back();
  io::flush_path(path);
  if (unflushed_.empty() || unflushed_.back().parent_path() != path.parent_path()) {
    io::flush_path(path.parent_path());
  }
}

/// Long work should not be lost to a power cut just after its journal has gone, and short work
/// should not wait for the disk.
bool Journal::is_worth_flushing() const {
  constexpr double disk_bytes_per_second = 200e6;
  constexpr double seconds_per_file = 0.005;
  constexpr double affordable_share = 0.01;
  if (!has_checkpoint_) return false;
  double seconds =
      seconds_per_file * static_cast<double>(kept_.size() + unflushed_.size() + relied_on_.size());
  for (std::size_t i = 0; i < kept_.size(); ++i) {
    seconds += static_cast<double>(kept_[i]->size() - flushed_[i]) / disk_bytes_per_second;
  }
  const std::chrono::duration<double> spent = Clock::now() - began_;
  return was_resumed_ || std::min(seconds, interval_.count()) <= affordable_share * spent.count();
}

std::vector<std::filesystem::path> Journal::publish() {
  is_ending_ = true;
  wait_for_writer();
  const bool flushes = is_worth_flushing();
  for (const auto& file : files_) file->close();
  unflushed_.insert(unflushed_.end(), relied_on_.begin(), relied_on_.end());
  if (flushes) {
    for (const io::OutputFile* file : kept_) file->partial()->flush_all();
    while (!unflushed_.empty()) flush_one_relied();
  }
  for (io::OutputFile* file : kept_) file->publish();
  for (const io::OutputFile* file : kept_) {
    if (flushes) {
      io::flush_path(file->partial()->target().parent_path());
    } else {
      unflushed_.push_back(file->partial()->target());
    }
  }
  return std::move(unflushed_);
}

}  // namespace clyoke::exec
