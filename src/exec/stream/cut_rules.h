#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "job/plan.h"

// What a plan's `Cut` means for the sizes of chunks and for the rows of each buffer.
namespace clyoke::exec {

inline bool is_whole(const job::Plan& plan) {
  return plan.cut.how == job::Cutting::whole;
}

/// It has rows in the results of each chunk.
inline bool is_output(const job::Buffer& buffer) {
  return buffer.role() == job::Role::output || buffer.spec->is_updated;
}

job::BufferCut cut_of(const job::Cut& cut, std::size_t buffer);
/// The rows that go with so many records, rounded down or up.
std::uint64_t rows_within(const job::BufferCut& cut, std::uint64_t records);
std::uint64_t rows_covering(const job::BufferCut& cut, std::uint64_t records);

/// The nearest size to `records` that the cut allows, of those that are a multiple of `step` too.
std::uint64_t allowed_size(const job::Cut& cut, std::uint64_t records, std::uint64_t step = 1);
/// The size to try next for a chunk of `records` that is too large, or nothing.
std::optional<std::uint64_t> shorter_size(const job::Cut& cut, std::uint64_t records);

/// Whether every output has just a row for each record.
bool has_row_for_each_record(const job::Plan& plan);
/// How many records must be known to follow a chunk until the input has ended.
std::uint64_t lookahead_of(const job::Plan& plan);

/// The bytes of a row of an input or output on a device.
std::uint64_t row_bytes(const job::Buffer& buffer, const job::Scope& scope);

}  // namespace clyoke::exec
