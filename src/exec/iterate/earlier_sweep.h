#pragma once

#include <filesystem>
#include <vector>

#include "exec/iterate/members.h"

namespace clyoke::exec {

/// What an earlier sweep, finished or stopped, has left in a sweep's folder. The two must never
/// mix, and nothing may be deleted that is not replaced. So a sweep refuses a folder with results
/// that it would not replace, and sets the others aside until their successors are complete.
class EarlierSweep {
 public:
  /// Throws ErrorKind::arguments. If it `is_resumed`, the members' folders are this sweep's own.
  EarlierSweep(const Members& members, const RunOptions& options, bool is_resumed);

  /// Call it before a member writes anything.
  void set_aside();

 private:
  std::vector<std::filesystem::path> replaced_;
};

}  // namespace clyoke::exec
