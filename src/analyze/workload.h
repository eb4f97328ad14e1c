#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "run/caller_memory.h"
#include "run/resources.h"
#include "run/stream/results.h"

namespace clyoke::analyze {

/// The part of a job's work that a trial does: the first chunks, or the first steps.
struct Sample {
  std::vector<run::Chunk> chunks;
  /// The records in those chunks, or the most steps to run.
  std::uint64_t size = 0;
  /// The input has no more records.
  bool is_whole = false;
};

enum class Pipes : std::uint8_t { allowed, refused };

/// A job with its tables read and its input open. Of a sweep it is the first member.
class Workload {
 public:
  Workload(std::shared_ptr<const job::Spec> spec, RunOptions options, run::Resources& resources,
           const std::shared_ptr<io::Interrupt>& interrupt, Pipes pipes = Pipes::allowed);

  std::shared_ptr<const run::LoadedJob> shared_job() const { return job_; }
  const run::LoadedJob& job() const { return *job_; }
  const job::Buffer& buffer(std::size_t index) const { return job_->instance.buffers[index]; }
  const io::ReadContext& context() const { return context_; }
  bool is_stream() const { return source_.source != nullptr; }

  /// These are for a stream job.
  const run::OpenedSource& source() const { return source_; }
  const run::StreamResults& results() const { return results_; }
  bool streams_bytes() const;
  /// The average size of a record of the first input.
  double record_bytes() const;

  /// The first `size` records at most, in chunks of `chunk_sizes` with the last repeated, or `size`
  /// steps. Waits for a pipe to bring that many.
  Sample sample(std::uint64_t size, const std::vector<std::uint64_t>& chunk_sizes);

 private:
  std::uint64_t wait_for_cut(std::uint64_t begin, std::uint64_t records);

  run::CallerMemory memory_;
  io::ReadContext context_;
  std::shared_ptr<run::LoadedJob> job_;
  run::OpenedSource source_;
  run::StreamResults results_;
};

}  // namespace clyoke::analyze
