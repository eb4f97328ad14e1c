#include "exec/device_session.h"

#include <fmt/core.h>

namespace clyoke::exec {

Tenancy::Tenancy(std::shared_ptr<DeviceSlot> slot, std::size_t index,
                 std::shared_ptr<Monitor> monitor, double share)
    : slot_(std::move(slot)),
      index_(index),
      monitor_(std::move(monitor)),
      claim_(std::make_shared<device::Claim>(share)) {}

void Tenancy::prepare(const std::function<void(std::shared_ptr<device::Device>)>& build) {
  const device::Clock::time_point began = device::Clock::now();
  std::shared_ptr<device::Device> device = slot_->open();
  const device::Clock::time_point opened = device::Clock::now();
  record({Activity::open, began, opened});
  {
    const std::scoped_lock lock(mutex_);
    device_ = device;
  }
  // Setup kernels can fail to end too.
  claim_->expect_answer();
  const std::unique_ptr<device::Claim, void (*)(device::Claim*)> answer(
      claim_.get(), [](device::Claim* claim) { claim->answered(); });
  build(std::move(device));
  record({Activity::compile, opened, device::Clock::now()});
}

std::shared_ptr<device::Device> Tenancy::device_if_open() {
  std::shared_ptr<device::Device> device = slot_->if_open();
  const std::scoped_lock lock(mutex_);
  device_ = device;
  return device;
}

std::shared_ptr<device::Device> Tenancy::last_used() const {
  const std::scoped_lock lock(mutex_);
  return device_.lock();
}

void Tenancy::record(const device::Outcome& outcome) const {
  monitor_->record(index_, outcome.intervals, outcome.load);
}

std::optional<Error> Tenancy::lateness(std::optional<double> timeout) const {
  const auto device = last_used();
  if (device && device->is_building()) claim_->excuse_silence();
  // On a device that has been discarded, this run's work may be queued behind the cause.
  const bool is_discarded = device && device != slot_->if_open();
  auto why = slot_->blockage(is_discarded ? claim_->since_last_heard() : claim_->silence());
  if (timeout && claim_->silence() > *timeout) {
    why = Error(ErrorKind::device, fmt::format("no answer within the timeout of {} s", *timeout));
  }
  if (why) slot_->give_up_on(claim_);
  return why;
}

void Tenancy::condemn_device() const {
  slot_->discard(last_used());
}

}  // namespace clyoke::exec
