#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "exec/device_session.h"
#include "exec/prepare/launches.h"
#include "exec/split/partition.h"

// One device's part in a split run. It is told everything in plain values, so it may as well belong
// to another process.
namespace clyoke::exec::split {

/// What makes a device's job the same as that of the device which leads the run.
struct SlabTerms {
  struct Name {
    std::string name;
    std::int64_t tuning = 0;
    /// For a value that a setup kernel found: its bytes.
    Bytes found;
  };
  struct Form {
    std::size_t entry = 0;
    Slicing slicing;
    std::vector<std::size_t> reduces;
  };

  /// An encoded `compiler::Analysis`. All build that text, so its footprints hold for all.
  std::string analysis;
  std::vector<Name> names;
  std::vector<Form> forms;
  std::vector<LoopModel::Probe> probes;
};

/// Bytes at an offset in a whole buffer. The series of probe `i` is the buffer `i` past the last.
struct Transfer {
  job::BufferPart part;
  std::uint64_t offset = 0;
  Bytes bytes;
};

/// Its members are carried out in their order.
struct Order {
  struct Holding {
    job::BufferPart part;
    Range window;
    std::uint64_t whole_size = 0;
  };

  /// The step at which the round begins, and the row whose names the transfers use.
  std::uint64_t step = 0;
  std::uint64_t row = 0;
  /// If there are any, they replace all the slab's memory.
  std::vector<Holding> holdings;
  std::vector<Transfer> uploads;
  std::vector<Command> commands;
  std::vector<Transfer> downloads;
  /// It fails if any check of an access has failed so far.
  bool verifies = false;
};

class Slab {
 public:
  /// Gets the seconds that the order kept the device busy, or why it failed. It must not throw.
  using Done = std::function<void(double, std::exception_ptr)>;

  virtual ~Slab() = default;
  /// Orders run in the order that they are given. One thread at a time may give them.
  virtual void submit(Order order, Done done) = 0;
  /// Memory that it downloads into at full speed.
  virtual Bytes room_for(std::size_t size) = 0;
};

/// Blocks for the build.
std::shared_ptr<Slab> open_slab(const job::Plan& plan, const SlabTerms& terms,
                                std::shared_ptr<DeviceSession> session);

}  // namespace clyoke::exec::split
