#include "analyze/analyze.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "analyze/tune_axes.h"
#include "analyze/tune_timer.h"
#include "exec/errors.h"

namespace clyoke::analyze {
namespace {

constexpr std::size_t most_finalists = 3;
constexpr int final_rounds = 2;
/// A candidate this much slower than the fastest did not lose by chance.
constexpr double beyond_chance = 1.1;
/// The part of a device's time that is kept for the final.
constexpr double part_for_final = 0.1;
constexpr double mostly_launch_seconds = 50e-6;

double seconds_gone(device::Clock::time_point since) {
  return std::chrono::duration<double>(device::Clock::now() - since).count();
}

/// Whether another setting or device would fare no better.
bool ends_all_tuning(const Error& error) {
  const auto* fault = dynamic_cast<const exec::AccessFault*>(&error);
  return error.kind() == ErrorKind::cancelled || error.kind() == ErrorKind::input ||
         (fault != nullptr && fault->is_escape);
}

/// The tuning of one device.
class Tuner {
 public:
  Tuner(Workload& workload, exec::LazyDevice& lazy, const TuneOptions& options, double budget)
      : options_(options),
        reads_pipe_(workload.reads_pipe()),
        budget_(budget),
        device_(lazy.open()->info()),
        axes_(workload.plan(), device_),
        cache_(workload.plan(), device_),
        timer_(workload, lazy, options),
        result_{.device = lazy.description()} {}

  /// Throws the first setting's error if none works.
  DeviceTuning carry_out() {
    Search search({axes_.sizes(), std::bind_front(&Axes::allows, &axes_),
                   std::bind_front(&Tuner::try_point, this),
                   std::bind_front(&Tuner::has_time, this)});
    search.start_at(axes_.point_of({}));
    if (points_.empty())
      throw Error(ErrorKind::arguments, "'require' rules out every combination of tuning values");
    if (!fastest_ && (axes_.is_group_size() || axes_.is_launch())) throw Error(*first_error_);
    if (const char* obstacle = obstacle_to_search()) {
      result_.notes.emplace_back(obstacle);
    } else {
      // A search that the budget cut short can go on from its winner.
      if (const auto kept = cache_.load()) search.start_at(axes_.point_of(*kept));
      options_.is_exhaustive ? search.try_all() : search.descend();
      if (!fastest_) throw Error(*first_error_);
      result_.winner = hold_final();
      keep_winner();
    }
    result_.is_complete = !search.was_cut_short();
    result_.wall_s = seconds_gone(began_);
    return std::move(result_);
  }

 private:
  const char* obstacle_to_search() const {
    if (axes_.is_group_size() && !timer_.has_free_group()) {
      return "there is nothing to tune: no [tune] value is open, and every work-group size is "
             "fixed";
    }
    if (axes_.is_launch() && reads_pipe_) {
      return "each --block and --grid would read the input again, so give it as a file";
    }
    if (timer_.is_repeatable()) return nullptr;
    return "the results change from run to run, so settings cannot be compared; see clyoke check, "
           "or allow it with --rtol or --atol";
  }

  bool has_time() const {
    const double gone = seconds_gone(began_);
    return gone + gone / static_cast<double>(points_.size()) < budget_ * (1 - part_for_final);
  }

  std::optional<double> try_point(const Point& point) {
    Candidate candidate{axes_.values_at(point)};
    if (options_.on_attempt) options_.on_attempt(candidate.values);
    // The first is the user's own launch.
    const auto launch = points_.empty() ? std::nullopt : axes_.launch_at(point);
    try {
      candidate.seconds = launch ? timer_.measure(*launch, fastest_)
                                 : timer_.measure(axes_.tuning_at(point), fastest_);
      fastest_ = std::min(*candidate.seconds, fastest_.value_or(*candidate.seconds));
    } catch (const Error& error) {
      const bool is_refused_launch = launch && error.kind() == ErrorKind::input;
      if (ends_all_tuning(error) && !is_refused_launch) throw;
      candidate.why_dropped = error.what();
      if (!first_error_) first_error_ = error;
    }
    points_.push_back(point);
    result_.candidates.push_back(candidate);
    result_.sample = timer_.sample_size();
    if (options_.on_candidate) options_.on_candidate(result_);
    return candidate.seconds;
  }

  /// Times the fastest few again in turns, since a machine's speed drifts during a search. The
  /// default takes part, and stays unless it is clearly beaten.
  std::size_t hold_final() {
    const auto seconds_of = [this](std::size_t index) {
      return result_.candidates[index].seconds.value_or(std::numeric_limits<double>::infinity());
    };
    std::vector<std::size_t> finalists(points_.size());
    std::iota(finalists.begin(), finalists.end(), 0);
    std::ranges::stable_sort(finalists, {}, seconds_of);
    finalists.resize(std::min(finalists.size(), most_finalists));
    std::erase_if(finalists, [&](std::size_t it) {
      return it == 0 || seconds_of(it) > *fastest_ * beyond_chance;
    });
    if (result_.candidates.front().seconds) finalists.push_back(0);

    for (int round = 0;
         round < final_rounds && finalists.size() > 1 && seconds_gone(began_) < budget_; ++round) {
      for (const std::size_t index : finalists) {
        Candidate& candidate = result_.candidates[index];
        if (options_.on_attempt) options_.on_attempt(candidate.values);
        const auto launch = index == 0 ? std::nullopt : axes_.launch_at(points_[index]);
        const double seconds = launch ? timer_.measure(*launch, std::nullopt)
                                      : timer_.measure_again(axes_.tuning_at(points_[index]));
        candidate.seconds = round == 0 ? seconds : std::min(seconds, *candidate.seconds);
      }
    }
    const std::size_t best = std::ranges::min(finalists, {}, seconds_of);
    return seconds_of(best) * least_gain < seconds_of(0) ? best : 0;
  }

  void keep_winner() {
    if (*fastest_ < mostly_launch_seconds) {
      result_.notes.emplace_back(
          "the sample is so quick that its time is mostly that of a launch; tune on an input of "
          "the usual size");
    }
    if (const auto launch = axes_.launch_at(points_[*result_.winner])) {
      if (*result_.winner == 0) return;
      result_.notes.push_back(
          fmt::format("run with {}; that is not kept, since it gave the same results only as far "
                      "as they were tried",
                      launch_flags(*launch)));
      return;
    }
    if (cache_.file().empty()) {
      result_.notes.emplace_back("the winner was not kept, since there is no cache folder");
      return;
    }
    try {
      cache_.save(axes_.tuning_at(points_[*result_.winner]));
      result_.kept_in = cache_.file();
    } catch (const Error& error) {
      result_.notes.push_back(fmt::format("the winner was not kept: {}", error.what()));
    }
  }

  const TuneOptions& options_;
  const bool reads_pipe_;
  const double budget_;
  const device::Clock::time_point began_ = device::Clock::now();
  const device::Info device_;
  const Axes axes_;
  const exec::TuningCache cache_;
  SettingTimer timer_;

  DeviceTuning result_;
  /// Of each of the result's candidates.
  std::vector<Point> points_;
  std::optional<double> fastest_;
  std::optional<Error> first_error_;
};

/// What every work-group size that the job takes from a tuning value is likely to divide.
std::uint64_t common_group(const job::Spec& spec) {
  constexpr std::uint64_t widest = 8192;
  std::uint64_t common = 1;
  for (const job::TuningSpec& axis : spec.tuning) {
    const auto reads_axis = [&](const job::Expression& size) { return size.reads(axis.name); };
    // With no `local`, the source may require a size.
    const auto is_sized_by_axis = [&](const job::KernelSpec& entry) {
      return entry.local.empty() || std::ranges::any_of(entry.local, reads_axis);
    };
    if (std::ranges::none_of(spec.run, is_sized_by_axis)) continue;
    for (const std::int64_t value : axis.values) {
      const auto size = static_cast<std::uint64_t>(std::clamp<std::int64_t>(value, 1, widest));
      if (std::lcm(common, size) <= widest) common = std::lcm(common, size);
    }
  }
  return common;
}

/// Such devices share their winners.
bool are_alike(const DeviceInfo& one, const DeviceInfo& other) {
  return std::tie(one.name, one.type, one.units, one.platform, one.driver) ==
         std::tie(other.name, other.type, other.units, other.platform, other.driver);
}

}  // namespace

TuneReport tune(Workload& workload, exec::Resources& resources, const TuneOptions& options) {
  const device::Clock::time_point began = device::Clock::now();
  std::vector<std::shared_ptr<exec::LazyDevice>> kinds;
  for (const auto& lazy : resources.devices) {
    const auto is_alike = [&](const auto& kind) { return are_alike(kind->info(), lazy->info()); };
    if (std::ranges::none_of(kinds, is_alike)) kinds.push_back(lazy);
  }

  if (workload.is_stream()) workload.coarsen_cut(common_group(*workload.plan().spec));
  TuneReport report{.is_resident = !workload.is_stream()};
  exec::Refusals refusals;
  for (const auto& lazy : kinds) {
    const double left =
        options.budget.value_or(std::numeric_limits<double>::infinity()) - seconds_gone(began);
    const double share = left / static_cast<double>(kinds.size() - report.devices.size());
    try {
      report.devices.push_back(Tuner(workload, *lazy, options, share).carry_out());
    } catch (const Error& error) {
      if (ends_all_tuning(error)) throw;
      refusals.emplace_back(lazy->info().label(), error);
      report.devices.push_back(
          {.device = lazy->description(), .is_complete = true, .notes = {error.what()}});
    }
  }
  if (refusals.size() == kinds.size()) throw exec::combined(refusals);
  return report;
}

}  // namespace clyoke::analyze
