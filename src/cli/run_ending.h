#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cli/flags.h"
#include "clyoke/document.h"
#include "clyoke/engine.h"

// How `run` and the lines of `batch` end, and what is told and written of it.
namespace clyoke::cli {

/// The number of a run's line, if it is in a batch.
using BatchLine = std::optional<std::uint64_t>;

/// Cancels the runs, and lets them remove their partial files unless they are stuck.
void stop_runs(const std::vector<Run>& runs);
/// Says how a stopped run can go on, if it can.
void advise_resuming(const Run& run, BatchLine line = {});

/// Waits for the run, and prints its warnings. An error that may pass says how to go on.
Report report_of(const Run& run, BatchLine line = {});

/// Prints "clyoke: ", the line's number if there is one, and `message`.
void tell_of_run(BatchLine line, const std::string& message);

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
