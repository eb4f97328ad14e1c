#include "exec/prepare/tuning.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "exec/prepare/compile.h"
#include "job/launch_range.h"
#include "job/shapes.h"

namespace clyoke::exec {

job::Scope tuned_scope(const job::Plan& plan, const device::Info& device, const Tuning& tuning) {
  job::Scope scope(&plan.scope);
  for (const auto& [name, value] : tuning.values) scope.set(name, value);
  job::set_tuning(plan, target_of(device), scope);
  job::name_known_shapes(plan, scope);
  // A size that won on a large input must not leave cores idle on a small one.
  const std::uint64_t fewest_items = tuning.group * (device.is_cpu() ? device.units : 1);
  if (tuning.group != 0) job::prefer_group(scope, tuning.group, fewest_items);
  return scope;
}

job::Scope default_scope(const job::Plan& plan, const device::Info& device) {
  job::Scope scope(&plan.scope);
  job::choose_tuning(plan, target_of(device), scope);
  job::name_known_shapes(plan, scope);
  return scope;
}

TuningCache::TuningCache(const job::Plan& plan, const device::Info& device) : spec_(*plan.spec) {
  if (device.cache_folder.empty()) return;
  const compiler::Source source =
      job::program_source(plan, target_of(device), default_scope(plan, device));
  auto key = Key<Tuning>::of(job::likely_sources(spec_, source.files), device.name, device.units,
                             device.platform, device.driver);
  for (const compiler::SourceFile& prelude : source.preludes) key.hash.add(prelude.text);
  for (const job::KernelSpec& entry : spec_.run) key.hash.add(entry.kernel);
  file_ = {std::filesystem::path(device.cache_folder) / "tuning", key};
}

std::optional<Tuning> TuningCache::load() const {
  std::istringstream words(file_.load().value_or(""));
  Tuning tuning;
  if (!(words >> tuning.group)) return std::nullopt;
  for (std::string name; words >> name;) {
    words >> tuning.values[name];
    const auto listed = std::ranges::find(spec_.tuning, name, &job::TuningSpec::name);
    if (listed == spec_.tuning.end() ||
        std::ranges::count(listed->values, tuning.values[name]) == 0) {
      return std::nullopt;
    }
  }
  return tuning;
}

void TuningCache::save(const Tuning& winner) const {
  std::string text = fmt::format("{}\n", winner.group);
  for (const auto& [name, value] : winner.values) text += fmt::format("{} {}\n", name, value);
  file_.save(text);
}

}  // namespace clyoke::exec
