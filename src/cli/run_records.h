#pragma once

#include <optional>
#include <vector>

#include "cli/flags.h"
#include "clyoke/document.h"
#include "clyoke/report.h"
#include "clyoke/run_options.h"

namespace clyoke::cli {

/// The files that `--report` and `--trace` ask for.
class RunRecords {
 public:
  /// Opens them, so that a bad name is found before the run, and asks `options` for a timeline.
  RunRecords(const Flags& flags, RunOptions& options);

  void save(const Report& report);

 private:
  std::optional<Document> report_;
  std::optional<Document> trace_;
};

}  // namespace clyoke::cli
