#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "exec/resources.h"
#include "mpi/remote_device.h"

namespace clyoke::mpi {

/// Rank 0's view of the other ranks.
class Cluster : public exec::Peers {
 public:
  explicit Cluster(Link& link);

  /// Waits for every rank's devices, and adds them to those of `resources` if they are `wanted`.
  void enlist(exec::Resources& resources, bool wanted);
  /// Throws the first error that a rank has given up with.
  void check() const;
  /// Ends the other ranks, by force if they do not answer.
  void dismiss(int status);

  void begin_stream(exec::StreamTerms terms) override;
  void begin_sweep(const exec::Members& members, std::shared_ptr<exec::Monitor> monitor) override;
  std::shared_ptr<exec::Worker> await_worker(std::size_t device) override;
  void start_member(std::size_t device, exec::MemberTask task) override;

 private:
  struct Rank {
    std::string host;
    std::vector<device::Info> offered;
    std::vector<std::shared_ptr<RemoteDevice>> devices;
  };

  void receive(int sender, Message message);
  std::string origin_of(int rank) const;
  /// Waits until every other rank has sent a message of that kind.
  void await_all(Kind kind, const std::function<void()>& throw_if_stopped);
  void agree_on(const Message& terms, const Interrupt& interrupt);

  Link& link_;
  std::vector<int> others_;
  /// By their number in the run.
  std::map<std::size_t, std::shared_ptr<RemoteDevice>> devices_;

  mutable std::mutex mutex_;
  std::condition_variable heard_;
  std::vector<Rank> ranks_;
  std::map<Kind, std::size_t> counts_;
  std::optional<Error> failure_;
};

}  // namespace clyoke::mpi
