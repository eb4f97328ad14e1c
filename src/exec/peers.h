#pragma once

#include <exception>
#include <functional>
#include <memory>

#include "exec/iterate/outcomes.h"
#include "exec/monitor.h"
#include "exec/stream/worker.h"

namespace clyoke::exec {

/// What other processes need to know to take chunks of a stream.
struct StreamTerms {
  std::shared_ptr<const job::Plan> plan;
  std::shared_ptr<Source> source;
  std::shared_ptr<Monitor> monitor;
  /// They cannot read ranges of the input for themselves.
  bool is_sent = false;
  /// Results are of no use without the chunk's input.
  bool keeps_inputs = false;
};

/// A member of a sweep that another process runs and saves. Its functions are called from another
/// thread, perhaps after the run has ended.
struct RemoteMember {
  std::size_t member = 0;
  /// Gets how many such members the device could run side by side.
  std::function<void(unsigned)> on_ready;
  /// Gets the new steps, and the part of the member that is done.
  std::function<void(std::uint64_t, double)> on_steps;
  std::function<void(MemberOutcome)> on_end;
  std::function<void(std::exception_ptr)> on_error;
};

/// Other processes whose devices join one run. Devices are numbered as its Resources list them.
class Peers {
 public:
  virtual ~Peers() = default;

  /// Each blocks until all have found the same job and files, and throws if one has not.
  virtual void begin_stream(StreamTerms terms) = 0;
  /// The sweep's folder has been made, for them to look for.
  virtual void begin_sweep(const Members& members, std::shared_ptr<Monitor> monitor) = 0;

  /// Blocks until the device is ready for the stream. Throws if it cannot run the job.
  virtual std::shared_ptr<Worker> await_worker(std::size_t device) = 0;
  virtual void start_member(std::size_t device, RemoteMember member) = 0;
};

}  // namespace clyoke::exec
