#include "exec/split/splitter.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "exec/split/layout.h"

namespace clyoke::exec::split {
namespace {

using Advice = schedule::SlabBalancer::Advice;

double seconds_since(device::Clock::time_point then) {
  return std::chrono::duration<double>(device::Clock::now() - then).count();
}

std::vector<double> shares_in(const Partition& partition) {
  std::vector<double> shares(partition.size());
  for (std::size_t slab = 0; slab < shares.size(); ++slab) shares[slab] = partition.share(slab);
  return shares;
}

std::uint64_t bytes_of_state(const Stepper& stepper) {
  std::uint64_t sum = 0;
  for (const auto& [buffer, size] : stepper.state_sizes()) sum += size;
  return sum;
}

}  // namespace

Splitter::Splitter(std::shared_ptr<Crew> crew, std::size_t device)
    : crew_(std::move(crew)), device_(device) {
  crew_->enter(device_);
}

std::shared_ptr<Stepper> Splitter::prepare(const std::shared_ptr<const job::Plan>& plan) {
  std::shared_ptr<Stepper> stepper;
  const auto build = [&](const Overrides& overrides) {
    crew_->session(device_)->prepare(
        [&](const auto& device) { stepper = std::make_shared<Stepper>(device, plan, overrides); });
    return stepper;
  };
  try {
    if (!hosted_ && plan->options.split != "always") return build({});
  } catch (const TooLarge& error) {
    too_large_ = error.what();
    crew_->monitor().note(device_, too_large_);
  }
  if (!hosted_) crew_->await_lead(device_);
  hosted_ = std::make_shared<HostState>();
  try {
    return build({.set_up_elsewhere = [state = hosted_](auto& job, auto setup, auto& scope) {
      return set_up_on_host(job, setup, scope, *state);
    }});
  } catch (const Unsplittable& reason) {
    refuse(reason);
  }
}

void Splitter::leave() {
  // One that stands by would take over.
  if (end_) crew_->close();
  crew_->leave(device_);
}

void Splitter::refuse(const Unsplittable& reason) const {
  throw Error(ErrorKind::job,
              fmt::format("{}the run cannot be split: {}",
                          too_large_.empty() ? "" : too_large_ + ", and ", reason.what()));
}

Splitter::Team Splitter::assemble(Crew& crew, std::shared_ptr<const Stepper> stepper,
                                  std::vector<Hand> hands) {
  Team team{std::make_shared<SlicedLoop>(std::move(stepper)), std::move(hands)};
  team.hands.resize(std::min(team.hands.size(), team.loop->most_slabs()));
  const device::Clock::time_point began = device::Clock::now();
  crew.open_slabs(team.hands, team.loop->stepper().job(), terms_of(*team.loop));
  team.preparing_s = seconds_since(began);
  return team;
}

std::optional<LoopEnd> Splitter::run(std::shared_ptr<Stepper> stepper, Loop& loop,
                                     std::shared_ptr<const LoopStart> start,
                                     Loop::OnStepBatch on_batch) {
  stepper_ = std::move(stepper);
  loop_ = &loop;
  on_batch_ = std::move(on_batch);
  if (start) at_ = {start->step(), start->stepping_s()};
  if (!hosted_) {
    alone_ = make_batch_queue(stepper_, crew_->session(device_));
    if (start) alone_->submit(start->restoration(*stepper_)).get();
    if (run_alone(true) == End::paused && run_split() == End::paused) {
      team_ = {};
      alone_->submit(kept_state()->restoration(*stepper_)).get();
      run_alone(false);
    }
    return end_;
  }

  if (start) {
    crew_->keep(std::move(start));
  } else {
    StepBatch first;
    for (const auto& [buffer, size] : stepper_->state_sizes())
      first.state[buffer] = std::const_pointer_cast<std::byte>(hosted_->at({buffer}).memory);
    keep(first);
  }
  hosted_->clear();
  try {
    team_ = assemble(*crew_, stepper_, crew_->all_hands(device_));
    run_split();
  } catch (const Unsplittable& reason) {
    refuse(reason);
  }
  return end_;
}

void Splitter::keep(const StepBatch& batch) {
  crew_->keep(std::make_shared<LoopStart>(checkpoint_of(stepper_->job(), batch)));
}

void Splitter::keep_state(StepSubmitter& submitter) {
  const std::shared_ptr<StepBatch> batch = stepper_->make_batch(at_.step, at_.step, {});
  batch->stepping_s = at_.stepping_s;
  stepper_->request_state(*batch);
  submitter.submit(batch).get();
  keep(*batch);
}

/// A loop that may converge at any time is expected to go on for as long as it has so far.
double Splitter::time_left(const StepBatch& batch) const {
  const double most = static_cast<double>(loop_->steps() - batch.end) * step_seconds_;
  return loop_->may_end_early() ? std::min(most, batch.stepping_s) : most;
}

/// Runs the loop to its end, or pauses and keeps its state.
Splitter::End Splitter::advance(StepSubmitter& submitter,
                                const std::function<bool(const StepBatch&)>& wants_pause) {
  bool is_pausing = false;
  const auto watch = [&](const std::shared_ptr<const StepBatch>& batch) {
    is_pausing = wants_pause(*batch) || is_pausing;
    if (is_pausing) loop_->pause();
    return on_batch_(batch);
  };
  const std::optional<LoopPosition> reached = loop_->advance(submitter, at_, loop_->steps(), watch);
  if (!reached) return End::abandoned;
  at_ = *reached;
  if (at_.converged || at_.step == loop_->steps()) {
    end_ = loop_->finish(submitter, at_, loop_->saved());
    return End::finished;
  }
  keep_state(submitter);
  return End::paused;
}

Splitter::End Splitter::run_alone(bool may_try) {
  // The rate alone is the best of several periods, since rivals and builds may slow it for a while.
  constexpr double period_s = 0.02;
  LoopPosition since = at_;
  return advance(*alone_, [&](const StepBatch& batch) {
    const double seconds = batch.stepping_s - since.stepping_s;
    if (batch.end == since.step) return false;
    const double step_seconds = seconds / static_cast<double>(batch.end - since.step);
    // The first batch holds the first launch.
    const bool is_first = batch.begin == at_.step;
    if (!is_first) crew_->note_step_time(device_, step_seconds);
    if (!is_first && seconds < period_s) return false;
    since = {batch.end, batch.stepping_s};
    if (is_first) return false;
    if (step_seconds_ == 0 || step_seconds < step_seconds_) step_seconds_ = step_seconds;
    return may_try && is_ready_to_try(batch);
  });
}

/// The slabs are prepared on another thread, while the loop goes on.
bool Splitter::is_ready_to_try(const StepBatch& batch) {
  const bool is_assembled = assembling_.valid() && assembling_.wait_for(std::chrono::seconds(0)) ==
                                                       std::future_status::ready;
  if (has_tried_ && !is_assembled) return false;
  try {
    if (is_assembled) team_ = assembling_.get();
  } catch (const Error&) {
    return false;
  }
  const std::vector<Hand> hands = is_assembled ? team_.hands : crew_->helpers_of(device_);
  constexpr int fewest_periods = 3;
  if (hands.size() < 2 || ++periods_alone_ < fewest_periods) return false;
  const device::Info& info = crew_->info(device_);
  schedule::SplitOutlook outlook{step_seconds_, time_left(batch), 0, bytes_of_state(*stepper_)};
  for (const Hand& hand : hands) outlook.joint_rate += hand.rate;
  if (is_assembled) {
    // A CPU's driver compiles again at the first launch, for about as long as it has just done.
    const auto is_cpu = [&](const Hand& hand) { return crew_->info(hand.device).is_cpu(); };
    if (std::ranges::any_of(hands, is_cpu)) outlook.building = team_.preparing_s / 2;
    return schedule::is_split_worth_trying(outlook);
  }
  if (info.is_cpu()) outlook.building = 0.5 / info.units;
  if (!schedule::is_split_worth_trying(outlook)) return false;

  has_tried_ = true;
  const auto task = std::make_shared<std::packaged_task<Team()>>(
      [crew = crew_, stepper = stepper_, hands,
       depth = schedule::exchange_depth(step_seconds_ / 2)] {
        Team team = assemble(*crew, stepper, hands);
        team.partition =
            lay_out(*team.loop, *crew, team.hands, depth, stepper->job().persistent_bytes());
        return team;
      });
  assembling_ = task->get_future();
  crew_->resources().spawn([task] { (*task)(); });
  return false;
}

Grid Splitter::make_grid() {
  const std::vector<Hand>& hands = team_.hands;
  const DeviceJob& job = stepper_->job();
  if (!team_.partition) {
    team_.partition = lay_out(*team_.loop, *crew_, hands,
                              schedule::exchange_depth(step_seconds_ / 2), job.persistent_bytes());
  }
  std::uint64_t memory = 0;
  for (const Hand& hand : hands) memory += crew_->info(hand.device).memory_bytes;
  std::vector<bool> dispensable;
  dispensable.reserve(hands.size());
  for (const Hand& hand : hands)
    dispensable.push_back(memory - crew_->info(hand.device).memory_bytes >
                          bytes_of_state(*stepper_));
  return {*team_.loop, *std::exchange(team_.partition, std::nullopt),
          Orders(*crew_, hands, dispensable, job.plan().options.timeout), *kept_state(),
          crew_->session(device_)};
}

void Splitter::report_slabs(const Partition* partition) const {
  crew_->monitor().update([&](Report& report) {
    for (DeviceReport& device : report.devices) device.slab = 0;
    for (std::size_t slab = 0; partition != nullptr && slab < partition->size(); ++slab) {
      report.devices[team_.hands[slab].device].slab = partition->share(slab);
      report.devices[team_.hands[slab].device].note.clear();
    }
  });
}

/// Returns `paused` only with other advice than to go on.
Splitter::End Splitter::run_grid(Grid& grid, schedule::SlabBalancer& balancer, Advice& advice) {
  // Fetching the state takes about 1% of the time between two of these.
  const double keep_every_s = std::max(2 * stepper_->job().plan().options.checkpoint_every,
                                       static_cast<double>(bytes_of_state(*stepper_)) / 2e7);
  const device::Clock::time_point began = device::Clock::now();
  End end = End::paused;
  while (end == End::paused && advice == Advice::go_on) {
    double kept_s = at_.stepping_s;
    end = advance(grid, [&](const StepBatch& batch) {
      const std::uint64_t steps = batch.end - batch.begin;
      crew_->monitor().update([&](Report& report) {
        for (const Hand& hand : team_.hands)
          report.devices[hand.device].steps += hand.device == device_ ? 0 : steps;
      });
      if (!batch.state.empty()) {
        keep(batch);
        kept_s = batch.stepping_s;
      }
      step_seconds_ = grid.step_seconds();
      const std::chrono::duration<double> now = grid.timing().ended - began;
      if (advice == Advice::go_on)
        advice = balancer.observe(steps, grid.timing().busy_s, now.count(), time_left(batch));
      return advice != Advice::go_on || batch.stepping_s - kept_s > keep_every_s;
    });
  }
  return end;
}

/// Returns `paused` if the loop should go on alone, from the kept state.
Splitter::End Splitter::run_split() {
  schedule::SlabBalancer balancer(alone_ ? std::optional(step_seconds_) : std::nullopt);
  std::vector<Hand>& hands = team_.hands;
  for (Advice advice = Advice::go_on; advice != Advice::unsplit && (!alone_ || hands.size() > 1);) {
    const device::Clock::time_point began = device::Clock::now();
    const double earlier_s = at_.stepping_s;
    try {
      Grid grid = make_grid();
      balancer.begin(shares_in(grid.partition()), 2 * seconds_since(began));
      report_slabs(&grid.partition());
      if (at_.step > 0) at_.stepping_s += seconds_since(began);
      advice = Advice::go_on;
      if (const End end = run_grid(grid, balancer, advice); end != End::paused) return end;
      for (std::size_t i = 0; i < hands.size(); ++i) hands[i].rate = balancer.shares()[i];
    } catch (const SlabLost& lost) {
      at_ = {kept_state()->step(), earlier_s + seconds_since(began)};
      if (alone_ && lost.was_refused_memory) break;
      // Another attempt takes over.
      if (lost.device == device_) throw Error(lost.kind(), lost.what());
      crew_->retire(lost.device, lost);
      std::erase_if(hands, [&](const Hand& hand) { return hand.device == lost.device; });
    } catch (const TooLarge&) {
      if (!alone_) throw;
      break;
    }
  }
  report_slabs(nullptr);
  return End::paused;
}

}  // namespace clyoke::exec::split
