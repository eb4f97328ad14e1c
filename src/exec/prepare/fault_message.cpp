#include "exec/prepare/fault_message.h"

#include <fmt/core.h>

#include <algorithm>

namespace clyoke::exec {
namespace {

/// "x[4]", or "x[4] to x[7]" for an access that spans several values.
std::string values_touched(const compiler::MemoryObject& object, std::int64_t offset,
                           std::uint64_t bytes) {
  const auto index_of = [&](__int128_t byte) {
    const __int128_t size = std::max<std::uint64_t>(object.element_bytes, 1);
    return static_cast<std::int64_t>((byte < 0 ? byte - size + 1 : byte) / size);
  };
  const std::int64_t first = index_of(offset);
  const std::int64_t last = index_of(__int128_t{offset} + std::max<std::uint64_t>(bytes, 1) - 1);
  if (last == first) return fmt::format("{}[{}]", object.name, first);
  return fmt::format("{0}[{1}] to {0}[{2}]", object.name, first, last);
}

std::string extent_of(const compiler::MemoryObject& object, std::optional<std::uint64_t> bytes) {
  if (!bytes) return fmt::format("outside '{}'", object.name);
  const std::uint64_t values = *bytes / std::max<std::uint64_t>(object.element_bytes, 1);
  return fmt::format("and '{}' has {} value{}", object.name, values, values == 1 ? "" : "s");
}

std::int64_t offset_in_whole(const compiler::Fault& fault, const Window& window, bool is_text) {
  const auto offset = static_cast<std::uint64_t>(fault.offset);
  // Spans count from the chunk's text in 32 bits, so a step back from there wraps around.
  const bool has_wrapped = is_text && offset <= UINT32_MAX && offset + window.origin > UINT32_MAX;
  const std::uint64_t wrap = has_wrapped ? std::uint64_t{1} << 32 : 0;
  return static_cast<std::int64_t>(offset + window.origin - wrap);
}

bool may_be_longer(const job::Plan& plan, const job::Buffer& buffer) {
  return plan.spec->is_bare &&
         (buffer.role() == job::Role::output || buffer.role() == job::Role::total);
}

std::string advice_past_end(const job::Plan& plan, const job::BoundKernel& kernel,
                            const job::Buffer& buffer, bool was_rounded_up) {
  const std::optional<job::KernelCut>& cut = kernel.cut;
  if (plan.spec->is_bare && plan.options.grid.empty() && buffer.role() == job::Role::input && cut &&
      cut->records >= 2 * cut->ids) {
    return fmt::format(
        "A work-item starts for each record, but each takes {}. Let the spare ones return, or "
        "start fewer with --grid and --block. If a record is a row, take `uint {}_width`",
        cut->records / cut->ids, buffer.name());
  }
  if (was_rounded_up) {
    return fmt::format(
        "The range was rounded up to whole work-groups, so the spare work-items must return, as "
        "in `if (i >= {}) return;`. If they do, an index is too high{}",
        plan.is_stream() ? "count" : "n",
        may_be_longer(plan, buffer)
            ? fmt::format(", or '{0}' needs a --length {0}=N", buffer.name())
            : "");
  }
  if (!may_be_longer(plan, buffer)) return "";
  return fmt::format("If '{0}' should be longer, give its length with --length {0}=N",
                     buffer.name());
}

}  // namespace

AccessFault explain_fault(const job::Plan& plan, const job::BoundKernel& kernel,
                          const LaunchFacts& launch, const compiler::Fault& fault,
                          bool was_rounded_up) {
  const compiler::Footprint& footprint = *kernel.signature.footprint;
  const compiler::MemoryAccess& access = footprint.accesses.at(fault.access - 1);
  const compiler::MemoryObject& object = footprint.objects.at(access.object);
  if (object.name == compiler::failure_object) {
    const std::string told = fmt::format("{}: an assertion fails in kernel '{}'",
                                         access.place.text(), kernel.signature.name);
    AccessFault failure(told, false);
    failure.deed = told;
    return failure;
  }
  const Window window = launch.window_of(object);
  const job::BufferArgument* argument = buffer_accessed(kernel, access);
  const job::Buffer* buffer =
      argument != nullptr ? &plan.buffers[argument->target.buffer] : nullptr;
  const bool is_part = buffer != nullptr && buffer->is_cut();
  const bool counts_in_chunk = is_part && plan.cut.how == job::Cutting::for_chunks;

  const bool is_text =
      is_part && buffer->content == job::Content::lines && argument->target.part == job::Part::data;
  const std::int64_t offset = offset_in_whole(fault, window, is_text);
  const bool is_write = access.kind != compiler::AccessKind::read;
  const std::string deed =
      fmt::format("{}: kernel '{}' {} {}", access.place.text(), kernel.signature.name,
                  is_write ? "writes" : "reads", values_touched(object, offset, access.bytes));
  const bool may_be_inside = offset >= 0 && static_cast<std::uint64_t>(offset) + access.bytes <=
                                                window.whole_size.value_or(UINT64_MAX);
  if (is_part && !counts_in_chunk && plan.cut.how != job::Cutting::whole && may_be_inside) {
    AccessFault escape(deed + ", which is outside its chunk", true,
                       fmt::format("{}: {} '{}' outside its chunk", access.place.text(),
                                   is_write ? "writes" : "reads", object.name));
    escape.is_write = is_write;
    return escape;
  }

  std::string told = fmt::format("{}, {}", deed, extent_of(object, window.whole_size));
  if (counts_in_chunk) told += " in this chunk, from whose start the index counts";
  std::string advice;
  if (buffer != nullptr && offset >= 0) {
    advice = advice_past_end(plan, kernel, *buffer, was_rounded_up);
  } else if (plan.spec->is_bare && plan.options.grid.size() > 1 && plan.options.block.empty()) {
    advice =
        "Its work-groups have the default size and one dimension, so it may need a --block X,Y";
  }
  AccessFault outside(advice.empty() ? told : told + ". " + advice, false);
  outside.deed = told;
  outside.advice = advice;
  outside.is_write = is_write;
  if (argument != nullptr) outside.buffer = argument->target.buffer;
  return outside;
}

}  // namespace clyoke::exec
