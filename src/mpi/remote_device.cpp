#include "mpi/remote_device.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace clyoke::mpi {

class RemoteDevice::RemoteSlab : public exec::split::Slab {
 public:
  /// The other rank knows it by the ticket that opened it.
  RemoteSlab(std::shared_ptr<RemoteDevice> device, std::uint64_t number)
      : device_(std::move(device)), number_(number) {}
  RemoteSlab(const RemoteSlab&) = delete;
  RemoteSlab& operator=(const RemoteSlab&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): only if there is no memory at all.
  ~RemoteSlab() override {
    const Address& address = device_->address_;
    device_->link_.send(address.rank, Message(Kind::slab_closed, address.own_index, number_));
  }

  void submit(Order order, Done done) override {
    std::vector<Wanted> wanted;
    wanted.reserve(order.downloads.size());
    for (const auto& [part, offset, bytes] : order.downloads)
      wanted.push_back({part, offset, bytes.size});
    const auto on_reply = [done, downloads = order.downloads](Message& reply) {
      if (reply.kind() == Kind::work_failed) return done(0, reply.take<Failure>().exception());
      const auto busy_s = reply.take<double>();
      const auto results = reply.take<std::vector<Bytes>>();
      for (std::size_t i = 0; i < downloads.size(); ++i)
        std::ranges::copy(results.at(i).view(), downloads[i].bytes.writable().begin());
      done(busy_s, nullptr);
    };
    device_->request(Kind::order, on_reply, number_, order, wanted);
  }

  Bytes room_for(std::size_t size) override { return Bytes::allocate(size); }

 private:
  std::shared_ptr<RemoteDevice> device_;
  std::uint64_t number_;
};

std::shared_ptr<exec::split::Slab> RemoteDevice::open_slab(const std::string& identity,
                                                           const SlabTerms& terms) {
  const auto ready = std::make_shared<std::promise<void>>();
  std::future<void> answer = ready->get_future();
  const auto on_reply = [ready](Message& reply) {
    if (reply.kind() == Kind::slab_ready) return ready->set_value();
    ready->set_exception(reply.take<Failure>().exception());
  };
  const std::uint64_t ticket = request(Kind::slab, on_reply, identity, terms);
  answer.get();
  return std::make_shared<RemoteSlab>(shared_from_this(), ticket);
}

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
  if (!terms_.is_sent) {
    request(Kind::chunk, on_reply, task.range, task.is_exact, task.lines);
    return;
  }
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
  {
    const std::scoped_lock lock(mutex_);
    if (revocation_) return task.on_error(std::make_exception_ptr(*revocation_));
    members_[task.member] = task;
  }
  const auto on_reply = [this, task](Message& reply) {
    if (revocation_) return;
    if (reply.kind() == Kind::member_done || reply.kind() == Kind::work_failed)
      members_.erase(task.member);
    if (reply.kind() == Kind::member_ready) return task.on_ready(reply.take<unsigned>());
    if (reply.kind() == Kind::member_done) return task.on_end(reply.take<Outcome>());
    if (reply.kind() == Kind::work_failed)
      return task.on_error(reply.take<Failure>().exception(address_.origin));
    const auto steps = reply.take<std::uint64_t>();
    task.on_steps(steps, reply.take<double>());
  };
  request(Kind::member, on_reply, task.member);
}

void RemoteDevice::revoke(const Error& why, const std::function<void(std::size_t)>& release) {
  const std::scoped_lock lock(mutex_);
  revocation_ = why;
  for (const auto& [number, task] : std::exchange(members_, {})) {
    release(number);
    task.on_error(std::make_exception_ptr(why));
  }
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
  if (kind != Kind::chunk_started && kind != Kind::member_ready && kind != Kind::member_stepped) {
    on_replies_.erase(found);
  }
}

}  // namespace clyoke::mpi
