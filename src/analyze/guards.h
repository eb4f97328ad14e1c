#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "device/device.h"
#include "job/binding.h"

namespace clyoke::analyze {

enum class Zone : std::uint8_t { before, inside, after };

/// A block of device memory, or the guard zone on one side of it.
struct Spot {
  job::BufferPart part;
  Zone zone = Zone::inside;

  bool operator==(const Spot&) const = default;
};

/// What fills the memory that a kernel should not read. There are two patterns, a large negative
/// number and a large positive one in any signed type, and no right result depends on which.
struct Poison {
  /// Gives the second pattern to every spot, or to just one.
  bool flips_all = false;
  std::optional<Spot> flipped;

  std::byte at(const Spot& spot) const;
};

/// A write outside a block.
struct Overrun {
  Spot spot;
  /// Of the block, in bytes.
  std::uint64_t size = 0;
  /// The changed byte nearest to the block, counted from the block's start.
  std::int64_t offset = 0;
};

/// Blocks of a device's memory that are filled with poison and have more of it on both sides.
class Guards {
 public:
  Guards(device::Device& device, Poison poison) : device_(device), poison_(poison) {}

  /// Frees the earlier block for `part`. One that leaves the device no room gets no guard zones.
  device::Memory allocate(device::Queue& queue, const job::BufferPart& part, std::uint64_t size);
  /// Waits for the queue, and finds what was written around `memory`, which now stands for `part`.
  std::vector<Overrun> inspect(device::Queue& queue, const job::BufferPart& part,
                               const device::Memory& memory);
  std::vector<Spot> spots() const;

 private:
  struct Block {
    device::Memory whole;
    device::Memory inside;
    std::uint64_t size = 0;
    std::uint64_t margin = 0;
    /// Reported already, so that a later kernel is not blamed too.
    std::set<Zone> spoilt;
  };

  device::Device& device_;
  Poison poison_;
  std::map<job::BufferPart, Block> blocks_;
  /// Guard zones are copied here to be read.
  device::Memory staging_;
};

}  // namespace clyoke::analyze
