#pragma once

#include <map>
#include <vector>

#include "analyze/answers.h"
#include "analyze/workload.h"
#include "exec/reduce/total.h"

namespace clyoke::analyze {

/// Blocks of device memory as they came back.
using Downloads = std::map<job::BufferPart, std::vector<std::byte>>;

/// Joins the chunks of a stream into answers, as a run would commit them.
class Gatherer {
 public:
  explicit Gatherer(const Workload& workload);

  /// Takes the next chunk. Throws ErrorKind::result where a run would.
  void add(Downloads chunk, std::uint64_t count);
  Answers finish() &&;

 private:
  void add_lines(Answer& answer, const Downloads& chunk) const;

  const Workload& workload_;
  Answers outputs_;
  std::vector<exec::Total> totals_;
  std::uint64_t records_ = 0;
};

/// The answer that a saved buffer of a resident job makes.
Answer saved_answer(const Workload& workload, std::size_t buffer, const Shape& shape,
                    std::vector<std::byte> bytes);

}  // namespace clyoke::analyze
