#pragma once

#include <mutex>

#include "exec/device_session.h"
#include "exec/iterate/member_files.h"
#include "exec/peers.h"

namespace clyoke::exec {

/// Runs and saves a member that another process has dispatched, with no rival.
class LoneMember {
 public:
  /// Blocks, and reports through the functions of `dispatched`.
  void run(const Members& members, const RemoteMember& dispatched,
           std::shared_ptr<DeviceSession> session, Monitor& monitor,
           const io::ReadContext& context);
  /// Lets go of its files for good, so that whoever gets the member next finds them free. Any
  /// thread may call it, since a driver may hold the one that runs.
  void abandon();

 private:
  /// Throws once it is abandoned.
  std::unique_lock<std::mutex> lock_files();

  std::mutex mutex_;
  std::optional<MemberFiles> files_;
  bool is_abandoned_ = false;
};

}  // namespace clyoke::exec
