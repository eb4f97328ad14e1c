#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "exec/device_session.h"
#include "exec/iterate/member_task.h"
#include "mpi/link.h"
#include "mpi/wire.h"

namespace clyoke::mpi {

/// One of this rank's devices at work for rank 0, where a RemoteDevice stands for it.
class LentDevice : public std::enable_shared_from_this<LentDevice> {
 public:
  LentDevice(Link& link, std::size_t index, const std::shared_ptr<exec::LazyDevice>& lazy,
             std::shared_ptr<ThreadPool> pool);

  /// Blocks while the job is built, and tells rank 0 how that went. With no `source`, the chunks
  /// will be sent.
  void prepare_stream(const job::Plan& plan, std::shared_ptr<exec::Source> source,
                      bool keeps_inputs);
  /// Tells rank 0 that it cannot run the job.
  void refuse(const std::exception_ptr& cause);
  void start_chunk(Message message, bool may_map);
  /// Blocks until the member has been saved.
  void run_member(Message message, std::shared_ptr<const exec::Members> members,
                  const io::ReadContext& context);

  /// Blocks while the job is built. `load` gives the run's one member.
  void open_slab(Message message,
                 const std::function<std::shared_ptr<const exec::Members>()>& load);
  void take_order(Message message);
  void close_slab(Message message);

  /// Fails all its work if it has not answered for that long.
  void enforce(double timeout);

 private:
  class ReceivedChunks;

  /// Sends a message about this device.
  void tell(Kind kind, const auto&... values);
  std::uint64_t take_ticket(Message& message, std::shared_ptr<exec::MemberRunner> member = nullptr);
  /// Sends the last message about a task. Rank 0 passes over any that follows.
  void end(Kind kind, std::uint64_t ticket, const auto&... results);
  void fail(std::uint64_t ticket, const std::exception_ptr& cause);

  Link& link_;
  const std::size_t index_;
  const std::shared_ptr<ThreadPool> pool_;
  const std::shared_ptr<exec::Monitor> monitor_;
  const std::shared_ptr<exec::DeviceSession> session_;

  std::mutex mutex_;
  std::shared_ptr<ReceivedChunks> received_;
  std::shared_ptr<exec::Worker> worker_;
  bool is_preparing_ = false;
  /// The tasks that rank 0 awaits, by their tickets. Null for any but a member.
  std::map<std::uint64_t, std::shared_ptr<exec::MemberRunner>> open_tickets_;
  /// By the tickets that opened them.
  std::map<std::uint64_t, std::shared_ptr<exec::split::Slab>> slabs_;
};

}  // namespace clyoke::mpi
