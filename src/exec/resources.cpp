#include "exec/resources.h"

#include <sched.h>

#include <algorithm>
#include <future>
#include <thread>

#include "exec/discovery.h"

namespace clyoke::exec {
namespace {

/// A reader that has to share a core with the feeder, dispatcher or writer holds up its whole
/// chunk.
std::size_t pool_threads(std::uint32_t cap) {
  cpu_set_t allowed;
  const std::size_t cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                                ? CPU_COUNT(&allowed)
                                : std::thread::hardware_concurrency();
  const std::size_t free = cores - std::min<std::size_t>(cores / 5, 3);
  return cap == 0 ? free : std::min<std::size_t>(free, cap);
}

}  // namespace

std::shared_ptr<device::Device> LazyDevice::open() {
  const std::scoped_lock one_opener(opening_);
  if (auto device = if_open()) return device;
  const device::Clock::time_point began = device::Clock::now();
  std::shared_ptr<device::Device> device;
  try {
    device = std::make_shared<device::Device>(info_, cpu_threads_);
  } catch (const Error&) {
    if (!info_.handle) forget_devices(info_.cache_folder);
    throw;
  }
  opening_seconds_ = std::chrono::duration<double>(device::Clock::now() - began).count();
  const std::scoped_lock lock(mutex_);
  prepared_ = std::make_shared<PreparedJobs>();
  return device_ = device;
}

std::shared_ptr<device::Device> LazyDevice::if_open() const {
  const std::scoped_lock lock(mutex_);
  return device_;
}

std::shared_ptr<PreparedJobs> LazyDevice::prepared_on(const device::Device* device) const {
  const std::scoped_lock lock(mutex_);
  return device == device_.get() ? prepared_ : nullptr;
}

void LazyDevice::forget_prepared_jobs() {
  auto jobs = std::make_shared<PreparedJobs>();
  const std::scoped_lock lock(mutex_);
  if (device_) prepared_.swap(jobs);
}

void LazyDevice::discard(const std::shared_ptr<device::Device>& failed) {
  const std::scoped_lock lock(mutex_);
  if (!device_ || device_ != failed) return;
  // A driver that has stopped answering may never return from a release.
  std::thread([device = std::move(device_), prepared = std::move(prepared_)] {}).detach();
}

void LazyDevice::give_up_on(const std::shared_ptr<device::Client>& client) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(given_up_, [](const auto& earlier) { return earlier.expired(); });
  given_up_.push_back(client);
}

std::optional<Error> LazyDevice::blockage(double seconds) const {
  const std::scoped_lock lock(mutex_);
  const auto stuck = std::ranges::count_if(given_up_, [](const auto& known) {
    const auto client = known.lock();
    return client && client->is_unanswered();
  });
  // Each further run that has waited in vain makes it likelier that the next one would.
  constexpr double first_patience = 5;
  if (stuck == 0 || seconds * static_cast<double>(stuck) <= first_patience) return std::nullopt;
  return Error(ErrorKind::device,
               "no answer, while another run's kernel that timed out still runs");
}

Resources::Resources(const std::vector<device::Info>& selected, std::uint32_t cpu_threads,
                     std::size_t most_runs)
    : pool(std::make_shared<ThreadPool>(pool_threads(cpu_threads))),
      shared_(std::make_shared<Shared>(most_runs)) {
  for (const device::Info& info : selected) {
    devices.push_back(std::make_shared<LazyDevice>(info, cpu_threads));
  }
}

void Resources::spawn_run(std::function<void()> run) {
  shared_->runners.post([run = std::move(run), shared = shared_] {
    ++shared->runs_in_progress;
    run();
    --shared->runs_in_progress;
  });
}

std::vector<DeviceInfo> Resources::descriptions() const {
  std::vector<DeviceInfo> all;
  all.reserve(devices.size());
  for (const auto& lazy : devices) all.push_back(lazy->description());
  return all;
}

void Resources::try_run_here(const std::function<void()>& run) {
  shared_->runners.try_here([&] {
    ++shared_->runs_in_progress;
    run();
    --shared_->runs_in_progress;
  });
}

void Resources::open_early() {
  for (const auto& lazy : devices) {
    if (lazy->is_remote() || lazy->if_open()) continue;
    // The task swallows a failure, which shows again when the run opens the device.
    spawn([lazy] { std::packaged_task<void()>([&] { lazy->open(); })(); });
  }
}

std::uint64_t Resources::largest_allocation() const {
  std::uint64_t largest = 0;
  for (const auto& lazy : devices) largest = std::max(largest, lazy->info().largest_allocation);
  return largest;
}

void Resources::cancel_at_shutdown(const std::shared_ptr<Interrupt>& run) {
  const std::scoped_lock lock(shared_->mutex);
  if (shared_->runs.size() == shared_->runs.capacity()) {
    std::erase_if(shared_->runs, [](const auto& known) { return known.expired(); });
    shared_->runs.reserve(2 * shared_->runs.size());
  }
  shared_->runs.push_back(run);
}

void Resources::shut_down(std::chrono::milliseconds patience) {
  const auto deadline = device::Clock::now() + patience;
  {
    const std::scoped_lock lock(shared_->mutex);
    for (const auto& known : shared_->runs) {
      if (const auto run = known.lock()) run->raise();
    }
  }
  shared_->runners.wait_until_idle(deadline);
  shared_->helpers.wait_until_idle(deadline);
  for (const auto& lazy : devices) {
    if (const auto device = lazy->if_open()) device->feeder().wait_until_idle(deadline);
  }
}

}  // namespace clyoke::exec
