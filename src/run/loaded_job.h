#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "clyoke/run_options.h"
#include "io/source/arrays.h"
#include "job/binding.h"

namespace clyoke::run {

/// A job with the user's values and its tables in memory: all that devices have in common.
struct LoadedJob {
  /// Reads the tables. One above `most_bytes`, which no device could hold, is refused unread.
  LoadedJob(job::Instance job, RunOptions run_options, std::uint64_t most_bytes,
            const io::ReadContext& context);
  LoadedJob(const LoadedJob&) = delete;
  LoadedJob& operator=(const LoadedJob&) = delete;

  /// How to read the files of `buffer` as numbers.
  io::ArrayRequest array_request(const job::Buffer& buffer) const;

  const job::Instance instance;
  const RunOptions options;
  /// The parameters, and the sizes that are the same for every device and chunk.
  job::Scope scope{&instance.parameters};
  std::map<job::BufferPart, std::vector<std::byte>> tables;
};

}  // namespace clyoke::run
