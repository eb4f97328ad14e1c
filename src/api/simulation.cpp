#include "clyoke/simulation.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <future>
#include <numeric>

#include "base/spin.h"
#include "exec/errors.h"
#include "exec/execute.h"
#include "exec/iterate/simulator.h"
#include "exec/prepare/compile.h"
#include "exec/prepare/load.h"
#include "job/messages.h"
#include "job/options.h"

namespace clyoke {
namespace {

using namespace std::chrono_literals;

void check_simulation_options(const job::Spec& spec, const RunOptions& options) {
  if (spec.is_bare || spec.is_stream()) {
    throw Error(ErrorKind::arguments,
                fmt::format("{} streams its input, so it has no state to step; a simulation needs "
                            "a job file with no 'input' buffer",
                            spec.name));
  }
  if (!options.outputs.empty() || !options.sweep.empty() || options.snapshot_every ||
      options.resume || !options.where.empty() || !options.columns.empty()) {
    throw Error(ErrorKind::arguments,
                "a simulation writes nothing, so it takes no outputs, columns, where, sweep, "
                "snapshots or resume; read its states between steps");
  }
  job::check_options(spec, options);
  if (options.split == "always")
    throw Error(ErrorKind::arguments, "a simulation that is stepped on demand stays on one device");
}

bool is_raised(const Interrupt& interrupt) {
  return exec::failure_of([&] { interrupt.throw_if_raised(); }) != nullptr;
}

void require_array(const std::string& name, const std::vector<ArrayInfo>& arrays) {
  if (job::find_named(arrays, name) != nullptr) return;
  job::fail_as(ErrorKind::arguments, "there is no state or table '{}'{}", name,
               job::suggestion(name, job::names_of(arrays)));
}

/// The order in which to try them: CPUs last, and otherwise those with the most memory first.
std::vector<std::size_t> by_preference(const std::vector<DeviceInfo>& devices) {
  std::vector<std::size_t> order(devices.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) {
    return devices[index].type == DeviceType::cpu ? 0 : devices[index].memory_bytes;
  });
  return order;
}

}  // namespace

/// Runs one call at a time on a helper thread, which a driver may hold for ever. The caller's
/// thread only waits, so it can always leave.
class Simulation::Calls : public std::enable_shared_from_this<Calls> {
 public:
  /// It must own all that it touches.
  using Work = std::function<void(Calls&, const io::ReadContext&)>;

  Calls(const std::string& job, exec::Resources lent, const RunOptions& options)
      : resources_(std::move(lent)),
        devices_(resources_.descriptions()),
        monitor_(std::make_shared<exec::Monitor>(job, devices_, false)),
        timeout_(options.timeout) {
    for (const auto& lazy : resources_.devices) {
      sessions_.push_back(
          std::make_shared<exec::DeviceSession>(lazy, sessions_.size(), monitor_, options.share));
    }
    resources_.cancel_at_shutdown(monitor_->interrupt());
    monitor_->update([](Report& report) { report.steps = 0; });
  }

  void call(Work work, const Watcher& watcher, io::BorrowedBuffers borrowed = {}) {
    const Waiting waiting{watcher, cancellations_, monitor_->elapsed(), report().steps.value_or(0)};
    take_turn(waiting);
    const io::ReadContext context{resources_.pool, std::make_shared<Interrupt>(), [] {},
                                  std::move(borrowed)};
    const auto done = std::make_shared<std::promise<std::optional<exec::ErrorCopy>>>();
    auto end = done->get_future();
    const auto has_ended = [&](auto time) {
      return end.wait_for(time) == std::future_status::ready;
    };
    monitor_->advance(0, std::nullopt);
    resources_.spawn([self = shared_from_this(), work = std::move(work), context, done] {
      done->set_value(self->serve(work, context));
    });
    try {
      spin_until([&] { return has_ended(0ms); });
      while (!has_ended(watch_interval)) look_up(waiting);
    } catch (...) {
      context.interrupt->raise();
      // So that `steps` counts the batches that were queued, unless a kernel is very long.
      has_ended(300ms);
      throw;
    }
    if (const auto failure = end.get()) throw failure->error();
  }

  /// The same for work that gives something.
  template <class Function>
  auto fetch(const Function& work, const Watcher& watcher) {
    using Result = std::invoke_result_t<Function, Calls&, const io::ReadContext&>;
    const auto result = std::make_shared<Result>();
    call([=](Calls& calls, const io::ReadContext& context) { *result = work(calls, context); },
         watcher);
    return std::move(*result);
  }

  /// Builds the job on the first device that can run it.
  void start(const std::shared_ptr<const job::Spec>& outline, const RunOptions& options,
             const io::ReadContext& context) {
    const auto spec = exec::completed(outline, options, resources_, *context.interrupt);
    const auto plan =
        exec::load_buffers(job::make_plan(spec, options), resources_.largest_allocation(), context);
    exec::Refusals refusals;
    for (const std::size_t index : by_preference(devices_)) {
      context.interrupt->throw_if_raised();
      device_ = index;
      const auto failure = exec::failure_of([&] { simulator.emplace(plan, sessions_[index]); });
      if (!failure) break;
      const Error why = exec::as_error(failure);
      if (why.kind() == ErrorKind::device) sessions_[index]->discard_device();
      refusals.emplace_back(resources_.devices[index]->info().label(), why);
    }
    if (!simulator) throw exec::combined(refusals);
    for (const auto& [label, why] : refusals)
      monitor_->warn(fmt::format("{} was left out: {}", label, why.what()));
    exec::warn_of_limits(*resources_.devices[device_], *monitor_);
    arrays = simulator->arrays();
    note_parameters();
  }

  Stepped step(std::optional<std::uint64_t> count, const io::ReadContext& context) {
    return simulator->step(count, [&](const exec::StepBatch& batch, double done) {
      monitor_->update([&](Report& report) {
        report.steps = report.devices[device_].steps = batch.end;
        report.stepping_s = batch.stepping_s;
      });
      monitor_->advance(0, done);
      return !is_raised(*context.interrupt);
    });
  }

  void set(const Values& values, const io::ReadContext& context) {
    simulator->set(values, context);
    note_parameters();
  }

  void cancel() { ++cancellations_; }
  Report report() const { return monitor_->snapshot().so_far; }
  const DeviceInfo& device() const { return devices_[device_]; }
  Values parameters() const {
    const std::scoped_lock lock(mutex_);
    return parameters_;
  }

  /// For the call whose turn it is.
  std::optional<exec::Simulator> simulator;
  std::vector<ArrayInfo> arrays;

 private:
  static constexpr auto watch_interval = 50ms;

  struct Waiting {
    const Watcher& watcher;
    std::uint64_t earlier_cancellations = 0;
    double earlier_s = 0;
    std::uint64_t earlier_steps = 0;
  };

  /// Throws if the caller should wait no longer.
  void look_up(const Waiting& waiting) {
    if (const auto why = sessions_[device_]->lateness(timeout_)) end_with(*why);
    throw_if_ended();
    if (cancellations_ != waiting.earlier_cancellations)
      throw Error(ErrorKind::cancelled, "cancelled");
    if (!waiting.watcher) return;
    Progress progress = monitor_->snapshot();
    progress.so_far.wall_s -= waiting.earlier_s;
    progress.so_far.steps = progress.so_far.devices[device_].steps -= waiting.earlier_steps;
    waiting.watcher(progress);
  }

  void take_turn(const Waiting& waiting) {
    throw_if_ended();
    std::unique_lock lock(mutex_);
    while (!turn_ended_.wait_for(lock, watch_interval, [this] { return !is_busy_; })) {
      lock.unlock();
      look_up(waiting);
      lock.lock();
    }
    if (end_) throw end_->error();
    is_busy_ = true;
  }

  std::optional<exec::ErrorCopy> serve(const Work& work, const io::ReadContext& context) {
    std::optional<exec::ErrorCopy> failure;
    if (const auto cause = exec::failure_of([&] { work(*this, context); })) {
      const Error why = exec::as_error(cause);
      failure = simulator && simulator->is_broken() ? end_with(why) : exec::ErrorCopy(why);
    }
    const std::scoped_lock lock(mutex_);
    is_busy_ = false;
    turn_ended_.notify_one();
    return failure;
  }

  exec::ErrorCopy end_with(const Error& why) {
    if (why.kind() == ErrorKind::device) sessions_[device_]->discard_device();
    const std::string label = resources_.devices[device_]->info().label();
    const std::scoped_lock lock(mutex_);
    if (!end_) end_.emplace(exec::combined({{label, why}}));
    return *end_;
  }

  void throw_if_ended() const {
    if (is_raised(*monitor_->interrupt()))
      throw Error(ErrorKind::cancelled, "the simulation's Engine has been destroyed");
    const std::scoped_lock lock(mutex_);
    if (end_) throw end_->error();
  }

  void note_parameters() {
    const std::scoped_lock lock(mutex_);
    parameters_ = simulator->parameters();
  }

  exec::Resources resources_;
  const std::vector<DeviceInfo> devices_;
  const std::shared_ptr<exec::Monitor> monitor_;
  const std::optional<double> timeout_;
  std::vector<std::shared_ptr<exec::DeviceSession>> sessions_;
  std::atomic<std::size_t> device_ = 0;
  std::atomic<std::uint64_t> cancellations_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable turn_ended_;
  bool is_busy_ = false;
  /// The failure that has ended the simulation.
  std::optional<exec::ErrorCopy> end_;
  Values parameters_;
};

Simulation::Simulation(std::shared_ptr<const job::Spec> spec, RunOptions options,
                       const exec::Resources& resources, const Watcher& watcher) {
  check_simulation_options(*spec, options);
  calls_ = std::make_shared<Calls>(spec->name, resources, options);
  const exec::CallerMemory memory(options);
  calls_->call([spec = std::move(spec), options](
                   Calls& calls, const auto& context) { calls.start(spec, options, context); },
               watcher, memory.borrowed_buffers());
}

Stepped Simulation::step(std::optional<std::uint64_t> count, const Watcher& watcher) {
  return calls_->fetch(
      [count](Calls& calls, const auto& context) { return calls.step(count, context); }, watcher);
}

void Simulation::finish(const Watcher& watcher) {
  calls_->call([](Calls& calls, const auto&) { calls.simulator->finish(); }, watcher);
}

ArrayView Simulation::read(const std::string& name, const Watcher& watcher) const {
  require_array(name, arrays());
  return calls_->fetch([name](Calls& calls, const auto&) { return calls.simulator->read(name); },
                       watcher);
}

void Simulation::set(Values values, std::vector<Input> inputs, const Watcher& watcher) {
  for (const Input& input : inputs) require_array(input.name, arrays());
  RunOptions given{.inputs = std::move(inputs), .values = std::move(values)};
  const exec::CallerMemory memory(given);
  calls_->call([all = given.values](Calls& calls, const auto& context) { calls.set(all, context); },
               watcher, memory.borrowed_buffers());
}

void Simulation::probe(const std::vector<std::string>& elements, const Watcher& watcher) {
  calls_->call([elements](Calls& calls, const auto&) { calls.simulator->probe(elements); },
               watcher);
}

std::vector<ResultArray> Simulation::probes(const Watcher& watcher) const {
  return calls_->fetch([](Calls& calls, const auto&) { return calls.simulator->probes(); },
                       watcher);
}

void Simulation::cancel() const {
  calls_->cancel();
}

std::uint64_t Simulation::steps() const {
  return report().steps.value_or(0);
}

const std::vector<ArrayInfo>& Simulation::arrays() const {
  return calls_->arrays;
}

Simulation::Values Simulation::parameters() const {
  return calls_->parameters();
}

const DeviceInfo& Simulation::device() const {
  return calls_->device();
}

Report Simulation::report() const {
  return calls_->report();
}

}  // namespace clyoke
