// Whole sequences of runs on a modelled machine, timed as an outside clock would time them.
#include "schedule/device_selection.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <random>
#include <string>
#include <utility>

namespace clyoke::schedule {
namespace {

constexpr DeviceMask cpu = 1;
constexpr DeviceMask gpu = 2;
constexpr DeviceMask both = cpu | gpu;
constexpr double gib = 1 << 30;
constexpr double line = 135;

struct ModelDevice {
  Time opening;
  Time closing;
  Time build;
  Time cold_build;
  /// It reaches its full throughput over this time.
  Time ramp;
  std::size_t twin;
};

constexpr ModelDevice sixteen_cores{0.003, 0, 0.04, 1.0, 0.015, 0};
constexpr ModelDevice h100{0.12, 0.01, 0.01, 0.27, 0.06, 1};

struct ModelJob {
  /// In bytes a second, by device.
  std::array<double, 5> throughput;
  /// The most that several devices reach together.
  double shared_limit = never;
};

constexpr ModelJob nearest{{4e5 * line, 5.8e6 * line}};
constexpr ModelJob plain_kernel{{18e9, 30e9}, 27e9};
constexpr ModelJob xor_bytes{{25e9, 36e9}, 32e9};
constexpr ModelJob serial_kernel{{1.6e5 * line, 3.5e5 * line}};

struct Conditions {
  bool size_is_known = true;
  /// The throughput that a cold disk, a slow consumer or other programs allow.
  double disk = never;
  double consumer = never;
  double load = never;
  DeviceMask failing = 0;
};

/// One job on one machine. The CPU is device 0.
class Sequence {
 public:
  Sequence(ModelJob job, unsigned seed, std::vector<ModelDevice> devices = {sixteen_cores, h100})
      : job_(job), devices_(std::move(devices)), random_(seed) {
    for (const ModelDevice& device : devices_) {
      model_.devices.push_back({model_.devices.empty(), device.twin});
    }
  }

  /// The drivers have yet to compile the kernel for these.
  DeviceMask uncompiled = 0;
  /// Those that the last run started.
  DeviceMask started = 0;
  /// A busy CPU slows the others' opening.
  double speed_beside_cpu = 0.75;

  /// The time of one more run, less what noise added to it.
  Time run(double bytes, const Conditions& conditions = {}) {
    const auto known = conditions.size_is_known ? std::optional(bytes) : std::nullopt;
    DeviceSelection selection(model_, known, std::exchange(is_new_, false));
    std::uniform_real_distribution<double> spread(-1, 1);
    const Luck luck{1 + 0.15 * spread(random_), 1 + 0.03 * spread(random_)};
    const Played played = play(bytes, conditions, luck, selection.first(), &selection);
    model_ = selection.conclude(played.openings, conditions.disk < never ? bytes : 0, played.end);
    started = played.started;
    uncompiled &= ~played.joined;
    const auto first_alone = [&](Luck with) {
      return play(bytes, conditions, with, played.joined).outside;
    };
    return played.outside - first_alone(luck) + first_alone({});
  }

  Time time_on(DeviceMask set, double bytes) const { return play(bytes, {}, {}, set).outside; }

  Time best_single(double bytes) const {
    Time best = never;
    for (std::size_t id = 0; id < devices_.size(); ++id) {
      best = std::min(best, time_on(only(id), bytes));
    }
    return best;
  }

  /// Whether one more run is within that part of the best single device, or within 30 ms.
  bool is_within(double part, double bytes, const Conditions& conditions = {}) {
    const Time time = run(bytes, conditions);
    const Time best = best_single(bytes);
    return time <= best + std::max(part * best, 0.03);
  }

 private:
  struct Luck {
    double opening = 1;
    double throughput = 1;
  };

  struct Played {
    DeviceMask started = 0;
    DeviceMask joined = 0;
    std::vector<Time> openings;
    Time end = 0;
    Time outside = 0;
  };

  static bool has(DeviceMask set, std::size_t id) { return (set >> id & 1) != 0; }

  /// Moves each started device on by `step`, and returns their throughput.
  double advance(Played& played, std::vector<Time>& ages, Time step, Luck luck) const {
    const double speed = has(played.joined, 0) ? speed_beside_cpu : 1;
    double throughput = 0;
    for (std::size_t id = 0; id < devices_.size(); ++id) {
      if (!has(played.started, id)) continue;
      const ModelDevice& device = devices_[id];
      ages[id] += id == 0 ? step : step * speed;
      const Time opening = device.opening * luck.opening;
      if (ages[id] >= opening && played.openings[id] == 0) played.openings[id] = ages[id] / speed;
      const Time working =
          ages[id] - opening - (has(uncompiled, id) ? device.cold_build : device.build);
      if (working < 0) continue;
      played.joined |= only(id);
      throughput += job_.throughput[id] * std::min(0.3 + 0.7 * working / device.ramp, 1.0);
    }
    if (std::popcount(played.joined) > 1) throughput = std::min(throughput, job_.shared_limit);
    return throughput * luck.throughput;
  }

  Played play(double bytes, const Conditions& conditions, Luck luck, DeviceMask first,
              DeviceSelection* selection = nullptr) const {
    constexpr Time loading_drivers = 0.235;
    const DeviceMask all = only(devices_.size()) - 1;
    Played played{first & ~conditions.failing, 0, std::vector<Time>(devices_.size())};
    std::vector<Time> ages(devices_.size());
    Progress progress;
    Time next_result = 0;
    for (double done = 0; done < bytes;) {
      const Time step = std::max(0.002, played.end / 200);
      done += step * std::min({advance(played, ages, step, luck), conditions.disk,
                               conditions.consumer, conditions.load});
      played.end += step;
      progress.joined = played.joined;
      // A pipe brings 1 GB/s, into 64 MB of read-ahead.
      const double arrived =
          conditions.size_is_known ? bytes : std::min(1e9 * played.end, done + 64e6);
      done = std::min(done, arrived);
      progress.ready = static_cast<Size>(std::min(arrived, bytes));
      if (arrived >= bytes) progress.total = progress.ready;
      progress.writing = done / conditions.consumer;
      // Results come in chunks, which start small.
      if (done > 0 && (played.end >= next_result || done >= bytes)) {
        next_result = played.end + (progress.done == 0 ? 0.005 : 0.02);
        progress.done = static_cast<Size>(std::min(done, bytes));
      }
      progress.has_lost_device = (first & conditions.failing) != 0;
      if (selection != nullptr && selection->observe(progress, played.end)) {
        played.started = all & ~conditions.failing;
      }
    }
    played.outside = loading_drivers + played.end;
    for (std::size_t id = 0; id < devices_.size(); ++id) {
      if (has(played.started, id)) played.outside += devices_[id].closing;
    }
    return played;
  }

  ModelJob job_;
  std::vector<ModelDevice> devices_;
  std::mt19937 random_;
  CostModel model_;
  bool is_new_ = true;
};

struct Case {
  std::string name;
  const ModelJob* job;
  double bytes;
};

/// Each job from a thousand records up, in steps of two.
std::vector<Case> cases() {
  std::vector<Case> all;
  for (double records = 1000; records < 4e7; records *= 2)
    all.push_back({"nearest", &nearest, records * line});
  for (double bytes = 4096; bytes <= 128 * gib; bytes *= bytes < gib / 4 ? 16 : 2) {
    all.push_back({"a plain kernel", &plain_kernel, bytes});
    all.push_back({"xor", &xor_bytes, bytes});
  }
  return all;
}

TEST_CASE("runs of one size come close to the best single device") {
  for (const auto& [name, job, bytes] : cases()) {
    for (unsigned seed = 1; seed <= 3; ++seed) {
      Sequence sequence(*job, seed);
      const Time best = sequence.best_single(bytes);
      const bool needs_gpu = best < sequence.time_on(cpu, bytes);
      for (int run = 1; run <= 6; ++run) {
        Time allowed = std::max((run < 3 ? 0.15 : 0.05) * best, 0.03);
        // A first run has to time the CPU before it can know that it needs the GPU.
        if (run == 1 && needs_gpu) allowed = std::max(allowed, 0.15);
        // Devices that nearly tie are told apart only by trying both again.
        if (run > 2 &&
            std::abs(sequence.time_on(cpu, bytes) / sequence.time_on(gpu, bytes) - 1) < 0.06)
          allowed = 0.06 * best;
        INFO(name << ", " << bytes << " bytes, seed " << seed << ", run " << run);
        CHECK_LE(sequence.run(bytes), best + allowed);
      }
    }
  }
}

TEST_CASE("exploring costs little over many runs") {
  for (const auto& [name, job, bytes] : cases()) {
    if (bytes > 32 * gib || (job == &nearest && bytes > 5e6 * line)) continue;
    Sequence sequence(*job, 1);
    Time sum = 0;
    for (int run = 0; run < 60; ++run) sum += sequence.run(bytes);
    INFO(name << ", " << bytes << " bytes");
    CHECK_LT(sum / 60, 1.025 * sequence.best_single(bytes));
  }
}

TEST_CASE("sizes that change a thousandfold each get their own devices") {
  for (const auto& [job, large] : {std::pair{&nearest, 1e6 * line}, {&xor_bytes, 64 * gib}}) {
    for (const bool begins_small : {true, false}) {
      Sequence sequence(*job, 1);
      for (int run = 0; run < 12; ++run) {
        const bool is_small = (run % 2 == 0) == begins_small;
        const bool is_close = sequence.is_within(0.05, is_small ? large / 1000 : large);
        INFO(large << " bytes, run " << run);
        if (is_small || run >= 4) CHECK(is_close);
      }
    }
  }
}

TEST_CASE("devices that add up are used together in long runs") {
  for (const auto& [job, lines] : {std::pair{&serial_kernel, 2e6}, {&nearest, 1e8}}) {
    Sequence sequence(*job, 1);
    // It has learnt to use one device for shorter runs.
    for (int run = 0; run < 3; ++run) sequence.run(lines * line / 100);
    for (int run = 0; run < 6; ++run) {
      INFO(lines << " lines, run " << run);
      CHECK_LT(sequence.run(lines * line), 1.05 * sequence.time_on(both, lines * line));
    }
  }
}

TEST_CASE("a cold compile neither holds up a first run nor counts against a device") {
  for (const auto& [lines, best] : {std::pair{1e3, cpu}, {1e6, gpu}}) {
    Sequence sequence(nearest, 1);
    sequence.uncompiled = both;
    const Time cold_cpu = sequence.time_on(cpu, lines * line);
    CHECK_LT(sequence.run(lines * line), 0.8 * cold_cpu);
    sequence.run(lines * line);
    for (int run = 0; run < 4; ++run) {
      sequence.run(lines * line);
      CHECK_EQ(sequence.started, best);
    }
  }
}

TEST_CASE("one slow run changes nothing, and a persistent change is followed") {
  Sequence sequence(nearest, 1);
  for (int run = 0; run < 4; ++run) sequence.run(1e4 * line);
  sequence.run(1e4 * line, {.load = 1e5});
  CHECK(sequence.is_within(0.05, 1e4 * line));

  Sequence misled(nearest, 1);
  for (int run = 0; run < 2; ++run) misled.run(1e6 * line, {.load = run == 1 ? 1e8 : never});
  for (int run = 0; run < 40; ++run) misled.run(1e6 * line);
  CHECK_EQ(misled.started, gpu);
}

TEST_CASE("a cold page cache or a slow consumer counts against no device") {
  for (const Conditions& slow : {Conditions{.disk = 5e8}, Conditions{.consumer = 5e8}}) {
    Sequence sequence(plain_kernel, 1);
    sequence.run(gib, slow);
    if (slow.consumer < never) CHECK_EQ(sequence.started, cpu);
    for (int run = 0; run < 4; ++run) CHECK(sequence.is_within(0.05, gib));
  }
}

TEST_CASE("input of unknown length opens a GPU only if it goes on") {
  Sequence sequence(nearest, 1);
  for (int round = 0; round < 3; ++round) {
    CHECK(sequence.is_within(0.05, 1e3 * line, {.size_is_known = false}));
    CHECK(sequence.is_within(0.2, 1e6 * line, {.size_is_known = false}));
  }
}

TEST_CASE("a GPU that is slow to open, or cannot run the job, is soon left alone") {
  ModelDevice sleepy = h100;
  sleepy.opening = 2;
  Sequence slow(nearest, 1, {sixteen_cores, sleepy});
  Sequence failing(nearest, 1);
  for (int run = 0; run < 6; ++run) {
    slow.run(3e5 * line);
    if (run > 0) CHECK_EQ(slow.started, cpu);
    CHECK(failing.run(3e5 * line, {.failing = gpu}) < 1.02 * failing.time_on(cpu, 3e5 * line));
  }
}

TEST_CASE("a GPU that opened slowly beside a busy CPU still gets a run of its own") {
  ModelDevice with_driver = h100;
  with_driver.opening = 0.19;
  Sequence sequence(nearest, 1, {sixteen_cores, with_driver});
  sequence.speed_beside_cpu = 0.5;
  for (int run = 0; run < 3; ++run) sequence.run(1.5e5 * line);
  CHECK_EQ(sequence.started, gpu);
}

TEST_CASE("of four like GPUs, a short run opens none, a longer one some, and a long run all") {
  const ModelJob job{{4e5 * line, 6e6 * line, 6e6 * line, 6e6 * line, 6e6 * line}};
  for (const auto& [lines, gpus] : {std::pair{1e3, 0}, {2e5, 1}, {1e8, 4}}) {
    Sequence sequence(job, 1, {sixteen_cores, h100, h100, h100, h100});
    for (int run = 1; run <= 6; ++run) {
      const bool is_close = sequence.is_within(0.05, lines * line);
      INFO(lines << " lines, run " << run);
      if (run < 3) continue;
      CHECK(is_close);
      // In between, one GPU and four nearly tie.
      if (gpus != 1) CHECK_EQ(std::popcount(sequence.started & ~cpu), gpus);
    }
  }
}

}  // namespace
}  // namespace clyoke::schedule
