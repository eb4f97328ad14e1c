#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "base/event_queue.h"
#include "exec/device_set.h"
#include "exec/monitor.h"
#include "exec/stream/reorder_buffer.h"
#include "exec/stream/sample_check.h"
#include "exec/stream/time_slice.h"
#include "exec/stream/worker.h"
#include "schedule/device_selection.h"
#include "schedule/oom_backoff.h"
#include "schedule/policy.h"

namespace clyoke::exec {

/// Directs a stream: dispatches ranges to workers as the policy advises, and hands their results on
/// in input order. All its members run on one thread, and other threads reach it through the event
/// queue.
class Dispatcher {
 public:
  /// Takes a chunk to commit, without blocking. `committed` must be called for it in due course.
  using HandOver = std::function<void(Chunk)>;

  /// The parts of the run that it works with, which must outlive it.
  struct Parts {
    Source& source;
    const RunOptions& options;
    const Resources& resources;
    DeviceSet& device_set;
    SampleCheck& sample_check;
    Monitor& monitor;
  };

  Dispatcher(const Parts& parts, Position start, std::shared_ptr<EventQueue> event_queue,
             HandOver hand_over);

  void join(schedule::WorkerId id, std::shared_ptr<Worker> worker, schedule::Time now);
  void committed(Range range, std::uint64_t records, std::uint64_t bytes);

  /// Handles the events, waiting a moment for some, and dispatches what can be dispatched. Returns
  /// false after the last commit.
  bool take_turn();
  bool is_whole_input(Range range) const {
    return extent_.complete && range.size() == extent_.ready;
  }
  schedule::Progress progress(schedule::Time writing) const;
  /// Notes why a device did less than might be expected.
  void conclude();

 private:
  struct WorkerState {
    std::shared_ptr<Worker> worker;
    Capacity capacity;
    TimeSlice time_slice;
    schedule::OomBackoff backoff;
  };

  struct Owner {
    schedule::WorkerId id;
    schedule::Time dispatched;
    Range range;
  };

  void await_events();
  bool is_waiting_for_devices() const;
  void skip_committed();
  void update_capacities();
  /// Zero if it holds no chunk.
  std::uint64_t largest_held(schedule::WorkerId id) const;
  schedule::Supply supply_for(const WorkerState& state) const;
  bool dispatch_one(schedule::WorkerId id, schedule::Time now);
  void speculate_on_oldest(schedule::Time now);
  void launch(schedule::Ticket ticket, schedule::WorkerId id, Range range, schedule::Time now);
  void on_result(schedule::Ticket ticket, Chunk chunk, schedule::Time now);
  void on_error(schedule::Ticket ticket, const std::exception_ptr& cause, schedule::Time now);
  void retire(schedule::WorkerId id, const Error& why, std::optional<Range> failed,
              schedule::Time now);

  Source& source_;
  const RunOptions& options_;
  const Resources& resources_;
  DeviceSet& device_set_;
  SampleCheck& sample_check_;
  Monitor& monitor_;
  std::shared_ptr<EventQueue> event_queue_;
  HandOver hand_over_;

  schedule::Policy policy_;
  ReorderBuffer reorder_buffer_;
  /// Those that have joined and not failed.
  std::map<schedule::WorkerId, WorkerState> workers_;
  /// The attempts that have not ended.
  std::map<schedule::Ticket, Owner> owners_;
  /// What each retired device failed on.
  std::vector<Range> failed_;
  schedule::Ticket next_ticket_ = 0;
  Multiple multiple_;
  io::Extent extent_;
  /// How much of that may be dispatched.
  std::uint64_t cleared_ = 0;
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
