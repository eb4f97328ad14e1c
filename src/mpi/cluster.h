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
  /// Call it often. It takes the members of a sweep away from a rank that has gone silent.
  void watch_for_frozen_ranks();
  /// Ends the other ranks, by force if they do not answer.
  void dismiss(int status);

  void begin_stream(exec::StreamTerms terms) override;
  void begin_sweep(const exec::Members& members, std::shared_ptr<exec::Monitor> monitor) override;
  std::shared_ptr<exec::Worker> await_worker(std::size_t device) override;
  void start_member(std::size_t device, exec::MemberTask task) override;
  std::shared_ptr<exec::split::Slab> open_slab(std::size_t device, const exec::Members& members,
                                               const SlabTerms& terms,
                                               std::shared_ptr<exec::Monitor> monitor) override;

 private:
  struct Rank {
    std::string host;
    std::vector<device::Info> offered;
    std::vector<std::shared_ptr<RemoteDevice>> devices;
    double silence_s = 0;
    bool is_revoked = false;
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
  /// Set once a sweep has begun.
  std::optional<exec::Sweep> sweep_;
  double patience_s_ = 10;
  device::Clock::time_point last_watched_;
};

}  // namespace clyoke::mpi
