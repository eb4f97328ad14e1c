#include "exec/stream/stream_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <filesystem>

#include "exec/device_set.h"
#include "exec/peers.h"
#include "exec/prepare/load.h"
#include "exec/stream/device_worker.h"
#include "exec/stream/dispatcher.h"
#include "exec/stream/writer.h"
#include "io/file/input_path.h"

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

/// Equal for plans that may share a DeviceJob, and empty if the tables are too large to compare.
std::string key_of(const job::Plan& plan) {
  constexpr std::size_t longest_key = std::size_t{256} << 10;
  // What is kept under the key keeps the spec alive, so no other can take its address.
  std::string key = fmt::format("{} {}", fmt::ptr(plan.spec.get()), plan.options.local.value_or(0));
  const auto out = std::back_inserter(key);
  for (const std::string& name : plan.scope.names()) {
    const job::Value& value = *plan.scope.find(name);
    std::visit(
        [&](const auto& held) { fmt::format_to(out, " {}={}:{}", name, value.index(), held); },
        value);
  }
  for (const auto& [name, value] : plan.pinned_tuning) {
    fmt::format_to(out, " {}={}", name, value);
  }
  for (const auto& [index, table] : plan.loaded) {
    for (const auto& [part, block] : table.parts) {
      if (key.size() + block.bytes.size() > longest_key) return "";
      fmt::format_to(out, " ({}) {} {} ", fmt::join(table.shape, ","), block.repeats,
                     block.bytes.size());
      key.append(reinterpret_cast<const char*>(block.bytes.data()), block.bytes.size());
    }
  }
  return key;
}

/// Wires a source, the devices and a writer to a dispatcher. Other threads may name it only inside
/// handlers that they post to the event queue.
class StreamRun {
 public:
  StreamRun(const std::shared_ptr<job::Plan>& plan, Resources& resources, Monitor& monitor,
            const std::shared_ptr<EventQueue>& event_queue, const io::ReadContext& context)
      : plan_(plan),
        resources_(resources),
        monitor_(monitor),
        interrupt_(context.interrupt),
        event_queue_(event_queue),
        source_(open_source(*plan, context)),
        key_(key_of(*plan)),
        writer_(*plan, source_, describe_results(*plan, source_), context, monitor),
        sample_check_(*source_.source, *plan, event_queue, needs_sample()),
        dispatcher_({*source_.source, *plan, resources, sample_check_, monitor}, writer_.start(),
                    event_queue, [this](Chunk chunk) { hand_over(std::move(chunk)); }) {
    job::check_requirements(*plan->spec, plan->scope);
  }

  StreamRun(const StreamRun&) = delete;
  StreamRun& operator=(const StreamRun&) = delete;

  ~StreamRun() {
    event_queue_->close();
    // After a failure the writer may be blocked on a pipe, and it must end before the writer.
    interrupt_->raise();
  }

  void run(DeviceSelector& selector) {
    if (resources_.peers) {
      resources_.peers->begin_stream({plan_, source_.source, monitor_.shared_from_this(),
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
      for (const std::size_t id : devices_.call_up_reserves()) start_device(id);
    }
    write([this] { writer_.finish(); });
    dispatcher_.conclude();
    if (selector.is_active() && writer_.start().units == 0)
      selector.save(dispatcher_.progress(writing_));
    if (sample_check_.was_telling() && !key_.empty()) {
      resources_.sound_kernels().keep(key_, plan_->spec);
    }
  }

 private:
  /// A run that is resumed has passed it before. One so short that the sample would be most of its
  /// time relies on an earlier run's verdict.
  bool needs_sample() const {
    constexpr std::uint64_t short_input = 16'384;
    if (!plan_->is_access_assumed || writer_.start().units > 0) return false;
    const io::Extent extent = source_.source->extent();
    return !extent.complete || extent.ready > short_input || !resources_.sound_kernels().find(key_);
  }

  /// Whether other processes could not read ranges of it for themselves.
  bool is_private_input() const {
    const auto is_own_name = [](const std::string& path) {
      return io::kind_of_input(path) != io::PathKind::ordinary;
    };
    return source_.source->is_spooled() ||
           std::ranges::any_of(plan_->buffers, [&](const job::Buffer& buffer) {
             return buffer.role() == job::Role::input &&
                    std::ranges::any_of(buffer.files, is_own_name);
           });
  }

  /// Calls `make`, which may block, on a thread of its own.
  void join_when_ready(std::size_t id, std::function<std::shared_ptr<Worker>()> make) {
    const auto join = event_queue_->relay(std::bind_front(&Dispatcher::join, &dispatcher_, id));
    const auto fail = event_queue_->relay(
        [this, id](const ErrorCopy& why, double) { devices_.fail(id, why.error()); });
    resources_.spawn([make = std::move(make), join, fail] {
      try {
        join(make());
      } catch (...) {
        fail(ErrorCopy(as_error(std::current_exception())));
      }
    });
  }

  void start_device(std::size_t id) {
    const std::shared_ptr<LazyDevice>& lazy = resources_.devices[id];
    if (lazy->is_remote()) {
      return join_when_ready(id, std::bind_front(&Peers::await_worker, resources_.peers, id));
    }
    const std::shared_ptr<DeviceSession>& session = devices_.session(id);
    const auto worker_for = [session, source = source_.source, pool = resources_.pool,
                             keeps_inputs = writer_.reads_inputs()](std::shared_ptr<DeviceJob> job,
                                                                    device::Events brief_events) {
      return std::make_shared<DeviceWorker>(std::move(job), session, source, pool, keeps_inputs,
                                            brief_events);
    };
    const auto kept = lazy->prepared_on(session->device_if_open().get());
    if (auto prepared = kept ? kept->find(key_) : nullptr) {
      // With nothing left to build, timing each command would be a quarter of a small run.
      const auto events = plan_->options.trace ? device::Events::timed : device::Events::untimed;
      return event_queue_->post([this, id, worker = worker_for(std::move(prepared), events)](
                                    double now) { dispatcher_.join(id, worker, now); });
    }
    join_when_ready(id, [worker_for, lazy, session, plan = plan_, key = key_] {
      std::shared_ptr<DeviceJob> prepared;
      session->prepare([&](auto device) {
        prepared = std::make_shared<DeviceJob>(std::move(device), plan->for_devices());
      });
      const auto cache = lazy->prepared_on(&prepared->device());
      // One that is kept for later runs holds its tables in the device's memory.
      const bool is_light = prepared->persistent_bytes() <= std::uint64_t{8} << 20;
      if (cache && !key.empty() && is_light) cache->keep(key, prepared);
      return worker_for(std::move(prepared), device::Events::timed);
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
        event_queue_->post(
            [cause = std::current_exception()](double) { std::rethrow_exception(cause); });
      }
    });
  }

  void commit(Chunk chunk) {
    write([&] { writer_.commit(chunk); });
    auto events = [this, range = chunk.range, records = chunk.size.count,
                   bytes = chunk.held_bytes()](double) {
      dispatcher_.committed(range, records, bytes);
    };
    chunk = {};
    event_queue_->post(events);
  }

  void write(const std::function<void()>& writing) {
    device::Interval interval{Activity::write, device::Clock::now()};
    writing();
    interval.end = device::Clock::now();
    writing_ += std::chrono::duration<double>(interval.end - interval.begin).count();
    monitor_.record(std::nullopt, {&interval, 1});
  }

  std::shared_ptr<const job::Plan> plan_;
  Resources& resources_;
  Monitor& monitor_;
  std::shared_ptr<Interrupt> interrupt_;
  std::shared_ptr<EventQueue> event_queue_;
  OpenedSource source_;
  /// What the Engine keeps this job under, from run to run.
  std::string key_;
  Writer writer_;
  SampleCheck sample_check_;
  Dispatcher dispatcher_;
  DeviceSet& devices_ = dispatcher_.devices();
  std::atomic<double> writing_ = 0;
  /// Only the writer touches it.
  bool has_failed_to_commit_ = false;
  /// One thread, so that commits keep their order and a slow consumer does not hold up the
  /// dispatcher.
  ThreadPool writer_thread_{1};
};

}  // namespace

void run_stream(const std::shared_ptr<const job::Spec>& spec, const RunOptions& options,
                Resources& resources, Monitor& monitor,
                const std::shared_ptr<EventQueue>& event_queue, const io::ReadContext& context,
                DeviceSelector& selector) {
  job::Plan unloaded = job::make_plan(spec, options);
  if (has_large_table(unloaded)) selector.narrowed().open_early();
  const device::Clock::time_point began = device::Clock::now();
  const auto plan = load_buffers(std::move(unloaded), resources.largest_allocation(), context);
  StreamRun run(plan, resources, monitor, event_queue, context);
  monitor.record_wait(began, "tables and the first input");
  run.run(selector);
}

}  // namespace clyoke::exec
