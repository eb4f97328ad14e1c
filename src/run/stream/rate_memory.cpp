#include "run/stream/rate_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

namespace clyoke::run {
namespace {

using schedule::Pace;

/// Keys share this many files, so the cache never grows.
constexpr std::size_t most_files = 256;

std::string identity_of(const Resources& resources, const LoadedJob& job) {
  const job::Spec& spec = *job.instance.spec;
  std::string identity = fmt::format("{} {} {}", spec.folder.display_name(spec.name),
                                     job.options.kernel, resources.pool->size());
  for (const auto& slot : resources.devices) identity += slot->info().label();
  // These hold the parameters, the sizes of the tables and the widths of the rows.
  for (const std::string& name : job.scope.names()) {
    identity += fmt::format(" {}={}", name, job::to_text(*job.scope.find(name)));
  }
  return identity;
}

}  // namespace

RateMemory::RateMemory(const Resources& resources, const LoadedJob& job)
    : resources_(resources), paces_(resources.devices.size()) {
  const bool all_are_open = std::ranges::all_of(
      resources.devices, [](const auto& slot) { return bool(slot->if_open()); });
  if (resources.rates_folder.empty() || job.options.chunk || all_are_open) return;
  key_ = std::hash<std::string>()(identity_of(resources, job));
  file_ = resources.rates_folder / std::to_string(key_ % most_files);

  std::ifstream text(file_);
  std::size_t key = 0;
  std::vector<Pace> stored(paces_.size());
  bool had_head_start = false;
  text >> key;
  for (Pace& pace : stored) text >> pace.rate >> pace.seconds >> pace.was_rested;
  text >> had_head_start;
  if (!text || key != key_) return;
  paces_ = std::move(stored);
  gpus_had_head_start_ = had_head_start;
}

schedule::Rivalry RateMemory::rivalry() const {
  if (std::ranges::none_of(paces_, &Pace::was_rested)) return schedule::Rivalry::none;
  return gpus_had_head_start_ ? schedule::Rivalry::settled : schedule::Rivalry::unsettled;
}

schedule::LineUp RateMemory::line_up(std::optional<std::uint64_t> size) const {
  std::vector<schedule::Candidate> candidates;
  for (std::size_t i = 0; i < paces_.size(); ++i) {
    const DeviceSlot& slot = *resources_.devices[i];
    candidates.push_back({slot.info().is_cpu(), slot.if_open() != nullptr});
    if (size && paces_[i].seconds > 0 && paces_[i].rate > 0)
      candidates.back().rate = paces_[i].rate;
  }
  return schedule::choose_line_up(candidates, size.value_or(0), rivalry());
}

void RateMemory::remember(const schedule::LineUp& began, const std::vector<Pace>& latest) {
  if (file_.empty()) return;
  const bool all_worked = std::ranges::all_of(latest, [](auto& pace) { return pace.seconds > 0; });
  std::error_code ignored;
  std::filesystem::create_directories(file_.parent_path(), ignored);
  std::ofstream text(file_);
  text << key_ << '\n';
  for (std::size_t i = 0; i < paces_.size(); ++i) {
    // Without a head start, a CPU is ready first.
    const bool came_second = resources_.devices[i]->info().is_cpu() == began.is_head_start;
    Pace pace = schedule::blend(paces_[i], latest[i], came_second);
    if (all_worked) pace.was_rested = latest[i].was_rested;
    text << pace.rate << ' ' << pace.seconds << ' ' << pace.was_rested << '\n';
  }
  text << (gpus_had_head_start_ || began.is_head_start) << '\n';
}

}  // namespace clyoke::run
