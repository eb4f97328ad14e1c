#include "exec/stream/dispatcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "device/status.h"

namespace clyoke::exec {
namespace {

/// The byte budget, which the chunks that are dealt and not committed share.
constexpr std::uint64_t base_budget = std::uint64_t{128} << 20;
constexpr std::uint64_t budget_per_worker = std::uint64_t{128} << 20;

/// How often deadlines are looked at while attempts are out, and cancellation otherwise.
constexpr std::chrono::milliseconds busy_tick(2);
constexpr std::chrono::milliseconds idle_tick(20);

constexpr double brief_bytes = 256 << 10;
constexpr schedule::Time longest_wait_for_all = 60;

}  // namespace

Dealer::Dealer(const Parts& parts, Position start, std::shared_ptr<Inbox> inbox, HandOver hand_over)
    : source_(parts.source),
      options_(parts.options),
      resources_(parts.resources),
      roster_(parts.roster),
      sample_check_(parts.sample_check),
      monitor_(parts.monitor),
      inbox_(std::move(inbox)),
      hand_over_(std::move(hand_over)),
      policy_(roster_.size(), options_.chunk),
      ledger_(start.units),
      extent_(source_.extent()),
      committed_(start.units),
      is_skipping_(start.units > 0) {
  monitor_.count_resumed(start.records);
}

void Dealer::join(schedule::WorkerId id, std::shared_ptr<Worker> worker, schedule::Time now) {
  if (roster_.is_out(id)) return;
  update_capacities();
  const Capacity capacity = worker->capacity(units_per_record_);
  sample_check_.add_worker(worker, [this, id](Range sample, const std::exception_ptr& cause) {
    const Error error = as_error(cause);
    if (error.kind() != ErrorKind::device) throw Error(error);
    if (!roster_.is_out(id)) retire(id, error, sample, now_);
  });
  seats_[id] = {std::move(worker), capacity};
  // What one worker leaves must still suit the others.
  multiple_ = {std::lcm(multiple_.records, capacity.multiple.records),
               multiple_.is_required || capacity.multiple.is_required};
  is_brief_ = extent_.complete &&
              static_cast<double>(extent_.ready) * capacity.bytes_per_unit < brief_bytes;
  first_join_ = std::min(first_join_, now);
  roster_.admit(id);
  policy_.join(id, capacity.traits, now);
}

bool Dealer::take_turn() {
  await_news();
  monitor_.interrupt()->throw_if_raised();
  if (const auto late = roster_.overdue()) {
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
  for (auto& [id, seat] : seats_) {
    if (seat.shortage.is_paused() && largest_held(id) == 0) seat.shortage.idle(now_);
  }
  rescue_oldest(now_);
  for (bool dealt = true; dealt;) {
    dealt = false;
    for (const auto& [id, seat] : seats_) dealt = deal_one(id, now_) || dealt;
  }
  return true;
}

void Dealer::await_news() {
  const bool is_waiting = !owners_.empty() || (!seats_.empty() && committed_ < extent_.ready);
  // A source that has room to read ahead is slower than the workers.
  const bool is_starved = !seats_.empty() && !extent_.complete && !extent_.full;
  const device::Clock::time_point since = device::Clock::now();
  if (is_brief_) inbox_->expect_news();
  // Many runs together must not wake more often than one, since each waking interrupts a kernel.
  const auto runs = std::max(static_cast<int>(resources_.runs_in_progress()), 1);
  now_ = inbox_->handle_news(is_waiting ? std::min(runs * busy_tick, idle_tick) : idle_tick);
  if (is_starved) monitor_.record_wait(since, "waiting for input");
}

/// Chunks of a fixed size wait for every device, and so does a required multiple, which all must
/// agree on. Even an empty input waits for one, to learn whether the job is sound.
bool Dealer::is_waiting_for_devices() const {
  const bool waits_for_all = options_.chunk || multiple_.is_required;
  return seats_.empty() ||
         (waits_for_all && !roster_.is_settled() && now_ - first_join_ < longest_wait_for_all);
}

/// An archive can only be unpacked from its start.
void Dealer::skip_committed() {
  extent_ = source_.extent();
  source_.release_before(std::min(committed_, extent_.ready));
  is_skipping_ = extent_.ready < committed_;
  if (is_skipping_ && extent_.complete) {
    throw Error(ErrorKind::input,
                "the input is shorter than the part that the journal has as done");
  }
}

void Dealer::update_capacities() {
  constexpr double tolerated_drift = 1.4;
  const double latest = source_.units_per_record();
  if (std::max(latest / units_per_record_, units_per_record_ / latest) < tolerated_drift) return;
  units_per_record_ = latest;
  for (auto& [id, seat] : seats_) seat.capacity = seat.worker->capacity(latest);
}

std::uint64_t Dealer::largest_held(schedule::WorkerId id) const {
  std::uint64_t largest = 0;
  for (const auto& [ticket, owner] : owners_) {
    if (owner.id == id) largest = std::max(largest, owner.range.size());
  }
  return largest;
}

schedule::Supply Dealer::supply_for(const Seat& seat) const {
  const auto in_units = [&](std::uint64_t bytes) {
    return static_cast<schedule::Size>(static_cast<double>(bytes) / seat.capacity.bytes_per_unit);
  };
  const Range undealt = ledger_.undealt(cleared_);
  schedule::Supply supply;
  supply.ready = undealt.size();
  if (const auto total = extent_.complete ? extent_.ready : extent_.expected) {
    supply.remaining = std::max(*total, extent_.ready) - ledger_.dealt_units();
  }
  supply.growing = !extent_.complete && !extent_.full && !ledger_.has_gap() && !options_.chunk;
  const std::size_t runs = resources_.runs_in_progress();
  const std::uint64_t allowed = seat.allowance.largest(seat.capacity, runs);
  const std::uint64_t largest = std::min(allowed, seat.shortage.limit().value_or(allowed));
  supply.largest = options_.chunk.value_or(largest);
  supply.shared_size = seat.allowance.shared_size();

  const auto chunk_units = static_cast<schedule::Size>(
      std::min(options_.chunk ? static_cast<double>(*options_.chunk) * units_per_record_
                              : static_cast<double>(largest),
               0x1p52));
  // However large its chunks are, each worker can have one and the next.
  const std::uint64_t budget = base_budget + budget_per_worker * seats_.size();
  supply.window = std::max(in_units(budget / Allowance::memory_divisor(runs)),
                           (seats_.size() + 1) * chunk_units);
  supply.room =
      supply.window - std::min(supply.window, in_units(ledger_.held_bytes() + committing_bytes_));
  // Nothing can be committed, and so no room freed, until this gap is filled.
  if (ledger_.has_gap() && undealt.begin == ledger_.position()) {
    supply.room = std::max(supply.room, chunk_units);
  }
  return supply;
}

bool Dealer::deal_one(schedule::WorkerId id, schedule::Time now) {
  const Seat& seat = seats_.at(id);
  if (seat.shortage.is_paused()) return false;
  const schedule::Size size = policy_.next_size(id, supply_for(seat), now);
  if (size == 0) return false;
  const Range undealt = ledger_.undealt(cleared_);
  const bool is_last = extent_.complete || ledger_.has_gap();
  const auto end = options_.chunk ? source_.cut_records(undealt, is_last, *options_.chunk)
                                  : source_.cut(undealt, is_last, size, multiple_);
  if (!end) return false;

  const Range range{undealt.begin, *end};
  const schedule::Ticket ticket = next_ticket_++;
  ledger_.deal(
      ticket, range,
      static_cast<std::uint64_t>(static_cast<double>(range.size()) * seat.capacity.bytes_per_unit));
  launch(ticket, id, range, now);
  return true;
}

void Dealer::rescue_oldest(schedule::Time now) {
  const auto oldest = ledger_.oldest();
  const auto rescuer = oldest ? policy_.rescuer(oldest->latest_attempt, now) : std::nullopt;
  if (!rescuer || seats_.at(*rescuer).shortage.is_paused()) return;
  Range range = oldest->range;
  if (const auto limit = seats_.at(*rescuer).shortage.limit()) {
    range.end = source_.cut(range, true, *limit, multiple_).value_or(range.end);
  }
  const schedule::Ticket ticket = next_ticket_++;
  ledger_.repeat_oldest(ticket);
  launch(ticket, *rescuer, range, now);
}

void Dealer::launch(schedule::Ticket ticket, schedule::WorkerId id, Range range,
                    schedule::Time now) {
  owners_[ticket] = {id, now, range};
  policy_.dealt(ticket, id, range.size(), now);
  Attempt attempt{range, options_.chunk || multiple_.is_required, options_.map_files};
  attempt.on_start = inbox_->relay(std::bind_front(&schedule::Policy::started, &policy_, ticket));
  attempt.on_result = inbox_->relay(std::bind_front(&Dealer::on_result, this, ticket));
  attempt.on_error = inbox_->relay(std::bind_front(&Dealer::on_error, this, ticket));
  attempt.is_brief = is_brief_;
  seats_.at(id).worker->start(std::move(attempt));
}

void Dealer::on_result(schedule::Ticket ticket, Chunk chunk, schedule::Time now) {
  const auto owner = owners_.extract(ticket);
  if (!owner) return;
  const std::uint64_t records = chunk.size.count;
  if (records == 0) {
    policy_.dropped(ticket, now);
  } else {
    policy_.finished(ticket, now);
    Seat& seat = seats_.at(owner.mapped().id);
    seat.shortage.finished(owner.mapped().dealt, now);
    if (resources_.may_be_shared()) seat.allowance.note_result(chunk);
  }

  if (!ledger_.is_needed(ticket)) return;
  if (records > 0) monitor_.credit(owner.mapped().id, records);
  ledger_.complete(ticket, std::move(chunk));
  while (std::optional<Chunk> next = ledger_.take_next()) {
    if (sample_check_.has_passed()) source_.release_before(next->range.end);
    committing_bytes_ += next->held_bytes();
    hand_over_(std::move(*next));
  }
}

void Dealer::on_error(schedule::Ticket ticket, const std::exception_ptr& cause,
                      schedule::Time now) {
  const auto owner = owners_.extract(ticket);
  if (!owner) return;
  const auto [id, dealt, range] = owner.mapped();
  const bool was_needed = ledger_.is_needed(ticket);
  policy_.dropped(ticket, now);
  ledger_.abandon(ticket);

  if (device::is_memory_refusal(cause) && !options_.chunk) {
    schedule::Shortage& shortage = seats_.at(id).shortage;
    if (!shortage.limit()) monitor_.note(id, "it refused memory, so it got smaller chunks");
    shortage.refused(std::max(range.size(), largest_held(id)));
    if (!shortage.is_hopeless()) return;
  }
  const Error error = as_error(cause);
  if (error.kind() == ErrorKind::device) {
    retire(id, error, range, now);
  } else if (was_needed) {
    // An overtaken attempt may fail only because its input has been let go.
    throw Error(error);
  }
}

void Dealer::retire(schedule::WorkerId id, const Error& why, std::optional<Range> failed,
                    schedule::Time now) {
  std::erase_if(owners_, [&](const auto& attempt) {
    if (attempt.second.id == id) ledger_.abandon(attempt.first);
    return attempt.second.id == id;
  });
  if (seats_.erase(id) > 0) policy_.retire(id, now);
  if (!failed) return roster_.strike(id, why);

  const bool has_failed_before = std::ranges::any_of(failed_, [&](const Range& earlier) {
    return earlier.begin < failed->end && failed->begin < earlier.end;
  });
  failed_.push_back(*failed);
  const std::string message =
      fmt::format("{}, in the chunk at {} {} to {}", why.what(),
                  units_per_record_ == 1 ? "records" : "bytes", failed->begin, failed->end - 1);
  roster_.strike(id, Error(ErrorKind::device, message), has_failed_before);
}

void Dealer::committed(Range range, std::uint64_t records, std::uint64_t bytes) {
  committed_ = range.end;
  committing_bytes_ -= bytes;
  policy_.committed();
  std::optional<double> fraction;
  if (const auto total = extent_.complete ? extent_.ready : extent_.expected) {
    fraction = static_cast<double>(committed_) / static_cast<double>(std::max(*total, committed_));
  }
  monitor_.advance(records, fraction);
}

schedule::Progress Dealer::progress(schedule::Time writing) const {
  schedule::Progress progress{.done = committed_,
                              .ready = extent_.ready,
                              .total = extent_.complete ? extent_.ready : extent_.expected,
                              .writing = writing,
                              .has_lost_device = roster_.has_lost_any()};
  for (const auto& [id, seat] : seats_) progress.joined |= schedule::only(id);
  return progress;
}

void Dealer::conclude() {
  constexpr schedule::Time worrying_silence = 1;
  for (const auto& [id, seat] : seats_) {
    const auto oldest = std::ranges::find(owners_, id, [](auto& entry) { return entry.second.id; });
    if (oldest != owners_.end() && now_ - oldest->second.dealt > worrying_silence) {
      monitor_.note(id, fmt::format("it did not answer for {:.1f} s, so its chunks ran elsewhere",
                                    now_ - oldest->second.dealt));
    } else if (policy_.is_excluded(id)) {
      monitor_.note(id, "rested, because the run was faster without it");
    }
  }
}

}  // namespace clyoke::exec
