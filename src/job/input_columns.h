#pragma once

#include <string>
#include <vector>

#include "job/plan.h"
#include "job/syntax.h"

// What a run's options say about the columns of its input.
namespace clyoke::job {

/// Throws ErrorKind::arguments unless each `--use` names a buffer that can take it.
void check_uses(const Plan& plan);

bool is_used(const RunOptions& options, const std::string& buffer);

/// Those that `--use` gives it, or else the job file. Empty if neither does.
std::vector<std::string> chosen_columns(const Plan& plan, const Buffer& buffer);

/// Whether the name of a file or the options suggest that it is a table.
bool may_hold_columns(const std::string& file, const RunOptions& options);

/// The names in the options that can only mean columns of the input, without their prefix.
struct PassedNames {
  /// From `--columns` and `-o`, where "*" is all.
  std::vector<std::string> written;
  /// Those, and the ones in `--where` and `--by`.
  std::vector<std::string> all;
  /// These mean a table's columns if it has them, and else built-in ones.
  std::vector<std::string> built_in;
};
PassedNames passed_names(const Plan& plan);

}  // namespace clyoke::job
