#include <algorithm>
#include <atomic>
#include <filesystem>

#include "exec/peers.h"
#include "exec/prepare/load.h"
#include "exec/stream/device_worker.h"
#include "exec/stream/dispatcher.h"
#include "exec/stream/writer.h"
#include "io/file/input_file.h"

namespace clyoke::exec {
namespace {

/// Whether reading the tables will take as long as opening the devices.
bool has_large_table(const job::Plan& plan) {
  return std::ranges::any_of(plan.buffers, [](const job::Buffer& buffer) {
    constexpr std::uintmax_t large = std::uintmax_t{16} << 20;
    std::error_code not_a_file;
    return buffer.role() == job::Role::table &&
           std::filesystem::file_size(buffer.files.front(), not_a_file) > large && !not_a_file;
  });
}

/// Nothing if the tables are so large that hashing them would slow each run down.
std::optional<PlanKey> key_of(const job::Plan& plan) {
  constexpr std::size_t most_bytes = std::size_t{256} << 10;
  auto key = PlanKey::of(plan.spec->hash(), plan.options.local.value_or(0), plan.pinned_tuning);
  for (const std::string& name : plan.scope.names()) key.hash.add(name, *plan.scope.find(name));
  // A bare kernel's types may depend on the device that gave its signature.
  for (const job::Buffer& buffer : plan.buffers)
    key.hash.add(buffer.type.scalar, buffer.element_size);
  std::size_t bytes = 0;
  for (const auto& [index, table] : plan.loaded) {
    for (const auto& [part, block] : table.parts) {
      bytes += block.bytes.size;
      if (bytes > most_bytes) return std::nullopt;
      key.hash.add(index, table.shape, block.repeats, block.bytes.view());
    }
  }
  return key;
}

/// Wires a source, the devices and a writer to a dispatcher. Other threads may name it only inside
/// handlers that they post to the event queue.
class StreamRun {
 public:
  StreamRun(const std::shared_ptr<job::Plan>& plan, const RunContext& run)
      : run_(run),
        plan_(plan),
        source_(open_source(*plan, run.reading)),
        writer_(*plan, *source_, describe_results(*plan, source_->file_shape), run.reading,
                run_.monitor),
        key_(key_of(*plan)),
        sample_check_(*source_, *plan, run_.event_queue, needs_sample()),
        dispatcher_(run, *plan, *source_, sample_check_, writer_.start(),
                    [this](Chunk chunk) { hand_over(std::move(chunk)); }) {
    job::check_requirements(*plan->spec, plan->scope);
  }

  StreamRun(const StreamRun&) = delete;
  StreamRun& operator=(const StreamRun&) = delete;

  ~StreamRun() {
    run_.event_queue->close();
    // After a failure the writer's thread may be blocked on a pipe, and it must end first.
    run_.monitor.interrupt()->raise();
  }

  void run(DeviceSelector& selector) {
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
    write([this] { writer_.finish(); });
    dispatcher_.conclude();
    if (selector.is_active() && writer_.start().units == 0)
      selector.save(dispatcher_.progress(writing_));
    if (key_ && sample_check_.was_telling()) run_.resources.sound_kernels().keep(*key_, true);
  }

 private:
  /// A run that is resumed has passed it before. One so short that the sample would be most of its
  /// time relies on an earlier run's verdict.
  bool needs_sample() const {
    constexpr std::uint64_t short_input = 16'384;
    if (!plan_->is_access_assumed || writer_.start().units > 0) return false;
    const io::Extent extent = source_->extent();
    return !extent.complete || extent.ready > short_input || !key_ ||
           !run_.resources.sound_kernels().find(*key_);
  }

  /// Whether other processes could not read ranges of it for themselves.
  bool is_private_input() const {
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
  void join_when_ready(std::size_t id, std::function<std::shared_ptr<Worker>()> make) {
    const auto join = run_.event_queue->relay(std::bind_front(&Dispatcher::join, &dispatcher_, id));
    const auto fail = run_.event_queue->relay([this, id](const ErrorCopy& why, double now) {
      devices_.retire(id, why.error(), {}, now);
    });
    run_.resources.spawn([make = std::move(make), join, fail] {
      try {
        join(make());
      } catch (...) {
        fail(ErrorCopy(as_error(std::current_exception())));
      }
    });
  }

  void start_device(std::size_t id) {
    const std::shared_ptr<LazyDevice>& lazy = run_.resources.devices[id];
    if (lazy->is_remote()) {
      return join_when_ready(id, std::bind_front(&Peers::await_worker, run_.resources.peers, id));
    }
    const std::shared_ptr<DeviceSession>& session = devices_.session(id);
    const auto worker_for = [session, source = source_, pool = run_.resources.pool,
                             keeps_inputs = writer_.reads_inputs()](std::shared_ptr<DeviceJob> job,
                                                                    device::QueueMode brief_mode) {
      return std::make_shared<DeviceWorker>(std::move(job), session, source, pool, keeps_inputs,
                                            brief_mode);
    };
    const auto kept = lazy->prepared_on(session->device_if_open().get());
    if (auto prepared = kept && key_ ? kept->find(*key_) : nullptr) {
      // With nothing left to build, timing each command would be a quarter of a small run.
      const auto mode =
          plan_->options.trace ? device::QueueMode::timed : device::QueueMode::untimed;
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

  void hand_over(Chunk chunk) {
    // The last chunk holds up nothing, so if it is the only one it needs no thread.
    if (dispatcher_.is_whole_input(chunk.range)) return commit(std::move(chunk));
    writer_thread_.post([this, held = std::make_shared<Chunk>(std::move(chunk))] {
      if (has_failed_to_commit_) return;
      try {
        commit(std::move(*held));
      } catch (...) {
        has_failed_to_commit_ = true;
        run_.event_queue->post(
            [cause = std::current_exception()](double) { std::rethrow_exception(cause); });
      }
    });
  }

  void commit(Chunk chunk) {
    write([&] { writer_.commit(chunk); });
    auto event = [this, range = chunk.range, records = chunk.size.count,
                  bytes = chunk.held_bytes()](double) {
      dispatcher_.committed(range, records, bytes);
    };
    chunk = {};
    run_.event_queue->post(event);
  }

  void write(const std::function<void()>& writing) {
    device::Interval interval{Activity::write, device::Clock::now()};
    writing();
    interval.end = device::Clock::now();
    writing_ += std::chrono::duration<double>(interval.end - interval.begin).count();
    run_.monitor.record(std::nullopt, {&interval, 1});
  }

  const RunContext& run_;
  std::shared_ptr<const job::Plan> plan_;
  std::shared_ptr<Source> source_;
  Writer writer_;
  /// What the Engine keeps this job under. The source and the writer have completed the plan.
  std::optional<PlanKey> key_;
  SampleCheck sample_check_;
  Dispatcher dispatcher_;
  DeviceSet& devices_ = dispatcher_.devices();
  std::atomic<double> writing_ = 0;
  /// Only the writer's thread touches it.
  bool has_failed_to_commit_ = false;
  /// One thread, so that commits keep their order and a slow consumer does not hold up the
  /// dispatcher.
  ThreadPool writer_thread_{1};
};

}  // namespace

void run_stream(const RunContext& run, DeviceSelector& selector) {
  job::Plan unloaded = job::make_plan(run.spec, run.options);
  if (has_large_table(unloaded)) selector.narrowed().open_early();
  const device::Clock::time_point began = device::Clock::now();
  const auto plan =
      load_buffers(std::move(unloaded), run.resources.largest_allocation(), run.reading);
  StreamRun stream(plan, run);
  run.monitor.record_wait(began, "tables and the first input");
  stream.run(selector);
}

}  // namespace clyoke::exec
