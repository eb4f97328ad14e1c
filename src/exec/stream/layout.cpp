#include "exec/stream/layout.h"

#include <optional>

#include "exec/reduce/total.h"
#include "job/shapes.h"

namespace clyoke::exec {
namespace {

std::uint64_t record_bytes(const job::Buffer& buffer, const job::Scope& scope) {
  return job::checked_product(job::named_size(scope, buffer.name() + "_width"), buffer.element_size,
                              buffer);
}

/// Returns the size of the first input, without its halo.
std::uint64_t lay_out_inputs(const job::Plan& plan, const ChunkSize& size, Layout& layout) {
  std::optional<std::uint64_t> first_bytes;
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    const job::Buffer& buffer = plan.buffers[index];
    if (buffer.is_cut()) {
      layout.scope.set(buffer.name() + "_count", size.count);
    }
    if (buffer.role() != job::Role::input) continue;
    if (buffer.content == job::Content::lines) {
      layout.scope.set(buffer.name() + "_bytes", size.text_bytes);
      layout.scope.set(buffer.name() + "_longest", size.longest);
      layout.blocks.push_back({{index, job::Part::data}, Flow::up, size.text_bytes});
      layout.blocks.push_back({{index, job::Part::spans}, Flow::up, size.count * sizeof(LineSpan)});
      first_bytes = size.text_bytes;
    } else {
      const job::Halo halo = job::halo_of(buffer, layout.scope);
      const std::uint64_t record = record_bytes(buffer, layout.scope);
      layout.blocks.push_back(
          {{index, job::Part::data},
           Flow::up,
           job::checked_product(halo.before + size.count + halo.after, record, buffer)});
      if (!first_bytes) first_bytes = size.count * record;
    }
  }
  return first_bytes.value();
}

void lay_out_outputs(const job::Plan& plan, std::uint64_t count, std::uint64_t input_bytes,
                     Layout& layout) {
  const std::vector<std::byte> zero(1);
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    const job::Buffer& buffer = plan.buffers[index];
    if (buffer.role() != job::Role::output) continue;
    std::uint64_t size = 0;
    if (buffer.content == job::Content::lines) {
      size = buffer.spec->capacity ? buffer.spec->capacity->size(layout.scope) : input_bytes;
      layout.scope.set(buffer.name() + "_bytes", size);
      layout.blocks.push_back(
          {{index, job::Part::spans}, Flow::down, count * sizeof(LineSpan), zero});
    } else {
      size = job::checked_product(count, record_bytes(buffer, layout.scope), buffer);
    }
    layout.blocks.push_back(
        {{index, job::Part::data}, Flow::down, size, fill_pattern(buffer, layout.scope)});
  }
}

void lay_out_shaped(const DeviceJob& job, Layout& layout) {
  const job::Plan& plan = job.plan();
  job::name_known_shapes(plan, layout.scope);
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    const job::Buffer& buffer = plan.buffers[index];
    const job::BufferPart data{index, job::Part::data};
    const bool is_total = buffer.access == job::Access::reduction;
    if (!is_total && (buffer.role() != job::Role::scratch || !job.is_taken(data))) continue;
    if (job.persistent().contains(data)) continue;
    const std::uint64_t size = job::bytes_of(buffer, job::shape_of(buffer, layout.scope));
    if (!is_total) {
      layout.blocks.push_back({data, Flow::stays, size, fill_pattern(buffer, layout.scope)});
      continue;
    }
    layout.blocks.push_back({data, Flow::down, size, identity_of(buffer)});
    if (job::picks_a_record(*buffer.spec)) {
      layout.blocks.push_back({{index, job::Part::at},
                               Flow::down,
                               size / size_of(buffer.type.scalar) * sizeof(std::uint32_t),
                               {std::byte{0xff}}});
    }
  }
}

}  // namespace

Layout::Layout(const DeviceJob& job, std::uint64_t first, const ChunkSize& size)
    : scope(&job.scope()) {
  scope.set("count", size.count);
  const job::Plan& plan = job.plan();
  job::set_built_in(*plan.spec, scope, "first", first);
  lay_out_outputs(plan, size.count, lay_out_inputs(plan, size, *this), *this);
  lay_out_shaped(job, *this);
}

std::uint64_t Layout::bytes(Flow flow) const {
  std::uint64_t total = 0;
  for (const Block& block : blocks) total += block.flow == flow ? block.size : 0;
  return total;
}

WindowMap Layout::windows() const {
  WindowMap all;
  for (const Block& block : blocks) all[block.part] = Window::whole(block.size);
  return all;
}

}  // namespace clyoke::exec
