#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "run/inbox.h"
#include "run/monitor.h"
#include "run/roster.h"
#include "run/stream/ledger.h"
#include "run/stream/worker.h"
#include "schedule/policy.h"

namespace clyoke::run {

/// Directs a stream: deals ranges to workers as the policy advises, and hands their results on in
/// input order. All its members run on one thread, and other threads reach it through the inbox.
class Dealer {
 public:
  /// Takes a chunk to commit, without blocking. `committed` must be called for it in due course.
  using HandOver = std::function<void(Chunk)>;

  Dealer(Source& source, const RunOptions& options, Roster& roster, Monitor& monitor,
         std::shared_ptr<Inbox> inbox, HandOver hand_over);

  void join(schedule::WorkerId id, std::shared_ptr<Worker> worker, schedule::Time now);
  void committed(Range range, std::uint64_t records, std::uint64_t bytes, schedule::Time now);

  /// Returns at the last commit.
  void run();

 private:
  struct Seat {
    std::shared_ptr<Worker> worker;
    Capacity capacity;
  };

  void update_capacities();
  schedule::Supply supply_for(const Seat& seat) const;
  bool deal_one(schedule::WorkerId id, schedule::Time now);
  void rescue_oldest(schedule::Time now);
  void launch(schedule::Ticket ticket, schedule::WorkerId id, Range range, schedule::Time now);
  void on_result(schedule::Ticket ticket, Chunk chunk, schedule::Time now);
  void on_error(schedule::Ticket ticket, Range range, const std::exception_ptr& cause,
                schedule::Time now);
  void retire(schedule::WorkerId id, const Error& why, schedule::Time now);
  void note_resting();

  Source& source_;
  const RunOptions& options_;
  Roster& roster_;
  Monitor& monitor_;
  std::shared_ptr<Inbox> inbox_;
  HandOver hand_over_;

  schedule::Policy policy_;
  Ledger ledger_;
  /// Those that have joined and not failed.
  std::map<schedule::WorkerId, Seat> seats_;
  /// The attempts that have not ended.
  std::map<schedule::Ticket, schedule::WorkerId> owners_;
  schedule::Ticket next_ticket_ = 0;
  Multiple multiple_;
  io::Extent extent_;
  /// What the capacities were worked out for.
  double units_per_record_ = 1;
  std::uint64_t committed_ = 0;
  /// The memory of chunks that are handed over and not yet committed.
  std::uint64_t committing_bytes_ = 0;
};

}  // namespace clyoke::run
