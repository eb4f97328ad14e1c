#include "exec/stream/prepared_job.h"

#include <fmt/format.h>

#include <cmath>

namespace clyoke::exec {

PreparedJob::PreparedJob(std::shared_ptr<device::Device> device, const job::Plan& plan,
                         bool is_lines)
    : job_(std::move(device), plan.for_devices()), limits_(job_, is_lines) {}

std::string PreparedJob::key_of(const job::Plan& plan) {
  constexpr std::size_t longest_key = std::size_t{256} << 10;
  // What is kept under the key keeps the spec alive, so no other can take its address.
  std::string key = fmt::format("{} {}", fmt::ptr(plan.spec.get()), plan.options.local.value_or(0));
  const auto out = std::back_inserter(key);
  for (const std::string& name : plan.scope.names()) {
    const job::Value& value = *plan.scope.find(name);
    std::visit(
        [&](const auto& held) { fmt::format_to(out, " {}={}:{}", name, value.index(), held); },
        value);
  }
  for (const auto& [name, value] : plan.pinned_tuning) {
    fmt::format_to(out, " {}={}", name, value);
  }
  for (const auto& [index, table] : plan.loaded) {
    for (const auto& [part, block] : table.parts) {
      if (key.size() + block.bytes.size() > longest_key) return "";
      fmt::format_to(out, " ({}) {} {} ", fmt::join(table.shape, ","), block.repeats,
                     block.bytes.size());
      key.append(reinterpret_cast<const char*>(block.bytes.data()), block.bytes.size());
    }
  }
  return key;
}

bool PreparedJob::is_light() const {
  return job_.persistent_bytes() <= std::uint64_t{8} << 20;
}

Capacity PreparedJob::capacity(double units_per_record) {
  const std::scoped_lock lock(mutex_);
  if (!capacity_ || std::abs(capacity_->first / units_per_record - 1) > 0.1) {
    capacity_ = {units_per_record, limits_.capacity(units_per_record)};
  }
  return capacity_->second;
}

}  // namespace clyoke::exec
