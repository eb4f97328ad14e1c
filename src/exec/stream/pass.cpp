#include "exec/stream/pass.h"

#include <algorithm>

#include "exec/errors.h"
#include "exec/peers.h"
#include "exec/stream/cut_rules.h"
#include "exec/stream/device_worker.h"
#include "exec/stream/planning.h"
#include "exec/stream/whole_input.h"
#include "io/file/input_file.h"

namespace clyoke::exec {

Pass::Pass(const RunContext& run, std::shared_ptr<const job::Plan> plan,
           std::shared_ptr<Source> source, Writer& writer)
    : run_(run),
      plan_(std::move(plan)),
      source_(std::move(source)),
      writer_(writer),
      key_(key_of(*plan_)),
      dispatcher_(run, *plan_, *source_, writer.start(),
                  [this](Chunk chunk) { hand_over(std::move(chunk)); }) {}

Pass::~Pass() {
  run_.event_queue->close();
  // After a failure the writer's thread may be blocked on a pipe, and it must end first.
  if (!has_escaped_) run_.monitor.interrupt()->raise();
}

std::optional<AccessFault> Pass::run(DeviceSelector& selector) {
  try {
    is_whole(*plan_) ? run_whole(selector) : run_in_chunks(selector);
  } catch (const AccessFault& fault) {
    if (!fault.is_escape || is_whole(*plan_)) throw;
    has_escaped_ = true;
    return fault;
  }
  write([this] { writer_.finish(); });
  dispatcher_.conclude();
  // A run that was resumed, or has escaped, has not timed the input once through.
  if (selector.is_active() && writer_.is_first_pass())
    selector.save(dispatcher_.progress(writing_));
  return std::nullopt;
}

void Pass::run_in_chunks(DeviceSelector& selector) {
  if (run_.resources.peers) {
    run_.resources.peers->begin_stream({plan_, source_, run_.monitor.shared_from_this(),
                                        is_private_input(), writer_.reads_inputs()});
  }
  for (std::size_t id = 0; id < devices_.size(); ++id) {
    if (selector.starts(id)) {
      start_device(id);
    } else {
      devices_.keep_in_reserve(id);
    }
  }
  while (dispatcher_.take_turn()) {
    if (!selector.is_active() || !selector.observe(dispatcher_.progress(writing_))) continue;
    for (std::size_t id = 0; id < devices_.size(); ++id) {
      if (devices_.call_up(id)) start_device(id);
    }
  }
}

/// Every device that joins runs the whole input, so the next starts only if the last has failed, or
/// if the selector repents of having chosen a CPU over it.
void Pass::run_whole(DeviceSelector& selector) {
  const WholeInput whole(*plan_, *source_);
  std::vector<std::size_t> waiting = whole.fitting_devices(run_.resources);
  const auto info = [this](std::size_t id) -> const auto& {
    return run_.resources.devices[id]->info();
  };
  for (std::size_t id = 0; id < devices_.size(); ++id) {
    const bool is_too_small = !run_.resources.devices[id]->is_remote() && whole.excess(info(id));
    devices_.keep_in_reserve(id, is_too_small ? "the whole input does not fit it"
                                              : "the input ran whole on another device");
  }
  std::vector<std::size_t> started;
  const auto start = [&](std::size_t id) {
    std::erase(waiting, id);
    started.push_back(id);
    devices_.call_up(id);
    start_device(id);
  };
  const auto chosen = std::ranges::find_if(waiting, [&](auto id) { return selector.starts(id); });
  start(chosen != waiting.end() ? *chosen : waiting.at(0));
  while (dispatcher_.take_turn()) {
    if (std::ranges::all_of(started, [this](std::size_t id) { return devices_.is_out(id); })) {
      if (waiting.empty()) devices_.give_up();
      start(waiting.front());
    }
    const bool is_slow = selector.is_active() && selector.observe(dispatcher_.progress(writing_));
    if (is_slow && dispatcher_.awaits_first_result() && !waiting.empty() &&
        info(started.back()).is_cpu() && !info(waiting.front()).is_cpu()) {
      start(waiting.front());
    }
  }
}

/// Whether other processes could not read ranges of it for themselves.
bool Pass::is_private_input() const {
  const auto is_own_name = [](const std::string& path) {
    return io::kind_of_input(path) != io::PathKind::ordinary;
  };
  return source_->is_spooled() ||
         std::ranges::any_of(plan_->buffers, [&](const job::Buffer& buffer) {
           return buffer.role() == job::Role::input &&
                  std::ranges::any_of(buffer.files, is_own_name);
         });
}

/// Calls `make`, which may block, on a thread of its own.
void Pass::join_when_ready(std::size_t id, std::function<std::shared_ptr<Worker>()> make) {
  const auto join = run_.event_queue->relay(std::bind_front(&Dispatcher::join, &dispatcher_, id));
  const auto fail = run_.event_queue->relay(
      [this, id](const ErrorCopy& why, double now) { devices_.retire(id, why.error(), {}, now); });
  run_.resources.spawn([make = std::move(make), join, fail] {
    try {
      join(make());
    } catch (...) {
      fail(ErrorCopy(as_error(std::current_exception())));
    }
  });
}

void Pass::start_device(std::size_t id) {
  const std::shared_ptr<LazyDevice>& lazy = run_.resources.devices[id];
  if (lazy->is_remote()) {
    return join_when_ready(id, std::bind_front(&Peers::await_worker, run_.resources.peers, id));
  }
  const std::shared_ptr<DeviceSession>& session = devices_.session(id);
  // Another device may run a chunk again while the first is still at it, and so may another pass.
  const ResultPlaces places{writer_.places(), devices_.size() == 1 && !plan_->cut.may_escape};
  const DeviceWorker::Setting setting{.keeps_inputs = writer_.reads_inputs(),
                                      .places = places,
                                      .parameters = {plan_, &plan_->parameters}};
  const auto worker_for = [session, setting, source = source_, pool = run_.resources.pool](
                              std::shared_ptr<DeviceJob> job, device::QueueMode brief_mode) {
    DeviceWorker::Setting own = setting;
    own.brief_mode = brief_mode;
    return std::make_shared<DeviceWorker>(std::move(job), session, source, pool, std::move(own));
  };
  const auto kept = lazy->prepared_on(session->device_if_open().get());
  if (auto prepared = kept && key_ ? kept->find(*key_) : nullptr) {
    // With nothing left to build, timing each command would be a quarter of a small run.
    const auto mode = plan_->options.trace ? device::QueueMode::timed : device::QueueMode::untimed;
    return run_.event_queue->post([this, id, worker = worker_for(std::move(prepared), mode)](
                                      double now) { dispatcher_.join(id, worker, now); });
  }
  join_when_ready(id, [worker_for, lazy, session, plan = plan_] {
    std::shared_ptr<DeviceJob> prepared;
    session->prepare([&](auto device) {
      prepared = std::make_shared<DeviceJob>(std::move(device), plan->for_devices());
    });
    const auto cache = lazy->prepared_on(&prepared->device());
    // One that is kept for later runs holds its tables in the device's memory.
    const bool is_light = prepared->persistent_bytes() <= std::uint64_t{8} << 20;
    // Taken anew, since the build may have read a file that was not there before.
    if (const auto key = key_of(*plan); key && cache && is_light) cache->keep(*key, prepared);
    return worker_for(std::move(prepared), device::QueueMode::timed);
  });
}

void Pass::hand_over(Chunk chunk) {
  // The last chunk holds up nothing, so if it is the only one it needs no thread.
  if (dispatcher_.is_whole_input(chunk.range)) return commit(std::move(chunk));
  writer_thread_.post([this, held = std::make_shared<Chunk>(std::move(chunk))] {
    if (has_failed_to_commit_) return;
    std::exception_ptr failure = failure_of([&] { commit(std::move(*held)); });
    if (!failure) return;
    has_failed_to_commit_ = true;
    run_.event_queue->post([cause = std::move(failure)](double) { std::rethrow_exception(cause); });
  });
}

void Pass::commit(Chunk chunk) {
  write([&] { writer_.commit(chunk); });
  auto event = [this, range = chunk.range, records = chunk.size.count, bytes = chunk.held_bytes()](
                   double) { dispatcher_.committed(range, records, bytes); };
  chunk = {};
  run_.event_queue->post(event);
}

void Pass::write(const std::function<void()>& writing) {
  device::Interval interval{Activity::write, device::Clock::now()};
  writing();
  interval.end = device::Clock::now();
  writing_ += std::chrono::duration<double>(interval.end - interval.begin).count();
  run_.monitor.record(std::nullopt, {&interval, 1});
}

}  // namespace clyoke::exec
