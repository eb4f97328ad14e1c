#include "exec/split/orders.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

namespace clyoke::exec::split {

void Orders::give(std::size_t slab, Order order, Tickets& tickets) const {
  const auto answer = std::make_shared<std::promise<Answer>>();
  tickets.push_back({slab, answer->get_future()});
  hands_[slab].slab->submit(std::move(order), [answer](double busy_s, std::exception_ptr failure) {
    if (failure) return answer->set_exception(std::move(failure));
    answer->set_value({busy_s, device::Clock::now()});
  });
}

void Orders::move(std::size_t slab, Order order, std::vector<Transfer> Order::* way,
                  const Transfer& transfer, Tickets& tickets) const {
  constexpr std::size_t piece = std::size_t{64} << 20;
  for (std::size_t done = 0; done < transfer.bytes.size; done += piece) {
    order.*way = {{transfer.part, transfer.offset + done,
                   transfer.bytes.part(done, std::min(piece, transfer.bytes.size - done))}};
    give(slab, order, tickets);
  }
}

double Orders::patience() const {
  // An answer may stand behind two batches.
  if (timeout_ && is_warm_) return 3 * *timeout_;
  return (is_warm_ ? 10 : 60) + 20 * longest_wait_s_;
}

void Orders::await(const Tickets& tickets) {
  // Ticks are counted rather than the time, which runs on while this process is stopped.
  constexpr std::chrono::milliseconds tick(20);
  const auto is_late = [](const Ticket& ticket, std::chrono::milliseconds wait) {
    return ticket.answer.wait_for(wait) != std::future_status::ready;
  };
  for (const Ticket& ticket : tickets) {
    const std::size_t device = hands_[ticket.slab].device;
    const auto is_done_elsewhere = [&](const Ticket& other) {
      return other.slab != ticket.slab && !is_late(other, {});
    };
    double waited = 0;
    while (is_late(ticket, tick)) {
      crew_.monitor().interrupt()->throw_if_raised();
      waited += std::chrono::duration<double>(tick).count();
      if (crew_.is_out(device) || (waited > patience() && dispensable_[ticket.slab] &&
                                   std::ranges::any_of(tickets, is_done_elsewhere))) {
        throw SlabLost(device, {ErrorKind::device, fmt::format("no answer for {:.0f} s", waited)});
      }
    }
    if (is_warm_) longest_wait_s_ = std::max(longest_wait_s_, waited);
    try {
      ticket.answer.get();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::device) throw;
      throw SlabLost(device, error, is_a<device::MemoryRefused>(std::current_exception()));
    }
  }
}

}  // namespace clyoke::exec::split
