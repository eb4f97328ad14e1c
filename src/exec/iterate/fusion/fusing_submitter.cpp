#include "exec/iterate/fusion/fusing_submitter.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <future>
#include <utility>

#include "exec/iterate/fusion/fused_steps.h"
#include "exec/prepare/wishes.h"
#include "job/messages.h"
#include "schedule/form_selector.h"

namespace clyoke::exec {
namespace {

using namespace std::chrono_literals;

class FusingSubmitter : public StepSubmitter {
 public:
  FusingSubmitter(std::shared_ptr<StepSubmitter> queue, std::shared_ptr<Stepper> stepper,
                  std::shared_ptr<DeviceSession> session)
      : queue_(std::move(queue)), stepper_(std::move(stepper)), session_(std::move(session)) {}

  StepForm next_form(std::uint64_t steps_left) override {
    if (job::names_of(stepper_->probes()) != probes_) start_afresh();
    try {
      if (!has_tried_ && is_worth_building(steps_left)) begin_build();
      if (building_.valid() &&
          (wish_ == Wish::always || building_.wait_for(0s) == std::future_status::ready)) {
        fused_ = building_.get();
        selector_.add_forms(fused_->member_counts().size());
      }
    } catch (const Unfusable& cause) {
      session_->update([&](DeviceReport& report) { report.fusion_obstacle = cause.what(); });
    }
    if (form() == 0) return StepForm::plain;
    return fused_->tests_until() ? StepForm::fused_with_until : StepForm::fused;
  }

  std::uint64_t next_length(std::uint64_t step) override {
    if (form() == 0) return std::min(queue_->next_length(step), selector_.next_length());
    return std::min(wish_ == Wish::always ? forced_length : selector_.next_length(),
                    Stepper::longest_fused_batch);
  }

  void fuse(StepBatch& batch, std::uint64_t check_every) override {
    fused_form_ = form();
    began_ = device::Clock::now();
    fused_->prepare(batch, fused_->member_counts()[fused_form_ - 1], check_every);
  }

  std::future<void> submit(std::shared_ptr<const StepBatch> batch) override {
    if (batch->end > batch->begin && queued_++ == 0 && !batch->fused) began_ = device::Clock::now();
    return queue_->submit(std::move(batch));
  }

  void settle(StepBatch& batch) override {
    const device::Clock::time_point now = device::Clock::now();
    const std::chrono::duration<double> time = now - std::exchange(began_, now);
    if (batch.fused) {
      std::uint32_t done = 0;
      std::memcpy(&done, batch.fused->steps_done.get(), sizeof done);
      stepper_->end_early(batch, batch.begin + done);
      session_->update([&](DeviceReport& report) {
        report.fused_steps += done;
        report.fused_s += time.count();
      });
    }
    --queued_;
    selector_.learn(batch.fused ? fused_form_ : 0, batch.end - batch.begin, time.count());
  }

 private:
  /// For tests, which should see several launches.
  static constexpr std::uint64_t forced_length = 100;

  std::size_t form() const {
    if (!fused_) return 0;
    return wish_ == Wish::always ? fused_->member_counts().size() : selector_.next_form();
  }

  void start_afresh() {
    probes_ = job::names_of(stepper_->probes());
    building_ = {};
    fused_.reset();
    has_tried_ = false;
    selector_ = {};
  }

  bool is_worth_building(std::uint64_t steps_left) const {
    // One more stands for a batch's way back to the host, which `until` may need in each step.
    const std::uint64_t launches = stepper_->launches().entries().size() +
                                   stepper_->resets().size() + stepper_->probes().size() + 1;
    return wish_ == Wish::always ||
           selector_.is_worth_fusing(launches, stepper_->job().device().info().is_cpu(),
                                     steps_left);
  }

  /// Plain launches go on meanwhile. A loop that ends first waits for it, so the next run gains.
  void begin_build() {
    has_tried_ = true;
    building_ = std::async(std::launch::async, [this, plan = FusionPlan(*stepper_)]() mutable {
      return std::make_shared<FusedSteps>(*stepper_, std::move(plan));
    });
  }

  const std::shared_ptr<StepSubmitter> queue_;
  const std::shared_ptr<Stepper> stepper_;
  const std::shared_ptr<DeviceSession> session_;
  const Wish wish_ = fusing();

  job::Words probes_;
  bool has_tried_ = false;
  std::future<std::shared_ptr<FusedSteps>> building_;
  std::shared_ptr<FusedSteps> fused_;
  schedule::FormSelector selector_;
  /// Of the fused batch that is queued.
  std::size_t fused_form_ = 0;
  std::size_t queued_ = 0;
  /// When the oldest batch that is queued could begin.
  device::Clock::time_point began_;
};

}  // namespace

std::shared_ptr<StepSubmitter> with_fusion(std::shared_ptr<StepSubmitter> queue,
                                           std::shared_ptr<Stepper> stepper,
                                           std::shared_ptr<DeviceSession> session) {
  if (!stepper->job().plan().spec->loop || fusing() == Wish::never) return queue;
  return std::make_shared<FusingSubmitter>(std::move(queue), std::move(stepper),
                                           std::move(session));
}

}  // namespace clyoke::exec
