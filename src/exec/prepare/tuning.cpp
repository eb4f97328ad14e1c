#include "exec/prepare/tuning.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "exec/prepare/compile.h"
#include "io/file/output_file.h"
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
  std::string identity = job::program_text(plan, target_of(device), default_scope(plan, device));
  for (const job::KernelSpec& entry : spec_.run) identity += "\n" + entry.kernel;
  identity +=
      fmt::format("\n{}\n{}\n{}\n{}", device.name, device.units, device.platform, device.driver);
  file_ = std::filesystem::path(device.cache_folder) / "tuning" /
          fmt::format("{:016x}", std::hash<std::string>()(identity));
}

/// It ends with a checksum, since damage could turn one valid value into another.
std::string TuningCache::text_of(const Tuning& tuning) const {
  std::string text = fmt::format("{} {}\n", tuning.group, tuning.values.size());
  for (const auto& [name, value] : tuning.values) text += fmt::format("{} {}\n", name, value);
  return text +
         fmt::format("{:016x}\n", std::hash<std::string>()(file_.filename().string() + text));
}

std::optional<Tuning> TuningCache::load() const {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file_, ignored)) return std::nullopt;
  std::string text(std::size_t{1} << 14, '\0');
  text.resize(std::ifstream(file_).read(text.data(), std::ssize(text)).gcount());

  std::istringstream words(text);
  Tuning tuning;
  std::size_t count = 0;
  words >> tuning.group >> count;
  for (std::string name; count > 0 && words >> name; --count) {
    words >> tuning.values[name];
    const auto listed = std::ranges::find(spec_.tuning, name, &job::TuningSpec::name);
    if (listed == spec_.tuning.end() ||
        std::ranges::count(listed->values, tuning.values[name]) == 0) {
      return std::nullopt;
    }
  }
  return text == text_of(tuning) ? std::optional(tuning) : std::nullopt;
}

void TuningCache::save(const Tuning& winner) const {
  std::error_code shows_on_opening;
  std::filesystem::create_directories(file_.parent_path(), shows_on_opening);
  io::OutputFile(file_, -1, std::make_shared<Interrupt>()).save(text_of(winner));
}

}  // namespace clyoke::exec
