#pragma once

#include <vector>

#include "analyze/answers.h"
#include "analyze/workload.h"
#include "exec/iterate/stepper.h"
#include "exec/reduce/total.h"

namespace clyoke::analyze {

/// Joins the chunks of a stream into answers, as a run would commit them.
class Gatherer {
 public:
  explicit Gatherer(const Workload& workload);

  /// Takes the next chunk. Throws ErrorKind::result where a run would.
  void add(const exec::Chunk& chunk);
  Answers finish() &&;

 private:
  const Workload& workload_;
  std::vector<std::unique_ptr<exec::Reducer>> reducers_;
  /// Indexed like the results.
  Answers answers_;
  std::uint64_t records_ = 0;
};

/// The answers that the saved buffers of a resident job make.
Answers saved_answers(const exec::DeviceJob& job, const exec::HostCopies& copies);

}  // namespace clyoke::analyze
