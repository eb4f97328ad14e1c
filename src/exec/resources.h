#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <vector>

#include "base/hash.h"
#include "base/interrupt.h"
#include "base/lru_cache.h"
#include "base/thread_pool.h"
#include "clyoke/error.h"
#include "device/device.h"

namespace clyoke::job {
struct Cut;
struct Plan;
struct Spec;
}  // namespace clyoke::job

namespace clyoke::exec {

class Peers;
class DeviceJob;

/// A job with its values and tables: all that a device prepares for, and none of the input.
using PlanKey = Key<job::Plan>;
/// Such a job on some devices, and the length of its input if that is known.
using CutKey = Key<job::Cut>;
using Cuts = LruCache<CutKey, std::shared_ptr<const job::Cut>>;
using BareJobKey = Key<struct BareJob>;
using BareJobs = LruCache<BareJobKey, std::shared_ptr<const job::Spec>>;
using PreparedJobs = LruCache<PlanKey, std::shared_ptr<DeviceJob>>;

/// A selected device, which opens when it is first needed.
class LazyDevice {
 public:
  LazyDevice(device::Info info, std::uint32_t cpu_threads)
      : info_(std::move(info)), cpu_threads_(cpu_threads) {}

  const device::Info& info() const { return info_; }
  const DeviceInfo& description() const { return info_; }

  /// It belongs to one of the `Resources::peers`, and cannot be opened here.
  bool is_remote() const { return !info_.can_open(); }
  /// It is a CPU whose driver cannot keep to `cpu_threads`.
  bool exceeds_thread_limit() const {
    return info_.is_cpu() && !info_.has_sub_devices && cpu_threads_ != 0 &&
           cpu_threads_ < info_.units;
  }
  /// Only before any run.
  void rename(device::Info info) { info_ = std::move(info); }

  /// Blocks while the device opens.
  std::shared_ptr<device::Device> open();
  /// How many seconds that took, or 0 until it has.
  double opening() const { return opening_seconds_; }
  /// The device if it is open, and null otherwise. Never blocks.
  std::shared_ptr<device::Device> if_open() const;
  /// The jobs that are ready on `device`. Null if that is no longer the open one.
  std::shared_ptr<PreparedJobs> prepared_on(const device::Device* device) const;
  /// Has later runs prepare their jobs anew.
  void forget_prepared_jobs();

  /// Lets go of `failed`, if it is the open one, so that `open` starts afresh.
  void discard(const std::shared_ptr<device::Device>& failed);
  /// A run has stopped waiting for the answer that its `client` is owed.
  void give_up_on(const std::shared_ptr<device::Client>& client);
  /// A kernel that was given up on cannot be stopped, and may block even a new context. While one
  /// runs, this gives an error to a run that has waited too many `seconds` for the device.
  std::optional<Error> blockage(double seconds) const;

 private:
  device::Info info_;
  std::uint32_t cpu_threads_;
  std::mutex opening_;
  std::atomic<double> opening_seconds_ = 0;
  mutable std::mutex mutex_;
  std::shared_ptr<device::Device> device_;
  std::shared_ptr<PreparedJobs> prepared_;
  std::vector<std::weak_ptr<device::Client>> given_up_;
};

/// What an Engine lends to its runs. Copies share all of it, and may list fewer devices.
class Resources {
 public:
  Resources(const std::vector<device::Info>& selected, std::uint32_t cpu_threads,
            std::size_t most_runs = 1);

  /// Runs `work`, which must not throw, on a thread that nobody joins, since a driver may hold it
  /// for ever. It must own all that it touches.
  void spawn(std::function<void()> work) const { shared_->helpers.post(std::move(work)); }
  /// The same for a whole run, which waits for its turn while the most are running.
  void spawn_run(std::function<void()> run);
  /// Makes a whole run on the calling thread, unless it would have to wait for its turn.
  void try_run_here(const std::function<void()>& run);
  std::size_t runs_in_progress() const { return shared_->runs_in_progress; }
  /// More than one run may go on at once.
  bool may_be_shared() const { return shared_->runners.size() > 1; }

  /// How streams have been cut.
  Cuts& cuts() const { return shared_->cuts; }
  /// The jobs that bare kernels have implied.
  BareJobs& bare_jobs() const { return shared_->bare_jobs; }

  std::vector<DeviceInfo> descriptions() const;
  /// Begins to open the devices, so that drivers get on with it while files are read.
  void open_early();
  /// The most bytes that any device allows in a buffer.
  std::uint64_t largest_allocation() const;

  void cancel_at_shutdown(const std::shared_ptr<Interrupt>& run);
  /// Cancels the runs, and waits at most `patience` for spawned threads and for kernels.
  void shut_down(std::chrono::milliseconds patience);

  std::vector<std::shared_ptr<LazyDevice>> devices;
  std::shared_ptr<ThreadPool> pool;
  /// Where the rates of earlier runs are kept. If it is empty, every device starts for every run.
  std::filesystem::path rates_folder;
  device::Clock::time_point created = device::Clock::now();
  /// Null unless some of the devices are remote.
  std::shared_ptr<Peers> peers;

 private:
  struct Shared {
    explicit Shared(std::size_t most_runs) : runners(most_runs, ThreadPool::Kind::detached) {}

    ThreadPool runners;
    ThreadPool helpers{std::numeric_limits<std::size_t>::max(), ThreadPool::Kind::detached};
    std::atomic<std::size_t> runs_in_progress = 0;
    Cuts cuts;
    BareJobs bare_jobs{128};
    std::mutex mutex;
    std::vector<std::weak_ptr<Interrupt>> runs;
  };
  std::shared_ptr<Shared> shared_;
};

}  // namespace clyoke::exec
