#pragma once

#include <memory>

#include "exec/iterate/member_task.h"
#include "exec/monitor.h"
#include "exec/split/slab.h"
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
  /// The other process saves the member, which can then have no rival.
  virtual void start_member(std::size_t device, MemberTask task) = 0;
  /// Blocks until the device has built the job of a single run, perhaps for ever. It needs no
  /// `begin_sweep`, and throws if the other process finds another job or other files.
  virtual std::shared_ptr<split::Slab> open_slab(std::size_t device, const Members& members,
                                                 const split::SlabTerms& terms,
                                                 std::shared_ptr<Monitor> monitor) = 0;
};

}  // namespace clyoke::exec
