#include "analyze/examination.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace clyoke::analyze {
namespace {

/// A CPU would run a small sample in groups of 1, and so never round a range up as a GPU does.
constexpr std::uint64_t awkward_group = 64;

bool holds_only(const Answer& answer, std::uint64_t offset, std::size_t size, std::byte poison) {
  return std::ranges::all_of(std::span(answer.bytes).subspan(offset, size),
                             [poison](std::byte found) { return found == poison; });
}

/// A value was never written if it holds the poison, whichever that is. A struct counts as one.
Difference unwritten_in(const job::Buffer& buffer, const Answer& low, const Answer& high) {
  const std::size_t scalar = size_of(low.type);
  const std::size_t size = buffer.content == job::Content::structs ? buffer.element_size : scalar;
  const std::byte low_poison = Poison().at({low.part});
  const std::byte high_poison = Poison{.flips_all = true}.at({low.part});
  Difference gap;
  for (std::uint64_t at = 0; at < low.bytes.size(); at += size) {
    if (!holds_only(low, at, size, low_poison) || !holds_only(high, at, size, high_poison))
      continue;
    if (gap.count == 0) gap.index = at / scalar;
    gap.count += size / scalar;
  }
  return gap;
}

/// Whether the kernel builds on what an output holds, as with `+=`. Adding little or nothing to the
/// poison leaves it as it was, so values then only seem unwritten.
bool is_added_to(const Answer& from_poison, const Answer& from_zeros, const Tolerance& tolerance) {
  Answers written = {from_poison};
  const std::size_t size = size_of(from_poison.type);
  const std::byte poison = Poison().at({from_poison.part});
  for (std::uint64_t at = 0; at < from_poison.bytes.size(); at += size) {
    if (holds_only(from_poison, at, size, poison))
      std::fill_n(&written[0].bytes[at], size, std::byte{0});
  }
  return !differences(written, {from_zeros}, tolerance).empty();
}

std::string chunks_of(const Sample& sample) {
  constexpr std::size_t most_listed = 3;
  if (sample.chunks.size() == 1) return "in one chunk";
  std::string sizes;
  for (std::size_t i = 0; i < std::min(sample.chunks.size(), most_listed); ++i) {
    sizes += fmt::format("{}{}", i > 0 ? ", " : "", sample.chunks[i].size.count);
  }
  return fmt::format("in chunks of {}{}", sizes, sample.chunks.size() > most_listed ? "..." : "");
}

class Examiner {
 public:
  Examiner(const Workload& workload, std::shared_ptr<device::Device> device,
           const Chunkings& samples, const CheckOptions& options)
      : workload_(workload), device_(std::move(device)), samples_(samples), options_(options) {}

  Examination carry_out() {
    try {
      result_.answers = run_all();
    } catch (const exec::AccessFault& fault) {
      if (fault.is_escape) throw;
      result_.findings.push_back(failed_check_finding(workload_, fault));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::device && error.kind() != ErrorKind::result) throw;
      result_.findings.push_back({"failure", error.what()});
    }
    return std::move(result_);
  }

 private:
  Answers run_all() {
    const Answers low = run_uneven({});
    const Answers high = run_uneven({.flips_all = true});
    if (std::ranges::any_of(workload_.plan().buffers, starts_as_zeros)) {
      find_unwritten(run_uneven({}, true), run_uneven({.flips_all = true}, true), low);
    } else {
      find_unwritten(low, high, low);
    }
    explain(low, high);
    Answers plain = run(samples_.plain, {});
    compare_chunkings(plain, low);
    if (result_.findings.empty() && !samples_.beyond_range.chunks.empty()) outgrow_fixed_range();
    return plain;
  }

  Answers run(const Sample& sample, Conditions conditions) {
    conditions.checks = exec::Checks::always;
    conditions.on_launch = options_.on_launch;
    conditions.on_stray_write = [this](const StrayWrite& write) {
      if (std::ranges::count(overrun_spots_, write.overrun.spot) > 0) return;
      overrun_spots_.push_back(write.overrun.spot);
      result_.findings.push_back(stray_write_finding(workload_, write));
    };
    Trial trial(workload_, device_, std::move(conditions));
    try {
      Answers answers = trial.run(sample);
      spots_ = trial.spots();
      result_.steps_done = trial.steps_done();
      return answers;
    } catch (const Error&) {
      result_.steps_done = trial.steps_done();
      throw;
    }
  }

  Answers run_uneven(const Poison& poison, bool poisons_every_output = false) {
    return run(samples_.uneven, {.forced_group = awkward_group,
                                 .poison = poison,
                                 .poisons_every_output = poisons_every_output});
  }

  /// `low` and `high` had every output poisoned, and `usual` those that a run leaves as they are.
  void find_unwritten(const Answers& low, const Answers& high, const Answers& usual) {
    for (std::size_t which = 0; which < low.size(); ++which) {
      const Answer& answer = low[which];
      if (!answer.is_streamed || answer.is_text) continue;
      const job::Buffer& buffer = workload_.buffer(answer.part.buffer);
      const Difference gap = unwritten_in(buffer, answer, high[which]);
      if (gap.count == 0) continue;
      if (!starts_as_zeros(buffer)) {
        unwritten_.insert(which);
      } else if (buffer.content != job::Content::structs &&
                 is_added_to(answer, usual[which], options_.tolerance)) {
        continue;
      }
      result_.findings.push_back(unwritten_finding(workload_, answer, gap));
    }
  }

  /// Finds why answers changed with the poison, by changing it in one spot at a time.
  void explain(const Answers& low, const Answers& high) {
    std::vector<Difference> open = differences(low, high, options_.tolerance);
    const auto settle = [&](std::size_t answer) {
      return std::erase_if(open, [&](const Difference& it) { return it.answer == answer; }) > 0;
    };
    std::ranges::for_each(unwritten_, settle);
    if (open.empty()) return;
    for (const Difference& difference : open) unsteady_.insert(difference.answer);

    const Answers again = run_uneven({});
    for (const Difference& difference : differences(low, again, options_.tolerance)) {
      if (!settle(difference.answer)) continue;
      result_.findings.push_back(disagreement(
          "unrepeatable", {low, "in one run"}, {again, "in the next"}, difference,
          "Work-items race: one writes what another reads or writes. --deep finds the lines."));
    }
    for (const Spot& spot : std::vector(spots_)) {
      if (open.empty()) return;
      for (const Difference& it :
           differences(low, run_uneven({.flipped = spot}), options_.tolerance)) {
        if (settle(it.answer))
          result_.findings.push_back(stray_read_finding(workload_, low[it.answer], it, spot));
      }
    }
    for (const Difference& it : open) {
      result_.findings.push_back(stray_read_finding(workload_, low[it.answer], it, std::nullopt));
    }
  }

  void compare_chunkings(const Answers& plain, const Answers& uneven) {
    for (const Difference& difference : differences(plain, uneven, options_.tolerance)) {
      if (unsteady_.contains(difference.answer) || unwritten_.contains(difference.answer)) continue;
      if (workload_.is_stream() && workload_.plan().cut.how != job::Cutting::for_chunks) {
        result_.findings.push_back(
            disagreement("work-groups", {plain, "in the usual work-groups and chunks"},
                         {uneven, "in others"}, difference,
                         "Work-items race: one writes what another reads or writes. --deep finds "
                         "the lines."));
      } else if (workload_.is_stream()) {
        result_.findings.push_back(
            disagreement("chunking", {plain, chunks_of(samples_.plain)},
                         {uneven, chunks_of(samples_.uneven)}, difference,
                         "This job is written for chunks, so get_global_id counts from 0 in each. "
                         "For a record's place in the whole input, take the argument `ulong first` "
                         "and add it. For its "
                         "neighbours, give the input a halo."));
      } else {
        result_.findings.push_back(
            disagreement("work-groups", {plain, "in the usual work-groups"},
                         {uneven, fmt::format("in groups of {}", awkward_group)}, difference,
                         "If the kernel needs one size, give it as `local`. Otherwise work-items "
                         "race: write each step to a second buffer, and swap the two."));
      }
    }
  }

  void outgrow_fixed_range() {
    const Answers within = run(samples_.within_range, {});
    Answers beyond;
    try {
      beyond = run(samples_.beyond_range, {});
    } catch (const exec::AccessFault&) {
      // A run is kept from such a chunk.
      if (samples_.beyond_range.size > workload_.plan().cut.most_records) return;
      throw;
    }
    for (const Difference& difference : differences(beyond, within, options_.tolerance)) {
      result_.findings.push_back(disagreement(
          "chunking", {beyond, chunks_of(samples_.beyond_range)},
          {within, chunks_of(samples_.within_range)}, difference,
          "A kernel's `global` is fixed, so a chunk can have more records than it has work-items. "
          "Leave `global` out, work it out from `count`, or loop over the records."));
    }
  }

  const Workload& workload_;
  std::shared_ptr<device::Device> device_;
  const Chunkings& samples_;
  const CheckOptions& options_;

  Examination result_;
  std::vector<Spot> spots_;
  std::vector<Spot> overrun_spots_;
  /// Answers, by index, with gaps, and those that differ with the poison or from run to run.
  std::set<std::size_t> unwritten_;
  std::set<std::size_t> unsteady_;
};

}  // namespace

Chunkings cut_two_ways(Workload& workload, std::uint64_t size, const ChunkRules& rules) {
  const std::uint64_t step = rules.step();
  const auto whole_steps = [step](std::uint64_t count) {
    return std::max(count / step, 1UL) * step;
  };
  const std::uint64_t largest = whole_steps(rules.largest);
  Chunkings samples{
      workload.sample(std::max(whole_steps(size), std::min(size, 2 * step)), {largest})};
  // An odd cut shows up a kernel that goes by the parity of its index, or works in vectors.
  const std::uint64_t odd = ((std::min(samples.plain.size, largest) / step * 3 / 8) | 1) * step;
  samples.uneven = workload.sample(samples.plain.size, {odd, step, largest});
  return samples;
}

void cut_around_range(Workload& workload, const ChunkRules& rules, Chunkings& samples) {
  constexpr std::uint64_t most_records_per_item = 16;
  constexpr double most_bytes = 32 << 20;
  const std::uint64_t step = rules.step();
  const std::uint64_t within =
      std::min(rules.fixed_range, workload.plan().cut.most_records) / step * step;
  if (within == 0) return;
  // A chunk that is limited only by that range is tried all the same.
  const std::uint64_t room = workload.plan().cut.most_records != UINT64_MAX
                                 ? static_cast<std::uint64_t>(most_bytes / workload.record_bytes())
                                 : rules.largest;
  const std::uint64_t beyond = std::min(most_records_per_item * within + step, room) / step * step;
  if (beyond <= within) return;
  Sample one = workload.sample(beyond, {beyond});
  if (one.size <= within) return;
  samples.within_range = workload.sample(one.size, {within});
  samples.beyond_range = std::move(one);
}

Examination examine(const Workload& workload, std::shared_ptr<device::Device> device,
                    const Chunkings& samples, const CheckOptions& options) {
  return Examiner(workload, std::move(device), samples, options).carry_out();
}

}  // namespace clyoke::analyze
