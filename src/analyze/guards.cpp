#include "analyze/guards.h"

#include <algorithm>

#include "device/memory.h"

namespace clyoke::analyze {
namespace {

/// A work-group past the end of wide rows reaches far, and beyond the zone it may crash a CPU.
constexpr std::uint64_t least_margin = std::uint64_t{256} << 10;
constexpr std::uint64_t most_margin = std::uint64_t{2} << 20;

}  // namespace

std::byte Poison::at(const Spot& spot) const {
  // Blocks differ, or copying one's guard zone into another's would leave no mark.
  const std::size_t own = (spot.part.buffer + 7 * static_cast<std::size_t>(spot.part.part)) % 31;
  return static_cast<std::byte>((flips_all || flipped == spot ? 0x51 : 0xd1) + own);
}

device::Memory Guards::allocate(device::Queue& queue, const job::BufferPart& part,
                                std::uint64_t size) {
  Block& block = blocks_[part] = {.size = size};
  block.margin = std::clamp(size - size % device::region_alignment, least_margin, most_margin);
  if (size + 2 * block.margin > device_.info().largest_allocation) block.margin = 0;
  block.whole = device_.allocate(size + 2 * block.margin);
  // A fill begins at the start of its buffer, so each covers part of the one before.
  const auto fill = [&](Zone zone, std::uint64_t end) {
    const std::byte pattern = poison_.at({part, zone});
    queue.fill(block.whole, {&pattern, 1}, end);
  };
  fill(Zone::after, size + 2 * block.margin);
  if (poison_.flipped && poison_.flipped->part == part) {
    fill(Zone::inside, size + block.margin);
    fill(Zone::before, block.margin);
  }
  block.inside = device::region_of(block.whole, block.margin, size);
  return block.inside;
}

std::vector<Overrun> Guards::inspect(device::Queue& queue, const job::BufferPart& part,
                                     const device::Memory& memory) {
  // After a swap, it was allocated under another name.
  auto& [owner, block] = *std::ranges::find_if(
      blocks_, [&](const auto& entry) { return entry.second.inside == memory; });
  if (block.margin == 0) return {};
  if (!staging_) staging_ = device_.allocate(2 * most_margin);
  std::vector<std::byte> zones(2 * block.margin);
  queue.copy(block.whole, 0, staging_, 0, block.margin);
  queue.copy(block.whole, block.margin + block.size, staging_, block.margin, block.margin);
  queue.download(staging_, zones);
  queue.send().collect();

  const auto differs_from = [](std::byte poison) {
    return [poison](std::byte found) { return found != poison; };
  };
  const auto middle = zones.begin() + static_cast<std::int64_t>(block.margin);
  const auto before = std::find_if(std::reverse_iterator(middle), zones.rend(),
                                   differs_from(poison_.at({owner, Zone::before})));
  const auto after =
      std::find_if(middle, zones.end(), differs_from(poison_.at({owner, Zone::after})));
  std::vector<Overrun> overruns;
  if (before != zones.rend() && block.spoilt.insert(Zone::before).second) {
    overruns.push_back({{part, Zone::before}, block.size, before.base() - middle - 1});
  }
  if (after != zones.end() && block.spoilt.insert(Zone::after).second) {
    overruns.push_back({{part, Zone::after},
                        block.size,
                        static_cast<std::int64_t>(block.size) + (after - middle)});
  }
  return overruns;
}

std::vector<Spot> Guards::spots() const {
  std::vector<Spot> all;
  for (const auto& [part, block] : blocks_) {
    for (const Zone zone : {Zone::before, Zone::after, Zone::inside}) all.push_back({part, zone});
  }
  return all;
}

}  // namespace clyoke::analyze
