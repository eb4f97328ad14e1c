#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "clyoke/stepping.h"
#include "exec/iterate/loop.h"
#include "io/store/byte_store.h"

namespace clyoke::exec {

/// A resident job that is stepped on demand: the Stepper and Loop of a run, kept between calls. One
/// thread at a time may use it, and a driver may hold that thread for ever.
class Simulator {
 public:
  /// Gets each batch as it ends, and the part of the call that is done. It returns whether
  /// to go on.
  using OnSteps = std::function<bool(const StepBatch&, double)>;

  /// Builds the job on the session's device, and runs the setup kernels.
  Simulator(const std::shared_ptr<const job::Plan>& plan, std::shared_ptr<DeviceSession> session);

  /// Whether a failure has left the buffers in an unknown state.
  bool is_broken() const { return is_broken_; }

  Stepped step(std::optional<std::uint64_t> count, const OnSteps& on_steps);
  void finish();

  std::vector<ArrayInfo> arrays() const;
  /// One of those.
  ArrayView read(const std::string& name);
  NamedValues parameters() const;
  /// Applies NAME=VALUE and NAME=FILE, all or none.
  void set(const NamedValues& values, const io::ReadContext& context);

  void probe(const std::vector<std::string>& elements);
  std::vector<ResultArray> probes() const;

 private:
  const job::Plan& plan() const { return stepper_->job().plan(); }
  void adopt(std::shared_ptr<Stepper> stepper);
  /// What `work` throws may have stopped the device between two commands.
  template <class Work>
  auto on_device(const Work& work);
  ArrayInfo describe(std::size_t index, const Shape& shape) const;
  void record_probes(const StepBatch& batch);

  std::shared_ptr<DeviceSession> session_;
  std::shared_ptr<Stepper> stepper_;
  std::optional<Loop> loop_;
  std::shared_ptr<StepSubmitter> submitter_;
  LoopPosition at_;
  bool is_broken_ = false;
  /// For each probe, its elements after every step since `probed_from_`.
  std::vector<std::vector<std::byte>> series_;
  std::uint64_t probed_from_ = 0;
};

}  // namespace clyoke::exec
