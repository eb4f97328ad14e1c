#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "exec/stream/dispatcher.h"
#include "exec/stream/writer.h"

namespace clyoke::exec {

/// One pass over a stream's input, under one cut. It starts the devices, and wires them, the source
/// and the writer to a dispatcher. Other threads may name it only inside handlers that they post to
/// the run's event queue, which it closes at its end.
class Pass {
 public:
  /// What it gets by reference must outlive it.
  Pass(const RunContext& run, std::shared_ptr<const job::Plan> plan, std::shared_ptr<Source> source,
       Writer& writer);
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  ~Pass();

  /// Completes the outputs. Or else returns the escape that has stopped it, with all that lies
  /// before that chunk committed.
  std::optional<AccessFault> run(DeviceSelector& selector);

 private:
  void run_in_chunks(DeviceSelector& selector);
  void run_whole(DeviceSelector& selector);
  bool is_private_input() const;
  void join_when_ready(std::size_t id, std::function<std::shared_ptr<Worker>()> make);
  void start_device(std::size_t id);
  void hand_over(Chunk chunk);
  void commit(Chunk chunk);
  void write(const std::function<void()>& writing);

  const RunContext& run_;
  std::shared_ptr<const job::Plan> plan_;
  std::shared_ptr<Source> source_;
  Writer& writer_;
  std::optional<PlanKey> key_;
  Dispatcher dispatcher_;
  DeviceSet& devices_ = dispatcher_.devices();
  std::atomic<double> writing_ = 0;
  bool has_escaped_ = false;
  /// Only the writer's thread touches it.
  bool has_failed_to_commit_ = false;
  /// One thread, so that commits keep their order and a slow consumer does not hold up the
  /// dispatcher.
  ThreadPool writer_thread_{1};
};

}  // namespace clyoke::exec
