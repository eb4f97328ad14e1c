#include "schedule/device_selection.h"

#include <algorithm>

namespace clyoke::schedule {

DeviceSelection::DeviceSelection(CostModel model, std::optional<double> bytes, bool is_new_kernel)
    : model_(std::move(model)),
      bytes_(bytes),
      is_new_kernel_(is_new_kernel),
      first_(std::ranges::min(model_.sets(), {}, [&, size = bytes.value_or(0)](DeviceMask set) {
        return model_.estimate(set, size).of(size);
      })) {}

/// A new kernel is not left waiting for a CPU driver's slow compiler. A known one is, since a
/// compile that never ends is never cached.
Time DeviceSelection::patience() const {
  return is_new_kernel_ ? 0.15 : 3;
}

double DeviceSelection::in_bytes(Size units) const {
  const auto total = static_cast<double>(progress_.total.value_or(0));
  return static_cast<double>(units) * (bytes_ && total > 0 ? *bytes_ / total : 1);
}

bool DeviceSelection::observe(const Progress& progress, Time now) {
  const bool has_result = progress.done > progress_.done;
  progress_ = progress;
  if (has_result && (progress.joined == first_ || progress.joined == model_.all())) {
    Phase& phase = progress.joined == first_ ? alone_ : together_;
    phase.latest = {now, progress.done};
    if (!phase.began) phase.began = phase.latest;
    if (!phase.warm && now > phase.began->time + warm_up(progress.joined))
      phase.warm = phase.latest;
  }
  if (others_started_ || first_ == model_.all() || progress.done == progress.total) return false;
  const bool is_stuck = progress.has_lost_device || now - alone_.latest.time > patience();
  if (is_stuck || (has_result && alone_.began && others_would_pay())) others_started_ = now;
  return others_started_.has_value();
}

bool DeviceSelection::others_would_pay() const {
  const double done = in_bytes(progress_.done);
  // Input of unknown length is as likely as not to go on for as long again.
  const double left = in_bytes(progress_.total.value_or(2 * progress_.ready)) - done;
  Cost own = model_.estimate(first_, done + left);
  const Time worked = alone_.latest.time - alone_.began->time - warm_up(first_);
  own.per_byte = std::max(own.per_byte, worked / done);
  CostModel updated = model_;
  updated.measured[first_] = {own, done + left};
  return std::ranges::any_of(model_.sets(), [&](DeviceMask set) {
    Cost other = updated.estimate(set, left);
    other.per_byte = std::max(other.per_byte, progress_.writing / done);
    return (set & ~first_) != 0 && other.of(left) < left * own.per_byte;
  });
}

Measurement DeviceSelection::measure(const Phase& phase, Mark end, Time closing) const {
  const bool was_steady = phase.warm && end.time > phase.warm->time + resolution;
  const Mark from = was_steady ? *phase.warm : Mark{phase.began.value_or(end).time, 0};
  const Time span = end.done > from.done ? end.time - from.time : 0;
  const Time per_byte = span / std::max(in_bytes(end.done - from.done), 1.0);
  const double bytes = in_bytes(end.done);
  return {{end.time + closing - bytes * per_byte, per_byte}, bytes, was_steady ? span : 0};
}

CostModel DeviceSelection::conclude(std::span<const Time> openings, double bytes_from_disk,
                                    Time now) const {
  CostModel model = model_;
  for (std::size_t id = 0; id < openings.size(); ++id) {
    const Time waited = now - ((first_ & only(id)) != 0 ? 0 : others_started_.value_or(now));
    // Beside a device that works, opening takes longer than it would alone.
    const double slowing = (first_ & only(id)) != 0 ? 1 : 1.5;
    if (openings[id] > 0 || waited > model.opening(only(id))) {
      model.learn_opening(id, openings[id] > 0 ? openings[id] / slowing : waited);
    }
  }
  // Such a run has timed a pipe, a consumer or a cold page cache, and not the devices.
  if (!bytes_ || progress_.writing > 0.75 * now ||
      (is_new_kernel_ && bytes_from_disk > *bytes_ / 2))
    return model;

  for (auto& [set, known] : model.measured) ++known.age;
  const Mark end{now, progress_.done};
  const DeviceMask all = model.all();
  if (together_.began) {
    const Time latency = together_.began->time - others_started_.value_or(0);
    model.learn(all, measure(together_, end, model.closing(all)), latency);
  }
  if (alone_.began) {
    const Mark last = alone_.latest.done < end.done ? alone_.latest : end;
    model.learn(first_, measure(alone_, last, model.closing(first_)), alone_.began->time);
  } else if (!is_new_kernel_) {
    // Some of them never joined. This is what it costs to begin with them.
    model.learn(first_, measure({}, end, model.closing(others_started_ ? all : first_)), 0);
  }
  return model;
}

}  // namespace clyoke::schedule
