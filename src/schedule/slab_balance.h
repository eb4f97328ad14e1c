#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "schedule/types.h"

// Whether to split one loop among devices, and in which shares.
namespace clyoke::schedule {

/// What is known of a loop that runs on one device, before it has been tried on several.
struct SplitOutlook {
  Time step = 0;
  /// How long it is expected to go on.
  Time left = 0;
  /// The steps a second that the devices might reach together.
  double joint_rate = 0;
  std::uint64_t state_bytes = 0;
  /// What building the slabs' kernels may take from the running device.
  Time building = 0;
};

/// Only if the gain may be clear, and a trial that finds none would be a negligible loss.
bool is_split_worth_trying(const SplitOutlook& outlook);

/// The steps between two exchanges, for a step of that time, which is 0 if it is unknown.
std::uint64_t exchange_depth(Time step);

/// Times the slabs over periods that double, and says when other shares would repay their cost.
class SlabBalancer {
 public:
  enum class Advice : std::uint8_t { go_on, rebalance, unsplit };

  /// With the time of a step on one device, if the loop could go back to that.
  explicit SlabBalancer(std::optional<Time> alone) : alone_(alone) {}

  /// The grid has been laid out in these shares, and doing so again would take `cost`.
  void begin(std::vector<double> shares, Time cost);
  /// A batch has ended, after keeping each slab `busy` that long. The loop has `left` to go.
  Advice observe(std::uint64_t steps, std::span<const Time> busy, Time now, Time left);
  /// In proportion to the slabs' measured rates, once it has advised them.
  const std::vector<double>& shares() const { return shares_; }

 private:
  Advice judge(Time step, Time left);

  std::optional<Time> alone_;
  std::vector<double> shares_;
  Time cost_ = 0;
  Time period_ = 0.05;
  int layouts_ = 0;
  int batches_ = 0;
  Time began_ = 0;
  std::uint64_t steps_ = 0;
  std::vector<Time> busy_;
};

}  // namespace clyoke::schedule
