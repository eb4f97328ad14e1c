#include "run/stream/stream_run.h"

#include <algorithm>
#include <filesystem>

#include "run/roster.h"
#include "run/shapes.h"
#include "run/stream/committer.h"
#include "run/stream/dealer.h"
#include "run/stream/device_worker.h"

namespace clyoke::run {
namespace {

OpenedSource open_source(LoadedJob& job, const io::ReadContext& context) {
  const std::vector<job::Buffer>& buffers = job.instance.buffers;
  const auto input = std::ranges::find(buffers, job::Role::input, &job::Buffer::role);
  if (input->content != job::Content::lines) return open_array_source(job, context);
  return open_line_source(job, input - buffers.begin(), context);
}

/// Whether reading the tables will take as long as opening the devices.
bool has_large_table(const job::Instance& instance) {
  return std::ranges::any_of(instance.buffers, [](const job::Buffer& buffer) {
    constexpr std::uintmax_t large = std::uintmax_t{16} << 20;
    std::error_code not_a_file;
    return buffer.role() == job::Role::table &&
           std::filesystem::file_size(buffer.files.front(), not_a_file) > large && !not_a_file;
  });
}

/// Wires a source, the devices and a committer to a dealer. Other threads may name it only inside
/// handlers that they post to the inbox.
class StreamRun {
 public:
  StreamRun(const std::shared_ptr<LoadedJob>& job, Resources& resources, Monitor& monitor,
            const std::shared_ptr<Inbox>& inbox, const io::ReadContext& context)
      : job_(job),
        resources_(resources),
        monitor_(monitor),
        interrupt_(context.interrupt),
        inbox_(inbox),
        source_(open_source(*job, context)),
        committer_(*job, source_, describe_results(*job, source_), context),
        roster_(resources, monitor, *job),
        dealer_(*source_.source, *job, roster_, monitor, inbox,
                [this](Chunk chunk) { commit_later(std::move(chunk)); }) {
    name_known_shapes(job->instance, job->scope);
    job::check_requirements(*job->instance.spec, job->scope);
  }

  StreamRun(const StreamRun&) = delete;
  StreamRun& operator=(const StreamRun&) = delete;

  ~StreamRun() {
    inbox_->close();
    // After a failure the writer may be blocked on a pipe, and it must end before the committer.
    interrupt_->raise();
  }

  void run() {
    RateMemory memory(resources_, *job_);
    const io::Extent extent = source_.source->extent();
    const schedule::LineUp line_up =
        memory.line_up(extent.complete ? std::optional(extent.ready) : std::nullopt);
    for (std::size_t id = 0; id < roster_.size(); ++id) {
      if (line_up.starts[id]) {
        start_device(id);
      } else {
        roster_.keep_in_reserve(id);
      }
    }
    const double deadline = monitor_.elapsed() + line_up.patience;
    while (dealer_.take_turn()) {
      if (!roster_.has_lost_any() && monitor_.elapsed() < deadline) continue;
      for (const std::size_t id : roster_.call_up_reserves()) start_device(id);
    }
    committer_.finish();
    memory.remember(dealer_.conclude());
  }

 private:
  void start_device(std::size_t id) {
    resources_.spawn([this, id, tenancy = roster_.tenancy(id), job = job_, source = source_,
                      pool = resources_.pool, inbox = inbox_,
                      keeps_inputs = committer_.reads_inputs()] {
      try {
        std::shared_ptr<Worker> worker;
        tenancy->prepare([&](auto device) {
          worker = std::make_shared<DeviceWorker>(std::move(device), tenancy, job, source, pool,
                                                  keeps_inputs);
        });
        inbox->post([this, id, worker](double now) { dealer_.join(id, worker, now); });
      } catch (...) {
        inbox->post([this, id, cause = std::current_exception()](double) {
          roster_.strike(id, as_error(cause));
        });
      }
    });
  }

  void commit_later(Chunk chunk) {
    writer_.post([this, held = std::make_shared<Chunk>(std::move(chunk))] {
      if (has_failed_to_commit_) return;
      try {
        committer_.commit(*held);
        const Chunk done = std::move(*held);
        inbox_->post([this, range = done.range, records = done.size.count,
                      bytes = done.held_bytes()](double now) {
          dealer_.committed(range, records, bytes, now);
        });
      } catch (...) {
        has_failed_to_commit_ = true;
        inbox_->post([cause = std::current_exception()](double) { std::rethrow_exception(cause); });
      }
    });
  }

  std::shared_ptr<const LoadedJob> job_;
  Resources& resources_;
  Monitor& monitor_;
  std::shared_ptr<io::Interrupt> interrupt_;
  std::shared_ptr<Inbox> inbox_;
  OpenedSource source_;
  Committer committer_;
  Roster roster_;
  Dealer dealer_;
  /// Only the writer touches it.
  bool has_failed_to_commit_ = false;
  /// One thread, so that commits keep their order and a slow consumer does not hold up the dealer.
  io::ThreadPool writer_{1};
};

}  // namespace

void run_stream(const std::shared_ptr<const job::Spec>& spec, const RunOptions& options,
                Resources& resources, Monitor& monitor, const std::shared_ptr<Inbox>& inbox,
                const io::ReadContext& context) {
  job::Instance instance = job::instantiate(spec, options.files, options.values);
  if (has_large_table(instance)) resources.open_early();
  const auto job = std::make_shared<LoadedJob>(std::move(instance), options,
                                               resources.largest_allocation(), context);
  StreamRun(job, resources, monitor, inbox, context).run();
}

}  // namespace clyoke::run
