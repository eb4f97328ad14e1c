#include "clyoke/engine.h"

#include <algorithm>

#include "device/selection.h"
#include "run/compile.h"
#include "run/execute.h"

namespace clyoke {

Run::Run(std::shared_ptr<run::Monitor> monitor, std::shared_future<Report> end)
    : monitor_(std::move(monitor)), end_(std::move(end)) {}

Report Run::wait() const {
  return end_.get();
}

bool Run::wait_for(std::chrono::milliseconds time) const {
  return end_.wait_for(time) == std::future_status::ready;
}

Progress Run::progress() const {
  return monitor_->snapshot();
}

void Run::cancel() const {
  monitor_->interrupt()->raise();
}

Engine::Engine(const EngineOptions& options) {
  std::vector<device::Info> selected =
      device::select(device::discover(), options.platform, options.device);
  for (device::Info& info : selected) info.cache_folder = options.cache_folder;
  resources_ = std::make_shared<run::Resources>(selected, options.cpu_threads);
  const auto cpus = std::ranges::count(devices(), DeviceType::cpu, &DeviceInfo::type);
  const bool has_a_choice = options.device.empty() && cpus > 0 && cpus < std::ssize(devices());
  if (has_a_choice && !options.cache_folder.empty()) {
    resources_->rates_folder = std::filesystem::path(options.cache_folder) / "rates";
  }
}

Engine::~Engine() {
  resources_->shut_down(std::chrono::seconds(5));
}

std::vector<DeviceInfo> Engine::all_devices() {
  const std::vector<device::Info> found = device::discover();
  return {found.begin(), found.end()};
}

std::vector<DeviceInfo> Engine::devices() const {
  std::vector<DeviceInfo> selected;
  for (const auto& slot : resources_->devices) selected.push_back(slot->description());
  return selected;
}

Run Engine::submit(const Job& job, RunOptions options) {
  auto monitor = std::make_shared<run::Monitor>(job.spec_->name, devices(), options.trace);
  resources_->cancel_at_shutdown(monitor->interrupt());
  const auto task = std::make_shared<std::packaged_task<Report()>>(
      [spec = job.spec_, options = std::move(options), resources = resources_, monitor] {
        run::execute(spec, options, *resources, *monitor);
        return monitor->finish();
      });
  Run run(monitor, task->get_future());
  resources_->spawn([task] { (*task)(); });
  return run;
}

Job Engine::complete(const Job& bare, const std::string& kernel) {
  return Job(run::complete_bare_kernel(bare.spec_, kernel, *resources_, io::Interrupt()));
}

}  // namespace clyoke
