#include "analyze/tune_timer.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "analyze/findings.h"

namespace clyoke::analyze {
namespace {

/// About as long as a run lets a chunk take.
constexpr double wanted_seconds = 0.02;
/// Rounding grows from step to step, so only the first few are compared.
constexpr std::uint64_t steps_compared = 16;
constexpr std::uint64_t most_steps_timed = 4096;
constexpr std::uint64_t widest_tuned_group = 1024;

constexpr int most_runs = 5;
constexpr double most_seconds_repeating = 0.1;
/// How far behind a setting must be to get no second run, and no third.
constexpr double hopeless_loss = 3;
constexpr double clear_loss = 1.3;

/// What the number of records must be a multiple of. The last chunk is free of the cut's multiple.
std::uint64_t length_multiple(const Trial& trial) {
  if (trial.job().plan().cut.how == job::Cutting::for_chunks) return trial.chunk_rules().step();
  std::uint64_t multiple = 1;
  for (const exec::ReadyKernel& kernel : trial.job().run_kernels()) {
    const std::optional<job::KernelCut>& cut = kernel.bound().cut;
    if (cut && cut->group && cut->follows_length && !cut->is_padded)
      multiple = std::lcm(multiple, cut->group->at(cut->dimension));
  }
  return multiple;
}

}  // namespace

/// A setting that faults on a GPU takes the context with it.
std::shared_ptr<device::Device> SettingTimer::working_device() {
  const auto device = lazy_.open();
  try {
    const auto queue = device->borrow_queue(device::QueueMode::last_only);
    const device::Memory memory = device->allocate(1);
    const std::byte zero{};
    queue->fill(memory, {&zero, 1}, 1);
    queue->send().collect();
  } catch (const Error&) {
    lazy_.discard(device);
  }
  return lazy_.open();
}

void SettingTimer::choose_sample(Trial& trial, const ChunkRules& rules, std::uint64_t step) {
  const std::uint64_t most = workload_.is_stream() ? rules.largest : most_steps_timed;
  const auto take = [&](std::uint64_t size) {
    if (size > step) size -= size % step;
    size = std::max(size, required_multiple_);
    sample_ =
        workload_.sample(size, {std::max(most - most % required_multiple_, required_multiple_)});
    return size;
  };
  if (options_.sample) {
    take(*options_.sample);
    return;
  }
  for (std::uint64_t size = std::min(rules.first, most);; size = std::min(2 * size, most)) {
    const std::uint64_t wanted = take(size);
    if (sample_.size < wanted && workload_.is_stream()) {
      take(sample_.size);
      return;
    }
    // A first launch may compile, so a long time counts only if it comes twice.
    if (size == most ||
        (trial.time(sample_) >= wanted_seconds && trial.time(sample_) >= wanted_seconds)) {
      break;
    }
    if (!workload_.is_stream() && trial.steps_done() < size) break;
  }
}

Answers SettingTimer::answers_of(Trial& trial) const {
  if (workload_.is_stream()) return trial.run(sample_);
  return trial.run({.size = std::min(sample_.size, steps_compared)});
}

void SettingTimer::adopt(Trial& trial, bool tunes_group) {
  const ChunkRules rules = trial.chunk_rules();
  required_multiple_ = rules.step();
  length_multiple_ = length_multiple(trial);
  has_free_group_ =
      !workload_.plan().options.local &&
      !std::ranges::all_of(trial.job().run_kernels(), job::fixes_group, &exec::ReadyKernel::bound);
  // A kernel that does not take `count` can use only work-groups that divide the sample.
  const bool must_suit_groups =
      tunes_group && workload_.is_stream() && (has_free_group_ || workload_.plan().spec->is_bare);
  choose_sample(trial, rules,
                std::lcm(required_multiple_, must_suit_groups ? widest_tuned_group : 1));
  if (!workload_.is_stream()) {
    trial.time(sample_);
    sample_.size = trial.steps_done();
  }
  Answers answers = answers_of(trial);
  is_repeatable_ = differences(answers, answers_of(trial), options_.tolerance).empty();
  reference_ = std::move(answers);
}

void SettingTimer::compare(Trial& trial, const exec::Tuning& tuning) const {
  const std::uint64_t multiple = length_multiple(trial);
  if (length_multiple_ % multiple != 0) {
    throw Error(ErrorKind::result,
                fmt::format("would need every input to be a multiple of {} records", multiple));
  }
  const Answers answers = answers_of(trial);
  if (tuning.group != 0 && !trial.used_tuned_group()) {
    throw Error(ErrorKind::result, "does not suit the kernel's range on this device");
  }
  compare(answers);
}

void SettingTimer::compare(const Answers& answers) const {
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (answers[i].size() == (*reference_)[i].size()) continue;
    throw Error(ErrorKind::result, fmt::format("changes the size of '{}'", answers[i].name));
  }
  const std::vector<Difference> changes = differences(answers, *reference_, options_.tolerance);
  if (changes.empty()) return;
  throw Error(ErrorKind::result,
              "changes the result: " + disagreement("", {answers, "here"},
                                                    {*reference_, "at first"}, changes.front(), "")
                                           .message);
}

double SettingTimer::shortest_time(Trial& trial, const Sample& sample,
                                   std::optional<double> to_beat) const {
  double shortest = trial.time(sample);
  double spent = shortest;
  for (int runs = 1; runs < most_runs; ++runs) {
    if (runs > 1 && spent > most_seconds_repeating) break;
    if (to_beat && shortest > *to_beat * (runs == 1 ? hopeless_loss : clear_loss)) break;
    const double seconds = trial.time(sample);
    spent += seconds;
    shortest = std::min(shortest, seconds);
  }
  return shortest;
}

/// Poison shows an output that is left unwritten, and its pages are in place before the timing.
Conditions SettingTimer::guarded(const exec::Tuning& tuning) const {
  const auto refuse = [this](const StrayWrite& write) {
    throw Error(ErrorKind::result, stray_write_finding(workload_, write).message);
  };
  return {.tuning = tuning, .on_launch = options_.on_launch, .on_stray_write = refuse};
}

double SettingTimer::measure(const RunOptions& launch, std::optional<double> to_beat) {
  const std::unique_ptr<Workload> other = workload_.with(launch);
  return other->going_whole_on_escape([&] {
    if (other->plan().cut.how == job::Cutting::whole && !sample_.is_whole) {
      throw Error(ErrorKind::result, "would run whole: " + other->plan().cut.reason);
    }
    Trial trial(*other, working_device(), guarded({}));
    const ChunkRules rules = trial.chunk_rules();
    const Sample sample = other->sample(
        sample_.size, {std::max(rules.largest - rules.largest % rules.step(), rules.step())});
    compare(trial.run(sample));
    return shortest_time(trial, sample, to_beat);
  });
}

double SettingTimer::measure(const exec::Tuning& tuning, std::optional<double> to_beat) {
  Trial trial(workload_, working_device(), guarded(tuning));
  if (reference_) {
    compare(trial, tuning);
  } else {
    adopt(trial, tuning.values.empty());
  }
  return shortest_time(trial, sample_, to_beat);
}

double SettingTimer::measure_again(const exec::Tuning& tuning) {
  Trial trial(workload_, working_device(), {.tuning = tuning});
  return shortest_time(trial, sample_, std::nullopt);
}

}  // namespace clyoke::analyze
