#include "mpi/lent_device.h"

#include <algorithm>
#include <cmath>

#include "device/memory.h"
#include "exec/stream/device_worker.h"

namespace clyoke::mpi {

/// Stands in for an input that only rank 0 can read: it loads the chunks that were sent.
class LentDevice::ReceivedChunks : public exec::Loader {
 public:
  /// Keeps a chunk until the range that it was cut from is loaded.
  void add(exec::Range dispatched, exec::Chunk chunk) {
    const std::scoped_lock lock(mutex_);
    waiting_.emplace(std::pair(dispatched.begin, dispatched.end), std::move(chunk));
  }

  exec::Chunk load(exec::Range range, const exec::LoadRequest& request) override {
    std::unique_lock lock(mutex_);
    exec::Chunk chunk = std::move(waiting_.extract({range.begin, range.end}).mapped());
    lock.unlock();
    // Rank 0 answers this with smaller chunks.
    if (chunk.size.count > 1 && !request.fits(chunk.size)) {
      throw device::MemoryRefused("a chunk that rank 0 sent is too large for the device");
    }
    for (Column& column : chunk.inputs.columns) {
      for (Bytes* bytes : {&column.values, &column.spans}) {
        if (bytes->size == 0) continue;
        const device::HostMemory memory = request.borrow(bytes->size);
        std::ranges::copy(bytes->view(), memory.get());
        bytes->memory = memory;
      }
    }
    return chunk;
  }

 private:
  std::mutex mutex_;
  std::multimap<std::pair<std::uint64_t, std::uint64_t>, exec::Chunk> waiting_;
};

LentDevice::LentDevice(Link& link, std::size_t index, const std::shared_ptr<exec::LazyDevice>& lazy,
                       std::shared_ptr<ThreadPool> pool)
    : link_(link),
      index_(index),
      pool_(std::move(pool)),
      monitor_(std::make_shared<exec::Monitor>("", std::vector{lazy->description()}, true)),
      session_(std::make_shared<exec::DeviceSession>(lazy, 0, monitor_, 1)) {}

void LentDevice::tell(Kind kind, const auto&... values) {
  Message message(kind, index_);
  put_activity(message, *monitor_);
  (message.put(values), ...);
  link_.send(0, std::move(message));
}

void LentDevice::prepare_stream(const job::Plan& plan, std::shared_ptr<exec::Source> source,
                                bool keeps_inputs) {
  std::unique_lock lock(mutex_);
  is_preparing_ = true;
  if (!source) received_ = std::make_shared<ReceivedChunks>();
  const auto loader = source ? std::shared_ptr<exec::Loader>(std::move(source)) : received_;
  lock.unlock();
  try {
    const bool is_lines = plan.buffers[plan.first_input()].content == job::Content::lines;
    std::shared_ptr<exec::Worker> worker;
    session_->prepare([&](auto device) {
      worker = std::make_shared<exec::DeviceWorker>(
          std::make_shared<exec::DeviceJob>(std::move(device), plan.for_devices()), session_,
          loader, pool_, exec::DeviceWorker::Setting{keeps_inputs});
    });
    Capacities ladder;
    for (std::size_t rung = 0; rung < ladder.size(); ++rung) {
      ladder[rung] = worker->capacity(is_lines ? std::exp2(rung) : 1);
    }
    lock.lock();
    worker_ = worker;
    if (std::exchange(is_preparing_, false)) tell(Kind::device_ready, ladder);
  } catch (...) {
    if (!lock) lock.lock();
    if (std::exchange(is_preparing_, false)) refuse(std::current_exception());
  }
}

void LentDevice::refuse(const std::exception_ptr& cause) {
  tell(Kind::device_refused, Failure::of(cause));
}

std::uint64_t LentDevice::take_ticket(Message& message,
                                      std::shared_ptr<exec::MemberRunner> member) {
  const std::scoped_lock lock(mutex_);
  return open_tickets_.emplace(message.take<std::uint64_t>(), std::move(member)).first->first;
}

void LentDevice::end(Kind kind, std::uint64_t ticket, const auto&... results) {
  tell(kind, ticket, results...);
  const std::scoped_lock lock(mutex_);
  open_tickets_.erase(ticket);
}

void LentDevice::fail(std::uint64_t ticket, const std::exception_ptr& cause) {
  end(Kind::work_failed, ticket, Failure::of(cause));
}

void LentDevice::start_chunk(Message message, bool may_map) {
  const std::uint64_t ticket = take_ticket(message);
  exec::ChunkTask task{message.take<exec::Range>(), message.take<bool>(), may_map};
  if (received_) {
    received_->add(task.range, message.take<exec::Chunk>());
  } else {
    task.lines = message.take<exec::LinePlace>();
  }
  const auto self = shared_from_this();
  task.on_start = [self, ticket](std::uint64_t size) {
    self->tell(Kind::chunk_started, ticket, size);
  };
  task.on_result = [self, ticket](exec::Chunk chunk) {
    // Copying the results would hold up the feeder.
    self->pool_->post([self, ticket, chunk = std::move(chunk)] {
      try {
        self->end(Kind::chunk_done, ticket, chunk);
      } catch (...) {
        self->fail(ticket, std::current_exception());
      }
    });
  };
  task.on_error = std::bind_front(&LentDevice::fail, self, ticket);
  worker_->start(std::move(task));
}

void LentDevice::run_member(Message message, std::shared_ptr<const exec::Members> members,
                            const io::ReadContext& context) {
  const auto member = std::make_shared<exec::MemberRunner>(std::move(members), *monitor_, context);
  const std::uint64_t ticket = take_ticket(message, member);
  exec::MemberTask task{message.take<std::size_t>()};
  task.on_ready = [&](unsigned at_once) { tell(Kind::member_ready, ticket, at_once); };
  task.on_steps = [&](std::uint64_t steps, double fraction) {
    tell(Kind::member_stepped, ticket, steps, fraction);
    return true;
  };
  task.on_end = [&](const std::optional<exec::MemberOutcome>& outcome) {
    // With no outcome, `enforce` has answered for it.
    if (outcome) end(Kind::member_done, ticket, *outcome);
  };
  task.on_error = [&](const std::exception_ptr& cause) {
    // Whoever gets the member next must find its files free.
    member->close();
    fail(ticket, cause);
  };
  member->run(task, session_);
}

void LentDevice::open_slab(Message message,
                           const std::function<std::shared_ptr<const exec::Members>()>& load) {
  const std::uint64_t ticket = take_ticket(message);
  try {
    const std::shared_ptr<const exec::Members> members = load();
    check_identity(message, *members->identity());
    auto slab = exec::split::open_slab(*members->load(0), message.take<SlabTerms>(), session_);
    std::unique_lock lock(mutex_);
    slabs_[ticket] = std::move(slab);
    lock.unlock();
    end(Kind::slab_ready, ticket);
  } catch (...) {
    fail(ticket, std::current_exception());
  }
}

void LentDevice::take_order(Message message) {
  const std::uint64_t ticket = take_ticket(message);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<exec::split::Slab> slab = slabs_.at(message.take<std::uint64_t>());
  lock.unlock();
  auto order = message.take<Order>();
  std::vector<Bytes> results;
  for (const auto& [part, offset, size] : message.take<std::vector<Wanted>>())
    order.downloads.push_back({part, offset, results.emplace_back(slab->room_for(size))});
  slab->submit(std::move(order), [self = shared_from_this(), ticket, results](
                                     double busy_s, const std::exception_ptr& failure) {
    if (failure) return self->fail(ticket, failure);
    self->end(Kind::order_done, ticket, busy_s, results);
  });
}

void LentDevice::close_slab(Message message) {
  const std::scoped_lock lock(mutex_);
  slabs_.erase(message.take<std::uint64_t>());
}

void LentDevice::enforce(double timeout) {
  const std::optional<Error> why = session_->lateness(timeout);
  if (!why) return;
  const auto cause = std::make_exception_ptr(*why);
  std::unique_lock lock(mutex_);
  if (std::exchange(is_preparing_, false)) refuse(cause);
  const auto tickets = open_tickets_;
  lock.unlock();
  for (const auto& [ticket, member] : tickets) {
    if (member) member->close();
    fail(ticket, cause);
  }
}

}  // namespace clyoke::mpi
