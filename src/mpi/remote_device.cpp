#include "mpi/remote_device.h"

#include <algorithm>
#include <cmath>

namespace clyoke::mpi {

void RemoteDevice::begin(exec::StreamTerms terms) {
  const std::scoped_lock lock(mutex_);
  terms_ = std::move(terms);
}

exec::Capacity RemoteDevice::capacity(double units_per_record) const {
  const Capacities& ladder = ready_.get();
  const auto rung =
      static_cast<std::size_t>(std::lround(std::log2(std::max(units_per_record, 1.0))));
  return ladder[std::min(rung, ladder.size() - 1)];
}

void RemoteDevice::start(exec::ChunkTask task) {
  const auto sending = [self = shared_from_this(), task = std::move(task)] {
    try {
      self->send_chunk(task);
    } catch (...) {
      task.on_error(std::current_exception());
    }
  };
  if (!terms_.is_sent) return sending();
  pool_->post(sending);
}

void RemoteDevice::send_chunk(const exec::ChunkTask& task) {
  const auto on_reply = [this, task](Message& reply) {
    if (reply.kind() == Kind::chunk_started) return task.on_start(reply.take<std::uint64_t>());
    if (reply.kind() == Kind::chunk_done) return task.on_result(reply.take<exec::Chunk>());
    task.on_error(reply.take<Failure>().exception(address_.origin));
  };
  if (!terms_.is_sent) return request(Kind::chunk, on_reply, task.range, task.is_exact, task.lines);
  exec::Chunk loaded = load(task);
  if (loaded.size.count == 0) return task.on_result(std::move(loaded));
  request(Kind::chunk, on_reply, task.range, task.is_exact, loaded);
}

exec::Chunk RemoteDevice::load(const exec::ChunkTask& task) const {
  const double units = terms_.source->units_per_record();
  const double most_records = 2 * static_cast<double>(capacity(units).largest) / units;
  const exec::LoadRequest wanted{
      [](std::size_t size) {
        const auto block = std::make_shared<std::vector<std::byte>>(std::max<std::size_t>(size, 1));
        return device::HostMemory(block, block->data());
      },
      [&](const exec::ChunkSize& size) {
        return task.is_exact || static_cast<double>(size.count) <= most_records;
      },
      false, task.lines};
  return terms_.source->load(task.range, wanted);
}

void RemoteDevice::start_member(const exec::MemberTask& task) {
  const auto on_reply = [this, task](Message& reply) {
    if (reply.kind() == Kind::member_ready) return task.on_ready(reply.take<unsigned>());
    if (reply.kind() == Kind::member_done) return task.on_end(reply.take<Outcome>());
    if (reply.kind() == Kind::work_failed)
      return task.on_error(reply.take<Failure>().exception(address_.origin));
    const auto steps = reply.take<std::uint64_t>();
    task.on_steps(steps, reply.take<double>());
  };
  request(Kind::member, on_reply, task.member);
}

void RemoteDevice::receive(Message message) {
  const std::scoped_lock lock(mutex_);
  take_activity(message, *terms_.monitor, address_.index);
  if (message.kind() == Kind::device_ready) return readiness_.set_value(message.take<Capacities>());
  // With no origin, since a fault that all devices find in the job is reported once.
  if (message.kind() == Kind::device_refused)
    return readiness_.set_exception(message.take<Failure>().exception());
  const auto found = on_replies_.find(message.take<std::uint64_t>());
  if (found == on_replies_.end()) return;
  found->second(message);
  const Kind kind = message.kind();
  if (kind == Kind::chunk_done || kind == Kind::member_done || kind == Kind::work_failed) {
    on_replies_.erase(found);
  }
}

}  // namespace clyoke::mpi
