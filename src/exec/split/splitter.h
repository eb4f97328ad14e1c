#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exec/split/crew.h"
#include "exec/split/grid.h"
#include "schedule/slab_balance.h"

namespace clyoke::exec::split {

/// One attempt at a single run, which decides from time to time where its loop runs: on its own
/// device, or in slabs on several. Every change goes through a checkpoint in memory, and so does
/// going on after a failure. It belongs to the attempt's thread.
class Splitter {
 public:
  Splitter(std::shared_ptr<Crew> crew, std::size_t device);

  /// If the state is not to lie on this device, it stands by until it must lead. The Stepper then
  /// only describes the job, and the state is set up on the host.
  std::shared_ptr<Stepper> prepare(const std::shared_ptr<const job::Plan>& plan);
  /// Where an earlier attempt got to, if it was split.
  std::shared_ptr<const LoopStart> kept_state() const { return crew_->kept_state(); }
  /// As `Loop::run`.
  std::optional<LoopEnd> run(std::shared_ptr<Stepper> stepper, Loop& loop,
                             std::shared_ptr<const LoopStart> start, Loop::OnStepBatch on_batch);
  /// The attempt has ended.
  void leave();

 private:
  /// All that is needed to begin in slabs.
  struct Team {
    std::shared_ptr<SlicedLoop> loop;
    std::vector<Hand> hands;
    /// For those hands' rates, if it has been made already.
    std::optional<Partition> partition;
    double preparing_s = 0;
  };
  enum class End : std::uint8_t { finished, abandoned, paused };

  static Team assemble(Crew& crew, std::shared_ptr<const Stepper> stepper, std::vector<Hand> hands);
  [[noreturn]] void refuse(const Unsplittable& reason) const;
  End advance(StepSubmitter& submitter, const std::function<bool(const StepBatch&)>& wants_pause);
  void keep_state(StepSubmitter& submitter);
  void keep(const StepBatch& batch);
  double time_left(const StepBatch& batch) const;

  End run_alone(bool may_try);
  bool is_ready_to_try(const StepBatch& batch);
  End run_split();
  End run_grid(Grid& grid, schedule::SlabBalancer& balancer,
               schedule::SlabBalancer::Advice& advice);
  Grid make_grid();
  void report_slabs(const Partition* partition) const;

  const std::shared_ptr<Crew> crew_;
  const std::size_t device_;
  /// Set if the state was set up on the host.
  std::shared_ptr<HostState> hosted_;
  /// Why it was, unless the user insisted.
  std::string too_large_;

  std::shared_ptr<Stepper> stepper_;
  Loop* loop_ = nullptr;
  Loop::OnStepBatch on_batch_;
  /// Null if the state is hosted.
  std::shared_ptr<StepSubmitter> alone_;
  LoopPosition at_;
  std::optional<LoopEnd> end_;
  /// 0 until it has been measured.
  double step_seconds_ = 0;
  int periods_alone_ = 0;
  std::future<Team> assembling_;
  bool has_tried_ = false;
  Team team_;
};

}  // namespace clyoke::exec::split
