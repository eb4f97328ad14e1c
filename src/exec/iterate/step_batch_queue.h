#pragma once

#include <deque>
#include <future>
#include <memory>
#include <mutex>

#include "device/feeder.h"
#include "exec/device_session.h"
#include "exec/iterate/stepper.h"

namespace clyoke::exec {

/// Sends a Stepper's batches, in order, through its device's feeder, and learns how long they
/// should be.
class StepBatchQueue : public StepSubmitter,
                       public device::TaskSource,
                       public std::enable_shared_from_this<StepBatchQueue> {
 public:
  StepBatchQueue(std::shared_ptr<Stepper> stepper, std::shared_ptr<DeviceSession> session);

  std::uint64_t next_length(std::uint64_t step) override;
  std::future<void> submit(std::shared_ptr<const StepBatch> batch) override;
  bool has_task() const override;
  device::Task take_task() override;

 private:
  struct Waiting {
    std::shared_ptr<const StepBatch> batch;
    std::shared_ptr<std::promise<void>> done;
  };

  void learn(const StepBatch& batch, const device::Outcome& outcome);

  const std::shared_ptr<Stepper> stepper_;
  const std::shared_ptr<DeviceSession> session_;
  const std::shared_ptr<device::Queue> queue_;

  mutable std::mutex mutex_;
  std::deque<Waiting> waiting_;
  bool is_attached_ = false;
  std::uint64_t length_ = 0;
  device::Clock::time_point last_end_;
  /// Of the latest batch.
  double step_seconds_ = 0;
  /// Another run, or a deadline, is waiting for each batch to end.
  bool must_be_brief_;
};

}  // namespace clyoke::exec
