#include "schedule/slab_balance.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <utility>

namespace clyoke::schedule {
namespace {

using SlabAdvice = SlabBalancer::Advice;

/// Plays a loop of that many seconds on two devices, which take those times for a whole step.
/// Gives the last advice, and the layouts that were made.
std::pair<SlabAdvice, int> play_slabs(SlabBalancer& balancer, Time first, Time second,
                                      Time length) {
  constexpr std::uint64_t steps = 10;
  constexpr Time cost = 0.1;
  int layouts = 1;
  balancer.begin({0.5, 0.5}, cost);
  for (Time now = 0; now < length;) {
    const std::vector<Time> busy = {steps * first * balancer.shares()[0],
                                    steps * second * balancer.shares()[1]};
    now += std::ranges::max(busy);
    const SlabAdvice advice = balancer.observe(steps, busy, now, length - now);
    if (advice == SlabAdvice::unsplit) return {advice, layouts};
    if (advice == SlabAdvice::go_on) continue;
    balancer.begin(balancer.shares(), cost);
    ++layouts;
  }
  return {SlabAdvice::go_on, layouts};
}

TEST_CASE("slabs come to be in proportion to the rates, where that repays the move") {
  SlabBalancer balancer(std::nullopt);
  CHECK_EQ(play_slabs(balancer, 0.001, 0.003, 20).second, 2);
  CHECK_EQ(balancer.shares()[0], doctest::Approx(0.75));

  SlabBalancer brief(std::nullopt);
  CHECK_EQ(play_slabs(brief, 0.001, 0.003, 0.5).second, 1);
}

TEST_CASE("a split that is slower than one device is mended if it can be, and else given up") {
  SlabBalancer unequal(0.001);
  CHECK((play_slabs(unequal, 0.001, 0.003, 20) == std::pair(SlabAdvice::go_on, 2)));
  SlabBalancer contended(0.001);
  CHECK((play_slabs(contended, 0.0021, 0.0021, 20) == std::pair(SlabAdvice::unsplit, 1)));
}

TEST_CASE("a split is tried only for a clear gain, in a run that can afford the trial") {
  const SplitOutlook promising{
      .step = 0.001, .left = 30, .joint_rate = 1900, .state_bytes = 1 << 26};
  const auto is_tried_with = [&](auto member, auto value) {
    SplitOutlook outlook = promising;
    outlook.*member = value;
    return is_split_worth_trying(outlook);
  };
  CHECK(is_split_worth_trying(promising));
  CHECK_FALSE(is_tried_with(&SplitOutlook::left, 2));
  CHECK_FALSE(is_tried_with(&SplitOutlook::joint_rate, 1050));
  CHECK_FALSE(is_tried_with(&SplitOutlook::state_bytes, 1UL << 32));
}

}  // namespace
}  // namespace clyoke::schedule
