#include "mpi/remote_device.h"

#include <algorithm>
#include <cmath>

namespace clyoke::mpi {

RemoteDevice::RemoteDevice(Link& link, Address address, std::shared_ptr<ThreadPool> pool)
    : link_(link), address_(std::move(address)), pool_(std::move(pool)) {}

void RemoteDevice::begin_stream(exec::StreamTerms terms) {
  const std::scoped_lock lock(mutex_);
  terms_ = std::move(terms);
}

exec::Capacity RemoteDevice::capacity(double units_per_record) const {
  const Capacities& ladder = ready_.get();
  const auto rung =
      static_cast<std::size_t>(std::lround(std::log2(std::max(units_per_record, 1.0))));
  return ladder[std::min(rung, ladder.size() - 1)];
}

void RemoteDevice::start(exec::Attempt attempt) {
  const auto sending = [self = shared_from_this(), attempt = std::move(attempt)] {
    try {
      self->send_chunk(attempt);
    } catch (...) {
      attempt.on_error(std::current_exception());
    }
  };
  if (!terms_.is_sent) return sending();
  pool_->post(sending);
}

void RemoteDevice::send_chunk(const exec::Attempt& attempt) {
  std::optional<exec::Chunk> loaded;
  if (terms_.is_sent) loaded = load(attempt);
  if (loaded && loaded->size.count == 0) return attempt.on_result(std::move(*loaded));

  std::unique_lock lock(mutex_);
  const std::uint64_t ticket = next_ticket_++;
  attempts_[ticket] = attempt;
  lock.unlock();
  Message message(Kind::chunk);
  message.put(address_.own_index).put(ticket).put(attempt.range).put(attempt.is_exact);
  if (loaded) put_chunk(message, *loaded);
  link_.send(address_.rank, std::move(message));
}

exec::Chunk RemoteDevice::load(const exec::Attempt& attempt) const {
  const double units = terms_.source->units_per_record();
  const double most_records = 2 * static_cast<double>(capacity(units).largest) / units;
  const exec::LoadRequest request{
      [](std::size_t size) {
        const auto block = std::make_shared<std::vector<std::byte>>(std::max<std::size_t>(size, 1));
        return device::HostMemory(block, block->data());
      },
      [&](const exec::ChunkSize& size) {
        return attempt.is_exact || static_cast<double>(size.count) <= most_records;
      }};
  return terms_.source->load(attempt.range, request);
}

void RemoteDevice::start_member(exec::RemoteMember member, std::shared_ptr<exec::Monitor> monitor) {
  const std::scoped_lock lock(mutex_);
  terms_.monitor = std::move(monitor);
  link_.send(address_.rank,
             Message(Kind::member).put(address_.own_index).put(next_ticket_).put(member.member));
  members_[next_ticket_++] = std::move(member);
}

void RemoteDevice::receive(Message message) {
  const std::scoped_lock lock(mutex_);
  take_activity(message, *terms_.monitor, address_.index);
  if (message.kind() == Kind::device_ready) return readiness_.set_value(message.take<Capacities>());
  // With no origin, since a fault that all devices find in the job is reported once.
  if (message.kind() == Kind::device_refused)
    return readiness_.set_exception(take_error(message, ""));
  const auto ticket = message.take<std::uint64_t>();
  if (attempts_.contains(ticket)) receive_for_chunk(message, ticket);
  if (members_.contains(ticket)) receive_for_member(message, ticket);
}

void RemoteDevice::receive_for_chunk(Message& message, std::uint64_t ticket) {
  if (message.kind() == Kind::chunk_started) {
    return attempts_.at(ticket).on_start(message.take<std::uint64_t>());
  }
  const exec::Attempt attempt = std::move(attempts_.extract(ticket).mapped());
  if (message.kind() == Kind::chunk_done) return attempt.on_result(take_chunk(message));
  attempt.on_error(take_error(message, address_.origin));
}

void RemoteDevice::receive_for_member(Message& message, std::uint64_t ticket) {
  const exec::RemoteMember& running = members_.at(ticket);
  if (message.kind() == Kind::member_ready) return running.on_ready(message.take<unsigned>());
  if (message.kind() == Kind::member_stepped) {
    const auto steps = message.take<std::uint64_t>();
    return running.on_steps(steps, message.take<double>());
  }
  const exec::RemoteMember ended = std::move(members_.extract(ticket).mapped());
  if (message.kind() == Kind::member_done) return ended.on_end(take_outcome(message));
  ended.on_error(take_error(message, address_.origin));
}

}  // namespace clyoke::mpi
