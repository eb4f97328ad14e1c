#include <algorithm>
#include <deque>
#include <mutex>

#include "device/feeder.h"
#include "exec/iterate/fusion/fusing_submitter.h"
#include "exec/iterate/loop.h"

namespace clyoke::exec {
namespace {

/// Short batches at first show early which of several devices is the fastest.
constexpr std::uint64_t first_batch = 2;
constexpr std::uint64_t batch_growth = 4;
/// A batch grows beyond this only if it stays brief, so that progress still shows.
constexpr std::uint64_t usual_batch = 128;
constexpr double brief_batch_s = 0.025;

class StepBatchQueue : public StepSubmitter,
                       public device::TaskSource,
                       public std::enable_shared_from_this<StepBatchQueue> {
 public:
  StepBatchQueue(std::shared_ptr<Stepper> stepper, std::shared_ptr<DeviceSession> session,
                 bool may_pause)
      : stepper_(std::move(stepper)),
        session_(std::move(session)),
        is_always_brief_(may_pause || options_.timeout) {}

  std::uint64_t next_length(std::uint64_t /*step*/) override {
    const std::scoped_lock lock(mutex_);
    const auto brief = static_cast<std::uint64_t>(
        step_seconds_ > 0 ? std::clamp(brief_batch_s / step_seconds_, 1.0, 1e6) : first_batch);
    std::uint64_t most = brief >= usual_batch ? Stepper::longest_batch : usual_batch;
    // A checkpoint waits for the batches that are queued.
    const double longest_s = options_.checkpoint_every / 4;
    if (step_seconds_ * static_cast<double>(most) > longest_s) {
      most = std::max(static_cast<std::uint64_t>(longest_s / step_seconds_), 1UL);
    }
    if (must_be_brief_) most = std::min(most, brief);
    length_ = std::min(std::max(length_ * batch_growth, first_batch), most);
    return length_;
  }

  std::future<void> submit(std::shared_ptr<const StepBatch> batch) override {
    device::Feeder& feeder = stepper_->job().device().feeder();
    const auto done = std::make_shared<std::promise<void>>();
    std::future<void> end = done->get_future();
    {
      const std::scoped_lock lock(mutex_);
      waiting_.push_back({std::move(batch), done});
      if (!std::exchange(is_attached_, true)) feeder.attach(weak_from_this(), session_->client());
    }
    feeder.wake();
    return end;
  }

  bool has_task() const override {
    const std::scoped_lock lock(mutex_);
    return !waiting_.empty();
  }

  device::Task take_task() override {
    const std::scoped_lock lock(mutex_);
    const Waiting next = std::move(waiting_.front());
    waiting_.pop_front();
    const auto self = shared_from_this();
    return {queue_,
            [self, next](device::Queue& queue) { self->stepper_->enqueue(queue, *next.batch); },
            [self, next](const device::Outcome& outcome) {
              if (outcome.error) return next.done->set_exception(outcome.error);
              self->learn(*next.batch, outcome);
              next.done->set_value();
            }};
  }

 private:
  struct Waiting {
    std::shared_ptr<const StepBatch> batch;
    std::shared_ptr<std::promise<void>> done;
  };

  void learn(const StepBatch& batch, const device::Outcome& outcome) {
    session_->record(outcome, stepper_->job().kernel_reports());
    if (batch.end == batch.begin || batch.fused || outcome.intervals.empty()) return;
    const std::scoped_lock lock(mutex_);
    const device::Clock::time_point now = device::Clock::now();
    const std::chrono::duration<double> time =
        now - std::max(std::exchange(last_end_, now), outcome.intervals.front().begin);
    const bool has_waited_its_turn = outcome.was_shared && outcome.load.fills_device();
    step_seconds_ = (has_waited_its_turn ? outcome.seconds : time.count()) /
                    static_cast<double>(batch.end - batch.begin);
    must_be_brief_ = outcome.was_shared || is_always_brief_;
  }

  const std::shared_ptr<Stepper> stepper_;
  const std::shared_ptr<DeviceSession> session_;
  const RunOptions& options_ = stepper_->job().plan().options;
  const std::shared_ptr<device::Queue> queue_ = stepper_->job().device().borrow_queue(
      options_.trace ? device::QueueMode::timed : device::QueueMode::last_only);
  const bool is_always_brief_;

  mutable std::mutex mutex_;
  std::deque<Waiting> waiting_;
  bool is_attached_ = false;
  std::uint64_t length_ = 0;
  device::Clock::time_point last_end_;
  /// Of the latest batch.
  double step_seconds_ = 0;
  /// Another run, a deadline or a pause may be waiting for each batch to end.
  bool must_be_brief_ = is_always_brief_;
};

}  // namespace

std::shared_ptr<StepSubmitter> make_batch_queue(std::shared_ptr<Stepper> stepper,
                                                std::shared_ptr<DeviceSession> session,
                                                bool may_pause) {
  auto queue = std::make_shared<StepBatchQueue>(stepper, session, may_pause);
  return with_fusion(std::move(queue), std::move(stepper), std::move(session));
}

}  // namespace clyoke::exec
