#pragma once

#include <cstddef>
#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "exec/split/crew.h"

namespace clyoke::exec::split {

/// A slab's device has failed or frozen.
struct SlabLost : Error {
  SlabLost(std::size_t lost, const Error& why, bool lacked_memory = false)
      : Error(why), device(lost), was_refused_memory(lacked_memory) {}

  std::size_t device;
  bool was_refused_memory;
};

/// Gives orders to the slabs, and waits for their answers with a watchdog.
class Orders {
 public:
  struct Answer {
    double busy_s = 0;
    device::Clock::time_point came;
  };
  struct Ticket {
    std::size_t slab = 0;
    std::shared_future<Answer> answer;
  };
  using Tickets = std::vector<Ticket>;

  /// A slab that is not `dispensable` is waited for however long it takes.
  Orders(const Crew& crew, std::vector<Hand> hands, std::vector<bool> dispensable,
         std::optional<double> timeout)
      : crew_(crew),
        hands_(std::move(hands)),
        dispensable_(std::move(dispensable)),
        timeout_(timeout) {}

  Slab& slab(std::size_t index) const { return *hands_[index].slab; }
  void give(std::size_t slab, Order order, Tickets& tickets) const;
  /// Gives the order once for each piece of the bytes, since a message cannot have any size.
  void move(std::size_t slab, Order order, std::vector<Transfer> Order::* way,
            const Transfer& transfer, Tickets& tickets) const;
  /// Throws SlabLost, or an error that is the job's own.
  void await(const Tickets& tickets);
  /// The slabs have run their kernels once, so no driver is compiling any more.
  void note_warm() { is_warm_ = true; }

 private:
  double patience() const;

  const Crew& crew_;
  std::vector<Hand> hands_;
  std::vector<bool> dispensable_;
  std::optional<double> timeout_;
  bool is_warm_ = false;
  double longest_wait_s_ = 0;
};

}  // namespace clyoke::exec::split
