#pragma once

#include <future>
#include <map>
#include <mutex>

#include "mpi/link.h"
#include "mpi/wire.h"

namespace clyoke::mpi {

/// Rank 0's stand-in for one device of another rank.
class RemoteDevice : public exec::Worker, public std::enable_shared_from_this<RemoteDevice> {
 public:
  struct Address {
    int rank;
    /// Its number on that rank, and in the run.
    std::size_t own_index;
    std::size_t index;
    /// What that rank's errors begin with.
    std::string origin;
  };

  RemoteDevice(Link& link, Address address, std::shared_ptr<ThreadPool> pool);

  /// The terms of a sweep are just its monitor.
  void begin(exec::StreamTerms terms);
  /// Blocks. Throws if it cannot run the job.
  void await_ready() const { ready_.get(); }
  exec::Capacity capacity(double units_per_record) const override;
  void start(exec::ChunkTask task) override;

  void start_member(const exec::MemberTask& member);

  /// Takes a message about this device.
  void receive(Message message);

 private:
  void send_chunk(const exec::ChunkTask& task);
  exec::Chunk load(const exec::ChunkTask& task) const;
  /// Sends what `fill` puts in, with a new ticket, and has `on_reply` called for each reply that
  /// bears it.
  void request(Kind kind, const std::function<void(Message&)>& fill,
               std::function<void(Message&)> on_reply);

  Link& link_;
  const Address address_;
  const std::shared_ptr<ThreadPool> pool_;
  std::promise<Capacities> readiness_;
  const std::shared_future<Capacities> ready_ = readiness_.get_future();

  std::mutex mutex_;
  exec::StreamTerms terms_;
  std::uint64_t next_ticket_ = 0;
  std::map<std::uint64_t, std::function<void(Message&)>> on_replies_;
};

}  // namespace clyoke::mpi
