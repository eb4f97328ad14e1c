#pragma once

#include <functional>
#include <map>
#include <memory>

#include "exec/device_set.h"
#include "exec/prepare/window.h"
#include "exec/stream/reorder_buffer.h"
#include "exec/stream/worker.h"

namespace clyoke::exec {

/// Directs a stream: dispatches ranges to workers as the policy advises, and hands their results on
/// in input order, to be committed, which is to be written. Each device is one worker, with the
/// same number. It belongs to the run's own thread, and others reach it through the event queue.
class Dispatcher {
 public:
  /// Takes a chunk to commit, without blocking. `committed` must be called for it in due course.
  using HandOver = std::function<void(Chunk)>;

  /// What it gets by reference must outlive it.
  Dispatcher(const RunContext& run, const job::Plan& plan, Source& source, Position start,
             HandOver hand_over);

  DeviceSet& devices() { return devices_; }
  void join(schedule::WorkerId id, std::shared_ptr<Worker> worker, schedule::Time now);
  void committed(Range range, std::uint64_t records, std::uint64_t bytes);

  /// Handles the events, waiting a moment for some, and dispatches what can be dispatched. Returns
  /// false after the last commit. A chunk's AccessFault is thrown once all before it is committed,
  /// so that the devices' timing does not choose among several.
  bool take_turn();
  bool is_whole_input(Range range) const {
    return extent_.complete && range.size() == extent_.ready;
  }
  bool awaits_first_result() const { return reorder_buffer_.position() == 0; }
  schedule::Progress progress(schedule::Time writing) const;
  /// Notes why a device did less than might be expected.
  void conclude();

 private:
  void await_events();
  bool is_waiting_for_devices() const;
  void skip_committed();
  void update_capacities();
  std::optional<std::uint64_t> total() const;
  bool dispatch_one(schedule::WorkerId id);
  void dispatch_whole(schedule::WorkerId id);
  void speculate_on_oldest();
  void launch(schedule::WorkerId id, Range range);
  void on_result(schedule::AttemptId id, Chunk chunk, schedule::Time now);
  void on_error(schedule::AttemptId id, const std::exception_ptr& cause, schedule::Time now);
  std::string placed(Range range, const Error& why) const;

  const RunContext& run_;
  Source& source_;
  /// The input is one chunk, which each worker gets as it joins.
  bool is_whole_;
  std::string whole_reason_;
  HandOver hand_over_;

  DeviceSet devices_;
  schedule::Policy& policy_ = devices_.policy();
  ReorderBuffer reorder_buffer_;
  /// Those that have joined.
  std::map<schedule::WorkerId, std::shared_ptr<Worker>> workers_;
  Multiple multiple_;
  io::Extent extent_;
  /// The AccessFault of each chunk that has had one, by where that begins.
  std::map<std::uint64_t, std::exception_ptr> faults_;
  schedule::Time now_ = 0;
  /// What the capacities were worked out for.
  double units_per_record_ = 1;
  std::uint64_t committed_;
  /// What an earlier run committed is still to be passed over.
  bool is_skipping_;
  /// The whole input is so small that its run is mostly waiting for threads.
  bool is_brief_ = false;
  schedule::Time first_join_ = schedule::never;
  /// The memory of chunks that are handed over and not yet committed.
  std::uint64_t committing_bytes_ = 0;
};

}  // namespace clyoke::exec
