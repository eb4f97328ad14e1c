#include "exec/split/crew.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <utility>

#include "exec/peers.h"

namespace clyoke::exec::split {
namespace {

/// A number in proportion to the rate of a device that has not been timed.
double guessed_rate(const device::Info& info) {
  constexpr double cores_per_gpu_unit = 2;
  return info.units * (info.is_cpu() ? 1 : cores_per_gpu_unit);
}

}  // namespace

std::size_t most_slabs(const RunContext& run) {
  const std::size_t devices = run.resources.devices.size();
  if (run.options.split == "always" && devices < 2)
    throw Error(ErrorKind::arguments, "--split always needs two devices, and just one is selected");
  return run.options.sweep.empty() && run.options.split != "never" ? devices : 1;
}

Crew::Crew(const RunContext& run, const DeviceSet& devices, std::shared_ptr<const Members> members,
           std::function<void(std::size_t)> admit,
           std::function<void(std::size_t, ErrorCopy)> retire)
    : resources_(run.resources),
      monitor_(run.monitor.shared_from_this()),
      members_(std::move(members)),
      admit_(std::move(admit)),
      retire_(std::move(retire)),
      entries_(devices.size()) {
  for (std::size_t device = 0; device < devices.size(); ++device) {
    sessions_.push_back(devices.session(device));
    // Its attempt is about to begin.
    if (!resources_.devices[device]->is_remote()) entries_[device].standing = Standing::running;
  }
}

void Crew::set_standing(std::size_t device, Standing standing) {
  const std::scoped_lock lock(mutex_);
  Standing& own = entries_[device].standing;
  if (own == Standing::out) return;
  if (std::exchange(own, standing) == Standing::running && entries_[device].step_seconds > 0) {
    for (Entry& entry : entries_) entry.contested_seconds = entry.step_seconds;
  }
  changed_.notify_all();
}

void Crew::enter(std::size_t device) {
  set_standing(device, Standing::running);
}

void Crew::leave(std::size_t device) {
  set_standing(device, Standing::absent);
}

void Crew::note_out(std::size_t device) {
  set_standing(device, Standing::out);
}

bool Crew::is_out(std::size_t device) const {
  const std::scoped_lock lock(mutex_);
  return entries_[device].standing == Standing::out;
}

void Crew::retire(std::size_t device, const Error& why) {
  note_out(device);
  retire_(device, ErrorCopy(why));
}

void Crew::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  kept_.reset();
  changed_.notify_all();
}

void Crew::note_step_time(std::size_t device, double seconds) {
  const std::scoped_lock lock(mutex_);
  entries_[device].step_seconds = seconds;
}

/// All slabs get the leader's tuning and work-groups, and a GPU suffers more from the wrong ones.
bool Crew::is_first_in_line(std::size_t device) const {
  for (std::size_t other = 0; other < entries_.size(); ++other) {
    const Standing standing = entries_[other].standing;
    if (standing == Standing::out || standing == Standing::absent) continue;
    if (standing != Standing::standing_by ||
        std::pair(info(other).is_cpu(), other) < std::pair(info(device).is_cpu(), device)) {
      return false;
    }
  }
  return entries_[device].standing != Standing::out;
}

void Crew::await_lead(std::size_t device) {
  set_standing(device, Standing::standing_by);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return is_closed_ || is_first_in_line(device); });
  if (is_closed_) throw Error(ErrorKind::cancelled, "the run has ended");
  entries_[device].standing = Standing::running;
}

std::vector<Hand> Crew::all_hands(std::size_t leader) const {
  std::vector<Hand> hands = {{leader, guessed_rate(info(leader))}};
  for (std::size_t device = 0; device < sessions_.size(); ++device) {
    if (device != leader && !is_out(device)) hands.push_back({device, guessed_rate(info(device))});
  }
  return hands;
}

std::vector<Hand> Crew::helpers_of(std::size_t leader) const {
  std::vector<Hand> hands = all_hands(leader);
  const std::scoped_lock lock(mutex_);
  // Devices that share cores or memory slow each other, so rates count as they were in the race.
  const Entry& own = entries_[leader];
  const double rate = 1 / (own.contested_seconds > 0 ? own.contested_seconds : own.step_seconds);
  const double scale = rate / hands.front().rate;
  for (Hand& hand : hands) {
    const Entry& entry = entries_[hand.device];
    if (hand.device != leader && entry.standing == Standing::running) return {};
    const bool has_raced = hand.device != leader && entry.step_seconds > 0;
    hand.rate = has_raced ? 1 / entry.step_seconds : hand.rate * scale;
  }
  constexpr double least_help = 0.05;
  std::erase_if(hands, [&](const Hand& hand) { return hand.rate < least_help * rate; });
  return hands;
}

void Crew::open_slabs(std::vector<Hand>& hands, const DeviceJob& job, const SlabTerms& terms) {
  using Opening = std::packaged_task<std::shared_ptr<Slab>()>;
  std::vector<std::future<std::shared_ptr<Slab>>> slabs;
  for (const Hand& hand : hands) {
    const std::size_t device = hand.device;
    const auto opening = std::make_shared<Opening>(
        resources_.devices[device]->is_remote()
            ? Opening([peers = resources_.peers, members = members_, monitor = monitor_, device,
                       terms] { return peers->open_slab(device, *members, terms, monitor); })
            : Opening(std::bind_front(open_slab, job.plan(), terms, sessions_[device])));
    slabs.push_back(opening->get_future());
    resources_.spawn([opening] { (*opening)(); });
  }

  // Another process may be frozen, but it must also read the tables and open its device.
  constexpr std::chrono::milliseconds tick(20);
  constexpr double least_patience_s = 60;
  double waited = 0;
  double patience = 0;
  for (std::size_t i = 0; i < hands.size(); ++i) {
    const std::size_t device = hands[i].device;
    try {
      while (slabs[i].wait_for(tick) != std::future_status::ready) {
        monitor_->interrupt()->throw_if_raised();
        waited += std::chrono::duration<double>(tick).count();
        if (is_out(device) || (i > 0 && waited > patience))
          throw Error(ErrorKind::device, "it did not get ready for its slab");
      }
      hands[i].slab = slabs[i].get();
      admit_(device);
    } catch (const Error& error) {
      if (i == 0 || error.kind() == ErrorKind::cancelled) throw;
      retire(device, error);
    }
    if (i == 0) patience = least_patience_s + 10 * waited;
  }
  std::erase_if(hands, [](const Hand& hand) { return !hand.slab; });
}

std::shared_ptr<const LoopStart> Crew::kept_state() const {
  const std::scoped_lock lock(mutex_);
  return kept_;
}

void Crew::keep(std::shared_ptr<const LoopStart> state) {
  const std::scoped_lock lock(mutex_);
  kept_.swap(state);
}

}  // namespace clyoke::exec::split
