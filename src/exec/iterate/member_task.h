#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "exec/device_session.h"
#include "exec/iterate/member_files.h"

namespace clyoke::exec {

namespace split {
class Splitter;
}

/// The most members that one device runs side by side.
inline constexpr unsigned most_members_at_once = 16;

/// One attempt at one member, as a device of this process or of another gets it. Its functions are
/// called from another thread, perhaps after the run has ended.
struct MemberTask {
  std::size_t member = 0;
  /// Gets how many such members the device could run side by side. Nothing is written before it
  /// returns, and if it throws, the task ends.
  std::function<void(unsigned)> on_ready;
  /// Gets the new steps and the part of the member that is done. It returns whether to go on.
  std::function<bool(std::uint64_t, double)> on_steps;
  /// Gets nothing if it gave up, or a rival saved the member.
  std::function<void(std::optional<MemberOutcome>)> on_end;
  std::function<void(std::exception_ptr)> on_error;
  /// Set in a single run that may be divided among devices.
  std::shared_ptr<split::Splitter> splitter;
};

/// A failure of a member's files, which another device would not mend.
struct MemberFileError : Error {
  explicit MemberFileError(const Error& cause) : Error(cause) {}
};

/// Runs the tasks at one member in this process. Rivals share its files, and the first to end saves
/// them. Any thread may call any member function.
class MemberRunner {
 public:
  MemberRunner(std::shared_ptr<const Members> members, Monitor& monitor, io::ReadContext context)
      : members_(std::move(members)), monitor_(monitor), context_(std::move(context)) {}

  /// Blocks, from reading the member's files to saving it, and perhaps for ever in a driver.
  void run(const MemberTask& task, const std::shared_ptr<DeviceSession>& session);
  /// Lets go of the files and the monitor for good, so that the tasks give up.
  void close();

 private:
  std::optional<MemberOutcome> step_and_save(const MemberTask& task,
                                             const std::shared_ptr<DeviceSession>& session);
  /// Opens the files if need be, and calls `use`. Returns false once they are closed.
  bool with_files(const MemberShape& shape, const std::function<void(MemberFiles&)>& use);

  std::shared_ptr<const Members> members_;
  Monitor& monitor_;
  io::ReadContext context_;
  std::mutex mutex_;
  std::optional<MemberFiles> files_;
  bool is_closed_ = false;
};

}  // namespace clyoke::exec
