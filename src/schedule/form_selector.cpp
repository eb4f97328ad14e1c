#include "schedule/form_selector.h"

#include <algorithm>

namespace clyoke::schedule {
namespace {

/// A form's first batch may include the driver's last stage of compiling.
constexpr unsigned batches_to_know_form = 3;
constexpr std::uint64_t fewest_trial_steps = 4;
constexpr std::uint64_t second_trial_steps = 32;
constexpr double trial_s = 0.002;
/// A fused launch cannot be interrupted, and the device idles for tens of microseconds after it.
constexpr double fused_batch_s = 0.01;

}  // namespace

double FormSelector::Form::step_s() const {
  return std::ranges::min(seconds);
}

bool FormSelector::is_worth_fusing(std::uint64_t launches_per_step, bool is_cpu,
                                   std::uint64_t steps_left) const {
  // About ten times what a launch costs.
  const double short_launch_s = is_cpu ? 400e-6 : 60e-6;
  // Some times what it takes to load a build that the driver has kept.
  constexpr double long_loop_s = 0.1;
  const Form& plain = forms_.front();
  return plain.batches >= batches_to_know_form &&
         plain.step_s() < short_launch_s * static_cast<double>(launches_per_step) &&
         std::max(elapsed_s_, plain.step_s() * static_cast<double>(steps_left)) >= long_loop_s;
}

std::size_t FormSelector::fastest() const {
  return std::ranges::min_element(forms_, {}, &Form::step_s) - forms_.begin();
}

std::size_t FormSelector::next_form() const {
  const auto needs_trial = [&](const Form& form) {
    return form.batches < batches_to_know_form || form.due_s < elapsed_s_;
  };
  const auto found = std::ranges::find_if(forms_, needs_trial);
  return found != forms_.end() ? found - forms_.begin() : fastest();
}

std::uint64_t FormSelector::next_length() const {
  const std::size_t next = next_form();
  const Form& form = forms_[next];
  const bool is_chosen = next == fastest() && form.batches >= batches_to_know_form;
  if (next == 0 && (is_chosen || forms_.size() == 1)) return UINT64_MAX;
  if (form.batches == 0) return fewest_trial_steps;
  // Its first time says little, and another form's says nothing of it.
  if (form.batches == 1) return second_trial_steps;
  const double steps = (is_chosen ? fused_batch_s : trial_s) / std::max(form.step_s(), 1e-9);
  return std::max(static_cast<std::uint64_t>(steps), fewest_trial_steps);
}

void FormSelector::learn(std::size_t form, std::uint64_t steps, double seconds) {
  Form& timed = forms_.at(form);
  timed.seconds = {seconds / static_cast<double>(steps), timed.seconds[0]};
  ++timed.batches;
  // Time that the driver spent compiling says nothing of the loop's length.
  elapsed_s_ += std::min(seconds, 2 * timed.step_s() * static_cast<double>(steps)) *
                (timed.batches > 1 ? 1 : 0);
  // Other work on the device can change the winner, so each loser gets up to 0.5% of the time.
  timed.due_s = elapsed_s_ + 200 * std::max(timed.seconds[0] * fewest_trial_steps, trial_s);
}

}  // namespace clyoke::schedule
