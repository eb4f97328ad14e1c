#pragma once

#include <functional>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "device/memory.h"
#include "exec/execute.h"
#include "exec/peers.h"
#include "job/locate.h"

namespace clyoke::exec::fake {

/// What a device does with the work that it is given.
enum class Fate : std::uint8_t { answers, is_late, cuts_short, refuses_memory, fails, hangs };

/// Gets the device and the work, which is a range of records or one member. Calls are serialised.
using Script = std::function<Fate(std::size_t device, Range work)>;

/// Devices with no driver, which join a run as those of other processes do. They take a stream of
/// ints `x`, and give `y = 3 * x` and its `sum`. A member takes ten steps more than its number.
class Devices : public Peers, public std::enable_shared_from_this<Devices> {
 public:
  Devices(std::size_t count, Script script) : count_(count), script_(std::move(script)) {}

  Report run(const std::string& job_file, RunOptions options) {
    std::vector<device::Info> infos(count_);
    for (std::size_t index = 0; index < count_; ++index) {
      infos[index].id = std::to_string(index);
      infos[index].largest_allocation = 1 << 30;
    }
    Resources resources(infos, 2);
    resources.peers = shared_from_this();
    const auto monitor =
        std::make_shared<Monitor>("", std::vector<DeviceInfo>(infos.begin(), infos.end()), false);
    execute(std::make_shared<job::Spec>(job::job_from_text("", job_file)), std::move(options),
            resources, *monitor);
    return monitor->finish();
  }

  void begin_stream(StreamTerms terms) override { source_ = terms.source; }
  void begin_sweep(const Members& /*members*/, std::shared_ptr<Monitor> /*monitor*/) override {}

  std::shared_ptr<Worker> await_worker(std::size_t device) override {
    if (device == cannot_build) throw Error(ErrorKind::job, "it does not compile");
    return std::make_shared<FakeWorker>(shared_from_this(), device);
  }

  std::shared_ptr<split::Slab> open_slab(std::size_t /*device*/, const Members& /*members*/,
                                         const split::SlabTerms& /*terms*/,
                                         std::shared_ptr<Monitor> /*monitor*/) override {
    throw lost();
  }

  void start_member(std::size_t device, MemberTask member) override {
    const Fate fate = fate_of(device, {member.member, member.member + 1});
    later(fate, [member, fate] {
      member.on_ready(2);
      if (fate == Fate::fails) return member.on_error(lost());
      member.on_steps(member.member + 10, 1);
      member.on_end(MemberOutcome{.steps = member.member + 10});
    });
  }

  std::optional<std::size_t> cannot_build;

 private:
  struct FakeWorker : Worker {
    FakeWorker(std::shared_ptr<Devices> all, std::size_t index)
        : devices(std::move(all)), device(index) {}

    Capacity capacity(double /*units_per_record*/) const override { return {{16, 2, 3}, 512, 8}; }

    void start(ChunkTask task) override {
      const Fate fate = devices->fate_of(device, task.range);
      Chunk chunk = devices->compute(task.range, fate == Fate::cuts_short && !task.is_exact);
      task.on_start(chunk.range.size());
      later(fate, [task, fate, chunk] {
        if (fate == Fate::fails) return task.on_error(lost());
        if (fate != Fate::refuses_memory) return task.on_result(chunk);
        task.on_error(std::make_exception_ptr(device::MemoryRefused("no memory")));
      });
    }

    std::shared_ptr<Devices> devices;
    std::size_t device;
  };

  static std::exception_ptr lost() {
    return std::make_exception_ptr(Error(ErrorKind::device, "it is lost"));
  }

  static void later(Fate fate, std::function<void()> answer) {
    if (fate == Fate::hangs) return;
    std::thread([fate, answer = std::move(answer)] {
      if (fate == Fate::is_late) std::this_thread::sleep_for(std::chrono::milliseconds(3));
      answer();
    }).detach();
  }

  Fate fate_of(std::size_t device, Range work) {
    const std::scoped_lock lock(mutex_);
    return script_(device, work);
  }

  Chunk compute(Range range, bool cuts_short) const {
    const auto fits = [&](const ChunkSize& size) {
      return !cuts_short || size.count < range.size();
    };
    Chunk chunk = source_->load(range, {device::allocate_pages, fits});
    std::vector<int> y;
    std::vector<int> sum(1);
    for (const int x : memory_of(chunk.inputs, {0}).view<int>()) sum[0] += y.emplace_back(3 * x);
    chunk.results = empty_batch(chunk.size.count, 3);
    memory_of(chunk.results, {1}) = Bytes::owning(std::move(y));
    memory_of(chunk.results, {2}) = Bytes::owning(std::move(sum));
    return chunk;
  }

  std::size_t count_;
  Script script_;
  std::mutex mutex_;
  std::shared_ptr<Source> source_;
};

}  // namespace clyoke::exec::fake
