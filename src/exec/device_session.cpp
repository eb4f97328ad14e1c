#include "exec/device_session.h"

#include <fmt/core.h>

namespace clyoke::exec {

DeviceSession::DeviceSession(std::shared_ptr<LazyDevice> lazy, std::size_t index,
                             std::shared_ptr<Monitor> monitor, double share)
    : lazy_(std::move(lazy)),
      index_(index),
      monitor_(std::move(monitor)),
      client_(std::make_shared<device::Client>(share)) {}

void DeviceSession::prepare(const std::function<void(std::shared_ptr<device::Device>)>& build) {
  const device::Clock::time_point began = device::Clock::now();
  std::shared_ptr<device::Device> device = lazy_->open();
  const device::Clock::time_point opened = device::Clock::now();
  record({Activity::open, began, opened});
  {
    const std::scoped_lock lock(mutex_);
    device_ = device;
  }
  // Setup kernels can fail to end too.
  client_->expect_answer();
  const std::unique_ptr<device::Client, void (*)(device::Client*)> answer(
      client_.get(), [](device::Client* client) { client->answered(); });
  build(std::move(device));
  record({Activity::compile, opened, device::Clock::now()});
}

std::shared_ptr<device::Device> DeviceSession::device_if_open() {
  std::shared_ptr<device::Device> device = lazy_->if_open();
  const std::scoped_lock lock(mutex_);
  device_ = device;
  return device;
}

std::shared_ptr<device::Device> DeviceSession::last_used() const {
  const std::scoped_lock lock(mutex_);
  return device_.lock();
}

std::optional<Error> DeviceSession::lateness(std::optional<double> timeout) const {
  const auto device = last_used();
  if (device && device->is_building()) client_->excuse_silence();
  // On a device that has been discarded, this run's work may be queued behind the cause.
  const bool is_discarded = device && device != lazy_->if_open();
  auto why = lazy_->blockage(is_discarded ? client_->since_last_heard() : client_->silence());
  if (timeout && client_->silence() > *timeout) {
    why = Error(ErrorKind::device, fmt::format("no answer within the timeout of {} s", *timeout));
  }
  if (why) lazy_->give_up_on(client_);
  return why;
}

}  // namespace clyoke::exec
