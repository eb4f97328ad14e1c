#include "exec/stream/whole_input.h"

#include <fmt/core.h>

#include <algorithm>

#include "exec/stream/cut_rules.h"
#include "job/shapes.h"

namespace clyoke::exec {

WholeInput::WholeInput(const job::Plan& plan, Source& source)
    : plan_(plan), is_complete_(source.known_records().has_value()) {
  const std::map<std::size_t, InputSize> sizes = source.sizes();
  const std::uint64_t records = sizes.at(plan.first_input()).rows;
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    const job::Buffer& buffer = plan.buffers[index];
    if (!buffer.is_cut()) continue;
    const bool is_input = buffer.role() == job::Role::input;
    const std::uint64_t rows =
        is_input ? sizes.at(index).rows : buffer.spec->length.value_or(records);
    add(buffer.name(), job::checked_product(rows, row_bytes(buffer, plan.scope), buffer));
    if (is_input && buffer.content == job::Content::lines) {
      text_bytes_ = std::max(text_bytes_, sizes.at(index).text_bytes);
      add(buffer.name(), sizes.at(index).text_bytes);
    }
  }
  for (const auto& [index, table] : plan.loaded) {
    for (const auto& [part, block] : table.parts) total_ += block.bytes.size * block.repeats;
  }
}

void WholeInput::add(const std::string& name, std::uint64_t bytes) {
  total_ += bytes;
  if (bytes <= largest_) return;
  largest_ = bytes;
  largest_name_ = name;
}

std::optional<std::string> WholeInput::excess(const device::Info& device) const {
  const char* const so_far = is_complete_ ? "" : "at least ";
  if (largest_ > device.largest_allocation) {
    return fmt::format("'{}' takes {}{} bytes, and {} allows {} in one buffer", largest_name_,
                       so_far, largest_, device.label(), device.largest_allocation);
  }
  if (total_ > device.memory_bytes) {
    return fmt::format("the buffers take {}{} bytes, and {} has {}", so_far, total_, device.label(),
                       device.memory_bytes);
  }
  if (text_bytes_ <= most_text_bytes) return std::nullopt;
  return fmt::format("the text has {}{} bytes, and a span can count {}", so_far, text_bytes_,
                     most_text_bytes);
}

std::vector<std::size_t> WholeInput::fitting_devices(const Resources& resources) const {
  std::vector<std::size_t> fitting;
  for (std::size_t id = 0; id < resources.devices.size(); ++id) {
    const LazyDevice& lazy = *resources.devices[id];
    if (!lazy.is_remote() && !excess(lazy.info())) fitting.push_back(id);
  }
  std::ranges::sort(fitting, {}, [&](std::size_t id) {
    const device::Info& info = resources.devices[id]->info();
    return std::tuple(info.is_cpu(), ~info.units, id);
  });
  return fitting;
}

void WholeInput::check_fits(const Resources& resources) const {
  if (!fitting_devices(resources).empty()) return;
  const LazyDevice& largest = **std::ranges::max_element(resources.devices, {}, [](const auto& it) {
    return std::pair(!it->is_remote(), it->info().largest_allocation);
  });
  throw does_not_fit(plan_.cut.reason,
                     excess(largest.info()).value_or("this process has no device"));
}

Error does_not_fit(const std::string& reason, const std::string& excess) {
  return {ErrorKind::input,
          fmt::format("{}, so the input must run whole on one device, and it does not fit: {}.\n"
                      "  Give less input or a larger device, or change that line so that each "
                      "work-item keeps to its own part of the buffer.\n"
                      "  A job that is written for chunks streams at any size",
                      reason, excess)};
}

}  // namespace clyoke::exec
