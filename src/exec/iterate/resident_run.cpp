#include "exec/iterate/resident_run.h"

#include <algorithm>
#include <set>

#include "exec/device_set.h"
#include "exec/iterate/attempt.h"
#include "exec/iterate/members.h"
#include "exec/peers.h"
#include "schedule/policy.h"
#include "schedule/speculative_loop.h"

namespace clyoke::exec {
namespace {

using schedule::Ticket;
using schedule::Time;

/// Dispatches members to devices. To the policy, each member that a device can run beside the
/// others is a worker of its own, called a slot here. Once all are dispatched, a free slot also
/// runs a member that its device has not tried. Other threads may name it only inside handlers
/// posted to the event queue.
class ResidentRun {
 public:
  ResidentRun(std::shared_ptr<const Members> members, Resources& resources, Monitor& monitor,
              std::shared_ptr<EventQueue> event_queue, io::ReadContext context,
              const RunOptions& options)
      : members_(std::move(members)),
        resources_(resources),
        monitor_(monitor),
        event_queue_(std::move(event_queue)),
        context_(std::move(context)),
        resumes_(options.resume),
        device_set_(resources, monitor, *members_->load(0)),
        policy_(device_set_.size() * most_members_at_once,
                options.chunk ? std::optional<schedule::Size>(1) : std::nullopt),
        outcomes_(*members_, options, monitor, context_),
        slots_(device_set_.size()) {
    for (std::size_t member = 0; member < sweep().size(); ++member) {
      if (!outcomes_.has(member)) pending_.insert(member);
    }
  }

  ResidentRun(const ResidentRun&) = delete;
  ResidentRun& operator=(const ResidentRun&) = delete;

  ~ResidentRun() {
    for (const auto& [ticket, attempt] : attempts_) *attempt.is_abandoned = true;
    event_queue_->close();
  }

  void run() {
    if (resources_.peers) resources_.peers->begin_sweep(*members_, monitor_.shared_from_this());
    for (std::size_t device = 0; device < slots_.size(); ++device) add_slots(device, 1, 0);
    for (Time now = 0; outcomes_.count() < sweep().size();
         now = event_queue_->handle_events(std::chrono::milliseconds(10))) {
      monitor_.interrupt()->throw_if_raised();
      if (const auto late = device_set_.overdue()) retire_overdue(late->first, late->second, now);
      outcomes_.keep_journal();
      // Slot by slot across the devices, so that each device gets a member before any gets two.
      for (std::size_t slot = 0; slot < most_members_at_once; ++slot) {
        for (std::size_t device = 0; device < slots_.size(); ++device) {
          if (slot < slots_[device]) fill_slot(device * most_members_at_once + slot, now);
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
    std::optional<MemberFiles> files;
    double fraction = 0;
    bool has_failed = false;
    /// Another process has its files, so it can have no rival.
    bool is_remote = false;
  };

  struct Running {
    std::size_t member;
    schedule::WorkerId slot;
    std::shared_ptr<std::atomic<bool>> is_abandoned = std::make_shared<std::atomic<bool>>();
    std::shared_ptr<std::atomic<bool>> wants_state = std::make_shared<std::atomic<bool>>();
    bool is_ready = false;
    /// Null for a remote one.
    std::shared_ptr<const MemberShape> shape;

    std::size_t device() const { return slot / most_members_at_once; }
  };

  const Sweep& sweep() const { return members_->sweep(); }

  bool is_remote(schedule::WorkerId slot) const {
    return resources_.devices[slot / most_members_at_once]->is_remote();
  }

  void add_slots(std::size_t device, std::size_t wanted, Time now) {
    for (; slots_[device] < wanted; ++slots_[device]) {
      policy_.join(device * most_members_at_once + slots_[device], {1, 1, 1}, now);
    }
  }

  void fill_slot(schedule::WorkerId slot, Time now) {
    if (busy_slots_.contains(slot)) return;
    if (pending_.empty()) {
      if (is_remote(slot)) return;
      const auto untried = std::ranges::find_if(live_, [&](const auto& entry) {
        return !entry.second.is_remote &&
               !entry.second.tried_devices.contains(slot / most_members_at_once);
      });
      if (untried != live_.end()) launch(untried->first, slot, now);
      return;
    }
    // Members are saved as they end, in any order, so no budget holds them back.
    constexpr schedule::Size unlimited = schedule::Size{1} << 40;
    const schedule::Supply supply{pending_.size(), pending_.size(), false, 1, unlimited, unlimited};
    if (policy_.next_size(slot, supply, now) == 0) return;
    launch(pending_.extract(pending_.begin()).value(), slot, now);
  }

  void launch(std::size_t member, schedule::WorkerId slot, Time now) {
    const Ticket ticket = next_ticket_++;
    const Running& running = attempts_[ticket] = {member, slot};
    busy_slots_.insert(slot);
    live_[member].speculation.enter(slot);
    live_[member].tried_devices.insert(running.device());
    policy_.dispatched(ticket, slot, 1, now);

    const auto via_event_queue = [this, ticket](auto handler) {
      return event_queue_->relay(std::bind_front(handler, this, ticket));
    };
    live_[member].is_remote = is_remote(slot);
    if (is_remote(slot)) {
      live_[member].files.reset();
      outcomes_.begin();
      return resources_.peers->start_member(
          running.device(),
          {member, via_event_queue(&ResidentRun::admit), via_event_queue(&ResidentRun::on_steps),
           via_event_queue(&ResidentRun::on_saved), via_event_queue(&ResidentRun::on_error)});
    }
    MemberAttempt attempt{device_set_.session(running.device()),
                          [members = members_, member](const LoopStart* start) {
                            return members->load(member, start);
                          },
                          running.is_abandoned, running.wants_state};
    // A sweep has tried its folder already, so its members need not wait for their files.
    if (resumes_ || sweep().is_single_run())
      attempt.on_prepared = via_event_queue(&ResidentRun::on_prepared);
    attempt.on_ready = via_event_queue(&ResidentRun::on_ready);
    attempt.on_batch = via_event_queue(&ResidentRun::on_batch);
    attempt.on_end = via_event_queue(&ResidentRun::on_end);
    attempt.on_error = via_event_queue(&ResidentRun::on_error);
    resources_.spawn([attempt] { attempt.run(); });
  }

  MemberFiles& files_of(const Running& running, const MemberShape& shape) {
    std::optional<MemberFiles>& files = live_.at(running.member).files;
    return files ? *files : files.emplace(shape, *members_, monitor_, context_);
  }

  void on_prepared(Ticket ticket, const std::shared_ptr<const MemberShape>& shape,
                   const MemberAttempt::StartAnswer& answer, Time /*now*/) {
    const Running& running = attempts_.at(ticket);
    answer->set_value(*running.is_abandoned ? nullptr : files_of(running, *shape).start());
  }

  void admit(Ticket ticket, unsigned at_once, Time now) {
    Running& running = attempts_.at(ticket);
    running.is_ready = true;
    policy_.started(ticket, 1, now);
    if (slots_[running.device()] == 0) return;
    device_set_.admit(running.device());
    add_slots(running.device(), std::min<std::size_t>(at_once, sweep().size()), now);
  }

  void on_ready(Ticket ticket, const std::shared_ptr<const MemberShape>& shape, unsigned at_once,
                Time now) {
    admit(ticket, at_once, now);
    Running& running = attempts_.at(ticket);
    running.shape = shape;
    if (!*running.is_abandoned) files_of(running, *shape);
  }

  void on_steps(Ticket ticket, std::uint64_t steps, double fraction, Time /*now*/) {
    const Running& running = attempts_.at(ticket);
    monitor_.count_steps(running.device(), steps);
    if (*running.is_abandoned) return;
    Member& member = live_.at(running.member);
    member.fraction = std::max(member.fraction, fraction);
    report_progress(0);
  }

  void on_batch(Ticket ticket, const std::shared_ptr<const StepBatch>& batch, bool is_snapshot,
                const MemberAttempt::Receipt& /*receipt*/, Time now) {
    const Running& running = attempts_.at(ticket);
    on_steps(ticket, batch->end - batch->begin,
             static_cast<double>(batch->end) / static_cast<double>(running.shape->steps), now);
    if (*running.is_abandoned) return;
    Member& member = live_.at(running.member);
    outcomes_.begin();
    member.files->take(*running.shape, *batch, is_snapshot);
    if (member.files->wants_state(*running.shape, *batch, live_.size()))
      *running.wants_state = true;
    member.speculation.advance(running.slot, batch->end, now);
    if (member.speculation.is_beaten(running.slot, now)) abandon(running);
  }

  void on_end(Ticket ticket, const std::optional<LoopEnd>& end, Time now) {
    const Running& running = attempts_.at(ticket);
    if (*running.is_abandoned) return on_saved(ticket, {}, now);
    outcomes_.begin();
    on_saved(ticket, live_.at(running.member).files->finish(*running.shape, *end), now);
  }

  void on_saved(Ticket ticket, const MemberOutcome& outcome, Time now) {
    const Running running = vacate(ticket);
    if (*running.is_abandoned) return policy_.dropped(ticket, now);
    policy_.finished(ticket, now);
    policy_.committed();
    outcomes_.add(running.member, outcome);
    for (const auto& [other, rival] : attempts_) {
      if (rival.member == running.member) *rival.is_abandoned = true;
    }
    live_.erase(running.member);
    monitor_.credit(running.device(), 1);
    report_progress(1);
  }

  void on_error(Ticket ticket, const std::exception_ptr& cause, Time now) {
    const Running running = vacate(ticket);
    policy_.dropped(ticket, now);
    const Error error = as_error(cause);
    const Error why(error.kind(), members_->prefix(running.member) + error.what());
    const bool is_this_devices = !running.is_ready || error.kind() == ErrorKind::device;
    if (!is_this_devices || error.kind() == ErrorKind::input) throw Error(why);
    const bool is_fatal = error.kind() == ErrorKind::device && has_failed_before(running);
    abandon(running);
    retire(running.device(), why, is_fatal, now);
  }

  /// Counts a failure against the member, unless its device is known to be at fault.
  bool has_failed_before(const Running& running) {
    if (*running.is_abandoned || !running.is_ready) return false;
    return std::exchange(live_.at(running.member).has_failed, true);
  }

  void retire_overdue(std::size_t device, const Error& why, Time now) {
    bool is_fatal = false;
    for (const auto& [ticket, running] : attempts_) {
      if (running.device() == device && has_failed_before(running)) is_fatal = true;
    }
    retire(device, why, is_fatal, now);
  }

  void retire(std::size_t device, const Error& why, bool is_fatal, Time now) {
    for (const auto& [ticket, running] : attempts_) {
      // A remote one holds its files until it reports its own end.
      if (running.device() == device && !is_remote(running.slot)) abandon(running);
    }
    while (slots_[device] > 0)
      policy_.retire(device * most_members_at_once + --slots_[device], now);
    device_set_.fail(device, why, is_fatal);
  }

  Running vacate(Ticket ticket) {
    Running running = std::move(attempts_.extract(ticket).mapped());
    busy_slots_.erase(running.slot);
    return running;
  }

  /// A member that nobody is left to run is dispatched again.
  void abandon(const Running& running) {
    if (running.is_abandoned->exchange(true)) return;
    schedule::SpeculativeLoop& speculation = live_.at(running.member).speculation;
    speculation.leave(running.slot);
    if (!speculation.has_runners()) pending_.insert(running.member);
  }

  void report_progress(std::uint64_t newly_finished) {
    auto done = static_cast<double>(outcomes_.count());
    for (const auto& [number, member] : live_) done += member.fraction;
    monitor_.advance(newly_finished, done / static_cast<double>(sweep().size()));
  }

  std::shared_ptr<const Members> members_;
  Resources& resources_;
  Monitor& monitor_;
  std::shared_ptr<EventQueue> event_queue_;
  io::ReadContext context_;
  bool resumes_;
  DeviceSet device_set_;
  schedule::Policy policy_;
  Outcomes outcomes_;

  /// How many each device has, and 0 once it is out.
  std::vector<std::size_t> slots_;
  std::set<schedule::WorkerId> busy_slots_;
  std::set<std::size_t> pending_;
  std::map<std::size_t, Member> live_;
  std::map<Ticket, Running> attempts_;
  Ticket next_ticket_ = 0;
};

}  // namespace

void run_resident(const std::shared_ptr<const job::Spec>& spec, const RunOptions& options,
                  Resources& resources, Monitor& monitor,
                  const std::shared_ptr<EventQueue>& event_queue, const io::ReadContext& context) {
  resources.open_early();
  const device::Clock::time_point began = device::Clock::now();
  const auto members =
      std::make_shared<Members>(spec, options, resources.largest_allocation(), context);
  monitor.record_wait(began, "tables and states");
  monitor.count_loop(0, 0);
  ResidentRun(members, resources, monitor, event_queue, context, options).run();
}

}  // namespace clyoke::exec
