#include "exec/stream/layout.h"

#include <algorithm>
#include <optional>

#include "exec/reduce/total.h"
#include "exec/stream/cut_rules.h"
#include "job/cutting.h"
#include "job/cutting/lengths.h"
#include "job/shapes.h"

namespace clyoke::exec {
namespace {

bool is_input_of_lines(const job::Buffer& buffer) {
  return buffer.role() == job::Role::input && buffer.content == job::Content::lines;
}

Chunk typical_chunk(const DeviceJob& job, const ChunkSize& size) {
  const job::Plan& plan = job.plan();
  Chunk chunk{.size = size};
  chunk.texts.assign(plan.buffers.size(), {{0, size.text_bytes}, 0, size.longest});
  chunk.rows.resize(plan.buffers.size());
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    if (plan.buffers[index].role() != job::Role::input) continue;
    const job::Halo declared = job::halo_of(plan.buffers[index], job.scope());
    const job::BufferCut cut = cut_of(plan.cut, index);
    chunk.rows[index].size = std::max(declared.before, cut.before) +
                             rows_covering(cut, size.count) + std::max(declared.after, cut.after);
  }
  return chunk;
}

/// The rows of an output that a chunk owns.
Portion output_rows(const job::Plan& plan, std::size_t index, const Chunk& chunk) {
  const std::optional<std::uint64_t>& records = chunk.rows[plan.first_input()].in_all;
  const std::optional<std::uint64_t>& length = plan.buffers[index].spec->length;
  const std::optional<std::uint64_t> in_all = length ? length : records;
  if (has_row_for_each_record(plan)) return {chunk.first, chunk.size.count, in_all};

  const std::uint64_t next = chunk.first + chunk.size.count;
  const job::BufferCut cut = cut_of(plan.cut, index);
  const auto clipped = [&](std::uint64_t record) {
    return std::min(rows_within(cut, record), in_all.value_or(UINT64_MAX));
  };
  const std::uint64_t end = records == next ? *in_all : clipped(next);
  return {clipped(chunk.first), end - clipped(chunk.first), in_all};
}

/// Lays out the blocks of the inputs and outputs.
class StreamedBlocks {
 public:
  /// The kernels take record `origin` for the first.
  StreamedBlocks(const job::Plan& plan, const Chunk& chunk, std::uint64_t origin, Layout& layout)
      : plan_(plan), chunk_(chunk), origin_(origin), layout_(layout) {}

  void add_input(std::size_t index) {
    const job::Buffer& buffer = plan_.buffers[index];
    const Flow flow = buffer.spec->is_updated ? Flow::up_and_down : Flow::up;
    if (buffer.content != job::Content::lines) return add_rows({index}, flow, chunk_.rows[index]);
    const auto& [text, span_base, longest] = chunk_.texts[index];
    add({{index}, flow, text.size}, {span_base, text.size, text.in_all, text.first - span_base});
    add_rows({index, job::Part::spans}, flow, chunk_.rows[index]);
  }

  void add_output(std::size_t index) {
    const job::Buffer& buffer = plan_.buffers[index];
    const Portion rows = output_rows(plan_, index, chunk_);
    if (buffer.content != job::Content::lines) {
      return add_rows({index}, Flow::down, rows, fill_pattern(buffer, layout_.scope));
    }
    const std::uint64_t size =
        buffer.spec->capacity ? buffer.spec->capacity->size(layout_.scope) : first_input_bytes();
    layout_.scope.set(buffer.name() + "_bytes", size);
    add_rows({index, job::Part::spans}, Flow::down, rows, {std::byte{0}});
    layout_.blocks.push_back({{index}, Flow::down, size, fill_pattern(buffer, layout_.scope)});
  }

  /// Returns false unless it has a row for each record of an input that the kernels see whole.
  bool add_scratch(std::size_t index) {
    const auto row = plan_.cut.how == job::Cutting::shifted
                         ? job::row_bytes(plan_, {index}, layout_.scope)
                         : std::nullopt;
    if (!row) return false;
    const Portion rows{chunk_.first, chunk_.size.count, chunk_.rows[plan_.first_input()].in_all};
    add_rows({index}, Flow::stays, rows, *row, fill_pattern(plan_.buffers[index], layout_.scope));
    return true;
  }

 private:
  /// Without its halo.
  std::uint64_t first_input_bytes() const {
    const job::Buffer& input = plan_.buffers[plan_.first_input()];
    if (input.content == job::Content::lines) return chunk_.size.text_bytes;
    const bool has_text = std::ranges::any_of(plan_.buffers, is_input_of_lines);
    return std::max(chunk_.size.count * row_bytes(input, layout_.scope),
                    has_text ? chunk_.size.text_bytes : 0);
  }

  void add_rows(job::BufferPart part, Flow flow, const Portion& rows,
                std::vector<std::byte> fill = {}) {
    add_rows(part, flow, rows, row_bytes(plan_.buffers[part.buffer], layout_.scope),
             std::move(fill));
  }

  void add_rows(job::BufferPart part, Flow flow, const Portion& rows, std::uint64_t row,
                std::vector<std::byte> fill) {
    const job::Buffer& buffer = plan_.buffers[part.buffer];
    const auto bytes = [&](std::uint64_t count) {
      return job::checked_product(count, row, buffer);
    };
    // A buffer that has ended has no row at the origin.
    const std::uint64_t origin =
        std::min(rows_within(cut_of(plan_.cut, part.buffer), origin_), rows.first);
    Window window{bytes(rows.first - origin), bytes(rows.size), std::nullopt, bytes(origin)};
    if (rows.in_all) window.whole_size = bytes(*rows.in_all);
    add({part, flow, window.size, std::move(fill)}, window);
    layout_.blocks.back().offset = bytes(rows.first);
  }

  void add(Block block, const Window& window) {
    if (plan_.cut.how != job::Cutting::for_chunks) block.window = window;
    layout_.blocks.push_back(std::move(block));
  }

  const job::Plan& plan_;
  const Chunk& chunk_;
  std::uint64_t origin_;
  Layout& layout_;
};

void lay_out_shaped(const DeviceJob& job, StreamedBlocks& streamed, Layout& layout) {
  const job::Plan& plan = job.plan();
  job::name_known_shapes(plan, layout.scope);
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    const job::Buffer& buffer = plan.buffers[index];
    const job::BufferPart data{index, job::Part::data};
    const bool is_total = buffer.access == job::Access::reduction;
    if (!is_total && (buffer.role() != job::Role::scratch || !job.is_taken(data))) continue;
    if (job.persistent().contains(data) || (!is_total && streamed.add_scratch(index))) continue;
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

Layout::Layout(const DeviceJob& job, const Chunk& loaded, const job::Scope* parameters)
    : scope(&job.scope()) {
  const job::Plan& plan = job.plan();
  for (const job::ParameterSpec& parameter : plan.spec->parameters) {
    if (parameter.is_per_run && parameters != nullptr)
      scope.set(parameter.name, *parameters->find(parameter.name));
  }
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    if (!is_input_of_lines(plan.buffers[index])) continue;
    const ChunkText& text = loaded.texts[index];
    scope.set(plan.buffers[index].name() + "_bytes", text.span_base + text.bytes.size);
    scope.set(plan.buffers[index].name() + "_longest", text.longest);
  }
  const std::uint64_t origin =
      job::enter_chunk(plan, {loaded.first, loaded.size.count, loaded.following}, scope);
  StreamedBlocks streamed(plan, loaded, origin, *this);
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    if (plan.buffers[index].role() == job::Role::input) streamed.add_input(index);
  }
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    if (plan.buffers[index].role() == job::Role::output) streamed.add_output(index);
  }
  lay_out_shaped(job, streamed, *this);
}

Layout::Layout(const DeviceJob& job, const ChunkSize& size)
    : Layout(job, typical_chunk(job, size)) {}

std::uint64_t Layout::bytes(Flow flow) const {
  std::uint64_t total = 0;
  for (const Block& block : blocks) total += block.flow == flow ? block.size : 0;
  return total;
}

WindowMap Layout::windows() const {
  WindowMap all;
  for (const Block& block : blocks) all[block.part] = block.window;
  return all;
}

}  // namespace clyoke::exec
