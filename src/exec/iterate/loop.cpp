#include "exec/iterate/loop.h"

#include <deque>
#include <utility>

namespace clyoke::exec {
namespace {

/// One runs while the next waits behind it.
constexpr std::size_t batches_queued = 2;

struct QueuedBatch {
  std::shared_ptr<StepBatch> batch;
  std::future<void> done;
};

std::uint64_t next_multiple(std::uint64_t after, std::uint64_t interval) {
  return after - after % interval + interval;
}

}  // namespace

Loop::Loop(const Stepper& stepper)
    : stepper_(stepper), job_(stepper.job()), snapshot_every_(job_.plan().options.snapshot_every) {
  const job::Plan& plan = job_.plan();
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    if (plan.buffers[index].spec->save) saved_.push_back(index);
  }
  if (const auto& loop = plan.spec->loop) {
    steps_ = loop->steps.size(job_.scope());
    if (loop->until) read_until(*loop);
  }
}

void Loop::read_until(const job::LoopSpec& loop) {
  const job::Scope& scope = job_.scope();
  const job::Plan& plan = job_.plan();
  must_converge_ = loop.must_converge.holds(scope);
  const auto never_holds = [&](const job::Expression& part) {
    return part.is_known(scope) && !part.holds(scope);
  };
  if (std::ranges::any_of(loop.until->conjuncts(), never_holds)) return;
  until_ = loop.until;
  check_every_ = loop.check_every.size(scope);
  if (check_every_ == 0) loop.check_every.fail("check_every must be at least 1");
  for (const std::string& name : until_->names()) {
    const auto index = plan.find_buffer(name);
    if (!index || plan.buffers[*index].role() != job::Role::state) continue;
    if (job_.bytes_in(*index) != size_of(plan.buffers[*index].type.scalar)) {
      until_->fail("'" + name + "' must hold just one value");
    }
    watched_.push_back(*index);
  }
}

bool Loop::is_check(std::uint64_t step) const {
  return until_ && step > 0 && (step % check_every_ == 0 || step == steps_);
}

std::shared_ptr<StepBatch> Loop::next_batch(std::uint64_t begin, std::uint64_t most,
                                            StepForm form) const {
  std::uint64_t end = begin + (begin < steps_ ? std::min(most, steps_ - begin) : most);
  const bool spans_checks = form == StepForm::fused_with_until;
  if (until_ && !spans_checks) end = std::min(end, next_multiple(begin, check_every_));
  if (snapshot_every_) end = std::min(end, next_multiple(begin, *snapshot_every_));
  std::vector<std::size_t> wanted = is_snapshot(end) ? saved_ : std::vector<std::size_t>();
  if (is_check(end) || spans_checks) wanted.insert(wanted.end(), watched_.begin(), watched_.end());
  return stepper_.make_batch(begin, end, wanted);
}

bool Loop::until_holds(const StepBatch& batch) {
  last_test_ = job::Scope(&job_.scope());
  last_test_.set("step", batch.end - 1);
  for (const std::size_t index : watched_) {
    const job::Buffer& buffer = job_.plan().buffers[index];
    last_test_.set(buffer.name(), batch.copies.at(index).get(), buffer.type.scalar);
  }
  return until_->holds(last_test_);
}

std::optional<LoopEnd> Loop::run(StepSubmitter& submitter, const LoopStart* start,
                                 const OnStepBatch& on_batch) {
  LoopPosition from;
  if (start != nullptr) {
    submitter.submit(start->restoration(stepper_)).get();
    from = {start->step(), start->stepping_s()};
  }
  const std::optional<LoopPosition> reached = advance(submitter, from, steps_, on_batch);
  if (!reached) return std::nullopt;
  return finish(submitter, *reached, saved_);
}

std::shared_ptr<StepBatch> Loop::plan_batch(StepSubmitter& submitter, std::uint64_t begin,
                                            std::uint64_t end, StepForm form) {
  auto batch = next_batch(begin, std::min(submitter.next_length(begin), end - begin), form);
  if (form != StepForm::plain) submitter.fuse(*batch, until_ ? check_every_ : 0);
  if (batch->end < end && std::exchange(wants_state_, false)) stepper_.request_state(*batch);
  return batch;
}

std::optional<LoopPosition> Loop::advance(StepSubmitter& submitter, LoopPosition from,
                                          std::uint64_t end, const OnStepBatch& on_batch) {
  const device::Clock::time_point began = device::Clock::now();
  LoopPosition at{from.step, from.stepping_s};
  std::uint64_t sent = at.step;
  std::deque<QueuedBatch> queued;
  is_pausing_ = false;
  const auto top_up = [&] {
    // Steps past a check would change the state that the loop may have to end with.
    while (!at.converged && !is_pausing_ && sent < end && queued.size() < batches_queued &&
           (queued.empty() || !is_check(sent))) {
      const StepForm form = submitter.next_form(until_ ? 0 : end - sent);
      if (!queued.empty() && (form != StepForm::plain || queued.back().batch->fused)) return;
      const auto next = plan_batch(submitter, sent, end, form);
      sent = next->end;
      queued.push_back({next, submitter.submit(next)});
    }
  };

  for (top_up(); !queued.empty();) {
    queued.front().done.get();
    const std::shared_ptr<StepBatch> ended = std::move(queued.front().batch);
    queued.pop_front();
    const bool had_state = !ended->state.empty();
    submitter.settle(*ended);
    if (ended->fused) sent = ended->end;
    wants_state_ = wants_state_ || (had_state && ended->state.empty());
    stepper_.verify(*ended);
    const std::chrono::duration<double> time = device::Clock::now() - began;
    ended->stepping_s = from.stepping_s + time.count();
    at = {ended->end, ended->stepping_s, is_check(ended->end) && until_holds(*ended)};
    // A run that went on from here would not know that it should stop.
    if (at.converged) ended->state.clear();
    top_up();
    if (!on_batch(ended)) return std::nullopt;
  }
  return at;
}

LoopEnd Loop::finish(StepSubmitter& submitter, const LoopPosition& at,
                     const std::vector<std::size_t>& buffers) {
  const std::shared_ptr<StepBatch> last = stepper_.make_final_batch(at.step, buffers);
  last->stepping_s = at.stepping_s;
  submitter.submit(last).get();
  stepper_.verify(*last);
  return {last, fails_to_converge(at), last_test()};
}

}  // namespace clyoke::exec
