#include "analyze/tune_axes.h"

#include <algorithm>

#include "clyoke/error.h"

namespace clyoke::analyze {

Axes::Axes(const job::Plan& plan, const device::Info& device)
    : plan_(plan),
      device_(device),
      defaults_(exec::default_scope(plan, device)),
      constants_(&plan.scope) {
  for (const char* fact : {"device_units", "device_lanes"})
    constants_.set(fact, *defaults_.find(fact));
  for (const auto& [name, value] : plan.pinned_tuning) constants_.set(name, value);
  for (const job::TuningSpec& tuning : plan.spec->tuning) {
    if (plan.pinned_tuning.contains(tuning.name)) continue;
    std::vector<std::int64_t> values = tuning.values;
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
    axes_.push_back({tuning.name, std::move(values)});
  }
  launches_ = LaunchChoices::of(plan, device);
  if (launches_) axes_ = launches_->axes();
  is_group_size_ = axes_.empty();
  if (!is_group_size_) return;
  axes_.push_back({"local", device.is_cpu()
                                ? std::vector<std::int64_t>{0, 1, 16, 64, 256, 1024}
                                : std::vector<std::int64_t>{0, 32, 64, 128, 256, 512, 1024}});
}

std::vector<std::size_t> Axes::sizes() const {
  std::vector<std::size_t> sizes;
  sizes.reserve(axes_.size());
  for (const Axis& axis : axes_) sizes.push_back(axis.values.size());
  return sizes;
}

bool Axes::allows(std::span<const std::size_t> prefix) const {
  if (is_group_size_) return true;
  if (launches_) {
    return prefix.size() < axes_.size() ||
           launches_->allows(values_at({prefix.begin(), prefix.end()}));
  }
  job::Scope scope(&constants_);
  for (std::size_t i = 0; i < prefix.size(); ++i)
    scope.set(axes_[i].name, axes_[i].values[prefix[i]]);
  try {
    for (const job::Requirement& requirement : plan_.spec->requirements) {
      if (requirement.that.is_known(scope) && !requirement.that.holds(scope)) return false;
    }
    // Parameters and shapes may follow the tuning values, and have requirements of their own.
    if (prefix.size() == axes_.size())
      exec::tuned_scope(plan_, device_, tuning_at({prefix.begin(), prefix.end()}));
    return true;
  } catch (const Error&) {
    return false;
  }
}

Point Axes::point_of(const exec::Tuning& tuning) const {
  Point point;
  for (const auto& [name, values, usual] : axes_) {
    if (launches_) {
      point.push_back(std::ranges::find(values, usual) - values.begin());
      continue;
    }
    auto value = static_cast<std::int64_t>(tuning.group);
    if (!is_group_size_) {
      value = tuning.values.contains(name) ? tuning.values.at(name)
                                           : std::get<std::int64_t>(*defaults_.find(name));
    }
    point.push_back(std::lower_bound(values.begin(), values.end() - 1, value) - values.begin());
  }
  return point;
}

exec::Tuning Axes::tuning_at(const Point& point) const {
  if (launches_) return {};
  const TuningValues values = values_at(point);
  if (is_group_size_) return {.group = static_cast<std::uint64_t>(values.front().second)};
  return {.values = {values.begin(), values.end()}};
}

std::optional<RunOptions> Axes::launch_at(const Point& point) const {
  return launches_ ? std::optional(launches_->options_for(values_at(point))) : std::nullopt;
}

TuningValues Axes::values_at(const Point& point) const {
  TuningValues values;
  for (std::size_t i = 0; i < axes_.size(); ++i)
    values.emplace_back(axes_[i].name, axes_[i].values[point[i]]);
  return values;
}

}  // namespace clyoke::analyze
