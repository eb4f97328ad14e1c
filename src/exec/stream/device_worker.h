#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "exec/device_session.h"
#include "exec/prepare/device_job.h"
#include "exec/stream/in_place.h"
#include "exec/stream/worker.h"

namespace clyoke::exec {

/// Takes chunks through one device: the pool loads them, and the device's feeder puts each into a
/// queue as one frees.
class DeviceWorker : public Worker,
                     public device::TaskSource,
                     public std::enable_shared_from_this<DeviceWorker> {
 public:
  /// What is particular to one run.
  struct Setting {
    /// Results are of no use without the chunk's input.
    bool keeps_inputs = false;
    /// The queues' mode for tasks that are brief. All others are timed.
    device::QueueMode brief_mode = device::QueueMode::timed;
    ResultPlaces places;
    /// Null if they are the job's own.
    std::shared_ptr<const job::Scope> parameters;
  };

  DeviceWorker(std::shared_ptr<DeviceJob> job, std::shared_ptr<DeviceSession> session,
               std::shared_ptr<Loader> source, std::shared_ptr<ThreadPool> pool, Setting setting);

  Capacity capacity(double units_per_record) const override;
  void start(ChunkTask task) override;
  bool has_task() const override;
  device::Task take_task() override;

 private:
  struct InFlight;

  void load(const ChunkTask& task);
  void add_queue(device::QueueMode mode);
  void finish(InFlight& attempt, const std::exception_ptr& error);

  /// Runs with the same values and tables share it, so only the feeder may launch its kernels.
  std::shared_ptr<DeviceJob> job_;
  std::shared_ptr<DeviceSession> session_;
  std::shared_ptr<Loader> source_;
  std::shared_ptr<ThreadPool> pool_;
  bool keeps_inputs_;
  device::QueueMode brief_mode_;
  std::shared_ptr<const job::Scope> parameters_;
  bool can_map_inputs_ = true;
  InPlace in_place_;
  /// After that, the place of a result may hold what the failed attempt wrote.
  std::atomic<bool> has_failed_ = false;
  /// A chunk has needed no memory of its own.
  std::atomic<bool> works_in_place_ = false;
  const schedule::WarmStart warm_start_ = job_->chunk_costs().warm_start();

  mutable std::mutex mutex_;
  bool is_attached_ = false;
  unsigned queues_ = 0;
  std::vector<std::shared_ptr<device::Queue>> free_queues_;
  /// By where they begin, so that the chunk which the writer waits for goes first.
  std::multimap<std::uint64_t, std::shared_ptr<InFlight>> loaded_;
};

}  // namespace clyoke::exec
