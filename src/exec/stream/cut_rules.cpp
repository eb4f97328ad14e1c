#include "exec/stream/cut_rules.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "job/shapes.h"

namespace clyoke::exec {

job::BufferCut cut_of(const job::Cut& cut, std::size_t buffer) {
  const bool is_given = buffer < cut.buffers.size() && cut.how != job::Cutting::whole;
  return is_given ? cut.buffers[buffer] : job::BufferCut{};
}

std::uint64_t rows_within(const job::BufferCut& cut, std::uint64_t records) {
  return records / cut.records * cut.rows + records % cut.records * cut.rows / cut.records;
}

std::uint64_t rows_covering(const job::BufferCut& cut, std::uint64_t records) {
  return rows_within(cut, records) + (records % cut.records * cut.rows % cut.records != 0 ? 1 : 0);
}

std::uint64_t allowed_size(const job::Cut& cut, std::uint64_t records, std::uint64_t step) {
  step = std::lcm(step, cut.multiple);
  return std::max<std::uint64_t>(std::min(records, cut.most_records) / step, 1) * step;
}

std::optional<std::uint64_t> shorter_size(const job::Cut& cut, std::uint64_t records) {
  if (cut.how == job::Cutting::whole || records <= cut.multiple) return std::nullopt;
  return allowed_size(cut, std::bit_floor(records - 1));
}

bool has_row_for_each_record(const job::Plan& plan) {
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    const job::Buffer& buffer = plan.buffers[index];
    const job::BufferCut cut = cut_of(plan.cut, index);
    if (is_output(buffer) && (buffer.spec->length || cut.rows != cut.records)) return false;
  }
  return true;
}

std::uint64_t lookahead_of(const job::Plan& plan) {
  // The last chunk has all the remaining rows, so it must know that it is the last.
  return std::max<std::uint64_t>(plan.cut.lookahead, has_row_for_each_record(plan) ? 0 : 1);
}

std::uint64_t row_bytes(const job::Buffer& buffer, const job::Scope& scope) {
  if (buffer.content == job::Content::lines) return sizeof(LineSpan);
  return job::checked_product(job::named_size(scope, buffer.name() + "_width"), buffer.element_size,
                              buffer);
}

}  // namespace clyoke::exec
