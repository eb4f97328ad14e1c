#include "exec/stream/device_worker.h"

#include <algorithm>

#include "device/memory.h"
#include "exec/errors.h"
#include "exec/stream/device_chunk.h"

namespace clyoke::exec {

/// An attempt from when it is loaded until the device has finished with it.
struct DeviceWorker::InFlight : DeviceChunk {
  ChunkTask task;
  std::shared_ptr<device::Queue> queue;
};

DeviceWorker::DeviceWorker(std::shared_ptr<DeviceJob> job, std::shared_ptr<DeviceSession> session,
                           std::shared_ptr<Loader> source, std::shared_ptr<ThreadPool> pool,
                           Setting setting)
    : job_(std::move(job)),
      session_(std::move(session)),
      source_(std::move(source)),
      pool_(std::move(pool)),
      keeps_inputs_(setting.keeps_inputs),
      brief_mode_(setting.brief_mode),
      parameters_(std::move(setting.parameters)),
      in_place_(*job_, std::move(setting.places)) {
  const std::vector<job::Buffer>& buffers = job_->plan().buffers;
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    if (buffers[index].role() == job::Role::input && job_->is_written({index})) {
      can_map_inputs_ = false;
    }
  }
}

Capacity DeviceWorker::capacity(double units_per_record) const {
  return warm_start_.applied_to(job_->chunk_costs().capacity(units_per_record, works_in_place_));
}

void DeviceWorker::start(ChunkTask task) {
  const bool is_brief = task.is_brief;
  auto loading = [self = shared_from_this(), task = std::move(task)] {
    std::exception_ptr failure = failure_of([&] { self->load(task); });
    if (failure) task.on_error(std::move(failure));
  };
  if (is_brief) return loading();
  pool_->post(std::move(loading));
}

/// Queues are borrowed as chunks need them, so that a small run holds only one.
void DeviceWorker::add_queue(device::QueueMode mode) {
  const unsigned most = schedule::ChunkLimits::queues(job_->device().info().is_cpu());
  std::unique_lock lock(mutex_);
  if (queues_ == most || free_queues_.size() > loaded_.size()) return;
  lock.unlock();
  auto queue = job_->device().borrow_queue(mode);
  lock.lock();
  if (queues_ == most) return;
  ++queues_;
  free_queues_.push_back(std::move(queue));
}

void DeviceWorker::load(const ChunkTask& task) {
  device::Device& device = job_->device();
  std::atomic<bool> is_in_place = device.shares_host_memory();
  const LoadRequest request{
      [&](std::size_t size) {
        is_in_place = false;
        return device.borrow_host_memory(size);
      },
      [&](const ChunkSize& size) {
        return task.is_exact || job_->chunk_costs().tolerates(size, works_in_place_);
      },
      task.may_map && can_map_inputs_ && device.shares_host_memory(),
      task.lines,
      [this](std::size_t buffer, const std::byte* address) {
        return !job_->is_written({buffer}) && in_place_.suits(buffer, address);
      },
      [this](std::size_t buffer, std::uint64_t offset, std::uint64_t size) {
        return in_place_.lend(buffer, offset, size, *pool_).memory;
      }};
  const device::Clock::time_point began = device::Clock::now();
  Chunk chunk = source_->load(task.range, request);
  session_->record({Activity::read, began, device::Clock::now()});
  if (chunk.size.count == 0) return task.on_result(std::move(chunk));

  const auto attempt =
      std::make_shared<InFlight>(InFlight{{*job_, std::move(chunk), parameters_.get()}, task});
  attempt->borrow_results(*pool_, keeps_inputs_, [&](const Block& block) {
    InPlace::Lent lent = in_place_.lend(block.part.buffer, *block.offset, block.size, *pool_);
    lent.holds_zeros = lent.holds_zeros && !has_failed_;
    is_in_place = is_in_place && lent.memory;
    return lent;
  });
  attempt->chunk.is_in_place = is_in_place && in_place_.is_for_results() && !keeps_inputs_ &&
                               std::ranges::all_of(attempt->layout.blocks, [](const Block& it) {
                                 return it.offset.has_value();
                               });
  attempt->chunk.has_changed_capacity =
      attempt->chunk.is_in_place && !works_in_place_.exchange(true);
  add_queue(task.is_brief ? brief_mode_ : device::QueueMode::timed);
  {
    const std::scoped_lock lock(mutex_);
    loaded_.emplace(task.range.begin, attempt);
    if (!std::exchange(is_attached_, true))
      device.feeder().attach(weak_from_this(), session_->client());
  }
  device.feeder().wake();
}

bool DeviceWorker::has_task() const {
  const std::scoped_lock lock(mutex_);
  return !loaded_.empty() && !free_queues_.empty();
}

device::Task DeviceWorker::take_task() {
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<InFlight> attempt = loaded_.extract(loaded_.begin()).mapped();
  attempt->queue = std::move(free_queues_.back());
  free_queues_.pop_back();
  const auto self = shared_from_this();
  return device::Task{attempt->queue,
                      [self, attempt](device::Queue& queue) {
                        attempt->task.on_start(attempt->chunk.range.size());
                        attempt->launch(queue);
                        attempt->download(queue);
                      },
                      [self, attempt](const device::Outcome& outcome) {
                        self->session_->record(outcome, self->job_->kernel_reports());
                        attempt->chunk.device_seconds = outcome.seconds;
                        if (!outcome.error)
                          self->job_->chunk_costs().note_chunk(attempt->chunk.range.size(),
                                                               outcome.seconds);
                        attempt->chunk.was_shared = outcome.was_shared;
                        self->finish(*attempt, outcome.error);
                      },
                      attempt->task.is_brief};
}

void DeviceWorker::finish(InFlight& attempt, const std::exception_ptr& error) {
  attempt.memory.clear();
  {
    const std::scoped_lock lock(mutex_);
    free_queues_.push_back(std::move(attempt.queue));
  }
  if (error) {
    has_failed_ = true;
    // If memory was refused, smaller chunks will need the room.
    if (is_a<device::MemoryRefused>(error)) job_->device().clear_pools();
    return attempt.task.on_error(error);
  }
  if (std::exception_ptr fault = failure_of([&] { attempt.conclude(); })) {
    return attempt.task.on_error(std::move(fault));
  }
  if (!keeps_inputs_) {
    auto inputs = std::exchange(attempt.chunk.inputs, {});
    // Dropping mapped pages takes too long for the feeder.
    if (job_->device().shares_host_memory() && attempt.task.may_map)
      pool_->post([inputs = std::move(inputs)] {});
  }
  attempt.task.on_result(std::move(attempt.chunk));
}

}  // namespace clyoke::exec
