#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "exec/device_set.h"
#include "exec/iterate/members.h"
#include "exec/split/slab.h"

namespace clyoke::exec::split {

/// The devices that a run could be split among: 1 for a sweep, or under `--split never`. Throws if
/// `--split always` cannot be met.
std::size_t most_slabs(const RunContext& run);

/// A device's slab, and its steps a second or a number in proportion to them.
struct Hand {
  std::size_t device = 0;
  double rate = 1;
  std::shared_ptr<Slab> slab;
};

/// The devices of a single run, as its attempts see them. Every device of this process has an
/// attempt. They race, or stand by if the state is not to run on one device. The one that is left
/// **leads**: it directs the slabs of all. Any thread may call any member, even after the run.
class Crew {
 public:
  Crew(const RunContext& run, const DeviceSet& devices, std::shared_ptr<const Members> members,
       std::function<void(std::size_t)> admit, std::function<void(std::size_t, ErrorCopy)> retire);

  const device::Info& info(std::size_t device) const { return resources_.devices[device]->info(); }
  const std::shared_ptr<DeviceSession>& session(std::size_t id) const { return sessions_[id]; }
  const Resources& resources() const { return resources_; }
  Monitor& monitor() const { return *monitor_; }

  void note_out(std::size_t device);
  bool is_out(std::size_t device) const;
  /// Takes a device whose slab has failed out of the run.
  void retire(std::size_t device, const Error& why);
  /// The run has ended.
  void close();

  void enter(std::size_t device);
  void note_step_time(std::size_t device, double seconds);
  void leave(std::size_t device);
  /// Blocks until no other attempt could run the job alone, and this device is the first in line.
  void await_lead(std::size_t device);

  /// The devices that may help `leader`, which comes first, with the rates that the race showed or
  /// else a guess. Empty while another attempt is running.
  std::vector<Hand> helpers_of(std::size_t leader) const;
  /// All that are not out, `leader` first, with guessed rates.
  std::vector<Hand> all_hands(std::size_t leader) const;
  /// Blocks while they build, and leaves out those that fail, unless that is the first.
  void open_slabs(std::vector<Hand>& hands, const DeviceJob& job, const SlabTerms& terms);

  /// The latest state in memory, from which any attempt can go on.
  std::shared_ptr<const LoopStart> kept_state() const;
  void keep(std::shared_ptr<const LoopStart> state);

 private:
  enum class Standing : std::uint8_t { absent, running, standing_by, out };
  struct Entry {
    Standing standing = Standing::absent;
    double step_seconds = 0;
    /// The same when a rival last left.
    double contested_seconds = 0;
  };

  void set_standing(std::size_t device, Standing standing);
  bool is_first_in_line(std::size_t device) const;

  const Resources resources_;
  const std::shared_ptr<Monitor> monitor_;
  const std::shared_ptr<const Members> members_;
  const std::function<void(std::size_t)> admit_;
  const std::function<void(std::size_t, ErrorCopy)> retire_;
  std::vector<std::shared_ptr<DeviceSession>> sessions_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Entry> entries_;
  std::shared_ptr<const LoopStart> kept_;
  bool is_closed_ = false;
};

}  // namespace clyoke::exec::split
