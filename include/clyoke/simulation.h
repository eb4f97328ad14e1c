#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "clyoke/array.h"
#include "clyoke/device_info.h"
#include "clyoke/report.h"
#include "clyoke/run_options.h"
#include "clyoke/stepping.h"

namespace clyoke {

namespace exec {
class Resources;
}
namespace job {
struct Spec;
}

/// Called about 20 times a second on a thread that waits for a Simulation, with that call's
/// progress. If it throws, the call is cancelled and the exception comes out of it.
using Watcher = std::function<void(const Progress&)>;

/// A resident job whose buffers stay on one device between calls. `Engine::start` makes one. Copies
/// share it, and any thread may use them: calls take turns, and each blocks until it is done.
///
/// A call that is refused or cancelled leaves the simulation sound. A kernel's or a device's
/// failure ends it, and every later call throws that Error again.
class Simulation {
 public:
  using Values = NamedValues;

  /// Makes `count` steps, or else those that remain of the job's own `steps`. It stops sooner at a
  /// test of `until` that holds. If it is cancelled, the steps that were queued still count.
  Stepped step(std::optional<std::uint64_t> count = std::nullopt, const Watcher& watcher = {});
  /// Runs the job's finish kernels. More steps may follow.
  void finish(const Watcher& watcher = {});

  /// A row-major copy of a state or a table, which its owner keeps.
  ArrayView read(const std::string& name, const Watcher& watcher = {}) const;
  /// Replaces the one that `input` names. Its shape cannot change.
  void write(const Input& input, const Watcher& watcher = {}) { set({}, {input}, watcher); }
  /// Applies NAME=VALUE to parameters, and NAME=FILE and `inputs` to states and tables: all of them
  /// or none. Defaults that depend on them follow. It refuses what has shaped a buffer, the program
  /// or the results of the setup kernels.
  void set(Values values, std::vector<Input> inputs = {}, const Watcher& watcher = {});

  /// Records these elements, such as "v[15,0]", after each further step, and forgets earlier
  /// series.
  void probe(const std::vector<std::string>& elements, const Watcher& watcher = {});
  /// The series so far, after one called "step" with the number of steps done. None without probes.
  std::vector<ResultArray> probes(const Watcher& watcher = {}) const;

  /// Makes the calls in progress throw ErrorKind::cancelled.
  void cancel() const;

  // These never wait for a call in progress.
  std::uint64_t steps() const;
  /// The states and tables that `read` takes.
  const std::vector<ArrayInfo>& arrays() const;
  /// Every parameter, as NAME=VALUE would give it.
  Values parameters() const;
  const DeviceInfo& device() const;
  /// The steps, times and warnings so far.
  Report report() const;

 private:
  friend class Engine;
  class Calls;
  Simulation(std::shared_ptr<const job::Spec> spec, RunOptions options,
             const exec::Resources& resources, const Watcher& watcher);

  std::shared_ptr<Calls> calls_;
};

}  // namespace clyoke
