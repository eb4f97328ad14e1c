#include "exec/stream/dispatcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "device/status.h"

namespace clyoke::exec {
namespace {

/// The byte budget, which the chunks that are dispatched and not committed share.
constexpr std::uint64_t base_budget = std::uint64_t{128} << 20;
constexpr std::uint64_t budget_per_worker = std::uint64_t{128} << 20;

/// How often deadlines are looked at while attempts are out, and cancellation otherwise.
constexpr std::chrono::milliseconds busy_tick(2);
constexpr std::chrono::milliseconds idle_tick(20);

constexpr double brief_bytes = 256 << 10;
constexpr schedule::Time longest_wait_for_all = 60;

}  // namespace

Dispatcher::Dispatcher(const Parts& parts, Position start, std::shared_ptr<EventQueue> event_queue,
                       HandOver hand_over)
    : source_(parts.source),
      options_(parts.options),
      resources_(parts.resources),
      device_set_(parts.device_set),
      sample_check_(parts.sample_check),
      monitor_(parts.monitor),
      event_queue_(std::move(event_queue)),
      hand_over_(std::move(hand_over)),
      policy_(device_set_.size(), options_.chunk),
      reorder_buffer_(start.units),
      extent_(source_.extent()),
      committed_(start.units),
      is_skipping_(start.units > 0) {
  monitor_.count_resumed(start.records);
}

void Dispatcher::join(schedule::WorkerId id, std::shared_ptr<Worker> worker, schedule::Time now) {
  if (device_set_.is_out(id)) return;
  update_capacities();
  const Capacity capacity = worker->capacity(units_per_record_);
  sample_check_.add_worker(worker, [this, id](Range sample, const std::exception_ptr& cause) {
    const Error error = as_error(cause);
    if (error.kind() != ErrorKind::device) throw Error(error);
    if (!device_set_.is_out(id)) retire(id, error, sample, now_);
  });
  workers_[id] = {std::move(worker), capacity};
  // What one worker leaves must still suit the others.
  multiple_ = {std::lcm(multiple_.records, capacity.multiple.records),
               multiple_.is_required || capacity.multiple.is_required};
  is_brief_ = extent_.complete &&
              static_cast<double>(extent_.ready) * capacity.bytes_per_unit < brief_bytes;
  first_join_ = std::min(first_join_, now);
  device_set_.admit(id);
  policy_.join(id, capacity.traits, now);
}

bool Dispatcher::take_turn() {
  await_events();
  monitor_.interrupt()->throw_if_raised();
  if (const auto late = device_set_.overdue()) {
    const auto oldest =
        std::ranges::find(owners_, late->first, [](const auto& entry) { return entry.second.id; });
    retire(late->first, late->second,
           oldest == owners_.end() ? std::nullopt : std::optional(oldest->second.range), now_);
  }
  if (is_skipping_) skip_committed();
  if (is_skipping_ || is_waiting_for_devices()) return true;
  extent_ = source_.extent();
  if (extent_.complete && committed_ == extent_.ready) return false;
  cleared_ = sample_check_.advance(extent_, multiple_, now_);
  update_capacities();
  for (auto& [id, state] : workers_) {
    if (state.backoff.is_paused() && largest_held(id) == 0) state.backoff.idle(now_);
  }
  speculate_on_oldest(now_);
  for (bool dispatched = true; dispatched;) {
    dispatched = false;
    for (const auto& [id, state] : workers_) dispatched = dispatch_one(id, now_) || dispatched;
  }
  return true;
}

void Dispatcher::await_events() {
  const bool is_waiting = !owners_.empty() || (!workers_.empty() && committed_ < extent_.ready);
  // A source that has room to read ahead is slower than the workers.
  const bool is_starved = !workers_.empty() && !extent_.complete && !extent_.full;
  const device::Clock::time_point since = device::Clock::now();
  if (is_brief_) event_queue_->expect_events();
  // Many runs together must not wake more often than one, since each waking interrupts a kernel.
  const auto runs = std::max(static_cast<int>(resources_.runs_in_progress()), 1);
  now_ =
      event_queue_->handle_events(is_waiting ? std::min(runs * busy_tick, idle_tick) : idle_tick);
  if (is_starved) monitor_.record_wait(since, "waiting for input");
}

/// Chunks of a fixed size wait for every device, and so does a required multiple, which all must
/// agree on. Even an empty input waits for one, to learn whether the job is sound.
bool Dispatcher::is_waiting_for_devices() const {
  const bool waits_for_all = options_.chunk || multiple_.is_required;
  return workers_.empty() ||
         (waits_for_all && !device_set_.is_settled() && now_ - first_join_ < longest_wait_for_all);
}

/// An archive can only be unpacked from its start.
void Dispatcher::skip_committed() {
  extent_ = source_.extent();
  source_.release_before(std::min(committed_, extent_.ready));
  is_skipping_ = extent_.ready < committed_;
  if (is_skipping_ && extent_.complete) {
    throw Error(ErrorKind::input,
                "the input is shorter than the part that the journal has as done");
  }
}

void Dispatcher::update_capacities() {
  constexpr double tolerated_drift = 1.4;
  const double latest = source_.units_per_record();
  if (std::max(latest / units_per_record_, units_per_record_ / latest) < tolerated_drift) return;
  units_per_record_ = latest;
  for (auto& [id, state] : workers_) state.capacity = state.worker->capacity(latest);
}

std::uint64_t Dispatcher::largest_held(schedule::WorkerId id) const {
  std::uint64_t largest = 0;
  for (const auto& [ticket, owner] : owners_) {
    if (owner.id == id) largest = std::max(largest, owner.range.size());
  }
  return largest;
}

schedule::Supply Dispatcher::supply_for(const WorkerState& state) const {
  const auto in_units = [&](std::uint64_t bytes) {
    return static_cast<schedule::Size>(static_cast<double>(bytes) / state.capacity.bytes_per_unit);
  };
  const Range pending = reorder_buffer_.pending(cleared_);
  schedule::Supply supply;
  supply.ready = pending.size();
  if (const auto total = extent_.complete ? extent_.ready : extent_.expected) {
    supply.remaining = std::max(*total, extent_.ready) - reorder_buffer_.dispatched_units();
  }
  supply.growing =
      !extent_.complete && !extent_.full && !reorder_buffer_.has_gap() && !options_.chunk;
  const std::size_t runs = resources_.runs_in_progress();
  const std::uint64_t allowed = state.time_slice.largest(state.capacity, runs);
  const std::uint64_t largest = std::min(allowed, state.backoff.limit().value_or(allowed));
  supply.largest = options_.chunk.value_or(largest);
  supply.shared_size = state.time_slice.shared_size();

  const auto chunk_units = static_cast<schedule::Size>(
      std::min(options_.chunk ? static_cast<double>(*options_.chunk) * units_per_record_
                              : static_cast<double>(largest),
               0x1p52));
  // However large its chunks are, each worker can have one and the next.
  const std::uint64_t budget = base_budget + budget_per_worker * workers_.size();
  supply.window = std::max(in_units(budget / TimeSlice::memory_divisor(runs)),
                           (workers_.size() + 1) * chunk_units);
  supply.room = supply.window -
                std::min(supply.window, in_units(reorder_buffer_.held_bytes() + committing_bytes_));
  // Nothing can be committed, and so no room freed, until this gap is filled.
  if (reorder_buffer_.has_gap() && pending.begin == reorder_buffer_.position()) {
    supply.room = std::max(supply.room, chunk_units);
  }
  return supply;
}

bool Dispatcher::dispatch_one(schedule::WorkerId id, schedule::Time now) {
  const WorkerState& state = workers_.at(id);
  if (state.backoff.is_paused()) return false;
  const schedule::Size size = policy_.next_size(id, supply_for(state), now);
  if (size == 0) return false;
  const Range pending = reorder_buffer_.pending(cleared_);
  const bool is_last = extent_.complete || reorder_buffer_.has_gap();
  const auto end = options_.chunk ? source_.cut_records(pending, is_last, *options_.chunk)
                                  : source_.cut(pending, is_last, size, multiple_);
  if (!end) return false;

  const Range range{pending.begin, *end};
  const schedule::Ticket ticket = next_ticket_++;
  reorder_buffer_.dispatch(ticket, range,
                           static_cast<std::uint64_t>(static_cast<double>(range.size()) *
                                                      state.capacity.bytes_per_unit));
  launch(ticket, id, range, now);
  return true;
}

void Dispatcher::speculate_on_oldest(schedule::Time now) {
  const auto oldest = reorder_buffer_.oldest();
  const auto backup_worker =
      oldest ? policy_.backup_worker(oldest->latest_attempt, now) : std::nullopt;
  if (!backup_worker || workers_.at(*backup_worker).backoff.is_paused()) return;
  Range range = oldest->range;
  if (const auto limit = workers_.at(*backup_worker).backoff.limit()) {
    range.end = source_.cut(range, true, *limit, multiple_).value_or(range.end);
  }
  const schedule::Ticket ticket = next_ticket_++;
  reorder_buffer_.repeat_oldest(ticket);
  launch(ticket, *backup_worker, range, now);
}

void Dispatcher::launch(schedule::Ticket ticket, schedule::WorkerId id, Range range,
                        schedule::Time now) {
  owners_[ticket] = {id, now, range};
  policy_.dispatched(ticket, id, range.size(), now);
  Attempt attempt{range, options_.chunk || multiple_.is_required, options_.map_files};
  attempt.on_start =
      event_queue_->relay(std::bind_front(&schedule::Policy::started, &policy_, ticket));
  attempt.on_result = event_queue_->relay(std::bind_front(&Dispatcher::on_result, this, ticket));
  attempt.on_error = event_queue_->relay(std::bind_front(&Dispatcher::on_error, this, ticket));
  attempt.is_brief = is_brief_;
  workers_.at(id).worker->start(std::move(attempt));
}

void Dispatcher::on_result(schedule::Ticket ticket, Chunk chunk, schedule::Time now) {
  const auto owner = owners_.extract(ticket);
  if (!owner) return;
  const std::uint64_t records = chunk.size.count;
  if (records == 0) {
    policy_.dropped(ticket, now);
  } else {
    policy_.finished(ticket, now);
    WorkerState& state = workers_.at(owner.mapped().id);
    state.backoff.finished(owner.mapped().dispatched, now);
    if (resources_.may_be_shared()) state.time_slice.note_result(chunk);
  }

  if (!reorder_buffer_.is_needed(ticket)) return;
  if (records > 0) monitor_.credit(owner.mapped().id, records);
  reorder_buffer_.complete(ticket, std::move(chunk));
  while (std::optional<Chunk> next = reorder_buffer_.take_next()) {
    if (sample_check_.has_passed()) source_.release_before(next->range.end);
    committing_bytes_ += next->held_bytes();
    hand_over_(std::move(*next));
  }
}

void Dispatcher::on_error(schedule::Ticket ticket, const std::exception_ptr& cause,
                          schedule::Time now) {
  const auto owner = owners_.extract(ticket);
  if (!owner) return;
  const auto [id, dispatched, range] = owner.mapped();
  const bool was_needed = reorder_buffer_.is_needed(ticket);
  policy_.dropped(ticket, now);
  reorder_buffer_.abandon(ticket);

  if (device::is_memory_refusal(cause) && !options_.chunk) {
    schedule::OomBackoff& backoff = workers_.at(id).backoff;
    if (!backoff.limit()) monitor_.note(id, "it refused memory, so it got smaller chunks");
    backoff.refused(std::max(range.size(), largest_held(id)));
    if (!backoff.is_hopeless()) return;
  }
  const Error error = as_error(cause);
  if (error.kind() == ErrorKind::device) {
    retire(id, error, range, now);
  } else if (was_needed) {
    // An overtaken attempt may fail only because its input has been let go.
    throw Error(error);
  }
}

void Dispatcher::retire(schedule::WorkerId id, const Error& why, std::optional<Range> failed,
                        schedule::Time now) {
  std::erase_if(owners_, [&](const auto& attempt) {
    if (attempt.second.id == id) reorder_buffer_.abandon(attempt.first);
    return attempt.second.id == id;
  });
  if (workers_.erase(id) > 0) policy_.retire(id, now);
  if (!failed) return device_set_.fail(id, why);

  const bool has_failed_before = std::ranges::any_of(failed_, [&](const Range& earlier) {
    return earlier.begin < failed->end && failed->begin < earlier.end;
  });
  failed_.push_back(*failed);
  const std::string message =
      fmt::format("{}, in the chunk at {} {} to {}", why.what(),
                  units_per_record_ == 1 ? "records" : "bytes", failed->begin, failed->end - 1);
  device_set_.fail(id, Error(ErrorKind::device, message), has_failed_before);
}

void Dispatcher::committed(Range range, std::uint64_t records, std::uint64_t bytes) {
  committed_ = range.end;
  committing_bytes_ -= bytes;
  policy_.committed();
  std::optional<double> fraction;
  if (const auto total = extent_.complete ? extent_.ready : extent_.expected) {
    fraction = static_cast<double>(committed_) / static_cast<double>(std::max(*total, committed_));
  }
  monitor_.advance(records, fraction);
}

schedule::Progress Dispatcher::progress(schedule::Time writing) const {
  schedule::Progress progress{.done = committed_,
                              .ready = extent_.ready,
                              .total = extent_.complete ? extent_.ready : extent_.expected,
                              .writing = writing,
                              .has_lost_device = device_set_.has_lost_any()};
  for (const auto& [id, state] : workers_) progress.joined |= schedule::only(id);
  return progress;
}

void Dispatcher::conclude() {
  constexpr schedule::Time worrying_silence = 1;
  for (const auto& [id, state] : workers_) {
    const auto oldest = std::ranges::find(owners_, id, [](auto& entry) { return entry.second.id; });
    if (oldest != owners_.end() && now_ - oldest->second.dispatched > worrying_silence) {
      monitor_.note(id, fmt::format("it did not answer for {:.1f} s, so its chunks ran elsewhere",
                                    now_ - oldest->second.dispatched));
    } else if (policy_.is_excluded(id)) {
      monitor_.note(id, "rested, because the run was faster without it");
    }
  }
}

}  // namespace clyoke::exec
