#include "simulation.h"

#include <algorithm>
#include <deque>
#include <random>

namespace clyoke::schedule::simulation {
namespace {

constexpr Time wake_interval = 0.002;
constexpr Time time_limit = 300;

double work_in(const Scenario& scenario, Size begin, Size size, int samples) {
  if (!scenario.cost) return static_cast<double>(size);
  const double step = static_cast<double>(size) / samples;
  double work = 0;
  for (int i = 0; i < samples; ++i) {
    const double place = static_cast<double>(begin) + (i + 0.5) * step;
    work += step * scenario.cost(place / static_cast<double>(scenario.total));
  }
  return work;
}

class Executor {
 public:
  explicit Executor(const Scenario& scenario)
      : scenario_(scenario),
        policy_(scenario.devices.size(), scenario.fixed_size, {scenario.window, 0, false}),
        present_(scenario.devices.size()),
        readers_free_(scenario.readers),
        random_(scenario.seed) {
    for (const DeviceSpec& spec : scenario.devices) devices_.emplace_back(spec, scenario.sharing);
    outcome_.work.resize(devices_.size());
  }

  Outcome run() {
    while (now_ < time_limit) {
      commit();
      if (outcome_.committed == scenario_.total) break;
      join_and_retire();
      backup();
      for (WorkerId id = 0; id < devices_.size(); ++id) dispatch(id);
      expect(!chunks_.empty() || supply().ready == 0 || supply().growing || !someone_is_idle(),
             "nothing is dispatched though input is ready");
      advance();
    }
    expect(now_ < time_limit, "the run does not end");
    outcome_.time = now_;
    for (WorkerId id = 0; id < devices_.size(); ++id) {
      outcome_.excluded.push_back(policy_.is_excluded(id));
    }
    return outcome_;
  }

 private:
  struct Chunk {
    Size begin = 0;
    Size size = 0;
    AttemptId latest;
    bool done = false;
  };

  void expect(bool holds, const char* fault) {
    if (!holds && outcome_.fault.empty()) outcome_.fault = fault;
  }

  bool someone_is_idle() const {
    for (WorkerId id = 0; id < devices_.size(); ++id) {
      if (present_[id] && devices_[id].held() == 0) return true;
    }
    return false;
  }

  void join_and_retire() {
    for (WorkerId id = 0; id < devices_.size(); ++id) {
      const DeviceSpec& spec = scenario_.devices[id];
      const bool present = now_ >= spec.joins && now_ < spec.retires;
      if (present == present_[id]) continue;
      present_[id] = present;
      if (present) {
        policy_.join(id, {spec.traits, scenario_.largest}, now_);
      } else {
        policy_.retire(id, now_);
        devices_[id].clear();
      }
    }
  }

  Supply supply() const {
    const auto total = static_cast<double>(scenario_.total);
    const double arrived = scenario_.arrival_rate == never ? total : scenario_.arrival_rate * now_;
    Supply supply;
    supply.ready = static_cast<Size>(std::min(arrived, total)) - dispatched_;
    // A source of unknown length shows its end only to its read-ahead.
    const bool end_is_seen = arrived >= total && supply.ready <= scenario_.largest;
    if (scenario_.length_is_known || end_is_seen) {
      supply.remaining = static_cast<Size>(static_cast<double>(scenario_.total - dispatched_) *
                                           scenario_.length_error);
    }
    supply.growing = arrived < total;
    supply.held_bytes = dispatched_ - outcome_.committed;
    return supply;
  }

  void dispatch(WorkerId id) {
    while (present_[id]) {
      const Supply now_supplied = supply();
      const Size size = policy_.next_size(id, now_supplied, now_);
      if (size == 0) return;
      expect(size <= now_supplied.ready, "more than is ready");
      expect(size <= scenario_.fixed_size.value_or(scenario_.largest),
             "more than the largest chunk");
      expect(now_supplied.held_bytes + size <= scenario_.window, "more than the budget");
      expect(devices_[id].held() < scenario_.devices[id].traits.depth, "more than the depth");
      chunks_.push_back({dispatched_, size, {}, false});
      dispatched_ += size;
      outcome_.chunk_sizes.push_back(size);
      attempt(id, first_chunk_ + chunks_.size() - 1);
    }
  }

  Size next_record(Size place) const {
    const Size record = scenario_.record;
    return std::min((place + record - 1) / record * record, scenario_.total);
  }

  void attempt(WorkerId id, std::size_t index) {
    Chunk& chunk = chunks_[index - first_chunk_];
    chunk.latest = policy_.dispatched(id, {chunk.begin, chunk.begin + chunk.size}, now_);
    chunk_of_attempt_.push_back(index);

    const Size size = next_record(chunk.begin + chunk.size) - next_record(chunk.begin);
    if (size == 0) {
      policy_.finished(chunk.latest, now_);
      chunk.done = true;
      return;
    }
    Time& reader = *std::ranges::min_element(readers_free_);
    reader = std::max(reader, now_) + static_cast<double>(chunk.size) / scenario_.read_rate;
    const double spread = 2 * static_cast<double>(random_()) / std::mt19937::max() - 1;
    const double work = work_in(scenario_, chunk.begin, size, 16);
    devices_[id].accept({chunk.latest, size, work * (1 + scenario_.noise * spread), reader});
  }

  void backup() {
    if (chunks_.empty() || chunks_.front().done) return;
    const WorkerId owner = chunks_.front().latest.worker;
    if (!present_[owner]) {
      const auto heir = std::find(present_.begin(), present_.end(), true);
      attempt(heir - present_.begin(), first_chunk_);
    } else if (const auto backup_worker = policy_.backup_worker(chunks_.front().begin, now_)) {
      expect(*backup_worker != owner && present_[*backup_worker], "a backup that cannot help");
      ++outcome_.backups;
      attempt(*backup_worker, first_chunk_);
    }
  }

  void commit() {
    while (!chunks_.empty() && chunks_.front().done) {
      const Chunk chunk = chunks_.front();
      if (written_at_ == never) {
        written_at_ = now_ + static_cast<double>(chunk.size) / scenario_.write_rate;
      }
      if (written_at_ > now_) return;
      written_at_ = never;
      const Time arrived = static_cast<double>(chunk.begin) / scenario_.arrival_rate;
      outcome_.longest_wait = std::max(outcome_.longest_wait, now_ - arrived);
      outcome_.committed += chunk.size;
      chunks_.pop_front();
      ++first_chunk_;
    }
  }

  void advance() {
    const auto computing = std::ranges::count_if(devices_, &Device::is_computing);
    Time next = std::min(now_ + wake_interval, written_at_);
    for (Device& device : devices_) {
      device.set_speed(computing > (device.is_computing() ? 1 : 0), now_);
      next = std::min(next, device.next_event());
    }
    now_ = std::max(next, now_ + scenario_.turn);

    std::vector<AttemptId> finished;
    for (Device& device : devices_) device.run_until(now_, policy_, finished);
    for (const auto [worker, number] : finished) {
      const std::size_t index = chunk_of_attempt_[number];
      if (index < first_chunk_ || chunks_[index - first_chunk_].done) continue;
      chunks_[index - first_chunk_].done = true;
      outcome_.work[worker] += chunks_[index - first_chunk_].size;
    }
  }

  const Scenario& scenario_;
  Policy policy_;
  std::vector<Device> devices_;
  std::vector<bool> present_;
  std::vector<Time> readers_free_;
  std::mt19937 random_;

  Time now_ = 0;
  Time written_at_ = never;
  Size dispatched_ = 0;
  /// The uncommitted chunks, and the number of the first among all chunks.
  std::deque<Chunk> chunks_;
  std::size_t first_chunk_ = 0;
  std::vector<std::size_t> chunk_of_attempt_;
  Outcome outcome_;
};

}  // namespace

Outcome simulate(const Scenario& scenario) {
  return Executor(scenario).run();
}

Time ideal_time(const Scenario& scenario) {
  const auto work_done_by = [&](Time time) {
    double work = 0;
    for (const DeviceSpec& spec : scenario.devices) {
      const Time end = std::min(time, spec.retires);
      work += spec.rate * std::max(std::min(end, spec.changes) - spec.joins, 0.0);
      work += spec.rate * spec.changed_speed * std::max(end - spec.changes, 0.0);
    }
    return work;
  };
  const double work = work_in(scenario, 0, scenario.total, 10'000);
  Time early = 0;
  Time late = time_limit;
  while (late - early > 1e-7) {
    const Time middle = (early + late) / 2;
    (work_done_by(middle) < work ? early : late) = middle;
  }
  const auto total = static_cast<double>(scenario.total);
  return std::max({late, total / scenario.arrival_rate, total / scenario.write_rate,
                   total / (scenario.read_rate * scenario.readers)});
}

Time best_single_time(const Scenario& scenario) {
  Time best = never;
  for (const DeviceSpec& spec : scenario.devices) {
    Scenario alone = scenario;
    alone.devices = {spec};
    if (ideal_time(alone) < best) best = std::min(best, simulate(alone).time);
  }
  return best;
}

}  // namespace clyoke::schedule::simulation
