#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "exec/execute.h"
#include "exec/prepare/window.h"
#include "exec/stream/results.h"

namespace clyoke::analyze {

/// The part of a job's work that a trial does: the first chunks, or the first steps.
struct Sample {
  std::vector<exec::Chunk> chunks;
  /// The records in those chunks, or the most steps to run.
  std::uint64_t size = 0;
  /// The input has no more records.
  bool is_whole = false;
};

enum class Pipes : std::uint8_t { allowed, refused };

/// A job with its tables read and its input open. Of a sweep it is the first member.
class Workload {
 public:
  Workload(std::shared_ptr<const job::Spec> spec, RunOptions options, exec::Resources& resources,
           const std::shared_ptr<Interrupt>& interrupt, Pipes pipes = Pipes::allowed);

  /// The same job, opened again with other options.
  std::unique_ptr<Workload> with(RunOptions options) const;
  bool reads_pipe() const;

  std::shared_ptr<const job::Plan> shared_plan() const { return plan_; }
  const job::Plan& plan() const { return *plan_; }
  const job::Buffer& buffer(std::size_t index) const { return plan_->buffers[index]; }
  const io::ReadContext& context() const { return context_; }
  bool is_stream() const { return source_ != nullptr; }

  /// These are for a stream job.
  double units_per_record() const { return source_->units_per_record(); }
  const std::vector<exec::Result>& results() const { return results_; }
  bool streams_bytes() const;
  /// The average size of a record of the first input.
  double record_bytes() const;

  /// The first `size` records at most, in chunks of `chunk_sizes` with the last repeated, or `size`
  /// steps. Waits for a pipe to bring that many.
  Sample sample(std::uint64_t size, const std::vector<std::uint64_t>& chunk_sizes);

  /// Cuts only at multiples of `factor` too, so that kernels with groups of that size suit the cut.
  void coarsen_cut(std::uint64_t factor);

  /// Calls `work`. If a read leaves its chunk, the input becomes one chunk, as it would in a run,
  /// and `work` is called again.
  template <class Work>
  auto going_whole_on_escape(const Work& work) {
    try {
      return work();
    } catch (const exec::AccessFault& fault) {
      if (!fault.is_escape) throw;
      make_whole(fault.reason);
    }
    return work();
  }

 private:
  void make_whole(const std::string& reason);
  std::uint64_t wait_for_cut(std::uint64_t begin, std::uint64_t records);

  exec::Resources& resources_;
  std::shared_ptr<Interrupt> interrupt_;
  exec::CallerMemory memory_;
  io::ReadContext context_;
  std::shared_ptr<job::Plan> plan_;
  std::shared_ptr<exec::Source> source_;
  std::vector<exec::Result> results_;
};

}  // namespace clyoke::analyze
