#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "clyoke/error.h"
#include "clyoke/run_options.h"
#include "io/array/arrays.h"
#include "job/binding.h"

namespace clyoke::exec {

/// What a block of device memory starts as.
struct HostBlock {
  std::shared_ptr<const void> owner;
  std::span<const std::byte> bytes;
  /// More than 1 if `bytes` is one value that fills the block.
  std::uint64_t repeats = 1;

  std::uint64_t size() const { return bytes.size() * repeats; }
};

/// A table or a state, as read from its file.
struct LoadedBuffer {
  std::map<job::Part, HostBlock> parts;
  /// In elements.
  Shape shape;
  /// Such as X_longest, by suffix.
  std::map<std::string, std::uint64_t> other_sizes;
  /// Parts that could not be read, which is an error only if a kernel takes them.
  std::map<job::Part, Error> unreadable;
};

/// A job with the user's values and its whole files in memory: all that devices have in common.
struct LoadedJob {
  /// A file above `most_bytes`, which no device could hold, is refused unread. What a `sibling`,
  /// the same job with other values, has read in the same way is shared with it.
  LoadedJob(job::Instance job, RunOptions run_options, std::uint64_t most_bytes,
            const io::ReadContext& context, const LoadedJob* sibling = nullptr);
  /// The same job and tables under other options.
  LoadedJob(const LoadedJob& job, RunOptions run_options);
  LoadedJob(const LoadedJob&) = delete;
  LoadedJob& operator=(const LoadedJob&) = delete;

  /// A copy that holds nothing of the caller's, and so may outlast the run.
  std::shared_ptr<const LoadedJob> for_devices() const;

  /// How to read the files of `buffer` as numbers.
  io::ArrayRequest array_request(const job::Buffer& buffer) const;

  const job::Instance instance;
  const RunOptions options;
  /// The parameters, and the sizes that are the same for every device and chunk.
  job::Scope scope{&instance.parameters};
  /// By the buffer's index.
  std::map<std::size_t, LoadedBuffer> loaded;
};

}  // namespace clyoke::exec
