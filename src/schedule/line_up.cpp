#include "schedule/line_up.h"

#include <algorithm>
#include <cmath>

namespace clyoke::schedule {
namespace {

// As measured with an H100 beside 16 cores: how much later than the CPU the GPU is ready, how much
// its context slows the process's exit, and how much a busy CPU slows both of those.
constexpr Time gpu_opening = 0.075;
constexpr Time gpu_closing = 0.055;
constexpr Time cpu_interference = 0.05;
// Beyond this those costs hardly count, and starting all devices keeps their rates up to date.
constexpr Time long_run = 3;

constexpr Time least_patience = 0.25;
// Time for a GPU to open, pin its buffers and then run at its full rate for a while.
constexpr Time head_start = 0.7;

std::vector<bool> of_kind(const std::vector<Candidate>& candidates, bool is_cpu) {
  std::vector<bool> chosen;
  chosen.reserve(candidates.size());
  for (const Candidate& candidate : candidates) chosen.push_back(candidate.is_cpu == is_cpu);
  return chosen;
}

}  // namespace

LineUp choose_line_up(const std::vector<Candidate>& candidates, Size size, Rivalry rivalry) {
  LineUp everyone{std::vector<bool>(candidates.size(), true)};
  double cpu_rate = 0;
  double gpu_rate = 0;
  for (const Candidate& candidate : candidates) {
    if (candidate.is_open && !candidate.is_cpu) return everyone;
    // An untried device gets the benefit of the doubt.
    (candidate.is_cpu ? cpu_rate : gpu_rate) += candidate.rate.value_or(HUGE_VAL);
  }
  if (cpu_rate == 0 || std::isinf(cpu_rate) || gpu_rate == 0) return everyone;

  const auto work = static_cast<double>(size);
  const Time cpus_alone = work / cpu_rate;
  const Time gpus_alone = gpu_opening + work / gpu_rate + gpu_closing;
  const double left_for_both = std::max(work - cpu_rate * gpu_opening, 0.0);
  const Time together =
      gpu_opening + left_for_both / (cpu_rate + gpu_rate) + gpu_closing + cpu_interference;

  const bool cpus_win = cpus_alone <= gpus_alone;
  const Time alone = std::min(cpus_alone, gpus_alone);
  const bool compete = rivalry != Rivalry::none;
  const bool gpus_go_first = cpus_win ? rivalry == Rivalry::unsettled && alone > 2 * head_start
                                      : compete && alone > long_run;
  if (gpus_go_first) return {of_kind(candidates, false), head_start, true};
  if (alone > long_run || (together < alone && !compete)) return everyone;
  if (!cpus_win && std::isinf(gpu_rate)) return everyone;
  return {of_kind(candidates, cpus_win), least_patience + 2 * alone};
}

}  // namespace clyoke::schedule
