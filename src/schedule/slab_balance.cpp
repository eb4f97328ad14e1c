#include "schedule/slab_balance.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace clyoke::schedule {
namespace {

constexpr double clear_split_gain = 1.15;
constexpr double most_trial_loss = 0.025;
/// Of timing a trial, and of the pauses around it.
constexpr Time least_trial_time = 0.1;
constexpr double trial_steps = 8;
/// The state goes to the host and back twice, into memory that is touched for the first time.
constexpr double trial_bytes_per_second = 1e9;

constexpr Time longest_period = 4;
/// The first launches may compile, and the first transfers pin memory.
constexpr int untimed_batches = 2;
constexpr double least_imbalance = 0.04;
constexpr int most_trial_layouts = 2;

}  // namespace

bool is_split_worth_trying(const SplitOutlook& outlook) {
  const Time cost = least_trial_time + trial_steps * outlook.step + outlook.building +
                    static_cast<double>(outlook.state_bytes) / trial_bytes_per_second;
  return outlook.joint_rate * outlook.step >= clear_split_gain &&
         cost <= most_trial_loss * outlook.left;
}

std::uint64_t exchange_depth(Time step) {
  // Long enough that the steps which begin early hide the system's putting a thread aside.
  constexpr Time round_time = 0.06;
  constexpr double deepest = 32;
  const double steps = step > 0 ? std::clamp(round_time / step, 1.0, deepest) : deepest;
  return std::bit_floor(static_cast<std::uint64_t>(steps));
}

void SlabBalancer::begin(std::vector<double> shares, Time cost) {
  shares_ = std::move(shares);
  cost_ = cost;
  batches_ = 0;
  ++layouts_;
}

SlabBalancer::Advice SlabBalancer::observe(std::uint64_t steps, std::span<const Time> busy,
                                           Time now, Time left) {
  Advice advice = Advice::go_on;
  if (++batches_ > untimed_batches) {
    steps_ += steps;
    for (std::size_t i = 0; i < busy.size(); ++i) busy_[i] += busy[i];
    if (now - began_ < period_) return advice;
    period_ = std::min(2 * period_, longest_period);
    advice = judge((now - began_) / static_cast<double>(steps_), left);
  }
  began_ = now;
  steps_ = 0;
  busy_.assign(busy.size(), 0);
  return advice;
}

SlabBalancer::Advice SlabBalancer::judge(Time step, Time left) {
  std::vector<double> rates(shares_.size());
  for (std::size_t i = 0; i < rates.size(); ++i) rates[i] = shares_[i] / std::max(busy_[i], 1e-9);
  const double joint = std::accumulate(rates.begin(), rates.end(), 0.0);
  const Time saved = (std::ranges::max(busy_) - 1 / joint) / static_cast<double>(steps_);
  const bool repays = saved > least_imbalance * step && saved / step * left > 4 * cost_;
  if (alone_ && step > *alone_) {
    const bool has_hope =
        repays && layouts_ < most_trial_layouts && (step - saved) * clear_split_gain < *alone_;
    if (!has_hope) return Advice::unsplit;
  }
  if (!repays) return Advice::go_on;
  for (std::size_t i = 0; i < rates.size(); ++i) shares_[i] = rates[i] / joint;
  return Advice::rebalance;
}

}  // namespace clyoke::schedule
