#pragma once

#include <functional>
#include <future>
#include <memory>
#include <set>
#include <vector>

#include "exec/split/host_state.h"
#include "exec/split/orders.h"
#include "exec/split/sliced_loop.h"

namespace clyoke::exec::split {

/// A loop's state, spread over slabs. It takes the batches that one device would, on the Loop's own
/// thread: `submit` returns once the last exchange is done, and its future waits for the rest.
class Grid : public StepSubmitter {
 public:
  /// What the slabs did in a batch.
  struct Timing {
    std::vector<double> busy_s;
    device::Clock::time_point ended;
  };

  /// Blocks while the slabs get their windows of the state at `start`.
  Grid(const SlicedLoop& loop, Partition partition, Orders orders, const LoopStart& start,
       std::shared_ptr<DeviceSession> leader);

  const Partition& partition() const { return partition_; }
  /// Of the latest batch that has been waited for.
  const Timing& timing() const { return timing_; }
  double step_seconds() const { return step_seconds_; }

  std::uint64_t next_length(std::uint64_t step) override;
  std::future<void> submit(std::shared_ptr<const StepBatch> batch) override;

 private:
  /// What a batch waits for, and what the host does then.
  struct Awaited {
    Orders::Tickets tickets;
    std::vector<std::function<void()>> sequels;
  };

  const LoopModel& model() const { return *loop_.model(); }
  void hold(bool has_memory, Orders::Tickets& tickets);
  void run_segment(const Segment& segment, std::uint64_t step, Awaited& awaited);
  /// Adds the downloads of a reduction's copies to `orders`. The function gives their combination.
  std::function<Bytes()> collect(std::size_t buffer, std::vector<Order>& orders) const;
  void gather(std::size_t buffer, const Bytes& into, std::uint64_t step, Awaited& awaited);
  void gather_probes(const StepBatch& batch, Awaited& awaited);
  void finish(const StepBatch& batch);
  void conclude(const Awaited& awaited, std::uint64_t steps);

  const SlicedLoop& loop_;
  const DeviceJob& job_;
  Partition partition_;
  Orders orders_;
  std::shared_ptr<DeviceSession> leader_;
  /// The buffers that no step changes.
  HostState constants_;
  /// The reductions whose copies differ.
  std::set<std::size_t> scattered_;
  Timing timing_;
  std::uint64_t length_ = 0;
  double step_seconds_ = 0;
};

}  // namespace clyoke::exec::split
