#include "clyoke/engine.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
#include <variant>

#include "analyze/analyze.h"
#include "base/spin.h"
#include "device/drivers.h"
#include "device/info.h"
#include "exec/discovery.h"
#include "exec/errors.h"
#include "exec/execute.h"
#include "exec/prepare/compile.h"

namespace clyoke {
namespace {

/// The Engine's resources, with only the devices that a run's options name.
std::shared_ptr<exec::Resources> narrowed(std::shared_ptr<exec::Resources> whole,
                                          const RunOptions& options) {
  if (options.platform.empty() && options.device.empty()) return whole;
  auto part = std::make_shared<exec::Resources>(*whole);
  part->rates_folder.clear();
  // An id is how Python names a device for each small call.
  const auto has_that_id = [&](const auto& lazy) { return lazy->info().id == options.device; };
  const auto by_id = std::ranges::find_if(whole->devices, has_that_id);
  if (options.platform.empty() && by_id != whole->devices.end()) {
    part->devices = {*by_id};
    return part;
  }
  std::vector<device::Info> own;
  own.reserve(whole->devices.size());
  for (const auto& lazy : whole->devices) own.push_back(lazy->info());
  const std::vector<device::Info> named = device::select(own, options.platform, options.device);
  std::erase_if(part->devices, [&](const auto& lazy) {
    return std::ranges::count(named, lazy->info().id, &DeviceInfo::id) == 0;
  });
  return part;
}

using End = std::variant<Report, exec::ErrorCopy>;

End carry_out(const std::shared_ptr<const job::Spec>& spec, RunOptions options,
              exec::Resources& resources, exec::Monitor& monitor) {
  try {
    monitor.start_clock();
    exec::execute(spec, std::move(options), resources, monitor);
    Report report = monitor.finish();
    analyze::name_limit(report);
    return report;
  } catch (...) {
    return exec::ErrorCopy(exec::as_error(std::current_exception()));
  }
}

Report report_of(End end) {
  if (const auto* failure = std::get_if<exec::ErrorCopy>(&end)) throw failure->error();
  return std::get<Report>(std::move(end));
}

}  // namespace

/// How a run ended, for any number of threads to wait on.
class Completion {
 public:
  /// True for the first caller only, who must then set the end. So a run that is still waiting for
  /// its turn can be ended by whoever cancels it.
  bool claim() { return !is_claimed_.exchange(true); }

  void set(End end) { promise_.set_value(std::move(end)); }
  void fail(const Error& error) { set(exec::ErrorCopy(error)); }

  bool wait_for(std::chrono::milliseconds time) const {
    // A longer time would overflow the clock.
    constexpr std::chrono::milliseconds forever = std::chrono::years(100);
    return end_.wait_for(std::min(time, forever)) == std::future_status::ready;
  }
  const End& wait() const {
    spin_until([this] { return wait_for({}); });
    return end_.get();
  }

 private:
  std::atomic<bool> is_claimed_ = false;
  std::promise<End> promise_;
  const std::shared_future<End> end_ = promise_.get_future();
};

/// What the copies of one handle share. The run itself holds only the monitor and the completion.
struct Run::State {
  std::shared_ptr<exec::Monitor> monitor;
  std::shared_ptr<Completion> completion = std::make_shared<Completion>();
  bool borrows_from_caller = false;

  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    cancel();
    if (borrows_from_caller) completion->wait();
  }

  void cancel() const {
    if (monitor) monitor->interrupt()->raise();
    if (completion->claim()) completion->fail(Error(ErrorKind::cancelled, "cancelled"));
  }
};

Run::Run(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Report Run::wait() const {
  return report_of(state_->completion->wait());
}

bool Run::wait_for(std::chrono::milliseconds time) const {
  return state_->completion->wait_for(time);
}

Progress Run::progress() const {
  return state_->monitor->snapshot();
}

void Run::cancel() const {
  state_->cancel();
}

std::string usual_cache_folder() {
  if (const char* own = std::getenv("CLYOKE_CACHE")) return own;
  const char* caches = std::getenv("XDG_CACHE_HOME");
  if (caches != nullptr && *caches != 0) return std::string(caches) + "/clyoke";
  const char* home = std::getenv("HOME");
  return home != nullptr ? std::string(home) + "/.cache/clyoke" : "";
}

Engine::Engine(const EngineOptions& options) {
  if (options.most_runs == 0) throw Error(ErrorKind::arguments, "most_runs must be at least 1");
  const std::vector<device::Info> selected = exec::selected_devices(options);
  resources_ = std::make_shared<exec::Resources>(selected, options.cpu_threads, options.most_runs);
  const auto cpus = std::ranges::count(selected, DeviceType::cpu, &DeviceInfo::type);
  const bool has_a_choice = options.device.empty() && cpus > 0 && cpus < std::ssize(selected);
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

std::vector<std::string> Engine::driver_failures() {
  return device::driver_failures();
}

std::vector<DeviceInfo> Engine::devices() const {
  return resources_->descriptions();
}

Run Engine::submit(const Job& job, RunOptions options) {
  const auto state = std::make_shared<Run::State>();
  std::shared_ptr<exec::Resources> resources = resources_;
  try {
    resources = narrowed(resources_, options);
  } catch (const Error& error) {
    state->completion->claim();
    state->completion->fail(error);
  }
  state->monitor =
      std::make_shared<exec::Monitor>(job.spec_->name, resources->descriptions(), options.trace);
  state->borrows_from_caller =
      !options.inputs.empty() || std::ranges::any_of(options.outputs, &Output::is_memory);
  resources_->cancel_at_shutdown(state->monitor->interrupt());
  resources_->spawn_run([spec = job.spec_, options = std::move(options), resources,
                         monitor = state->monitor, completion = state->completion]() mutable {
    if (completion->claim())
      completion->set(carry_out(spec, std::move(options), *resources, *monitor));
  });
  return Run(state);
}

Report Engine::run(const Job& job, RunOptions options, const Watcher& watcher) {
  if (exec::writes_only_memory(options) && options.files.empty()) {
    const std::shared_ptr<exec::Resources> resources = narrowed(resources_, options);
    const auto monitor =
        std::make_shared<exec::Monitor>(job.spec_->name, resources->descriptions(), options.trace);
    std::exception_ptr thrown;
    monitor->interrupt()->watch_here([&] {
      if (watcher) thrown = exec::failure_of([&] { watcher(monitor->snapshot()); });
      if (thrown) monitor->interrupt()->raise();
    });
    resources->cancel_at_shutdown(monitor->interrupt());
    std::optional<End> end;
    resources->try_run_here(
        [&] { end = carry_out(job.spec_, std::move(options), *resources, *monitor); });
    // The interrupt may outlive this call, and from now on leaves the watcher alone.
    monitor->interrupt()->raise();
    if (thrown) std::rethrow_exception(thrown);
    if (end) return report_of(std::move(*end));
  }
  const Run queued = submit(job, std::move(options));
  while (!queued.wait_for(Interrupt::watch_period)) {
    if (watcher) watcher(queued.progress());
  }
  return queued.wait();
}

Simulation Engine::start(const Job& job, const RunOptions& options, const Watcher& watcher) {
  return {job.spec_, options, *narrowed(resources_, options), watcher};
}

Job Engine::complete(const Job& job, const std::string& kernel) {
  return complete(job, RunOptions{.kernel = kernel});
}

Job Engine::complete(const Job& job, const RunOptions& options) {
  Job completed = job;
  completed.spec_ = exec::completed(job.spec_, options, *resources_, Interrupt());
  return completed;
}

void count_earlier_start(Report& report, double seconds) {
  report.wall_s += seconds;
  report.discovery_s += seconds;
  for (DeviceReport& device : report.devices) {
    if (device.ready_s) *device.ready_s += seconds;
  }
  for (Span& span : report.timeline) {
    span.begin_s += seconds;
    span.end_s += seconds;
  }
  analyze::name_limit(report);
}

}  // namespace clyoke
