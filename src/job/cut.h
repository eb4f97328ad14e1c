#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace clyoke::job {

/// How a stream's chunks come to give the result of one launch over the whole input.
enum class Cutting : std::uint8_t {
  /// The job is written for chunks, and sees each as an input of its own.
  for_chunks,
  /// The kernels cannot tell a chunk from a whole input, so they too get ids from 0 in each.
  rebased,
  /// The kernels are rewritten to see the ids and lengths of the whole input.
  shifted,
  /// The input is one chunk.
  whole,
};

/// Which rows of an input or output go with the stream's records from `a` up to `b`: those from
/// `a * rows / records` up to `b * rows / records`. The last chunk of an output has all the rest.
struct BufferCut {
  std::uint64_t rows = 1;
  std::uint64_t records = 1;
  /// The further rows that are read, as far as the buffer has them. Nothing stands in for others.
  std::uint64_t before = 0;
  std::uint64_t after = 0;

  bool operator==(const BufferCut&) const = default;
};

/// What the footprints, or the job file, say of how a stream may be cut. All devices share it.
struct Cut {
  Cutting how = Cutting::for_chunks;
  /// Every chunk but the last has a multiple of this many records.
  std::uint64_t multiple = 1;
  std::uint64_t most_records = UINT64_MAX;
  /// Until the input has ended, this many records must be known to follow a chunk.
  std::uint64_t lookahead = 0;
  /// By the buffer's index. Empty if every input and output has just a row for each record. Outputs
  /// that are written as the run goes have the same ratio.
  std::vector<BufferCut> buffers;
  /// Inputs of different lengths are an error.
  bool has_inputs_in_step = true;
  /// The length that it holds for, if it does not hold for all.
  std::optional<std::uint64_t> records;

  /// A job that is written for chunks names `first`.
  bool needs_first = false;
  /// Some read of an input may leave its chunk, and the run must then go on whole.
  bool may_escape = false;
  /// That is so for its rows, and not just for the text of its lines.
  bool has_strays = false;
  /// The kernels use where a line starts as a value, so spans must count from the input's start.
  bool has_whole_spans = false;
  /// If set, the kernels cannot tell where the input begins, provided that this many records come
  /// before the chunk. That keeps their ids small at any length.
  std::optional<std::uint64_t> margin;
  /// Otherwise, the most records that their types can count.
  std::uint64_t most_countable = UINT64_MAX;

  /// "file:line: cause", for being whole or else for `most_countable`.
  std::string reason;

  bool operator==(const Cut&) const = default;
};

/// How one kernel's range is cut. Work-items from `a * ids / records - lag` on go with the records
/// from `a` on.
struct KernelCut {
  unsigned dimension = 0;
  std::uint64_t ids = 1;
  std::uint64_t records = 1;
  std::int64_t lag = 0;
  /// The range in that dimension grows with the input.
  bool follows_length = true;
  /// Set if it is the same on all devices, as it must be where it can change the result.
  std::optional<std::array<std::size_t, 3>> group;
  /// The whole range is rounded up to groups in that dimension.
  bool is_padded = false;
  /// Work-items that go with no record do nothing, so the last range may be cut or rounded.
  bool is_idle_past_end = false;
  /// The size of the range can change the result, so only a slice of it may be rounded.
  bool sees_size = false;
};

}  // namespace clyoke::job
