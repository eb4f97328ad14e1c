#include "exec/stream/dispatcher.h"

#include <fmt/core.h>

#include <algorithm>

#include "device/memory.h"
#include "exec/stream/cut_rules.h"
#include "exec/stream/whole_input.h"

namespace clyoke::exec {
namespace {

/// How often deadlines are looked at while attempts are out, and cancellation otherwise.
constexpr std::chrono::milliseconds busy_tick(2);
constexpr std::chrono::milliseconds idle_tick(20);

constexpr double brief_bytes = 256 << 10;
constexpr schedule::Time longest_wait_for_all = 60;

}  // namespace

Dispatcher::Dispatcher(const RunContext& run, const job::Plan& plan, Source& source, Position start,
                       HandOver hand_over)
    : run_(run),
      source_(source),
      is_whole_(is_whole(plan)),
      whole_reason_(plan.cut.reason),
      hand_over_(std::move(hand_over)),
      devices_(run, plan,
               {.requeue = [this](Range lost) { reorder_buffer_.requeue(lost.begin); },
                .place = std::bind_front(&Dispatcher::placed, this)}),
      reorder_buffer_(start.units),
      extent_(source_.extent()),
      committed_(start.units),
      is_skipping_(start.units > 0) {
  run_.monitor.count_resumed(start.records);
  if (is_skipping_) source_.skip_to(start.units);
}

void Dispatcher::join(schedule::WorkerId id, std::shared_ptr<Worker> worker, schedule::Time now) {
  if (devices_.is_out(id)) return;
  update_capacities();
  const Capacity capacity = worker->capacity(units_per_record_);
  workers_[id] = std::move(worker);
  // What one worker leaves must still suit the others.
  multiple_ = multiple_.with(capacity.multiple);
  is_brief_ = extent_.complete &&
              static_cast<double>(extent_.ready) * capacity.bytes_per_unit < brief_bytes;
  first_join_ = std::min(first_join_, now);
  devices_.admit(id);
  policy_.join(id, capacity, now);
  now_ = std::max(now_, now);
  if (is_whole_) dispatch_whole(id);
}

bool Dispatcher::take_turn() {
  await_events();
  run_.monitor.interrupt()->throw_if_raised();
  devices_.enforce_timeouts(now_);
  if (faults_.contains(committed_)) std::rethrow_exception(faults_.at(committed_));
  if (is_skipping_) skip_committed();
  if (is_skipping_ || is_waiting_for_devices()) return true;
  extent_ = source_.extent();
  if (extent_.complete && committed_ == extent_.ready) return false;
  if (is_whole_) return true;
  update_capacities();
  speculate_on_oldest();
  // One chunk each in turn, so that no worker takes the whole budget.
  for (bool dispatched = true; dispatched;) {
    dispatched = false;
    for (const auto& [id, worker] : workers_) dispatched = dispatch_one(id) || dispatched;
  }
  return true;
}

void Dispatcher::await_events() {
  const bool is_waiting = !workers_.empty() && committed_ < extent_.ready;
  // A source that has room to read ahead is slower than the workers.
  const bool is_starved = !workers_.empty() && !extent_.complete && !extent_.full;
  const device::Clock::time_point since = device::Clock::now();
  if (is_brief_) run_.event_queue->expect_events();
  // Many runs together must not wake more often than one, since each waking interrupts a kernel.
  const auto runs = std::max(static_cast<int>(run_.resources.runs_in_progress()), 1);
  now_ = run_.event_queue->handle_events(is_waiting ? std::min(runs * busy_tick, idle_tick)
                                                    : idle_tick);
  if (is_starved) run_.monitor.record_wait(since, "waiting for input");
}

/// Chunks of a fixed size wait for every device, and so does a required multiple, which all must
/// agree on. Even an empty input waits for one, to learn whether the job is sound.
bool Dispatcher::is_waiting_for_devices() const {
  const bool waits_for_all = run_.options.chunk || multiple_.is_required;
  return workers_.empty() ||
         (waits_for_all && devices_.is_any_starting() && now_ - first_join_ < longest_wait_for_all);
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
  for (auto& [id, worker] : workers_) {
    if (!devices_.is_out(id)) policy_.limits(id).capacity = worker->capacity(latest);
  }
}

/// The input's length, if it is known or guessed.
std::optional<std::uint64_t> Dispatcher::total() const {
  return extent_.complete ? extent_.ready : extent_.expected;
}

bool Dispatcher::dispatch_one(schedule::WorkerId id) {
  const Range pending = reorder_buffer_.pending(extent_.ready);
  if (!faults_.empty() && pending.begin > faults_.begin()->first) return false;
  const bool is_last = extent_.complete || reorder_buffer_.has_gap();
  schedule::Supply supply{
      .ready = pending.size(),
      .growing = !is_last && !extent_.full && !run_.options.chunk,
      .held_bytes = reorder_buffer_.held_bytes() + committing_bytes_,
      .blocks_commits = reorder_buffer_.has_gap() && pending.begin == reorder_buffer_.position(),
      .runs = run_.resources.runs_in_progress()};
  if (total()) {
    supply.remaining = std::max(*total(), extent_.ready) - reorder_buffer_.dispatched_units();
  }
  const schedule::Size size = policy_.next_size(id, supply, now_);
  if (size == 0) return false;
  const auto end = run_.options.chunk ? source_.cut_records(pending, is_last, *run_.options.chunk)
                                      : source_.cut(pending, is_last, size, multiple_);
  if (!end) return false;

  const Range range{pending.begin, *end};
  const double bytes =
      static_cast<double>(range.size()) * policy_.limits(id).capacity.bytes_per_unit;
  reorder_buffer_.dispatch(range, static_cast<std::uint64_t>(bytes));
  launch(id, range);
  return true;
}

void Dispatcher::dispatch_whole(schedule::WorkerId id) {
  const Range all{0, extent_.ready};
  if (reorder_buffer_.position() == all.end || !faults_.empty()) return;
  if (reorder_buffer_.pending(all.end).size() > 0) reorder_buffer_.dispatch(all, 0);
  launch(id, all);
}

void Dispatcher::speculate_on_oldest() {
  const auto backup = policy_.backup_worker(reorder_buffer_.position(), now_);
  if (!backup) return;
  Range range = reorder_buffer_.oldest();
  if (const auto limit = policy_.limits(*backup).backoff.limit()) {
    range.end = source_.cut(range, true, *limit, multiple_).value_or(range.end);
  }
  launch(*backup, range);
}

void Dispatcher::launch(schedule::WorkerId id, Range range) {
  const LinePlace lines = source_.locate(range);
  const schedule::AttemptId attempt = policy_.dispatched(id, range, now_);
  workers_.at(id)->start(
      {range, run_.options.chunk || multiple_.is_required, run_.options.map_files,
       run_.event_queue->relay(std::bind_front(&schedule::Policy::started, &policy_, attempt)),
       run_.event_queue->relay(std::bind_front(&Dispatcher::on_result, this, attempt)),
       run_.event_queue->relay(std::bind_front(&Dispatcher::on_error, this, attempt)), is_brief_,
       lines});
}

void Dispatcher::on_result(schedule::AttemptId id, Chunk chunk, schedule::Time now) {
  const schedule::Attempt attempt = policy_.finished(id, now);
  if (attempt.started && run_.resources.may_be_shared()) {
    policy_.limits(id.worker).time_slice.observe(chunk.range.size(), chunk.device_seconds,
                                                 chunk.was_shared);
  }
  if (chunk.has_changed_capacity) {
    policy_.limits(id.worker).capacity = workers_.at(id.worker)->capacity(units_per_record_);
  }
  if (!attempt.is_needed) return;
  if (chunk.size.count > 0) run_.monitor.credit(id.worker, chunk.size.count);
  reorder_buffer_.complete(std::move(chunk));
  while (std::optional<Chunk> next = reorder_buffer_.take_next()) {
    next->passed = source_.passed_rows(next->range);
    source_.release_before(next->range.end);
    committing_bytes_ += next->held_bytes();
    hand_over_(std::move(*next));
  }
}

void Dispatcher::on_error(schedule::AttemptId id, const std::exception_ptr& cause,
                          schedule::Time now) {
  if (is_a<AccessFault>(cause)) {
    const schedule::Attempt attempt = policy_.dropped(id, now);
    if (!attempt.is_needed) return;
    policy_.settle(attempt.work.begin);
    faults_.emplace(attempt.work.begin, cause);
    return;
  }
  const bool may_shrink = !devices_.is_out(id.worker) && !is_whole_;
  if (may_shrink && is_a<device::MemoryRefused>(cause) && policy_.back_off(id.worker)) {
    run_.monitor.note(id.worker, "it refused memory, so it got smaller chunks");
    return devices_.abandon(policy_.dropped(id, now));
  }
  const Error error = as_error(cause);
  if (is_whole_ && is_a<device::MemoryRefused>(cause)) {
    return devices_.fail(id, does_not_fit(whole_reason_, error.what()), true, now);
  }
  devices_.fail(id, error, error.kind() == ErrorKind::device, now);
}

/// Errors in the input or the job name their own place.
std::string Dispatcher::placed(Range range, const Error& why) const {
  if (why.kind() != ErrorKind::device) return why.what();
  if (is_whole_) {
    return fmt::format("{}, in one launch over the whole input ({})", why.what(), whole_reason_);
  }
  return fmt::format("{}, in the chunk at {} {} to {}", why.what(),
                     units_per_record_ == 1 ? "records" : "bytes", range.begin, range.end - 1);
}

void Dispatcher::committed(Range range, std::uint64_t records, std::uint64_t bytes) {
  committed_ = range.end;
  committing_bytes_ -= bytes;
  std::optional<double> fraction;
  if (total()) {
    fraction =
        static_cast<double>(committed_) / static_cast<double>(std::max(*total(), committed_));
  }
  run_.monitor.advance(records, fraction);
}

schedule::Progress Dispatcher::progress(schedule::Time writing) const {
  schedule::Progress progress{.done = committed_,
                              .ready = extent_.ready,
                              .total = total(),
                              .writing = writing,
                              .has_lost_device = devices_.has_lost_any()};
  for (const auto& [id, worker] : workers_) {
    if (!devices_.is_out(id)) progress.joined |= schedule::only(id);
  }
  return progress;
}

void Dispatcher::conclude() {
  constexpr schedule::Time worrying_silence = 1;
  for (const auto& [id, worker] : workers_) {
    if (devices_.is_out(id)) continue;
    const std::vector<schedule::Attempt>& held = policy_.attempts(id);
    const schedule::Time silence = held.empty() ? 0 : now_ - held.front().dispatched;
    if (is_whole_ && !held.empty()) {
      run_.monitor.note(id, "another device finished the whole input first");
    } else if (silence > worrying_silence) {
      run_.monitor.note(
          id, fmt::format("it did not answer for {:.1f} s, so its chunks ran elsewhere", silence));
    } else if (policy_.is_excluded(id)) {
      run_.monitor.note(id, "rested, because the run was faster without it");
    }
  }
}

}  // namespace clyoke::exec
