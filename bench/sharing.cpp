// Measures how runs share one device of an Engine, and what a small run costs.
// usage: sharing DEVICE small|shares|beside [LOG TEMPLATES]
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <future>
#include <numeric>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "clyoke/engine.h"
#include "measuring.h"

namespace {

using clyoke::Job;
using clyoke::Run;
using clyoke::RunOptions;
using Values = std::vector<std::uint32_t>;

Job kernel_repeating(const std::string& step) {
  return Job::from_source(R"(
    kernel void work(global const uint* x, global uint* y, uint rounds, uint count) {
      size_t i = get_global_id(0);
      if (i >= count) return;
      uint v = x[i];
      for (uint k = 0; k < rounds; k++) v = )" +
                          step + "; y[i] = v; }");
}

/// Records a second of each run, between the first and the last commit that were seen.
std::vector<double> rates_of(const std::vector<Run>& runs, double settling, double duration) {
  struct Sighting {
    double time = 0;
    std::uint64_t records = 0;
  };
  std::this_thread::sleep_for(std::chrono::duration<double>(settling));
  std::vector<std::vector<Sighting>> seen(runs.size());
  for (const double end = seconds_now() + duration; seconds_now() < end;) {
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const std::uint64_t records = runs[i].progress().so_far.records;
      if (seen[i].empty() || records != seen[i].back().records)
        seen[i].push_back({seconds_now(), records});
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  std::vector<double> rates;
  rates.reserve(runs.size());
  for (const std::vector<Sighting>& commits : seen) {
    const Sighting& first = commits.at(1);
    rates.push_back(static_cast<double>(commits.back().records - first.records) /
                    (commits.back().time - first.time));
  }
  return rates;
}

class Sharing {
 public:
  explicit Sharing(const std::string& device) : engine_({.device = device}) {
    const clyoke::DeviceInfo info = engine_.devices().front();
    base_rounds_ = info.type == clyoke::DeviceType::cpu ? 100 : 10'000;
    std::iota(values_.begin(), values_.end(), 1);
    for (const char* step : {"v * 1664525u + k", "(v ^ (v >> 7)) + k", "rotate(v, 5u) * 3u + k",
                             "v / 7u + v * k", "v + popcount(v) * k", "as_uint(sqrt((float)v)) + k",
                             "mul_hi(v, v) + v + k", "(v << 3) ^ (v + k)"}) {
      jobs_.push_back(kernel_repeating(step));
    }
    std::vector<Run> compiling;
    compiling.reserve(jobs_.size());
    for (const Job& job : jobs_)
      compiling.push_back(engine_.submit(job, on_values(values_.size(), 1)));
    for (const Run& run : compiling) run.wait();
  }

  void measure_shares() {
    // Before and after, since a machine's speed drifts.
    std::vector<double> alone(jobs_.size());
    const auto measure_alone = [&] {
      for (std::size_t i = 0; i < jobs_.size(); ++i)
        alone[i] += rates_of({endless(i, 1)}, 0.4, 0.8)[0] / 2;
    };
    measure_alone();

    std::vector<std::future<Run>> threads;
    threads.reserve(jobs_.size());
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      threads.push_back(std::async(std::launch::async, &Sharing::endless, this, i, 1));
    }
    std::vector<Run> runs;
    runs.reserve(threads.size());
    for (std::future<Run>& thread : threads) runs.push_back(thread.get());
    std::vector<double> parts = rates_of(std::exchange(runs, {}), 1.5, 10);
    measure_alone();
    std::ranges::transform(parts, alone, parts.begin(), std::divides());
    print_figure("least_of_eight", 8 * std::ranges::min(parts));
    print_figure("most_of_eight", 8 * std::ranges::max(parts));
    print_figure("sum_of_eight", std::accumulate(parts.begin(), parts.end(), 0.0));

    parts = rates_of({endless(0, 3), endless(5, 1)}, 1, 4);
    print_figure("three_to_one", parts[0] / alone[0] / (parts[1] / alone[5]));
  }

  void measure_beside_nearest(const std::string& log, const std::string& templates) {
    const Run busy = engine_.submit(Job::open("nearest"), {.files = std::vector(2000, log),
                                                           .values = {{"entries", templates}},
                                                           .outputs = {{.path = "/dev/null"}}});
    while (busy.progress().so_far.records < 100'000) {
      if (busy.wait_for(std::chrono::milliseconds(10))) return void(busy.wait());
    }
    const std::vector<double> times = latencies(300, 1000, std::chrono::milliseconds(7));
    if (busy.wait_for({})) throw std::runtime_error("nearest ended early: give it a longer log");
    print_figure("p99_beside_nearest", times[297]);
  }

  void measure_small_runs() {
    print_figure("trivial_run", latencies(2000, 16, {})[1000]);

    std::uint64_t rounds = base_rounds_;
    double kernel_s = 0;
    for (int correction = 0; correction < 4; ++correction) {
      if (kernel_s > 0) rounds = std::llround(static_cast<double>(rounds) * 250e-6 / kernel_s);
      RunOptions traced = on_values(1024, rounds);
      traced.trace = true;
      // The first run with new values also checks a sample.
      for (int run = 0; run < 20; ++run) {
        kernel_s = engine_.submit(jobs_[0], traced).wait().devices[0].kernel_s;
      }
    }
    print_figure("runs_from_one", runs_a_second(1, rounds));
    print_figure("runs_from_eight", runs_a_second(8, rounds));
  }

 private:
  RunOptions on_values(std::size_t records, std::uint64_t rounds) const {
    return {.inputs = {clyoke::Input::of(std::span(values_).first(records))},
            .values = {{"rounds", std::to_string(rounds)}},
            .outputs = {{.receiver = [](auto, auto) {}}}};
  }

  /// Each kernel also has a cost of its own for a record.
  Run endless(std::size_t kernel, double share) {
    RunOptions options = on_values(values_.size(), base_rounds_ * (kernel + 1));
    options.inputs.resize(4000, options.inputs.front());
    options.share = share;
    return engine_.submit(jobs_[kernel], options);
  }

  /// Sorted times from submitting a run to having its results in memory.
  std::vector<double> latencies(std::size_t runs, std::size_t records,
                                std::chrono::milliseconds pause) {
    Values results(records);
    RunOptions options = on_values(records, 1);
    options.outputs = {clyoke::Output::into(results)};
    std::vector<double> times(runs);
    for (double& time : times) {
      std::this_thread::sleep_for(pause);
      const double began = seconds_now();
      engine_.submit(jobs_[0], options).wait();
      time = seconds_now() - began;
    }
    std::ranges::sort(times);
    return times;
  }

  double runs_a_second(int threads, std::uint64_t rounds) {
    const double end = seconds_now() + 1;
    std::vector<std::future<int>> counts(threads);
    for (std::future<int>& count : counts) {
      count = std::async(std::launch::async, [&] {
        int runs = 0;
        for (; seconds_now() < end; ++runs)
          engine_.submit(jobs_[0], on_values(1024, rounds)).wait();
        return runs;
      });
    }
    int all = 0;
    for (std::future<int>& count : counts) all += count.get();
    return all;
  }

  Values values_ = Values(std::size_t{1} << 22);
  clyoke::Engine engine_;
  std::vector<Job> jobs_;
  std::uint64_t base_rounds_;
};

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  Sharing sharing(arguments.at(0));
  if (arguments.at(1) == "small") sharing.measure_small_runs();
  if (arguments.at(1) == "shares") sharing.measure_shares();
  if (arguments.at(1) == "beside") sharing.measure_beside_nearest(arguments.at(2), arguments.at(3));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
