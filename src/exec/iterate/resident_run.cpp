#include <algorithm>
#include <atomic>
#include <future>
#include <set>

#include "exec/device_set.h"
#include "exec/peers.h"
#include "exec/split/splitter.h"
#include "schedule/speculation.h"

namespace clyoke::exec {
namespace {

using schedule::AttemptId;
using schedule::Time;

/// Dispatches members to devices. A device has a slot for each member that it can run at once,
/// and to the policy each slot is a worker. Once all are dispatched, a free slot also
/// runs a member that its device has not tried. Other threads may name it only inside handlers
/// posted to the event queue.
class ResidentRun {
 public:
  ResidentRun(std::shared_ptr<const Members> members, const RunContext& run)
      : run_(run),
        members_(std::move(members)),
        devices_(run, *members_->load(0),
                 {most_members_at_once, true,
                  [this](schedule::Range lost) { pending_.insert(lost.begin); },
                  [this](schedule::Range work, const Error& why) {
                    return members_->prefix(work.begin) + why.what();
                  }}),
        outcomes_(*members_, run),
        slots_(devices_.size()) {
    for (std::size_t member = 0; member < sweep().size(); ++member) {
      if (!outcomes_.has(member)) pending_.insert(member);
    }
    if (split::most_slabs(run) > 1) crew_ = make_crew();
  }

  ResidentRun(const ResidentRun&) = delete;
  ResidentRun& operator=(const ResidentRun&) = delete;

  ~ResidentRun() {
    run_.event_queue->close();
    // After a failure a task may be blocked on a pipe, and it must let go of its files.
    run_.monitor.interrupt()->raise();
    if (crew_) crew_->close();
    for (const auto& [number, member] : live_) {
      if (member.runner) member.runner->close();
    }
  }

  void run() {
    if (run_.resources.peers && !sweep().is_single_run())
      run_.resources.peers->begin_sweep(*members_, run_.monitor.shared_from_this());
    for (std::size_t device = 0; device < slots_.size(); ++device) {
      // Only this process can write a single run's results.
      if (!sweep().is_single_run() || !run_.resources.devices[device]->is_remote())
        add_slots(device, 1, 0);
    }
    for (Time now = 0; outcomes_.count() < sweep().size();
         now = run_.event_queue->handle_events(std::chrono::milliseconds(10))) {
      run_.monitor.interrupt()->throw_if_raised();
      devices_.enforce_timeouts(now);
      tend_crew();
      outcomes_.keep_journal();
      // Slot by slot across the devices, so that each device gets a member before any gets two.
      for (std::size_t slot = 0; slot < most_members_at_once; ++slot) {
        for (std::size_t device = 0; device < slots_.size(); ++device) {
          if (slot < slots_[device].size()) tend_slot(device * most_members_at_once + slot, now);
        }
      }
    }
    outcomes_.conclude();
  }

 private:
  /// A member that has been dispatched and is not finished.
  struct Member {
    schedule::SpeculativeLoop speculation;
    std::set<std::size_t> tried_devices;
    /// Null while another process has its files, so that it can have no rival.
    std::shared_ptr<MemberRunner> runner;
    double fraction = 0;
  };

  /// What goes with a worker's one attempt.
  struct Slot {
    std::shared_ptr<std::atomic<bool>> goes_on = std::make_shared<std::atomic<bool>>(true);
    std::uint64_t steps = 0;
  };

  static std::size_t device_of(schedule::WorkerId worker) { return worker / most_members_at_once; }
  const Sweep& sweep() const { return members_->sweep(); }
  Slot& slot_of(schedule::WorkerId worker) {
    return slots_[device_of(worker)][worker % most_members_at_once];
  }
  const schedule::Attempt& attempt(AttemptId id) const { return policy_.attempts(id.worker)[0]; }

  std::shared_ptr<split::Crew> make_crew() {
    const auto admit = [this](std::size_t device, Time) {
      if (!devices_.is_out(device)) devices_.admit(device);
    };
    const auto retire = [this](std::size_t device, const ErrorCopy& why, Time now) {
      devices_.retire(device, why.error(), {}, now);
    };
    return std::make_shared<split::Crew>(run_, devices_, members_, run_.event_queue->relay(admit),
                                         run_.event_queue->relay(retire));
  }

  void tend_crew() {
    if (!crew_) return;
    bool can_go_on = false;
    for (std::size_t device = 0; device < slots_.size(); ++device) {
      if (devices_.is_out(device)) crew_->note_out(device);
      can_go_on = can_go_on || (!devices_.is_out(device) && !slots_[device].empty());
    }
    if (!can_go_on) devices_.give_up();
  }

  /// The attempt, which is ending or no longer needed, can beat no rival from now on.
  void withdraw(AttemptId id) {
    slot_of(id.worker).goes_on->store(false);
    const auto member = live_.find(attempt(id).work.begin);
    if (member != live_.end()) member->second.speculation.leave(id.worker);
  }

  void add_slots(std::size_t device, std::size_t wanted, Time now) {
    for (std::vector<Slot>& slots = slots_[device]; slots.size() < wanted; slots.emplace_back()) {
      policy_.join(device * most_members_at_once + slots.size(), {{1, 1, 1}}, now);
    }
  }

  /// Stops a worker's attempt if it is no longer needed, and gives a free worker a member.
  void tend_slot(schedule::WorkerId worker, Time now) {
    const std::size_t device = device_of(worker);
    if (const auto& held = policy_.attempts(worker); !held.empty()) {
      if (!held[0].is_needed) withdraw(held[0].id);
    } else if (!pending_.empty()) {
      // Members are saved as they end, in any order, so they hold no memory while they wait.
      if (policy_.next_size(worker, {pending_.size(), pending_.size()}, now) == 0) return;
      launch(pending_.extract(pending_.begin()).value(), worker, now);
    } else if (!devices_.is_out(device) && !run_.resources.devices[device]->is_remote()) {
      const auto untried = std::ranges::find_if(live_, [&](const auto& entry) {
        return entry.second.runner && !entry.second.tried_devices.contains(device);
      });
      if (untried != live_.end()) launch(untried->first, worker, now);
    }
  }

  void launch(std::size_t number, schedule::WorkerId worker, Time now) {
    const std::size_t device = device_of(worker);
    const AttemptId id = policy_.dispatched(worker, {number, number + 1}, now);
    Member& member = live_[number];
    member.speculation.enter(worker);
    member.tried_devices.insert(device);

    const auto relay = [this, id](auto handler) {
      return run_.event_queue->relay(std::bind_front(handler, this, id));
    };
    const auto on_steps = [tell = relay(&ResidentRun::on_steps),
                           goes_on = (slot_of(worker) = {}).goes_on](auto steps, double fraction) {
      tell(steps, fraction);
      return goes_on->load();
    };
    MemberTask task{number, relay(&ResidentRun::on_ready), on_steps, relay(&ResidentRun::on_end),
                    relay(&ResidentRun::on_error)};
    if (run_.resources.devices[device]->is_remote()) {
      if (member.runner) std::exchange(member.runner, nullptr)->close();
      outcomes_.begin();
      return run_.resources.peers->start_member(device, task);
    }
    // The task waits until the sweep's folder is ready for it, and ends if the run does first.
    const auto begin = run_.event_queue->relay([this](const auto& begun, Time) {
      outcomes_.begin();
      begun->set_value();
    });
    task.on_ready = [tell = task.on_ready, begin](unsigned at_once) {
      auto begun = std::make_shared<std::promise<void>>();
      std::future<void> answer = begun->get_future();
      tell(at_once);
      begin(std::move(begun));
      answer.get();
    };
    if (crew_) task.splitter = std::make_shared<split::Splitter>(crew_, device);
    if (!member.runner)
      member.runner = std::make_shared<MemberRunner>(members_, run_.monitor, run_.reading);
    run_.resources.spawn(
        std::bind_front(&MemberRunner::run, member.runner, task, devices_.session(device)));
  }

  void on_ready(AttemptId id, unsigned at_once, Time now) {
    policy_.started(id, 1, now);
    const std::size_t device = device_of(id.worker);
    if (devices_.is_out(device)) return;
    devices_.admit(device);
    add_slots(device, at_once, now);
  }

  void on_steps(AttemptId id, std::uint64_t steps, double fraction, Time now) {
    run_.monitor.update(
        [&](Report& report) { report.devices[device_of(id.worker)].steps += steps; });
    if (!attempt(id).is_needed) return;
    Member& member = live_.at(attempt(id).work.begin);
    member.fraction = std::max(member.fraction, fraction);
    report_progress(0);
    member.speculation.advance(id.worker, slot_of(id.worker).steps += steps, now);
    if (!member.speculation.is_beaten(id.worker, now)) return;
    withdraw(id);
    devices_.abandon(attempt(id));
  }

  void on_end(AttemptId id, const std::optional<MemberOutcome>& outcome, Time now) {
    withdraw(id);
    if (!outcome) return devices_.abandon(policy_.dropped(id, now));
    // It has saved the member, even if it was given up a moment before.
    const std::size_t number = policy_.finished(id, now).work.begin;
    // In that moment it may have gone to another process, which saves it again.
    if (outcomes_.has(number)) return;
    policy_.settle(number);
    pending_.erase(number);
    live_.erase(number);
    outcomes_.add(number, *outcome);
    run_.monitor.credit(device_of(id.worker), 1);
    report_progress(1);
  }

  void on_error(AttemptId id, const std::exception_ptr& cause, Time now) {
    if (is_a<MemberFileError>(cause)) throw as_error(cause);
    const Error why = as_error(cause);
    // What goes wrong before the first step, such as a build, may go right on another device.
    const bool is_devices_fault =
        why.kind() == ErrorKind::device ||
        (!attempt(id).started && why.kind() != ErrorKind::input && !is_a<AccessFault>(cause));
    withdraw(id);
    devices_.fail(id, why, is_devices_fault, now);
  }

  void report_progress(std::uint64_t newly_finished) {
    auto done = static_cast<double>(outcomes_.count());
    for (const auto& [number, member] : live_) done += member.fraction;
    run_.monitor.advance(newly_finished, done / static_cast<double>(sweep().size()));
  }

  const RunContext& run_;
  std::shared_ptr<const Members> members_;
  DeviceSet devices_;
  schedule::Policy& policy_ = devices_.policy();
  Outcomes outcomes_;
  /// Null unless the run may be split.
  std::shared_ptr<split::Crew> crew_;

  /// By device.
  std::vector<std::vector<Slot>> slots_;
  std::set<std::size_t> pending_;
  std::map<std::size_t, Member> live_;
};

}  // namespace

void run_resident(const RunContext& run) {
  run.resources.open_early();
  const device::Clock::time_point began = device::Clock::now();
  const auto members =
      std::make_shared<Members>(run.spec, run.options, run.resources.largest_allocation(),
                                run.reading, split::most_slabs(run));
  run.monitor.record_wait(began, "tables and states");
  run.monitor.update([](Report& report) { report.steps = 0; });
  ResidentRun(members, run).run();
}

}  // namespace clyoke::exec
