#pragma once

#include <future>
#include <map>
#include <mutex>

#include "mpi/link.h"
#include "mpi/wire.h"

namespace clyoke::mpi {

/// Rank 0's stand-in for one device of another rank. Each task goes out with a number, its ticket,
/// which the replies repeat.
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

  RemoteDevice(Link& link, Address address, std::shared_ptr<ThreadPool> pool)
      : link_(link), address_(std::move(address)), pool_(std::move(pool)) {}

  /// The terms of a sweep are just its monitor.
  void begin(exec::StreamTerms terms);
  /// Blocks. Throws if it cannot run the job.
  void await_ready() const { ready_.get(); }
  exec::Capacity capacity(double units_per_record) const override;
  void start(exec::ChunkTask task) override;

  void start_member(const exec::MemberTask& task);
  /// Its rank is taken for frozen. Each member that it has, or gets from now on, fails, once
  /// `release` has been called with its number.
  void revoke(const Error& why, const std::function<void(std::size_t)>& release);

  /// Blocks. The `identity` is the text of the run's.
  std::shared_ptr<exec::split::Slab> open_slab(const std::string& identity, const SlabTerms& terms);

  /// Takes a message about this device.
  void receive(Message message);

 private:
  class RemoteSlab;

  void send_chunk(const exec::ChunkTask& task);
  exec::Chunk load(const exec::ChunkTask& task) const;
  /// Sends the values under a new ticket, and has `on_reply` called for each reply that bears it.
  std::uint64_t request(Kind kind, std::function<void(Message&)> on_reply, const auto&... values) {
    std::unique_lock lock(mutex_);
    const std::uint64_t ticket = next_ticket_++;
    on_replies_[ticket] = std::move(on_reply);
    lock.unlock();
    link_.send(address_.rank, Message(kind, address_.own_index, ticket, values...));
    return ticket;
  }

  Link& link_;
  const Address address_;
  const std::shared_ptr<ThreadPool> pool_;
  std::promise<Capacities> readiness_;
  const std::shared_future<Capacities> ready_ = readiness_.get_future();

  std::mutex mutex_;
  exec::StreamTerms terms_;
  std::uint64_t next_ticket_ = 0;
  std::map<std::uint64_t, std::function<void(Message&)>> on_replies_;
  /// Those that it has, by their numbers.
  std::map<std::size_t, exec::MemberTask> members_;
  std::optional<Error> revocation_;
};

}  // namespace clyoke::mpi
