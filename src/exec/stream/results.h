#pragma once

#include <optional>
#include <vector>

#include "exec/output/destinations.h"
#include "exec/stream/source.h"
#include "job/plan.h"

namespace clyoke::exec {

/// Where the optional columns stand among the results. Only lines have a file and a text.
struct OriginColumns {
  std::size_t line = 0;
  std::optional<std::size_t> file;
  std::optional<std::size_t> text;
};

/// All that a stream job can write, and which result is what.
struct StreamResults {
  struct Output {
    std::size_t buffer;
    std::size_t result;
  };
  struct TotalColumns {
    std::size_t buffer;
    std::size_t values;
    std::size_t result;
    /// The optional column that numbers its rows.
    std::size_t index = 0;
    /// For a total with winners.
    std::optional<std::size_t> at;
    std::optional<OriginColumns> origin;
  };

  std::vector<Result> all;
  std::vector<Output> outputs;
  std::vector<TotalColumns> totals;
  OriginColumns origin;
};

/// Also sets each output's X_width in the job's scope.
StreamResults describe_results(job::Plan& plan, const OpenedSource& source);

}  // namespace clyoke::exec
